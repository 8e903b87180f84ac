/* The guarded back end's `take_stages`, for memory that is open. */
#ifndef KRAIT_TESTS_SUPPORT_GUARDED_STAGES_H
#define KRAIT_TESTS_SUPPORT_GUARDED_STAGES_H

#include "kernels/backend.h"

kr_status guarded_take_stages(kr_device *device, const kr_stage_launch *launch);

#endif
