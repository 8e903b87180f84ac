#include "linalg/sparse/snapshot.h"

#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"
#include "linalg/sparse/layout.h"

typedef struct kr_snapshot {
  kr_operator *original;
  kr_matrix matrix;
  kr_snapshots *list;
  bool is_detached; /* from the list, with its own values */
  struct kr_snapshot *next;
} snapshot;

static void release_copy(kr_context *context, kr_matrix *copy) {
  kr_release_own_values(context, copy);
  kr_release(context, copy->slices);
}

static void destroy(kr_operator *op) {
  snapshot *self = op->data;
  pthread_mutex_lock(&self->list->lock);
  if (self->is_detached) {
    release_copy(op->context, &self->matrix);
  } else {
    snapshot **link = &self->list->first;
    while (*link != self) {
      link = &(*link)->next;
    }
    *link = self->next;
  }
  pthread_mutex_unlock(&self->list->lock);
  kr_operator_destroy(self->original);
}

static const kr_operator_type snapshot_type = {
    .name = "a sparse matrix", .apply = kr_matrix_apply, .destroy = destroy};

kr_status kr_snapshots_add(kr_snapshots *snapshots, kr_operator *a, kr_operator **out) {
  KR_TRY(kr_operator_create(&snapshot_type, a->context, &a->info, sizeof(snapshot), out));
  snapshot *self = (*out)->data;
  pthread_mutex_lock(&snapshots->lock);
  *self = (snapshot){kr_operator_retain(a), *a->matrix, snapshots, .next = snapshots->first};
  snapshots->first = self;
  pthread_mutex_unlock(&snapshots->lock);
  (*out)->matrix = &self->matrix;
  return KR_OK;
}

/* The slices are copied too, since new values change which of them are constant. */
static kr_status copy_values(kr_context *context, const kr_matrix *a, kr_matrix *copy) {
  const int64_t bytes = kr_slice_count(a) * (int64_t)sizeof *a->slices;
  copy->slices = NULL;
  KR_TRY(kr_allocate_own_values(context, copy));
  KR_TRY(kr_allocate(context, bytes, 1, (void **)&copy->slices));
  KR_TRY(kr_copy((kr_array[]){kr_array_vector(context, a->slices, KR_U8, bytes)},
                 (kr_array[]){kr_array_vector(context, copy->slices, KR_U8, bytes)}));
  return KR_BACKEND(context, sparse.load_values, copy, &(kr_assembly){0}, a->csr.values);
}

static kr_status detach_all(kr_snapshots *snapshots) {
  for (snapshot *s = snapshots->first; s; s = snapshots->first = s->next) {
    kr_context *context = s->original->context;
    kr_matrix copy = s->matrix;
    const kr_status status = copy_values(context, &s->matrix, &copy);
    if (status != KR_OK) {
      release_copy(context, &copy);
      return status;
    }
    s->matrix = copy;
    s->is_detached = true;
  }
  return KR_OK;
}

kr_status kr_snapshots_detach(kr_snapshots *snapshots) {
  pthread_mutex_lock(&snapshots->lock);
  const kr_status status = detach_all(snapshots);
  pthread_mutex_unlock(&snapshots->lock);
  return status;
}
