/* The solver's options, as values. */
#ifndef KRAIT_SOLVERS_OPTIONS_SETTINGS_H
#define KRAIT_SOLVERS_OPTIONS_SETTINGS_H

#include "kernels/base/dtype.h"
#include "solvers/options/precond_options.h"

/* In the order of the choices in the table of options. */
enum { KR_REDUCTIONS_AUTO, KR_REDUCTIONS_TWO, KR_REDUCTIONS_ONE, KR_REDUCTIONS_OVERLAPPED };
enum { KR_PRECISION_AUTO, KR_PRECISION_DOUBLE, KR_PRECISION_SINGLE, KR_PRECISION_MIXED };
enum { KR_CONVERGENCE_CHECKED, KR_CONVERGENCE_RESIDUAL };
enum { KR_REFRESH_AUTO, KR_REFRESH_ALWAYS, KR_REFRESH_NEVER };

typedef struct kr_settings {
  int method;
  kr_precond_options precond;
  int refresh, precision;
  double memory_limit;
  double rtol, atol;
  bool is_rtol_given;
  double error_tolerance; /* negative for the default */
  int convergence;
  int64_t max_iterations;
  kr_complex shift;
  int guess, pinv;
  double damping;
  int64_t restart, burst, check_interval;
  double monitor_interval;
  int reductions;
} kr_settings;

kr_settings kr_default_settings(kr_dtype dtype, int64_t rows);

/* Applies an option string; after a failure, the settings are as they were. */
kr_status kr_settings_parse(const char *options, kr_settings *settings);

#endif
