/* Choosing the inner loops for the processor at run time. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/tiles.h"
#include "kernels/cpu/elements/loops.h"
#include "kernels/cpu/loops.h"
#include "kernels/ops/front.h"

#define DECLARE(dtype, suffix) \
  extern const kr_element_loops kr_avx512_##suffix, kr_avx2_##suffix, kr_portable_##suffix;
KR_DTYPES(DECLARE)

#define FOR_AVX512(dtype, suffix) [dtype] = &kr_avx512_##suffix,
#define FOR_AVX2(dtype, suffix) [dtype] = &kr_avx2_##suffix,
#define FOR_ANY(dtype, suffix) [dtype] = &kr_portable_##suffix,

#define LOOPS_FOR(isa)                                                        \
  &kr_loops_##isa##_float, &kr_loops_##isa##_double, &kr_tiles_##isa##_float, \
      &kr_tiles_##isa##_double

#define DECLARE_SCALARS(isa)                                                            \
  extern const kr_front_kernels kr_fronts_##isa##_f32, kr_fronts_##isa##_f64,           \
      kr_fronts_##isa##_c64, kr_fronts_##isa##_c128;                                    \
  kr_members_fn kr_members_##isa##_f32, kr_members_##isa##_f64, kr_members_##isa##_c64, \
      kr_members_##isa##_c128;
DECLARE_SCALARS(avx512)
DECLARE_SCALARS(avx2)
DECLARE_SCALARS(portable)

#define BY_SCALAR(name)                                                     \
  {                                                                         \
    [KR_F32] = &name##_f32, [KR_F64] = &name##_f64, [KR_C64] = &name##_c64, \
    [KR_C128] = &name##_c128                                                \
  }
#define SCALARS_FOR(isa) BY_SCALAR(kr_fronts_##isa), BY_SCALAR(kr_members_##isa)

static const kr_isa isas[] = {
    {"AVX-512", LOOPS_FOR(avx512), {KR_DTYPES(FOR_AVX512)}, SCALARS_FOR(avx512)},
    {"AVX2", LOOPS_FOR(avx2), {KR_DTYPES(FOR_AVX2)}, SCALARS_FOR(avx2)},
    {"portable", LOOPS_FOR(portable), {KR_DTYPES(FOR_ANY)}, SCALARS_FOR(portable)},
};

enum { AVX512, AVX2, PORTABLE };

static int best_isa(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    return AVX512;
  }
  /* Every processor with these has F16C too. */
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return AVX2;
  }
#endif
  return PORTABLE;
}

const kr_isa *kr_isa_at(int index) {
  const int chosen = best_isa() + index;
  return chosen <= PORTABLE ? &isas[chosen] : NULL;
}

const kr_isa *kr_isa_of(const kr_device *device) {
  return device->state ? device->state : kr_isa_at(0);
}

const kr_loops *kr_loops_for(const kr_device *device, kr_dtype dtype) {
  const kr_isa *isa = kr_isa_of(device);
  return kr_is_single(dtype) ? isa->single_precision : isa->double_precision;
}
