/* The plain loop that every product is checked against, and operands on which it is exact. */
#ifndef KRAIT_TESTS_LINALG_DENSE_REFERENCE_H
#define KRAIT_TESTS_LINALG_DENSE_REFERENCE_H

#include <stdio.h>

#include "kernels/ops/contraction.h"
#include "tests/support/arrays.h"

#define ONE ((kr_complex){1, 0})
#define ZERO ((kr_complex){0, 0})

/* `subscripts` has only letters, commas and a "->". An operand after a '*' is conjugated. */
wide *plain_einsum(const char *subscripts, int count, const kr_array *operands);

/* Small whole numbers, whose products and sums no floating-point dtype rounds. */
wide *whole_numbers(kr_dtype dtype, int64_t n);

/* In C order, Fortran order, a slice of either, or scattered. */
kr_array any_layout(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                    const wide *elements);

/* Of whole numbers, in any layout. */
kr_array operand(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape);

/* Of random numbers in [-1, 1], in any layout. */
kr_array random_operand(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape);

/* alpha product + beta (what `c` holds now). */
wide *blend(kr_complex alpha, const wide *product, kr_complex beta, kr_array c);

/* No element is further off than `tolerance` times the largest that is expected. */
void assert_close(const char *what, const wide *actual, int64_t n, const wide *expected,
                  double tolerance);

#define EQUALS(array, expected) \
  assert_elements(#array, array, kr_element_count(&(array)), expected, 0)

/* Makes the context take that route wherever it can, or with ANY_ROUTE, choose again. */
enum { ANY_ROUTE = -1 };
void force_route(kr_context *context, int route);

#define FOR_EACH_ROUTE(context) \
  for (int route = ANY_ROUTE;   \
       force_route(context, route > KR_BY_GEMM ? ANY_ROUTE : route), route <= KR_BY_GEMM; route++)

kr_prepared *keep_prepared(kr_prepared *prepared);
kr_prepared_info info_of(const kr_prepared *prepared);

/* The result of a call whose last argument is PREPARED. */
#define PREPARE(call)              \
  __extension__({                  \
    kr_prepared *prepared_ = NULL; \
    OK(call);                      \
    keep_prepared(prepared_);      \
  })
#define PREPARED &prepared_

#endif
