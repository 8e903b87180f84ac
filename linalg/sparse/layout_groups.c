/* Sorting the rows of the rowwise slices into groups of equal length. A group's SpMV is one
   vectorised loop, and equal lengths avoid a branch misprediction at the end of each row. */
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/sparse/layout.h"

/* Longer rows gain little, and are summed more accurately from the CSR arrays. */
enum { MAX_LENGTH = 64 };

/* The rows of one window that are to be grouped, binned by length. */
typedef struct bins {
  int counts[MAX_LENGTH + 1];
  uint8_t rows[MAX_LENGTH + 1][KR_WINDOW_REALS];
} bins;

/* Once there are groups, this also removes the binned rows from their slices' `long_rows`. */
static void fill_bins(const kr_matrix *a, int64_t window, bins *out) {
  const int64_t first = window * kr_window_rows(a);
  const int64_t end = kr_min(first + kr_window_rows(a), a->rows);
  memset(out->counts, 0, sizeof out->counts);
  for (int64_t top = first; top < end; top += KR_SLICE_ROWS) {
    kr_slice *slice = &a->slices[top / KR_SLICE_ROWS];
    uint32_t binned = 0;
    for (uint32_t lanes = slice->long_rows; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      const int32_t length = a->csr.row_ptr[top + lane + 1] - a->csr.row_ptr[top + lane];
      if (length <= MAX_LENGTH) {
        out->rows[length][out->counts[length]++] = (uint8_t)(top + lane - first);
        binned |= 1U << lane;
      }
    }
    slice->long_rows &= a->grouping.groups ? ~binned : UINT32_MAX;
  }
}

/* Returns the numbers of groups and steps, and writes the groups if `out` is not null. */
static kr_row_window form_groups(const bins *sorted, kr_row_group *out) {
  kr_row_window sizes = {0, 0};
  for (int length = MAX_LENGTH; length >= 0; length--) {
    const int count = sorted->counts[length];
    for (int first = 0; first < count; first += KR_GROUP_ROWS) {
      for (int k = 0; out && k < KR_GROUP_ROWS; k++) {
        out[sizes.group].rows[k] = sorted->rows[length][kr_min(first + k, count - 1)];
        out[sizes.group].length = (uint8_t)length;
      }
      sizes = (kr_row_window){sizes.group + 1, sizes.step + length};
    }
  }
  return sizes;
}

/* Until there are groups, each window leaves its sizes in the next. */
static void group_windows(void *arguments, int64_t begin, int64_t end) {
  const kr_matrix *a = arguments;
  const kr_grouping *g = &a->grouping;
  bins sorted;
  for (int64_t window = begin; window < end; window++) {
    fill_bins(a, window, &sorted);
    if (g->groups) {
      form_groups(&sorted, g->groups + g->windows[window].group);
    } else {
      g->windows[window + 1] = form_groups(&sorted, NULL);
    }
  }
}

/* Groups cannot outnumber rows, nor steps entries, so both counts fit an int32. */
kr_status kr_group_rows(kr_context *context, kr_matrix *a) {
  kr_grouping *g = &a->grouping;
  const int64_t count = kr_divide_up(a->rows, kr_window_rows(a));
  KR_TRY(kr_allocate(context, count + 1, sizeof *g->windows, (void **)&g->windows));
  kr_host_parallel_for(context, count, a->rows, group_windows, a);
  g->windows[0] = (kr_row_window){0, 0};
  for (int64_t k = 0; k < count; k++) {
    g->windows[k + 1].group += g->windows[k].group;
    g->windows[k + 1].step += g->windows[k].step;
  }
  const kr_row_window total = g->windows[count];
  if (total.group == 0) {
    kr_release(context, g->windows);
    g->windows = NULL;
    return KR_OK;
  }

  g->steps = total.step;
  const int64_t entries = g->steps * KR_GROUP_ROWS;
  KR_TRY(kr_allocate(context, total.group, sizeof *g->groups, (void **)&g->groups));
  KR_TRY(kr_allocate(context, entries, sizeof *g->columns, (void **)&g->columns));
  KR_TRY(kr_allocate(context, entries, (size_t)kr_scalar_size(a->dtype), &g->values));
  kr_host_parallel_for(context, count, a->rows, group_windows, a);
  return KR_OK;
}
