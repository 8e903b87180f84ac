/* kr_array describes memory on some device. It never owns that memory; a kr_buffer does. */
#ifndef KRAIT_ARRAY_H
#define KRAIT_ARRAY_H

#include <stdint.h>

#include "krait/context.h"

typedef enum kr_dtype {
  KR_BOOL = 1, /* one byte */
  KR_I8 = 2,
  KR_I16 = 3,
  KR_I32 = 4,
  KR_I64 = 5,
  KR_U8 = 6,
  KR_U16 = 7,
  KR_U32 = 8,
  KR_U64 = 9,
  KR_F16 = 10,
  KR_F32 = 11,
  KR_F64 = 12,
  KR_C64 = 13, /* float complex */
  KR_C128 = 14 /* double complex */
} kr_dtype;

/* The size of an element, or 0 if that is no dtype; and NumPy's name for it, such as "float64". */
KR_API int64_t kr_dtype_bytes(kr_dtype dtype);
KR_API const char *kr_dtype_name(kr_dtype dtype);

/* A factor for arrays of any dtype, such as (kr_complex){2, 0}. For real ones `im` must be 0. */
typedef struct kr_complex {
  double re, im;
} kr_complex;

#define KR_MAX_NDIM 16

/* Where a call allows it in place of an axis: all the elements, as one axis in C order. */
#define KR_FLAT INT32_MIN

/* A plain value: copy it freely, and read its fields. Element (i, j, ...) lies at
   data + i strides[0] + j strides[1] + ... bytes.

   Elements must be aligned to their size, or a complex one on the CPU to half of it. An array is
   valid while its memory and its context live. */
typedef struct kr_array {
  void *data;
  kr_context *context; /* says on which device `data` lies; null is the host */
  kr_dtype dtype;
  int32_t ndim;
  int64_t shape[KR_MAX_NDIM];
  int64_t strides[KR_MAX_NDIM]; /* in bytes, and of either sign */
  int64_t reserved[5];
} kr_array;

/* Owns the memory behind an array that Krait allocated, and keeps its context alive. A call that
   allocates ends in its results and then `kr_buffer **owner`, and no other call does. They and
   their views live until `*owner` is destroyed. After a failure `*owner` is null. */
typedef struct kr_buffer kr_buffer;

/* Gives the memory to its context's pool, without waiting for a GPU. */
KR_API void kr_buffer_destroy(kr_buffer *buffer);

typedef enum kr_order {
  KR_C_ORDER = 0,      /* the last index runs fastest */
  KR_FORTRAN_ORDER = 1 /* the first does */
} kr_order;

/* Describes the caller's memory. Null `byte_strides` means C order. */
KR_API kr_status kr_array_wrap(kr_context *context, void *data, kr_dtype dtype, int ndim,
                               const int64_t *shape, const int64_t *byte_strides, kr_array *out);
KR_API kr_status kr_array_wrap_fortran(kr_context *context, void *data, kr_dtype dtype, int ndim,
                                       const int64_t *shape, kr_array *out);

/* Describes `length` consecutive elements of the caller's memory. Mistakes are reported by the call
   that is given the result. */
KR_API kr_array kr_array_vector(kr_context *context, void *data, kr_dtype dtype, int64_t length);

/* Likewise describes one element of host memory, as an array with no axes. Such a scalar can be an
   operand or the result of work on any device. */
KR_API kr_array kr_array_scalar(void *data, kr_dtype dtype);

/* Allocates an array with undefined contents. create.h has those with contents. */
KR_API kr_status kr_array_empty(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                                kr_order order, kr_array *out, kr_buffer **owner);

/* The address of the first element, on the array's device. */
KR_API void *kr_array_data(const kr_array *array);

/* The number of its elements, or -1 if it has no valid shape. */
KR_API int64_t kr_array_size(const kr_array *array);

/* Copies between arrays of one shape and dtype, with any strides, on any devices. If they overlap,
   `from` is read first. A copy within one GPU context is only enqueued; any other has finished
   when the call returns. */
KR_API kr_status kr_array_copy(const kr_array *from, const kr_array *to);

/* The same, but it broadcasts `from` to the shape of `to`, and casts it to any dtype. So a scalar
   fills an array. A cast to an integer rounds toward zero and saturates, and makes a NaN 0. A cast
   to a real type drops an imaginary part. */
KR_API kr_status kr_array_assign(const kr_array *from, const kr_array *to);

/* Allocates a copy of `from` with that context, dtype and order. */
KR_API kr_status kr_array_convert(const kr_array *from, kr_context *context, kr_dtype dtype,
                                  kr_order order, kr_array *out, kr_buffer **owner);

/* Writes the elements in nested brackets into `text`, cut to `size` bytes, with enough digits to
   read them back. Of more than 1000 it shows three at each end of an axis. Unless it is null,
   `*length` becomes the length of the whole text. */
KR_API kr_status kr_array_format(const kr_array *array, size_t size, char *text, size_t *length);

#endif
