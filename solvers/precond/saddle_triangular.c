/* S^-1 is the least-squares commutator of Elman, Howle, Shadid, Shuttleworth and Tuminaro, SIAM J.
   Sci. Comput. 27 (2006), with the sums Q of F's rows' magnitudes in place of the mass matrix:

     S^-1 = L^-1 (B Q^-1 F Q^-1 G - D) L^-1,  L = B Q^-1 G - D

   D enters so that this is exact for a diagonal F. */
#include "solvers/precond/saddle_triangular.h"

#include "krait/algebra.h"
#include "linalg/algebra/fields.h"
#include "solvers/precond/conservative_form.h"
#include "solvers/precond/saddle_split.h"

/* The operators that are made on the way. */
enum {
  F_INVERSE,
  S_INVERSE,
  L_INVERSE,
  COMMUTATOR,
  IDENTITIES,
  STEPS = IDENTITIES + 2,
  OPERATORS = STEPS + 3
};

typedef struct triangle {
  kr_analysis *analysis;
  const int32_t *fields;
  const kr_selection *parts;
  kr_precond *out;
  kr_arena *arena;
  kr_par_csr a, blocks[2][2];
  double sign; /* F_INVERSE is that of sign F */
  kr_operator *made[OPERATORS];
} triangle;

/* Builds an inverse of `*sign` times the block, which is left so multiplied. */
static kr_status invert(const triangle *t, const kr_par_csr *block, kr_precond_options options,
                        kr_near_null near_null, double *sign, kr_operator **out) {
  KR_SCOPED_ANALYSIS(part) = kr_analysis_part(t->analysis, NULL);
  part.symmetry = KR_GENERAL;
  part.hints.near_null = near_null;
  KR_TRY(kr_analysis_take(&part, block));
  *sign = part.stats.sign;
  if (*sign < 0) {
    for (int64_t k = 0; k < (int64_t)block->local.nonzeros * block->local.reals_per_entry; k++) {
      block->local.values[k] = -block->local.values[k];
    }
    KR_TRY(kr_analysis_take(&part, block));
  }
  const bool suits_multigrid =
      near_null.values ? kr_has_one_sign(&part.stats) : kr_is_elliptic(&part.stats);
  options.kind = suits_multigrid ? KR_PRECOND_AMG : KR_PRECOND_ILUT;
  return kr_precond_nest(&part, &options, t->out, out);
}

/* Q^-1 G and B Q^-1. Convection can make a diagonal entry small, but not its row's sum. */
static kr_status divide_by_row_sums(const triangle *t, kr_par_csr *right, kr_par_csr *left) {
  const kr_host_csr *f = (kr_host_csr[]){kr_host_view(&t->blocks[0][0].local)};
  double *inverses = NULL;
  double balance = 0;
  KR_TRY(KR_ARENA_ALLOC(t->arena, inverses, f->rows));
  for (int32_t row = 0; row < f->rows; row++) {
    balance += creal(kr_diagonal_at(f, row)) < 0 ? -1 : 1;
  }
  KR_TRY(kr_allreduce_sum(t->analysis->context, &balance, sizeof balance));
  for (int32_t row = 0; row < f->rows; row++) {
    const double sum = kr_magnitude(kr_diagonal_at(f, row)) + kr_off_diagonal_sum(f, row);
    inverses[row] = sum > 0 ? (balance < 0 ? -1 : 1) / sum : 0;
  }
  const kr_selection divided = {f->rows, NULL, inverses};
  const kr_selection whole = {.count = t->parts[1].count};
  KR_TRY(kr_par_select(t->arena, &t->blocks[0][1], divided, whole, right));
  return kr_par_select(t->arena, &t->blocks[1][0], whole, divided, left);
}

/* left right - D */
static kr_status product_minus_d(const triangle *t, const kr_par_csr *left, const kr_par_csr *right,
                                 kr_par_csr *out) {
  KR_SCOPED_ARENA(scratch, t->arena->budget);
  kr_par_csr product;
  KR_TRY(kr_par_spgemm(&scratch, left, right, &product));
  return kr_par_add(t->arena, &product, (kr_complex){-1, 0}, &t->blocks[1][1], out);
}

/* L^-1 comes twice, so its sign does not matter. */
static kr_status invert_schur(triangle *t) {
  const double max_growth = 30; /* in work over nnz(A) */
  const kr_precond_options options = kr_schur_options(&t->out->options);
  kr_par_csr right;
  kr_par_csr left;
  kr_par_csr laplacian;
  kr_par_csr transported;
  kr_par_csr commutator;
  double sign = 1;
  double work = 0;
  KR_TRY(kr_par_spgemm_work(t->arena->budget, &t->blocks[1][0], &t->blocks[0][1], &work));
  KR_REQUIRE(work <= max_growth * t->analysis->stats.entries,
             "an unknown that is in very many constraints would fill in the Schur complement; use "
             "precond=ilut or lu");
  KR_TRY(kr_require_real_diagonal(t->analysis));
  KR_TRY(divide_by_row_sums(t, &right, &left));
  KR_TRY(product_minus_d(t, &t->blocks[1][0], &right, &laplacian));
  KR_TRY(invert(t, &laplacian, options, (kr_near_null){0}, &sign, &t->made[L_INVERSE]));
  KR_TRY(kr_par_spgemm(t->arena, &left, &t->blocks[0][0], &transported));
  KR_TRY(product_minus_d(t, &transported, &right, &commutator));
  KR_TRY(kr_precond_upload(t->analysis, &commutator, 1, t->out, &t->made[COMMUTATOR]));
  kr_operator *const factors[] = {t->made[L_INVERSE], t->made[COMMUTATOR], t->made[L_INVERSE]};
  return KR_RANK_LOCAL(t->analysis->context, kr_operator_product(3, factors, &t->made[S_INVERSE]));
}

/* [[sign I, sign G], [0, -I]], in the order of A's unknowns. */
static kr_status upload_coupling(const triangle *t, kr_operator **out) {
  const int32_t n = t->a.local.rows;
  double *signs = NULL;
  kr_host_csr diagonal;
  kr_par_csr m;
  kr_par_csr g;
  KR_TRY(KR_ARENA_ALLOC(t->arena, signs, n));
  for (int32_t row = 0; row < n; row++) {
    signs[row] = t->fields[row] == 0 ? t->sign : -1;
  }
  KR_TRY(
      kr_csr_selection_matrix(t->arena, n, n, t->a.local.reals_per_entry, NULL, signs, &diagonal));
  KR_TRY(kr_par_csr_of_block(t->arena, (kr_device_csr[]){kr_csr_view(&diagonal)}, &m));
  KR_TRY(kr_par_spread(t->arena, &t->blocks[0][1], t->parts, (int32_t[]){n, n}, &g));
  KR_TRY(kr_par_add(t->arena, &m, (kr_complex){t->sign, 0}, &g, &m));
  return kr_precond_upload(t->analysis, &m, 1, t->out, out);
}

/* diag(F^-1, I) coupling diag(I, S^-1) */
static kr_status compose(triangle *t) {
  kr_operator **made = t->made;
  for (int k = 0; k < 2; k++) {
    KR_TRY(kr_operator_identity(t->analysis->context, t->analysis->dtype, t->parts[k].count,
                                &made[IDENTITIES + k]));
  }
  kr_operator *const first[] = {made[F_INVERSE], made[IDENTITIES + 1]};
  kr_operator *const second[] = {made[IDENTITIES], made[S_INVERSE]};
  KR_TRY(kr_join_fields(&t->out->arena, 2, first, t->fields, &made[STEPS]));
  KR_TRY(kr_join_fields(&t->out->arena, 2, second, t->fields, &made[STEPS + 2]));
  return kr_operator_product(3, made + STEPS, &t->out->op);
}

static kr_status build(triangle *t) {
  kr_analysis *analysis = t->analysis;
  kr_conservative_form form;
  kr_near_null near_null;
  KR_TRY(kr_find_conservative_form(t->arena, analysis, &form));
  t->a = form.a;
  for (int k = 0; k < 4; k++) {
    KR_TRY(
        kr_par_select(t->arena, &t->a, t->parts[k / 2], t->parts[k % 2], &t->blocks[k / 2][k % 2]));
  }

  KR_TRY(t->made[S_INVERSE] ? KR_OK : invert_schur(t));
  KR_TRY(kr_first_block_near_null(t->arena, analysis, t->parts[0], &near_null));
  KR_TRY(t->made[F_INVERSE] ? KR_OK
                            : invert(t, &t->blocks[0][0], t->out->options, near_null, &t->sign,
                                     &t->made[F_INVERSE]));
  KR_TRY(upload_coupling(t, &t->made[STEPS + 1]));
  KR_TRY(KR_RANK_LOCAL(analysis->context, compose(t)));
  return kr_leave_conservative_form(analysis, form.sizes, t->out);
}

kr_status kr_build_triangular_saddle(kr_analysis *analysis, const int32_t *fields,
                                     const kr_selection parts[2], kr_precond *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  triangle t = {analysis, fields, parts, out, &scratch, .sign = 1};
  t.made[F_INVERSE] = kr_operator_retain(analysis->hints.inverses[0]);
  t.made[S_INVERSE] = kr_operator_retain(analysis->hints.inverses[1]);
  const kr_status status = build(&t);
  for (int k = 0; k < OPERATORS; k++) {
    kr_operator_destroy(t.made[k]);
  }
  return status;
}
