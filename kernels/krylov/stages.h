/* BiCGStab, SQMR and GMRES with their scalars on the device.

   Each method's iteration is written once, in an .inc file beside this one, as *stages*: the work
   between two calls of an operator. It is C that is also C++, against the kr_run and the vector
   operations of solvers/methods/run.h. A device compiles it against those of device_run.inc, and
   all its threads then run the same scalar code. */
#ifndef KRAIT_KERNELS_KRYLOV_STAGES_H
#define KRAIT_KERNELS_KRYLOV_STAGES_H

#include "kernels/krylov/fused.h"
#include "kernels/ops/sweep.h"

typedef enum kr_stage_kind { KR_STAGES_BICGSTAB, KR_STAGES_SQMR, KR_STAGES_GMRES } kr_stage_kind;

/* The most that a method's state may take, which has to fit a GPU's shared memory. */
enum { KR_MAX_STAGE_STATE = 40 << 10 };

/* GMRES's triangles are packed by columns: this many entries come before column j. */
KR_INLINE int64_t kr_packed(int64_t j) {
  return j * (j + 1) / 2;
}

/* The members of a kr_run that a stage changes, and each iteration's estimate. */
typedef struct kr_stage_log {
  const void *from;
  double norm;
  int64_t iterations;
  kr_stop stop;
  double estimates[KR_MAX_BURST + 1]; /* BiCGStab may also stop halfway through one more */
} kr_stage_log;

typedef struct kr_stage_launch {
  kr_stage_kind kind;
  int stages; /* or fewer, if the run stops */

  /* As in kr_run. */
  kr_space space;
  kr_complex shift;
  double scale, target, next_target;
  kr_pairing pairing;
  int64_t first_iteration, last_iteration; /* the first is the burst's */
  void *d;

  const kr_matrix *matrix; /* or null, if the caller puts A `from` in `product` before a stage */
  void *product;
  bool is_preconditioned;
  const void *weights; /* M^-1; or null, if the caller applies any M^-1 after a stage */
  void *copy;          /* optional: it gets each vector for the caller, so the address is fixed */

  /* The method's own struct, and any arrays after it. They are a multiple of 16 bytes. */
  void *state;
  int64_t state_bytes;
  kr_stage_log *log;
} kr_stage_launch;

#endif
