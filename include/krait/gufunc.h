/* Generalised ufuncs: functions of small arrays, broadcast over the leading axes of large ones. The
   rules of ufunc.h hold, except that outputs have exactly their declared dtypes.

   A signature such as "(m,n),(n,p)->(m,p)" gives the last axes of each input and output. A name
   stands for one length wherever it appears; a number is that length. `dtypes` has an entry for
   each input and then each output. Inputs must cast safely to theirs. */
#ifndef KRAIT_GUFUNC_H
#define KRAIT_GUFUNC_H

#include "krait/ufunc.h"

/* Inputs and outputs together. */
#define KR_MAX_GUFUNC_OPERANDS 8

typedef struct kr_gufunc kr_gufunc;

/* Gets strided views of one set of inputs and then outputs. It runs on the thread that called
   Krait. Any status but KR_OK ends that call. */
typedef kr_status (*kr_gufunc_fn)(void *user, const kr_array *operands);

/* One for the CPU. */
KR_API kr_status kr_gufunc_from_function(const char *signature, const kr_dtype *dtypes,
                                         kr_gufunc_fn function, void *user, kr_gufunc **out);

/* One for a CUDA context. `source` defines the function `name`, which one GPU thread runs for each
   set of operands:

     __device__ void dot(kr_view<const double, 1> a, kr_view<const double, 1> b,
                         kr_view<double, 0> out) {
       out() = 0;
       for (int64_t i = 0; i < a.shape[0]; i++) out() += a(i) * b(i);
     }

   Elements are bool, int8_t to uint64_t, kr_f16 (its bits), float, double, and kr_c64 and kr_c128,
   which have the fields `re` and `im`. */
KR_API kr_status kr_gufunc_from_cuda(kr_context *context, const char *signature,
                                     const kr_dtype *dtypes, const char *source, const char *name,
                                     kr_gufunc **out);
KR_API void kr_gufunc_destroy(kr_gufunc *gufunc);

KR_API kr_status kr_gufunc_call(const kr_gufunc *gufunc, int input_count, const kr_array *inputs,
                                int output_count, const kr_array *outputs);

/* Allocates outputs[k], with owners[k]. The inputs must give every length. */
KR_API kr_status kr_gufunc_call_new(const kr_gufunc *gufunc, int input_count,
                                    const kr_array *inputs, int output_count, kr_array *outputs,
                                    kr_buffer **owners);

#endif
