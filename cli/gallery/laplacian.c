/* The Laplacian on a grid, with and without a magnetic field. */
#include <math.h>
#include <stdbool.h>

#include "cli/gallery/assembly.h"

static void add_row(const gallery_request *request, const grid *g, int64_t point,
                    gallery_matrix *out) {
  const int last = g->ndim - 1;
  double diagonal = 2 * g->ndim;
  for (int axis = 0; axis < g->ndim; axis++) {
    const int64_t i = coordinate(g, point, axis);
    const int64_t n = g->shape[axis];
    const bool wraps = request->boundary == KR_PERIODIC && i == n - 1;

    /* Beyond a Neumann boundary, or around an axis of one point, the neighbour is the point
       itself. */
    if (request->boundary == KR_NEUMANN || (wraps && n == 1)) {
      diagonal -= (i == 0) + (i == n - 1);
    } else if (wraps) {
      add_entry(out, point, point - i * g->strides[axis], -1);
    }
    if (i > 0) {
      const bool turns = axis == last && request->flux != 0;
      const double phase =
          turns ? 2 * M_PI * request->flux * (double)coordinate(g, point, last - 1) : 0;
      add_entry(out, point, point - g->strides[axis], phase == 0 ? -1 : -cexp(I * phase));
    }
  }
  add_entry(out, point, point, diagonal - request->shift);
}

static kr_status generate(const gallery_request *request, kr_dtype dtype, gallery_matrix *out) {
  const int per_point = 1 + request->ndim * (request->boundary == KR_PERIODIC ? 2 : 1);
  TRY(check_size(request, per_point));
  const grid g = make_grid(request->ndim, request->shape);
  TRY(start_matrix(g.points, per_point * g.points, dtype, out));
  for (int64_t point = 0; point < g.points; point++) {
    add_row(request, &g, point, out);
  }
  return KR_OK;
}

kr_status gallery_laplacian(const gallery_request *request, gallery_matrix *out) {
  gallery_request plain = *request;
  plain.flux = 0;
  return generate(&plain, KR_F64, out);
}

kr_status gallery_magnetic(const gallery_request *request, gallery_matrix *out) {
  REQUIRE(request->ndim >= 2, "a magnetic field needs a 2-D or 3-D grid, such as 32x32");
  gallery_request open = *request;
  open.boundary = KR_DIRICHLET;
  return generate(&open, KR_C128, out);
}
