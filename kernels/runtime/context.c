#include "kernels/runtime/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads/parallel.h"
#include "kernels/runtime/collectives.h"
#include "kernels/runtime/memory.h"

/* More than any one machine has cores; OpenMP would abort when it failed to start them. */
enum { MAX_THREADS = 4096 };

static kr_context default_context = {.backend = &kr_cpu_backend, .name = "cpu", .references = 1};

kr_context *kr_context_resolve(kr_context *context) {
  return context ? context : &default_context;
}

kr_context *kr_context_retain(kr_context *context) {
  context = kr_context_resolve(context);
  if (context != &default_context) {
    atomic_fetch_add(&context->references, 1);
  }
  return context;
}

void kr_host_parallel_for(const kr_context *context, int64_t count, int64_t work, kr_range_fn body,
                          void *arguments) {
  kr_parallel_for(&context->device, count, work, body, arguments);
}

int kr_host_threads(const kr_context *context, int64_t work) {
  return kr_team_size(&context->device, work);
}

const kr_front_kernels *kr_host_front_kernels(const kr_context *context, kr_dtype dtype) {
  return (context->backend == &kr_cpu_backend ? kr_isa_of(&context->device) : kr_isa_at(0))
      ->fronts[dtype];
}

void kr_context_destroy(kr_context *context) {
  if (kr_context_resolve(context) == &default_context ||
      atomic_fetch_sub(&context->references, 1) > 1) {
    return;
  }
  kr_context_trim(context);
  context->backend->close(&context->device);
  kr_ranks_destroy(context->ranks);
  free(context);
}

kr_status kr_context_open(const kr_backend *backend, int ordinal, kr_context **out) {
  kr_context *context = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *context, (void **)&context));
  context->backend = backend;
  context->device.copy_on_host = kr_cpu_transfer;
  context->device.ordinal = ordinal;
  context->references = 1;
  if (backend->host_memory) {
    snprintf(context->name, sizeof context->name, "%s", backend->name);
  } else {
    snprintf(context->name, sizeof context->name, "%s:%d", backend->name, ordinal);
  }

  const kr_status status = backend->open(&context->device);
  if (status != KR_OK) {
    kr_context_destroy(context);
    return status;
  }
  *out = context;
  return KR_OK;
}

kr_status kr_parse_device(const char *name, bool *is_cuda, int *ordinal) {
  KR_REQUIRE(name, "the device's name is null");
  const char *number = strncmp(name, "cuda:", 5) == 0 ? name + 5 : "";
  const size_t digits = strspn(number, "0123456789");
  const bool numbered = digits > 0 && digits < 7 && number[digits] == '\0';
  *is_cuda = numbered || strcmp(name, "cuda") == 0;
  KR_REQUIRE(*is_cuda || strcmp(name, "cpu") == 0, "unknown device '%s'; use cpu, cuda or cuda:N",
             name);
  *ordinal = (int)strtol(number, NULL, 10);
  return KR_OK;
}

static kr_status find_device(const char *name, const kr_backend **backend, int *ordinal) {
  bool is_cuda = false;
  KR_TRY(kr_parse_device(name, &is_cuda, ordinal));
  *backend = &kr_cpu_backend;
  return is_cuda ? kr_cuda_plugin(backend) : KR_OK;
}

kr_status kr_context_create(const char *device, kr_context **out) {
  KR_REQUIRE(out, "kr_context_create: out is null");
  *out = NULL;
  const kr_backend *backend = NULL;
  int ordinal = 0;
  KR_TRY(kr_prefix_error(__func__, find_device(device, &backend, &ordinal)));
  return kr_prefix_error(__func__, kr_context_open(backend, ordinal, out));
}

kr_status kr_device_describe(const char *device, size_t size, char *text) {
  KR_REQUIRE(text && size > 0, "kr_device_describe: there is no room for the text");
  const kr_backend *backend = NULL;
  int ordinal = 0;
  KR_TRY(kr_prefix_error(__func__, find_device(device, &backend, &ordinal)));
  return kr_prefix_error(__func__, backend->describe(ordinal, size, text));
}

bool kr_same_device(kr_context *a, kr_context *b) {
  return strcmp(kr_context_device(a), kr_context_device(b)) == 0;
}

bool kr_same_queue(const kr_context *a, const kr_context *b) {
  return a == b || (a->backend->host_memory && b->backend->host_memory);
}

const char *kr_context_device(const kr_context *context) {
  return (context ? context : &default_context)->name;
}

void *kr_context_stream(const kr_context *context) {
  return context ? context->device.stream : NULL;
}

kr_status kr_context_synchronize(kr_context *context) {
  context = kr_context_resolve(context);
  return context->backend->synchronize(&context->device);
}

static kr_status check_configurable(const kr_context *context) {
  KR_REQUIRE(context && context != &default_context,
             "the default context cannot be changed; make one with kr_context_create");
  return KR_OK;
}

kr_status kr_context_set_threads(kr_context *context, int threads) {
  KR_TRY(kr_prefix_error(__func__, check_configurable(context)));
  KR_REQUIRE(
      threads >= 0 && threads <= MAX_THREADS,
      "kr_context_set_threads: %d threads; the count must be from 1 to %d, or 0 for the default",
      threads, MAX_THREADS);
  context->device.threads = threads;
  return KR_OK;
}

kr_status kr_context_set_stream(kr_context *context, void *stream) {
  KR_TRY(kr_prefix_error(__func__, check_configurable(context)));
  KR_REQUIRE(context->backend->set_stream, "kr_context_set_stream: %s has no streams",
             context->name);
  KR_TRY(kr_context_synchronize(context));
  return KR_BACKEND(context, set_stream, stream);
}

kr_status kr_context_set_allocator(kr_context *context, kr_allocate_fn allocate,
                                   kr_release_fn release, void *user) {
  KR_TRY(kr_prefix_error(__func__, check_configurable(context)));
  KR_REQUIRE(!allocate == !release, "kr_context_set_allocator: give both functions, or neither");
  kr_context_trim(context);
  KR_REQUIRE(context->allocations == 0,
             "kr_context_set_allocator: the context has memory allocated; set the allocator first");
  context->allocate = allocate;
  context->release = release;
  context->allocator_user = user;
  return KR_OK;
}
