/* The build compiles this file once for each instruction set and dtype (KR_REAL, KR_COMPLEX), and
   names the table that results (KR_FRONTS). */

/* The entries are scaled, so complex arithmetic needs no care for infinities, and can be
   vectorised. */
#ifndef __clang__
#pragma GCC optimize("cx-limited-range")
#endif

#include <complex.h>
#include <string.h>

#include "kernels/base/random.h"
#include "kernels/base/sort.h"
#include "kernels/cpu/dense/libraries.h"
#include "kernels/cpu/simd.h"
#include "kernels/ops/front.h"
#include "kernels/ops/pivot_tests.h"

typedef KR_REAL real;

/* Each part uses those before it. */
// clang-format off
#include "kernels/cpu/pack.inc"
#include "kernels/cpu/fronts/scalar.inc"
#include "kernels/cpu/fronts/product.inc"
#include "kernels/cpu/fronts/storage.inc"
#include "kernels/cpu/fronts/extend_add.inc"
#include "kernels/cpu/fronts/schur_update.inc"
#include "kernels/cpu/fronts/pivoting.inc"
#include "kernels/cpu/fronts/partial_factor.inc"
#include "kernels/cpu/fronts/solve.inc"
// clang-format on

extern const kr_front_kernels KR_FRONTS;
const kr_front_kernels KR_FRONTS = {assemble,
                                    factor,
                                    pack_operands,
                                    contribute,
                                    store_factors,
                                    forward,
                                    backward,
                                    kr_acquire_serial_blas,
                                    kr_release_serial_blas};
