/* Row-by-row work on any kr_matrix. One that is a sum of terms has no rows to read, so a window of
   them at a time is written out. */
#ifndef KRAIT_KERNELS_CPU_SPARSE_ROW_WINDOWS_H
#define KRAIT_KERNELS_CPU_SPARSE_ROW_WINDOWS_H

#include "kernels/backend.h"

/* Does rows [begin, end), and reads no others of `a`. */
typedef void (*kr_rows_fn)(void *arguments, const kr_matrix *a, int64_t begin, int64_t end);

/* Shares the matrix's first `rows` rows among the threads. */
kr_status kr_for_rows(const kr_device *device, const kr_matrix *a, int64_t rows, kr_rows_fn body,
                      void *arguments);

#endif
