#ifndef KRAIT_SOLVERS_BATCH_BATCH_REPORT_H
#define KRAIT_SOLVERS_BATCH_BATCH_REPORT_H

#include "krait/batch.h"

/* The report on a whole batch, from those on its members. */
void kr_report_members(const kr_member_report *members, int64_t count, kr_report *out);

#endif
