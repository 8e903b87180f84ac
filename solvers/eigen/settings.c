#include "solvers/eigen/settings.h"

#include "kernels/base/error.h"
#include "krait/eigen.h"
#include "linalg/text/options.h"

#define OPTION(type, field, ...) \
  { {#field, __VA_ARGS__}, KR_OPTION_##type, offsetof(kr_eigen_settings, field) }
#define CHOICE(NAME, name) "|" #name

static const kr_option_field table[] = {
    OPTION(CHOICE, which, "lowest|highest|nearest", "lowest, or nearest if there is a target",
           "the end of the spectrum, or the eigenvalues nearest the target"),
    OPTION(COMPLEX, target, "S", "0",
           "for nearest; at an end, the preconditioner is made for A - S B"),
    OPTION(CHOICE, method, "auto|lanczos|lobpcg|shift_invert", "auto",
           "auto starts cheaply, and moves on when that will pay"),
    OPTION(CHOICE, precond, "auto" KR_PRECONDS(CHOICE), "auto",
           "lobpcg's preconditioner; naming one selects lobpcg"),
    OPTION(TOLERANCE, rtol, "R", "1e-8, or 1e-5 in single precision",
           "|A x - lambda B x| <= R |lambda B x|"),
    OPTION(COUNT, max_iterations, "N", "100000", "give up after N iterations"),
    OPTION(COUNT, basis_size, "N", "twice the count, and 20 more",
           "the Lanczos vectors that are kept"),
    OPTION(TOLERANCE, monitor_interval, "SECONDS", "0, for each iteration",
           "the least time between two calls of a program's monitor"),
    OPTION(BYTES, memory_limit, "BYTES", "for auto, 4G or 40 times the matrix",
           "for factors or a preconditioner, as in 500M or 8G"),
    {.option = {.name = NULL}},
};

kr_status kr_eigen_settings_parse(const char *options, kr_dtype dtype, kr_eigen_settings *out) {
  const kr_settings defaults = kr_default_settings(dtype, 0);
  kr_eigen_settings s = {
      .which = -1, .target = {NAN, 0}, .rtol = -1, .max_iterations = defaults.max_iterations};
  KR_TRY(kr_parse_options(options, table, &s));
  s.is_rtol_given = s.rtol >= 0;
  s.rtol = s.is_rtol_given ? s.rtol : defaults.rtol;
  s.is_target_given = !isnan(s.target.re);
  s.target.re = s.is_target_given ? s.target.re : 0;
  s.which = s.which >= 0 ? s.which : s.is_target_given ? KR_NEAREST : KR_LOWEST;

  KR_REQUIRE(s.target.im == 0,
             "the target is complex, but a Hermitian problem's eigenvalues are real");
  KR_REQUIRE(s.rtol < 1, "rtol is %g; it must be less than 1", s.rtol);
  KR_REQUIRE(
      s.which != KR_NEAREST || s.method == KR_EIGEN_AUTO || s.method == KR_EIGEN_SHIFT_INVERT,
      "lanczos and lobpcg find an end of the spectrum; which=nearest needs shift_invert");
  KR_REQUIRE(
      s.precond <= KR_PRECOND_NONE ||
          (s.which != KR_NEAREST && (s.method == KR_EIGEN_AUTO || s.method == KR_EIGEN_LOBPCG)),
      "only lobpcg takes a preconditioner, and only at an end of the spectrum");
  *out = s;
  return KR_OK;
}

const kr_option *kr_eigen_option_at(int index) {
  const int count = (int)(sizeof table / sizeof *table) - 1;
  return index >= 0 && index < count ? &table[index].option : NULL;
}

kr_status kr_eigen_options_check(const char *options) {
  kr_eigen_settings settings;
  return kr_prefix_error(__func__, kr_eigen_settings_parse(options, KR_F64, &settings));
}
