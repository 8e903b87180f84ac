#include "linalg/sparse_factor/device_fronts.h"

#include "kernels/runtime/memory.h"

/* The device holds the pivots' columns of L, their rows of D U, and one side of the block. */
static int64_t elements_for(int64_t left, int64_t pivots) {
  return 2 * left * pivots + kr_contribution_entries((int32_t)left);
}

/* The multiply-adds of a Schur complement, or 0 if moving it would take longer than forming it. */
static double work_on_device(const kr_context *context, double left, double pivots) {
  const double least_pivots = cbrt(context->backend->least_front_work) / 2;
  const double work = left * left * pivots / 2;
  return work >= context->backend->least_front_work && pivots >= least_pivots ? work : 0;
}

kr_status kr_device_fronts_start(kr_context *context, const kr_assembly_tree *tree, kr_dtype dtype,
                                 kr_region *region, kr_device_fronts *out) {
  const double least_fronts = 100; /* to pay for loading the device's BLAS */
  const double for_delays = 1.2;
  double work = 0;
  int64_t elements = 0;
  *out = (kr_device_fronts){context, dtype, region, .lock = PTHREAD_MUTEX_INITIALIZER};
  for (int32_t node = 0; node < tree->count && !context->backend->host_memory; node++) {
    const int64_t left = kr_border_length(tree, node);
    const int64_t pivots = kr_planned_pivots(tree, node);
    const double own = work_on_device(context, (double)left, (double)pivots);
    work += own;
    elements = own > 0 ? kr_max(elements, elements_for(left, pivots)) : elements;
  }
  if (work <= least_fronts * context->backend->least_front_work) {
    return KR_OK;
  }
  out->capacity = (int64_t)(for_delays * (double)elements);
  return kr_allocate(context, out->capacity, (size_t)kr_scalar_size(dtype), (void **)&out->work);
}

void kr_device_fronts_end(kr_device_fronts *self) {
  kr_release(self->context, self->work);
}

bool kr_device_takes(const kr_device_fronts *self, const kr_front *front) {
  const int32_t left = front->rows - front->pivots;
  return self->work && work_on_device(self->context, left, front->pivots) > 0 &&
         elements_for(left, front->pivots) <= self->capacity;
}

/* One GEMM for each tile of the block's columns, from that tile's first row down. */
static kr_status multiply(const kr_device_fronts *self, int64_t left, int64_t pivots,
                          const void *operands, void *result) {
  const int64_t size = kr_scalar_size(self->dtype);
  char *weights = self->work + left * pivots * size;
  char *block = weights + left * pivots * size;
  KR_TRY(
      KR_BACKEND(self->context, memory.upload, operands, (size_t)(block - self->work), self->work));
  for (int64_t first = 0; first < left; first += KR_FRONT_TILE) {
    const int64_t rows = left - first;
    const kr_contraction product = {
        .dtype = self->dtype,
        .alpha = {-1, 0},
        .axes[KR_ROWS] = {1, {{rows, {[KR_A] = size, [KR_C] = size}}}},
        .axes[KR_COLS] = {1,
                          {{kr_min(KR_FRONT_TILE, rows), {[KR_B] = size, [KR_C] = rows * size}}}},
        .axes[KR_SUMS] = {1, {{pivots, {[KR_A] = left * size, [KR_B] = left * size}}}}};
    const kr_addresses at = {
        {[KR_A] = self->work + first * size,
         [KR_B] = weights + first * size,
         [KR_C] = block + kr_entries_before_tile(left, first / KR_FRONT_TILE) * size}};
    KR_TRY(KR_BACKEND(self->context, dense.gemm, &product, &at));
  }
  return KR_BACKEND(self->context, memory.download, block,
                    (size_t)(kr_contribution_entries((int32_t)left) * size), result);
}

bool kr_update_on_device(kr_device_fronts *self, kr_front *front, void *const sides[2]) {
  const int32_t left = front->rows - front->pivots;
  const int64_t size = kr_scalar_size(self->dtype);
  const int64_t bytes = 2 * (int64_t)left * front->pivots * size;
  kr_region_block packed = {0};
  void *operands = kr_region_reserve(self->region, &packed, bytes);
  kr_status status = KR_OK;
  for (int side = 0; side < kr_sides_of(front->rules->form) && status == KR_OK; side++) {
    if (operands) {
      kr_host_front_kernels(self->context, self->dtype)->pack_operands(front, side, operands);
    }
    pthread_mutex_lock(&self->lock);
    status = operands ? multiply(self, left, front->pivots, operands, sides[side])
                      : KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, for a front");
    if (status != KR_OK) {
      kr_save_error(status, &self->error);
    }
    pthread_mutex_unlock(&self->lock);
  }
  kr_region_give(self->region, &packed);
  return status == KR_OK;
}

kr_status kr_device_fronts_failure(const kr_device_fronts *self) {
  return kr_restore_error(&self->error);
}
