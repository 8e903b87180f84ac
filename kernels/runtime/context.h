/* The inside of a context. */
#ifndef KRAIT_KERNELS_RUNTIME_CONTEXT_H
#define KRAIT_KERNELS_RUNTIME_CONTEXT_H

#include <stdatomic.h>

#include "kernels/backend.h"
#include "kernels/ops/front.h"
#include "kernels/runtime/pool.h"
#include "krait/context.h"

struct kr_context {
  const kr_backend *backend;
  kr_device device;
  char name[24];
  atomic_long references;

  kr_allocate_fn allocate; /* null for the back end's own */
  kr_release_fn release;
  void *allocator_user;
  atomic_long allocations; /* not yet released */
  kr_pool pool;
  struct kr_ranks *ranks; /* null unless there are several MPI ranks */
};

/* The context itself, or the default one for null. */
kr_context *kr_context_resolve(kr_context *context);

/* Resolves the context and keeps it alive until a matching kr_context_destroy. */
kr_context *kr_context_retain(kr_context *context);

/* Reads "cpu", "cuda" or "cuda:N", and loads nothing. */
kr_status kr_parse_device(const char *name, bool *is_cuda, int *ordinal);

kr_status kr_context_open(const kr_backend *backend, int ordinal, kr_context **out);

/* Whether the two contexts share a device, and so its memory. Either may be null. */
bool kr_same_device(kr_context *a, kr_context *b);

/* Whether work on two resolved contexts is ordered: they are the same, or both are the host. */
bool kr_same_queue(const kr_context *a, const kr_context *b);

/* Divides `count` items of host work, `work` elements in all, among the context's threads. Each
   call of `body` does [begin, end). */
void kr_host_parallel_for(const kr_context *context, int64_t count, int64_t work,
                          void (*body)(void *arguments, int64_t begin, int64_t end),
                          void *arguments);

/* The context's threads on the host, or only one if `work` elements would not pay for more. */
int kr_host_threads(const kr_context *context, int64_t work);

/* The host's kernels for dense fronts, whatever the context's device. */
const kr_front_kernels *kr_host_front_kernels(const kr_context *context, kr_dtype dtype);

/* Calls an entry of a resolved context's back end. */
#define KR_BACKEND(context, entry, ...) ((context)->backend->entry(&(context)->device, __VA_ARGS__))

/* Opens libkrait_cuda.so on the first successful call, and keeps it open. It is looked for at
   KRAIT_PLUGIN_PATH (the file or its folder) if that is set, and otherwise beside the library or
   program that holds this code, and in ../lib from there. */
kr_status kr_cuda_plugin(const kr_backend **out);

#endif
