/* Making each allocation of a job fail in turn, on the host and on the device. */
#ifndef KRAIT_TESTS_FAULTS_FAILING_H
#define KRAIT_TESTS_FAULTS_FAILING_H

#include "tests/support/devices.h"

/* Runs the job again and again: with its first allocation refused, with all from the first on, with
   its second refused, and so on. The job checks its own results and destroys what it makes. */
void fail_each_allocation(kr_context *context, void (*job)(kr_context *context, const void *input),
                          const void *input);

void begin_step(void);
int must_repeat(kr_status status, const char *call);

/* Only allocations within a step can fail. The call then has to report that, or else do without;
   and made again, with the same objects, it has to succeed. */
#define STEP(call) \
  do {             \
    begin_step();  \
  } while (must_repeat(call, #call))

/* On a device, a test that allocates before fail_each_allocation calls this first. */
void use_failing_allocator(kr_context *context);

#endif
