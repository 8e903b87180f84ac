/* Fused MINRES or CG, which the host can drive or a device can run by itself. An iteration is:

     the product pass, kr_fused_take_step, kr_fused_swap, the second pass, kr_fused_prepare_step

   The kind is a separate argument, so that a kernel can have it as a compile-time constant. */
#ifndef KRAIT_KERNELS_KRYLOV_FUSED_H
#define KRAIT_KERNELS_KRYLOV_FUSED_H

#include "kernels/krylov/cg.h"
#include "kernels/krylov/minres.h"

typedef enum kr_fused_kind { KR_FUSED_MINRES, KR_FUSED_CG } kr_fused_kind;

typedef struct kr_fused {
  kr_fused_kind kind;
  kr_fused_state common;
  union {
    kr_minres minres;
    kr_cg cg;
  };
} kr_fused;

KR_INLINE void kr_fused_take_step(kr_fused_kind kind, kr_fused *s, kr_sums sums) {
  s->common.product_passes++;
  if (kind == KR_FUSED_CG) {
    kr_cg_take_step(&s->cg, &s->common, sums);
  } else {
    kr_minres_take_step(&s->minres, &s->common, sums);
  }
}

KR_INLINE void kr_fused_swap(kr_fused_kind kind, kr_fused_vectors *v) {
  if (kind == KR_FUSED_MINRES) {
    kr_lanczos_swap(&v->lanczos);
    kr_swap(&v->w_old, &v->w_older);
  }
}

KR_INLINE void kr_fused_prepare_step(kr_fused_kind kind, kr_fused *s, double r_dot_z) {
  if (kind == KR_FUSED_CG) {
    kr_cg_take_rho(&s->cg, &s->common, r_dot_z);
  } else {
    kr_minres_rotate(&s->minres, &s->common, r_dot_z);
  }
}

enum {
  KR_MAX_BURST = 1024,   /* iterations that a device runs before the host looks at them */
  KR_MAX_CONCURRENT = 8, /* solves in one launch */
  /* A device counts rows in 32 bits, which spares it registers. The host drives longer vectors. */
  KR_MAX_FUSED_LENGTH = 2000000000
};

/* What a burst on the device leaves for the host. */
typedef struct kr_fused_log {
  kr_fused state;
  kr_record records[KR_MAX_BURST]; /* of the burst's iterations */
} kr_fused_log;

typedef struct kr_fused_job {
  kr_fused_vectors vectors;
  const kr_fused *state; /* on the host */
  kr_fused_log *log;     /* on the device */
} kr_fused_job;

/* Iterations for a device to enqueue. They do nothing to a job that has stopped.

   Where the caller applies A, `steps` is 1. Where it applies M^-1, `steps` is 1 and ends before the
   last sum; a launch with `steps` 0 then makes that sum. Several jobs run concurrently only if they
   share a matrix that has no long rows, and the caller applies nothing. */
typedef struct kr_fused_launch {
  int steps;
  bool starts_burst; /* start from each job's `state`, not from the state in its log */
  int count;
  kr_fused_job jobs[KR_MAX_CONCURRENT];
} kr_fused_launch;

#endif
