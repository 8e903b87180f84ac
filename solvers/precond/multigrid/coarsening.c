/* The passes are in kernels/setup/prolongator.inc. */
#include "solvers/precond/multigrid/coarsening.h"

#include "solvers/precond/multigrid/agglomeration.h"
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
static kr_status smooth(kr_arena *arena, const kr_par_level *fine, const kr_device_csr *a,
                        const kr_par_csr *tentative, kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_jacobi_step job = {fine->own, *a, kr_csr_shape(a->rows, a->cols, a->reals_per_entry)};
  KR_TRY(KR_BUILD_CSR(&scratch, jacobi_row, kr_rows_of(a), &job));
  const kr_par_csr step = {job.out, fine->map};
  kr_par_csr columns = *tentative;
  KR_TRY(fine->own.is_anisotropic ? kr_par_spgemm(&scratch, &step, tentative, &columns) : KR_OK);
  return kr_par_spgemm(arena, &step, &columns, out);
}

static kr_status make_restrictor(kr_arena *arena, const kr_par_csr *test_space, kr_transfers *out) {
  KR_TRY(kr_columns_map_copy(arena, &test_space->map, &out->restrictor.map));
  return kr_device_csr_adjoint(arena, &test_space->local, &out->restrictor.local);
}

static kr_status make_transfers(kr_arena *arena, const kr_par_level *fine,
                                const kr_device_csr *adjoint, const kr_par_csr *tentative,
                                kr_transfers *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  KR_TRY(smooth(arena, fine, &fine->own.a, tentative, &out->prolongator));
  kr_par_csr test_space = out->prolongator;
  KR_TRY(fine->own.is_hermitian ? KR_OK : smooth(&scratch, fine, adjoint, tentative, &test_space));
  return make_restrictor(arena, &test_space, out);
}

/* Each rank multiplies its own rows of A, and sends the coarse rows that are not its own to their
   owners. */
kr_status kr_galerkin_product(kr_arena *arena, const kr_transfers *t, const kr_par_csr *a,
                              double max_work, kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_arena *home = a->map.starts ? &scratch : arena;
  kr_par_csr p;
  KR_TRY(kr_par_fetch_rows(&scratch, &t->prolongator, &a->map, &p));
  const kr_csr_product product = {3, {t->restrictor.local, a->local, p.local}};
  kr_par_csr part = {.map = p.map};
  KR_TRY(kr_device_spgemm(home, &product, max_work, &part.local));
  KR_TRY(kr_par_agree_on_product(home, &part.local));
  *out = (kr_par_csr){.local = part.local};
  return part.map.starts && part.local.row_ptr
             ? kr_par_return_rows(arena, &part, &t->restrictor.map, out)
             : KR_OK;
}

/* Where every node is close to every other, as in a social network, smoothing would make the coarse
   level denser than the fine one. `out` then gets no arrays. */
static kr_status try_smoothed(const kr_par_level *fine, const kr_transfers *transfers,
                              kr_arena *coarse_arena, kr_par_csr *out) {
  const double max_entries = fine->own.is_anisotropic ? 3 : 1.25;  /* over the fine level's */
  const double max_products = fine->own.is_anisotropic ? 200 : 50; /* for each entry and vector */
  kr_context *context = coarse_arena->budget->context;
  const kr_par_csr a = kr_matrix_of_level(fine);
  double most = a.local.nonzeros;
  KR_TRY(kr_allreduce_max(context, &most, 1));
  KR_TRY(kr_galerkin_product(coarse_arena, transfers, &a, max_products * most * fine->own.vectors,
                             out));
  double entries[] = {a.local.nonzeros, out->local.nonzeros};
  KR_TRY(kr_allreduce_sum(context, entries, sizeof entries));
  if (entries[1] > max_entries * entries[0]) {
    kr_device_csr_drop(coarse_arena, &out->local);
  }
  return KR_OK;
}

static kr_status multiply_unsmoothed(kr_arena *arena, const kr_par_level *fine,
                                     const kr_par_csr *tentative, kr_transfers *transfers,
                                     kr_arena *coarse_arena, kr_par_csr *out) {
  kr_device_csr_drop(arena, &transfers->prolongator.local);
  kr_device_csr_drop(arena, &transfers->restrictor.local);
  transfers->prolongator = *tentative;
  KR_TRY(make_restrictor(arena, tentative, transfers));
  return kr_galerkin_product(coarse_arena, transfers, (kr_par_csr[]){kr_matrix_of_level(fine)},
                             INFINITY, out);
}

kr_status kr_coarsen(kr_arena *arena, const kr_par_level *fine, kr_transfers *transfers,
                     kr_arena *coarse_arena, kr_par_level *coarse) {
  const double max_rows = 0.8; /* of the coarse level, over the fine one's */
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_par_csr a = kr_matrix_of_level(fine);
  kr_device_csr adjoint = a.local;
  kr_aggregates aggregates;
  kr_par_csr tentative;
  KR_TRY(fine->own.is_hermitian ? KR_OK : kr_par_adjoint_like(&scratch, &a, &adjoint));
  KR_TRY(kr_aggregate(&scratch, &fine->own, &adjoint, &aggregates));
  KR_TRY(
      make_tentative(arena, &fine->own, &aggregates, coarse_arena, &coarse->own, &tentative.local));
  double rows[] = {a.local.rows, tentative.local.cols};
  KR_TRY(kr_allreduce_sum(arena->budget->context, rows, sizeof rows));
  const bool has_stalled = rows[1] > max_rows * rows[0];
  if (rows[1] == 0 || (has_stalled && !a.map.starts)) {
    return KR_OK;
  }

  kr_par_csr product = {0};
  coarse->group = fine->group;
  KR_TRY(kr_par_csr_of_block(arena, &tentative.local, &tentative));
  KR_TRY(a.map.starts ? kr_agglomerate(arena, has_stalled, &tentative, coarse_arena, coarse)
                      : KR_OK);
  KR_TRY(has_stalled ? KR_OK : make_transfers(arena, fine, &adjoint, &tentative, transfers));
  kr_arena_end(&scratch);
  KR_TRY(has_stalled ? KR_OK : try_smoothed(fine, transfers, coarse_arena, &product));
  if (product.local.row_ptr) {
    kr_device_csr_drop(arena, &tentative.local);
  } else {
    KR_TRY(multiply_unsmoothed(arena, fine, &tentative, transfers, coarse_arena, &product));
  }
  coarse->own.a = product.local;
  coarse->map = coarse->group < product.map.ranks ? product.map : (kr_columns_map){0};
  return KR_OK;
}
