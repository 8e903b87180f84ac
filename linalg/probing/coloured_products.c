#include "linalg/probing/coloured_products.h"

#include "linalg/array/buffer.h"
#include "linalg/operator/probe.h"
#include "linalg/operator/vector.h"

/* Greedy, in the order of the columns. */
kr_status kr_colour_pattern(kr_arena *arena, kr_colouring *colouring) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_device_csr *a = colouring->pattern;
  kr_device_csr columns;
  int32_t *barred_for = NULL; /* by colour: the last column that could not have it */
  KR_TRY(kr_device_csr_adjoint(&scratch, a, &columns));
  KR_TRY(kr_arena_indices(&scratch, KR_MAX_COLOURS + 1, &barred_for));
  KR_TRY(KR_ARENA_ALLOC(arena, colouring->of_column, a->cols));

  colouring->count = 0;
  for (int32_t col = 0; col < a->cols && colouring->count <= KR_MAX_COLOURS; col++) {
    for (int32_t k = columns.row_ptr[col]; k < columns.row_ptr[col + 1]; k++) {
      for (const int32_t *other = a->col_idx + a->row_ptr[columns.col_idx[k]]; *other < col;
           other++) {
        barred_for[colouring->of_column[*other]] = col;
      }
    }
    int32_t colour = 0;
    while (barred_for[colour] == col) {
      colour++;
    }
    colouring->of_column[col] = colour;
    colouring->count = (int32_t)kr_max(colouring->count, colour + 1);
  }
  return KR_OK;
}

static bool have_distinct_remainders(const kr_colouring *colouring, int32_t modulus) {
  bool is_taken[KR_MAX_COLOURS] = {false};
  for (int32_t k = 0; k < colouring->offset_count; k++) {
    const int32_t remainder = (colouring->offsets[k] % modulus + modulus) % modulus;
    if (is_taken[remainder]) {
      return false;
    }
    is_taken[remainder] = true;
  }
  return true;
}

/* A column's colour is its remainder by the least number that keeps the offsets apart. */
kr_status kr_colour_offsets(kr_arena *arena, int32_t cols, kr_colouring *colouring) {
  int32_t count = (int32_t)kr_min(colouring->offset_count, cols);
  while (count < cols && count <= KR_MAX_COLOURS && !have_distinct_remainders(colouring, count)) {
    count++;
  }
  colouring->count = count;
  KR_TRY(KR_ARENA_ALLOC(arena, colouring->of_column, cols));
  for (int32_t col = 0, colour = 0; col < cols;
       col++, colour = colour + 1 < count ? colour + 1 : 0) {
    colouring->of_column[col] = colour;
  }
  return KR_OK;
}

/* All on the host, in the operator's dtype. */
typedef struct products {
  kr_operator *op;
  const kr_colouring *colouring;
  kr_array u;   /* the last vector that was applied, which is random */
  char *images; /* for each colour, and then that of u */
} products;

static kr_array image_of(const products *p, int32_t colour) {
  const kr_operator_info *info = &p->op->info;
  return kr_array_vector(NULL, p->images + colour * info->rows * kr_dtype_size(info->dtype),
                         info->dtype, info->rows);
}

static kr_status apply(const products *p, int32_t colour) {
  kr_context *context = p->op->context;
  const kr_matvec a = kr_matvec_of(p->op, p->u.dtype);
  const kr_array image = image_of(p, colour);
  if (context->backend->host_memory) {
    return kr_matvec_apply(&a, p->u.data, image.data);
  }
  KR_SCOPED_TEMPORARIES(scope);
  kr_array x;
  kr_array y;
  KR_TRY(kr_scope_copy(&scope, context, &p->u, &x));
  KR_TRY(kr_scope_array(&scope, context, image.dtype, 1, image.shape, &y));
  KR_TRY(kr_matvec_apply(&a, x.data, y.data));
  return kr_copy(&y, &image);
}

static kr_status take_products(kr_arena *arena, products *p) {
  const kr_operator_info *info = &p->op->info;
  const kr_colouring *colouring = p->colouring;
  const size_t size = (size_t)kr_dtype_size(info->dtype);
  p->u = kr_array_vector(NULL, NULL, info->dtype, info->cols);
  KR_TRY(kr_arena_resize(arena, info->cols, size, &p->u.data));
  KR_TRY(kr_arena_resize(arena, (colouring->count + 1) * info->rows, size, (void **)&p->images));
  for (int32_t colour = 0; colour < colouring->count; colour++) {
    for (int64_t col = 0; col < info->cols; col++) {
      kr_store(p->u.data, info->dtype, col, (kr_complex){colouring->of_column[col] == colour, 0});
    }
    KR_TRY(apply(p, colour));
  }
  KR_TRY(kr_vector_randomize(kr_context_resolve(NULL), (kr_space){info->dtype, info->cols}, 1,
                             p->u.data));
  return apply(p, colouring->count);
}

/* Appends a row, for which there is room. Returns whether it gives the row's element of A u. */
static bool add_row(const products *p, int32_t row, kr_host_csr *out) {
  const kr_colouring *c = p->colouring;
  const kr_dtype dtype = p->u.dtype;
  const int32_t first = c->pattern ? c->pattern->row_ptr[row] : 0;
  const int32_t end = c->pattern ? c->pattern->row_ptr[row + 1] : c->offset_count;
  double complex gap = kr_number_of(kr_load(p->images, dtype, (int64_t)c->count * out->rows + row));
  double size = 0;
  int32_t next = out->row_ptr[row];
  for (int32_t k = first; k < end; k++) {
    const int64_t col = c->pattern ? c->pattern->col_idx[k] : (int64_t)row + c->offsets[k];
    if (col < 0 || col >= out->cols) {
      continue;
    }
    const kr_complex value =
        kr_load(p->images, dtype, (int64_t)c->of_column[col] * out->rows + row);
    if (c->pattern || value.re != 0 || value.im != 0) {
      const kr_complex u = kr_load(p->u.data, dtype, col);
      kr_put_entry(out, next++, (int32_t)col, kr_number_of(value));
      gap -=
          __builtin_complex(value.re * u.re - value.im * u.im, value.re * u.im + value.im * u.re);
      size += fabs(value.re) + fabs(value.im);
    }
  }
  out->row_ptr[row + 1] = next;
  return fabs(creal(gap)) + fabs(cimag(gap)) <= kr_probe_tolerance(dtype) * size;
}

kr_status kr_recover_entries(kr_arena *arena, kr_operator *op, const kr_colouring *colouring,
                             kr_host_csr *out, int64_t *wrong_row) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_operator_info *info = &op->info;
  products p = {op, .colouring = colouring};
  KR_TRY(take_products(&scratch, &p));
  KR_TRY(kr_csr_create(arena, info->rows, info->cols, kr_reals_per_entry(info->dtype),
                       colouring->pattern ? colouring->pattern->nonzeros : info->rows, out));
  *wrong_row = -1;
  for (int32_t row = 0; row < out->rows && *wrong_row < 0; row++) {
    const int64_t room = (int64_t)out->row_ptr[row] + colouring->offset_count;
    KR_TRY(room > out->capacity ? kr_csr_reserve(arena, out, room) : KR_OK);
    *wrong_row = add_row(&p, row, out) ? -1 : row;
  }
  return KR_OK;
}
