/* Multifrontal factors as an operator, which applies A^-1 on any device. */
#ifndef KRAIT_LINALG_SPARSE_FACTOR_SUPERNODAL_OPERATOR_H
#define KRAIT_LINALG_SPARSE_FACTOR_SUPERNODAL_OPERATOR_H

#include "linalg/operator/operator.h"
#include "linalg/sparse_factor/multifrontal.h"

/* It takes the factors' memory over, or copies them to the device and rounds them to `dtype` if
   that is not the job's. The caller releases them either way. On failure `*out` may need
   destroying. */
kr_status kr_supernodal_operator(kr_arena *arena, kr_context *context, kr_dtype dtype,
                                 const kr_multifrontal_job *job, kr_host_factors *factors,
                                 kr_operator **out);

#endif
