#include "tests/support/solving.h"
#include "linalg/ordering/dissection.h"
#include "tests/faults/failing.h"
#include "tests/support/graphs.h"
#include "tests/support/models.h"

typedef struct problem {
  const matrix *a;
  kr_dtype dtype;
  const char *options;
  int64_t columns;
  const kr_complex *shifts;
  const kr_array *null_space;
  kr_hints hints;
  bool makes_preconditioner;
  kr_sparse sparse;
  kr_array b, x;
} problem;

static void assert_solved(const problem *p) {
  for (int64_t k = 0; k < p->columns; k++) {
    const number shift = p->shifts ? p->shifts[k].re + I * p->shifts[k].im : 0;
    const number *b = p->shifts ? values_of(&p->b) : column_of(&p->b, k);
    cr_assert_lt(distance(p->a->rows, product(p->a, shift, column_of(&p->x, k)), b), 2e-8, "%s",
                 p->options);
  }
}

static void solve_twice(kr_context *context, const void *input) {
  const problem *p = input;
  kr_operator *a = NULL;
  kr_operator *m = NULL;
  kr_solver *solver = NULL;
  STEP(kr_operator_sparse(context, &p->sparse, &a));
  STEP(kr_solver_create(a, p->options, &solver));
  STEP(kr_solver_set_hints(solver, &p->hints));
  STEP(kr_solver_set_null_space(solver, p->null_space));
  if (p->makes_preconditioner) {
    STEP(kr_operator_preconditioner(a, p->options, &p->hints, &m));
    STEP(kr_solver_set_preconditioner(solver, m));
  }
  for (int round = 0; round < 2; round++) {
    STEP(p->shifts ? kr_solver_solve_shifts(solver, p->columns, p->shifts, &p->b, &p->x, NULL)
                   : kr_solver_solve(solver, &p->b, &p->x, NULL));
    assert_solved(p);
    STEP(kr_operator_set_values(a, &p->sparse.values));
    STEP(m ? kr_preconditioner_refresh(m) : KR_OK);
  }
  kr_solver_destroy(solver);
  kr_operator_destroy(m);
  kr_operator_destroy(a);
}

static void check(kr_context *context, problem p) {
  p.dtype = p.dtype ? p.dtype : KR_F64;
  p.columns = p.columns ? p.columns : 1;
  p.sparse = sparse_of(p.dtype, p.a);
  const int64_t rows = p.a->rows;
  const int64_t sides = p.shifts ? 1 : p.columns;
  const number *column = product(p.a, 0, random_numbers(p.dtype, p.a->cols));
  number *b = scratch(rows * sides, sizeof *b);
  for (int64_t k = 0; k < rows * sides; k++) {
    b[k] = column[k / sides] * (double)(1 + k % sides);
  }
  p.b = block_of(NULL, p.dtype, rows, sides, b);
  p.x = block_of(NULL, p.shifts ? KR_C128 : p.dtype, p.a->cols, p.columns, NULL);
  fail_each_allocation(context, solve_twice, &p);
}

REAL_DEVICE_TEST(allocations, of_each_method) {
  FOR_EACH_METHOD(m) {
    const matrix *a = grid_laplacian(2, 3, false, 0);
    check(context, (problem){a, KR_F64, text_of("method=%s", m->name)});
    check(context, (problem){in_dtype(KR_C128, a), KR_C128, text_of("method=%s", m->name), 2});
  }
}

DEVICE_TEST(allocations, of_shifts_null_spaces_and_least_squares) {
  const matrix *singular = second_difference(8, true);
  const kr_array ones = array_of(NULL, KR_F64, 8, spectrum_of(8, 1, 0, false));
  check(context, (problem){singular, .columns = 2, .shifts = (kr_complex[]){{-1, 0}, {1, 1}}});
  check(context, (problem){singular, .null_space = &ones});
  check(context, (problem){singular, .options = "pinv=true"});
  check(context, (problem){plant(KR_F64, GENERAL, 7, 4, spectrum_of(4, 5, 0, false)).a});
}

static void check_kinds(kr_context *context, const matrix *a, const char *const *kinds) {
  for (; *kinds; kinds++) {
    const char *options = text_of("precond=%s", *kinds);
    check(context, (problem){a, KR_F64, options});
    check(context, (problem){a, KR_F64, options, .makes_preconditioner = true});
  }
}

REAL_DEVICE_TEST(allocations, of_the_simple_preconditioners) {
  check_kinds(context, grid_laplacian(2, 3, false, 0),
              (const char *[]){"jacobi", "block_jacobi", "chebyshev", "equilibrate", NULL});
}

REAL_DEVICE_TEST(allocations, of_the_factorisations) {
  check_kinds(context, grid_laplacian(2, 3, false, 0), (const char *[]){"ic0", "ic", NULL});
  check_kinds(context, flow(2), (const char *[]){"ildl", "ldl", NULL});
  check_kinds(context, convection(2, 1), (const char *[]){"matching", "ilu0", "ilut", "lu", NULL});
}

DEVICE_TEST(allocations, of_multifrontal_factors) {
  check_kinds(context, flow(3), (const char *[]){"ldl ordering=dissection", NULL});
  check(context, (problem){convection(4, 1), KR_F64, "precond=lu ordering=dissection", 2});
}

static void dissect(kr_context *context, const void *graph) {
  const kr_adjacency *g = graph;
  kr_budget budget = {context};
  int32_t order[g->count];
  bool is_ordered = false;
  STEP(kr_order_by_dissection(&budget, g, INFINITY, order, &is_ordered));
  cr_assert(is_ordered && budget.used == 0);
}

/* The vertices stand for enough rows to be given to Scotch. */
CPU_TEST(allocations, of_separators) {
  kr_adjacency g = lattice(20, 100);
  g.weights = scratch(g.count, sizeof *g.weights);
  for (int32_t vertex = 0; vertex < g.count; vertex++) {
    g.weights[vertex] = 6;
  }
  fail_each_allocation(context, dissect, &g);
}

REAL_DEVICE_TEST(allocations, of_multigrid) {
  check(context, (problem){second_difference(400, false), KR_F64, "precond=amg"});

  number *modes = NULL;
  const matrix *springs = truss(8, &modes);
  const kr_array points = block_of(NULL, KR_F64, 64, 2, random_numbers(KR_F64, 128));
  check(context, (problem){springs, KR_F64, "precond=amg", .hints.coordinates = &points});

  matrix *uneven = convection(5, 0.5);
  add(uneven, 0, 0, 1e3);
  check(context, (problem){uneven, KR_F64, "precond=amg"});
}

REAL_DEVICE_TEST(allocations, of_a_saddle_point) {
  check(context, (problem){flow(2), KR_F64, "precond=saddle"});
  check(context, (problem){oseen(2, 1), KR_F64, "precond=saddle"});
}

REAL_DEVICE_TEST(allocations, of_the_automatic_choice) {
  const matrix *a = second_difference(100, false);
  check(context, (problem){permuted(a, random_order(100), NULL)});
  check(context, (problem){second_difference(300, false)});
}

REAL_DEVICE_TEST(allocations, of_mixed_precision) {
  const matrix *a = grid_laplacian(2, 3, false, 0);
  check(context, (problem){a, KR_F64, "precision=mixed precond=ic0"});
  check(context, (problem){matrix_scaled(1e100, a), KR_F64, "precision=mixed precond=jacobi"});
}
