#include "cli/vectors.h"

#include <inttypes.h>
#include <math.h>

bool is_complex(kr_dtype dtype) {
  return dtype == KR_C64 || dtype == KR_C128;
}

kr_dtype complex_like(kr_dtype dtype) {
  return dtype == KR_F32 || dtype == KR_C64 ? KR_C64 : KR_C128;
}

double complex element(const kr_array *array, int64_t k) {
  switch (array->dtype) {
    case KR_F32:
      return ((const float *)array->data)[k];
    case KR_F64:
      return ((const double *)array->data)[k];
    case KR_C64:
      return ((const float complex *)array->data)[k];
    default:
      return ((const double complex *)array->data)[k];
  }
}

static void set_element(const kr_array *array, int64_t k, double complex value) {
  switch (array->dtype) {
    case KR_F32:
      ((float *)array->data)[k] = (float)creal(value);
      break;
    case KR_F64:
      ((double *)array->data)[k] = creal(value);
      break;
    case KR_C64:
      ((float complex *)array->data)[k] = (float complex)value;
      break;
    default:
      ((double complex *)array->data)[k] = value;
  }
}

kr_status vector_create(kr_context *context, kr_dtype dtype, int64_t length, int64_t columns,
                        vector *out) {
  return kr_array_empty(context, dtype, columns == 1 ? 1 : 2, (const int64_t[]){length, columns},
                        KR_C_ORDER, &out->array, &out->owner);
}

kr_status vector_from_file(kr_file *file, const char *path, const char *role, extent length,
                           vector *out) {
  /* Checks the sizes first, so that a large sparse matrix is not made dense only to be refused. */
  kr_file_info sizes;
  TRY(kr_file_describe(file, &sizes));
  const bool is_row = sizes.total_rows == 1 && sizes.cols == length.total;
  REQUIRE(is_row || (sizes.total_rows == length.total && sizes.cols > 0),
          "%s: it is %" PRId64 "x%" PRId64 ", but %s must have columns of %" PRId64
          " to match the matrix%s",
          path, sizes.total_rows, sizes.cols, role, length.total,
          sizes.total_rows == length.total + 1 && sizes.is_dense
              ? "; if it is a table whose first line is a heading, pass --heading yes"
              : "");
  kr_array dense;
  TRY(kr_file_array(file, &dense));
  TRY(vector_create(NULL, dense.dtype, length.own, is_row ? 1 : sizes.cols, out));
  kr_array target;
  TRY(kr_array_wrap(NULL, out->array.data, dense.dtype, dense.ndim, dense.shape, NULL, &target));
  return kr_array_copy(&dense, &target);
}

kr_status vector_read(const char *path, const reading *how, const char *role, extent length,
                      vector *out) {
  if (!path) {
    return KR_OK;
  }
  kr_file *file = NULL;
  kr_status status = read_input(path, how, &length, &file, &(kr_file_info){0});
  status = status ? status : vector_from_file(file, path, role, length, out);
  kr_file_destroy(file);
  return status;
}

kr_status vector_make_complex(vector *v) {
  vector wide;
  TRY(kr_array_convert(&v->array, NULL, complex_like(v->array.dtype), KR_C_ORDER, &wide.array,
                       &wide.owner));
  kr_buffer_destroy(v->owner);
  *v = wide;
  return KR_OK;
}

static double known_solution(int64_t k) {
  return 1 + sin((double)(k + 1) * (double)(k + 1));
}

/* y = A x, for vectors on the host and an operator anywhere. */
static kr_status apply(kr_context *context, kr_operator *a, const vector *x, const vector *y) {
  vector input = {0};
  vector output = {0};
  kr_status status =
      kr_array_convert(&x->array, context, x->array.dtype, KR_C_ORDER, &input.array, &input.owner);
  status = status ? status : vector_create(context, y->array.dtype, y->array.shape[0], 1, &output);
  status = agree(status);
  status = status ? status : kr_operator_apply(a, &input.array, &output.array);
  status = status ? status : kr_array_copy(&output.array, &y->array);
  kr_buffer_destroy(input.owner);
  kr_buffer_destroy(output.owner);
  return status;
}

kr_status vector_from_known_solution(kr_context *context, kr_operator *a, double complex shift,
                                     extent cols, vector *b) {
  kr_operator_info info;
  TRY(kr_operator_describe(a, &info));
  const kr_dtype dtype = cimag(shift) != 0 ? complex_like(info.dtype) : info.dtype;
  vector x;
  TRY(vector_create(NULL, dtype, info.rows, 1, b));
  TRY(vector_create(NULL, dtype, cols.own, 1, &x));
  for (int64_t k = 0; k < cols.own; k++) {
    set_element(&x.array, k, known_solution(cols.first + k));
  }

  kr_status status = reorder(false, &x.array, &x.owner);
  status = status ? status : apply(context, a, &x, b);
  for (int64_t k = 0; status == KR_OK && shift != 0 && k < info.rows && k < info.cols; k++) {
    set_element(&b->array, k, element(&b->array, k) - shift * element(&x.array, k));
  }
  kr_buffer_destroy(x.owner);
  return status;
}

kr_status known_solution_error(const vector *x, extent cols, double *out) {
  double squares[2] = {0, 0};
  for (int64_t k = 0; k < cols.own; k++) {
    const double expected = known_solution(cols.first + k);
    const double difference = cabs(element(&x->array, k) - expected);
    squares[0] += difference * difference;
    squares[1] += expected * expected;
  }
  TRY(add_up(squares, 2));
  *out = squares[1] > 0 ? sqrt(squares[0] / squares[1]) : 0;
  return KR_OK;
}
