/* The passes are in kernels/setup/prolongator.inc. */
#include "solvers/precond/multigrid/coarsening.h"

#include "solvers/precond/multigrid/aggregation.h"

/* An orthonormal basis, in the diagonal's inner product, for the near-null vectors on each
   aggregate. `coarse` gets their coefficients, and its nodes. */
static kr_status make_tentative(kr_arena *arena, const kr_setup_level *fine,
                                const kr_aggregates *aggregates, kr_arena *coarse_arena,
                                kr_setup_level *coarse, kr_device_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const int32_t n = fine->a.rows;
  const int reals = fine->a.reals_per_entry;
  const int64_t row_reals = (int64_t)fine->vectors * reals;
  const kr_extent each = {aggregates->count, n * row_reals * fine->vectors, reals == 2};
  const kr_device_csr belongs = {n, aggregates->count + 1, n, .col_idx = aggregates->of_row};
  kr_tentative t = {*fine, .aggregate_of = aggregates->of_row};
  int32_t unknowns = 0;
  KR_TRY(kr_device_csr_adjoint(&scratch, &belongs, &t.members));
  KR_TRY(KR_ARENA_ALLOC(&scratch, t.basis, n * row_reals));
  KR_TRY(KR_ARENA_ALLOC(&scratch, t.coefficients, each.count * row_reals * fine->vectors));
  KR_TRY(KR_ARENA_ALLOC(&scratch, t.firsts, (int64_t)each.count + 1));
  KR_TRY(KR_PASS(arena, orthonormalize, each, &t));
  KR_TRY(kr_prefix_sum(arena, t.firsts, each.count, &unknowns));

  *coarse = (kr_setup_level){.is_hermitian = fine->is_hermitian,
                             .is_anisotropic = fine->is_anisotropic,
                             .vectors = fine->vectors,
                             .nodes = each.count};
  KR_TRY(KR_ARENA_ALLOC(coarse_arena, coarse->near_null, unknowns * row_reals));
  KR_TRY(fine->vectors > 1 ? KR_ARENA_ALLOC(coarse_arena, coarse->node_of, unknowns) : KR_OK);
  t.coarse = *coarse;
  KR_TRY(KR_PASS(arena, place_coefficients, each, &t));

  t.out = kr_csr_shape(n, unknowns, reals);
  KR_TRY(KR_BUILD_CSR(arena, tentative_row, ((kr_extent){n, each.work, each.is_complex}), &t));
  *out = t.out;
  return KR_OK;
}

/* A step of Jacobi's iteration with `a`, on each column of the tentative prolongator. Where the
   strong direction crosses the mesh, a second step lets the columns follow it. */
static kr_status smooth(kr_arena *arena, const kr_setup_level *fine, const kr_device_csr *a,
                        const kr_device_csr *tentative, kr_device_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_jacobi_step step = {*fine, *a, kr_csr_shape(a->rows, a->rows, a->reals_per_entry)};
  KR_TRY(KR_BUILD_CSR(&scratch, jacobi_row, kr_rows_of(a), &step));
  kr_device_csr columns = *tentative;
  if (fine->is_anisotropic) {
    KR_TRY(kr_device_spgemm(&scratch, &(kr_csr_product){2, {step.out, *tentative}}, INFINITY,
                            &columns));
  }
  return kr_device_spgemm(arena, &(kr_csr_product){2, {step.out, columns}}, INFINITY, out);
}

static kr_status make_transfers(kr_arena *arena, const kr_setup_level *fine,
                                const kr_device_csr *adjoint, const kr_device_csr *tentative,
                                kr_transfers *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  KR_TRY(smooth(arena, fine, &fine->a, tentative, &out->prolongator));
  kr_device_csr test_space = out->prolongator;
  KR_TRY(fine->is_hermitian ? KR_OK : smooth(&scratch, fine, adjoint, tentative, &test_space));
  return kr_device_csr_adjoint(arena, &test_space, &out->restrictor);
}

/* Where every node is close to every other, as in a social network, smoothing would make the coarse
   level denser than the fine one. The tentative prolongator is then used unsmoothed. */
kr_status kr_coarsen(kr_arena *arena, const kr_setup_level *fine, kr_transfers *transfers,
                     kr_arena *coarse_arena, kr_setup_level *coarse) {
  const double max_rows = 0.8; /* of the coarse level, over the fine one's */
  const double max_entries = fine->is_anisotropic ? 3 : 1.25; /* likewise */
  const double max_products =
      fine->is_anisotropic ? 200 : 50; /* for each entry and near-null vector, in R A P */
  const double entries = fine->a.nonzeros;
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_device_csr adjoint = fine->a;
  kr_aggregates aggregates;
  kr_device_csr tentative;
  KR_TRY(fine->is_hermitian ? KR_OK : kr_device_csr_adjoint(&scratch, &fine->a, &adjoint));
  KR_TRY(kr_aggregate(&scratch, fine, &adjoint, &aggregates));
  KR_TRY(make_tentative(arena, fine, &aggregates, coarse_arena, coarse, &tentative));
  if (tentative.cols == 0 || tentative.cols > max_rows * fine->a.rows) {
    return KR_OK;
  }

  KR_TRY(make_transfers(arena, fine, &adjoint, &tentative, transfers));
  kr_arena_end(&scratch);
  kr_csr_product galerkin = kr_galerkin_product(transfers, &fine->a);
  KR_TRY(kr_device_spgemm(coarse_arena, &galerkin, max_products * entries * fine->vectors,
                          &coarse->a));
  if (coarse->a.rows > 0 && coarse->a.nonzeros <= max_entries * entries) {
    kr_device_csr_drop(arena, &tentative);
    return KR_OK;
  }

  kr_device_csr_drop(coarse_arena, &coarse->a);
  kr_device_csr_drop(arena, &transfers->prolongator);
  kr_device_csr_drop(arena, &transfers->restrictor);
  transfers->prolongator = tentative;
  KR_TRY(kr_device_csr_adjoint(arena, &tentative, &transfers->restrictor));
  galerkin = kr_galerkin_product(transfers, &fine->a);
  return kr_device_spgemm(coarse_arena, &galerkin, INFINITY, &coarse->a);
}
