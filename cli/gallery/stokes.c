/* Stokes flow on the marker-and-cell grid of Harlow and Welch, Phys. Fluids 8 (1965). */
#include <string.h>

#include "cli/gallery/assembly.h"

/* The inner faces across one axis, where that component of the velocity lives. */
static grid faces_across(const grid *cells, int axis) {
  int64_t shape[3];
  memcpy(shape, cells->shape, sizeof shape);
  shape[axis]--;
  return make_grid(cells->ndim, shape);
}

/* One component of the velocity, and where its rows and the pressure's begin. */
typedef struct component {
  int axis;
  grid faces;
  int64_t first, first_pressure;
} component;

/* Across its own axis a face has the wall's zero velocity for a neighbour. Along the others the
   wall is half a step away, so the value beyond it is minus this one, which adds 1 to the
   diagonal. */
static void add_viscosity(const component *u, int64_t face, double shift, gallery_matrix *out) {
  double diagonal = 2 * u->faces.ndim;
  for (int axis = 0; axis < u->faces.ndim; axis++) {
    const int64_t i = coordinate(&u->faces, face, axis);
    if (axis != u->axis) {
      diagonal += (i == 0) + (i == u->faces.shape[axis] - 1);
    }
    if (i > 0) {
      add_entry(out, u->first + face, u->first + face - u->faces.strides[axis], -1);
    }
  }
  add_entry(out, u->first + face, u->first + face, diagonal - shift);
}

static void add_gradient(const component *u, int64_t face, const grid *cells, gallery_matrix *out) {
  int64_t behind = 0;
  for (int axis = 0; axis < cells->ndim; axis++) {
    behind += coordinate(&u->faces, face, axis) * cells->strides[axis];
  }
  const int64_t ahead = behind + cells->strides[u->axis];
  add_entry(out, u->first_pressure + behind, u->first + face, -1);
  if (ahead < cells->points - 1) {
    add_entry(out, u->first_pressure + ahead, u->first + face, 1);
  }
}

kr_status gallery_stokes(const gallery_request *request, gallery_matrix *out) {
  const int per_face = request->ndim + 3;
  REQUIRE(request->ndim >= 2, "stokes needs a 2-D or 3-D grid, such as 32x32");
  TRY(check_size(request, request->ndim * per_face));

  const grid cells = make_grid(request->ndim, request->shape);
  int64_t velocities = 0;
  for (int axis = 0; axis < cells.ndim; axis++) {
    REQUIRE(cells.shape[axis] >= 2, "stokes needs at least 2 cells along each axis");
    velocities += faces_across(&cells, axis).points;
  }
  TRY(start_matrix(velocities + cells.points - 1, per_face * velocities, KR_F64, out));

  component u = {.first_pressure = velocities};
  for (; u.axis < cells.ndim; u.axis++) {
    u.faces = faces_across(&cells, u.axis);
    for (int64_t face = 0; face < u.faces.points; face++) {
      add_viscosity(&u, face, request->shift, out);
      add_gradient(&u, face, &cells, out);
    }
    u.first += u.faces.points;
  }
  return KR_OK;
}
