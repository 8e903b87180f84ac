/* What the gallery's generators share: walking a grid, and collecting entries. */
#ifndef KRAIT_CLI_GALLERY_ASSEMBLY_H
#define KRAIT_CLI_GALLERY_ASSEMBLY_H

#include <complex.h>

#include "cli/failure.h"
#include "cli/gallery/gallery.h"

typedef struct grid {
  int ndim;
  int64_t shape[3], strides[3];
  int64_t points;
} grid;

/* Refuses a request whose matrix, with up to `entries_per_point`, would be too large to index. */
kr_status check_size(const gallery_request *request, int entries_per_point);

grid make_grid(int ndim, const int64_t *shape);

static inline int64_t coordinate(const grid *g, int64_t point, int axis) {
  return point / g->strides[axis] % g->shape[axis];
}

/* Starts an empty matrix with capacity for `capacity` entries, which add_entry then trusts. */
kr_status start_matrix(int64_t rows, int64_t capacity, kr_dtype dtype, gallery_matrix *out);
void add_entry(gallery_matrix *matrix, int64_t row, int64_t col, double complex value);

#endif
