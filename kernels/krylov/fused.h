/* MINRES or CG as one loop, which the host can drive or a device can run by itself:

     the product pass, kr_loop_take_step, kr_loop_swap, the second pass, kr_loop_prepare_step

   The functions take the kind apart from the state, so that a kernel can have it as a constant. */
#ifndef KRAIT_KERNELS_KRYLOV_FUSED_H
#define KRAIT_KERNELS_KRYLOV_FUSED_H

#include "kernels/krylov/cg.h"
#include "kernels/krylov/minres.h"

typedef enum kr_loop_kind { KR_LOOP_MINRES, KR_LOOP_CG } kr_loop_kind;

typedef struct kr_loop {
  kr_loop_kind kind;
  kr_course course;
  union {
    kr_minres minres;
    kr_cg cg;
  };
} kr_loop;

KR_INLINE void kr_loop_take_step(kr_loop_kind kind, kr_loop *s, kr_sums sums) {
  s->course.product_passes++;
  if (kind == KR_LOOP_CG) {
    kr_cg_take_step(&s->cg, &s->course, sums);
  } else {
    kr_minres_take_step(&s->minres, &s->course, sums);
  }
}

KR_INLINE void kr_loop_swap(kr_loop_kind kind, kr_loop_vectors *v) {
  if (kind == KR_LOOP_MINRES) {
    kr_lanczos_swap(&v->lanczos);
    kr_swap(&v->w_old, &v->w_older);
  }
}

KR_INLINE void kr_loop_prepare_step(kr_loop_kind kind, kr_loop *s, double r_dot_z) {
  if (kind == KR_LOOP_CG) {
    kr_cg_take_rho(&s->cg, &s->course, r_dot_z);
  } else {
    kr_minres_rotate(&s->minres, &s->course, r_dot_z);
  }
}

enum {
  KR_MAX_BURST = 1024, /* iterations that a device runs before the host looks at them */
  KR_MAX_ABREAST = 8,  /* loops in one launch */
  /* A device counts rows in 32 bits, which spares it registers. The host drives longer loops. */
  KR_MAX_LOOP_LENGTH = 2000000000
};

/* What a loop on the device leaves for the host. */
typedef struct kr_loop_log {
  kr_loop state;
  kr_record records[KR_MAX_BURST]; /* of the burst's iterations */
} kr_loop_log;

typedef struct kr_loop_order {
  kr_loop_vectors vectors;
  const kr_loop *state; /* on the host */
  kr_loop_log *log;     /* on the device */
} kr_loop_order;

/* Steps for a device to enqueue. They do nothing to a loop that has stopped.

   Where the caller applies A, `steps` is 1. Where it applies M^-1, `steps` is 1 and ends before the
   last sum; a launch with `steps` 0 then makes that sum. Several loops run side by side only if
   they share a matrix that has no long rows, and the caller applies nothing. */
typedef struct kr_loop_launch {
  int steps;
  bool starts_burst; /* from each order's state, and otherwise from its log's */
  int count;
  kr_loop_order orders[KR_MAX_ABREAST];
} kr_loop_launch;

#endif
