#include "linalg/distributed/ghosted.h"

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/matvec.h"
#include "linalg/operator/vector.h"

/* The halo, with the end of the vector for its buffer of ghosts. */
static kr_halo halo_within(const kr_halo *halo, const kr_columns_map *map, const void *x) {
  kr_halo within = *halo;
  within.in.values = (char *)x + kr_own_columns(map) * kr_dtype_size(halo->in.space.dtype);
  within.in.messages = halo->in.messages == halo->in.values ? within.in.values : halo->in.messages;
  return within;
}

static kr_status exchange(const kr_halo *halo, const kr_columns_map *map, const void *x) {
  const kr_halo within = halo_within(halo, map, x);
  KR_TRY(kr_halo_start(&within, x));
  return kr_halo_finish(&within);
}

static kr_status copy_own(const kr_operator *op, const void *from, void *to) {
  const kr_space own = {op->info.dtype, kr_own_columns(&kr_ghosted_of(op)->map)};
  return own.length > 0 ? kr_defer(op->context, kr_vector_scale(op->context, own, 1, from, to))
                        : KR_OK;
}

kr_status kr_ghosted_extend(const kr_operator *op, bool has_room, const void **x) {
  const kr_ghosted *self = op->data;
  if (!has_room && self->map.ghost_count > 0) {
    KR_TRY(copy_own(op, *x, self->extended));
    *x = self->extended;
  }
  return exchange(&self->halo, &self->map, *x);
}

static kr_status multiply(const kr_operator *op, const void *x, void *y) {
  const kr_matvec local = kr_matvec_of(kr_ghosted_of(op)->local, op->info.dtype);
  return kr_matvec_apply(&local, x, y);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  const void *source = x->data;
  KR_TRY(kr_ghosted_extend(op, false, &source));
  return multiply(op, source, y->data);
}

static kr_status apply_restriction(kr_operator *op, const kr_array *x, const kr_array *y) {
  const kr_ghosted *self = op->data;
  const kr_halo within = halo_within(&self->halo, &self->map, self->extended);
  KR_TRY(multiply(op, x->data, self->extended));
  KR_TRY(kr_halo_start_adjoint(&within));
  KR_TRY(copy_own(op, self->extended, y->data));
  return kr_halo_finish_adjoint(&within, y->data);
}

static void destroy(kr_operator *op) {
  kr_ghosted *self = op->data;
  kr_operator_destroy(self->local);
  kr_release(op->context, self->extended);
  kr_halo_destroy(&self->halo);
  kr_arena_end(&self->arena);
}

static const kr_operator_type types[] = {
    {.name = "a distributed matrix", .apply = apply, .destroy = destroy},
    {.name = "a distributed matrix", .apply = apply_restriction, .destroy = destroy}};

kr_ghosted *kr_ghosted_of(const kr_operator *op) {
  return op && op->type->destroy == destroy ? op->data : NULL;
}

static kr_status build(kr_arena *arena, const kr_par_csr *a, kr_adoption how, bool is_restriction,
                       kr_operator **out) {
  kr_context *context = arena->device;
  const int64_t own = kr_own_columns(&a->map);
  const int64_t length = own + a->map.ghost_count;
  const kr_operator_info info = {.rows = is_restriction ? own : a->local.rows,
                                 .cols = is_restriction ? a->local.cols : own,
                                 .nonzeros = a->local.nonzeros,
                                 .dtype = how.dtype};
  KR_TRY(kr_operator_create(&types[is_restriction], context, &info, sizeof(kr_ghosted), out));
  kr_ghosted *self = (*out)->data;
  self->budget.context = context;
  self->arena.budget = &self->budget;
  (*out)->communicates = true;
  KR_TRY(kr_operator_adopt_csr(arena, &a->local, how, &self->local));
  (*out)->sparse_entries = self->local;
  KR_TRY(kr_arena_charge(how.payer, (double)(length * kr_dtype_size(how.dtype))));
  KR_TRY(kr_allocate(context, length + 1, (size_t)kr_dtype_size(how.dtype), &self->extended));
  KR_TRY(kr_columns_map_copy(&self->arena, &a->map, &self->map));
  return kr_halo_create(&self->arena, context, how.dtype, &self->map, &self->halo);
}

static kr_status adopt(kr_arena *arena, const kr_par_csr *a, kr_adoption how, bool is_restriction,
                       kr_operator **out) {
  if (!a->map.starts) {
    return kr_operator_adopt_csr(arena, &a->local, how, out);
  }
  kr_enter(arena->device);
  return kr_operator_publish(arena->device, build(arena, a, how, is_restriction, out), out);
}

kr_status kr_operator_adopt_par_csr(kr_arena *arena, const kr_par_csr *a, kr_adoption how,
                                    kr_operator **out) {
  return adopt(arena, a, how, false, out);
}

kr_status kr_operator_adopt_restriction(kr_arena *arena, const kr_par_csr *a, kr_adoption how,
                                        kr_operator **out) {
  return adopt(arena, a, how, true, out);
}

kr_status kr_par_csr_of(kr_arena *arena, kr_operator *op, kr_par_csr *out) {
  out->map = kr_ghosted_of(op) ? kr_ghosted_of(op)->map : (kr_columns_map){0};
  return kr_device_csr_of(arena, kr_local_part(op), &out->local);
}

kr_status kr_fill_ghosts(const kr_arena *arena, const kr_columns_map *map, kr_dtype dtype,
                         void *x) {
  if (!map->starts || !arena->device) {
    return kr_fetch_ghost_items(arena->budget, map, (size_t)kr_dtype_size(dtype), x);
  }
  KR_SCOPED_ARENA(scratch, arena->budget);
  KR_SCOPED(kr_halo_destroy) kr_halo halo = {0};
  KR_TRY(kr_halo_create(&scratch, arena->device, dtype, map, &halo));
  KR_TRY(kr_sync_status(arena->device, KR_OK));
  return exchange(&halo, map, x);
}
