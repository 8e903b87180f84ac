/* The functions of this folder that are compiled for real and for complex values. */
#ifndef KRAIT_KERNELS_CPU_SETUP_TYPED_H
#define KRAIT_KERNELS_CPU_SETUP_TYPED_H

#include "kernels/backend.h"

/* Does the items [begin, end) of a pass, and sets `totals`. */
typedef void kr_items_fn(const kr_pass *pass, int32_t begin, int32_t end, kr_totals *totals);
kr_items_fn kr_do_items_real, kr_do_items_complex;

typedef kr_status kr_spgemm_fn(kr_device *device, kr_spgemm_job *job);
kr_spgemm_fn kr_gustavson_real, kr_gustavson_complex;

#endif
