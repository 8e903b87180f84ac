/* The operators of one system, as methods use them. */
#ifndef KRAIT_SOLVERS_METHODS_SYSTEM_H
#define KRAIT_SOLVERS_METHODS_SYSTEM_H

#include "linalg/operator/matvec.h"
#include "linalg/operator/vector.h"

/* Methods work on K = scale (A - shift I). */
typedef struct kr_system {
  kr_context *context;
  kr_space space, range; /* of x, and of b */
  kr_matvec a, adjoint;  /* the adjoint's `op` is null unless the method needs it */
  kr_matvec m;           /* M^-1; its `op` is null if there is no preconditioner */
  double complex shift;
  double damping;
  double scale;
  double m_scale;      /* in least squares, brings M^-1 to about unit size */
  kr_basis null_space; /* orthonormal, and often empty */
  bool is_projected;   /* A is P A P, where P projects off those vectors, which need not be null */
  void *projected;     /* work space for r projected off the null space, or null */
} kr_system;

/* -factor shift x, or no term at all for a shift of 0, with which A may be rectangular. */
static inline kr_term kr_shift_term(const kr_system *system, bool is_adjoint, double factor,
                                    const void *x) {
  const double complex shift = is_adjoint ? conj(system->shift) : system->shift;
  return kr_times(-factor * shift, shift != 0 ? x : NULL);
}

/* y = factor (A - shift I) x, or the same with the adjoint, and its norm. */
kr_status kr_system_apply(const kr_system *system, bool is_adjoint, double factor, const void *x,
                          void *y, double *norm);

static inline kr_status kr_remove_null_space(const kr_system *system, void *x) {
  return kr_basis_remove(system->context, &system->null_space, x);
}

/* z = M^-1 r. A good preconditioner magnifies the null space, so that is projected out afterwards,
   and also beforehand to keep M^-1 symmetric. A diagonal M needs neither, unless the system
   `is_projected`. */
kr_status kr_precondition(const kr_system *system, const void *r, void *z);

/* The diagonal of M^-1, if M is diagonal and a fused pass can apply it, or else null. */
static inline const void *kr_weights_of(const kr_system *system) {
  const kr_operator *m = system->m.op;
  return m && m->info.dtype == system->space.dtype && !system->is_projected ? m->weights : NULL;
}

/* Whether it has no preconditioner, or only such a diagonal. */
static inline bool kr_is_plain(const kr_system *system) {
  return !system->m.op || kr_weights_of(system);
}

#endif
