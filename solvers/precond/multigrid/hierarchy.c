#include "solvers/precond/multigrid/hierarchy.h"

#include <inttypes.h>

#include "linalg/operator/vector.h"
#include "solvers/precond/conservative_form.h"
#include "solvers/precond/diagonal.h"
#include "solvers/precond/multigrid/coarsening.h"
#include "solvers/precond/multigrid/coarsest.h"

enum { DEFAULT_DEGREE = 2, MAX_DEGREE = 100 };

typedef struct builder {
  kr_analysis *analysis;
  int64_t degree;
  kr_precond *out;
  kr_finest finest;
} builder;

/* With fewer given vectors than a node has unknowns, those have to be aggregated apart. */
static int64_t node_size_for(const kr_analysis *analysis, const kr_precond_options *options) {
  const kr_host_hints *hints = &analysis->hints;
  if (options->block_size > 0 || hints->node_size > 0) {
    return options->block_size > 0 ? options->block_size : hints->node_size;
  }
  const int size = analysis->stats.node_size;
  return hints->near_null.values && hints->near_null.count < size ? 1 : size;
}

static kr_status make_nodes(kr_arena *arena, int64_t size, kr_setup_level *level) {
  const int32_t n = level->a.rows;
  KR_REQUIRE(size <= KR_MAX_NEAR_NULL && n % size == 0,
             "block_size is %" PRId64 "; it must divide the %d rows, and be at most %d", size, n,
             KR_MAX_NEAR_NULL);
  level->nodes = n / (int32_t)size;
  level->vectors = (int)size;
  if (size == 1) {
    return KR_OK;
  }
  KR_TRY(KR_ARENA_ALLOC(arena, level->node_of, n));
  return KR_PASS(arena, number_nodes, kr_items(n), level);
}

/* Brings the caller's vectors to unit size. It leaves the level without any if all are zero. */
static kr_status upload_near_null(kr_arena *arena, const kr_near_null *given,
                                  kr_setup_level *level) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int reals = level->a.reals_per_entry;
  const int64_t count = (int64_t)level->a.rows * given->count;
  double unit = 0;
  for (int64_t k = 0; k < count; k++) {
    unit = kr_larger(unit, kr_magnitude(given->values[k]));
  }
  KR_TRY(kr_allreduce_max(arena->budget->context, &unit, 1));
  level->vectors = given->count;
  if (unit == 0) {
    return KR_OK;
  }
  double *values = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, values, count * reals));
  for (int64_t k = 0; k < count; k++) {
    values[k * reals + reals - 1] = cimag(given->values[k]) / unit;
    values[k * reals] = creal(given->values[k]) / unit;
  }
  KR_TRY(KR_ARENA_ALLOC(arena, level->near_null, count * reals));
  const size_t bytes = (size_t)(count * reals) * sizeof *values;
  return bytes > 0 ? KR_BACKEND(arena->device, memory.upload, values, bytes, level->near_null)
                   : KR_OK;
}

/* The statistics are of A's own rows, and say nothing of the units in another form. */
static kr_status find_near_null(kr_arena *arena, const builder *b, double stand_in,
                                kr_setup_level *level) {
  const kr_near_null *given = &b->analysis->hints.near_null;
  const bool is_rescaled = b->analysis->stats.is_rescaled && !b->finest.sizes;
  KR_TRY(make_nodes(arena, node_size_for(b->analysis, &b->out->options), level));
  KR_TRY(given->values ? upload_near_null(arena, given, level) : KR_OK);
  if (level->near_null || (level->vectors == 1 && !is_rescaled)) {
    return KR_OK;
  }
  KR_TRY(KR_ARENA_ALLOC(arena, level->near_null,
                        (int64_t)level->a.rows * level->vectors * level->a.reals_per_entry));
  const kr_near_null_guess guess = {*level, is_rescaled, stand_in};
  return KR_PASS(arena, guess_near_null, kr_rows_of(&level->a), &guess);
}

/* The passes over a scalar level weigh each entry by its column's element of the vector. */
static kr_status fetch_near_null(kr_arena *arena, kr_par_level *level) {
  kr_setup_level *own = &level->own;
  if (!level->map.starts || !kr_is_scalar_level(own) || !own->near_null) {
    return KR_OK;
  }
  const int64_t reals = own->a.reals_per_entry;
  double *given = own->near_null;
  KR_TRY(KR_ARENA_ALLOC(arena, own->near_null, own->a.cols * reals));
  KR_TRY(kr_vector_scale(arena->device, (kr_space){KR_F64, own->a.rows * reals}, 1, given,
                         own->near_null));
  return kr_fill_ghosts(arena, &level->map, reals == 1 ? KR_F64 : KR_C128, own->near_null);
}

typedef kr_status adopter(kr_arena *arena, const kr_par_csr *a, kr_adoption how, kr_operator **out);

/* Makes an operator of the arena's matrix, which each cycle applies once. */
static kr_status adopt(const builder *b, kr_arena *arena, adopter *take, const kr_par_csr *a,
                       kr_operator **out) {
  KR_TRY(take(arena, a, (kr_adoption){b->analysis->dtype, KR_LAYOUT_ROWWISE, &b->out->arena}, out));
  b->out->info.entries += a->local.nonzeros;
  kr_precond_count_products(b->out, *out, 1);
  return KR_OK;
}

static kr_status make_smoother(const builder *b, kr_arena *arena, const kr_par_level *level,
                               bool is_first, kr_polynomial *out) {
  const kr_par_csr a = kr_matrix_of_level(level);
  const kr_adoption how = {b->analysis->dtype, is_first ? KR_LAYOUT_FASTEST : KR_LAYOUT_ROWWISE,
                           &b->out->arena};
  out->degree = b->degree;
  if (is_first && b->finest.shared) {
    KR_TRY(kr_operator_snapshot(b->finest.shared, &out->a));
  } else {
    KR_TRY(kr_operator_adopt_par_csr(arena, &a, how, &out->a));
    b->out->info.entries += a.local.nonzeros;
  }
  kr_precond_count_products(b->out, out->a, 2 * (double)b->degree);
  return kr_precond_add_weights(b->analysis, a.local.rows, b->out, &out->weights);
}

static void keep_for_new_values(const builder *b, kr_arena *arena, const kr_setup_level *setup,
                                kr_level *level) {
  const bool keeps_vectors = kr_is_scalar_level(setup) || level->inverse;
  level->kept = (kr_setup_level){.diagonal = setup->diagonal,
                                 .is_hermitian = setup->is_hermitian,
                                 .vectors = keeps_vectors ? setup->vectors : 0,
                                 .near_null = keeps_vectors ? setup->near_null : NULL};
  kr_arena_hand_over(arena, level->kept.diagonal, &b->out->arena);
  kr_arena_hand_over(arena, level->kept.near_null, &b->out->arena);
}

static kr_status prepare_level(const builder *b, kr_arena *arena, kr_par_level *whole,
                               kr_polynomial *smoother) {
  kr_hierarchy *h = b->out->op->data;
  kr_setup_level *level = &whole->own;
  const bool is_first = h->count == 1;
  kr_row_bounding bounding;
  KR_TRY(h->count == 2 ? kr_near_null_weight(arena, level, &h->first_weight) : KR_OK);
  KR_TRY(kr_start_diagonal(arena, b->analysis, is_first ? 0 : 1, level, &bounding));
  KR_TRY(is_first ? find_near_null(arena, b, bounding.stand_in, level) : KR_OK);
  KR_TRY(fetch_near_null(arena, whole));
  KR_TRY(smoother ? make_smoother(b, arena, whole, is_first, smoother) : KR_OK);
  KR_TRY(kr_finish_diagonal(arena, bounding, level, smoother));
  KR_TRY(kr_fill_ghosts(arena, &whole->map, KR_F64, level->units));
  return is_first && !level->is_hermitian ? kr_sketch_level(arena, level, &h->sketch) : KR_OK;
}

/* `fine` is in `arena`. It leaves `coarse` with no matrix if this level is the last. */
static kr_status add_level(const builder *b, kr_arena *arena, kr_par_level *fine,
                           kr_arena *coarse_arena, kr_par_level *coarse) {
  kr_hierarchy *h = b->out->op->data;
  const bool is_small = !fine->map.starts && fine->own.a.rows <= KR_SMALL_LEVEL;
  kr_level *level = &h->levels[h->count++];
  *coarse = (kr_par_level){0};
  KR_TRY(prepare_level(b, arena, fine, is_small ? NULL : &level->smoother));

  kr_transfers t = {0};
  if (is_small) {
    kr_par_csr inverse = {0};
    KR_TRY(kr_invert_coarsest(arena, b->analysis, &fine->own, h->first_weight, &inverse.local));
    KR_TRY(adopt(b, arena, kr_operator_adopt_par_csr, &inverse, &level->inverse));
  } else {
    KR_TRY(kr_find_smoother_interval(&fine->own, &level->smoother));
    KR_TRY(h->count < KR_MAX_LEVELS ? kr_coarsen(arena, fine, &t, coarse_arena, coarse) : KR_OK);
  }
  if (coarse->own.a.row_ptr) {
    KR_TRY(adopt(b, arena, kr_operator_adopt_par_csr, &t.prolongator, &level->prolongator));
    KR_TRY(adopt(b, arena, kr_operator_adopt_restriction, &t.restrictor, &level->restrictor));
  }
  keep_for_new_values(b, arena, &fine->own, level);
  return KR_OK;
}

/* Entries with the diagonal's own sign come of obtuse elements. A mesh in 2-D, whose rows are
   short, has hardly any unless the problem is anisotropic. */
bool kr_is_anisotropic(const kr_analysis *analysis) {
  const double longest_in_plane = 9;
  const double most_if_isotropic = 0.03;
  return analysis->symmetry == KR_HERMITIAN && analysis->stats.node_size == 1 &&
         analysis->stats.entries <= longest_in_plane * analysis->stats.rows &&
         1 - analysis->stats.opposed > most_if_isotropic;
}

kr_status kr_build_hierarchy(kr_analysis *analysis, kr_precond *out) {
  KR_SCOPED_DEVICE_ARENA(even, analysis->budget, analysis->context);
  KR_SCOPED_DEVICE_ARENA(odd, analysis->budget, analysis->context);
  kr_arena *arenas[] = {&even, &odd};
  builder b = {analysis, out->options.degree > 0 ? out->options.degree : DEFAULT_DEGREE,
               .out = out};
  KR_REQUIRE(b.degree <= MAX_DEGREE, "degree is %" PRId64 "; the limit is %d", b.degree,
             MAX_DEGREE);
  KR_TRY(kr_find_finest(&even, analysis, &b.finest));
  KR_TRY(kr_precond_create(analysis, &kr_multigrid_type, sizeof(kr_hierarchy), out));
  out->op->communicates = b.finest.a.map.starts != NULL;

  /* A rank's hierarchy ends where the levels have all gone to another. */
  kr_par_level levels[2] = {{{b.finest.a.local, .is_hermitian = analysis->symmetry == KR_HERMITIAN,
                              .is_anisotropic = kr_is_anisotropic(analysis)},
                             b.finest.a.map,
                             1}};
  int at = 0;
  do {
    kr_ranks *paused = levels[at].map.starts ? NULL : kr_local_begin(analysis->context);
    const kr_status status = add_level(&b, arenas[at], &levels[at], arenas[!at], &levels[!at]);
    kr_local_end(paused);
    KR_TRY(status);
    kr_arena_end(arenas[at]);
    at = !at;
  } while (levels[at].map.starts || levels[at].own.a.rows > 0);

  kr_hierarchy *h = out->op->data;
  h->pattern_hash = analysis->stats.pattern_hash;
  out->info.levels = h->count;
  KR_TRY(kr_arena_charge(&out->arena, (double)kr_cycle_bytes(h)));
  KR_TRY(kr_pool_take(analysis->context, kr_cycle_bytes(h), &h->work.block));
  return kr_leave_conservative_form(analysis, b.finest.sizes, out);
}
