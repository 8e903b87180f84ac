#include "tests/linalg/dense_reference.h"

#include "kernels/runtime/context.h"

typedef struct factor {
  const char *letters;
  int ndim;
  bool conjugate;
  int64_t steps[128]; /* by letter, in elements */
} factor;

static const char *read_factor(const char *at, const int64_t *shape, factor *f) {
  f->conjugate = *at == '*';
  f->letters = at + f->conjugate;
  f->ndim = (int)strcspn(f->letters, ",-");
  int64_t step = 1;
  for (int axis = f->ndim - 1; axis >= 0; axis--) {
    f->steps[(int)f->letters[axis]] += shape[axis] == 1 ? 0 : step;
    step *= shape[axis];
  }
  return f->letters + f->ndim + 1;
}

wide *plain_einsum(const char *subscripts, int count, const kr_array *operands) {
  factor *factors = scratch(count + 1, sizeof *factors);
  const wide **elements = scratch(count, sizeof(wide *));
  int64_t extents[128];
  char letters_used[128] = "";
  for (int k = 0; k < count; k++) {
    subscripts = read_factor(subscripts, operands[k].shape, &factors[k]);
    cr_assert_eq(factors[k].ndim, operands[k].ndim);
    elements[k] = elements_of(operands[k]);
    for (int axis = 0; axis < operands[k].ndim; axis++) {
      const char letter = factors[k].letters[axis];
      if (!strchr(letters_used, letter) || extents[(int)letter] == 1) {
        extents[(int)letter] = operands[k].shape[axis];
      }
      letters_used[strlen(letters_used)] = (char)(strchr(letters_used, letter) ? '\0' : letter);
    }
  }
  int64_t shape[KR_MAX_NDIM] = {0};
  int64_t size = 1;
  for (int axis = 0; subscripts[axis + 1]; axis++) {
    size *= shape[axis] = extents[(int)subscripts[axis + 1]];
  }
  read_factor(subscripts + 1, shape, &factors[count]);

  wide *sums = scratch(size, sizeof *sums);
  int64_t *places = scratch(count + 1, sizeof *places);
  int64_t index[128] = {0};
  int64_t terms = 1;
  for (const char *letter = letters_used; *letter; letter++) {
    terms *= extents[(int)*letter];
  }
  for (int64_t term = 0; term < terms; term++) {
    wide product = 1;
    for (int k = 0; k < count; k++) {
      product *= factors[k].conjugate ? conjl(elements[k][places[k]]) : elements[k][places[k]];
    }
    sums[places[count]] += product;
    for (const char *letter = letters_used; *letter; letter++) {
      const int own = (unsigned char)*letter;
      const int64_t change = index[own] + 1 < extents[own] ? 1 : -index[own];
      index[own] += change;
      for (int k = 0; k <= count; k++) {
        places[k] += change * factors[k].steps[own];
      }
      if (change == 1) {
        break;
      }
    }
  }
  return sums;
}

wide *whole_numbers(kr_dtype dtype, int64_t n) {
  wide *elements = scratch(n, sizeof *elements);
  for (int64_t k = 0; k < n; k++) {
    const int64_t least = kr_is_unsigned(dtype) ? 0 : -2;
    const int64_t re = dtype == KR_BOOL ? random_below(3) == 0 : least + random_below(5);
    elements[k] = round_to(dtype, wide_of(re, random_below(5) - 2));
  }
  return elements;
}

static int64_t size_of(int ndim, const int64_t *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < ndim; axis++) {
    size *= shape[axis];
  }
  return size;
}

kr_array any_layout(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                    const wide *elements) {
  if (random_below(4) == 0) {
    return scattered(context, dtype, ndim, shape, elements);
  }
  int64_t wider[KR_MAX_NDIM];
  const bool is_slice = random_below(3) == 0 && ndim <= 6;
  for (int axis = 0; axis < ndim; axis++) {
    wider[axis] = shape[axis] + is_slice;
  }
  const kr_order order = random_below(3) ? KR_C_ORDER : KR_FORTRAN_ORDER;
  kr_array array = MADE(kr_array_empty(context, dtype, ndim, wider, order, RESULT));
  for (int axis = 0; axis < ndim; axis++) {
    OK(kr_array_slice(&array, axis, is_slice, KR_OPEN_END, 1, &array));
  }
  const kr_array on_host = tensor(NULL, dtype, ndim, shape, elements);
  OK(kr_array_copy(&on_host, &array));
  return array;
}

kr_array operand(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape) {
  return any_layout(context, dtype, ndim, shape, whole_numbers(dtype, size_of(ndim, shape)));
}

kr_array random_operand(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape) {
  wide *elements = scratch(size_of(ndim, shape), sizeof *elements);
  for (int64_t k = 0; k < size_of(ndim, shape); k++) {
    elements[k] = random_number(dtype);
  }
  return any_layout(context, dtype, ndim, shape, elements);
}

wide *blend(kr_complex alpha, const wide *product, kr_complex beta, kr_array c) {
  wide *elements = elements_of(c);
  for (int64_t k = 0; k < kr_element_count(&c); k++) {
    const wide old = kr_equals(beta, 0) ? 0 : wide_of(beta.re, beta.im) * elements[k];
    elements[k] = wide_of(alpha.re, alpha.im) * product[k] + old;
  }
  return elements;
}

void assert_close(const char *what, const wide *actual, int64_t n, const wide *expected,
                  double tolerance) {
  long double largest = 0;
  for (int64_t k = 0; k < n; k++) {
    largest = fmaxl(largest, cabsl(expected[k]));
  }
  for (int64_t k = 0; k < n; k++) {
    if (!(cabsl(actual[k] - expected[k]) <= tolerance * largest)) {
      cr_assert_fail("%s: element %ld of %ld is %Lg%+Lgi, not %Lg%+Lgi (off by %Lg)", what, k, n,
                     creall(actual[k]), cimagl(actual[k]), creall(expected[k]), cimagl(expected[k]),
                     cabsl(actual[k] - expected[k]) / largest);
    }
  }
}

static const kr_backend *unforced;
static int forced_route;

/* Among the ways of one route, the back end's own ranking holds. */
static double biased_estimate(kr_device *device, const kr_contraction *c, kr_route route) {
  const double seconds = fmin(unforced->dense.estimate(device, c, route), 1);
  return (int)route == forced_route || c->is_unary ? seconds : 1e9;
}

void force_route(kr_context *context, int route) {
  static kr_backend backend;
  unforced = unforced ? unforced : context->backend;
  backend = *unforced;
  backend.dense.estimate = biased_estimate;
  forced_route = route;
  context->backend = route == ANY_ROUTE ? unforced : &backend;
}

static void destroy_prepared(void *prepared) {
  kr_prepared_destroy(prepared);
}

kr_prepared *keep_prepared(kr_prepared *prepared) {
  return keep(prepared, destroy_prepared);
}

kr_prepared_info info_of(const kr_prepared *prepared) {
  kr_prepared_info info;
  OK(kr_prepared_describe(prepared, &info));
  return info;
}
