#include "tests/support/solving.h"

/* The grid point to which the boundaries map `i`, found one step at a time; or -1. */
static int64_t beyond(int64_t i, int64_t n, const kr_boundary ends[2]) {
  while (i < 0 || i >= n) {
    switch (ends[i >= n]) {
      case KR_DIRICHLET:
        return -1;
      case KR_PERIODIC:
        i += i < 0 ? n : -n;
        break;
      case KR_NEUMANN:
        i = i < 0 ? -i - 1 : n - 1 - (i - n);
    }
  }
  return i;
}

static int64_t points_of(const kr_stencil *s) {
  return s->shape[0] * (s->ndim > 1 ? s->shape[1] : 1) * (s->ndim > 2 ? s->shape[2] : 1);
}

static matrix *written_out(const kr_stencil *s) {
  const int64_t n = points_of(s);
  const number *coefficients = values_of(&s->coefficients);
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0; k < s->count * n; k++) {
    const int32_t *offset = s->offsets + k / n * s->ndim;
    int64_t column = 0;
    int64_t stride = n;
    for (int axis = 0; axis < s->ndim && column >= 0; axis++) {
      stride /= s->shape[axis];
      const int64_t i =
          beyond(k % n / stride % s->shape[axis] + offset[axis], s->shape[axis], s->boundary[axis]);
      column = i < 0 ? -1 : column + i * stride;
    }
    if (column >= 0) {
      add(a, k % n, column, coefficients[s->coefficients.ndim == 1 ? k / n : k]);
    }
  }
  return a;
}

static kr_array random_coefficients(kr_context *context, kr_dtype dtype, const kr_stencil *s,
                                    bool varying) {
  const int64_t count = s->count * (varying ? points_of(s) : 1);
  const int64_t shape[] = {s->count, s->shape[0], s->shape[1], s->shape[2]};
  kr_array array = array_of(context, dtype, count, random_numbers(dtype, count));
  OK(kr_array_wrap(context, array.data, dtype, varying ? s->ndim + 1 : 1, shape, NULL, &array));
  return array;
}

static kr_stencil random_grid(int ndim) {
  kr_stencil s = {.ndim = ndim, .count = 1 + random_below(9)};
  for (int axis = 0; axis < ndim; axis++) {
    s.shape[axis] = 1 + random_below(axis == ndim - 1 && random_below(2) ? 80 : 6);
    const bool periodic = random_below(3) == 0;
    s.boundary[axis][0] = periodic ? KR_PERIODIC : random_below(2);
    s.boundary[axis][1] = periodic ? KR_PERIODIC : random_below(2);
  }
  int32_t *offsets = scratch(s.count * ndim, sizeof *offsets);
  for (int64_t k = 0; k < s.count * ndim; k++) {
    offsets[k] = (int32_t)random_below(7) - 3;
  }
  s.offsets = offsets;
  return s;
}

static kr_operator *stencil_operator(kr_context *context, const kr_stencil *s) {
  kr_operator *op = NULL;
  OK(kr_operator_stencil(context, s, &op));
  return keep_operator(op);
}

KERNEL_TEST(stencil, random_stencils_equal_their_matrices) {
  for (int trial = 0; trial < 120; trial++) {
    const kr_dtype dtype = KR_F32 + trial % 4;
    const bool varying = trial / 4 % 2;
    kr_stencil s = random_grid(1 + trial % 3);
    s.coefficients = random_coefficients(NULL, dtype, &s, varying);
    kr_operator *op = stencil_operator(context, &s);
    assert_applies(context, op, written_out(&s));
    assert_applies_adjoint(context, op, written_out(&s));

    kr_operator_info of_stencil;
    kr_operator_info of_matrix;
    OK(kr_operator_describe(op, &of_stencil));
    OK(kr_operator_describe(stored(NULL, dtype, written_out(&s)), &of_matrix));
    cr_assert_eq(of_stencil.nonzeros, of_matrix.nonzeros);

    s.coefficients = random_coefficients(context, dtype, &s, varying);
    OK(kr_operator_set_values(op, &s.coefficients));
    assert_applies(context, op, written_out(&s));
    assert_applies_adjoint(context, op, written_out(&s));
  }
}

static kr_stencil on_a_line(int64_t n, kr_boundary boundary, const number *coefficients) {
  static const int32_t offsets[] = {-1, 0, 1};
  return (kr_stencil){.ndim = 1,
                      .shape = {n},
                      .boundary = {{boundary, boundary}},
                      .count = 3,
                      .offsets = offsets,
                      .coefficients = array_of(NULL, KR_F64, 3, coefficients)};
}

DEVICE_TEST(stencil, the_three_boundaries_give_the_textbook_matrices) {
  const number *expected[] = {[KR_DIRICHLET] = NUMBERS(2, -1, 0, -1, 2, -1, 0, -1, 2),
                              [KR_NEUMANN] = NUMBERS(1, -1, 0, -1, 2, -1, 0, -1, 1),
                              [KR_PERIODIC] = NUMBERS(2, -1, -1, -1, 2, -1, -1, -1, 2)};
  for (kr_boundary boundary = KR_DIRICHLET; boundary <= KR_PERIODIC; boundary++) {
    const kr_stencil s = on_a_line(3, boundary, NUMBERS(-1, 2, -1));
    assert_applies(context, stencil_operator(context, &s), dense(3, expected[boundary]));
  }
}

DEVICE_TEST(stencil, a_shifted_laplacian_is_solved_with_mixed_boundaries) {
  const kr_stencil s = {
      .ndim = 3,
      .shape = {9, 10, 11},
      .boundary = {{KR_PERIODIC, KR_PERIODIC},
                   {KR_NEUMANN, KR_NEUMANN},
                   {KR_DIRICHLET, KR_NEUMANN}},
      .count = 7,
      .offsets = (int32_t[]){0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1, 0, 0, 1},
      .coefficients = array_of(NULL, KR_F64, 7, NUMBERS(6, -1, -1, -1, -1, -1, -1))};
  task t = {written_out(&s), random_numbers(KR_F64, 990), KR_F64, stencil_operator(context, &s),
            .shift = 0.5,    .options = "precond=none"};
  solve(context, t);
  t.options = "precond=jacobi";
  solve(context, t);
}

DEVICE_TEST(stencil, an_upwind_stencil_is_found_not_symmetric) {
  const kr_stencil s = on_a_line(100, KR_DIRICHLET, NUMBERS(-2, 3, -1));
  REFUSED(kr_operator_check_symmetry(stencil_operator(context, &s), KR_SYMMETRIC),
          "A(1,2) = -1 but A(2,1) = -2");
}

CPU_TEST(stencil, bad_descriptions_are_refused) {
  const kr_stencil good = on_a_line(5, KR_DIRICHLET, NUMBERS(-1, 2, -1));
  kr_operator *op = NULL;
  kr_stencil bad = good;
  bad.ndim = 4;
  REFUSED(kr_operator_stencil(context, &bad, &op), "ndim is 4");
  bad.ndim = 2;
  REFUSED(kr_operator_stencil(context, &bad, &op), "shape[1] is 0");
  bad = good;
  bad.boundary[0][1] = KR_PERIODIC;
  REFUSED(kr_operator_stencil(context, &bad, &op), "periodic at one end");
  bad = good;
  bad.count = 2;
  REFUSED(kr_operator_stencil(context, &bad, &op), "it must be (2), or (2, 5)");
  cr_assert_null(op);
}
