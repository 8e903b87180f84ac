/* Vectors for tests: complex doubles on the host, and arrays of any dtype on any device. All of
   them last until the test ends. */
#ifndef KRAIT_TESTS_SUPPORT_NUMBERS_H
#define KRAIT_TESTS_SUPPORT_NUMBERS_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "tests/support/devices.h"

typedef double complex number;

#define NUMBERS(...) ((const number[]){__VA_ARGS__})
#define FOR_EACH_DTYPE(dtype) for (kr_dtype dtype = KR_F32; (dtype) <= KR_C128; (dtype)++)

bool is_complex(kr_dtype dtype);
bool is_single(kr_dtype dtype);

/* `for_double`, or `for_single` in single precision. */
double by_precision(kr_dtype dtype, double for_double, double for_single);

/* One fixed sequence for each test. Random numbers lie in [-1, 1], are real unless `dtype` is
   complex, and are exact in single precision. */
int64_t random_below(int64_t bound);
number random_number(kr_dtype dtype);
number *random_numbers(kr_dtype dtype, int64_t n);

number *scaled(double factor, int64_t n, const number *values);

void keep_buffer(kr_buffer *buffer);
kr_array empty_array(kr_context *context, kr_dtype dtype, int64_t n);

/* Zeros on the host, in C order, with the array's dtype and shape. */
kr_array host_twin(const kr_array *array);

/* Null `values` gives NaNs. */
kr_array array_of(kr_context *context, kr_dtype dtype, int64_t n, const number *values);
kr_array block_of(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                  const number *by_rows);
kr_array indices_of(kr_context *context, kr_dtype dtype, int64_t n, const int64_t *values);

/* Between `values` and an array's elements in C order. */
void fill(const kr_array *array, const number *values);
number *values_of(const kr_array *array);

/* Of a 2-D array. */
number *column_of(const kr_array *block, int64_t column);

double norm_of(int64_t n, const number *values);

/* ||actual - expected|| / ||expected||, or the plain norm if that is zero. */
double distance(int64_t n, const number *actual, const number *expected);

#define CLOSE(array, n, expected, tolerance)                                                 \
  do {                                                                                       \
    const double distance_ = distance(n, values_of(array), expected);                        \
    cr_assert(distance_ <= (tolerance), "dtype %d is off by %g", (array)->dtype, distance_); \
  } while (0)

#endif
