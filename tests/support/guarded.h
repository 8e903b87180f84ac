/* A stand-in for a GPU. Its memory faults at any touch from outside its own entries, and is full of
   NaNs when new. It takes the GPU's matrix layout, which it multiplies with plain sequential loops,
   reads a row function's terms in its place, and runs MINRES and CG in bursts. The rest of its
   arithmetic is the CPU's. */
#ifndef KRAIT_TESTS_SUPPORT_GUARDED_H
#define KRAIT_TESTS_SUPPORT_GUARDED_H

#include "kernels/backend.h"

extern const kr_backend guarded_backend;

/* If set, these see each array kernel or contraction before it runs. */
extern kr_status (*guarded_inspector)(const kr_array_kernel *kernel);
extern kr_status (*guarded_contraction_inspector)(const kr_contraction *contraction);

#endif
