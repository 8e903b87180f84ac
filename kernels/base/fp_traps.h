/* Krait lets NaNs and infinities propagate, and detects them afterward. That would kill a program
   that traps floating-point exceptions, as many Fortran programs do. */
#ifndef KRAIT_KERNELS_BASE_FP_TRAPS_H
#define KRAIT_KERNELS_BASE_FP_TRAPS_H
#include <fenv.h>

static inline fenv_t kr_hold_traps(void) {
  fenv_t callers;
  feholdexcept(&callers);
  return callers;
}

static inline void kr_restore_traps(const fenv_t *callers) {
  fesetenv(callers);
}

/* Disables this thread's traps until the enclosing block ends, then restores traps and flags. */
#define KR_WITHOUT_TRAPS \
  __attribute__((cleanup(kr_restore_traps), unused)) const fenv_t callers_ = kr_hold_traps()

static inline femode_t kr_own_modes(void) {
  femode_t own;
  fegetmode(&own);
  return own;
}

static inline void kr_restore_modes(const femode_t *own) {
  fesetmode(own);
}

/* This thread's rounding mode, with traps off: enabling a trap would fire on any stale x87 flag. */
static inline femode_t kr_modes_for_workers(void) {
  if (fegetexcept() == 0) {
    return kr_own_modes();
  }
  KR_WITHOUT_TRAPS;
  return kr_own_modes();
}

/* Gives a worker the modes from kr_modes_for_workers until the enclosing block ends, so that
   results do not depend on which thread computes them. */
#define KR_WITH_MODES(others)                                                              \
  __attribute__((cleanup(kr_restore_modes), unused)) const femode_t own_ = kr_own_modes(); \
  fesetmode(others)

#endif
