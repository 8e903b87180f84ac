/* Multiples, shifts, sums and block matrices. All are sums of parts, each with a scalar factor and
   a row and column offset. */
#include <inttypes.h>

#include "linalg/algebra/composite.h"

static int64_t extent_of(const kr_operator *op, int axis) {
  return axis == 0 ? op->info.rows : op->info.cols;
}

static kr_status add_part(const kr_application *a, const kr_part *part) {
  const kr_dtype dtype = a->op->info.dtype;
  const int out = a->is_adjoint; /* the axis of y */
  const int64_t row_bytes = a->width * kr_scalar_size(dtype);
  const double complex factor = a->is_adjoint ? conj(part->factor) : part->factor;
  const void *term = a->x ? a->x + part->offset[!out] * row_bytes : NULL;
  void *y = a->y + part->offset[out] * row_bytes;

  if (!kr_is_of_kind(part->op, &kr_identity_kind)) {
    void *product = part->is_first[out] ? y : a->spare[0];
    KR_TRY(kr_apply_part(a, part->op, dtype, term, product));
    term = product;
  }
  const kr_sweep sum = {
      {dtype, extent_of(part->op, out) * a->width},
      .lincombs = {{y, {kr_times(factor, term), kr_times(1, part->is_first[out] ? NULL : y)}}}};
  return term == y && factor == 1 ? KR_OK : kr_vector_sweep(a->op->context, &sum, NULL);
}

/* A part that adds to no element of y is skipped, unless other ranks wait for its messages. */
static kr_status add_parts(const kr_application *a) {
  const kr_composite *self = kr_composite_of(a->op);
  for (const kr_part *part = self->parts; part < self->parts + self->count; part++) {
    const bool takes_part = extent_of(part->op, a->is_adjoint) > 0 || part->op->communicates;
    KR_TRY(takes_part ? add_part(a, part) : KR_OK);
  }
  return KR_OK;
}

const kr_composite_kind kr_sum_kind = {KR_COMPOSITE_TYPE("a sum of operators"), add_parts};

/* Whether add_part needs a temporary for this part's product, in A x or in A^H x. */
static bool needs_spare(const kr_part *part) {
  return !(part->is_first[0] && part->is_first[1]) && !kr_is_of_kind(part->op, &kr_identity_kind);
}

/* Positive multiples of definite operators along the diagonal add up to a definite one. */
static void finish_sum(kr_operator *op) {
  kr_composite *self = kr_composite_of(op);
  bool is_definite = true;
  for (const kr_part *part = self->parts; part < self->parts + self->count; part++) {
    is_definite &= (part->op->info.traits & KR_POSITIVE_DEFINITE) && cimag(part->factor) == 0 &&
                   creal(part->factor) > 0 && part->offset[0] == part->offset[1];
    if (needs_spare(part)) {
      self->spares = 1;
    }
  }
  op->info.traits |= is_definite ? KR_POSITIVE_DEFINITE : 0;
}

static kr_status build_sum(int count, const kr_complex *factors, kr_operator *const *terms,
                           kr_operator **out) {
  KR_TRY(kr_check_parts(count, terms, "term", false));
  const int64_t size[] = {terms[0]->info.rows, terms[0]->info.cols};
  KR_TRY(kr_composite_create(&kr_sum_kind, terms[0], size, count, out));
  for (int k = 0; k < count; k++) {
    const kr_operator_info *info = &terms[k]->info;
    const kr_complex factor = factors ? factors[k] : (kr_complex){1, 0};
    KR_REQUIRE(info->rows == size[0] && info->cols == size[1],
               "term %d is %" PRId64 "x%" PRId64 " and term %d is %" PRId64 "x%" PRId64
               "; they must agree",
               kr_origin(), size[0], size[1], k + kr_origin(), info->rows, info->cols);
    const double largest = kr_is_single(info->dtype) ? FLT_MAX : DBL_MAX;
    KR_REQUIRE(fabs(factor.re) <= largest && fabs(factor.im) <= largest,
               "the factor %g%+gi is not finite in %s", factor.re, factor.im,
               kr_dtype_name(info->dtype));
    KR_TRY(kr_composite_add(
        *out, (kr_part){terms[k], kr_number_of(factor), .is_first = {k == 0, k == 0}}));
  }
  finish_sum(*out);
  return KR_OK;
}

kr_status kr_operator_sum(int count, const kr_complex *factors, kr_operator *const *terms,
                          kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_among(count, terms), out, build_sum(count, factors, terms, out));
}

static kr_status build_multiple(kr_complex factor, kr_operator *a, kr_operator **out) {
  KR_REQUIRE(a, "the operator is null");
  return build_sum(1, &factor, &a, out);
}

kr_status kr_operator_scale(kr_complex factor, kr_operator *a, kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_of(a), out, build_multiple(factor, a, out));
}

static kr_status build_shifted(kr_operator *a, kr_complex shift, kr_operator **out) {
  KR_REQUIRE(a, "the operator is null");
  KR_REQUIRE(a->is_square,
             "the operator is %" PRId64 "x%" PRId64 "; only a square one can be shifted",
             a->info.rows, a->info.cols);
  kr_operator *terms[] = {a, NULL};
  KR_TRY(kr_operator_identity(a->context, a->info.dtype, a->info.rows, &terms[1]));
  const kr_status status =
      build_sum(2, (const kr_complex[]){{1, 0}, {-shift.re, -shift.im}}, terms, out);
  kr_operator_destroy(terms[1]);
  return status;
}

kr_status kr_operator_shift(kr_operator *a, kr_complex shift, kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_of(a), out, build_shifted(a, shift, out));
}

typedef struct grid {
  int counts[2];
  kr_operator *const *blocks;
} grid;

/* Block `k` of a block row (axis 0) or a block column (axis 1). */
static kr_operator *block_in(const grid *g, int axis, int line, int k) {
  return g->blocks[axis == 0 ? line * g->counts[1] + k : k * g->counts[1] + line];
}

typedef struct line {
  int64_t start;
  int first; /* the index of its first block that is not null */
} line;

/* Fills in the block rows or block columns, and one more entry whose `start` is the total size. */
static kr_status measure_lines(const grid *g, int axis, line *lines) {
  const char *word = axis == 0 ? "row" : "column";
  for (int i = 0; i < g->counts[axis]; i++) {
    const kr_operator *first = NULL;
    for (int k = 0; k < g->counts[!axis]; k++) {
      const kr_operator *block = block_in(g, axis, i, k);
      lines[i].first = first ? lines[i].first : k;
      first = first ? first : block;
      KR_REQUIRE(!block || extent_of(block, axis) == extent_of(first, axis),
                 "in %s %d, block %d has %" PRId64 " %ss and block %d has %" PRId64
                 "; they must agree",
                 word, i + kr_origin(), lines[i].first + kr_origin(), extent_of(first, axis), word,
                 k + kr_origin(), extent_of(block, axis));
    }
    KR_REQUIRE(first, "the blocks of %s %d are all null, so its size is not known", word,
               i + kr_origin());
    KR_REQUIRE(!__builtin_add_overflow(lines[i].start, extent_of(first, axis), &lines[i + 1].start),
               "the number of %ss overflows", word);
  }
  return KR_OK;
}

enum { MOST_LINES = 1024 };

static bool is_within_limits(const grid *g) {
  return kr_min(g->counts[0], g->counts[1]) >= 1 &&
         kr_max(g->counts[0], g->counts[1]) <= MOST_LINES;
}

static kr_status build_block_matrix(const grid *g, kr_operator **out) {
  KR_REQUIRE(is_within_limits(g), "there are %dx%d blocks; each count must be from 1 to %d",
             g->counts[0], g->counts[1], MOST_LINES);
  KR_TRY(kr_check_parts(g->counts[0] * g->counts[1], g->blocks, "block", true));

  line rows[MOST_LINES + 1] = {0};
  line cols[MOST_LINES + 1] = {0};
  KR_TRY(measure_lines(g, 0, rows));
  KR_TRY(measure_lines(g, 1, cols));
  const int64_t size[] = {rows[g->counts[0]].start, cols[g->counts[1]].start};
  KR_TRY(kr_composite_create(&kr_sum_kind, g->blocks[rows[0].first], size,
                             g->counts[0] * g->counts[1], out));
  for (int i = 0; i < g->counts[0]; i++) {
    for (int j = 0; j < g->counts[1]; j++) {
      const kr_part part = {block_in(g, 0, i, j),
                            1,
                            {rows[i].start, cols[j].start},
                            {j == rows[i].first, i == cols[j].first}};
      if (part.op) {
        KR_TRY(kr_composite_add(*out, part));
      }
    }
  }
  finish_sum(*out);
  return KR_OK;
}

kr_status kr_operator_block_matrix(int rows, int cols, kr_operator *const *blocks,
                                   kr_operator **out) {
  const grid g = {{rows, cols}, blocks};
  kr_context *context = is_within_limits(&g) ? kr_context_among(rows * cols, blocks) : NULL;
  KR_RETURN_OPERATOR(context, out, build_block_matrix(&g, out));
}

int64_t kr_first_block_rows(const kr_operator *op) {
  int64_t split = 0;
  for (int k = 0; kr_is_of_kind(op, &kr_sum_kind) && k < kr_composite_of(op)->count; k++) {
    const int64_t start = kr_composite_of(op)->parts[k].offset[0];
    if (start > 0 && split > 0 && start != split) {
      return 0;
    }
    split = kr_max(split, start);
  }
  return split;
}
