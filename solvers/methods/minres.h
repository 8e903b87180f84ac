/* The parts of MINRES that the pseudoinverse of minres_pinv.c is built from. */
#ifndef KRAIT_SOLVERS_METHODS_MINRES_H
#define KRAIT_SOLVERS_METHODS_MINRES_H

#include "solvers/methods/fused_run.h"

kr_needs kr_minres_needs(const kr_run *run);
kr_status kr_minres_start(kr_run *run);
kr_status kr_minres_advance(kr_batch batch);
kr_status kr_minres_finish(kr_run *run);

#endif
