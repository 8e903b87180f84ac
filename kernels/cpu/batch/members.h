#ifndef KRAIT_KERNELS_CPU_BATCH_MEMBERS_H
#define KRAIT_KERNELS_CPU_BATCH_MEMBERS_H

#include "kernels/ops/member_solves.h"

/* Solves members [begin, end) on the calling thread. `work` is a team's hot part and then its cold
   one. It is aligned for any vector, and was zeroed before its first use. */
typedef void kr_members_fn(const kr_member_solves *job, int64_t begin, int64_t end, char *work);

#endif
