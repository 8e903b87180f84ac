/* A pack is one SIMD register. Where `reals` is 2 it holds interleaved complex numbers. */

typedef real pack __attribute__((vector_size(PACK_BYTES)));
typedef int32_t words __attribute__((vector_size(PACK_BYTES)));

enum { PACK_REALS = PACK_BYTES / sizeof(real), PACK_WORDS = PACK_BYTES / sizeof(int32_t) };

SPECIALIZED pack load(const real *source) {
  pack value;
  memcpy(&value, source, sizeof value);
  return value;
}

/* Loads at most `count` reals, and pads with zeros. */
SPECIALIZED pack load_up_to(const real *source, int64_t count) {
  if (count >= PACK_REALS) {
    return load(source);
  }
  pack value = {0};
  memcpy(&value, source, (size_t)count * sizeof(real));
  return value;
}

/* The same for a constant count, which stays in registers. */
SPECIALIZED pack load_few(const real *source, int count) {
  if (count >= PACK_REALS) {
    return load(source);
  }
  pack value = {0};
  UNROLL for (int i = 0; i < count; i++) {
    value[i] = source[i];
  }
  return value;
}

SPECIALIZED void store(real *target, pack value) {
  memcpy(target, &value, sizeof value);
}

SPECIALIZED void store_up_to(real *target, int64_t count, pack value) {
  memcpy(target, &value, (size_t)kr_min(count, PACK_REALS) * sizeof(real));
}

/* One number, repeated. */
SPECIALIZED pack repeat(const real *number, int reals) {
  pack value;
  UNROLL for (int i = 0; i < PACK_REALS; i++) {
    value[i] = number[i % reals];
  }
  return value;
}

/* Copies the real (0) or imaginary (1) part of each complex number into both of its positions. */
SPECIALIZED pack spread(pack z, int part) {
  pack value;
  UNROLL for (int i = 0; i < PACK_REALS; i++) {
    value[i] = z[(i & ~1) + part];
  }
  return value;
}

SPECIALIZED pack times_i(pack z) {
  pack swapped;
  pack signs;
  UNROLL for (int i = 0; i < PACK_REALS; i++) {
    swapped[i] = z[i ^ 1];
    signs[i] = i % 2 == 0 ? -1 : 1;
  }
  return signs * swapped;
}

SPECIALIZED pack times(pack a, pack x, int reals) {
  return reals == 1 ? a * x : spread(a, 0) * x + spread(a, 1) * times_i(x);
}

/* Zeroes each number whose bit in `lanes` is clear, where the pack's first is in lane `first`. */
SPECIALIZED pack keep_lanes(pack value, uint32_t lanes, int first, int reals) {
  const int words_per_number = reals * PACK_WORDS / PACK_REALS;
  words bits;
  UNROLL for (int i = 0; i < PACK_WORDS; i++) {
    bits[i] = (int32_t)(1U << (first + i / words_per_number));
  }
  return (pack)((words)value & (words)((bits & (int32_t)lanes) == bits));
}

SPECIALIZED double horizontal_sum(pack value) {
  double sum = 0;
  UNROLL for (int k = 0; k < PACK_REALS; k++) {
    sum += value[k];
  }
  return sum;
}

/* Processes min(count, PACK_REALS) elements from `at` on, and returns their terms of a sum. */
typedef pack (*pack_fn)(const void *arguments, int64_t at, int64_t count);

/* Sums in four independent chains of additions, to hide their latency. `work` must be a constant,
   so that it is inlined. */
SPECIALIZED double sum_over(int64_t count, pack_fn work, const void *arguments) {
  enum { CHAINS = 4, STRIDE = CHAINS * PACK_REALS };
  pack chains[CHAINS] = {0};
  int64_t i = 0;
  for (; i + STRIDE <= count; i += STRIDE) {
    UNROLL for (int64_t c = 0; c < CHAINS; c++) {
      chains[c] += work(arguments, i + c * PACK_REALS, PACK_REALS);
    }
  }
  pack sum = (chains[0] + chains[1]) + (chains[2] + chains[3]);
  for (; i < count; i += PACK_REALS) {
    sum += work(arguments, i, count - i);
  }
  return horizontal_sum(sum);
}

SPECIALIZED pack multiply_pair(const void *arguments, int64_t at, int64_t count) {
  const real *const *pair = arguments;
  return load_up_to(pair[0] + at, count) * load_up_to(pair[1] + at, count);
}

static inline double dot_block(const real *x, const real *y, int64_t count) {
  return sum_over(count, multiply_pair, (const real *[]){x, y});
}
