/* Laying out the pattern that a batch's members share. */
#ifndef KRAIT_SOLVERS_BATCH_MEMBER_PATTERN_H
#define KRAIT_SOLVERS_BATCH_MEMBER_PATTERN_H

#include "kernels/ops/member_solves.h"
#include "linalg/array/buffer.h"

/* `one` describes a single member, which it checks; or it is null for a dense one with so many
   rows. The arrays of `out` are on the context's device, and last as long as the scope. */
kr_status kr_member_pattern_of(kr_scope *scope, kr_context *context, const kr_sparse *one,
                               int64_t rows, kr_member_pattern *out);

#endif
