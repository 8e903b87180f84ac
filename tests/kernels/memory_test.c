#include <signal.h>

#include "kernels/context.h"
#include "tests/support/solving.h"

/* An allocator over another context of the same device, which counts and can be made to fail. */
typedef struct ledger {
  kr_context *source;
  int64_t calls, live, bytes, fail_at;
} ledger;

static void *allocate(void *user, size_t bytes, void *stream) {
  ledger *self = user;
  void *data = NULL;
  if (++self->calls != self->fail_at) {
    OK(KR_RUN(self->source, allocate, bytes, &data));
    self->live++;
    self->bytes += (int64_t)bytes;
  }
  return data;
}

static void release(void *user, void *data, void *stream) {
  ledger *self = user;
  self->live--;
  KR_RUN(self->source, release, data);
}

static ledger *keep_ledger(kr_context *context) {
  ledger *books = scratch(1, sizeof *books);
  books->source = sibling_of(context);
  OK(kr_context_set_allocator(context, allocate, release, books));
  return books;
}

DEVICE_TEST(memory, a_second_solve_allocates_nothing) {
  ledger *books = keep_ledger(context);
  const matrix *a = random_hermitian(KR_C128, 200);
  kr_operator *op = stored(context, KR_C128, a);
  kr_solver *solver = solver_for(op, "precond=jacobi");
  const kr_array b = array_of(NULL, KR_C128, 200, random_numbers(KR_C128, 200));
  const kr_array x = empty_array(context, KR_C128, 200);
  const kr_array doubled = array_of(context, KR_C128, a->count, matrix_scaled(2, a)->value);
  OK(kr_solver_solve(solver, &b, &x, NULL));

  const int64_t calls = books->calls;
  OK(kr_operator_set_values(op, &doubled));
  OK(kr_solver_set_shift(solver, 0.5, 0));
  OK(kr_solver_solve(solver, &b, &x, NULL));
  cr_assert_eq(books->calls, calls);
}

DEVICE_TEST(memory, plain_minres_needs_at_most_8_vectors) {
  enum { N = 50000 };
  ledger *books = keep_ledger(context);
  kr_operator *op = stored(context, KR_C128, random_hermitian(KR_C128, N));
  const kr_array b = array_of(context, KR_C128, N, random_numbers(KR_C128, N));
  const kr_array x = empty_array(context, KR_C128, N);

  const int64_t before = books->bytes;
  OK(kr_solve(op, &b, &x, "precond=none rtol=0.1", NULL));
  cr_assert_leq(books->bytes - before, (int64_t)sizeof(number) * 8 * N);
}

DEVICE_TEST(memory, each_allocation_can_fail_and_leak_nothing) {
  ledger *books = keep_ledger(context);
  const kr_sparse sparse = sparse_of(KR_F64, random_hermitian(KR_F64, 300));
  const kr_array b = array_of(NULL, KR_F64, 300, random_numbers(KR_F64, 300));
  const kr_array x = empty_array(NULL, KR_F64, 300);

  kr_status status = KR_OUT_OF_MEMORY;
  for (books->fail_at = 1; status != KR_OK; books->fail_at++) {
    kr_operator *op = NULL;
    books->calls = 0;
    status = kr_operator_sparse(context, &sparse, &op);
    status = status ? status : kr_solve(op, &b, &x, "precond=jacobi", NULL);
    kr_operator_destroy(op);
    cr_assert_eq(status, books->calls < books->fail_at ? KR_OK : KR_OUT_OF_MEMORY, "%s",
                 kr_last_error());
    cr_assert_eq(books->live, 0);
  }
  cr_assert_gt(books->fail_at, 8);
}

DEVICE_TEST(memory, the_allocator_cannot_change_under_live_memory) {
  empty_array(context, KR_F64, 1);
  REFUSED(kr_context_set_allocator(context, allocate, release, NULL), "set the allocator first");
}

DEVICE_TEST(memory, too_large_a_request_is_an_error_and_the_context_lives_on) {
  kr_array array;
  kr_buffer *owner = NULL;
  FAILS(kr_array_empty(context, KR_F64, 1, &(int64_t){1LL << 50}, &array, &owner), KR_OUT_OF_MEMORY,
        "bytes");
  cr_assert_null(owner);
  solve(context, (task){matrix_t(), NUMBERS(6, 10, 8), KR_F64});
}

static void read_device_memory(kr_context *context) {
  const kr_array array = array_of(context, KR_F64, 1, NUMBERS(1));
  signal(SIGSEGV, SIG_DFL); /* a sanitizer has its own handler */
  cr_log_error("read %g", *(volatile double *)array.data);
}

Test(memory, the_guarded_device_does_catch_a_read_from_the_host, .signal = SIGSEGV) {
  run_on("guarded", read_device_memory);
}
