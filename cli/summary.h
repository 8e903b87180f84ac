/* The results of `krait solve`, for a person or as JSON. */
#ifndef KRAIT_CLI_SUMMARY_H
#define KRAIT_CLI_SUMMARY_H

#include <krait/krait.h>
#include <stdbool.h>

typedef struct summary {
  kr_report report;
  kr_operator_info matrix;
  const char *device;
  bool single;
  bool has_error; /* b came from the known solution */
  double error;
  double read_seconds, setup_seconds;
  const char *output_path; /* may be null */
} summary;

void print_summary(const summary *s);
void print_summary_json(const summary *s);

#endif
