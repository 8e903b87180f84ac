#include "tests/support/models.h"

static void add_link(matrix *a, int64_t i, int64_t j) {
  add_hermitian(a, i, j, -1);
  add(a, i, i, 1);
  add(a, j, j, 1);
}

matrix *grid_laplacian(int ndim, int64_t side, bool neumann, double shift) {
  const int64_t n = ndim == 2 ? side * side : side * side * side;
  matrix *a = matrix_new(n, n);
  for (int64_t i = 0; i < n; i++) {
    double diagonal = -shift;
    for (int64_t stride = 1; stride < n; stride *= side) {
      const int64_t place = i / stride % side;
      diagonal += neumann ? 0 : (place == 0) + (place == side - 1);
      if (place > 0) {
        add_link(a, i, i - stride);
      }
    }
    add(a, i, i, diagonal);
  }
  return a;
}

matrix *flow(int64_t side) {
  const int64_t n = side * side;
  const matrix *f = grid_laplacian(2, side, false, 0);
  matrix *a = matrix_new(3 * n, 3 * n);
  for (int64_t axis = 0, stride = 1; axis < 2; axis++, stride *= side) {
    for (int64_t k = 0; k < f->count; k++) {
      add(a, axis * n + f->row[k], axis * n + f->col[k], f->value[k]);
    }
    for (int64_t i = 0; i < n; i++) {
      add_hermitian(a, 2 * n + i, axis * n + i, -1);
      if (i / stride % side < side - 1) {
        add_hermitian(a, 2 * n + i, axis * n + i + stride, 1);
      }
    }
  }
  return a;
}

matrix *oseen(int64_t side, double reynolds) {
  matrix *a = flow(side);
  for (int64_t row = 0; row < 2 * side * side; row++) {
    add(a, row, row, reynolds / (double)side);
    if (row % side > 0) {
      add(a, row, row - 1, -reynolds / (double)side);
    }
  }
  return a;
}

matrix *convection(int64_t side, double speed) {
  matrix *a = grid_laplacian(3, side, false, 0);
  for (int64_t i = 0; i < a->rows; i++) {
    if (i % side > 0) {
      add(a, i, i - 1, -speed);
      add(a, i - 1, i, speed);
    }
  }
  return a;
}

/* Between two nodes, along (dx, dy). Node -1 is the wall. */
static void add_spring(matrix *a, int64_t from, int64_t to, double dx, double dy) {
  const int64_t rows[] = {2 * to, 2 * to + 1, 2 * from, 2 * from + 1};
  const double along[] = {dx, dy, -dx, -dy};
  const int count = from < 0 ? 2 : 4;
  for (int k = 0; k < count * count; k++) {
    add(a, rows[k / count], rows[k % count], along[k / count] * along[k % count]);
  }
}

matrix *truss(int64_t side, number **modes) {
  const int64_t steps[][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
  matrix *a = matrix_new(2 * side * side, 2 * side * side);
  *modes = scratch(3 * a->rows, sizeof **modes);
  for (int64_t node = 0; node < side * side; node++) {
    const int64_t x = node % side;
    const int64_t y = node / side;
    for (int k = 0; k < 4; k++) {
      const int64_t from[] = {x - steps[k][0], y - steps[k][1]};
      if (from[1] >= 0 && from[1] < side) {
        add_spring(a, from[0] < 0 ? -1 : from[0] + side * from[1], node, (double)steps[k][0],
                   (double)steps[k][1]);
      }
    }
    memcpy(*modes + 6 * node, NUMBERS(1, 0, (double)-y, 0, 1, (double)x), 6 * sizeof **modes);
  }
  return a;
}

matrix *scaled_by(const number *left, const matrix *a, const number *right) {
  matrix *out = matrix_new(a->rows, a->cols);
  for (int64_t k = 0; k < a->count; k++) {
    const bool is_real = left == right && a->row[k] == a->col[k];
    const number factor = left[a->row[k]] * conj(right[a->col[k]]);
    add(out, a->row[k], a->col[k], (is_real ? creal(factor) : factor) * a->value[k]);
  }
  return out;
}

const matrix *in_dtype(kr_dtype dtype, const matrix *a) {
  number *phases = scratch(a->rows, sizeof *phases);
  for (int64_t k = 0; k < a->rows; k++) {
    phases[k] = cexp(0.3 * I * random_number(KR_F64));
  }
  return is_complex(dtype) ? scaled_by(phases, a, phases) : a;
}

int64_t *random_order(int64_t n) {
  int64_t *order = scratch(n, sizeof *order);
  for (int64_t k = 0; k < n; k++) {
    const int64_t other = random_below(k + 1);
    order[k] = order[other];
    order[other] = k;
  }
  return order;
}

matrix *permuted(const matrix *a, const int64_t *rows, const int64_t *cols) {
  matrix *out = matrix_new(a->rows, a->cols);
  for (int64_t k = 0; k < a->count; k++) {
    add(out, rows ? rows[a->row[k]] : a->row[k], cols ? cols[a->col[k]] : a->col[k], a->value[k]);
  }
  return out;
}

void add_conductor(matrix *a, int64_t from, int64_t to, double conductance) {
  add_hermitian(a, from, to, -conductance);
  add(a, from, from, conductance);
  add(a, to, to, conductance);
}

matrix *sheet(int64_t side, double across, double along, double wobble) {
  matrix *a = matrix_new(side * side, side * side);
  for (int64_t k = 0; k < side * side; k++) {
    add(a, k, k, k < side ? along : k % side == 0 ? across : 0);
    for (int axis = 0; axis < 2; axis++) {
      const int64_t step = axis ? side : 1;
      if (k / step % side > 0) {
        add_conductor(a, k, k - step,
                      (axis ? along : across) * (1 + wobble * creal(random_number(KR_F64))));
      }
    }
  }
  return a;
}
