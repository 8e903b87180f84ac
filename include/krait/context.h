/* A context is a device, with its threads or its stream, and an allocator.

   The null context is the CPU with OpenMP's default threads. It cannot be configured, and is safe
   from any number of threads at once. Any other context serves one thread at a time. */
#ifndef KRAIT_CONTEXT_H
#define KRAIT_CONTEXT_H

#include <stddef.h>

#include "krait/error.h"

typedef struct kr_context kr_context;

/* `device` is "cpu", "cuda" (the same as "cuda:0") or "cuda:N". A GPU that cannot be used gives
   KR_DEVICE_ERROR with the reason; Krait never falls back to the CPU. */
KR_API kr_status kr_context_create(const char *device, kr_context **out);
KR_API void kr_context_destroy(kr_context *context);

/* "cpu" or "cuda:N". Valid while the context lives. */
KR_API const char *kr_context_device(const kr_context *context);

/* Sets the most threads that a CPU context uses; 0 is OpenMP's default. Results do not depend on
   it. A GPU context ignores it. */
KR_API kr_status kr_context_set_threads(kr_context *context, int threads);

/* Makes a CUDA context enqueue on the caller's cudaStream_t (null is CUDA's default stream), after
   waiting for its earlier work. The stream must outlive the context and all that uses it. */
KR_API kr_status kr_context_set_stream(kr_context *context, void *stream);

/* The cudaStream_t on which a CUDA context enqueues, and on which its callbacks must. Until it is
   set, that is a non-blocking stream of the context's own. Null for a CPU context.

   With several GPUs, a callback sets the CUDA device that it needs. */
KR_API void *kr_context_stream(const kr_context *context);

/* Waits for all work that the context has enqueued. */
KR_API kr_status kr_context_synchronize(kr_context *context);

/* For a context of mpi.h, all of whose ranks call it: returns the status of the first rank that has
   failed, and gives all its kr_last_error. Pass it a failure of your own before the next call that
   ranks make together. For any other context it returns `status`. */
KR_API kr_status kr_context_agree(kr_context *context, kr_status status);

/* Returns memory on the context's device, aligned to 16 bytes or more and ready for use on
   `stream`, or null if there is none. */
typedef void *(*kr_allocate_fn)(void *user, size_t bytes, void *stream);

/* Takes the memory back. Krait's work on it has finished. */
typedef void (*kr_release_fn)(void *user, void *data, void *stream);

/* Routes the context's arrays, matrices and workspaces through the caller's allocator. It is
   refused while the context has memory allocated. Its `user` must outlive the context, whose pool
   (see below) gives memory back as late as that.

   A CUDA context's own 1 MiB, its pinned host memory, and the handles and plans of NVIDIA's
   libraries do not go through it. */
KR_API kr_status kr_context_set_allocator(kr_context *context, kr_allocate_fn allocate,
                                          kr_release_fn release, void *user);

/* A context other than the null one keeps the memory of destroyed buffers and of its temporaries,
   and uses it again. This gives back all that is idle. Krait does so itself before it reports that
   memory has run out.

   The pool has at most 128 idle blocks, and 64 MiB more than four times the most that was in
   use. Without the caller's allocator, a CUDA context of one rank also keeps up to an eighth of
   the GPU's memory. */
KR_API void kr_context_trim(kr_context *context);

/* Writes one line about a device, such as its model and memory, into `text`, cut to `size` bytes.
   To list the GPUs, ask for "cuda:0", "cuda:1", ... until KR_DEVICE_ERROR. */
KR_API kr_status kr_device_describe(const char *device, size_t size, char *text);

#endif
