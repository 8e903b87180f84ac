/* Steps that run as array kernels: integer products, casts, and sums without products. */
#ifndef KRAIT_LINALG_CONTRACTION_INTEGER_PRODUCTS_H
#define KRAIT_LINALG_CONTRACTION_INTEGER_PRODUCTS_H

#include "linalg/contraction/schedule.h"

kr_status kr_run_as_array_kernel(kr_context *context, const kr_step *step, kr_addresses addresses);

#endif
