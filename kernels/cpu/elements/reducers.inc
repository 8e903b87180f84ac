/* The loops of each reducer that T has. */

/* `along` keeps this many bytes of states, which is several vectors, so that steps overlap. It is
   the same for every instruction set, and so are the sums. */
enum { STATES_BYTES = 256 };

/* Returns what a reducer, whose state is a number, makes of x[0] to x[n - 1]. */
#define DEFINE_TOTAL(total, state, start, step, merge)                 \
  static state total(int64_t n, const T *x) {                          \
    enum { COUNT = STATES_BYTES / sizeof(state) };                     \
    state result = start;                                              \
    int64_t i = 0;                                                     \
    if (n >= COUNT) {                                                  \
      state states[COUNT];                                             \
      EACH (k, COUNT) {                                                \
        states[k] = result;                                            \
      }                                                                \
      for (; i + COUNT <= n; i += COUNT) {                             \
        _Pragma("GCC unroll 8") EACH (k, COUNT) {                      \
          states[k] = step(states[k], x[i + k], 0);                    \
        }                                                              \
      }                                                                \
      _Pragma("GCC unroll 8") for (int half = COUNT / 2; half > 0; half /= 2) { \
        EACH (k, half) {                                               \
          states[k] = merge(states[k], states[k + half]);              \
        }                                                              \
      }                                                                \
      result = states[0];                                              \
    }                                                                  \
    for (; i < n; i++) {                                               \
      result = step(result, x[i], 0);                                  \
    }                                                                  \
    return result;                                                     \
  }

/* Each reducer has a function NAME_all(state, n, x, step), which takes in a block with no mask. */
#define DEFINE_PLAIN(name)                                                                       \
  DEFINE_TOTAL(name##_total, F(state_##name), F(start_##name)(), F(step_##name), F(merge_##name)) \
  static F(state_##name) name##_all(F(state_##name) state, int64_t n, const T *x, int64_t at) {  \
    (void)at;                                                                                    \
    return F(merge_##name)(state, name##_total(n, x));                                           \
  }

/* Finds the block's extreme by vectors, and its place only if it is a new record. */
#define DEFINE_INDEXED(name, extreme)                                                           \
  static F(state_##name) name##_all(F(state_##name) state, int64_t n, const T *x, int64_t at) { \
    const T best = extreme##_total(n, x);                                                       \
    if (state.index >= 0 && !F(outranks_##name)(best, state.value)) {                           \
      return state;                                                                             \
    }                                                                                           \
    return F(step_##name)(state, best, at + find(n, x, best));                                  \
  }

#ifndef KR_IS_HALF

static inline bool matches(T a, T b) {
  return F(equal)(a, b) | F(isnan)(a);
}

/* The first element that is `wanted` or a NaN. There is one. */
static int64_t find(int64_t n, const T *x, T wanted) {
  enum { COUNT = 128 / sizeof(T) };
  int64_t i = 0;
  for (; i + COUNT <= n; i += COUNT) {
    unsigned hits = 0;
    _Pragma("GCC unroll 4") EACH (k, COUNT) {
      hits |= matches(x[i + k], wanted);
    }
    if (hits) {
      break;
    }
  }
  while (!matches(x[i], wanted)) {
    i++;
  }
  return i;
}

DEFINE_PLAIN(add)
DEFINE_PLAIN(minimum)
DEFINE_PLAIN(maximum)
DEFINE_PLAIN(fmin)
DEFINE_PLAIN(fmax)
DEFINE_INDEXED(argmin, minimum)
DEFINE_INDEXED(argmax, maximum)

#endif

#if defined(KR_IS_BOOLEAN) || defined(KR_IS_INTEGER)

DEFINE_PLAIN(multiply)
DEFINE_PLAIN(bitwise_and)
DEFINE_PLAIN(bitwise_or)
DEFINE_PLAIN(bitwise_xor)

#elif !defined(KR_IS_HALF)

/* Neighbours stay together. In interleaved lanes, factors that are large and small by turns would
   overflow in one and underflow in the next. */
static T multiply_all(T product, int64_t n, const T *x, int64_t at) {
  (void)at;
  enum { PARTS = 4, SHORTEST = 32 };
  const int64_t length = n / PARTS / SHORTEST * SHORTEST;
  if (length > 0) {
    T parts[PARTS] = {product, F(start_multiply)(), F(start_multiply)(), F(start_multiply)()};
    for (int64_t i = 0; i < length; i++) {
      for (int k = 0; k < PARTS; k++) {
        parts[k] = F(multiply)(parts[k], x[k * length + i]);
      }
    }
    product = F(multiply)(F(multiply)(parts[0], parts[1]), F(multiply)(parts[2], parts[3]));
  }
  for (int64_t i = PARTS * length; i < n; i++) {
    product = F(multiply)(product, x[i]);
  }
  return product;
}

static inline double add_square(double sum, T x, int64_t at) {
  (void)at;
#ifdef KR_IS_COMPLEX
  return sum + ((double)x.re * x.re + (double)x.im * x.im);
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
  kr_squares block = F(start_norm)();
  for (int64_t i = 0; i < n; i++) {
    block = F(step_norm)(block, x[i], at);
  }
  return F(merge_norm)(sums, block);
}

#endif

#define DEFINE_LOOPS(name)                                                              \
  _Static_assert(sizeof(F(state_##name)) <= KR_MAX_STATE_BYTES, "a state is too large"); \
  static void start_##name(int64_t n, void *states) {                                   \
    EACH (i, n) {                                                                       \
      ((F(state_##name) *)states)[i] = F(start_##name)();                               \
    }                                                                                   \
  }                                                                                     \
  static void name##_across(void *states, const kr_feed *feed) {                        \
    F(state_##name) *s = states;                                                        \
    const kr_feed f = *feed;                                                            \
    const T *x = f.x;                                                                   \
    if (f.mask) {                                                                       \
      for (int64_t i = 0; i < f.n; i++) {                                               \
        s[i] = f.mask[i] ? F(step_##name)(s[i], x[i], f.step) : s[i];                   \
      }                                                                                 \
      return;                                                                           \
    }                                                                                   \
    EACH (i, f.n) {                                                                     \
      s[i] = F(step_##name)(s[i], x[i], f.step);                                        \
    }                                                                                   \
  }                                                                                     \
  static void name##_along(void *state, const kr_feed *feed) {                          \
    F(state_##name) *s = state;                                                         \
    const T *x = feed->x;                                                               \
    if (!feed->mask) {                                                                  \
      *s = name##_all(*s, feed->n, x, feed->step);                                      \
      return;                                                                           \
    }                                                                                   \
    F(state_##name) block = F(start_##name)();                                          \
    for (int64_t i = 0; i < feed->n; i++) {                                             \
      block = feed->mask[i] ? F(step_##name)(block, x[i], feed->step + i) : block;      \
    }                                                                                   \
    *s = F(merge_##name)(*s, block);                                                    \
  }                                                                                     \
  static void merge_##name(int64_t n, void *states, const void *others) {               \
    F(state_##name) *s = states;                                                        \
    EACH (i, n) {                                                                       \
      s[i] = F(merge_##name)(s[i], ((const F(state_##name) *)others)[i]);               \
    }                                                                                   \
  }                                                                                     \
  static void finish_##name(int64_t n, void *out, const void *states) {                 \
    const F(state_##name) *s = states;                                                  \
    EACH (i, n) {                                                                       \
      ((__typeof__(F(finish_##name)(*s)) *)out)[i] = F(finish_##name)(s[i]);            \
    }                                                                                   \
  }

#define DEFINE_REDUCER(name, yields, ...) IF_HAS(__VA_ARGS__)(DEFINE_LOOPS(name))
#define LIST_REDUCER(name, yields, ...)                                                  \
  IF_HAS(__VA_ARGS__)                                                                    \
  ([KR_REDUCER_##name] = {sizeof(F(state_##name)), start_##name, name##_across, name##_along, \
                          merge_##name, finish_##name}, )

KR_REDUCERS(DEFINE_REDUCER)
