/* The CPU's entry for the tasks of kernels/ops/row_sizes.h. */
#ifndef KRAIT_KERNELS_CPU_SPARSE_ROW_TASKS_H
#define KRAIT_KERNELS_CPU_SPARSE_ROW_TASKS_H

#include "kernels/backend.h"

kr_status kr_cpu_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out);

#endif
