#include "linalg/sparse/stencil.h"

#include <stdlib.h>

#include "linalg/memory/list.h"

/* The size of the hash table through which slices share lists of bands. A grid has a few dozen. */
enum { KNOWN_LISTS = 1024 };

typedef struct layout {
  kr_list slices, bands;
  int32_t known[KNOWN_LISTS]; /* by hash: the list's first index in `bands` */
} layout;

/* Gives a slice its bands, sharing an earlier slice's list if the two are equal. */
static kr_status set_bands(layout *l, const kr_band *bands, int64_t count, kr_slice *slice) {
  int32_t *known = &l->known[kr_hash_bands(bands, count) % KNOWN_LISTS];
  const kr_band *stored = l->bands.items;
  if (count > 0 && !(stored && *known + count <= l->bands.count &&
                     kr_same_bands(stored + *known, bands, count))) {
    if (l->bands.count + count > INT32_MAX) {
      return KR_FAIL(KR_UNSUPPORTED, "the matrix needs more than 2^31 bands");
    }
    *known = (int32_t)l->bands.count;
    KR_TRY(kr_list_append(&l->bands, bands, count, sizeof *bands));
  }
  slice->pattern = *known;
  slice->width = (uint16_t)count;
  return KR_OK;
}

int64_t kr_stencil_fold(const kr_stencil *stencil, int axis, int64_t i) {
  const int64_t n = stencil->shape[axis];
  while (i < 0 || i >= n) {
    const kr_boundary boundary = stencil->boundary[axis][i < 0 ? 0 : 1];
    if (boundary == KR_DIRICHLET) {
      return -1;
    }
    if (boundary == KR_PERIODIC) {
      return (i % n + n) % n;
    }
    i = i < 0 ? -1 - i : 2 * n - 1 - i;
  }
  return i;
}

/* The part of a slice that lies on one line of the grid, along its last axis. */
typedef struct run {
  int64_t at[3]; /* its first point */
  int lane, count;
} run;

static uint32_t lanes_between(int64_t begin, int64_t end) {
  return (uint32_t)(((uint64_t)1 << end) - ((uint64_t)1 << begin));
}

/* The bands of one of the stencil's offsets in one slice. At worst each lane has its own. */
typedef struct bands_of_offset {
  kr_band bands[KR_SLICE_ROWS];
  int count;
} bands_of_offset;

static void add_lanes(bands_of_offset *found, int64_t offset, uint32_t lanes) {
  int k = 0;
  while (k < found->count && found->bands[k].offset != offset) {
    k++;
  }
  if (k == found->count) {
    found->bands[found->count++] = (kr_band){.offset = offset};
  }
  found->bands[k].lanes |= lanes;
}

static void follow_offset(const kr_stencil *stencil, const int32_t *offset, const run *line,
                          bands_of_offset *found) {
  const int last = stencil->ndim - 1;
  int64_t across = 0; /* the distance in the vector from this grid line to the neighbours' line */
  for (int axis = 0; axis < last; axis++) {
    const int64_t folded = kr_stencil_fold(stencil, axis, line->at[axis] + offset[axis]);
    if (folded < 0) {
      return;
    }
    across = (across + folded - line->at[axis]) * stencil->shape[axis + 1];
  }

  for (int64_t k = 0; k < line->count;) {
    const int64_t here = line->at[last] + k;
    const int64_t there = here + offset[last];
    const int64_t folded = kr_stencil_fold(stencil, last, there);
    /* Points whose neighbours are inside the grid are added as one run, and the others singly. */
    const bool inside = there >= 0 && folded == there;
    const int64_t end = inside ? kr_min(line->count, k + stencil->shape[last] - there) : k + 1;
    if (folded >= 0) {
      add_lanes(found, across + folded - here, lanes_between(line->lane + k, line->lane + end));
    }
    k = end;
  }
}

static int cut_into_runs(const kr_stencil *stencil, int64_t first, int64_t end,
                         run runs[KR_SLICE_ROWS]) {
  const int last = stencil->ndim - 1;
  int count = 0;
  for (int64_t row = first; row < end; count++) {
    run *line = &runs[count];
    int64_t rest = row;
    for (int axis = last; axis >= 0; axis--) {
      line->at[axis] = rest % stencil->shape[axis];
      rest /= stencil->shape[axis];
    }
    line->lane = (int)(row - first);
    line->count = (int)kr_min(end - row, stencil->shape[last] - line->at[last]);
    row += line->count;
  }
  return count;
}

/* Offsets that a boundary maps to the same grid point count as one entry of the matrix. */
static int64_t count_entries(const kr_band *bands, int64_t count) {
  int64_t entries = 0;
  for (int64_t k = 0; k < count; k++) {
    uint32_t fresh = bands[k].lanes;
    for (int64_t earlier = 0; earlier < k; earlier++) {
      fresh &= bands[earlier].offset == bands[k].offset ? ~bands[earlier].lanes : UINT32_MAX;
    }
    entries += __builtin_popcount(fresh);
  }
  return entries;
}

static kr_status lay_out_slices(const kr_stencil *stencil, kr_band *bands, layout *l,
                                kr_matrix *a) {
  const int64_t rows = a->rows;
  const bool constant = stencil->coefficients.ndim == 1;
  const int64_t slices = kr_divide_up(rows, KR_SLICE_ROWS);
  for (int64_t index = 0; index < slices; index++) {
    run runs[KR_SLICE_ROWS];
    const int64_t first = index * KR_SLICE_ROWS;
    const int run_count = cut_into_runs(stencil, first, kr_min(first + KR_SLICE_ROWS, rows), runs);

    int64_t count = 0;
    for (int64_t k = 0; k < stencil->count; k++) {
      bands_of_offset found;
      found.count = 0;
      for (int r = 0; r < run_count; r++) {
        follow_offset(stencil, stencil->offsets + k * stencil->ndim, &runs[r], &found);
      }
      for (int b = 0; b < found.count; b++) {
        bands[count] = found.bands[b];
        bands[count++].step = (int32_t)(constant ? k : k * slices);
      }
    }

    kr_slice slice = {.kind = constant ? KR_SLICE_CONSTANT : KR_SLICE_BANDED,
                      .values = constant ? 0 : (int32_t)index};
    KR_TRY(set_bands(l, bands, count, &slice));
    KR_TRY(kr_list_append(&l->slices, &slice, 1, sizeof slice));
    a->nonzeros += count_entries(bands, count);
  }
  a->constant_steps = constant ? stencil->count : 0;
  a->value_steps = constant ? 0 : stencil->count * slices;
  return KR_OK;
}

static kr_status upload(const layout *l, kr_context *context, kr_matrix *a) {
  const size_t value_size = (size_t)kr_dtype_size(a->dtype);
  KR_TRY(kr_allocate_copy(context, l->slices.items, l->slices.count, sizeof *a->slices,
                          (void **)&a->slices));
  KR_TRY(kr_allocate_copy(context, l->bands.items, l->bands.count, sizeof *a->bands,
                          (void **)&a->bands));
  KR_TRY(kr_allocate(context, a->value_steps * KR_SLICE_ROWS, value_size, &a->values));
  return kr_allocate(context, a->constant_steps, value_size, &a->constants);
}

kr_status kr_lay_out_stencil(const kr_stencil *stencil, kr_context *context, kr_matrix *a) {
  layout l = {0};
  kr_band *bands = NULL;
  KR_TRY(kr_host_allocate(stencil->count * KR_SLICE_ROWS, sizeof *bands, (void **)&bands));
  kr_status status = lay_out_slices(stencil, bands, &l, a);
  status = status ? status : upload(&l, context, a);
  free(bands);
  free(l.slices.items);
  free(l.bands.items);
  return status;
}
