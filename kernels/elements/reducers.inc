/* The reducers of states.h, for any T. The including file has defined KR_WIDE, the suffix of the
   widest type of T's kind, and KR_LOWEST and KR_HIGHEST. */

/* A reducer whose state is its result so far, of the type with the suffix `suffix`. */
#define KR_PLAIN_REDUCER(name, suffix, identity, lift)                                \
  typedef KR_PASTE(kr_, suffix) F(state_##name);                                      \
  KR_ELEMENT F(state_##name) F(start_##name)(void) {                                  \
    return identity;                                                                  \
  }                                                                                   \
  KR_ELEMENT F(state_##name) F(merge_##name)(F(state_##name) a, F(state_##name) b) {  \
    return KR_PASTE(kr_##name##_, suffix)(a, b);                                      \
  }                                                                                   \
  KR_ELEMENT F(state_##name) F(step_##name)(F(state_##name) state, T x, int64_t at) { \
    (void)at;                                                                         \
    return F(merge_##name)(state, lift(x));                                           \
  }                                                                                   \
  KR_ELEMENT F(state_##name) F(finish_##name)(F(state_##name) state) {                \
    return state;                                                                     \
  }

/* The index of the first extreme element, or -1 if empty. A NaN is the most extreme of all. */
#define KR_INDEX_REDUCER(name, beyond, worst)                                         \
  typedef struct {                                                                    \
    T value;                                                                          \
    int64_t index;                                                                    \
  } F(state_##name);                                                                  \
  KR_ELEMENT bool F(outranks_##name)(T a, T b) {                                      \
    return F(beyond)(a, b) | (F(isnan)(a) & !F(isnan)(b));                            \
  }                                                                                   \
  KR_ELEMENT F(state_##name) F(start_##name)(void) {                                  \
    const F(state_##name) none = {worst, -1};                                         \
    return none;                                                                      \
  }                                                                                   \
  KR_ELEMENT F(state_##name) F(step_##name)(F(state_##name) state, T x, int64_t at) { \
    const F(state_##name) next = {x, at};                                             \
    return ((state.index < 0) | F(outranks_##name)(x, state.value)) ? next : state;   \
  }                                                                                   \
  KR_ELEMENT F(state_##name) F(merge_##name)(F(state_##name) a, F(state_##name) b) {  \
    const F(state_##name) first = a.index < b.index ? a : b;                          \
    const F(state_##name) second = a.index < b.index ? b : a;                         \
    return F(step_##name)(first, second.value, second.index);                         \
  }                                                                                   \
  KR_ELEMENT int64_t F(finish_##name)(F(state_##name) state) {                        \
    return state.index;                                                               \
  }

KR_PLAIN_REDUCER(add, KR_WIDE, KR_PASTE(kr_from_i64_, KR_WIDE)(0), F(widen))
KR_PLAIN_REDUCER(multiply, KR_WIDE, KR_PASTE(kr_from_i64_, KR_WIDE)(1), F(widen))
KR_PLAIN_REDUCER(minimum, KR_T, KR_HIGHEST, )
KR_PLAIN_REDUCER(maximum, KR_T, KR_LOWEST, )
KR_INDEX_REDUCER(argmin, less, KR_HIGHEST)
KR_INDEX_REDUCER(argmax, greater, KR_LOWEST)

#ifdef KR_INEXACT

KR_PLAIN_REDUCER(fmin, KR_T, F(from_f64)(KR_NAN), )
KR_PLAIN_REDUCER(fmax, KR_T, F(from_f64)(KR_NAN), )

typedef kr_squares F(state_norm);

KR_ELEMENT kr_squares F(start_norm)(void) {
  const kr_squares none = {0, 0, 0};
  return none;
}

KR_ELEMENT kr_squares F(step_norm)(kr_squares sums, T x, int64_t at) {
  (void)at;
  const double re = F(real)(x);
  const bool is_real = sizeof F(real)(x) == sizeof x;
  if (KR_BITS == 32) { /* a double can hold the square of any float */
    sums.medium += is_real ? re * re : re * re + (double)F(imag)(x) * F(imag)(x);
    return sums;
  }
  sums = kr_add_square(sums, re);
  return is_real ? sums : kr_add_square(sums, F(imag)(x));
}

KR_ELEMENT kr_squares F(merge_norm)(kr_squares a, kr_squares b) {
  const kr_squares sums = {a.small + b.small, a.medium + b.medium, a.large + b.large};
  return sums;
}

KR_ELEMENT double F(finish_norm)(kr_squares sums) {
  return kr_root_of_squares(sums);
}

#else

KR_PLAIN_REDUCER(fmin, KR_T, KR_HIGHEST, )
KR_PLAIN_REDUCER(fmax, KR_T, KR_LOWEST, )
KR_PLAIN_REDUCER(bitwise_and, KR_T, F(from_i64)(-1), )
KR_PLAIN_REDUCER(bitwise_or, KR_T, 0, )
KR_PLAIN_REDUCER(bitwise_xor, KR_T, 0, )

#endif

#undef KR_PLAIN_REDUCER
#undef KR_INDEX_REDUCER
#undef KR_INEXACT
#undef KR_WIDE
#undef KR_LOWEST
#undef KR_HIGHEST
