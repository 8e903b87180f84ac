/* Random numbers that depend only on a seed and a counter, so that any thread of any device makes
   the same ones. They use no library function whose last bit may differ between devices. */
#ifndef KRAIT_KERNELS_ELEMENTS_RANDOM_H
#define KRAIT_KERNELS_ELEMENTS_RANDOM_H

#include "kernels/elements/types.h"

typedef struct kr_random_bits {
  uint64_t low, high;
} kr_random_bits;

/* Philox4x32-10: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3",
   SC 2011. The counter's upper two words are zero. */
KR_ELEMENT kr_random_bits kr_philox(uint64_t seed, uint64_t counter) {
  uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
  uint32_t word[4] = {(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0};
  for (int turn = 0; turn < 10; turn++) {
    const uint64_t first = (uint64_t)0xd2511f53 * word[0];
    const uint64_t second = (uint64_t)0xcd9e8d57 * word[2];
    word[0] = (uint32_t)(second >> 32) ^ word[1] ^ key[0];
    word[1] = (uint32_t)second;
    word[2] = (uint32_t)(first >> 32) ^ word[3] ^ key[1];
    word[3] = (uint32_t)first;
    key[0] += 0x9e3779b9;
    key[1] += 0xbb67ae85;
  }
  const kr_random_bits bits = {(uint64_t)word[1] << 32 | word[0],
                               (uint64_t)word[3] << 32 | word[2]};
  return bits;
}

KR_ELEMENT double kr_unit_interval(uint64_t bits) {
  return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

KR_ELEMENT double kr_draw_uniform(uint64_t seed, uint64_t counter) {
  return kr_unit_interval(kr_philox(seed, counter).low);
}

/* For a positive, normal x = m 2^e with m within a factor of sqrt(2) of 1:
   log m = 2 (s + s^3/3 + s^5/5 + ...), where s = (m - 1) / (m + 1). */
KR_ELEMENT double kr_plain_log(double x) {
  const int64_t e = (int64_t)(kr_bits_of(x * 1.4142135623730951) >> 52) - 1023;
  const double m = x * kr_with_bits((uint64_t)(1023 - e) << 52);
  const double s = (m - 1) / (m + 1);
  double series = 0;
#pragma GCC unroll 11
  for (int k = 21; k > 0; k -= 2) {
    series = series * (s * s) + 1.0 / k;
  }
  return (double)e * KR_LN2 + 2 * s * series;
}

/* Taylor's series, for |x| <= pi/2. */
KR_ELEMENT double kr_plain_sin(double x) {
  double series = 1;
#pragma GCC unroll 11
  for (int k = 22; k > 0; k -= 2) {
    series = 1 - series * (x * x) * (1.0 / (k * (k + 1)));
  }
  return x * series;
}

/* Box and Muller, Ann. Math. Stat. 29 (1958). Half a turn gives the sine its whole distribution. */
KR_ELEMENT double kr_draw_normal(uint64_t seed, uint64_t counter) {
  const kr_random_bits bits = kr_philox(seed, counter);
  const double radius = sqrt(-2 * kr_plain_log(1 - kr_unit_interval(bits.low)));
  return radius * kr_plain_sin(KR_PI * (kr_unit_interval(bits.high) - 0.5));
}

#endif
