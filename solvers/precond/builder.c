/* The steps that building any kind of preconditioner has in common. */
#include <inttypes.h>
#include <stdio.h>

#include "linalg/distributed/ghosted.h"
#include "solvers/precond/schwarz.h"

static void add_work(kr_work *sum, double times, kr_work work) {
  sum->calls += times * work.calls;
  sum->streamed += times * work.streamed;
  sum->triangular += times * work.triangular;
}

/* A refusal suggests the options `instead` or, for a complex symmetric matrix, `if_symmetric`. */
static kr_status check_symmetry(const kr_analysis *analysis, kr_symmetry needed,
                                const char *instead, const char *if_symmetric) {
  if (analysis->symmetry >= needed) {
    return KR_OK;
  }
  KR_REQUIRE(cimag(analysis->shift) == 0, "with a complex shift the matrix is not %s; use %s",
             needed == KR_HERMITIAN ? "Hermitian" : "symmetric or Hermitian", instead);
  KR_REQUIRE(analysis->symmetry == KR_GENERAL,
             "it needs a Hermitian matrix, and this one is complex symmetric; use %s",
             if_symmetric);
  if (kr_require_symmetry(analysis->a, KR_HERMITIAN) == KR_OK) {
    return kr_sync_status(analysis->context, KR_OK); /* another rank has the reason */
  }
  return KR_FAIL(KR_INVALID_ARGUMENT, "it needs a symmetric or Hermitian matrix, but %s; use %s",
                 kr_last_error(), instead);
}

static kr_status check_request(const kr_analysis *analysis, const kr_precond_options *options) {
  const kr_precond_kind *kind = kr_precond_kind_of(options->kind);
  const kr_operator *a = analysis->a;
  KR_REQUIRE(a->is_square, "A is %" PRId64 "x%" PRId64 ", which is not square", a->total_rows,
             a->total_cols);
  KR_REQUIRE(
      a->has_entries || kind->is_matrix_free || (kind->needs_only_diagonal && a->has_diagonal),
      "it needs the entries of A, which Krait cannot see in %s%s; %s"
      "make it from a sparse matrix that is like A with kr_operator_preconditioner",
      a->type->name, a->type->without_entries ? a->type->without_entries : "",
      analysis->symmetry == KR_HERMITIAN ? "use precond=chebyshev, or " : "");
  KR_TRY(a->has_entries ? check_symmetry(analysis, kind->needs, kind->instead, "precond=ildl")
                        : check_symmetry(analysis, kind->needs, "precond=none", "precond=none"));
  const bool is_definite = options->definite == KR_DEFINITE_TRUE;
  const char *instead = is_definite ? "method=gmres with definite=false" : "a stored matrix";
  KR_TRY(kind->form == KR_DEFINITE_IF_HERMITIAN &&
                 (is_definite || (kind->splits_fields && !a->has_entries))
             ? check_symmetry(analysis, KR_HERMITIAN, instead, instead)
             : KR_OK);
  KR_REQUIRE(!is_definite || kind->form != KR_NEVER_SYMMETRIC,
             "it has no positive definite form; use precond=ildl or ic");
  return is_definite && kind->needs == KR_SYMMETRIC
             ? check_symmetry(analysis, KR_HERMITIAN, "definite=false", "definite=false")
             : KR_OK;
}

static kr_status build(kr_analysis *analysis, const kr_precond_options *options, kr_precond *out) {
  const kr_precond_kind *kind = kr_precond_kind_of(options->kind);
  *out =
      (kr_precond){.arena.budget = analysis->budget, .options = *options, .shift = analysis->shift};
  snprintf(out->info.name, sizeof out->info.name, "%s", kind->name);
  KR_TRY(kind->build(analysis, out));
  const bool is_definite =
      kind->form == KR_ALWAYS_DEFINITE ||
      (kind->form == KR_DEFINITE_IF_HERMITIAN && analysis->symmetry == KR_HERMITIAN);
  if (is_definite && !out->op->type->prove_symmetry) {
    out->op->info.symmetry = KR_HERMITIAN;
    out->op->info.traits |= KR_POSITIVE_DEFINITE;
  }
  out->own_entries = out->info.entries;
  out->info.bytes = (int64_t)out->arena.charged;
  return KR_OK;
}

static bool may_renew(const kr_analysis *analysis, const kr_precond_options *options,
                      const kr_precond *old) {
  return old->op && kr_precond_kind_of(options->kind)->renew &&
         kr_same_precond_options(options, &old->options) && old->op->info.dtype == analysis->dtype;
}

static kr_status renew_or_build(kr_analysis *analysis, const kr_precond_options *options,
                                kr_precond *out) {
  bool is_renewed = false;
  KR_TRY(out->op ? kr_precond_kind_of(options->kind)->renew(analysis, out, &is_renewed) : KR_OK);
  if (is_renewed) {
    out->shift = analysis->shift;
    out->info.entries = out->own_entries;
    out->info.bytes = (int64_t)out->arena.charged;
    return KR_OK;
  }
  kr_precond_release(out);
  return build(analysis, options, out);
}

static kr_status build_schwarz(kr_analysis *analysis, const kr_precond_options *options,
                               kr_precond *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_columns_map map;
  kr_status status = kr_find_subdomain(&scratch, analysis, options, &map);
  status =
      status ? status
             : KR_RANK_LOCAL(analysis->context, renew_or_build(analysis->subdomain, options, out));
  if (analysis->subdomain) {
    kr_analysis_forget_values(analysis->subdomain);
  }
  return status ? status : kr_join_subdomains(analysis, &map, out);
}

/* Unless the kind spans the ranks, each builds it for a block of its own. */
static kr_status build_share(kr_analysis *analysis, const kr_precond_options *options,
                             kr_precond *out) {
  const kr_precond_kind *kind = kr_precond_kind_of(options->kind);
  if (kind->spans_ranks || !kr_ranks_of(analysis->context)) {
    return renew_or_build(analysis, options, out);
  }
  KR_TRY(kr_analysis_stats(analysis));
  return kind->overlaps && (options->overlap > 0 || options->gather)
             ? build_schwarz(analysis, options, out)
             : KR_RANK_LOCAL(analysis->context, renew_or_build(analysis, options, out));
}

/* Makes the ranks agree on what the operator is. */
static kr_status share_traits(kr_context *context, kr_operator *m) {
  double counts[] = {m->is_indefinite, !(m->info.traits & KR_POSITIVE_DEFINITE)};
  KR_TRY(kr_allreduce_sum(context, counts, sizeof counts));
  m->is_indefinite = counts[0] > 0;
  m->info.traits &= counts[1] > 0 ? ~KR_POSITIVE_DEFINITE : ~0;
  return KR_OK;
}

static kr_status build_on_ranks(kr_analysis *analysis, const kr_precond_options *options,
                                kr_precond *out) {
  kr_context *context = analysis->context;
  const kr_precond_kind *kind = kr_precond_kind_of(options->kind);
  kr_operator *const *inverses = analysis->hints.inverses;
  KR_REQUIRE((kind->spans_ranks && !kind->splits_fields) || analysis->a->has_entries ||
                 (inverses[0] && inverses[1]),
             "under MPI it needs the entries of A, or the inverses of both blocks");
  KR_TRY(build_share(analysis, options, out));
  KR_TRY(share_traits(context, out->op));

  kr_preconditioner_info *info = &out->info;
  double sums[] = {(double)info->entries, (double)info->bytes};
  double levels = (double)info->levels;
  KR_TRY(kr_allreduce_sum(context, sums, sizeof sums));
  KR_TRY(kr_allreduce_max(context, &levels, 1));
  if (kind->overlaps && options->gather) {
    const int64_t own = info->perturbed;
    KR_TRY(kr_bcast(context, 0, info, sizeof *info));
    info->perturbed = own;
  } else {
    info->is_complete = info->has_inertia = false; /* they describe only a block, not A */
    info->positive = info->negative = info->zero = 0;
  }
  info->entries = (int64_t)sums[0];
  info->bytes = (int64_t)sums[1];
  info->levels = (int64_t)levels;
  return KR_OK;
}

kr_status kr_precond_make(kr_analysis *analysis, const kr_precond_options *options,
                          kr_precond *out) {
  const double work_for_an_entry = 30; /* to compute and upload it, beyond any elimination */
  if (!may_renew(analysis, options, out)) {
    kr_precond_release(out);
  }
  kr_status status = check_request(analysis, options);
  if (status == KR_OK) {
    status = kr_ranks_of(analysis->context) ? build_on_ranks(analysis, options, out)
                                            : renew_or_build(analysis, options, out);
  }
  if (status != KR_OK) {
    kr_precond_release(out);
    return kr_callback_failed() ? status
                                : KR_FAIL(status, "precond=%s: %s",
                                          kr_precond_kind_of(options->kind)->name, kr_last_error());
  }
  out->version = kr_version_of(analysis->a);
  if (!kr_precond_kind_of(options->kind)->renew) {
    out->setup_work +=
        work_for_an_entry * (double)out->info.entries / kr_rank_count(analysis->context);
  }
  return KR_OK;
}

void kr_precond_release(kr_precond *precond) {
  kr_operator_destroy(precond->op);
  if (precond->arena.budget) {
    kr_arena_end(&precond->arena);
  }
  *precond = (kr_precond){0};
}

kr_status kr_precond_create(const kr_analysis *analysis, const kr_operator_type *type,
                            size_t data_bytes, kr_precond *out) {
  const kr_operator_info info = {
      .rows = analysis->n, .cols = analysis->n, .nonzeros = -1, .dtype = analysis->dtype};
  return kr_operator_create(type, analysis->context, &info, data_bytes, &out->op);
}

void kr_precond_declare(const kr_analysis *analysis, bool is_indefinite, kr_precond *out) {
  kr_operator *m = out->op;
  m->info.symmetry = analysis->symmetry;
  m->is_indefinite = analysis->symmetry == KR_HERMITIAN && is_indefinite;
  m->info.traits = analysis->symmetry == KR_HERMITIAN && !is_indefinite ? KR_POSITIVE_DEFINITE : 0;
}

void kr_precond_count_products(kr_precond *precond, const kr_operator *op, double times) {
  add_work(&precond->work, times, kr_work_of(op));
}

kr_status kr_precond_upload(const kr_analysis *analysis, const kr_par_csr *a, int times,
                            kr_precond *precond, kr_operator **out) {
  KR_SCOPED_DEVICE_ARENA(scratch, analysis->budget, analysis->context);
  kr_par_csr copy = *a;
  KR_TRY(kr_device_csr_copy(&scratch, NULL, &a->local, &copy.local));
  KR_TRY(kr_operator_adopt_par_csr(
      &scratch, &copy, (kr_adoption){analysis->dtype, KR_LAYOUT_LEAN, &precond->arena}, out));
  precond->info.entries += a->local.nonzeros;
  kr_precond_count_products(precond, *out, times);
  return KR_OK;
}

kr_status kr_precond_nest(kr_analysis *part, const kr_precond_options *options, kr_precond *precond,
                          kr_operator **out) {
  kr_precond inner = {0};
  kr_status status = build_share(part, options, &inner);
  status = status ? status : share_traits(part->context, inner.op);
  const double bytes = inner.arena.charged;
  *out = kr_operator_retain(inner.op);
  precond->info.entries += inner.info.entries;
  precond->info.levels = kr_max(precond->info.levels, inner.info.levels);
  precond->setup_work += inner.setup_work;
  add_work(&precond->work, 1, inner.work);
  kr_precond_release(&inner);
  return status == KR_OK ? kr_arena_charge(&precond->arena, bytes) : status;
}
