#include "tests/support/solving.h"

DEVICE_TEST(operator, each_column_of_a_block_is_applied_to) {
  kr_operator *ops[] = {stored(context, KR_F64, matrix_t()), callback(context, KR_F64, matrix_t())};
  for (int k = 0; k < 2; k++) {
    const kr_array x = block_of(context, KR_F64, 3, 2, NUMBERS(1, 1, 2, 0, 3, 0));
    const kr_array y = block_of(context, KR_F64, 3, 2, NULL);
    OK(kr_operator_apply(ops[k], &x, &y));
    CLOSE(&y, 6, NUMBERS(6, 4, 10, 1, 8, 0), 0);
  }
}

DEVICE_TEST(operator, a_real_operator_takes_complex_vectors) {
  const matrix *a = matrix_new(3, 5);
  add((matrix *)a, 2, 4, 2);
  add((matrix *)a, 0, 1, -1);
  const kr_array x = array_of(context, KR_C64, 5, NUMBERS(9, 1 + I, 9, 9, 3 - 2 * I));
  const kr_array y = array_of(context, KR_C64, 3, NULL);
  OK(kr_operator_apply(stored(context, KR_F32, a), &x, &y));
  CLOSE(&y, 3, NUMBERS(-1 - I, 0, 6 - 4 * I), 0);
}

typedef struct block_user {
  kr_operator *inner;
  int blocks;
} block_user;

static kr_status apply_to_block(void *user, const kr_array *x, const kr_array *y) {
  block_user *self = user;
  self->blocks += x->ndim == 2;
  return kr_operator_apply(self->inner, x, y);
}

DEVICE_TEST(operator, a_callback_gets_blocks_only_once_it_opts_in) {
  block_user user = {stored(context, KR_F64, matrix_t())};
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, KR_F64, 3, 3, KR_SYMMETRIC, apply_to_block, &user, &op));
  const kr_array x = array_of(context, KR_C128, 3, NUMBERS(1 + I, 2, 3));
  for (int blocks = 0; blocks < 2; blocks++) {
    const kr_array y = array_of(context, KR_C128, 3, NULL);
    OK(kr_operator_apply(op, &x, &y));
    CLOSE(&y, 3, NUMBERS(6 + 4 * I, 10 + I, 8), 0);
    cr_assert_eq(user.blocks, blocks);
    OK(kr_operator_set_traits(op, KR_TAKES_BLOCKS));
  }
  kr_operator_destroy(op);
}

static kr_status put_ones(void *user, const kr_array *x, const kr_array *y) {
  cr_assert(x->shape[0] == 2 && y->shape[0] == 3);
  fill(y, NUMBERS(1, 1, 1));
  return KR_OK;
}

DEVICE_TEST(operator, the_adjoint_is_the_given_one_or_a_hermitian_operator_itself) {
  const kr_array x = array_of(context, KR_F64, 2, NUMBERS(1, 2));
  const kr_array y = array_of(context, KR_F64, 3, NULL);
  host_callback user = {matrix_new(2, 3), KR_F64};
  kr_operator *wide = callback_with(context, &user, KR_GENERAL);
  FAILS(kr_operator_apply_adjoint(wide, &x, &y), KR_UNSUPPORTED, "no adjoint");
  OK(kr_operator_set_adjoint(wide, put_ones));
  OK(kr_operator_apply_adjoint(wide, &x, &y));

  const kr_array sums = empty_array(context, KR_F64, 3);
  OK(kr_operator_apply_adjoint(stored(context, KR_F64, matrix_t()), &y, &sums));
  CLOSE(&sums, 3, NUMBERS(5, 5, 3), 0);
}

static void count_destruction(void *user) {
  ++*(int *)user;
}

static kr_status fail_silently(void *user, const kr_array *x, const kr_array *y) {
  return (kr_status)42;
}

CPU_TEST(operator, the_destructor_runs_once_nothing_uses_the_operator) {
  int destroyed = 0;
  kr_operator *op = NULL;
  kr_solver *solver = NULL;
  OK(kr_operator_callback(context, KR_F64, 3, 3, KR_SYMMETRIC, fail_silently, &destroyed, &op));
  OK(kr_operator_set_destructor(op, count_destruction));
  OK(kr_solver_create(op, NULL, &solver));
  kr_operator_destroy(op);
  cr_assert_eq(destroyed, 0);
  kr_solver_destroy(solver);
  cr_assert_eq(destroyed, 1);
}

CPU_TEST(operator, a_silent_failure_keeps_its_status_and_gets_a_message) {
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, KR_F64, 3, 3, KR_GENERAL, fail_silently, NULL, &op));
  const kr_array x = empty_array(context, KR_F64, 3);
  const kr_array y = empty_array(context, KR_F64, 3);
  kr_set_error(KR_CALLBACK_ERROR, "stale");
  FAILS(kr_operator_apply(keep_operator(op), &x, &y), 42, "returned status 42");
}

DEVICE_TEST(operator, mismatched_operands_are_refused_naming_both_sides) {
  kr_operator *op = stored(context, KR_F64, matrix_t());
  const kr_array x = array_of(context, KR_F64, 3, NUMBERS(1, 2, 3));
  const kr_array longer = empty_array(context, KR_F64, 4);
  const kr_array single = empty_array(context, KR_F32, 3);
  const kr_array on_host = empty_array(NULL, KR_F64, 3);
  REFUSED(kr_operator_apply(op, &x, &longer), "3x3, x has shape (3) and y has shape (4)");
  REFUSED(kr_operator_apply(op, &x, &single), "y is float32");
  REFUSED(kr_operator_apply(op, &x, &x), "overlap");
  if (strcmp(kr_context_device(context), "cpu") != 0) {
    const kr_array mislabelled = kr_array_vector(context, on_host.data, KR_F64, 3);
    REFUSED(kr_operator_apply(op, &x, &on_host), "y on cpu");
    REFUSED(kr_operator_apply(op, &x, &mislabelled), "cannot reach its memory");
  }
  REFUSED(kr_operator_callback(context, KR_I32, 3, 3, KR_GENERAL, fail_silently, NULL, &op),
          "int32");
  REFUSED(kr_operator_callback(context, KR_F64, 2, 3, KR_SYMMETRIC, fail_silently, NULL, &op),
          "square");
}

DEVICE_TEST(operator, symmetry_is_found_from_the_values) {
  kr_operator *hermitian = stored(context, KR_C128, dense(2, NUMBERS(2, I, -I, 3)));
  kr_operator *symmetric = stored(context, KR_C128, dense(2, NUMBERS(2, I, I, 3)));
  OK(kr_operator_check_symmetry(hermitian, KR_HERMITIAN));
  OK(kr_operator_check_symmetry(symmetric, KR_SYMMETRIC));
  REFUSED(kr_operator_check_symmetry(hermitian, KR_SYMMETRIC), "A(1,2) = 0+1i but A(2,1) = 0-1i");
  REFUSED(kr_operator_check_symmetry(symmetric, KR_HERMITIAN), "not Hermitian: A(1,2)");
  REFUSED(kr_operator_check_symmetry(stored(context, KR_C128, diagonal(2, NUMBERS(1, 1 + I))),
                                     KR_HERMITIAN),
          "A(2,2) = 1+1i is not real");
}

DEVICE_TEST(operator, symmetry_allows_for_rounding_and_no_more) {
  const number *rounded = NUMBERS(1, 0.1 + 0.2, 1e-18, 0.3, 1, 0, 0, 0, 1);
  const number *tiny_rows = NUMBERS(1e20, 0, 0, 0, 1e-20, 1e-21, 0, 0, 1e-20);
  OK(kr_operator_check_symmetry(stored(context, KR_F64, dense(3, rounded)), KR_SYMMETRIC));
  REFUSED(kr_operator_check_symmetry(stored(context, KR_F64, dense(3, tiny_rows)), KR_SYMMETRIC),
          "A(2,3) = 1e-21 but A(3,2) = 0");
}

DEVICE_TEST(operator, one_stray_entry_in_a_dense_row_is_found) {
  matrix *a = matrix_new(3000, 3000);
  for (int64_t i = 1; i < 2999; i++) {
    add_hermitian(a, i, 0, 1);
  }
  OK(kr_operator_check_symmetry(stored(context, KR_F64, a), KR_SYMMETRIC));
  add(a, 0, 2999, 5);
  REFUSED(kr_operator_check_symmetry(stored(context, KR_F64, a), KR_SYMMETRIC), "A(1,3000) = 5");
}
