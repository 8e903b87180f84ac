#include "tests/faults/failing.h"

#include "kernels/runtime/context.h"
#include "tests/faults/allocator.h"

static void *allocate_on_device(void *source, size_t bytes, void *stream) {
  void *data = NULL;
  if (!refuses()) {
    OK(KR_BACKEND((kr_context *)source, memory.allocate, bytes, &data));
  }
  return data;
}

static void release_on_device(void *source, void *data, void *stream) {
  KR_BACKEND((kr_context *)source, memory.release, data);
}

void begin_step(void) {
  faults.is_in_step = true;
}

int must_repeat(kr_status status, const char *call) {
  faults.is_in_step = false;
  const bool was_refused = faults.calls >= faults.fail_at && !faults.has_recovered;
  faults.has_recovered |= was_refused;
  if (status != KR_OK &&
      !(was_refused && status == KR_OUT_OF_MEMORY && strstr(kr_last_error(), "memory"))) {
    cr_assert_fail("allocation %ld, %s: status %d: %s", faults.fail_at, call, status,
                   kr_last_error());
  }
  return status != KR_OK;
}

static void trim(void *context) {
  kr_context_trim(context);
}

void use_failing_allocator(kr_context *context) {
  if (!context->backend->host_memory && !context->allocate) {
    OK(kr_context_set_allocator(context, allocate_on_device, release_on_device,
                                sibling_of(context)));
    keep(context, trim); /* the context outlives its sibling */
  }
}

void fail_each_allocation(kr_context *context, void (*job)(kr_context *context, const void *input),
                          const void *input) {
  use_failing_allocator(context);
  /* A GPU would take minutes over the host's allocations, which the other devices go through. */
  faults.spares_host = context->backend->set_stream != NULL;
  kr_context_trim(context);
  const long on_device = context->allocations;
  for (long run = 0; run == 0 || faults.calls >= faults.fail_at; run++) {
    faults.fail_at = 1 + run / 2;
    faults.stays_failed = run % 2;
    faults.calls = 0;
    faults.has_recovered = false;
    job(context, input);
    kr_context_trim(context);
    kr_context_trim(NULL);
    if (faults.live_count != 0 || context->allocations != on_device) {
      cr_assert_fail("allocation %ld leaks %d blocks on the host and %ld on the device",
                     faults.fail_at, faults.live_count, context->allocations - on_device);
    }
  }
  cr_assert_gt(faults.fail_at, 1, "the job allocates nothing");
}
