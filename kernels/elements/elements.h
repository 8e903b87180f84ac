/* Every function of operations.h for every dtype, with NumPy's meaning.

   A cast is two steps: kr_widen_T gives the widest type of T's kind exactly, and kr_from_W_U takes
   that, with one rounding, to U. The compiler makes one conversion of them. */
#ifndef KRAIT_KERNELS_ELEMENTS_ELEMENTS_H
#define KRAIT_KERNELS_ELEMENTS_ELEMENTS_H

#include "kernels/elements/half.h"
#include "kernels/elements/random.h"
#include "kernels/elements/states.h"

#define KR_IDENTITY(name)     \
  KR_ELEMENT T F(name)(T x) { \
    return x;                 \
  }

/* The widest of each kind comes first, since sums of the others use it. Each file undefines its
   parameters. NVRTC would spend most of its time parsing these files, so a kernel leaves out the
   dtypes that it does not need. */
#ifndef KR_WITHOUT_i64
#define KR_T i64
#define KR_BITS 64
#define KR_SIGNED 1
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_i32
#define KR_T i32
#define KR_BITS 32
#define KR_SIGNED 1
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_i16
#define KR_T i16
#define KR_BITS 16
#define KR_SIGNED 1
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_i8
#define KR_T i8
#define KR_BITS 8
#define KR_SIGNED 1
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_u64
#define KR_T u64
#define KR_BITS 64
#define KR_SIGNED 0
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_u32
#define KR_T u32
#define KR_BITS 32
#define KR_SIGNED 0
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_u16
#define KR_T u16
#define KR_BITS 16
#define KR_SIGNED 0
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_u8
#define KR_T u8
#define KR_BITS 8
#define KR_SIGNED 0
#include "kernels/elements/integer.inc"
#endif

#ifndef KR_WITHOUT_b8
#define KR_T b8
#include "kernels/elements/boolean.inc"
#endif

#ifndef KR_WITHOUT_f64
#define KR_T f64
#define KR_BITS 64
#include "kernels/elements/real.inc"
#endif

#ifndef KR_WITHOUT_f32
#define KR_T f32
#define KR_BITS 32
#include "kernels/elements/real.inc"
#endif

#ifndef KR_WITHOUT_c128
#define KR_T c128
#define KR_BITS 64
#include "kernels/elements/complex.inc"
#endif

#ifndef KR_WITHOUT_c64
#define KR_T c64
#define KR_BITS 32
#include "kernels/elements/complex.inc"
#endif

#endif
