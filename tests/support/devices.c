#include "tests/support/devices.h"

#include <stdlib.h>

#include "kernels/cpu/cpu.h"
#include "kernels/runtime/context.h"
#include "tests/support/guarded.h"

static void destroy_context(void *context) {
  kr_context_destroy(context);
}

static const kr_isa *isa_named(const char *name) {
  for (int k = 0; kr_isa_at(k); k++) {
    if (strcmp(kr_isa_at(k)->name, name) == 0) {
      return kr_isa_at(k);
    }
  }
  cr_skip_test("this processor has no %s", name);
  return NULL;
}

static kr_context *open_device(const char *device) {
  kr_context *context = NULL;
  if (strncmp(device, "guarded", 7) == 0) {
    OK(kr_context_open(&guarded_backend, 0, &context));
  } else if (strncmp(device, "cuda", 4) == 0) {
    /* On a machine that is meant to have a GPU, a broken plug-in must not pass as skipped tests. */
    if (kr_context_create(device, &context) != KR_OK) {
      cr_assert_null(getenv("KRAIT_TEST_NEEDS_GPU"), "%s", kr_last_error());
      cr_skip_test("%s", kr_last_error());
    }
  } else {
    const kr_isa *isa = strcmp(device, "cpu") == 0 ? NULL : isa_named(device);
    OK(kr_context_open(&kr_cpu_backend, 0, &context));
    context->device.state = (void *)isa;
  }
  return keep(context, destroy_context);
}

void run_on(const char *device, void (*body)(kr_context *context)) {
  body(open_device(device));
  destroy_kept();
}

kr_context *sibling_of(kr_context *context) {
  return open_device(kr_context_device(context));
}

void drive_from_host(kr_context *context) {
  static kr_backend backend;
  backend = *context->backend;
  backend.krylov.iterate = NULL;
  backend.krylov.take_stages = NULL;
  context->backend = &backend;
}
