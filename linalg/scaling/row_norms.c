#include "linalg/scaling/row_norms.h"

#include "kernels/runtime/memory.h"
#include "linalg/distributed/matrix.h"

/* Four probes show whether the row norms are similar. If not, 32 separate the spread from noise. */
enum { FEW_PROBES = 4, MANY_PROBES = 32 };

enum { SEEDS_PER_RANK = 37 }; /* more than the probes and the fingerprint take */

static kr_status run_task(const kr_row_norms *norms, kr_row_task task, kr_row_extremes *out) {
  task.sizes = norms->sizes;
  task.is_euclidean = norms->is_euclidean;
  task.dtype = task.dtype ? task.dtype : task.sizes.dtype;
  task.seed +=
      SEEDS_PER_RANK * (uint64_t)kr_rank(norms->context); /* so that ranks draw different numbers */
  return kr_row_task_length(&task) > 0
             ? KR_BACKEND_DEFERRED(norms->context, sparse.row_task, &task, out)
             : KR_OK;
}

kr_status kr_row_norms_apply(const kr_row_norms *norms, kr_row_task task) {
  return run_task(norms, task, NULL);
}

static kr_status find_extremes(const kr_row_norms *norms, kr_row_task task, kr_row_extremes *out) {
  *out = (kr_row_extremes){{0}};
  task.shift = kr_complex_of(norms->shift);
  KR_TRY(run_task(norms, task, out));
  return kr_allreduce_max(norms->context, out->of, KR_ROW_EXTREMES);
}

static kr_status allocate(const kr_matvec *a, kr_row_norms *norms) {
  const kr_operator_info *info = &a->op->info;
  kr_row_sizes *sizes = &norms->sizes;
  norms->context = a->op->context;
  sizes->dtype = info->dtype;
  sizes->fixed_ratio = norms->has_scaled_penalties ? sqrt(KR_FIXED_ROW_RATIO) : KR_FIXED_ROW_RATIO;
  sizes->rows = kr_is_adjoint(a) ? info->cols : info->rows;
  if (sizes->off_diagonal) {
    return KR_OK;
  }

  /* One allocation holds both arrays. An even count of reals before the diagonal aligns it. */
  const size_t real = (size_t)kr_scalar_size(kr_real_type(info->dtype));
  const int64_t first = sizes->rows + sizes->rows % 2;
  const int64_t second = a->op->is_square ? sizes->rows * kr_reals_per_entry(info->dtype) : 0;
  KR_TRY(kr_allocate(norms->context, first + second, real, &sizes->off_diagonal));
  sizes->diagonal = a->op->is_square ? (char *)sizes->off_diagonal + (size_t)first * real : NULL;
  return KR_OK;
}

void kr_row_norms_release(kr_row_norms *norms) {
  if (norms->context) {
    kr_release(norms->context, norms->sizes.off_diagonal);
  }
  *norms = (kr_row_norms){.is_euclidean = norms->is_euclidean};
}

static kr_status sum_entries(const kr_operator *op, kr_row_norms *norms) {
  kr_row_extremes own;
  kr_row_extremes ghosts = {{0}};
  KR_TRY(find_extremes(norms, (kr_row_task){KR_ROWS_SUM, .matrix = kr_readable_part(op)}, &own));
  if (op->diag_block) {
    const kr_distributed *distributed = kr_distributed_of(op);
    const kr_row_task task = {KR_ROWS_SUM_GHOSTS, .matrix = distributed->blocks[KR_OFFDIAG]->matrix,
                              .indices = distributed->coupled.indices};
    KR_TRY(find_extremes(norms, task, &ghosts));
  }
  norms->contrast = fmax(own.of[KR_CONTRAST], ghosts.of[KR_CONTRAST]);
  norms->largest_entry = fmax(own.of[KR_LARGEST_ENTRY], ghosts.of[KR_LARGEST_ENTRY]);
  norms->is_connected = own.of[KR_LATEST_ROOT] == 0;
  norms->probes = 0;
  return KR_OK;
}

/* The second step of the power method gives a lower bound on ||A||. It is taken only if u and A u,
   which are the `vectors`, are far from parallel, as they are if a few eigenvalues hold most of A.
 */
static kr_status find_norm(const kr_matvec *a, double u_length, void *const vectors[2],
                           kr_row_norms *norms) {
  const double most_cosine = 0.5;
  const kr_space space = {a->dtype, norms->sizes.rows};
  const double length = norms->gain * u_length;
  double complex product = 0;
  KR_TRY(kr_vector_dot(a->context, space, (kr_dot_pair){vectors[0], vectors[1], KR_REAL_PART},
                       &product));
  if (!(fabs(creal(product)) < most_cosine * u_length * length && isfinite(length))) {
    return KR_OK;
  }
  KR_TRY(kr_vector_scale(a->context, space, kr_unit_scale(length), vectors[1], vectors[0]));
  KR_TRY(kr_matvec_apply(a, vectors[0], vectors[1]));
  KR_TRY(kr_vector_norm(a->context, space, vectors[1], &norms->least_norm));
  norms->least_norm /= kr_unit_scale(length) * length;
  return KR_OK;
}

static kr_space domain_of(const kr_matvec *a) {
  return (kr_space){a->dtype, kr_is_adjoint(a) ? a->op->info.rows : a->op->info.cols};
}

/* The `vectors` get the probe u of that number, and A u. */
static kr_status apply_to_probe(const kr_matvec *a, int number, void *const vectors[2]) {
  const kr_row_norms of_probe = {.context = a->op->context,
                                 .sizes = {a->dtype, .rows = domain_of(a).length}};
  const kr_row_task draw = {KR_ROWS_RANDOMIZE, .seed = (uint64_t)number, .factor = 1,
                            .out = vectors[0]};
  KR_TRY(kr_row_norms_apply(&of_probe, draw));
  return kr_matvec_apply(a, vectors[0], vectors[1]);
}

/* From A u, which is the second of the `vectors`. Every row counts alike, however small it is. */
static kr_status find_fingerprint(const kr_row_norms *norms, void *const vectors[2],
                                  double complex *out) {
  const kr_row_task divide = {KR_ROWS_RESCALE_ALL, .factor = 1, .in = vectors[1],
                              .out = vectors[1]};
  const kr_row_task draw = {KR_ROWS_RANDOMIZE, .seed = MANY_PROBES, .factor = 1, .out = vectors[0]};
  KR_TRY(kr_row_norms_apply(norms, divide));
  KR_TRY(kr_row_norms_apply(norms, draw));
  return kr_vector_dot(norms->context, (kr_space){norms->sizes.dtype, norms->sizes.rows},
                       (kr_dot_pair){vectors[0], vectors[1], KR_SESQUILINEAR}, out);
}

/* `vectors` is workspace for a probe u and for A u. */
static kr_status take_probes(const kr_matvec *given, int count, void *const vectors[2],
                             kr_row_norms *norms) {
  kr_matvec a = *given;
  a.dtype = a.op->info.dtype;
  for (; norms->probes < count; norms->probes++) {
    const kr_row_task take = {KR_ROWS_TAKE_PROBE, .probes = norms->probes, .in = vectors[0],
                              .out = vectors[1]};
    KR_TRY(apply_to_probe(&a, norms->probes, vectors));
    KR_TRY(kr_row_norms_apply(norms, take));
    if (norms->probes == 0) {
      double length = 0;
      KR_TRY(kr_vector_norm(a.context, domain_of(&a), vectors[0], &length));
      KR_TRY(kr_vector_norm(a.context, (kr_space){a.dtype, norms->sizes.rows}, vectors[1],
                            &norms->gain));
      norms->gain /= length;
      norms->least_norm = 0;
      KR_TRY(norms->wants_concentration ? find_norm(&a, length, vectors, norms) : KR_OK);
    }
  }
  return find_fingerprint(norms, vectors, &norms->fingerprint);
}

/* A row that changes by a factor moves the fingerprint by about 1, and rounding by far less. */
kr_status kr_row_norms_verify(const kr_matvec *a, const kr_row_norms *norms, void *const vectors[2],
                              bool *is_same) {
  double complex fingerprint = 0;
  KR_TRY(apply_to_probe(a, norms->probes - 1, vectors));
  KR_TRY(find_fingerprint(norms, vectors, &fingerprint));
  *is_same = cabs(fingerprint - norms->fingerprint) <= sqrt(kr_epsilon(a->dtype));
  return KR_OK;
}

/* Takes further probes, until there have been `count` in all. */
static kr_status probe(const kr_matvec *a, int count, kr_row_norms *norms) {
  const kr_operator_info *info = &a->op->info;
  const int64_t length = kr_max(info->rows, info->cols);
  const size_t size = (size_t)kr_scalar_size(info->dtype);
  void *vectors[2] = {NULL, NULL};
  kr_status status = kr_allocate(norms->context, length, size, &vectors[0]);
  status = status ? status : kr_allocate(norms->context, length, size, &vectors[1]);
  status = kr_sync_status(norms->context, status);
  status = status ? status : take_probes(a, count, vectors, norms);
  kr_release(norms->context, vectors[0]);
  kr_release(norms->context, vectors[1]);
  return status;
}

/* Judges a symmetric matrix's regularity independently of the units of its unknowns. */
static kr_status has_regular_couplings(const kr_operator *op, const kr_row_norms *norms,
                                       bool *out) {
  kr_row_extremes found;
  const kr_row_task task = {KR_ROWS_COUPLINGS, .matrix = kr_readable_part(op)};
  KR_TRY(find_extremes(norms, task, &found));
  *out = found.of[KR_CONTRAST] <= KR_REGULAR_CONTRAST;
  return KR_OK;
}

static kr_status judge_regularity(kr_operator *op, const double *extremes, kr_row_norms *norms) {
  const double dominant = 0.9; /* Jacobi's iteration would gain a digit in about twenty steps */
  kr_row_statistics *s = &norms->statistics;
  const bool is_even = kr_spread(s->free) <= kr_uneven_spread;
  if (norms->probes > 0 || !op->is_square) {
    s->is_regular = is_even;
    return KR_OK;
  }

  /* A dense matrix with similar entries is a smooth kernel, whose eigenvalues decay fast. */
  const double most_entries = 128; /* in a row, on average */
  const double least_sparsity = 4;
  const double rows = (double)op->total_rows;
  double entries = (double)op->info.nonzeros;
  KR_TRY(kr_allreduce_sum(norms->context, &entries, sizeof entries));
  const bool is_sparse = entries <= rows * fmin(most_entries, rows / least_sparsity);

  /* Penalty rows together with weak diagonal entries suggest an optimiser's barrier terms. */
  const bool has_zeros = extremes[KR_HAS_ZERO_DIAGONAL] > 0;
  const double weakest = extremes[KR_WEAKEST_DIAGONAL];
  s->is_regular = (!has_zeros && weakest <= dominant) ||
                  (is_sparse && is_even && norms->contrast <= KR_REGULAR_CONTRAST &&
                   weakest * extremes[KR_STRONGEST_DIAGONAL] <= KR_REGULAR_CONTRAST &&
                   !(s->has_penalty && (has_zeros || weakest > KR_REGULAR_CONTRAST)));
  kr_symmetry symmetry = KR_GENERAL;
  KR_TRY(s->is_regular || has_zeros || !is_sparse || (is_even && !s->has_penalty) ||
                 norms->is_euclidean
             ? KR_OK
             : kr_find_global_symmetry(norms->context, op, &symmetry));
  return symmetry != KR_GENERAL ? has_regular_couplings(op, norms, &s->is_regular) : KR_OK;
}

static kr_status summarise(kr_operator *op, kr_row_norms *norms) {
  kr_row_extremes found;
  KR_TRY(find_extremes(norms, (kr_row_task){.step = KR_ROWS_RANGE}, &found));
  const double *e = found.of;
  norms->statistics =
      (kr_row_statistics){.free = {1 / e[KR_INVERSE_SMALLEST_FREE], e[KR_LARGEST_FREE]},
                          .fixed = {1 / e[KR_INVERSE_SMALLEST_FIXED], e[KR_LARGEST_FIXED]},
                          .diagonal = {1 / e[KR_INVERSE_SMALLEST_DIAGONAL], e[KR_LARGEST_DIAGONAL]},
                          .has_penalty = e[KR_HAS_PENALTY] > 0,
                          .has_empty_row = e[KR_HAS_EMPTY_ROW] > 0,
                          .has_nan = e[KR_HAS_NAN] > 0};
  const double ratio = norms->least_norm / kr_all_rows(&norms->statistics).high;
  norms->concentration = norms->probes > 0 && isfinite(ratio) ? ratio * ratio : 0;
  return judge_regularity(op, e, norms);
}

kr_status kr_row_norms_probe(const kr_matvec *a, int count, kr_row_norms *norms) {
  norms->probes = 0;
  KR_TRY(kr_sync_status(a->op->context, allocate(a, norms)));
  KR_TRY(probe(a, count, norms));
  return summarise(a->op, norms);
}

static kr_status measure(const kr_matvec *a, kr_row_norms *norms) {
  bool is_stored = kr_readable_part(a->op) && !kr_is_adjoint(a);
  KR_TRY(kr_allreduce_and(a->op->context, &is_stored));
  if (is_stored) {
    KR_TRY(kr_sync_status(a->op->context, allocate(a, norms)));
    KR_TRY(sum_entries(a->op, norms));
    return summarise(a->op, norms);
  }
  KR_TRY(kr_row_norms_probe(a, FEW_PROBES, norms));
  if (kr_spread(norms->statistics.free) <= kr_uneven_spread) {
    return KR_OK;
  }
  KR_TRY(probe(a, MANY_PROBES, norms));
  return summarise(a->op, norms);
}

/* A callback's NaN may be transient, so norms that contain a NaN are not cached. */
kr_status kr_row_norms_refresh(const kr_matvec *a, double complex shift, kr_row_norms *norms) {
  const int64_t version = kr_version_of(a->op);
  bool is_current = norms->version == version;
  KR_TRY(kr_allreduce_and(a->op->context, &is_current));
  if (is_current && norms->shift == shift) {
    return KR_OK;
  }
  norms->version = 0;
  norms->shift = shift;
  KR_TRY(is_current ? summarise(a->op, norms) : measure(a, norms));
  norms->version = norms->statistics.has_nan ? 0 : version;
  return KR_OK;
}
