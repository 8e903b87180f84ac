/* BiCGStab, SQMR and GMRES with their scalars on the device, against the loops on the host. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

static const char *const staged[] = {"bicgstab", "sqmr", "gmres"};

/* Stored or behind a callback, each with no preconditioner, with Jacobi and with a callback's. */
static task along_route(kr_context *context, int route, task t, const char *options) {
  kr_operator *a = stored(context, t.dtype, t.a);
  t.op = route % 2 ? wrapped(context, a) : a;
  kr_operator *jacobi = preconditioner_for(a, "precond=jacobi", NULL);
  t.preconditioner = route / 2 == 0 ? NULL : route / 2 == 1 ? jacobi : wrapped(context, jacobi);
  t.options = text_of("%s %s", route / 2 == 0 ? "precond=none" : "", options);
  return t;
}

ACCELERATOR_TEST(stage_bursts, a_few_iterations_agree_with_the_hosts) {
  enum { N = 1500 };
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  FOR_EACH_DTYPE(dtype) {
    task t = {random_hermitian(dtype, N), random_numbers(dtype, N), dtype, .shift = 0.125};
    for (int k = 0; k < 18; k++) {
      const char *options = "max_iterations=3 restart=2 convergence=residual";
      t.method = staged[k / 6];
      const result expected = attempt(host_driven, along_route(host_driven, k % 6, t, options));
      const result r = attempt(context, along_route(context, k % 6, t, options));
      cr_assert(r.report.iterations == 3 && expected.report.iterations == 3, "case %d", k);
      CLOSE(&r.x, N, values_of(&expected.x), by_precision(dtype, 1e-10, 1e-2));
    }
  }
}

/* Bursts run past the target and past the waypoint. */
ACCELERATOR_TEST(stage_bursts, the_length_of_a_burst_changes_no_bit) {
  const matrix *a = grid_laplacian(2, 20, false, 0);
  const number *x = random_numbers(KR_F64, a->rows);
  task t = {a, product(a, 0, x), KR_F64};
  for (int k = 0; k < 18; k++) {
    t.method = staged[k / 6];
    const result one = solve(context, along_route(context, k % 6, t, "burst=1 restart=40"));
    const result many = solve(context, along_route(context, k % 6, t, "burst=50 restart=40"));
    cr_assert_eq(many.report.iterations, one.report.iterations, "case %d", k);
    CLOSE(&many.x, a->rows, values_of(&one.x), 0);
    CLOSE(&many.x, a->rows, x, 1e-5);
  }
}

/* Each thread of a GPU has several rows. */
CUDA_TEST(stage_bursts, a_long_system_agrees_with_the_hosts) {
  const matrix *a = grid_laplacian(3, 53, false, -1);
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  task t = {a, random_numbers(KR_F64, a->rows), KR_F64, .options = "precond=none max_iterations=9"};
  for (int k = 0; k < 3; k++) {
    t.method = staged[k];
    const result expected = attempt(host_driven, t);
    const result r = attempt(context, t);
    CLOSE(&r.x, a->rows, values_of(&expected.x), 1e-10);
  }
}

static int note_estimate(void *estimates, const kr_progress *progress) {
  ((double *)estimates)[progress->iteration] = progress->residual;
  return 0;
}

/* BiCGStab can stop halfway, resume from there, and stop halfway again within one burst. */
ACCELERATOR_TEST(stage_bursts, a_monitor_gets_the_same_estimates_from_bursts_of_any_length) {
  enum { MOST = 200 };
  for (int trial = 0; trial < 25; trial++) {
    matrix *a = random_hermitian(KR_F32, 333);
    for (int64_t k = 0; k < a->count; k++) {
      a->value[k] = a->row[k] == a->col[k] ? cabs(a->value[k]) : a->value[k];
    }
    double estimates[2][MOST] = {{0}};
    task t = {a,
              random_numbers(KR_F32, a->rows),
              KR_F32,
              general_callback(context, KR_F32, a),
              .monitor = note_estimate,
              .method = "bicgstab"};
    for (int k = 0; k < 2; k++) {
      t.options = text_of("precond=none max_iterations=%d burst=%d", MOST - 1, 1 + 8 * k);
      t.user = estimates[k];
      attempt(context, t);
    }
    cr_assert_arr_eq(estimates[1], estimates[0], sizeof estimates[0]);
    cr_assert_gt(estimates[0][5], 0);
  }
}
