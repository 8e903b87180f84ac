/* The loops of each reducer that T has. */
#include "kernels/cpu/elements/totals.inc"

#ifdef KR_IS_COMPLEX
#define IS_COMPLEX true
#else
#define IS_COMPLEX false
#endif

#define DEFINE_LOOPS(name)                                                               \
  _Static_assert(sizeof(F(state_##name)) <= KR_MAX_STATE_BYTES, "a state is too large"); \
  static void start_##name(int64_t n, void *states) {                                    \
    EACH (i, n) {                                                                        \
      ((F(state_##name) *)states)[i] = F(start_##name)();                                \
    }                                                                                    \
  }                                                                                      \
  static void name##_across(void *states, const kr_feed *feed) {                         \
    F(state_##name) *s = states;                                                         \
    const kr_feed f = *feed;                                                             \
    const T *x = f.x;                                                                    \
    if (f.mask) {                                                                        \
      for (int64_t i = 0; i < f.n; i++) {                                                \
        s[i] = f.mask[i] ? F(step_##name)(s[i], x[i], f.step) : s[i];                    \
      }                                                                                  \
      return;                                                                            \
    }                                                                                    \
    if (kr_takes_rows(KR_REDUCER_##name, IS_COMPLEX) && f.row_stride) {                  \
      EACH (i, f.n) {                                                                    \
        F(state_##name) state = s[i];                                                    \
        _Pragma("GCC unroll 4") for (int row = 0; row < KR_FEED_ROWS; row++) {           \
          const T *later = (const T *)((const char *)x + row * f.row_stride);            \
          state = F(step_##name)(state, later[i], f.step + row);                         \
        }                                                                                \
        s[i] = state;                                                                    \
      }                                                                                  \
      return;                                                                            \
    }                                                                                    \
    EACH (i, f.n) {                                                                      \
      s[i] = F(step_##name)(s[i], x[i], f.step);                                         \
    }                                                                                    \
  }                                                                                      \
  static void name##_along(void *state, const kr_feed *feed) {                           \
    F(state_##name) *s = state;                                                          \
    const T *x = feed->x;                                                                \
    if (!feed->mask) {                                                                   \
      *s = name##_all(*s, feed->n, x, feed->step);                                       \
      return;                                                                            \
    }                                                                                    \
    for (int64_t i = 0; i < feed->n;) {                                                  \
      F(state_##name) some = F(start_##name)();                                          \
      for (const int64_t end = kr_min(i + SCALAR_RUN, feed->n); i < end; i++) {          \
        some = feed->mask[i] ? F(step_##name)(some, x[i], feed->step + i) : some;        \
      }                                                                                  \
      *s = F(merge_##name)(*s, some);                                                    \
    }                                                                                    \
  }                                                                                      \
  static void merge_##name(int64_t n, void *states, const void *others) {                \
    F(state_##name) *s = states;                                                         \
    EACH (i, n) {                                                                        \
      s[i] = F(merge_##name)(s[i], ((const F(state_##name) *)others)[i]);                \
    }                                                                                    \
  }                                                                                      \
  static void finish_##name(int64_t n, void *out, const void *states) {                  \
    const F(state_##name) *s = states;                                                   \
    EACH (i, n) {                                                                        \
      ((__typeof__(F(finish_##name)(*s)) *)out)[i] = F(finish_##name)(s[i]);             \
    }                                                                                    \
  }

#define DEFINE_REDUCER(name, yields, ...) IF_HAS(__VA_ARGS__)(DEFINE_LOOPS(name))
#define LIST_REDUCER(name, yields, ...)                                                       \
  IF_HAS(__VA_ARGS__)                                                                         \
  ([KR_REDUCER_##name] = {sizeof(F(state_##name)), start_##name, name##_across, name##_along, \
                          merge_##name, finish_##name}, )

KR_REDUCERS(DEFINE_REDUCER)
