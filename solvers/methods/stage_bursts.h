/* The loop of BiCGStab, SQMR and GMRES. Where the back end can run their stages (kernels/krylov/
   stages.h), the host enqueues a burst of those with the callbacks between them, and only then
   waits.
 */
#ifndef KRAIT_SOLVERS_METHODS_STAGE_BURSTS_H
#define KRAIT_SOLVERS_METHODS_STAGE_BURSTS_H

#include "solvers/methods/batch.h"
#include "solvers/methods/run.h"

/* What the host enqueues around a stage, where the device cannot do it. Each may be null. Once the
   run has stopped, these calls only recompute what their outputs hold, or overwrite scratch. */
typedef struct kr_stage_calls {
  const void *from; /* before it, the product of A with this */
  const void *r;    /* after it, z = M^-1 r */
  void *z;
} kr_stage_calls;

typedef struct kr_stages {
  kr_stage_kind kind;
  int64_t state_bytes;
  int per_iteration;
  kr_status (*step)(kr_run *run); /* on the host */

  /* Longer vectors stream faster through separate kernels, which gain more than their waits lose.
   */
  int64_t longest;

  /* For the stage so many after the next. */
  kr_stage_calls (*calls_of)(const kr_run *run, int64_t ahead);
  bool copies_to_rhs; /* it gives the run's `rhs` as the `copy` of a kr_stage_launch */

  /* Optional: the most iterations until the host has work to do, and what follows each burst. */
  int64_t (*iterations_left)(const kr_run *run);
  kr_status (*after_burst)(kr_run *run);
} kr_stages;

/* A run's log follows its state, both on the host and on the device. */
static inline kr_needs kr_needs_for_stages(int64_t vectors, int64_t state_bytes) {
  const int64_t bytes = state_bytes + (int64_t)sizeof(kr_stage_log);
  return (kr_needs){vectors, bytes, state_bytes <= KR_MAX_STAGE_STATE ? bytes : 0};
}

/* The `advance` of such a method. */
kr_status kr_advance_by_stages(kr_batch batch, const kr_stages *stages);

#endif
