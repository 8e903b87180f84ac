/* A matrix that is the CUDA source of a function, which a back end compiles into its kernels:

     __device__ Number name(Integer row, const Number *x, arguments...)

   It returns that row of A x. Number is any type of the size of the matrix's dtype. */
#ifndef KRAIT_KERNELS_OPS_ROW_FUNCTION_H
#define KRAIT_KERNELS_OPS_ROW_FUNCTION_H

#include "kernels/base/dtype.h"

enum { KR_MAX_ROW_ARGUMENTS = 60 };

/* It begins with the bytes of a pointer or a number. */
typedef struct __attribute__((aligned(16))) kr_row_argument {
  uint64_t words[2];
} kr_row_argument;

typedef struct kr_row_arguments {
  kr_row_argument of[KR_MAX_ROW_ARGUMENTS];
} kr_row_arguments;

typedef struct kr_row_function {
  char *text, *name;
  bool is_callers; /* and so are its mistakes */
  int count;
  kr_row_arguments arguments;
} kr_row_function;

#endif
