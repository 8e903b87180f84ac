/* Products of two matrices or of a chain, as networks. */
#include "linalg/contraction/blas_rules.h"
#include "linalg/contraction/plan_builder.h"

/* The batch's labels count from its last axis. Factor k has FIRST_INDEX + k for its rows, and the
   next label for its columns. */
enum { FIRST_INDEX = KR_MAX_NDIM, MOST_FACTORS = 100 };
_Static_assert(FIRST_INDEX + MOST_FACTORS < KR_MAX_LABELS, "each side needs a label");

typedef struct chain {
  int count;
  const kr_transpose *ops; /* or null */
  const kr_array *factors;
  bool is_pair; /* its factors are called A and B */

  /* Set as the factors are added. `rows` or `cols` is KR_NONE if a 1-D factor lacks that axis. */
  kr_shape batch;
  int64_t rows, cols;
} chain;

static kr_name name_of(const chain *c, int k) {
  return c->is_pair ? (kr_name){{k == 0 ? 'A' : 'B'}} : kr_name_of("factor", k);
}

static kr_transpose op_of(const chain *c, int k) {
  return c->ops ? c->ops[k] : KR_NO_TRANSPOSE;
}

static kr_status refuse_neighbours(const chain *c, int k, const char *rule) {
  static const char *const marks[] = {"", ", transposed,", ", transposed,"};
  return KR_FAIL(KR_INVALID_ARGUMENT, "%s%s has shape %s and %s%s has shape %s; %s",
                 name_of(c, k - 1).text, marks[op_of(c, k - 1)],
                 kr_format_shape(&c->factors[k - 1]).text, name_of(c, k).text, marks[op_of(c, k)],
                 kr_format_shape(&c->factors[k]).text, rule);
}

static kr_labels batch_labels(int ndim) {
  kr_labels labels = {0};
  while (labels.count < ndim) {
    kr_push_label(&labels, ndim - 1 - labels.count);
  }
  return labels;
}

static kr_status add_factor(chain *c, int k, kr_plan_builder *builder) {
  const kr_array *a = &c->factors[k];
  KR_TRY(kr_check_transpose(op_of(c, k)));
  const bool is_vector = a->ndim == 1 && c->count > 1 && (k == 0 || k == c->count - 1);
  KR_REQUIRE(a->ndim >= 2 || is_vector, "%s has shape %s, which is too few axes for a matrix",
             name_of(c, k).text, kr_format_shape(a).text);

  const bool flips = op_of(c, k) != KR_NO_TRANSPOSE;
  const int batch_ndim = is_vector ? 0 : a->ndim - 2;
  kr_labels labels = batch_labels(batch_ndim);
  int64_t sides[2] = {KR_NONE, KR_NONE};
  for (int axis = batch_ndim; axis < a->ndim; axis++) {
    const int side = is_vector ? k == 0 : (axis - batch_ndim) ^ flips;
    kr_push_label(&labels, FIRST_INDEX + k + side);
    sides[side] = a->shape[axis];
  }
  if (k > 0 && c->cols != sides[0]) {
    return refuse_neighbours(c, k, "the inner sizes must agree");
  }
  const kr_shape before = c->batch;
  KR_REQUIRE(kr_broadcast_with(&c->batch, batch_ndim, a->shape),
             "%s has shape %s, whose batch does not broadcast with the batch %s of %s",
             name_of(c, k).text, kr_format_shape(a).text,
             kr_format_extents(before.ndim, before.extents).text,
             c->is_pair ? "A" : "those before it");
  c->rows = k == 0 ? sides[0] : c->rows;
  c->cols = sides[1];
  return kr_builder_add(builder, a, &labels, op_of(c, k) == KR_ADJOINT);
}

/* Appends the result's rows and columns to `*batch`, and returns the result's labels. */
static kr_labels describe_result(const chain *c, kr_shape *batch) {
  kr_labels labels = batch_labels(batch->ndim);
  if (c->rows != KR_NONE) {
    kr_push_label(&labels, FIRST_INDEX);
    batch->extents[batch->ndim++] = c->rows;
  }
  if (c->cols != KR_NONE) {
    kr_push_label(&labels, FIRST_INDEX + c->count);
    batch->extents[batch->ndim++] = c->cols;
  }
  return labels;
}

static kr_status plan_product(const chain *c, kr_target *target, kr_plan_builder *builder) {
  kr_shape shape = c->batch;
  const kr_labels labels = describe_result(c, &shape);
  KR_TRY(kr_builder_output(builder, &shape, target));
  return kr_builder_plan(builder, target->array, &labels);
}

static kr_status plan_chain(int count, const kr_transpose *ops, const kr_array *factors,
                            kr_target *target, kr_plan_builder *builder) {
  KR_REQUIRE(count >= 1 && count <= MOST_FACTORS, "there are %d factors; 1 to %d are possible",
             count, MOST_FACTORS);
  KR_REQUIRE(factors, "the factors are null");
  chain c = {.count = count, .ops = ops, .factors = factors};
  for (int k = 0; k < count; k++) {
    KR_TRY(kr_builder_check_one(builder, factors, k, "factor"));
    KR_TRY(add_factor(&c, k, builder));
  }
  return plan_product(&c, target, builder);
}

typedef struct pair {
  kr_transpose ops[2];
  kr_array factors[2];
  chain chain;
} pair;

static kr_status add_pair(const kr_array *a, const kr_array *b, pair *p, kr_plan_builder *builder) {
  KR_TRY(kr_builder_check(builder, a, "A"));
  KR_TRY(kr_builder_check(builder, b, "B"));
  p->factors[0] = *a;
  p->factors[1] = *b;
  p->chain = (chain){.count = 2, .ops = p->ops, .factors = p->factors, .is_pair = true};
  KR_TRY(add_factor(&p->chain, 0, builder));
  return add_factor(&p->chain, 1, builder);
}

static kr_status plan_matmul(const kr_array *a, const kr_array *b, kr_target *target,
                             kr_plan_builder *builder) {
  pair p = {0};
  KR_TRY(add_pair(a, b, &p, builder));
  return plan_product(&p.chain, target, builder);
}

typedef struct gemm {
  kr_complex alpha;
  kr_transpose op_a;
  const kr_array *a;
  kr_transpose op_b;
  const kr_array *b;
  kr_complex beta;
  const kr_array *c;
} gemm;

/* A label that C lacks is summed, and one that only C has repeats the product. */
static kr_status plan_gemm(const gemm *g, bool may_sum, kr_plan_builder *builder) {
  pair p = {.ops = {g->op_a, g->op_b}};
  const kr_array *c = g->c;
  KR_TRY(add_pair(g->a, g->b, &p, builder));
  KR_TRY(kr_array_check_output(c, "C"));
  KR_TRY(kr_operand_context_add(&builder->common, c, "C"));
  KR_TRY(kr_check_like_c("A", g->a->dtype, c->dtype));
  KR_TRY(kr_check_like_c("B", g->b->dtype, c->dtype));
  KR_TRY(kr_check_factors(g->alpha, g->beta, c->dtype));

  kr_shape product = p.chain.batch;
  describe_result(&p.chain, &product);
  kr_shape shape = kr_shape_of(c);
  shape.ndim = (int)kr_max(c->ndim - (product.ndim - p.chain.batch.ndim), 0);
  kr_shape both = p.chain.batch;
  const bool fits = may_sum ? kr_broadcast_with(&both, shape.ndim, shape.extents)
                            : kr_broadcasts_to(both.ndim, both.extents, shape.ndim, shape.extents);
  const kr_labels labels = describe_result(&p.chain, &shape);
  KR_REQUIRE(fits && kr_has_shape(c, &shape),
             "op(A) op(B) has shape %s and C has shape %s; they must agree",
             kr_format_extents(product.ndim, product.extents).text, kr_format_shape(c).text);
  builder->network.alpha = g->alpha;
  builder->network.beta = g->beta;
  return kr_builder_plan(builder, c, &labels);
}

static kr_status plan_dot(kr_transpose op, const kr_array *x, const kr_array *y, kr_target *target,
                          kr_plan_builder *builder) {
  KR_TRY(kr_check_transpose(op));
  KR_TRY(kr_builder_check(builder, x, "x"));
  KR_TRY(kr_builder_check(builder, y, "y"));
  kr_shape shape = kr_shape_of(x);
  KR_REQUIRE(
      x->ndim > 0 && y->ndim > 0 && x->shape[x->ndim - 1] == y->shape[y->ndim - 1] &&
          kr_broadcast_with(&shape, y->ndim, y->shape),
      "x has shape %s and y has shape %s; the last axes must agree, and the others broadcast",
      kr_format_shape(x).text, kr_format_shape(y).text);
  kr_labels labels = batch_labels(x->ndim);
  KR_TRY(kr_builder_add(builder, x, &labels, op == KR_ADJOINT));
  labels = batch_labels(y->ndim);
  KR_TRY(kr_builder_add(builder, y, &labels, false));
  labels = batch_labels(shape.ndim);
  labels.count = --shape.ndim;
  KR_TRY(kr_builder_output(builder, &shape, target));
  return kr_builder_plan(builder, target->array, &labels);
}

kr_status kr_matmul(const kr_array *a, const kr_array *b, const kr_array *out) {
  KR_RUN_INTO(out, plan_matmul(a, b, &target, &builder));
}

kr_status kr_matmul_new(const kr_array *a, const kr_array *b, kr_array *out, kr_buffer **owner) {
  KR_RUN_NEW(out, owner, plan_matmul(a, b, &target, &builder));
}

#define GEMM (&(gemm){alpha, op_a, a, op_b, b, beta, c})

kr_status kr_gemm(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_transpose op_b,
                  const kr_array *b, kr_complex beta, const kr_array *c) {
  KR_RUN_PLAN(plan_gemm(GEMM, false, &builder));
}

kr_status kr_gemm_prepare(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_transpose op_b,
                          const kr_array *b, kr_complex beta, const kr_array *c,
                          kr_prepared **out) {
  KR_KEEP_PLAN(out, plan_gemm(GEMM, false, &builder));
}

kr_status kr_gemm_sum(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_transpose op_b,
                      const kr_array *b, kr_complex beta, const kr_array *c) {
  KR_RUN_PLAN(plan_gemm(GEMM, true, &builder));
}

kr_status kr_gemm_sum_prepare(kr_complex alpha, kr_transpose op_a, const kr_array *a,
                              kr_transpose op_b, const kr_array *b, kr_complex beta,
                              const kr_array *c, kr_prepared **out) {
  KR_KEEP_PLAN(out, plan_gemm(GEMM, true, &builder));
}

kr_status kr_dot(kr_transpose op, const kr_array *x, const kr_array *y, const kr_array *out) {
  KR_RUN_INTO(out, plan_dot(op, x, y, &target, &builder));
}

kr_status kr_dot_new(kr_transpose op, const kr_array *x, const kr_array *y, kr_array *out,
                     kr_buffer **owner) {
  KR_RUN_NEW(out, owner, plan_dot(op, x, y, &target, &builder));
}

kr_status kr_matmul_chain(int count, const kr_transpose *ops, const kr_array *factors,
                          const kr_array *out) {
  KR_RUN_INTO(out, plan_chain(count, ops, factors, &target, &builder));
}

kr_status kr_matmul_chain_new(int count, const kr_transpose *ops, const kr_array *factors,
                              kr_array *out, kr_buffer **owner) {
  KR_RUN_NEW(out, owner, plan_chain(count, ops, factors, &target, &builder));
}

kr_status kr_matmul_chain_prepare(int count, const kr_transpose *ops, const kr_array *factors,
                                  const kr_array *result, kr_prepared **out) {
  KR_KEEP_INTO(result, out, plan_chain(count, ops, factors, &target, &builder));
}
