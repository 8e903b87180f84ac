/* Each reducer's fastest loop from a whole block to one state: NAME_all(state, n, x, step). */

/* A total keeps STATES_BYTES of accumulators, several SIMD registers, to hide latency. Each takes
   VECTOR_RUN elements in order and is then merged into a second set, which keeps sums accurate. A
   scalar loop merges after SCALAR_RUN. The constants are the same for every instruction set, and so
   are the sums. */
enum { STATES_BYTES = 256, VECTOR_RUN = 32, SCALAR_RUN = 256 };

/* Returns what a reducer, whose state is a number, makes of x[0] to x[n - 1]. It reads the two
   halves side by side, since one stream has too few loads in flight to fill the memory's
   bandwidth. */
#define DEFINE_TOTAL(total, state, start, step, merge)                                    \
  static state total(int64_t n, const T *x) {                                             \
    enum { COUNT = STATES_BYTES / sizeof(state), HALF = COUNT / 2 };                      \
    const int64_t middle = n / COUNT * HALF;                                              \
    state result = start;                                                                 \
    if (middle > 0) {                                                                     \
      state totals[HALF];                                                                 \
      EACH (k, HALF) {                                                                    \
        totals[k] = result;                                                               \
      }                                                                                   \
      for (int64_t i = 0; i < middle;) {                                                  \
        state first[HALF];                                                                \
        state second[HALF];                                                               \
        _Pragma("GCC unroll 4") EACH (k, HALF) {                                          \
          first[k] = second[k] = result;                                                  \
        }                                                                                 \
        for (const int64_t end = kr_min(middle, i + (int64_t)VECTOR_RUN * HALF); i < end; \
             i += HALF) {                                                                 \
          _Pragma("GCC unroll 4") EACH (k, HALF) {                                        \
            first[k] = step(first[k], x[i + k], 0);                                       \
            second[k] = step(second[k], x[middle + i + k], 0);                            \
          }                                                                               \
        }                                                                                 \
        _Pragma("GCC unroll 4") EACH (k, HALF) {                                          \
          totals[k] = merge(totals[k], merge(first[k], second[k]));                       \
        }                                                                                 \
      }                                                                                   \
      _Pragma("GCC unroll 8") for (int gap = HALF / 2; gap > 0; gap /= 2) {               \
        EACH (k, gap) {                                                                   \
          totals[k] = merge(totals[k], totals[k + gap]);                                  \
        }                                                                                 \
      }                                                                                   \
      result = totals[0];                                                                 \
    }                                                                                     \
    for (int64_t i = 2 * middle; i < n; i++) {                                            \
      result = step(result, x[i], 0);                                                     \
    }                                                                                     \
    return result;                                                                        \
  }

#define DEFINE_PLAIN(name)                                                                        \
  DEFINE_TOTAL(name##_total, F(state_##name), F(start_##name)(), F(step_##name), F(merge_##name)) \
  static F(state_##name) name##_all(F(state_##name) state, int64_t n, const T *x, int64_t at) {   \
    (void)at;                                                                                     \
    return F(merge_##name)(state, name##_total(n, x));                                            \
  }

/* Finds the block's extreme with SIMD, and its index only if it beats the state's. */
#define DEFINE_INDEXED(name, extreme)                                                           \
  static F(state_##name) name##_all(F(state_##name) state, int64_t n, const T *x, int64_t at) { \
    const T best = extreme##_total(n, x);                                                       \
    if (state.index >= 0 && !F(outranks_##name)(best, state.value)) {                           \
      return state;                                                                             \
    }                                                                                           \
    return F(step_##name)(state, best, at + find(n, x, best));                                  \
  }

/* The same for complex numbers, of which nearly all are ruled out by their real parts. */
#define DEFINE_SCREENED(name, behind)                                                           \
  static F(state_##name) name##_all(F(state_##name) state, int64_t n, const T *x, int64_t at) { \
    for (int64_t i = 0; i < n; i++) {                                                           \
      if (__builtin_expect(!(x[i].re behind state.value.re) || isnan(x[i].im), 0)) {            \
        state = F(step_##name)(state, x[i], at + i);                                            \
      }                                                                                         \
    }                                                                                           \
    return state;                                                                               \
  }

/* For a reducer of booleans that only the first element equal to `truth` can change. */
#define DEFINE_SEARCH(name, truth)                                                              \
  static F(state_##name) name##_all(F(state_##name) state, int64_t n, const T *x, int64_t at) { \
    const int64_t i = find_truth(n, x, truth);                                                  \
    return F(step_##name)(state, x[i], at + i);                                                 \
  }

#ifndef KR_IS_HALF
DEFINE_PLAIN(add)
#endif

#if defined(KR_IS_BOOLEAN)

/* The index of the first element equal to `truth`, or 0 if there is none. */
static int64_t find_truth(int64_t n, const T *x, bool truth) {
  if (!truth) {
    const T *zero = memchr(x, 0, (size_t)n);
    return zero ? zero - x : 0;
  }
  static const T zeros[1024];
  int64_t i = 0;
  for (int64_t length = sizeof zeros; length > 1; length /= 32) {
    while (i + length <= n && memcmp(x + i, zeros, (size_t)length) == 0) {
      i += length;
    }
  }
  while (i < n && !x[i]) {
    i++;
  }
  return i < n ? i : 0;
}

DEFINE_SEARCH(minimum, false)
DEFINE_SEARCH(maximum, true)
DEFINE_SEARCH(fmin, false)
DEFINE_SEARCH(fmax, true)
DEFINE_SEARCH(argmin, false)
DEFINE_SEARCH(argmax, true)
DEFINE_SEARCH(multiply, false)
DEFINE_SEARCH(bitwise_and, false)
DEFINE_SEARCH(bitwise_or, true)
DEFINE_PLAIN(bitwise_xor)

#elif defined(KR_IS_COMPLEX)

DEFINE_PLAIN(minimum)
DEFINE_PLAIN(maximum)
DEFINE_PLAIN(fmin)
DEFINE_PLAIN(fmax)
DEFINE_SCREENED(argmin, >)
DEFINE_SCREENED(argmax, <)

#elif !defined(KR_IS_HALF)

/* The index of the first element equal to `wanted`, or of the first NaN. One must exist. */
static int64_t find(int64_t n, const T *x, T wanted) {
  enum { COUNT = 512 / sizeof(T) };
  typedef __typeof__(((T __attribute__((vector_size(16)))){0} == 0)[0]) flag; /* as wide as T */
  int64_t i = 0;
  for (; i + COUNT <= n && !F(isnan)(wanted); i += COUNT) {
    flag hits = 0;
    _Pragma("GCC unroll 16") EACH (k, COUNT) {
      hits |= x[i + k] == wanted ? (flag)-1 : (flag)0;
    }
    if (hits) {
      break;
    }
  }
  while (x[i] != wanted && !F(isnan)(x[i])) {
    i++;
  }
  return i;
}

DEFINE_PLAIN(fmin)
DEFINE_PLAIN(fmax)
DEFINE_PLAIN(minimum)
DEFINE_PLAIN(maximum)
DEFINE_INDEXED(argmin, minimum)
DEFINE_INDEXED(argmax, maximum)

#endif

#if defined(KR_IS_INTEGER)

DEFINE_PLAIN(multiply)
DEFINE_PLAIN(bitwise_and)
DEFINE_PLAIN(bitwise_or)
DEFINE_PLAIN(bitwise_xor)

#elif defined(KR_IS_REAL) || defined(KR_IS_COMPLEX)

/* Each partial product is of consecutive elements. In interleaved lanes, factors that are large and
   small by turns would overflow in one and underflow in the next. */
static F(state_multiply)
    multiply_all(F(state_multiply) product, int64_t n, const T *x, int64_t at) {
  enum { PARTS = 4, SHORTEST = 32 };
  const int64_t length = n / PARTS / SHORTEST * SHORTEST;
  if (length > 0) {
    F(state_multiply)
    parts[PARTS] = {product, F(start_multiply)(), F(start_multiply)(), F(start_multiply)()};
    for (int64_t i = 0; i < length; i++) {
      for (int k = 0; k < PARTS; k++) {
        parts[k] = F(step_multiply)(parts[k], x[k * length + i], at);
      }
    }
    product = F(merge_multiply)(F(merge_multiply)(parts[0], parts[1]),
                                F(merge_multiply)(parts[2], parts[3]));
  }
  for (int64_t i = PARTS * length; i < n; i++) {
    product = F(step_multiply)(product, x[i], at);
  }
  return product;
}

static inline double add_square(double sum, T x, int64_t at) {
  (void)at;
#ifdef KR_IS_COMPLEX
  return sum + ((double)x.re * x.re + (double)x.im * x.im);
#elif defined(__FMA__)
  return fma(x, x, sum);
#else
  return sum + (double)x * x;
#endif
}

DEFINE_TOTAL(squares_total, double, 0, add_square, kr_add_f64)

/* Most blocks need no scaling, as the plain sum of their squares shows. */
static kr_squares norm_all(kr_squares sums, int64_t n, const T *x, int64_t at) {
  const double plain = squares_total(n, x);
  const double limit = KR_SQUARES_LIMIT * KR_SQUARES_LIMIT;
  if (plain > 1 / limit && plain < limit) {
    sums.medium += plain;
    return sums;
  }
  for (int64_t i = 0; i < n;) {
    kr_squares some = F(start_norm)();
    for (const int64_t end = kr_min(i + SCALAR_RUN, n); i < end; i++) {
      some = F(step_norm)(some, x[i], at);
    }
    sums = F(merge_norm)(sums, some);
  }
  return sums;
}

#endif
