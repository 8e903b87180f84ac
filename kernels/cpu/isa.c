/* Choosing the inner loops for the processor at run time. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/loops.h"

static const kr_isa isas[] = {
    {"AVX-512", &kr_loops_avx512_float, &kr_loops_avx512_double},
    {"AVX2", &kr_loops_avx2_float, &kr_loops_avx2_double},
    {"portable", &kr_loops_portable_float, &kr_loops_portable_double},
};

enum { AVX512, AVX2, PORTABLE };

static int best_isa(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return AVX512;
  }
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
