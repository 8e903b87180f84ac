/* krait solve */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/hints.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/plot/convergence.h"
#include "cli/progress.h"
#include "cli/shifts.h"
#include "cli/stopwatch.h"
#include "cli/summary.h"
#include "cli/text.h"
#include "cli/vectors.h"
#include "cli/warnings.h"

enum {
  OUTPUT,
  JSON,
  GUESS,
  DEVICE,
  THREADS,
  PRECISION,
  HISTORY,
  PLOT,
  ZERO_BASED,
  DECIMAL,
  SHIFTS,
  NULL_SPACE,
  NEAR_NULL,
  FIELDS
};

/* Opening a GPU takes about half a second, in which a CPU makes some hundreds of iterations with
   this many nonzeros. Smaller systems are usually solved by then. */
static const int64_t nonzeros_worth_a_gpu = 2000000;

typedef struct job {
  const arguments *args;
  const char *device;
  double threads;
  reading how;

  kr_file *file;
  extent rows, cols;
  kr_context *context;
  kr_operator *a;
  kr_solver *solver;
  vector b, x, null_space;
  shifts shifts;
  history history;
  summary summary;
} job;

static bool is_dash(const char *path) {
  return path && strcmp(path, "-") == 0;
}

static kr_status check_paths(const arguments *args) {
  const char *const *values = args->values;
  /* The guess is last, since x may replace it. */
  const char *const inputs[] = {args->operands[0], args->operands[1], values[NULL_SPACE],
                                values[NEAR_NULL], values[FIELDS],    values[GUESS]};
  const size_t count = sizeof inputs / sizeof *inputs;
  int dashes = 0;
  for (size_t k = 0; k < count; k++) {
    dashes += is_dash(inputs[k]);
  }
  REQUIRE(dashes < 2, "only one file can come from standard input");
  TRY(refuse_standard_output(values[OUTPUT]));
  TRY(refuse_standard_output(values[HISTORY]));
  TRY(check_picture(values[PLOT]));
  if (process_number() > 0) {
    return KR_OK; /* it opens no files */
  }
  TRY(check_distinct(values[OUTPUT], values[HISTORY]));
  TRY(check_distinct(values[OUTPUT], values[PLOT]));
  TRY(check_distinct(values[HISTORY], values[PLOT]));
  TRY(check_output(values[HISTORY], inputs, count));
  TRY(check_output(values[PLOT], inputs, count));
  return check_output(values[OUTPUT], inputs, count - 1);
}

static kr_status read_flags(job *j) {
  const char *const *values = j->args->values;
  const char *precision = values[PRECISION] ? values[PRECISION] : "double";
  j->summary.single = strcmp(precision, "single") == 0;
  j->summary.mixed = strcmp(precision, "mixed") == 0;
  REQUIRE(j->summary.single || j->summary.mixed || strcmp(precision, "double") == 0,
          "--precision is '%s'; it must be double, single or mixed", precision);
  TRY(parse_real("--threads", values[THREADS], &j->threads));
  REQUIRE(j->threads == floor(j->threads) && j->threads >= 0 && j->threads <= INT_MAX,
          "--threads is '%s'; it must be a whole number, not negative", values[THREADS]);
  TRY(choose_reading(values[ZERO_BASED], values[DECIMAL], j->summary.single, (int)j->threads,
                     &j->how));
  keep_blocks_whole(j->args->solver_options, &j->how);
  TRY(parse_shifts(values[SHIFTS], &j->shifts));
  REQUIRE(!values[SHIFTS] || !strstr(j->args->solver_options, "shift="),
          "--shifts takes the place of --shift; give one of them");
  j->device = values[DEVICE] ? values[DEVICE] : "auto";
  return check_paths(j->args);
}

static kr_status read_null_space(job *j) {
  const char *source = j->args->values[NULL_SPACE];
  if (!source) {
    return KR_OK;
  }
  return strcmp(source, "constant") == 0
             ? vector_of_ones(j->summary.single ? KR_F32 : KR_F64, j->cols.own, &j->null_space)
             : vector_read(source, &j->how, "the null space", j->cols, &j->null_space);
}

/* The b that was named, or else the one that came with the matrix, if there is either. */
static kr_status read_b(job *j, const kr_file_info *a) {
  const char *path = j->args->operands[1];
  if (path) {
    TRY(vector_read(path, &j->how, "b", j->rows, &j->b));
  } else if (a->rhs) {
    path = j->args->operands[0];
    TRY(vector_from_file(a->rhs, path, "the b in it", j->rows, &j->b));
    print_plain(stderr, "No b was given: solving for the one in %s.",
                is_dash(path) ? "standard input" : path);
  }
  REQUIRE(j->shifts.count == 0 || columns_of(&j->b) == 1,
          "%s: it has %" PRId64 " columns, but --shifts takes a single b", path, columns_of(&j->b));
  return KR_OK;
}

/* x is divided as b is, or evenly if its length differs. */
static extent divide_columns(extent rows, int64_t cols) {
  const int64_t first = cols * process_number() / process_count();
  const int64_t end = cols * (process_number() + 1) / process_count();
  return cols == rows.total ? rows : (extent){first, end - first, cols};
}

static kr_status read_files(job *j, kr_sparse *matrix) {
  const char *guess_path = j->args->values[GUESS];
  kr_file_info info;
  TRY(read_input(j->args->operands[0], &j->how, NULL, &j->file, &info));
  j->rows = (extent){info.first_row, info.rows, info.total_rows};
  j->cols = divide_columns(j->rows, info.cols);
  TRY(kr_file_sparse(j->file, matrix));
  TRY(read_b(j, &info));
  TRY(read_null_space(j));
  return guess_path ? vector_read(guess_path, &j->how, "the guess", j->cols, &j->x) : KR_OK;
}

/* Each process must have enough work for its GPU. */
static kr_status choose_device(const kr_sparse *matrix, const char **out) {
  const int64_t nonzeros = matrix->values.shape[0] * (matrix->one_triangle ? 2 : 1);
  char description[128];
  double with_gpus = nonzeros >= nonzeros_worth_a_gpu &&
                     kr_device_describe("cuda", sizeof description, description) == KR_OK;
  TRY(add_up(&with_gpus, 1));
  *out = with_gpus == process_count() ? "cuda" : "cpu";
  return KR_OK;
}

static kr_status open_device(job *j, const kr_sparse *matrix) {
  TRY(strcmp(j->device, "auto") == 0 ? choose_device(matrix, &j->device) : KR_OK);
  TRY(open_context(j->device, &j->context));
  j->summary.device = kr_context_device(j->context);
  return j->threads > 0 ? kr_context_set_threads(j->context, (int)j->threads) : KR_OK;
}

static kr_status describe_matrix(job *j) {
  kr_operator_info *a = &j->summary.matrix;
  TRY(kr_operator_describe(j->a, a));
  double nonzeros = (double)a->nonzeros;
  TRY(add_up(&nonzeros, 1));
  a->rows = j->rows.total;
  a->cols = j->cols.total;
  a->nonzeros = (int64_t)nonzeros;
  return KR_OK;
}

static kr_status invent_b(job *j, double complex shift) {
  const kr_operator_info *a = &j->summary.matrix;
  j->summary.has_error = j->shifts.count == 0;
  fprintf(stderr, "No b was given: solving for b = %s x*, where x*_i = 1 + sin(i^2).\n",
          shift == 0 ? "A" : "(A - shift I)");
  if (a->rows != a->cols) {
    fprintf(stderr, "A is not square%s x* is not the only solution. x is the shortest one.\n",
            a->rows < a->cols ? ", so" : ". If its columns are dependent,");
  }
  return vector_from_known_solution(j->context, j->a, shift, j->cols, &j->b);
}

static bool needs_complex_x(const job *j, double imaginary_shift) {
  bool needs = is_complex(j->summary.matrix.dtype) || is_complex(j->b.array.dtype) ||
               is_complex(j->null_space.array.dtype) || imaginary_shift != 0;
  for (int64_t k = 0; k < j->shifts.count; k++) {
    needs |= j->shifts.values[k].im != 0;
  }
  return needs;
}

static kr_status prepare_vectors(job *j) {
  double re = 0;
  double im = 0;
  TRY(kr_solver_get_shift(j->solver, &re, &im));
  TRY(j->b.owner ? KR_OK : invent_b(j, re + im * I));
  TRY(in_step());
  TRY(kr_solver_set_null_space(j->solver, j->null_space.owner ? &j->null_space.array : NULL));

  const kr_operator_info *a = &j->summary.matrix;
  const int64_t columns = j->shifts.count > 0 ? j->shifts.count : columns_of(&j->b);
  const bool complex_x = needs_complex_x(j, im);
  if (!j->x.owner) {
    return vector_create(NULL, complex_x ? complex_like(a->dtype) : a->dtype, j->cols.own, columns,
                         &j->x);
  }
  REQUIRE(columns_of(&j->x) == columns, "%s: x has %" PRId64 " columns, but the guess has %" PRId64,
          j->args->values[GUESS], columns, columns_of(&j->x));
  TRY(kr_solver_set_guess(j->solver, true));
  return complex_x ? vector_make_complex(&j->x) : KR_OK;
}

static kr_status set_up(job *j) {
  kr_sparse matrix;
  const double began = seconds_now();
  TRY(read_files(j, &matrix));
  const double read = seconds_now();
  j->summary.read_seconds = read - began;

  TRY(open_device(j, &matrix));
  TRY(make_matrix(j->context, &matrix, j->cols, &j->a));
  kr_file_destroy(j->file);
  j->file = NULL;
  TRY(describe_matrix(j));
  TRY(kr_solver_create(j->a, j->args->solver_options, &j->solver));
  TRY(j->summary.mixed ? kr_solver_set_options(j->solver, "precision=mixed") : KR_OK);
  TRY(give_hints(j->solver, j->args->values[NEAR_NULL], j->args->values[FIELDS], &j->how, j->cols));
  TRY(prepare_vectors(j));
  j->summary.solver = j->solver;
  j->summary.shifts = j->shifts.values;
  j->summary.setup_seconds = seconds_now() - read;
  return KR_OK;
}

static kr_status write_results(job *j) {
  summary *s = &j->summary;
  s->setup_seconds += s->report.setup_seconds;
  TRY(s->has_error ? known_solution_error(&j->x, j->cols, &s->error) : KR_OK);
  s->has_null_space = j->null_space.owner != NULL;
  s->output_path = j->args->values[OUTPUT];
  if (s->output_path) {
    TRY(write_rows(&j->x.array, s->output_path, s->report.message));
  }
  (j->args->values[JSON] ? print_summary_json : print_summary)(s);
  print_warnings(s);
  if (interruption() && !is_solved(&s->report)) {
    print_plain(
        stderr, s->output_path ? "Stopped by %s. To go on, add --x0 %s" : "Stopped by %s.%s",
        interruption(), s->output_path ? s->output_path : " With -o, x would have been kept.");
  }
  return KR_OK;
}

/* If memory ran out on the way, what was gained is still worth keeping. */
static kr_status give_up(job *j, kr_status status) {
  const kr_report *report = &j->summary.report;
  const char *path = j->args->values[OUTPUT];
  if (status == KR_OUT_OF_MEMORY && path && report->iterations > 0 && report->residual < 1 &&
      write_rows(&j->x.array, path, report->message) == KR_OK) {
    print_plain(stderr, "The best x, with a residual of %.2e, is in %s.", report->residual, path);
  }
  return FAIL(status, "%s: %s", j->args->operands[0], failure_message());
}

static bool keeps_history(const job *j) {
  return process_number() == 0 && (j->args->values[HISTORY] || j->args->values[PLOT]);
}

static kr_status write_history(job *j) {
  const char *table = j->args->values[HISTORY];
  const char *picture = j->args->values[PLOT];
  TRY(history_check(&j->history));
  TRY(table ? history_write(&j->history, columns_of(&j->x) > 1, table) : KR_OK);
  return picture ? plot_convergence(&j->history, &j->summary, j->args->operands[0], picture)
                 : KR_OK;
}

static kr_status solve(job *j) {
  TRY(read_flags(j));
  TRY(set_up(j));

  progress watcher;
  TRY(agree(progress_start(&watcher, keeps_history(j) ? &j->history : NULL, j->solver)));
  kr_report *report = &j->summary.report;
  const kr_status status =
      j->shifts.count > 0 ? kr_solver_solve_shifts(j->solver, j->shifts.count, j->shifts.values,
                                                   &j->b.array, &j->x.array, report)
                          : kr_solver_solve(j->solver, &j->b.array, &j->x.array, report);
  progress_finish(&watcher);
  if (status != KR_OK && status != KR_NOT_SOLVED) {
    return give_up(j, status);
  }
  TRY(write_results(j));
  TRY(agree(keeps_history(j) ? write_history(j) : KR_OK));
  return status;
}

static kr_status run(const arguments *args) {
  job j = {.args = args};
  const kr_status status = agree(solve(&j));
  kr_buffer_destroy(j.b.owner);
  kr_buffer_destroy(j.x.owner);
  kr_buffer_destroy(j.null_space.owner);
  free(j.shifts.values);
  free(j.history.steps);
  kr_solver_destroy(j.solver);
  kr_operator_destroy(j.a);
  kr_context_destroy(j.context);
  kr_file_destroy(j.file);
  return status;
}

const command solve_command = {
    .name = "solve",
    .usage = "A.mtx [b.mtx] [FLAGS]",
    .summary = "Solve A x = b, or find its least-squares solution",
    .details =
        "Files are Matrix Market, Harwell-Boeing, Rutherford-Boeing or plain tables. They may be\n"
        "compressed, or a NAME.tar.gz of the SuiteSparse Collection; - is standard input.\n\n"
        "Without b, it takes the one that came with A. If there is none, it solves for b = A x*\n"
        "with x*_i = 1 + sin(i^2), and reports the error too. A b with several columns is several\n"
        "right-hand sides. An A that is not square is solved by least squares.\n\n"
        "Ctrl-C or SIGTERM stops the solve and writes the best x, from which --x0 goes on.\n\n"
        "Exit status: 0 solved, 1 not solved (the best x is still written), 2 bad usage or\n"
        "input, 3 the machine failed.\n",
    .examples = {"A.mtx b.mtx -o x.mtx --plot convergence.svg",
                 "H.mtx.gz --shift 0.5 --rtol 1e-12 --device cuda --json",
                 "K.mtx --precond ldl   # also gives the inertia", "laplacian.mtx b.mtx --pinv",
                 "H.mtx b.mtx --shifts 0.1,0.2,0.3+0.01i -o x.mtx"},
    .min_operands = 1,
    .max_operands = 2,
    .flags = {[OUTPUT] = {"-o", "FILE", "write x there"},
              [JSON] = {"--json", NULL, "print the results as one JSON object"},
              [GUESS] = {"--x0", "FILE", "start from this guess"},
              [DEVICE] = {"--device", "auto|cpu|cuda[:N]",
                          "auto takes a GPU for a large matrix, if there is one"},
              [THREADS] = {"--threads", "N", "the most CPU threads (default: OpenMP's)"},
              [PRECISION] = {"--precision", "double|single|mixed",
                             "mixed iterates in single, and refines and checks x in double"},
              [HISTORY] = {"--history", "FILE.csv",
                           "write the estimated residual of each iteration there"},
              [PLOT] = {"--plot", "FILE.svg", "draw that history there"},
              [ZERO_BASED] = ZERO_BASED_FLAG,
              [DECIMAL] = DECIMAL_FLAG,
              [SHIFTS] = {"--shifts", "S1,S2,...",
                          "solve (A - S I) x = b for each; x has a column for each"},
              [NULL_SPACE] = {"--null-space", "FILE|constant",
                              "take the span of these columns out of b and x"},
              [NEAR_NULL] = {"--near-null", "FILE",
                             "columns that A nearly annihilates, for multigrid"},
              [FIELDS] = {"--fields", "FILE",
                          "0 or 1 for each unknown: the two blocks of a saddle point"}},
    .takes_solver_options = true,
    .run = run,
};
