/* krait eigs */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/command.h"
#include "cli/json.h"
#include "cli/machine.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/stopwatch.h"
#include "cli/text.h"
#include "cli/vectors.h"

enum { COUNT, MASS, OUTPUT, JSON, DEVICE, THREADS, PRECISION, MASS_VARIABLE, READING };
enum { DEFAULT_COUNT = 6 }; /* as in SciPy and MATLAB */

typedef struct matrix {
  kr_file *file;
  kr_sparse entries;
  vector complex_values; /* if they had to be converted */
  kr_operator *op;
} matrix;

typedef struct eigenproblem {
  const arguments *args;
  double count;
  int threads;
  bool is_single;
  reading how;

  extent rows;
  matrix a, mass;
  kr_context *context;
  kr_eigensolver *solver;
  vector values, vectors;
  kr_report report;
  double read_seconds, setup_seconds;
} eigenproblem;

static kr_status read_flags(eigenproblem *e) {
  const char *const *values = e->args->values;
  const char *precision = values[PRECISION] ? values[PRECISION] : "double";
  e->is_single = strcmp(precision, "single") == 0;
  REQUIRE(e->is_single || strcmp(precision, "double") == 0,
          "--precision is '%s'; it must be double or single", precision);
  TRY(parse_real("--count", values[COUNT], &e->count));
  REQUIRE(!values[COUNT] || (e->count >= 1 && e->count == floor(e->count)),
          "--count is '%s'; it must be a whole number, at least 1", values[COUNT]);
  TRY(take_threads(values[THREADS], &e->threads));
  TRY(choose_reading(values + READING, e->is_single, e->threads, &e->how));

  const char *const inputs[] = {e->args->operands[0], values[MASS]};
  TRY(check_standard_input(inputs, 2));
  TRY(refuse_standard_output(values[OUTPUT]));
  return process_number() == 0 ? check_array_output(values[OUTPUT], inputs, 2) : KR_OK;
}

static kr_status read_a(eigenproblem *e) {
  const char *path = e->args->operands[0];
  kr_file_info info;
  const reading how = reading_for(e->how, "matrix", e->args->values[READING + READ_VARIABLE], NULL);
  TRY(read_input(path, &how, NULL, &e->a.file, &info));
  e->rows = (extent){info.first_row, info.rows, info.total_rows};
  REQUIRE(info.cols == info.total_rows,
          "%s: it is %" PRId64 "x%" PRId64 ", but only a square matrix has eigenvalues", path,
          info.total_rows, info.cols);
  e->count = e->count > 0 ? e->count : fmin(DEFAULT_COUNT, (double)info.cols);
  REQUIRE(e->count <= (double)info.cols, "%s: --count is %s, but it has only %" PRId64 " rows",
          path, e->args->values[COUNT], info.cols);
  return kr_file_sparse(e->a.file, &e->a.entries);
}

static kr_status read_mass(eigenproblem *e, const char *path) {
  kr_file_info info;
  const reading how = reading_for(e->how, "mass", e->args->values[MASS_VARIABLE], NULL);
  TRY(read_input(path, &how, &e->rows, &e->mass.file, &info));
  REQUIRE(info.total_rows == e->rows.total && info.cols == e->rows.total,
          "%s: it is %" PRId64 "x%" PRId64 ", but the mass must be %" PRId64 "x%" PRId64 " like A",
          path, info.total_rows, info.cols, e->rows.total, e->rows.total);
  TRY(kr_file_sparse(e->mass.file, &e->mass.entries));

  kr_array *values = &e->a.entries.values;
  vector *converted = &e->a.complex_values;
  if (is_complex(e->mass.entries.values.dtype) && !is_complex(values->dtype)) {
    TRY(kr_array_convert(values, NULL, complex_like(values->dtype), KR_C_ORDER, &converted->array,
                         &converted->owner));
    *values = converted->array;
  }
  return KR_OK;
}

static void release_entries(matrix *m) {
  kr_file_destroy(m->file);
  kr_buffer_destroy(m->complex_values.owner);
  *m = (matrix){.op = m->op};
}

static kr_status set_up(eigenproblem *e) {
  const char *const *flags = e->args->values;
  const double began = seconds_now();
  TRY(read_a(e));
  TRY(flags[MASS] ? read_mass(e, flags[MASS]) : KR_OK);
  e->read_seconds = seconds_now() - began;

  const kr_dtype dtype = e->a.entries.values.dtype;
  const int64_t count = (int64_t)e->count;
  TRY(open_device(flags[DEVICE], &e->a.entries, e->threads, &(device_choice){0}, &e->context));
  TRY(make_matrix(e->context, &e->a.entries, e->rows, &e->a.op));
  TRY(flags[MASS] ? make_matrix(e->context, &e->mass.entries, e->rows, &e->mass.op) : KR_OK);
  release_entries(&e->a);
  release_entries(&e->mass);
  TRY(kr_eigensolver_create(e->a.op, e->mass.op, e->args->solver_options, &e->solver));
  TRY(vector_create(NULL, e->is_single ? KR_F32 : KR_F64, count, 1, &e->values));
  TRY(flags[OUTPUT] ? vector_create(NULL, dtype, e->rows.own, count, &e->vectors) : KR_OK);
  e->setup_seconds = seconds_now() - began - e->read_seconds;
  return KR_OK;
}

static void print_json(const eigenproblem *e) {
  const kr_report *report = &e->report;
  json_object object = {0};
  json_text(&object, "status", kr_outcome_name(report->outcome));
  json_text(&object, "message", report->message);
  json_key(&object, "eigenvalues");
  putchar('[');
  for (int64_t k = 0; k < report->columns; k++) {
    printf("%s", k == 0 ? "" : ", ");
    json_number(creal(element(&e->values.array, k)));
  }
  putchar(']');
  json_real(&object, "residual", report->residual);
  json_key(&object, "proved");
  printf(report->is_proved ? "true" : "false");
  json_integer(&object, "iterations", report->iterations);
  json_integer(&object, "products", report->products);
  json_text(&object, "method", report->method);
  json_text(&object, "precond", report->precond);
  json_text(&object, "device", kr_context_device(e->context));
  json_integer(&object, "ranks", process_count());
  json_text(&object, "precision", e->is_single ? "single" : "double");
  json_integer(&object, "rows", e->rows.total);
  json_real(&object, "read_seconds", e->read_seconds);
  json_real(&object, "setup_seconds", e->setup_seconds);
  json_real(&object, "solve_seconds", report->solve_seconds);
  json_close(&object);
  putchar('\n');
}

static void print_table(const eigenproblem *e, bool is_solved) {
  const kr_report *report = &e->report;
  const char *path = e->args->values[OUTPUT];
  if (is_solved) {
    printf("Found %s eigenvalue%s in %s iteration%s%s.\n", grouped(report->columns).s,
           report->columns == 1 ? "" : "s", grouped(report->iterations).s,
           report->iterations == 1 ? "" : "s",
           report->outcome == KR_SOLVED_TO_ROUNDING ? ", as well as rounding allows" : "");
  } else {
    printf("Not solved: %s.\n", report->message);
  }
  if (report->residual != 0) {
    printf("  residual  %.2e  the largest relative one, recomputed\n", report->residual);
  }
  const char *clause = strstr(report->message, "; ");
  if (is_solved && clause && strstr(clause, "from zero")) {
    printf("  zeros     %.*s\n", (int)strcspn(clause + 2, ";"), clause + 2);
  }
  if (report->is_proved) {
    printf("  inertia   shows that none was missed\n");
  }
  printf("  method    %s, preconditioner %s, on %s", report->method, report->precond,
         kr_context_device(e->context));
  printf(process_count() > 1 ? ", over %d ranks\n" : "\n", process_count());
  printf("  time      read %s, set-up %s, solve %s\n", duration(e->read_seconds).s,
         duration(e->setup_seconds).s, duration(report->solve_seconds).s);
  if (path) {
    print_plain(stdout, "  vectors   %s", path);
  }
  putchar('\n');
  for (int64_t k = 0; k < report->columns; k++) {
    printf("  %8" PRId64 "  % .*e\n", k + 1, e->is_single ? 6 : 14,
           creal(element(&e->values.array, k)));
  }
}

static kr_status find(eigenproblem *e) {
  TRY(read_flags(e));
  TRY(set_up(e));
  progress bar = {.first_residual = 1};
  progress_start(&bar);
  TRY(agree(kr_eigensolver_set_monitor(e->solver, progress_monitor, &bar)));
  const kr_status status =
      kr_eigensolver_solve(e->solver, &e->values.array, array_or_null(&e->vectors), &e->report);
  progress_finish(&bar);
  if (status != KR_OK && status != KR_NOT_SOLVED) {
    return FAIL(status, "%s: %s", e->args->operands[0], failure_message());
  }

  const char *path = e->args->values[OUTPUT];
  TRY(path ? write_rows(&e->vectors.array, path, e->report.message) : KR_OK);
  if (e->args->values[JSON]) {
    print_json(e);
  } else {
    print_table(e, status == KR_OK);
  }
  return status;
}

static kr_status run(const arguments *args) {
  eigenproblem e = {.args = args};
  const kr_status status = agree(find(&e));
  kr_buffer_destroy(e.values.owner);
  kr_buffer_destroy(e.vectors.owner);
  release_entries(&e.a);
  release_entries(&e.mass);
  kr_eigensolver_destroy(e.solver);
  kr_operator_destroy(e.a.op);
  kr_operator_destroy(e.mass.op);
  kr_context_destroy(e.context);
  return status;
}

const command eigs_command = {
    .name = "eigs",
    .usage = "A.mtx [FLAGS]",
    .summary = "Find a few eigenpairs of a Hermitian matrix: A x = lambda B x",
    .details =
        "It reads the same files as solve. The eigenvalues come in ascending order, each as often\n"
        "as it occurs. The vectors have X^H B X = I, where B is the identity unless --mass gives "
        "it.\n\n"
        "Exit status: 0 found, 1 not all found (the best pairs are still written), 2 bad usage or\n"
        "input, 3 the machine failed.\n",
    .examples = {"H.mtx --count 10 -o states.mtx", "K.mtx --mass M.mtx --count 20 --json",
                 "H.mtx --count 4 --which nearest --target 0.5"},
    .min_operands = 1,
    .max_operands = 1,
    .flags = {[COUNT] = {"--count", "K", "how many pairs (default: 6)"},
              [MASS] = {"--mass", "FILE", "B, which must be positive definite"},
              [OUTPUT] = {"-o", "FILE", "write the vectors there, one in each column"},
              [JSON] = {"--json", NULL, "print the results as one JSON object"},
              [DEVICE] = {"--device", "auto|cpu|cuda[:N]",
                          "auto takes a GPU, if there is one, for a large matrix"},
              [THREADS] = THREADS_FLAG,
              [PRECISION] = {"--precision", "double|single", "of the files and of the work"},
              [MASS_VARIABLE] = {"--mass-variable", "NAME",
                                 "the mass matrix, in a file that has several"},
              READING_FLAGS(READING)},
    .options = {kr_eigen_option_at, kr_eigen_options_check},
    .run = run,
};
