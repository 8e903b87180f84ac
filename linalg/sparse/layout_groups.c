/* Sorting the rows of the rowwise slices into groups of equal length. A group's SpMV is one
   vectorised loop, and equal lengths avoid a branch misprediction at the end of each row. */
#include "linalg/sparse/layout.h"

/* Longer rows gain little, and are summed more accurately from the CSR arrays. */
enum { MAX_LENGTH = 64 };

/* The rows of one window that are to be grouped, binned by length. */
typedef struct bins {
  int counts[MAX_LENGTH + 1];
  uint8_t rows[MAX_LENGTH + 1][KR_WINDOW_REALS];
} bins;

/* Also removes the binned rows from their slices' `long_rows`. */
static void fill_bins(const kr_csr *pattern, int64_t first, int64_t end, kr_slice *slices,
                      bins *out) {
  memset(out->counts, 0, sizeof out->counts);
  for (int64_t top = first; top < end; top += KR_SLICE_ROWS) {
    kr_slice *slice = &slices[top / KR_SLICE_ROWS];
    for (uint32_t lanes = slice->long_rows; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      const int32_t length = pattern->row_ptr[top + lane + 1] - pattern->row_ptr[top + lane];
      if (length <= MAX_LENGTH) {
        out->rows[length][out->counts[length]++] = (uint8_t)(top + lane - first);
        slice->long_rows &= ~(1U << lane);
      }
    }
  }
}

static kr_status append_groups(const bins *sorted, kr_layout *layout) {
  for (int length = MAX_LENGTH; length >= 0; length--) {
    const int count = sorted->counts[length];
    for (int first = 0; first < count; first += KR_GROUP_ROWS) {
      kr_row_group group = {.length = (uint8_t)length};
      for (int k = 0; k < KR_GROUP_ROWS; k++) {
        group.rows[k] = sorted->rows[length][kr_min(first + k, count - 1)];
      }
      KR_TRY(kr_list_append(&layout->groups, &group, 1, sizeof group));
      layout->group_steps += length;
    }
  }
  return KR_OK;
}

/* Groups cannot outnumber rows, nor steps entries, so both counts fit an int32. */
static kr_status append_window(kr_layout *layout) {
  const kr_row_window window = {(int32_t)layout->groups.count, (int32_t)layout->group_steps};
  return kr_list_append(&layout->windows, &window, 1, sizeof window);
}

kr_status kr_layout_group_rows(const kr_csr *pattern, const kr_matrix *a, kr_layout *layout) {
  const int64_t size = kr_window_rows(a);
  bins sorted;
  for (int64_t first = 0; first < a->rows; first += size) {
    KR_TRY(append_window(layout));
    fill_bins(pattern, first, kr_min(first + size, a->rows), layout->slices.items, &sorted);
    KR_TRY(append_groups(&sorted, layout));
  }
  return append_window(layout);
}
