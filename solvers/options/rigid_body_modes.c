#include "solvers/options/rigid_body_modes.h"

#include <inttypes.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/operator.h"

enum { MAX_AXES = 3, MAX_NODE_SIZE = KR_MAX_NEAR_NULL - MAX_AXES };

typedef struct mesh {
  const double *points;
  int64_t nodes;
  int columns;
  int axes; /* the columns before any last ones that are constant */
  double centre[MAX_AXES], radius;
} mesh;

/* Far from the origin, a rotation would be mistaken for a translation. */
static kr_status find_extent(kr_context *context, mesh *m) {
  for (int axis = 0; axis < m->columns; axis++) {
    double ends[] = {-INFINITY, -INFINITY}; /* the lowest negated, and the highest */
    for (int64_t node = 0; node < m->nodes; node++) {
      const double x = m->points[node * m->columns + axis];
      KR_REQUIRE(isfinite(x), "coordinates holds a NaN or an infinity");
      ends[0] = fmax(ends[0], -x);
      ends[1] = fmax(ends[1], x);
    }
    KR_TRY(kr_allreduce_max(context, ends, 2));
    m->axes = ends[1] > -ends[0] ? axis + 1 : m->axes;
    m->centre[axis] = ends[1] / 2 - ends[0] / 2;
    m->radius = fmax(m->radius, ends[1] / 2 + ends[0] / 2);
  }
  m->radius = m->radius > 0 ? m->radius : 1;
  return KR_OK;
}

/* A constant for each unknown of a node, and then a rotation in each plane. */
static void fill_node(const mesh *m, int64_t node, int size, int count, double complex *rows) {
  const double *point = m->points + node * m->columns;
  for (int k = 0; k < size; k++) {
    rows[k * count + k] = 1;
  }
  for (int first = 0, mode = size; first < m->axes; first++) {
    for (int second = first + 1; second < m->axes; second++, mode++) {
      rows[first * count + mode] = (m->centre[second] - point[second]) / m->radius;
      rows[second * count + mode] = (point[first] - m->centre[first]) / m->radius;
    }
  }
}

/* A plane mesh may come with a constant third coordinate. Otherwise, a node with fewer unknowns
   than coordinates has no displacement, and needs no vectors. */
static kr_status derive_modes(kr_context *context, mesh m, kr_host_hints *out) {
  const int size = out->node_size;
  KR_TRY(find_extent(context, &m));
  m.axes = size >= m.columns ? m.columns : m.axes;
  if (size < m.axes || m.axes < 2) {
    return KR_OK;
  }
  const int count = size + m.axes * (m.axes - 1) / 2;
  out->near_null.count = count;
  KR_TRY(kr_host_allocate(m.nodes * size * count, sizeof *out->near_null.values,
                          (void **)&out->near_null.values));
  for (int64_t node = 0; node < m.nodes; node++) {
    fill_node(&m, node, size, count, out->near_null.values + node * size * count);
  }
  return KR_OK;
}

kr_status kr_read_coordinates(const kr_operator *a, const kr_array *given, kr_host_hints *out) {
  const int64_t unknowns = a->info.cols;
  KR_TRY(kr_array_check(given, "coordinates"));
  const int64_t axes = given->ndim == 2 ? given->shape[1] : given->ndim == 1;
  KR_REQUIRE(axes >= 1 && axes <= MAX_AXES,
             "coordinates has shape %s; it must have a row for each node, of 1 to %d numbers",
             kr_format_shape(given).text, MAX_AXES);
  KR_REQUIRE(!kr_is_complex(given->dtype), "coordinates must be real");
  const int64_t nodes = given->shape[0];
  double all_nodes = (double)nodes;
  KR_TRY(kr_check_same_on_ranks(a->context,
                                &(kr_named_value){"their coordinates' axes", (double)axes}, 1));
  KR_TRY(kr_allreduce_sum(a->context, &all_nodes, sizeof all_nodes));
  const int64_t size = all_nodes > 0 ? a->total_cols / (int64_t)all_nodes : 1;
  KR_REQUIRE(size * nodes == unknowns && size >= 1 && size <= MAX_NODE_SIZE,
             "coordinates has %" PRId64 " nodes, but A has %" PRId64
             " columns; each node must have the same number of them, from 1 to %d",
             nodes, unknowns, MAX_NODE_SIZE);
  out->node_size = (int)size;

  kr_array wide;
  kr_buffer *owner = NULL;
  KR_TRY(kr_array_convert(given, NULL, KR_F64, KR_C_ORDER, &wide, &owner));
  const kr_status status =
      derive_modes(a->context, (mesh){wide.data, nodes, .columns = (int)axes}, out);
  kr_buffer_destroy(owner);
  return status;
}
