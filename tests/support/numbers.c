#include "tests/support/numbers.h"

#include <stdlib.h>

#include "kernels/ops/vector.h"

bool is_complex(kr_dtype dtype) {
  return kr_is_complex(dtype);
}

bool is_single(kr_dtype dtype) {
  return kr_is_single(dtype);
}

double by_precision(kr_dtype dtype, double for_double, double for_single) {
  return is_single(dtype) ? for_single : for_double;
}

int64_t random_below(int64_t bound) {
  static unsigned short state[3] = {1, 2, 3};
  return (int64_t)(erand48(state) * (double)bound);
}

number random_number(kr_dtype dtype) {
  const double re = (double)random_below(1 << 21) / (1 << 20) - 1;
  const double im = (double)random_below(1 << 21) / (1 << 20) - 1;
  return is_complex(dtype) ? re + im * I : re;
}

number *random_numbers(kr_dtype dtype, int64_t n) {
  number *values = scratch(n, sizeof *values);
  for (int64_t k = 0; k < n; k++) {
    values[k] = random_number(dtype);
  }
  return values;
}

number *scaled(double factor, int64_t n, const number *values) {
  number *result = scratch(n, sizeof *result);
  for (int64_t k = 0; k < n; k++) {
    result[k] = factor * values[k];
  }
  return result;
}

static void destroy_buffer(void *buffer) {
  kr_buffer_destroy(buffer);
}

void keep_buffer(kr_buffer *buffer) {
  keep(buffer, destroy_buffer);
}

kr_array empty_array(kr_context *context, kr_dtype dtype, int64_t n) {
  kr_array array;
  kr_buffer *owner = NULL;
  OK(kr_array_empty(context, dtype, 1, &n, KR_C_ORDER, &array, &owner));
  keep_buffer(owner);
  return array;
}

kr_array host_twin(const kr_array *array) {
  kr_array twin;
  void *data = scratch(kr_element_count(array), kr_dtype_size(array->dtype));
  OK(kr_array_wrap(NULL, data, array->dtype, array->ndim, array->shape, NULL, &twin));
  return twin;
}

void fill(const kr_array *array, const number *values) {
  const kr_array twin = host_twin(array);
  for (int64_t k = 0; k < kr_element_count(array); k++) {
    kr_store(twin.data, twin.dtype, k,
             values ? (kr_complex){creal(values[k]), cimag(values[k])} : (kr_complex){NAN, NAN});
  }
  OK(kr_array_copy(&twin, array));
}

kr_array array_of(kr_context *context, kr_dtype dtype, int64_t n, const number *values) {
  const kr_array array = empty_array(context, dtype, n);
  fill(&array, values);
  return array;
}

kr_array indices_of(kr_context *context, kr_dtype dtype, int64_t n, const int64_t *values) {
  const kr_array array = empty_array(context, dtype, n);
  const kr_array twin = host_twin(&array);
  for (int64_t k = 0; k < n; k++) {
    if (dtype == KR_I32) {
      ((int32_t *)twin.data)[k] = (int32_t)values[k];
    } else {
      ((int64_t *)twin.data)[k] = values[k];
    }
  }
  OK(kr_array_copy(&twin, &array));
  return array;
}

number *values_of(const kr_array *array) {
  const kr_array twin = host_twin(array);
  OK(kr_array_copy(array, &twin));
  number *values = scratch(kr_element_count(array), sizeof *values);
  for (int64_t k = 0; k < kr_element_count(array); k++) {
    const kr_complex z = kr_load(twin.data, twin.dtype, k);
    values[k] = __builtin_complex(z.re, z.im);
  }
  return values;
}

/* In long double, whose range takes the squares of any doubles. */
double distance(int64_t n, const number *actual, const number *expected) {
  long double gap = 0;
  long double size = 0;
  for (int64_t k = 0; k < n; k++) {
    const long double difference = cabs(actual[k] - expected[k]);
    const long double magnitude = cabs(expected[k]);
    gap += difference * difference;
    size += magnitude * magnitude;
  }
  return (double)sqrtl(size > 0 ? gap / size : gap);
}

double norm_of(int64_t n, const number *values) {
  return distance(n, values, scratch(n, sizeof(number)));
}

kr_array block_of(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                  const number *by_rows) {
  kr_array block = array_of(context, dtype, rows * cols, by_rows);
  OK(kr_array_wrap(context, block.data, dtype, 2, (const int64_t[]){rows, cols}, NULL, &block));
  return block;
}

number *column_of(const kr_array *block, int64_t column) {
  number *values = values_of(block);
  for (int64_t i = 0; i < block->shape[0]; i++) {
    values[i] = values[i * block->shape[1] + column];
  }
  return values;
}
