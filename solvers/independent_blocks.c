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

typedef struct block_check {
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
  bool has_stopped; /* the monitor has asked for that */
  bool has_changed;
} block_check;

void kr_block_checks_release(kr_context *context, kr_block_checks *checks) {
  kr_components_release(&checks->blocks);
  kr_pool_give(kr_context_resolve(NULL), checks->on_host);
  kr_pool_give(context, checks->on_device);
}

static kr_array vector_at(const block_check *self, kr_context *context, const void *data) {
  return kr_array_vector(context, (void *)data, self->space.dtype, self->space.length);
}

static kr_status download(const block_check *self, const void *from, size_t bytes, void *to) {
  return KR_BACKEND(self->context, memory.download, from, bytes, to);
}

static kr_status upload(const block_check *self, const void *from, int64_t slot) {
  return KR_BACKEND(self->context, memory.upload, from, (size_t)kr_space_bytes(self->space),
                    kr_basis_at(&self->on_device, slot));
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
static kr_status open_block_check(block_check *self, const kr_problem *problem) {
  kr_block_checks *checks = &self->solver->block_checks;
  const kr_row_sizes *sizes = &self->solver->rescaling.rows.sizes;
  const int64_t stride = kr_aligned_bytes(kr_space_bytes(self->space));
  const int64_t vectors = problem->count + 4;
  const int64_t records =
      checks->blocks.count * (int64_t)sizeof(block) + problem->count * (int64_t)sizeof(kr_report);
  KR_TRY(reserve(kr_context_resolve(NULL), vectors * stride + records, &checks->on_host));
  KR_TRY(reserve(self->context, 4 * stride, &checks->on_device));
  self->on_device = (kr_basis){self->space, 2, checks->on_device.data, stride};
  self->right_sides = (kr_basis){self->space, problem->count, checks->on_host.data, stride};
  self->x = kr_basis_at(&self->right_sides, problem->count);
  self->r = kr_basis_at(&self->right_sides, problem->count + 1);
  self->sizes.sizes = *sizes;
  self->sizes.sizes.diagonal = kr_basis_at(&self->right_sides, problem->count + 2);
  self->sizes.sizes.off_diagonal = kr_basis_at(&self->right_sides, problem->count + 3);
  self->blocks = kr_basis_at(&self->right_sides, vectors);

  const size_t bytes = (size_t)(sizes->rows * kr_scalar_size(sizes->dtype));
  KR_TRY(download(self, sizes->diagonal, bytes, self->sizes.sizes.diagonal));
  KR_TRY(download(self, sizes->off_diagonal, bytes / (size_t)kr_reals_per_entry(sizes->dtype),
                  self->sizes.sizes.off_diagonal));
  for (int64_t k = 0; k < problem->count; k++) {
    KR_TRY(download(self, problem->columns[k].b, (size_t)kr_space_bytes(self->space),
                    kr_basis_at(&self->right_sides, k)));
  }
  return KR_OK;
}

static block *block_of(const block_check *self, int64_t row) {
  return &self->blocks[self->solver->block_checks.blocks.of_row[row]];
}

static double complex element_of(const block_check *self, const void *vector, int64_t row) {
  return kr_number_of(kr_load(vector, self->space.dtype, row));
}

static double size_of(double complex z) {
  return kr_abs(kr_complex_of(z));
}

/* A block with b = 0 has x = 0. An empty row has no unknown to get right, so it does not count. */
static void find_units(block_check *self) {
  const int32_t count = self->solver->block_checks.blocks.count;
  memset(self->blocks, 0, (size_t)count * sizeof *self->blocks);
  for (int64_t row = 0; row < self->space.length; row++) {
    block *own = block_of(self, row);
    const double size = kr_row_size(&self->sizes, row);
    const double b = size_of(element_of(self, self->b, row));
    own->rows++;
    own->size = kr_larger(own->size, size);
    own->b = kr_larger(own->b, b);
    own->scaled_b = kr_larger(own->scaled_b, size > 0 ? b / size : 0);
  }
  for (block *own = self->blocks; own < self->blocks + count; own++) {
    own->plain_unit = kr_unit_scale(own->b);
    own->scaled_unit = own->scaled_b > 0 ? kr_unit_scale(own->scaled_b) : 0;
    own->error = NAN;
  }
  for (int64_t row = 0; row < self->space.length; row++) {
    if (block_of(self, row)->b == 0 && element_of(self, self->x, row) != 0) {
      kr_store(self->x, self->space.dtype, row, (kr_complex){0, 0});
      self->has_changed = true;
    }
  }
}

static double squared(double x) {
  return x * x;
}

static kr_status measure(block_check *self) {
  const int32_t count = self->solver->block_checks.blocks.count;
  kr_matvec a = kr_matvec_of(self->solver->a, self->space.dtype);
  a.scratch = kr_basis_at(&self->on_device, 2);
  KR_TRY(upload(self, self->x, 0));
  KR_TRY(kr_matvec_apply(&a, kr_basis_at(&self->on_device, 0), kr_basis_at(&self->on_device, 1)));
  KR_TRY(download(self, kr_basis_at(&self->on_device, 1), (size_t)kr_space_bytes(self->space),
                  self->r));

  for (block *own = self->blocks; own < self->blocks + count; own++) {
    own->b = own->r = own->scaled_b = own->scaled_r = own->x = 0;
  }
  const double complex shift = kr_number_of(self->sizes.shift);
  for (int64_t row = 0; row < self->space.length; row++) {
    block *own = block_of(self, row);
    const double complex b = element_of(self, self->b, row);
    const double complex x = element_of(self, self->x, row);
    const double r = size_of(b - element_of(self, self->r, row) + (shift != 0 ? shift * x : 0));
    const double weight = kr_quotient(1, kr_row_size(&self->sizes, row));
    own->b += squared(own->plain_unit * size_of(b));
    own->r += squared(own->plain_unit * r);
    own->scaled_b += squared(own->scaled_unit * (weight * size_of(b)));
    own->scaled_r += squared(own->scaled_unit * (weight * r));
    own->x += squared(own->scaled_unit * size_of(x));
  }
  return KR_OK;
}

static bool has_small_residuals(const block_check *self, const block *own) {
  const kr_settings *s = &self->solver->settings;
  return own->scaled_unit == 0 || sqrt(own->r) <= s->atol * own->plain_unit ||
         (own->r <= squared(s->rtol) * own->b && own->scaled_r <= squared(s->rtol) * own->scaled_b);
}

static bool is_at_rounding(const block_check *self, const block *own) {
  const double roundings = 8;
  return own->is_settled && own->scaled_r <= squared(roundings * kr_epsilon(self->space.dtype)) *
                                                 (own->x + own->scaled_b);
}

static bool passes(const block_check *self, const block *own) {
  const bool is_uncertain =
      own->rows > 1 && own->scaled_unit * own->error > self->error_tolerance * sqrt(own->x);
  return (has_small_residuals(self, own) || is_at_rounding(self, own)) && !is_uncertain;
}

/* At the limit of accuracy, the blocks may still do better apart. */
static bool is_promising(kr_outcome outcome) {
  return kr_is_solved(outcome) || outcome == KR_ACCURACY_LIMIT;
}

/* A solve's estimate covers all its blocks together, so any one may hold the whole error. After a
   success, one that is above the tolerance is the best that the data allow. */
static void share_error(block_check *self, const kr_report *report, bool is_first) {
  const int32_t count = self->solver->block_checks.blocks.count;
  double norm = 0;
  for (const block *own = self->blocks; own < self->blocks + count; own++) {
    const double x = kr_quotient(sqrt(own->x), own->scaled_unit);
    norm = kr_abs((kr_complex){norm, is_first ? x : own->factor * x});
  }
  const bool is_solved = kr_is_solved(report->outcome);
  const double estimate =
      is_solved || report->error_estimate >= 0 ? report->error_estimate : INFINITY;
  const bool is_usable =
      (!is_solved || estimate <= self->error_tolerance) && self->error_tolerance < 1;
  for (block *own = self->blocks; own < self->blocks + count; own++) {
    if (is_first || own->factor > 0) {
      own->error = is_usable ? estimate * norm / (is_first ? 1 : own->factor) : NAN;
      own->is_settled = !is_first && is_solved;
    }
  }
}

/* A block of one row needs only a division. */
static bool solve_single_rows(block_check *self) {
  bool has_solved = false;
  for (int64_t row = 0; row < self->space.length; row++) {
    block *own = block_of(self, row);
    if (own->rows == 1 && !passes(self, own)) {
      const double complex pivot = kr_number_of(kr_shifted_diagonal(&self->sizes, row));
      kr_store(self->x, self->space.dtype, row,
               kr_complex_of(element_of(self, self->b, row) / pivot));
      has_solved = own->is_settled = true;
    }
  }
  self->has_changed |= has_solved;
  return has_solved;
}

/* The blocks of a further solve. */
typedef struct selection {
  int64_t count;
  int most_solves; /* that any of them has had */
} selection;

static bool needs_solving(const block_check *self, const block *own) {
  const int most_solves = 3;
  return own->solves < most_solves && !passes(self, own);
}

/* A method weighs a block by the root of its entries' size, so the rounding in a large one can hide
   a small one's residual. Those then wait for another solve. Until a block has been solved by
   itself, its x may be anything, so its size is taken as that of W b. */
static selection select_blocks(block_check *self) {
  const double farthest = kr_is_single(self->space.dtype) ? 0x1p100 : DBL_MAX;
  const double slack = self->solver->settings.rtol / (64 * kr_epsilon(self->space.dtype));
  const block *end = self->blocks + self->solver->block_checks.blocks.count;
  double largest = INFINITY;
  for (const block *own = self->blocks; own < end; own++) {
    largest =
        needs_solving(self, own) ? fmin(largest, squared(fmax(8, slack)) * own->size) : largest;
  }

  selection chosen = {0};
  for (block *own = self->blocks; own < end; own++) {
    const double size = sqrt(own->is_settled ? own->x : own->scaled_b);
    own->factor = 0;
    if (own->size <= largest && needs_solving(self, own)) {
      own->factor = fmin(own->scaled_unit * kr_unit_scale(size), farthest);
      chosen = (selection){chosen.count + 1, (int)kr_max(chosen.most_solves, own->solves++)};
    }
  }
  return chosen;
}

/* Copies `from` to the device, with each block multiplied by its factor. A guess that is worse than
   zero is left out. */
static kr_status upload_scaled(const block_check *self, const void *from, int64_t slot) {
  for (int64_t row = 0; row < self->space.length; row++) {
    const block *own = block_of(self, row);
    const double factor = from == self->x && !(own->scaled_r < own->scaled_b) ? 0 : own->factor;
    kr_store(self->r, self->space.dtype, row,
             kr_times_real(kr_load(from, self->space.dtype, row), factor));
  }
  return upload(self, self->r, slot);
}

typedef struct relay {
  kr_monitor_fn monitor;
  void *user;
  const block_check *self;
} relay;

/* The caller's monitor sees one solve that goes on. */
static int relay_progress(void *user, const kr_progress *progress) {
  const relay *to = user;
  kr_progress whole = *progress;
  whole.iteration += to->self->report->iterations;
  whole.max_iterations += to->self->report->iterations;
  whole.column = to->self->column;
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

static kr_status solve_again(block_check *self, int64_t failing, double margin, kr_report *out) {
  kr_solver *solver = self->solver;
  const kr_settings settings = solver->settings;
  const relay to = {solver->monitor, solver->monitor_user, self};
  const int attempt_count = solver->attempt_count;
  kr_attempt attempts[KR_MAX_ATTEMPTS];
  memcpy(attempts, solver->attempts, sizeof attempts);
  KR_TRY(upload_scaled(self, self->x, 0));
  KR_TRY(upload_scaled(self, self->b, 1));

  kr_settings *own = &solver->settings;
  own->rtol = fmax(margin * own->rtol / sqrt((double)failing), kr_epsilon(self->space.dtype));
  own->error_tolerance = -1;
  own->atol = 0;
  own->is_rtol_given = false;
  own->guess = true;
  own->shift = self->sizes.shift;
  own->max_iterations = kr_max(0, own->max_iterations - self->report->iterations);
  solver->monitor = to.monitor ? relay_progress : NULL;
  solver->monitor_user = (void *)&to;
  const kr_array x = vector_at(self, self->context, kr_basis_at(&self->on_device, 0));
  const kr_array b = vector_at(self, self->context, kr_basis_at(&self->on_device, 1));
  const kr_status status =
      kr_solver_run("a further solve", solver, (kr_solve_call){&b, &x, .is_for_blocks = true}, out);
  solver->settings = settings;
  solver->monitor = to.monitor;
  solver->monitor_user = to.user;
  append_attempts(solver, attempts, attempt_count, failing);
  KR_TRY(status == KR_NOT_SOLVED ? KR_OK : status);

  KR_TRY(download(self, x.data, (size_t)kr_space_bytes(self->space), self->r));
  for (int64_t row = 0; row < self->space.length; row++) {
    const double factor = block_of(self, row)->factor;
    if (factor > 0) {
      kr_store(self->x, self->space.dtype, row,
               kr_times_real(kr_load(self->r, self->space.dtype, row), 1 / factor));
    }
  }
  self->has_changed = true;
  self->report->iterations += out->iterations;
  return KR_OK;
}

/* Each block has the error of the last solve that it was in. That of one row is its residual. */
static void amend_error_estimate(block_check *self) {
  const block *end = self->blocks + self->solver->block_checks.blocks.count;
  double of_solves = 0;
  double of_rows = 0;
  double norm = 0;
  for (const block *own = self->blocks; own < end; own++) {
    if (own->rows == 1) {
      of_rows = hypot(of_rows, kr_quotient(sqrt(own->scaled_r), own->scaled_unit));
    } else if (isnan(own->error)) {
      return;
    } else {
      of_solves = fmax(of_solves, own->error);
    }
    norm = hypot(norm, kr_quotient(sqrt(own->x), own->scaled_unit));
  }
  const double error = kr_quotient(hypot(of_solves, of_rows), norm);
  self->report->error_estimate = fmax(error, kr_epsilon(self->space.dtype) / 4);
}

static void amend_report(block_check *self, const kr_report *last) {
  const int32_t count = self->solver->block_checks.blocks.count;
  kr_report *report = self->report;
  int64_t failing = 0;
  int64_t at_rounding = 0;
  double b_norm = 0;
  report->residual_norm = 0;
  for (const block *own = self->blocks; own < self->blocks + count; own++) {
    const bool is_small = has_small_residuals(self, own);
    const bool is_excused = is_at_rounding(self, own) && !self->solver->settings.is_rtol_given;
    failing += (!is_small && !is_excused) || (!own->is_settled && !passes(self, own));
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

static kr_status check_column(block_check *self, const kr_array *x) {
  const double tightening = 0.03;
  const kr_array on_host = kr_array_like(x, NULL, self->x, x->dtype);
  kr_report last = *self->report;
  self->has_changed = false;
  KR_TRY(kr_copy(x, &on_host));
  find_units(self);
  KR_TRY(measure(self));
  share_error(self, &last, true);
  KR_TRY(solve_single_rows(self) ? measure(self) : KR_OK);

  for (selection next; is_promising(last.outcome) && (next = select_blocks(self)).count > 0;) {
    if (self->has_stopped) { /* in an earlier column */
      last.outcome = KR_STOPPED;
      self->has_changed = true;
      break;
    }
    KR_TRY(solve_again(self, next.count, pow(tightening, next.most_solves) / 2, &last));
    KR_TRY(measure(self));
    share_error(self, &last, false);
    self->has_stopped = last.outcome == KR_STOPPED;
  }
  if (!self->has_changed) {
    return KR_OK;
  }
  amend_report(self, &last);
  if (!isnan(self->report->error_estimate)) {
    amend_error_estimate(self);
  }
  KR_TRY(kr_copy(&on_host, x));
  return kr_context_synchronize(x->context);
}

static bool applies_to(const kr_solver *solver, const kr_solve_call *call,
                       const kr_problem *problem) {
  return problem->rescaling && problem->count > 0 && !problem->is_least_squares &&
         !call->is_for_blocks && !solver->a->context->ranks &&
         problem->columns->original.null_space.count == 0;
}

kr_status kr_check_blocks(kr_solver *solver, const kr_solve_call *call, const kr_problem *problem) {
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
  block_check self = {solver, solver->a->context, .space = problem->columns->original.space};
  self.error_tolerance = kr_error_tolerance(problem, problem->rtol);
  KR_TRY(open_block_check(&self, problem));
  kr_report *reports = (kr_report *)(self.blocks + blocks->count);
  memcpy(reports, solver->workspace.reports, (size_t)count * sizeof *reports);
  for (; self.column < count; self.column++) {
    const kr_array x = count > 1 ? kr_column_of(call->x, self.column) : *call->x;
    self.sizes.shift = kr_complex_of(kr_shift_for(solver, call, self.column));
    self.b = kr_basis_at(&self.right_sides, self.column);
    self.report = &reports[self.column];
    KR_TRY(is_promising(self.report->outcome) ? check_column(&self, &x) : KR_OK);
  }
  for (int64_t k = 0; k < count; k++) {
    reports[k].attempts = solver->attempt_count;
    solver->workspace.reports[k] = reports[k];
  }
  solver->workspace.report_count = count;
  return KR_OK;
}
