/* Kernels that a back end compiles from the caller's source. */
#ifndef KRAIT_KERNELS_OPS_USER_KERNEL_H
#define KRAIT_KERNELS_OPS_USER_KERNEL_H

#include "kernels/base/dtype.h"
#include "krait/gufunc.h"
#include "krait/kernel.h"

enum { KR_MAX_PARAMETERS = 64 };

typedef struct kr_source {
  const char *text, *name;

  bool is_row; /* `name` is as in row_function.h, and only its declaration is wanted */

  /* If `views` is 0, `name` is a kernel. Otherwise it is the body of a generalised ufunc, with
     views of these dtypes and ranks, and the back end adds a kernel whose parameters are a count
     and an array of kr_array: the operands, broadcast to the same leading axes of that many
     elements. */
  int views, inputs;
  const kr_dtype *dtypes;
  const int *ranks;
} kr_source;

/* A parameter, as the compiler sees it. */
typedef struct kr_parameter {
  bool is_pointer; /* if so, `dtype` and `size` describe the pointee */
  kr_dtype dtype;  /* 0 if it is not a number */
  int64_t size;    /* 0 for void */
} kr_parameter;

typedef struct kr_compiled {
  void *module, *function;
  int parameter_count;
  kr_parameter parameters[KR_MAX_PARAMETERS];
  kr_parameter result; /* of a row function */
} kr_compiled;

#endif
