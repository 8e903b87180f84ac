/* Arrays of every dtype for tests. They last until the test ends. */
#ifndef KRAIT_TESTS_SUPPORT_ARRAYS_H
#define KRAIT_TESTS_SUPPORT_ARRAYS_H

#include "kernels/ops/vector.h"
#include "tests/support/numbers.h"

/* It holds any element exactly. */
typedef long double complex wide;

#define FOR_EVERY_DTYPE(dtype) for (kr_dtype dtype = KR_BOOL; (dtype) <= KR_C128; (dtype)++)
#define COUNT_OF(type, ...) ((int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type)))

/* Each stands for two arguments: a count and a pointer. */
#define SHAPE(...) COUNT_OF(int64_t, __VA_ARGS__), ((const int64_t[]){__VA_ARGS__})
#define ARRAYS(...) COUNT_OF(kr_array, __VA_ARGS__), ((const kr_array[]){__VA_ARGS__})
#define NAMES(...) COUNT_OF(const char *, __VA_ARGS__), ((const char *const[]){__VA_ARGS__})

#define WIDE(...) ((const wide[]){__VA_ARGS__})

wide wide_of(long double re, long double im);

/* The nearest element of the dtype. Integers wrap around. */
wide round_to(kr_dtype dtype, wide value);

/* The distance from 1 to the next number, and 0 for a dtype that is exact. */
double epsilon_of(kr_dtype dtype);

/* Mostly small, and otherwise from the dtype's whole range. With `specials`, also its extremes, and
   for a real dtype infinities and NaNs. */
wide random_element(kr_dtype dtype, bool specials);
wide *random_elements(kr_dtype dtype, int64_t n, bool specials);

/* In C order. Null `elements` counts 1, 2, 3, ... */
kr_array tensor(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                const wide *elements);
#define VECTOR(context, dtype, ...) \
  tensor(context, dtype, SHAPE(COUNT_OF(wide, __VA_ARGS__)), WIDE(__VA_ARGS__))

/* The same, with its axes in a random order in memory, and random gaps and directions. */
kr_array scattered(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                   const wide *elements);

kr_array scalar(kr_dtype dtype, wide value);
kr_array view(kr_array array, const char *subscript);

/* In C order. */
wide *elements_of(kr_array array);

/* The result of a call whose last arguments are RESULT. */
#define MADE(call)            \
  __extension__({             \
    kr_array made_;           \
    kr_buffer *owner_ = NULL; \
    OK(call);                 \
    keep_buffer(owner_);      \
    made_;                    \
  })
#define RESULT &made_, &owner_

/* A call of that kind is refused. */
#define NOT_MADE(call, words)                \
  do {                                       \
    kr_array made_;                          \
    kr_buffer *owner_ = (kr_buffer *)&made_; \
    REFUSED(call, words);                    \
    cr_assert_null(owner_);                  \
  } while (0)

/* The operands are named a, b, c, ... */
extern const char *const letters[8];
#define EVAL_NEW(expression, ...)                                                              \
  kr_eval_new(expression, COUNT_OF(kr_array, __VA_ARGS__), letters, (kr_array[]){__VA_ARGS__}, \
              RESULT)
#define EVAL(expression, ...) MADE(EVAL_NEW(expression, __VA_ARGS__))
#define EVAL_INTO(out, expression, ...) \
  kr_eval(expression, COUNT_OF(kr_array, __VA_ARGS__), letters, (kr_array[]){__VA_ARGS__}, out)

/* Equal, or both NaNs, or apart by at most `tolerance` times the expected magnitude. */
bool is_near(wide actual, wide expected, double tolerance);

void assert_elements(const char *what, kr_array array, int64_t n, const wide *expected,
                     double tolerance);
void assert_type(const char *what, kr_array array, kr_dtype dtype, int ndim, const int64_t *shape);

#define HOLDS(array, ...) \
  assert_elements(#array, array, COUNT_OF(wide, __VA_ARGS__), WIDE(__VA_ARGS__), 0)
#define HAS_TYPE(array, dtype, ...) assert_type(#array, array, dtype, SHAPE(__VA_ARGS__))

#endif
