#include "linalg/distributed/halo.h"

#include "kernels/runtime/memory.h"

static kr_status create_buffer(kr_arena *arena, kr_context *context, kr_dtype dtype,
                               const kr_rank_buffers *columns, kr_halo_buffer *out) {
  const int ranks = kr_rank_count(context);
  const size_t size = (size_t)kr_dtype_size(dtype);
  out->space = (kr_space){dtype, columns->starts[ranks]};
  KR_TRY(KR_ARENA_ALLOC(arena, out->neighbours, kr_min(ranks, out->space.length)));
  for (int rank = 0; rank < ranks; rank++) {
    const int64_t first = columns->starts[rank];
    const int64_t count = columns->starts[rank + 1] - first;
    const int32_t *indices = (const int32_t *)columns->items + first;
    if (count > 0) {
      const bool is_contiguous = indices[count - 1] - indices[0] == count - 1;
      out->neighbours[out->neighbour_count++] =
          (kr_neighbour){rank, first, count, is_contiguous ? indices[0] : -1};
    }
  }

  KR_TRY(kr_allocate(context, out->space.length, size, &out->values));
  if (context->backend->host_memory || context->ranks->self.takes_device_memory) {
    out->messages = out->values;
    return KR_OK;
  }
  return kr_arena_resize(arena, out->space.length, size, &out->messages);
}

kr_status kr_halo_create(kr_arena *arena, kr_context *context, kr_dtype dtype,
                         const kr_columns_map *map, kr_halo *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_rank_buffers needed;
  kr_rank_buffers requested;
  out->context = context;
  KR_TRY(kr_request_ghosts(&scratch, map, &needed, &requested));

  KR_TRY(create_buffer(arena, context, dtype, &needed, &out->in));
  KR_TRY(create_buffer(arena, context, dtype, &requested, &out->out));
  return kr_allocate_copy(context, requested.items, out->out.space.length, sizeof *out->sent_rows,
                          (void **)&out->sent_rows);
}

void kr_halo_destroy(kr_halo *halo) {
  kr_release(halo->context, halo->in.values);
  kr_release(halo->context, halo->out.values);
  kr_release(halo->context, halo->sent_rows);
}

static kr_message message_of(const kr_halo_buffer *buffer, const kr_neighbour *n) {
  const int64_t size = kr_dtype_size(buffer->space.dtype);
  return (kr_message){n->rank, (char *)buffer->messages + n->first * size, n->count * size};
}

static kr_gather_scatter gather_scatter_for(const kr_halo *halo, const kr_neighbour *n,
                                            void *whole) {
  const kr_dtype dtype = halo->out.space.dtype;
  return (kr_gather_scatter){{dtype, n->count},
                             halo->sent_rows + n->first,
                             (char *)halo->out.values + n->first * kr_dtype_size(dtype),
                             whole,
                             .factor = 1};
}

/* The transport knows nothing of streams, so device work on both halo buffers must have ended. */
static kr_status make_ready(kr_context *context, const kr_halo_buffer *from) {
  if (from->messages == from->values || from->space.length == 0) {
    return kr_defer(context, kr_context_synchronize(context));
  }
  return KR_BACKEND_DEFERRED(context, memory.download, from->values,
                             (size_t)kr_space_bytes(from->space), from->messages);
}

/* Posts the receives and sends. Given `x` on the host, contiguous runs are sent straight from x. */
static kr_status post(kr_context *context, const kr_halo_buffer *from, const kr_halo_buffer *to,
                      const void *x) {
  KR_TRY(make_ready(context, from));
  for (int k = 0; k < to->neighbour_count; k++) {
    KR_TRY(KR_TRANSPORT(context, receive, message_of(to, &to->neighbours[k])));
  }
  for (const kr_neighbour *n = from->neighbours; n < from->neighbours + from->neighbour_count;
       n++) {
    kr_message message = message_of(from, n);
    if (x && n->run_start >= 0) {
      message.data = (char *)x + n->run_start * kr_dtype_size(from->space.dtype);
    }
    KR_TRY(KR_TRANSPORT(context, send, message));
  }
  return KR_OK;
}

static kr_status await(kr_context *context, const kr_halo_buffer *to) {
  KR_TRY(KR_TRANSPORT(context, wait));
  return to->messages == to->values || to->space.length == 0
             ? KR_OK
             : KR_BACKEND_DEFERRED(context, memory.upload, to->messages,
                                   (size_t)kr_space_bytes(to->space), to->values);
}

/* A GPU packs the messages for all neighbours in one launch. */
kr_status kr_halo_start(const kr_halo *halo, const void *x) {
  kr_context *context = halo->context;
  const kr_halo_buffer *out = &halo->out;
  KR_TRY(kr_global_failure(context));
  if (!context->backend->host_memory) {
    const kr_gather_scatter all =
        gather_scatter_for(halo, &(kr_neighbour){.count = out->space.length}, (void *)x);
    KR_TRY(all.space.length > 0 ? KR_BACKEND_DEFERRED(context, vectors.gather, &all) : KR_OK);
    return post(context, out, &halo->in, NULL);
  }
  for (const kr_neighbour *n = out->neighbours; n < out->neighbours + out->neighbour_count; n++) {
    const kr_gather_scatter scattered = gather_scatter_for(halo, n, (void *)x);
    KR_TRY(n->run_start < 0 ? KR_BACKEND_DEFERRED(context, vectors.gather, &scattered) : KR_OK);
  }
  return post(context, out, &halo->in, x);
}

kr_status kr_halo_finish(const kr_halo *halo) {
  return await(halo->context, &halo->in);
}

kr_status kr_halo_start_adjoint(const kr_halo *halo) {
  KR_TRY(kr_global_failure(halo->context));
  return post(halo->context, &halo->in, &halo->out, NULL);
}

/* Adds one neighbour's values at a time, since several may add to the same element of y. */
kr_status kr_halo_finish_adjoint(const kr_halo *halo, void *y) {
  KR_TRY(await(halo->context, &halo->out));
  for (int k = 0; k < halo->out.neighbour_count; k++) {
    const kr_gather_scatter returned = gather_scatter_for(halo, &halo->out.neighbours[k], y);
    KR_TRY(KR_BACKEND_DEFERRED(halo->context, vectors.scatter, &returned, NULL));
  }
  return KR_OK;
}
