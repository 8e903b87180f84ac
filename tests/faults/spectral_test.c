/* Eigenpairs, functions, batches and independent blocks, with each allocation refused in turn. */
#include "tests/faults/failing.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

typedef struct problem {
  kr_operator *a, *mass;
  const char *options;
  kr_sparse batch;
  kr_array b, x;
  const number *expected;
} problem;

static void assert_answer(const problem *p, int64_t n) {
  CLOSE(&p->x, n, p->expected, 1e-7);
}

static void find_pairs(kr_context *context, const void *input) {
  const problem *p = input;
  (void)context;
  STEP(kr_eigs(p->a, p->mass, p->options, &p->x, &p->b, NULL));
  assert_answer(p, 1);
}

REAL_DEVICE_TEST(allocations, of_eigenpairs) {
  use_failing_allocator(context);
  const char *const options[] = {"method=lanczos", "precond=ldl", "method=shift_invert",
                                 "target=1"};
  for (int k = 0; k < 4; k++) {
    kr_operator *mass = stored(context, KR_F64, diagonal(3, NUMBERS(2, 2, 2)));
    const problem p = {stored(context, KR_F64, matrix_t()),
                       k == 3 ? mass : NULL,
                       options[k],
                       .b = empty_array(NULL, KR_F64, 3),
                       .x = empty_array(NULL, KR_F64, 1),
                       .expected = NUMBERS((3 - sqrt(3)) / (k == 3 ? 2 : 1))};
    fail_each_allocation(context, find_pairs, &p);
  }
}

static void apply_functions(kr_context *context, const void *input) {
  const problem *p = input;
  (void)context;
  kr_complex value;
  STEP(kr_operator_apply_sqrt(p->a, &p->b, &p->x, NULL, NULL));
  assert_answer(p, 3);
  STEP(kr_operator_resolvent(p->a, &p->b, 1, &(kr_complex){0, 0}, NULL, &value, NULL));
  cr_assert_float_eq(value.re, 49.0 / 36, 1e-12);
}

REAL_DEVICE_TEST(allocations, of_functions) {
  use_failing_allocator(context);
  const problem p = {stored(context, KR_F64, diagonal(3, NUMBERS(1, 4, 9))),
                     .b = array_of(NULL, KR_F64, 3, NUMBERS(1, 1, 1)),
                     .x = empty_array(NULL, KR_F64, 3), .expected = NUMBERS(1, 2, 3)};
  fail_each_allocation(context, apply_functions, &p);
}

static void solve_batch(kr_context *context, const void *input) {
  const problem *p = input;
  (void)context;
  STEP(kr_solve_sparse_batch(&p->batch, &p->b, &p->x, NULL, NULL, NULL));
  assert_answer(p, 4);
}

/* The second member is a rotation, on which BiCGStab breaks down. */
REAL_DEVICE_TEST(allocations, of_a_batch) {
  use_failing_allocator(context);
  problem p = {.batch = sparse_of(KR_F64, dense(2, NUMBERS(1, 1, 1, 1))),
               .b = block_of(NULL, KR_F64, 2, 2, NUMBERS(4, 5, 2, -1)),
               .x = block_of(NULL, KR_F64, 2, 2, NULL),
               .expected = NUMBERS(1, 2, 1, 2)};
  p.batch.values = block_of(context, KR_F64, 2, 4, NUMBERS(2, 1, 1, 2, 0, 1, -1, 0));
  fail_each_allocation(context, solve_batch, &p);
}

static void solve_stack(kr_context *context, const void *input) {
  const problem *p = input;
  (void)context;
  STEP(kr_solve(p->a, &p->b, &p->x, "precond=none", NULL));
  cr_assert_leq(distance(2, values_of(&p->x) + 2, p->expected), 1e-7);
}

REAL_DEVICE_TEST(allocations, of_independent_blocks) {
  use_failing_allocator(context);
  const matrix *a = dense(4, NUMBERS(2, 1, 0, 0, 1, 2, 0, 0, 0, 0, 5, 1, 0, 0, 1, 7));
  const problem p = {stored(context, KR_F64, a),
                     .b = array_of(NULL, KR_F64, 4, NUMBERS(3e20, 3e20, 7, 15)),
                     .x = empty_array(NULL, KR_F64, 4), .expected = NUMBERS(1, 2)};
  fail_each_allocation(context, solve_stack, &p);
}
