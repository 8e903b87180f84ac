/* On a cube that is too large for a dense matrix. x is known, so its error is checked. */
#include "tests/mpi/ranks/systems.h"

enum { SIDE = 24, NODES = SIDE * SIDE * SIDE, MOST_ENTRIES = 19 * 3 };

typedef enum physics { DIFFUSION, CONVECTION, TRUSS, CONSTRAINED } physics;

typedef struct model {
  physics kind;
  int multiplier; /* node k lies at place k * multiplier % NODES, so 1 is a good order */
  double stiffness;
} model;

static int size_of_node(model m) {
  return m.kind == TRUSS ? 3 : m.kind == CONSTRAINED ? 2 : 1;
}

static int coordinate(int place, int axis) {
  return place / (axis == 0 ? SIDE * SIDE : axis == 1 ? SIDE : 1) % SIDE;
}

static int place_of(model m, int node) {
  return (int)((int64_t)node * m.multiplier % NODES);
}

typedef struct row {
  int count;
  int32_t columns[2 * MOST_ENTRIES];
  double values[2 * MOST_ENTRIES];
} row;

static void add(row *r, int column, double value) {
  r->columns[r->count] = column;
  r->values[r->count] = value;
  r->count += value != 0;
}

/* A link of the node to the one that is `step` away, which is -1 if that is outside. A truss is
   held at one face only, so it needs its rotations. */
static void add_link(model m, int node, int field, const int step[3], int other, row *r) {
  const int size = size_of_node(m);
  const int length = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
  if (m.kind == TRUSS && length <= 2 &&
      (other >= 0 || coordinate(place_of(m, node), 0) + step[0] < 0)) {
    for (int j = 0; j < 3; j++) {
      add(r, 3 * node + j, m.stiffness * step[field] * step[j]);
      add(r, 3 * other + j, other < 0 ? 0 : -m.stiffness * step[field] * step[j]);
    }
  } else if (m.kind != TRUSS && length == 1 && field == 0) {
    const double weight = m.stiffness + (m.kind == CONVECTION && step[0] < 0);
    add(r, size * node, weight);
    add(r, size * other, other < 0 ? 0 : -weight);
  }
  if (m.kind == CONSTRAINED && length == 1 && step[0] == (field ? 1 : -1)) { /* a difference */
    add(r, 2 * node + !field, 1);
    add(r, 2 * other + !field, other < 0 ? 0 : -0.5);
  }
}

static row row_of(model m, const int *nodes, int index) {
  const int node = index / size_of_node(m);
  row r = {0};
  for (int k = 0; k < 27; k++) {
    const int step[] = {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
    int place = 0;
    for (int axis = 0; axis < 3 && place >= 0; axis++) {
      const int there = coordinate(place_of(m, node), axis) + step[axis];
      place = there < 0 || there >= SIDE ? -1 : place * SIDE + there;
    }
    add_link(m, node, index % size_of_node(m), step, place < 0 ? -1 : nodes[place], &r);
  }
  return r;
}

static double known(int index) {
  return 1 + sin((double)index * index);
}

typedef struct part {
  int first; /* row */
  kr_sparse rows;
  kr_array b, coordinates;
} part;

static part part_of(model m, share own) {
  const int n = own.count * size_of_node(m);
  int *nodes = scratch(NODES, sizeof *nodes);
  int32_t *starts = scratch(n + 1, sizeof *starts);
  int32_t *columns = scratch((size_t)n * MOST_ENTRIES, sizeof *columns);
  double *values = scratch((size_t)n * MOST_ENTRIES, sizeof *values);
  double *b = scratch(n, sizeof *b);
  double *points = scratch(3 * (size_t)own.count, sizeof *points);
  for (int node = 0; node < NODES; node++) {
    nodes[place_of(m, node)] = node;
  }
  part p = {own.first * size_of_node(m), .b = kr_array_vector(NULL, b, KR_F64, n)};
  for (int i = 0; i < n; i++) {
    const row r = row_of(m, nodes, p.first + i);
    memcpy(columns + starts[i], r.columns, r.count * sizeof *columns);
    memcpy(values + starts[i], r.values, r.count * sizeof *values);
    starts[i + 1] = starts[i] + r.count;
    for (int k = 0; k < r.count; k++) {
      b[i] += r.values[k] * known(r.columns[k]);
    }
  }
  for (int k = 0; k < 3 * own.count; k++) {
    points[k] = coordinate(place_of(m, own.first + k / 3), k % 3);
  }
  p.rows = (kr_sparse){KR_CSR,
                       .rows = n,
                       .cols = (int64_t)NODES * size_of_node(m),
                       .row_index = kr_array_vector(NULL, starts, KR_I32, n + 1),
                       .col_index = kr_array_vector(NULL, columns, KR_I32, starts[n]),
                       .values = kr_array_vector(NULL, values, KR_F64, starts[n])};
  OK(kr_array_wrap(NULL, points, KR_F64, 2, (int64_t[]){own.count, 3}, NULL, &p.coordinates));
  return p;
}

static kr_solver *solver_for(model m, const part *p, kr_operator *a, const char *options) {
  kr_solver *solver = solver_of(a, options);
  OK(m.kind == TRUSS ? kr_solver_set_hints(solver, &(kr_hints){.coordinates = &p->coordinates})
                     : KR_OK);
  return solver;
}

static void check_x(const part *p, const kr_array *x) {
  for (int i = 0; i < x->shape[0]; i++) {
    const double error = fabs(((const double *)x->data)[i] - known(p->first + i));
    CHECK(error < 1e-5, "x[%d] is off by %g", p->first + i, error);
  }
}

static int64_t count_iterations(kr_solver *solver, const part *p) {
  const kr_array x =
      kr_array_vector(NULL, scratch(p->rows.rows, sizeof(double)), KR_F64, p->rows.rows);
  kr_report report;
  OK(kr_solver_solve(solver, &p->b, &x, &report));
  check_x(p, &x);
  return report.iterations;
}

static int64_t count_alone(model m, const char *options) {
  const part whole = part_of(m, (share){0, NODES});
  kr_operator *a = NULL;
  OK(kr_operator_sparse(NULL, &whole.rows, &a));
  return count_iterations(solver_for(m, &whole, keep_operator(a), options), &whole);
}

static kr_operator *operator_of(const part *p) {
  kr_operator *a = NULL;
  OK(kr_mpi_operator_sparse(context, &p->rows, p->rows.rows, &a));
  return keep_operator(a);
}

REAL_DEVICE_TEST(iterations_do_not_grow_with_the_ranks) {
  const model models[] = {
      {DIFFUSION, 1, 1}, {CONVECTION, 1, 1}, {TRUSS, 1, 1}, {CONSTRAINED, 1, 1}};
  for (int k = 0; k < COUNT(models); k++) {
    const char *options = models[k].kind == CONSTRAINED ? "precond=saddle" : "precond=amg";
    const part own = part_of(models[k], share_of(rank, NODES));
    const int64_t divided =
        count_iterations(solver_for(models[k], &own, operator_of(&own), options), &own);
    const int64_t alone = count_alone(models[k], options);
    CHECK(10 * divided <= 13 * alone, "model %d takes %ld iterations, and %ld on one rank", k,
          divided, alone);
  }
}

REAL_DEVICE_TEST(a_hierarchy_follows_new_values) {
  const part before = part_of((model){CONVECTION, 1, 1}, share_of(rank, NODES));
  const part after = part_of((model){CONVECTION, 1, 1.5}, share_of(rank, NODES));
  kr_operator *a = operator_of(&before);
  kr_solver *solver = solver_of(a, "precond=amg refresh=always");
  const int64_t first = count_iterations(solver, &before);
  OK(kr_operator_set_values(a, &after.rows.values));
  const int64_t second = count_iterations(solver, &after);
  CHECK(second <= first + 2, "it took %ld iterations, and then %ld", first, second);
}

REAL_DEVICE_TEST(a_sum_of_distributed_matrices_has_multigrid) {
  const model m = {DIFFUSION, 1, 1};
  const part own = part_of(m, share_of(rank, NODES));
  kr_operator *a = operator_of(&own);
  kr_operator *sum = NULL;
  OK(kr_operator_sum(2, (const kr_complex[]){{3, 0}, {-2, 0}}, (kr_operator *[]){a, a}, &sum));
  const int64_t count = count_iterations(solver_of(keep_operator(sum), "precond=amg"), &own);
  CHECK(10 * count <= 13 * count_alone(m, "precond=amg"), "it takes %ld iterations", count);
}

static void destroy_partition(void *partition) {
  kr_mpi_partition_destroy(partition);
}

REAL_DEVICE_TEST(only_a_poor_order_is_partitioned) {
  for (int multiplier = 1; multiplier <= 1009; multiplier += 1008) {
    const part own = part_of((model){DIFFUSION, multiplier, 1}, share_of(rank, NODES));
    kr_operator *a = NULL;
    kr_partition *partition = NULL;
    kr_operator_info info;
    OK(kr_mpi_operator_partitioned(context, &own.rows, 0, &a, &partition));
    keep_operator(a);
    keep(partition, destroy_partition);
    const bool is_divided = share_of(ranks - 1, NODES).count < NODES;
    CHECK((partition != NULL) == (multiplier > 1 && is_divided), "with the multiplier %d",
          multiplier);
    if (!partition) {
      continue;
    }
    OK(kr_operator_describe(a, &info));
    CHECK(fabs((double)info.rows * ranks / NODES - 1) < 0.15, "a rank has %ld rows", info.rows);
    const kr_array b = kr_array_vector(NULL, scratch(info.rows, sizeof(double)), KR_F64, info.rows);
    const kr_array x = kr_array_vector(NULL, scratch(info.rows, sizeof(double)), KR_F64, info.rows);
    OK(kr_mpi_partition_move(partition, false, &own.b, &b));
    kr_report report;
    OK(kr_solve(a, &b, &x, "precond=amg", &report));
    CHECK(10 * report.iterations <=
              13 * count_alone((model){DIFFUSION, multiplier, 1}, "precond=amg"),
          "it takes %ld iterations", report.iterations);
    OK(kr_mpi_partition_move(partition, true, &x, &own.b));
    check_x(&own, &own.b);
  }
}
