/* The eigensolver's options, as values. */
#ifndef KRAIT_SOLVERS_EIGEN_SETTINGS_H
#define KRAIT_SOLVERS_EIGEN_SETTINGS_H

#include "solvers/options/settings.h"

/* In the order of the choices in the table of options. */
enum { KR_LOWEST, KR_HIGHEST, KR_NEAREST };
enum { KR_EIGEN_AUTO, KR_EIGEN_LANCZOS, KR_EIGEN_LOBPCG, KR_EIGEN_SHIFT_INVERT };

typedef struct kr_eigen_settings {
  int which, method, precond;
  kr_complex target; /* real */
  double rtol, memory_limit, monitor_interval;
  bool is_rtol_given, is_target_given;
  int64_t max_iterations, basis_size;
} kr_eigen_settings;

kr_status kr_eigen_settings_parse(const char *options, kr_dtype dtype, kr_eigen_settings *out);

#endif
