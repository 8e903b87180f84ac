#include <signal.h>

#include "kernels/runtime/context.h"
#include "linalg/operator/operator.h"
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

/* An allocator over another context of the same device, which counts and can be made to fail. */
typedef struct counting_allocator {
  kr_context *source;
  int64_t calls, live, bytes;
  int64_t fail_at, fail_from; /* one call, or all from that one on; 0 for none */
  size_t refused_size;
} counting_allocator;

static void *allocate(void *user, size_t bytes, void *stream) {
  counting_allocator *self = user;
  void *data = NULL;
  if (++self->calls != self->fail_at && bytes != self->refused_size &&
      (!self->fail_from || self->calls < self->fail_from)) {
    OK(KR_BACKEND(self->source, memory.allocate, bytes, &data));
    self->live++;
    self->bytes += (int64_t)bytes;
  }
  return data;
}

static void release(void *user, void *data, void *stream) {
  counting_allocator *self = user;
  self->live--;
  KR_BACKEND(self->source, memory.release, data);
}

static void trim(void *context) {
  kr_context_trim(context);
}

static counting_allocator *count_allocations(kr_context *context) {
  counting_allocator *counts = scratch(1, sizeof *counts);
  counts->source = sibling_of(context);
  OK(kr_context_set_allocator(context, allocate, release, counts));
  keep(context, trim); /* the context outlives the allocator */
  return counts;
}

DEVICE_TEST(memory, a_second_solve_allocates_nothing) {
  counting_allocator *counts = count_allocations(context);
  const matrix *a = random_hermitian(KR_C128, 200);
  kr_operator *op = stored(context, KR_C128, a);
  kr_solver *solver = solver_for(op, "precond=jacobi");
  const kr_array b = array_of(NULL, KR_C128, 200, random_numbers(KR_C128, 200));
  const kr_array x = empty_array(context, KR_C128, 200);
  const kr_array doubled = array_of(context, KR_C128, a->count, matrix_scaled(2, a)->value);
  OK(kr_solver_solve(solver, &b, &x, NULL));

  const int64_t calls = counts->calls;
  OK(kr_operator_set_values(op, &doubled));
  OK(kr_solver_set_shift(solver, 0.5, 0));
  OK(kr_solver_solve(solver, &b, &x, NULL));
  cr_assert_eq(counts->calls, calls);
}

DEVICE_TEST(memory, no_method_allocates_in_a_second_solve_with_composites_and_many_columns) {
  enum { N = 12 };
  counting_allocator *counts = count_allocations(context);
  const kr_array entries = block_of(context, KR_F64, N, N, scratch((size_t)N * N, sizeof(number)));
  kr_operator *terms[3] = {stored(context, KR_F64, second_difference(N, true))};
  OK(kr_operator_dense(context, &entries, KR_GENERAL, &terms[1]));
  OK(kr_operator_sum(2, NULL, terms, &terms[2]));
  keep_operator(terms[1]);
  keep_operator(terms[2]);
  const kr_array ones = array_of(context, KR_F64, N, spectrum_of(N, 1, 0, false));
  const kr_array b = block_of(context, KR_C128, N, 3, random_numbers(KR_C128, 3L * N));
  const kr_array x = block_of(context, KR_C128, N, 3, NULL);
  FOR_EACH_METHOD(m) {
    kr_solver *solver = solver_for(terms[2], text_of("method=%s", m->name));
    OK(kr_solver_set_null_space(solver, &ones));
    OK(kr_solver_solve(solver, &b, &x, NULL));
    kr_context_trim(context);
    const int64_t calls = counts->calls;
    OK(kr_solver_solve(solver, &b, &x, NULL));
    cr_assert_eq(counts->calls, calls, "%s", m->name);
  }
}

DEVICE_TEST(memory, a_prepared_product_runs_without_allocating) {
  counting_allocator *counts = count_allocations(context);
  const kr_array a = tensor(context, KR_F64, SHAPE(3000, 3, 3), NULL);
  const kr_array out = tensor(context, KR_F64, SHAPE(3), NULL);
  kr_prepared *prepared = NULL;
  OK(kr_einsum_prepare("bij,bjk,bkl->i", ARRAYS(a, a, a), &out, &prepared));
  kr_context_trim(context);
  const int64_t calls = counts->calls;
  OK(kr_prepared_run(prepared));
  cr_assert_eq(counts->calls, calls);
  kr_prepared_destroy(prepared);
}

DEVICE_TEST(memory, plain_minres_needs_at_most_8_vectors_and_the_sizes_of_the_rows) {
  enum { N = 50000 };
  counting_allocator *counts = count_allocations(context);
  kr_operator *op = stored(context, KR_C128, random_hermitian(KR_C128, N));
  const kr_array b = array_of(context, KR_C128, N, random_numbers(KR_C128, N));
  const kr_array x = empty_array(context, KR_C128, N);

  const int64_t before = counts->bytes;
  OK(kr_solve(op, &b, &x, "precond=none rtol=0.1 convergence=residual", NULL));
  const int64_t plain = counts->bytes - before;
  cr_assert_leq(plain, (int64_t)sizeof(number) * 8 * N);

  OK(kr_solve(op, &b, &x, "precond=none rtol=0.1", NULL));
  cr_assert_leq(counts->bytes - before - 2 * plain, (int64_t)(sizeof(number) + sizeof(double)) * N);
}

DEVICE_TEST(memory, each_allocation_can_fail_and_leak_nothing) {
  counting_allocator *counts = count_allocations(context);
  const kr_sparse sparse = sparse_of(KR_F64, random_hermitian(KR_F64, 300));
  const kr_array b = array_of(NULL, KR_F64, 300, random_numbers(KR_F64, 300));
  const kr_array x = empty_array(NULL, KR_F64, 300);

  kr_status status = KR_OUT_OF_MEMORY;
  for (counts->fail_from = 1; status != KR_OK; counts->fail_from++) {
    kr_operator *op = NULL;
    counts->calls = 0;
    status = kr_operator_sparse(context, &sparse, &op);
    status = status ? status : kr_solve(op, &b, &x, "precond=jacobi", NULL);
    kr_operator_destroy(op);
    cr_assert_eq(status, counts->calls < counts->fail_from ? KR_OK : KR_OUT_OF_MEMORY, "%s",
                 kr_last_error());
    kr_context_trim(context);
    cr_assert_eq(counts->live, 0);
  }
  cr_assert_gt(counts->fail_from, 8);
}

static kr_status use_multigrid(kr_context *context, const kr_sparse *sparse, const kr_array *b,
                               const kr_array *x) {
  kr_operator *op = NULL;
  kr_solver *solver = NULL;
  kr_status status = kr_operator_sparse(context, sparse, &op);
  status = status ? status : kr_solver_create(op, "precond=amg refresh=always", &solver);
  status = status ? status : kr_solver_solve(solver, b, x, NULL);
  status = status ? status : kr_operator_set_values(op, &sparse->values);
  status = status ? status : kr_solver_solve(solver, b, x, NULL);
  kr_solver_destroy(solver);
  kr_operator_destroy(op);
  return status;
}

DEVICE_TEST(memory, multigrid_and_its_renewal_report_any_failed_allocation_and_leak_nothing) {
  counting_allocator *counts = count_allocations(context);
  const matrix *a = grid_laplacian(2, 26, false, 0);
  const kr_sparse sparse = sparse_of(KR_F64, a);
  const kr_array b = array_of(NULL, KR_F64, a->rows, random_numbers(KR_F64, a->rows));
  const kr_array x = empty_array(NULL, KR_F64, a->rows);
  kr_status status = KR_OUT_OF_MEMORY;
  for (counts->fail_from = 1; status != KR_OK; counts->fail_from++) {
    counts->calls = 0;
    status = use_multigrid(context, &sparse, &b, &x);
    cr_assert_eq(status, counts->calls < counts->fail_from ? KR_OK : KR_OUT_OF_MEMORY, "%s",
                 kr_last_error());
    kr_context_trim(context);
    cr_assert_eq(counts->live, 0);
  }
}

/* On a GPU only a larger mesh would start with multigrid. Its strengths are a double an entry. */
CPU_TEST(memory, auto_makes_a_cheaper_choice_if_multigrid_does_not_fit) {
  counting_allocator *counts = count_allocations(context);
  const matrix *a = sheet(200, 1, 1, 0.999);
  kr_operator *op = stored(context, KR_F64, a);
  counts->refused_size = (size_t)op->info.nonzeros * sizeof(double);
  const result r =
      solve(context, (task){a, random_numbers(KR_F64, a->rows), KR_F64, op, .may_move = true});
  kr_attempt first;
  OK(kr_solver_get_attempt(r.solver, 0, &first));
  cr_assert(strstr(first.reason, "precond=amg: out of memory"), "%s", first.reason);
  cr_assert_str_neq(r.report.precond, "amg");
}

/* It is longer than the buffers through which a GPU stages it, and no multiple of them. */
REAL_DEVICE_TEST(memory, a_large_array_goes_to_the_device_and_back_whole) {
  enum { N = 3500001 };
  int32_t *host[] = {scratch(N, sizeof(int32_t)), scratch(N, sizeof(int32_t))};
  for (int32_t k = 0; k < N; k++) {
    host[0][k] = k;
  }
  const kr_array from = kr_array_vector(NULL, host[0], KR_I32, N);
  const kr_array to = kr_array_vector(NULL, host[1], KR_I32, N);
  const kr_array there = empty_array(context, KR_I32, N);
  OK(kr_array_copy(&from, &there));
  OK(kr_array_copy(&there, &to));
  cr_assert_arr_eq(host[1], host[0], N * sizeof(int32_t));
}

static kr_status use_dense_algebra(kr_context *context, kr_array a) {
  kr_array made[3];
  kr_buffer *owners[3] = {NULL};
  kr_operator *op = NULL;
  kr_status status = kr_einsum_new("ij,jk,kl", ARRAYS(a, a, a), &made[0], &owners[0]);
  status = status ? status : kr_svd_new(&a, KR_ECONOMY, &made[0], &made[1], &made[2], &owners[1]);
  status = status ? status : kr_convolve_new(&a, &a, KR_CONVOLVE_FULL, 0, &made[0], &owners[2]);
  status = status ? status : kr_operator_kron(context, ARRAYS(a, a), KR_GENERAL, &op);
  kr_operator_destroy(op);
  for (int k = 0; k < 3; k++) {
    kr_buffer_destroy(owners[k]);
  }
  return status;
}

DEVICE_TEST(memory, dense_algebra_reports_any_failed_allocation_and_leaks_nothing) {
  counting_allocator *counts = count_allocations(context);
  const kr_array a = tensor(context, KR_F64, SHAPE(6, 6), NULL);
  for (kr_status status = KR_OUT_OF_MEMORY; status != KR_OK;) {
    counts->fail_from++;
    counts->calls = 0;
    status = use_dense_algebra(context, a);
    cr_assert_eq(status, counts->calls < counts->fail_from ? KR_OK : KR_OUT_OF_MEMORY, "%s",
                 kr_last_error());
    kr_context_trim(context);
    cr_assert_eq(counts->live, 1);
  }
  cr_assert_gt(counts->fail_from, 8);
}

/* Linear, with temporaries of every kind. */
static kr_status apply_with_temporaries(void *indices, const kr_array *x, const kr_array *y) {
  kr_array taken;
  kr_buffer *owner = NULL;
  kr_status status = kr_take_new(x, indices, 0, KR_BOUNDS_CHECK, &taken, &owner);
  status = status ? status : EVAL_INTO(y, "a - mean(a)", *x);
  status = status ? status : kr_scatter_add(&taken, indices, 0, KR_BOUNDS_WRAP, y);
  status = status ? status : EVAL_INTO(y, "a[::-1]", *y);
  kr_buffer_destroy(owner);
  return status;
}

DEVICE_TEST(memory, an_operators_second_application_allocates_nothing) {
  enum { N = 100001 };
  counting_allocator *counts = count_allocations(context);
  kr_array indices = VECTOR(context, KR_I32, 0, 1, 2);
  const kr_array x = tensor(context, KR_F64, SHAPE(N), NULL);
  const kr_array y = empty_array(context, KR_F64, N);

  OK(apply_with_temporaries(&indices, &x, &y));
  const int64_t calls = counts->calls;
  OK(apply_with_temporaries(&indices, &x, &y));
  cr_assert_eq(counts->calls, calls);
  HOLDS(view(y, "::100000"), 50000, -49999);
}

DEVICE_TEST(memory, a_reduction_never_builds_the_broadcast_array) {
  enum { N = 3000 };
  counting_allocator *counts = count_allocations(context);
  const kr_array a = tensor(context, KR_F64, SHAPE(N), NULL);
  const kr_array nearest = EVAL("argmin(abs(a[:, None] - a[::-1]), axis=1)", a);
  HOLDS(view(nearest, "::2999"), N - 1, 0);
  cr_assert_lt(counts->bytes, KR_SCRATCH_BYTES + 100 * N);
}

DEVICE_TEST(memory, the_pool_is_bounded_and_gives_way_when_memory_runs_out) {
  counting_allocator *counts = count_allocations(context);
  for (int64_t n = 1; n <= 300; n++) {
    kr_array array;
    kr_buffer *owner = NULL;
    OK(kr_array_empty(context, KR_U8, SHAPE(256 * n), KR_C_ORDER, &array, &owner));
    kr_buffer_destroy(owner);
  }
  cr_assert_eq(counts->live, KR_POOL_BLOCKS);
  counts->fail_at = counts->calls + 1;
  empty_array(context, KR_U8, 1);
  cr_assert_eq(counts->live, 1);
}

DEVICE_TEST(memory, the_allocator_cannot_change_under_live_memory) {
  empty_array(context, KR_F64, 1);
  REFUSED(kr_context_set_allocator(context, allocate, release, NULL), "set the allocator first");
}

DEVICE_TEST(memory, too_large_a_request_is_an_error_and_the_context_lives_on) {
  kr_array array;
  kr_buffer *owner = NULL;
  FAILS(kr_array_empty(context, KR_F64, 1, &(int64_t){1LL << 50}, KR_C_ORDER, &array, &owner),
        KR_OUT_OF_MEMORY, "bytes");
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
