/* krait solve */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/job.h"
#include "cli/machine.h"
#include "cli/plot/plot.h"
#include "cli/stopwatch.h"
#include "cli/text.h"

/* With a monitor, a CPU runs one iteration at a time unless `burst` is set, as do some methods on a
   GPU. Bursts speed up a small system, where 32 iterations do not noticeably delay Ctrl-C. A GPU
   limits their duration by itself. */
static const char *default_options(const job *j, const kr_sparse *matrix) {
  const int64_t few_entries = 4000000;
  if (strcmp(j->summary.device, "cpu") != 0) {
    return "burst=1024";
  }
  return matrix->values.shape[0] <= few_entries ? "burst=32" : NULL;
}

/* A square matrix's rows may move among the processes, and the vectors then follow. */
static kr_status make_operator(job *j, const kr_sparse *matrix) {
  j->solved_cols = j->cols;
  if (j->rows.total != j->cols.total) {
    return make_matrix(j->context, matrix, j->cols, &j->a);
  }
  TRY(make_partitioned_matrix(j->context, matrix, j->block_size, &j->solved_cols, &j->a));
  vector *const all[] = {&j->b, &j->x, &j->null_space, &j->near_null, &j->coordinates, &j->fields};
  for (size_t k = 0; k < sizeof all / sizeof(vector *); k++) {
    TRY(reorder(false, &all[k]->array, &all[k]->owner));
  }
  return KR_OK;
}

static kr_status make_solver(job *j, const kr_sparse *matrix) {
  j->summary.device = kr_context_device(j->context);
  TRY(make_operator(j, matrix));
  TRY(kr_solver_create(j->a, default_options(j, matrix), &j->solver));
  TRY(kr_solver_set_options(j->solver, j->args->solver_options));
  j->summary.solver = j->solver;
  TRY(j->summary.mixed ? kr_solver_set_options(j->solver, "precision=mixed") : KR_OK);
  TRY(kr_solver_set_guess(j->solver, j->args->values[GUESS] != NULL));
  const kr_hints hints = {.near_null = array_or_null(&j->near_null),
                          .fields = array_or_null(&j->fields),
                          .coordinates = array_or_null(&j->coordinates)};
  TRY(kr_solver_set_hints(j->solver, &hints));
  return kr_solver_set_null_space(j->solver, array_or_null(&j->null_space));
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

  const kr_operator_info *a = &j->summary.matrix;
  const int64_t columns = j->shifts.count > 0 ? j->shifts.count : columns_of(&j->b);
  const bool complex_x = needs_complex_x(j, im);
  if (!j->x.owner) {
    return vector_create(NULL, complex_x ? complex_like(a->dtype) : a->dtype, j->solved_cols.own,
                         columns, &j->x);
  }
  REQUIRE(columns_of(&j->x) == columns, "%s: x has %" PRId64 " columns, but the guess has %" PRId64,
          j->args->values[GUESS], columns, columns_of(&j->x));
  return complex_x ? vector_make_complex(&j->x) : KR_OK;
}

static kr_status set_up(job *j) {
  kr_sparse matrix;
  const double began = seconds_now();
  TRY(read_files(j, &matrix));
  const double read = seconds_now();
  j->summary.read_seconds = read - began;

  TRY(open_device(j->args->values[DEVICE], &matrix, j->threads, &j->progress.choice, &j->context));
  TRY(make_solver(j, &matrix));
  kr_file_destroy(j->file);
  j->file = NULL;
  TRY(describe_matrix(j));
  TRY(prepare_vectors(j));
  j->summary.shifts = j->shifts.values;
  j->summary.setup_seconds = seconds_now() - read;
  return KR_OK;
}

static kr_status write_results(job *j) {
  summary *s = &j->summary;
  s->setup_seconds += s->report.setup_seconds;
  TRY(reorder(true, &j->x.array, &j->x.owner));
  TRY(renumber_message(s->report.message, sizeof s->report.message));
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

/* Reports a failed solve. If memory ran out after some progress, it still writes the best x. */
static kr_status give_up(job *j, kr_status status) {
  const kr_report *report = &j->summary.report;
  const char *path = j->args->values[OUTPUT];
  char message[1024];
  snprintf(message, sizeof message, "%s", failure_message());
  TRY(renumber_message(message, sizeof message));
  if (status == KR_OUT_OF_MEMORY && path && report->iterations > 0 && report->residual < 1 &&
      reorder(true, &j->x.array, &j->x.owner) == KR_OK &&
      write_rows(&j->x.array, path, report->message) == KR_OK) {
    print_plain(stderr, "The best x, with a residual of %.2e, is in %s.", report->residual, path);
  }
  return FAIL(status, "%s: %s", j->args->operands[0], message);
}

static bool keeps_history(const job *j) {
  return process_number() == 0 && (j->args->values[HISTORY] || j->args->values[PLOT]);
}

static kr_status write_history(job *j) {
  const char *table = j->args->values[HISTORY];
  const char *picture = j->args->values[PLOT];
  if (j->history.ran_out_of_memory) {
    return FAIL(KR_OUT_OF_MEMORY, "out of memory for the history");
  }
  TRY(table ? history_write(&j->history, columns_of(&j->x) > 1, table) : KR_OK);
  return picture ? plot_convergence(&j->history, &j->summary, j->args->operands[0], picture)
                 : KR_OK;
}

static kr_status iterate(job *j) {
  j->history.count = 0;
  j->progress.history = keeps_history(j) ? &j->history : NULL;
  progress_start(&j->progress);
  TRY(agree(kr_solver_set_monitor(j->solver, progress_monitor, &j->progress)));
  kr_report *report = &j->summary.report;
  const kr_status status =
      j->shifts.count > 0 ? kr_solver_solve_shifts(j->solver, j->shifts.count, j->shifts.values,
                                                   &j->b.array, &j->x.array, report)
                          : kr_solver_solve(j->solver, &j->b.array, &j->x.array, report);
  progress_finish(&j->progress);
  return status;
}

/* All the time so far counts as set-up. */
static kr_status move_to_gpu(job *j) {
  const double began = seconds_now();
  kr_solver_destroy(j->solver);
  kr_context_destroy(j->context);
  kr_operator *on_cpu = j->a;
  j->solver = NULL;
  j->a = NULL;
  j->context = j->progress.gpu;
  j->progress.gpu = NULL;
  fprintf(stderr, "This will take many iterations, so it starts again on %s.\n",
          kr_context_device(j->context));

  kr_sparse entries;
  kr_status status = kr_operator_get_entries(on_cpu, &entries);
  status = status ? status : make_solver(j, &entries);
  kr_operator_destroy(on_cpu);
  const kr_report *so_far = &j->summary.report;
  j->summary.setup_seconds += so_far->setup_seconds + so_far->solve_seconds + seconds_now() - began;
  return status;
}

static kr_status solve(job *j) {
  TRY(read_flags(j));
  TRY(set_up(j));
  kr_status status = iterate(j);
  if (status == KR_NOT_SOLVED && j->progress.gpu && !interruption()) {
    TRY(move_to_gpu(j));
    status = iterate(j);
  }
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
  kr_buffer_destroy(j.near_null.owner);
  kr_buffer_destroy(j.coordinates.owner);
  kr_buffer_destroy(j.fields.owner);
  free(j.shifts.values);
  free(j.history.steps);
  kr_solver_destroy(j.solver);
  kr_operator_destroy(j.a);
  kr_context_destroy(j.context);
  kr_context_destroy(j.progress.gpu);
  kr_file_destroy(j.file);
  return status;
}

const command solve_command = {
    .name = "solve",
    .usage = "A.mtx [b.mtx] [FLAGS]",
    .summary = "Solve A x = b, or find its least-squares solution",
    .details =
        "Files are Matrix Market, Harwell-Boeing, Rutherford-Boeing, plain tables, or those of\n"
        "NumPy, SciPy, MATLAB, Octave, PETSc and hypre. They may be compressed, or a NAME.tar.gz\n"
        "of the SuiteSparse Collection; - is standard input.\n\n"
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
                          "auto takes a GPU, if there is one, for a large or long solve"},
              [THREADS] = THREADS_FLAG,
              [PRECISION] = {"--precision", "double|single|mixed",
                             "mixed iterates in single, and refines and checks x in double"},
              [HISTORY] = {"--history", "FILE.csv",
                           "write the estimated residual of each iteration there"},
              [PLOT] = {"--plot", "FILE.svg", "draw that history there"},
              [RHS_VARIABLE] = RHS_VARIABLE_FLAG,
              READING_FLAGS(READING),
              [SHIFTS] = {"--shifts", "S1,S2,...",
                          "solve (A - S I) x = b for each; x has a column for each, and b may"},
              [NULL_SPACE] = {"--null-space", "FILE|constant",
                              "take the span of these columns out of b and x"},
              [NEAR_NULL] = {"--near-null", "FILE",
                             "columns that A nearly annihilates, for multigrid"},
              [COORDINATES] = {"--coordinates", "FILE",
                               "a row for each node of the mesh, for multigrid in elasticity"},
              [FIELDS] = {"--fields", "FILE",
                          "0 or 1 for each unknown: the two blocks of a saddle point"}},
    .options = {kr_option_at, kr_options_check},
    .run = run,
};
