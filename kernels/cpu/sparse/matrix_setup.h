/* The CPU's entries that load and inspect a matrix; kernels/backend.h says what each does. */
#ifndef KRAIT_KERNELS_CPU_SPARSE_MATRIX_SETUP_H
#define KRAIT_KERNELS_CPU_SPARSE_MATRIX_SETUP_H

#include "kernels/backend.h"

kr_status kr_cpu_load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                             const void *given);
kr_status kr_cpu_find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                kr_asymmetry *out);
kr_status kr_cpu_jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                        kr_range *out);
kr_status kr_cpu_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out);

#endif
