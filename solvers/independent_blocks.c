/* The blocks that fail are solved again together, from their x. Each is multiplied by the power of
   two that gives it the same weight, and the others by zero. A commutes with that, so the solver's
   preconditioner still serves. */
#include "solvers/independent_blocks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "linalg/array/array.h"
#include "linalg/memory/arena.h"
#include "linalg/operator/scratch.h"
#include "solvers/driver/report.h"
#include "solvers/methods/run.h"
#include "solvers/solver.h"

/* Sums of squares, in units that suit the block. W divides each equation by its row's size. */
typedef struct block {
  double plain_unit, scaled_unit; /* for b, and for W b; 0 if b is zero */
  double b, r, scaled_b, scaled_r, x;
  double error;  /* a bound on that of x, not relative; or NaN */
  double factor; /* in the next solve, or 0 */
  double size;   /* of its largest row */
  int32_t rows, solves;
  bool is_settled; /* a solve of its own has succeeded, so rounding may excuse its residual */
} block;

typedef struct holding {
  kr_solver *solver;
  kr_context *context;
  kr_space space;
  kr_basis right_sides; /* of all the columns, on the host, as are the next two */
  void *x, *r;
  kr_row_task sizes;
  block *blocks;
  kr_basis on_device; /* x, then b or A x, then a product's scratch */

  /* Of the column in hand. */
  int64_t column;
  const void *b;
  kr_report *report;
  double error_tolerance;
  bool has_changed;
} holding;

void kr_block_checks_release(kr_context *context, kr_block_checks *checks) {
  kr_components_release(&checks->blocks);
  kr_pool_give(kr_context_resolve(NULL), checks->on_host);
  kr_pool_give(context, checks->on_device);
}

static kr_array vector_at(const holding *h, kr_context *context, const void *data) {
  return kr_array_vector(context, (void *)data, h->space.dtype, h->space.length);
}

static kr_status download(const holding *h, const void *from, size_t bytes, void *to) {
  return KR_BACKEND(h->context, memory.download, from, bytes, to);
}

static kr_status upload(const holding *h, const void *from, int64_t slot) {
  return KR_BACKEND(h->context, memory.upload, from, (size_t)kr_space_bytes(h->space),
                    kr_basis_at(&h->on_device, slot));
}

static kr_status reserve(kr_context *context, int64_t bytes, kr_block *memory) {
  if (memory->bytes >= bytes) {
    return KR_OK;
  }
  kr_pool_give(context, *memory);
  *memory = (kr_block){0};
  return kr_pool_take(context, bytes, memory);
}

/* A further solve reuses the workspace, so all that is needed from the first is copied now. */
static kr_status open_holding(holding *h, const kr_problem *problem) {
  kr_block_checks *checks = &h->solver->block_checks;
  const kr_row_sizes *sizes = &h->solver->rescaling.rows.sizes;
  const int64_t stride = kr_aligned_bytes(kr_space_bytes(h->space));
  const int64_t vectors = problem->count + 4;
  const int64_t records =
      checks->blocks.count * (int64_t)sizeof(block) + problem->count * (int64_t)sizeof(kr_report);
  KR_TRY(reserve(kr_context_resolve(NULL), vectors * stride + records, &checks->on_host));
  KR_TRY(reserve(h->context, 4 * stride, &checks->on_device));
  h->on_device = (kr_basis){h->space, 2, checks->on_device.data, stride};
  h->right_sides = (kr_basis){h->space, problem->count, checks->on_host.data, stride};
  h->x = kr_basis_at(&h->right_sides, problem->count);
  h->r = kr_basis_at(&h->right_sides, problem->count + 1);
  h->sizes.sizes = *sizes;
  h->sizes.sizes.diagonal = kr_basis_at(&h->right_sides, problem->count + 2);
  h->sizes.sizes.off_diagonal = kr_basis_at(&h->right_sides, problem->count + 3);
  h->blocks = kr_basis_at(&h->right_sides, vectors);

  const size_t bytes = (size_t)(sizes->rows * kr_scalar_size(sizes->dtype));
  KR_TRY(download(h, sizes->diagonal, bytes, h->sizes.sizes.diagonal));
  KR_TRY(download(h, sizes->off_diagonal, bytes / (size_t)kr_reals_per_entry(sizes->dtype),
                  h->sizes.sizes.off_diagonal));
  for (int64_t k = 0; k < problem->count; k++) {
    KR_TRY(download(h, problem->columns[k].b, (size_t)kr_space_bytes(h->space),
                    kr_basis_at(&h->right_sides, k)));
  }
  return KR_OK;
}

static block *block_of(const holding *h, int64_t row) {
  return &h->blocks[h->solver->block_checks.blocks.of_row[row]];
}

static double complex element_of(const holding *h, const void *vector, int64_t row) {
  return kr_number_of(kr_load(vector, h->space.dtype, row));
}

static double size_of(double complex z) {
  return kr_abs(kr_complex_of(z));
}

/* A block with b = 0 has x = 0. An empty row has no unknown to get right, so it does not count. */
static void find_units(holding *h) {
  const int32_t count = h->solver->block_checks.blocks.count;
  memset(h->blocks, 0, (size_t)count * sizeof *h->blocks);
  for (int64_t row = 0; row < h->space.length; row++) {
    block *own = block_of(h, row);
    const double size = kr_row_size(&h->sizes, row);
    const double b = size_of(element_of(h, h->b, row));
    own->rows++;
    own->size = kr_larger(own->size, size);
    own->b = kr_larger(own->b, b);
    own->scaled_b = kr_larger(own->scaled_b, size > 0 ? b / size : 0);
  }
  for (block *own = h->blocks; own < h->blocks + count; own++) {
    own->plain_unit = kr_unit_scale(own->b);
    own->scaled_unit = own->scaled_b > 0 ? kr_unit_scale(own->scaled_b) : 0;
    own->error = NAN;
  }
  for (int64_t row = 0; row < h->space.length; row++) {
    if (block_of(h, row)->b == 0 && element_of(h, h->x, row) != 0) {
      kr_store(h->x, h->space.dtype, row, (kr_complex){0, 0});
      h->has_changed = true;
    }
  }
}

static double squared(double x) {
  return x * x;
}

static kr_status measure(holding *h) {
  const int32_t count = h->solver->block_checks.blocks.count;
  kr_matvec a = kr_matvec_of(h->solver->a, h->space.dtype);
  a.scratch = kr_basis_at(&h->on_device, 2);
  KR_TRY(upload(h, h->x, 0));
  KR_TRY(kr_matvec_apply(&a, kr_basis_at(&h->on_device, 0), kr_basis_at(&h->on_device, 1)));
  KR_TRY(download(h, kr_basis_at(&h->on_device, 1), (size_t)kr_space_bytes(h->space), h->r));

  for (block *own = h->blocks; own < h->blocks + count; own++) {
    own->b = own->r = own->scaled_b = own->scaled_r = own->x = 0;
  }
  const double complex shift = kr_number_of(h->sizes.shift);
  for (int64_t row = 0; row < h->space.length; row++) {
    block *own = block_of(h, row);
    const double complex b = element_of(h, h->b, row);
    const double complex x = element_of(h, h->x, row);
    const double r = size_of(b - element_of(h, h->r, row) + (shift != 0 ? shift * x : 0));
    const double weight = kr_quotient(1, kr_row_size(&h->sizes, row));
    own->b += squared(own->plain_unit * size_of(b));
    own->r += squared(own->plain_unit * r);
    own->scaled_b += squared(own->scaled_unit * (weight * size_of(b)));
    own->scaled_r += squared(own->scaled_unit * (weight * r));
    own->x += squared(own->scaled_unit * size_of(x));
  }
  return KR_OK;
}

static bool has_small_residuals(const holding *h, const block *own) {
  const kr_settings *s = &h->solver->settings;
  return own->scaled_unit == 0 || sqrt(own->r) <= s->atol * own->plain_unit ||
         (own->r <= squared(s->rtol) * own->b && own->scaled_r <= squared(s->rtol) * own->scaled_b);
}

static bool is_at_rounding(const holding *h, const block *own) {
  const double roundings = 8;
  return own->is_settled && own->scaled_r <= squared(roundings * kr_epsilon(h->space.dtype)) *
                                                 (own->x + own->scaled_b);
}

static bool passes(const holding *h, const block *own) {
  const bool is_uncertain =
      own->rows > 1 && own->scaled_unit * own->error > h->error_tolerance * sqrt(own->x);
  return (has_small_residuals(h, own) || is_at_rounding(h, own)) && !is_uncertain;
}

/* At the limit of accuracy, the blocks may still do better apart. */
static bool is_promising(kr_outcome outcome) {
  return kr_is_solved(outcome) || outcome == KR_ACCURACY_LIMIT;
}

/* A solve's estimate covers all its blocks together, so any one may hold the whole error. After a
   success, one that is above the tolerance is the best that the data allow. */
static void share_error(holding *h, const kr_report *report, bool is_first) {
  const int32_t count = h->solver->block_checks.blocks.count;
  double norm = 0;
  for (const block *own = h->blocks; own < h->blocks + count; own++) {
    const double x = kr_quotient(sqrt(own->x), own->scaled_unit);
    norm = kr_abs((kr_complex){norm, is_first ? x : own->factor * x});
  }
  const bool is_solved = kr_is_solved(report->outcome);
  const double estimate =
      is_solved || report->error_estimate >= 0 ? report->error_estimate : INFINITY;
  const bool is_telling = (!is_solved || estimate <= h->error_tolerance) && h->error_tolerance < 1;
  for (block *own = h->blocks; own < h->blocks + count; own++) {
    if (is_first || own->factor > 0) {
      own->error = is_telling ? estimate * norm / (is_first ? 1 : own->factor) : NAN;
      own->is_settled = !is_first && is_solved;
    }
  }
}

/* A block of one row needs only a division. */
static bool solve_single_rows(holding *h) {
  bool has_solved = false;
  for (int64_t row = 0; row < h->space.length; row++) {
    block *own = block_of(h, row);
    if (own->rows == 1 && !passes(h, own)) {
      const double complex pivot = kr_number_of(kr_shifted_diagonal(&h->sizes, row));
      kr_store(h->x, h->space.dtype, row, kr_complex_of(element_of(h, h->b, row) / pivot));
      has_solved = own->is_settled = true;
    }
  }
  h->has_changed |= has_solved;
  return has_solved;
}

/* The blocks of a further solve. */
typedef struct selection {
  int64_t count;
  int most_solves; /* that any of them has had */
} selection;

static bool needs_solving(const holding *h, const block *own) {
  const int most_solves = 3;
  return own->solves < most_solves && !passes(h, own);
}

/* A method weighs a block by the root of its entries' size, so the rounding in a large one can hide
   a small one's residual. Those then wait for another solve. Until a block has been solved by
   itself, its x may be anything, so its size is taken as that of W b. */
static selection select_blocks(holding *h) {
  const double farthest = kr_is_single(h->space.dtype) ? 0x1p100 : DBL_MAX;
  const double slack = h->solver->settings.rtol / (64 * kr_epsilon(h->space.dtype));
  const block *end = h->blocks + h->solver->block_checks.blocks.count;
  double largest = INFINITY;
  for (const block *own = h->blocks; own < end; own++) {
    largest = needs_solving(h, own) ? fmin(largest, squared(fmax(8, slack)) * own->size) : largest;
  }

  selection chosen = {0};
  for (block *own = h->blocks; own < end; own++) {
    const double size = sqrt(own->is_settled ? own->x : own->scaled_b);
    own->factor = 0;
    if (own->size <= largest && needs_solving(h, own)) {
      own->factor = fmin(own->scaled_unit * kr_unit_scale(size), farthest);
      chosen = (selection){chosen.count + 1, (int)kr_max(chosen.most_solves, own->solves++)};
    }
  }
  return chosen;
}

/* Copies `from` to the device, with each block multiplied by its factor. A guess that is worse than
   zero is left out. */
static kr_status upload_scaled(const holding *h, const void *from, int64_t slot) {
  for (int64_t row = 0; row < h->space.length; row++) {
    const block *own = block_of(h, row);
    const double factor = from == h->x && !(own->scaled_r < own->scaled_b) ? 0 : own->factor;
    kr_store(h->r, h->space.dtype, row, kr_times_real(kr_load(from, h->space.dtype, row), factor));
  }
  return upload(h, h->r, slot);
}

typedef struct relay {
  kr_monitor_fn monitor;
  void *user;
  const holding *h;
} relay;

/* The caller's monitor sees one solve that goes on. */
static int relay_progress(void *user, const kr_progress *progress) {
  const relay *to = user;
  kr_progress whole = *progress;
  whole.iteration += to->h->report->iterations;
  whole.max_iterations += to->h->report->iterations;
  whole.column = to->h->column;
  return progress->iteration > 0 || progress->is_setting_up ? to->monitor(to->user, &whole) : 0;
}

static void append_attempts(kr_solver *solver, const kr_attempt *earlier, int count,
                            int64_t failing) {
  const int kept = (int)kr_min(count, KR_MAX_ATTEMPTS - solver->attempt_count);
  snprintf(solver->attempts->reason, sizeof solver->attempts->reason,
           "%" PRId64 " of A's %d independent blocks had not met the tolerance by themselves",
           failing, solver->block_checks.blocks.count);
  memmove(solver->attempts + kept, solver->attempts,
          (size_t)solver->attempt_count * sizeof *earlier);
  memcpy(solver->attempts, earlier, (size_t)kept * sizeof *earlier);
  solver->attempt_count += kept;
}

static kr_status solve_again(holding *h, int64_t failing, double margin, kr_report *out) {
  kr_solver *solver = h->solver;
  const kr_settings settings = solver->settings;
  const relay to = {solver->monitor, solver->monitor_user, h};
  const int attempt_count = solver->attempt_count;
  kr_attempt attempts[KR_MAX_ATTEMPTS];
  memcpy(attempts, solver->attempts, sizeof attempts);
  KR_TRY(upload_scaled(h, h->x, 0));
  KR_TRY(upload_scaled(h, h->b, 1));

  kr_settings *own = &solver->settings;
  own->rtol = fmax(margin * own->rtol / sqrt((double)failing), kr_epsilon(h->space.dtype));
  own->error_tolerance = -1;
  own->atol = 0;
  own->is_rtol_given = false;
  own->guess = true;
  own->shift = h->sizes.shift;
  own->max_iterations = kr_max(0, own->max_iterations - h->report->iterations);
  solver->monitor = to.monitor ? relay_progress : NULL;
  solver->monitor_user = (void *)&to;
  const kr_array x = vector_at(h, h->context, kr_basis_at(&h->on_device, 0));
  const kr_array b = vector_at(h, h->context, kr_basis_at(&h->on_device, 1));
  const kr_status status =
      kr_solver_run("a further solve", solver, (kr_solve_call){&b, &x, .is_for_blocks = true}, out);
  solver->settings = settings;
  solver->monitor = to.monitor;
  solver->monitor_user = to.user;
  append_attempts(solver, attempts, attempt_count, failing);
  KR_TRY(status == KR_NOT_SOLVED ? KR_OK : status);

  KR_TRY(download(h, x.data, (size_t)kr_space_bytes(h->space), h->r));
  for (int64_t row = 0; row < h->space.length; row++) {
    const double factor = block_of(h, row)->factor;
    if (factor > 0) {
      kr_store(h->x, h->space.dtype, row,
               kr_times_real(kr_load(h->r, h->space.dtype, row), 1 / factor));
    }
  }
  h->has_changed = true;
  h->report->iterations += out->iterations;
  return KR_OK;
}

static void amend_report(holding *h, const kr_report *last) {
  const int32_t count = h->solver->block_checks.blocks.count;
  kr_report *report = h->report;
  int64_t failing = 0;
  int64_t at_rounding = 0;
  double b_norm = 0;
  report->residual_norm = 0;
  for (const block *own = h->blocks; own < h->blocks + count; own++) {
    const bool is_small = has_small_residuals(h, own);
    const bool is_excused = is_at_rounding(h, own) && !h->solver->settings.is_rtol_given;
    failing += (!is_small && !is_excused) || (!own->is_settled && !passes(h, own));
    at_rounding += !is_small;
    b_norm = kr_abs((kr_complex){b_norm, sqrt(own->b) / own->plain_unit});
    report->residual_norm =
        kr_abs((kr_complex){report->residual_norm, sqrt(own->r) / own->plain_unit});
  }
  report->residual = kr_quotient(report->residual_norm, b_norm);
  report->outcome = failing == 0 ? at_rounding ? KR_SOLVED_TO_ROUNDING : KR_CONVERGED
                    : kr_is_solved(last->outcome) ? KR_ACCURACY_LIMIT
                                                  : last->outcome;
  report->solved_columns = failing == 0;
  *report->message = '\0';
  kr_say(report, "%s: the relative residual is %.2g after %" PRId64 " iterations, and ",
         kr_cause_of(report->outcome), report->residual, report->iterations);
  if (failing > 0) {
    kr_say(report, "%" PRId64 " of A's %d independent blocks miss the tolerance by themselves",
           failing, count);
  } else {
    kr_say(report, "each of A's %d independent blocks passes by itself", count);
  }
}

static kr_status hold_column(holding *h, const kr_array *x) {
  const double tightening = 0.03;
  const kr_array on_host = kr_array_like(x, NULL, h->x, x->dtype);
  kr_report last = *h->report;
  h->has_changed = false;
  KR_TRY(kr_copy(x, &on_host));
  find_units(h);
  KR_TRY(measure(h));
  share_error(h, &last, true);
  KR_TRY(solve_single_rows(h) ? measure(h) : KR_OK);

  for (selection next; is_promising(last.outcome) && (next = select_blocks(h)).count > 0;) {
    KR_TRY(solve_again(h, next.count, pow(tightening, next.most_solves) / 2, &last));
    KR_TRY(measure(h));
    share_error(h, &last, false);
  }
  if (!h->has_changed) {
    return KR_OK;
  }
  amend_report(h, &last);
  KR_TRY(kr_copy(&on_host, x));
  return kr_context_synchronize(x->context);
}

static bool applies_to(const kr_solver *solver, const kr_solve_call *call,
                       const kr_problem *problem) {
  return problem->rescaling && problem->count > 0 && !problem->is_least_squares &&
         !call->is_for_blocks && !solver->a->context->ranks &&
         problem->columns->original.null_space.count == 0;
}

kr_status kr_hold_blocks(kr_solver *solver, const kr_solve_call *call, const kr_problem *problem) {
  kr_components *blocks = &solver->block_checks.blocks;
  if (!applies_to(solver, call, problem)) {
    return KR_OK;
  }
  KR_TRY(kr_components_refresh(solver->a, &solver->rescaling.rows, problem->columns->run.scratch,
                               blocks));
  if (blocks->count == 1) {
    return KR_OK;
  }

  const int64_t count = problem->count;
  holding h = {solver, solver->a->context, .space = problem->columns->original.space};
  h.error_tolerance = kr_error_tolerance(problem, problem->rtol);
  KR_TRY(open_holding(&h, problem));
  kr_report *reports = (kr_report *)(h.blocks + blocks->count);
  memcpy(reports, solver->workspace.reports, (size_t)count * sizeof *reports);
  for (; h.column < count; h.column++) {
    const kr_array x = count > 1 ? kr_column_of(call->x, h.column) : *call->x;
    h.sizes.shift = kr_complex_of(kr_shift_for(solver, call, h.column));
    h.b = kr_basis_at(&h.right_sides, h.column);
    h.report = &reports[h.column];
    KR_TRY(is_promising(h.report->outcome) ? hold_column(&h, &x) : KR_OK);
  }
  for (int64_t k = 0; k < count; k++) {
    reports[k].attempts = solver->attempt_count;
    solver->workspace.reports[k] = reports[k];
  }
  solver->workspace.report_count = count;
  return KR_OK;
}
