/* The results of `krait solve`, for a person or as JSON. */
#ifndef KRAIT_CLI_SUMMARY_H
#define KRAIT_CLI_SUMMARY_H

#include <krait/krait.h>
#include <stdbool.h>

typedef struct summary {
  kr_report report;
  const kr_solver *solver;  /* for the reports on its columns */
  const kr_complex *shifts; /* one for each column, or null */
  bool has_null_space;
  kr_operator_info matrix;
  const char *device;
  bool single, mixed;
  bool has_error; /* b came from the known solution */
  double error;
  double read_seconds, setup_seconds;
  const char *output_path; /* may be null */
} summary;

static inline bool is_solved(const kr_report *report) {
  return report->solved_columns == report->columns;
}

static inline kr_report report_on(const summary *s, int64_t column) {
  kr_report report = {0};
  (void)kr_solver_get_report(s->solver, column, &report);
  return report;
}

/* -1 is the last. */
static inline kr_attempt attempt_at(const summary *s, int64_t index) {
  kr_attempt attempt = {0};
  (void)kr_solver_get_attempt(s->solver, index, &attempt);
  return attempt;
}

static inline const char *precision_of_attempt(const kr_attempt *attempt) {
  return attempt->is_single ? "single" : "double";
}

static inline const char *precision_of(const summary *s) {
  return s->mixed ? "mixed" : s->single ? "single" : "double";
}

void print_summary(const summary *s);
void print_summary_json(const summary *s);

/* Says on standard error why a solved x may still not be the one that was wanted. */
void print_warnings(const summary *s);

#endif
