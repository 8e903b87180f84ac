/* A loop for each function of operations.h that T has. */
#include "kernels/cpu/elements/vector_math.inc"

/* The types of a form's first argument and of its result, and its arguments. */
#define UNARY T, T, (a[i])
#define BINARY T, T, (a[i], b[i])
#define TERNARY T, T, (a[i], b[i], c[i])
#define PREDICATE T, kr_b8, (a[i])
#define COMPARISON T, kr_b8, (a[i], b[i])
#define CHOICE kr_b8, T, (a[i], b[i], c[i])
#define TO_REAL T, __typeof__(F(real)(*a)), (a[i])
#define TO_COMPLEX T, __typeof__(F(complex)(*a, *a)), (a[i], b[i])
#define TO_COUNT T, uint8_t, (a[i])

/* A loop that writes much less than it reads interleaves two halves, as in totals.inc. */
#define DEFINE_LOOP(loop, op, function, first, result, list)                   \
  static void loop(int64_t n, void *out, const void *const *arguments) {       \
    const first *a = arguments[0];                                             \
    const T *b __attribute__((unused)) = arguments[1];                         \
    const T *c __attribute__((unused)) = arguments[2];                         \
    if (by_vector_math(op, n, out, arguments)) {                               \
      return;                                                                  \
    }                                                                          \
    const int64_t middle = sizeof(result) <= sizeof(T) / 4 ? n / 128 * 64 : 0; \
    EACH (j, middle) {                                                         \
      _Pragma("GCC unroll 2") for (int half = 0; half < 2; half++) {           \
        const int64_t i = half * middle + j;                                   \
        ((result *)out)[i] = function list;                                    \
      }                                                                        \
    }                                                                          \
    EACH (j, n - 2 * middle) {                                                 \
      const int64_t i = 2 * middle + j;                                        \
      ((result *)out)[i] = function list;                                      \
    }                                                                          \
  }
#define EXPAND(macro, ...) macro(__VA_ARGS__)
#define DEFINE_FUNCTION(name, form, ...) \
  IF_HAS(__VA_ARGS__)(EXPAND(DEFINE_LOOP, name##_loop, KR_OP_##name, F(name), form))
#define LIST_FUNCTION(name, form, ...) IF_HAS(__VA_ARGS__)([KR_OP_##name] = name##_loop, )

KR_FUNCTIONS(DEFINE_FUNCTION)

/* Only BINARY functions have running (prefix scan) loops. */
#define IF_UNARY IF_0
#define IF_BINARY IF_1
#define IF_TERNARY IF_0
#define IF_PREDICATE IF_0
#define IF_COMPARISON IF_0
#define IF_CHOICE IF_0
#define IF_TO_REAL IF_0
#define IF_TO_COMPLEX IF_0
#define IF_TO_COUNT IF_0

#define DEFINE_RUNNING_LOOP(loop, function)                                   \
  static void loop(int64_t n, void *out, const void *before, const void *x) { \
    T carry = *(const T *)before;                                             \
    for (int64_t i = 0; i < n; i++) {                                         \
      carry = function(carry, ((const T *)x)[i]);                             \
      ((T *)out)[i] = carry;                                                  \
    }                                                                         \
  }
#define DEFINE_RUNNING(name, form, ...) \
  IF_HAS(__VA_ARGS__)(IF_##form(DEFINE_RUNNING_LOOP(running_##name, F(name))))
#define LIST_RUNNING(name, form, ...) \
  IF_HAS(__VA_ARGS__)(IF_##form([KR_OP_##name] = running_##name, ))

KR_FUNCTIONS(DEFINE_RUNNING)

/* These take uint64s. */
#ifdef KR_IS_INTEGER
DEFINE_LOOP(uniform_loop, KR_OP_UNIFORM, kr_draw_uniform, T, double, ((kr_u64)a[i], (kr_u64)b[i]))
DEFINE_LOOP(normal_loop, KR_OP_NORMAL, kr_draw_normal, T, double, ((kr_u64)a[i], (kr_u64)b[i]))
#define UNIFORM_LOOP (sizeof(T) == 8 ? uniform_loop : NULL)
#define NORMAL_LOOP (sizeof(T) == 8 ? normal_loop : NULL)
#else
#define UNIFORM_LOOP NULL
#define NORMAL_LOOP NULL
#endif
