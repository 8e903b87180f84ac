/* The last rank fails. A hang would end at mpirun's time limit. */
#include "kernels/base/error.h"
#include "kernels/runtime/context.h"
#include "tests/faults/allocator.h"
#include "tests/mpi/ranks/files.h"
#include "tests/mpi/ranks/systems.h"

enum { N = 12 };

static const char *const ways[] = {"method=minres reductions=two",
                                   "method=minres reductions=one",
                                   "method=cg reductions=overlapped",
                                   "method=sqmr",
                                   "method=gmres",
                                   "method=bicgstab"};

REAL_DEVICE_TEST(a_callbacks_error_reaches_all_unchanged) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 1);
  const matrix b = noise(KR_F64, N, 1, 1);
  gathering *states[2];
  kr_operator *op = callback(a, KR_SYMMETRIC, &states[0]);
  kr_operator *m = callback(ring(KR_F64, N, KR_SYMMETRIC, 9), KR_SYMMETRIC, &states[1]);
  const char *const others[] = {"precond=chebyshev", "pinv=true", "method=lsmr"};
  for (int k = 0; k < 2 * COUNT(ways) + COUNT(others); k++) {
    const bool has_m = k < 2 * COUNT(ways);
    kr_solver *solver = solver_of(op, has_m ? ways[k / 2] : others[k - 2 * COUNT(ways)]);
    gathering *failing = states[has_m && k % 2];
    OK(kr_solver_set_preconditioner(solver, has_m ? m : NULL));
    for (int call = 1;; call += 1 + call / 8) {
      failing->calls = 0;
      failing->fails_at = call;
      const solution s = solve_with(solver, N, b);
      if (failing->calls < call) {
        check_solved(a, b, &s, "after the failures");
        break;
      }
      FAILS(s.status, KR_CALLBACK_ERROR, "the mesh has no cells");
      CHECK(strcmp(s.report.message, "the mesh has no cells") == 0, "%s", s.report.message);
      CHECK(distance(product(a, s.x), b) <= 1, "x is not the best so far");
    }
    failing->fails_at = 0;
  }
}

TEST(a_nan_stops_all_with_its_source) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 1);
  const matrix b = noise(KR_F64, N, 1, 1);
  for (int k = 0; k < COUNT(ways); k++) {
    gathering *state = NULL;
    kr_solver *solver = solver_of(callback(a, KR_SYMMETRIC, &state), ways[k]);
    state->spoils_at = 4;
    const solution s = solve_with(solver, N, b);
    FAILS(s.status, KR_NOT_SOLVED, "the operator produced a NaN");
    CHECK(isfinite(distance(s.x, b)), "%s leaves a NaN in x", ways[k]);
  }
  b.at[N - 1] = NAN;
  FAILS(solve_with(solver_of(distributed(a), ""), N, b).status, KR_NOT_SOLVED, "b holds a NaN");
}

TEST(a_false_claim_or_an_inconsistent_system_is_explained) {
  const matrix b = noise(KR_F64, N, 1, 1);
  kr_operator *lopsided = callback(ring(KR_F64, N, KR_GENERAL, 0.01), KR_SYMMETRIC, NULL);
  FAILS(solve_with(solver_of(lopsided, "max_iterations=20"), N, b).status, KR_NOT_SOLVED,
        "it is not symmetric");
  kr_operator *singular = distributed(ring(KR_F64, N, KR_SYMMETRIC, 0));
  FAILS(solve_with(solver_of(singular, "precond=none"), N, b).status, KR_NOT_SOLVED,
        "ask for pinv");
}

static kr_status do_nothing(void *user, const kr_array *x, const kr_array *y) {
  return KR_OK;
}

TEST(one_ranks_bad_argument_is_refused_on_all) {
  kr_operator *a = distributed(ring(KR_F64, N, KR_SYMMETRIC, 1));
  const kr_array b = own_rows(noise(KR_F64, N, 1, 1));
  const kr_array x = own_rows(zeros(KR_F64, N, 1));
  kr_array odd = x;
  odd.shape[0] -= is_last();
  kr_operator *made = NULL;
  REFUSED(kr_solve(a, &b, &odd, NULL, NULL), "x has shape");
  REFUSED(kr_solve(a, &b, &x, is_last() ? "rtol=small" : "", NULL), "rtol");
  REFUSED(kr_operator_apply(a, &b, &odd), "they must agree");
  REFUSED(kr_operator_identity(context, KR_F64, -is_last(), &made), "each side must be");
  if (ranks > 1) {
    REFUSED(kr_solve(a, &b, &x, is_last() ? "rtol=1e-3" : "", NULL), "the ranks differ in rtol");
    REFUSED(kr_operator_estimate_spectrum(a, 5 + rank, &(kr_spectrum){0}),
            "differ in max_iterations");
    REFUSED(
        kr_operator_preconditioner(a, is_last() ? "precond=ic" : "precond=chebyshev", NULL, &made),
        "differ in precond");
    const kr_array block = own_rows(noise(KR_F64, N, 2 + is_last(), 1));
    const kr_array image = own_rows(noise(KR_F64, N, 2 + is_last(), 1));
    REFUSED(kr_operator_apply(a, &block, &image), "differ in the columns of x");
    const kr_status mixed =
        is_last() ? kr_operator_callback(context, KR_F64, 1, 1, KR_GENERAL, do_nothing, NULL, &made)
                  : kr_operator_identity(context, KR_F64, 1, &made);
    CHECK(mixed == KR_INVALID_ARGUMENT && strstr(kr_last_error(), "differ in the kind"), "%s",
          kr_last_error());
  }
  OK(kr_solve(a, &b, &x, NULL, NULL));
}

static const kr_backend *sound_backend;
static int steps_left;

static kr_status lose_device(void) {
  return KR_FAIL(KR_DEVICE_ERROR, "the device is lost");
}

#define FAILING(entry, ...) \
  return is_last() && steps_left-- <= 0 ? lose_device() : sound_backend->entry(__VA_ARGS__)

static kr_status combine(kr_device *device, const kr_combination *c, kr_sums *squares) {
  FAILING(vectors.combine, device, c, squares);
}

static kr_status sweep(kr_device *device, const kr_sweep *s, kr_complex dots[KR_MAX_DOTS]) {
  FAILING(vectors.sweep, device, s, dots);
}

static kr_status multiply(kr_device *device, const kr_matrix *a, const void *x, void *y) {
  FAILING(sparse.spmv, device, a, x, y);
}

REAL_DEVICE_TEST(a_device_that_is_lost_fails_all) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 1);
  const matrix b = noise(KR_F64, N, 1, 1);
  kr_backend failing = *(sound_backend = context->backend);
  failing.vectors.combine = combine;
  failing.vectors.sweep = sweep;
  failing.sparse.spmv = multiply;
  for (int k = 0; k < COUNT(ways); k++) {
    kr_solver *solver = solver_of(distributed(a), text_of("%s precond=chebyshev", ways[k]));
    context->backend = &failing;
    kr_status status = KR_DEVICE_ERROR;
    for (int steps = 0; status != KR_OK; steps += 1 + steps / 10) {
      steps_left = steps;
      status = solve_with(solver, N, b).status;
      if (status != KR_OK) {
        FAILS(status, KR_DEVICE_ERROR, "the device is lost");
      }
    }
    context->backend = sound_backend;
  }
}

/* The call fails alike on all ranks or does without, and made again it succeeds. */
static bool must_repeat(kr_status status, const char *call) {
  faults.is_in_step = false;
  faults.has_recovered |= faults.calls >= faults.fail_at;
  CHECK(is_same_everywhere(&status, sizeof status), "%s, allocation %ld: status %d", call,
        (long)faults.fail_at, status);
  CHECK(status == KR_OK || status == KR_OUT_OF_MEMORY, "%s: %s", call, kr_last_error());
  return status != KR_OK;
}

#define STEP(call)            \
  do {                        \
    faults.is_in_step = true; \
  } while (must_repeat(call, #call))

typedef struct job {
  const char *options, *path;
  matrix a;
  kr_sparse rows;
  kr_array b, x;
  int skipped; /* allocations between those that fail; an even number */
} job;

static void fail_each_allocation(void (*run)(const job *j), const job *j) {
  for (long turn = 0, goes_on = true; goes_on; turn += 1 + j->skipped) {
    faults.fail_at = is_last() ? 1 + turn : 1000000000;
    faults.stays_failed = turn % 2;
    faults.calls = 0;
    faults.has_recovered = false;
    run(j);
    CHECK(faults.live_count == 0, "allocation %ld leaks %d blocks", 1 + turn, faults.live_count);
    goes_on = faults.calls >= faults.fail_at;
    MPI_Bcast(&goes_on, 1, MPI_LONG, ranks - 1, MPI_COMM_WORLD);
    CHECK(goes_on || turn > 10, "it hardly allocates");
  }
}

static void solve_twice(const job *j) {
  kr_context *own = NULL;
  kr_operator *a = NULL;
  kr_operator *sum = NULL;
  kr_solver *solver = NULL;
  STEP(kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &own));
  STEP(kr_mpi_operator_sparse(own, &j->rows, j->rows.rows, &a));
  STEP(kr_operator_sum(2, (const kr_complex[]){{2, 0}, {-1, 0}}, (kr_operator *[]){a, a}, &sum));
  STEP(kr_solver_create(strstr(j->options, "lsmr") ? sum : a, j->options, &solver));
  for (int round = 0; round < 2; round++) {
    STEP(kr_solver_solve(solver, &j->b, &j->x, NULL));
    STEP(kr_operator_set_values(a, &j->rows.values));
  }
  const matrix b = whole_of(&j->b, j->a.rows);
  CHECK(distance(product(j->a, whole_of(&j->x, j->a.rows)), b) < 1.001e-8, "%s", j->options);
  kr_solver_destroy(solver);
  kr_operator_destroy(sum);
  kr_operator_destroy(a);
  kr_context_destroy(own);
}

static void read_and_write(const job *j) {
  kr_context *own = NULL;
  kr_file *file = NULL;
  STEP(kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &own));
  STEP(kr_mpi_file_read(own, j->path, NULL, KR_MPI_BALANCE, &file));
  STEP(kr_mpi_array_write(own, &j->b, "/dev/null", NULL));
  kr_file_destroy(file);
  kr_context_destroy(own);
}

/* It makes its own contexts, so once is enough. */
CPU_TEST(each_allocation_may_fail) {
  const char *const cases[] = {
      "precond=jacobi",        "precond=chebyshev", "precond=ic", "method=lsmr", "",
      "precond=lu gather=true"};
  for (int k = 0; k < COUNT(cases); k++) {
    const bool is_general = k == 3;
    const int n = *cases[k] ? N : 120;
    job j = {cases[k], .a = ring(KR_F64, n, is_general ? KR_GENERAL : KR_SYMMETRIC, 1e-3)};
    j.rows = sparse_of(j.a, false);
    j.b = own_rows(noise(KR_F64, n, 1, 1));
    j.x = own_rows(zeros(KR_F64, n, 1));
    fail_each_allocation(solve_twice, &j);
    if (k == 0) {
      j.path = write_text(BANNER "coordinate real symmetric\n200 200 2\n1 2 5\n200 1 6\n");
      fail_each_allocation(read_and_write, &j);
    }
  }
}

static void make_partitioned(const job *j) {
  kr_context *own = NULL;
  kr_operator *a = NULL;
  kr_partition *partition = NULL;
  STEP(kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &own));
  STEP(kr_mpi_operator_partitioned(own, &j->rows, 0, &a, &partition));
  kr_mpi_partition_destroy(partition);
  kr_operator_destroy(a);
  kr_context_destroy(own);
}

static void make_on_a_grid(const job *j) {
  const kr_array line[] = {j->b};
  const kr_stencil stencil = {1, .shape = {j->b.shape[0]}, .count = 2, (const int32_t[]){0, 1},
                              kr_array_vector(NULL, (double[]){2, -1}, KR_F64, 2)};
  kr_context *own = NULL;
  kr_operator *ops[2] = {NULL, NULL};
  STEP(kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &own));
  STEP(kr_operator_stencil(own, &stencil, &ops[0]));
  STEP(kr_operator_expression(own, KR_F64, 1, j->b.shape, KR_GENERAL, "roll(k * x, 1)", 1,
                              (const char *[]){"k"}, line, &ops[1]));
  STEP(kr_operator_set_operand(ops[1], "k", line));
  kr_operator_destroy(ops[0]);
  kr_operator_destroy(ops[1]);
  kr_context_destroy(own);
}

static job job_for(const char *options, matrix a, int skipped) {
  return (job){options,
               .a = a,
               sparse_of(a, false),
               own_rows(noise(KR_F64, a.rows, 1, 1)),
               own_rows(zeros(KR_F64, a.rows, 1)),
               skipped};
}

CPU_TEST(a_set_up_across_the_ranks_may_fail_anywhere) {
  const int skipped = 6;
  const matrix constrained = grid(30);
  for (int k = 0; k < constrained.rows; k += 7) {
    AT(constrained, k, k) = -1;
  }
  fail_each_allocation(solve_twice,
                       (job[]){job_for("precond=amg refresh=always", grid(40), skipped)});
  fail_each_allocation(solve_twice, (job[]){job_for("precond=saddle", constrained, skipped)});
  fail_each_allocation(make_partitioned,
                       (job[]){job_for("", ring(KR_F64, 400, KR_SYMMETRIC, 1), 0)});
  fail_each_allocation(make_on_a_grid, (job[]){job_for("", grid(4), 0)});
}
