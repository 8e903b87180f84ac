#include "linalg/operator/operator.h"
#include "linalg/sparse/coordinates.h"
#include "tests/support/matrices.h"

KERNEL_TEST(sparse, bands_are_right_at_every_size_and_shape) {
  const int64_t shapes[][2] = {{1, 1},     {31, 31},   {32, 32}, {33, 33},
                               {257, 257}, {700, 640}, {90, 400}};
  FOR_EACH_DTYPE(dtype) {
    for (size_t s = 0; s < 2 * sizeof shapes / sizeof *shapes; s++) {
      const bool constant = s % 2 == 0;
      matrix *a = matrix_new(shapes[s / 2][0], shapes[s / 2][1]);
      for (int64_t offset = -40; offset <= 40; offset += 1 + random_below(12)) {
        const number value = random_number(dtype);
        for (int64_t i = 0; i < a->rows; i++) {
          if (i + offset >= 0 && i + offset < a->cols && random_below(40) > 0) {
            add(a, i, i + offset, constant ? value : random_number(dtype));
          }
        }
      }
      assert_applies(context, stored(context, dtype, a), a);
    }
  }
}

/* A tridiagonal matrix between `left` and `right` dense columns, with a few gaps in both. */
static matrix *bordered(kr_dtype dtype, int64_t rows, int64_t left, int64_t right, bool constant) {
  matrix *a = matrix_new(rows, left + rows + 2 + right);
  const number *values = random_numbers(dtype, left + 3 + right);
  for (int64_t i = 0; i < rows; i++) {
    for (int64_t k = 0; k < left + 3 + right; k++) {
      const int64_t col = k < left ? k : k < left + 3 ? k + i : k + rows - 1;
      if (i < 64 || random_below(200) > 0) {
        add(a, i, col, constant ? values[k] : random_number(dtype));
      }
    }
  }
  return a;
}

KERNEL_TEST(sparse, bands_between_dense_columns_are_right) {
  const int64_t cases[][3] = {{300, 1, 0}, {300, 0, 1},   {257, 2, 3}, {96, 15, 15},
                              {70, 16, 1}, {70, 20, 140}, {1, 4, 4},   {34, 0, 16}};
  FOR_EACH_DTYPE(dtype) {
    for (size_t k = 0; k < 2 * sizeof cases / sizeof *cases; k++) {
      const int64_t *sizes = cases[k / 2];
      const matrix *a = bordered(dtype, sizes[0], sizes[1], sizes[2], k % 2 == 0);
      assert_applies(context, stored(context, dtype, a), a);
    }
  }
}

CPU_TEST(sparse, dense_columns_do_not_cost_a_grid_its_constant_bands) {
  const kr_operator *op = stored(context, KR_F64, bordered(KR_F64, 64, 2, 3, true));
  for (int k = 0; k < 2; k++) {
    const kr_slice slice = op->matrix->slices[k];
    cr_assert(slice.kind == KR_SLICE_CONSTANT && slice.width == 8);
  }
}

CPU_TEST(sparse, a_short_last_slice_has_zeros_in_its_spare_lanes) {
  matrix *a = second_difference(60, false);
  add(a, 50, 50, 1);
  kr_operator *op = stored(context, KR_F64, a);
  const kr_slice last = op->matrix->slices[1];
  cr_assert(last.kind == KR_SLICE_BANDED && last.width == 3);
  double *values = op->matrix->values;
  memset(values, 0xff, (size_t)op->matrix->value_steps * KR_SLICE_ROWS * sizeof *values);
  const kr_array given = array_of(context, KR_F64, a->count, a->value);
  OK(kr_operator_set_values(op, &given));
  for (int k = 0; k < last.width * 4; k++) {
    cr_assert(values[kr_slot(last.values + k / 4, 60 + k % 4)] == 0);
  }
}

KERNEL_TEST(sparse, long_rows_are_right_whether_or_not_their_columns_are_consecutive) {
  FOR_EACH_DTYPE(dtype) {
    matrix *a = matrix_new(40, 400);
    for (int64_t i = 0; i < a->rows; i++) {
      for (int64_t col = i; col < (i % 4 == 0 ? a->cols : i + 1); col++) {
        if (i % 8 == 0 || random_below(25) > 0) {
          add(a, i, col, random_number(dtype));
        }
      }
    }
    assert_applies(context, stored(context, dtype, a), a);
  }
}

KERNEL_TEST(sparse, rows_of_any_length_are_right) {
  const int64_t lengths[] = {0, 1, 3, 8, 15, 16, 17, 40, 64, 65, 256, 257, 5000};
  FOR_EACH_DTYPE(dtype) {
    matrix *a = matrix_new(500, 6000);
    for (int64_t i = 0; i < a->rows; i++) {
      const int64_t length = lengths[random_below(i % 50 == 0 ? 13 : 10)];
      for (int64_t k = 0; k < (i == 77 ? 5000 : length); k++) {
        add(a, i, random_below(a->cols), random_number(dtype));
      }
    }
    assert_applies(context, stored(context, dtype, a), a);
  }
}

KERNEL_TEST(sparse, a_nan_reaches_only_the_rows_that_read_it) {
  enum { N = 200 };
  matrix *a = matrix_new(N, N);
  for (int64_t i = 0; i < N; i++) {
    add(a, i, i == 100 ? 101 : i, 2);
  }
  number *values = random_numbers(KR_F64, N);
  values[100] = NAN;
  const kr_array x = array_of(context, KR_F64, N, values);
  const kr_array y = empty_array(context, KR_F64, N);
  OK(kr_operator_apply(stored(context, KR_F64, a), &x, &y));
  CLOSE(&y, N, product(a, 0, values), 0);
}

KERNEL_TEST(sparse, an_infinity_stays_one_in_irregular_rows) {
  enum { N = 300, INFINITE = 7 };
  matrix *a = matrix_new(N, N);
  for (int64_t i = 0; i < N; i++) {
    for (int64_t k = random_below(12); k >= 0; k--) {
      add(a, i, k == 0 && i % 3 == 0 ? INFINITE : INFINITE + 1 + random_below(200), 1);
    }
  }
  const number values[N] = {[INFINITE] = INFINITY};
  const kr_array x = array_of(context, KR_F64, N, values);
  const kr_array y = empty_array(context, KR_F64, N);
  OK(kr_operator_apply(stored(context, KR_F64, a), &x, &y));
  const number *results = values_of(&y);
  for (int64_t i = 0; i < N; i++) {
    cr_assert(creal(results[i]) == (i % 3 == 0 ? INFINITY : 0), "row %d", (int)i);
  }
}

KERNEL_TEST(sparse, irregular_rows_among_bands_are_right_at_every_size_and_take_new_values) {
  const int64_t sizes[] = {1, 3, 5, 127, 128, 129, 255, 256, 257, 1000};
  FOR_EACH_DTYPE(dtype) {
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
      matrix *a = matrix_new(sizes[s], 1000);
      for (int64_t i = 0; i < a->rows; i++) {
        const bool is_banded = i / 32 % 3 == 1;
        for (int64_t k = is_banded ? 1 : random_below(7) + (i == 0); k > 0; k--) {
          add(a, i, is_banded ? i : random_below(a->cols), random_number(dtype));
        }
      }
      kr_operator *op = stored(context, dtype, a);
      assert_applies(context, op, a);

      for (int64_t k = 0; k < a->count; k++) {
        a->value[k] = random_number(dtype);
      }
      const kr_array values = array_of(context, dtype, a->count, a->value);
      OK(kr_operator_set_values(op, &values));
      assert_applies(context, op, a);
    }
  }
}

/* `a`, or one triangle of it, in any format. Entries within a row or a column keep their order. */
typedef struct form {
  kr_sparse_format format;
  kr_dtype index_dtype;
  int base;
  int triangle; /* -1 lower, 0 whole, 1 upper */
  kr_context *home;
} form;

static kr_sparse convert(const matrix *a, form f) {
  const int64_t *major = f.format == KR_CSC ? a->col : a->row;
  int64_t *starts = scratch(a->rows + 1, sizeof *starts);
  matrix *kept = matrix_new(a->rows, a->cols);
  starts[0] = f.base;
  for (int64_t line = 0; line < a->rows; line++) {
    for (int64_t k = 0; k < a->count; k++) {
      if (major[k] == line && (a->col[k] - a->row[k]) * f.triangle >= 0) {
        add(kept, a->row[k] + f.base, a->col[k] + f.base, a->value[k]);
      }
    }
    starts[line + 1] = kept->count + f.base;
  }
  const kr_array compressed = indices_of(f.home, f.index_dtype, a->rows + 1, starts);
  const kr_array rows = indices_of(f.home, f.index_dtype, kept->count, kept->row);
  const kr_array cols = indices_of(f.home, f.index_dtype, kept->count, kept->col);
  return (kr_sparse){.format = f.format,
                     .symmetry = KR_HERMITIAN,
                     .one_triangle = f.triangle != 0,
                     .index_base = f.base,
                     .rows = a->rows,
                     .cols = a->cols,
                     .row_index = f.format == KR_CSR ? compressed : rows,
                     .col_index = f.format == KR_CSC ? compressed : cols,
                     .values = array_of(f.home, KR_C128, kept->count, kept->value)};
}

DEVICE_TEST(sparse, every_form_of_input_gives_the_same_matrix_and_takes_new_values) {
  matrix *a = random_hermitian(KR_C128, 80);
  add_hermitian(a, 5, 4, 0.25 * I); /* duplicates, and out of order */
  add_hermitian(a, 9, 9, 3);
  for (int k = 0; k < 3 * 2 * 2 * 3 * 2; k++) {
    const form f = {KR_CSR + k % 3, k / 3 % 2 ? KR_I32 : KR_I64, k / 6 % 2, k / 12 % 3 - 1,
                    k / 36 ? context : NULL};
    const kr_sparse sparse = convert(a, f);
    kr_operator *op = operator_from(context, &sparse);
    fill(&sparse.values, NULL); /* the operator has its own copy */
    assert_applies(context, op, a);

    const kr_sparse changed = convert(matrix_scaled(-3, a), f);
    OK(kr_operator_set_values(op, &changed.values));
    assert_applies(context, op, matrix_scaled(-3, a));
  }
}

/* Sorted input skips the sort, so every kind of nearly sorted input must be detected. */
DEVICE_TEST(sparse, short_rows_in_any_order_give_the_same_matrix_and_are_not_written_to) {
  enum { N = 5 };
  for (int trial = 0; trial < 300; trial++) {
    matrix *a = matrix_new(N, N);
    for (int64_t i = 0; i < N; i++) {
      for (int64_t k = random_below(3); k > 0; k--) {
        add(a, i, random_below(N), random_number(KR_C128));
      }
    }
    const form f = {KR_CSR, trial % 2 ? KR_I32 : KR_I64, trial / 2 % 2, 0, NULL};
    kr_sparse given = convert(a, f);
    given.symmetry = KR_GENERAL;
    kr_operator *op = operator_from(context, &given);
    for (int64_t k = 0; k < a->count; k++) {
      cr_assert_eq(kr_index_at(&given.col_index, k), a->col[k] + f.base);
    }
    memset(given.row_index.data, 0xff, (N + 1) * sizeof(int32_t)); /* nor kept */
    assert_applies(context, op, a);

    bool seen[N][N] = {0};
    int64_t distinct = 0;
    for (int64_t k = 0; k < a->count; k++) {
      distinct += !seen[a->row[k]][a->col[k]];
      seen[a->row[k]][a->col[k]] = true;
    }
    kr_sparse entries;
    OK(kr_operator_get_entries(op, &entries));
    cr_assert_eq(entries.values.shape[0], distinct);
  }
}

DEVICE_TEST(sparse, a_complex_symmetric_triangle_is_mirrored_without_conjugation) {
  kr_sparse lower = sparse_of(KR_C128, dense(2, NUMBERS(1, 0, 2 * I, 3)));
  lower.symmetry = KR_SYMMETRIC;
  lower.one_triangle = 1;
  assert_applies(context, operator_from(context, &lower), dense(2, NUMBERS(1, 2 * I, 2 * I, 3)));
}

KERNEL_TEST(sparse, values_may_turn_from_constant_to_varying_and_back) {
  matrix *a = second_difference(300, false);
  kr_operator *op = stored(context, KR_F64, a);
  for (int round = 0; round < 2; round++) {
    a->value[400] += round == 0 ? 0.5 : -0.5;
    const kr_array values = array_of(context, KR_F64, a->count, a->value);
    OK(kr_operator_set_values(op, &values));
    assert_applies(context, op, a);
  }
}

DEVICE_TEST(sparse, entries_come_back_sorted_and_summed) {
  const kr_sparse given = {.format = KR_CSR,
                           .rows = 2,
                           .cols = 3,
                           .row_index = indices_of(NULL, KR_I32, 3, (int64_t[]){0, 3, 4}),
                           .col_index = indices_of(NULL, KR_I32, 4, (int64_t[]){2, 0, 2, 1}),
                           .values = array_of(NULL, KR_F64, 4, NUMBERS(1, 2, 4, 8))};
  kr_sparse entries;
  OK(kr_operator_get_entries(operator_from(context, &given), &entries));
  int32_t columns[3];
  const kr_array on_host = kr_array_vector(NULL, columns, KR_I32, 3);
  OK(kr_array_copy(&entries.col_index, &on_host));
  cr_assert(columns[0] == 0 && columns[1] == 2 && columns[2] == 1);
  CLOSE(&entries.values, 3, NUMBERS(2, 5, 8), 0);
}

DEVICE_TEST(sparse, a_matrix_with_no_entries_is_zero) {
  const matrix *a = matrix_new(40, 3);
  assert_applies(context, stored(context, KR_F64, a), a);
}

DEVICE_TEST(sparse, bad_input_is_refused_with_its_place) {
  const kr_sparse good = convert(matrix_t(), (form){KR_CSR, KR_I64, 0, 0, NULL});
  kr_operator *op = NULL;
  kr_sparse bad = good;
  bad.index_base = 1;
  REFUSED(kr_operator_sparse(context, &bad, &op), "must run from 1 to 8");
  bad = good;
  bad.row_index = indices_of(NULL, KR_I64, 4, (int64_t[]){0, 900, 5, 7});
  REFUSED(kr_operator_sparse(context, &bad, &op), "row_index[1] is 900");
  bad.row_index = indices_of(NULL, KR_I64, 4, (int64_t[]){0, 5, 2, 7});
  REFUSED(kr_operator_sparse(context, &bad, &op), "row_index[2] is 2");
  bad.row_index = indices_of(NULL, KR_I64, 3, (int64_t[]){0, 2, 7});
  REFUSED(kr_operator_sparse(context, &bad, &op), "must hold 4 starts");
  bad = good;
  bad.col_index = indices_of(NULL, KR_I64, 7, (int64_t[]){0, 1, 0, 1, 2, 1, (1LL << 32) + 2});
  REFUSED(kr_operator_sparse(context, &bad, &op), "col_index[6] is 4294967298");
  bad.col_index = indices_of(NULL, KR_I32, 7, (int64_t[]){0, 1, 0, 1, 3, 1, 2});
  REFUSED(kr_operator_sparse(context, &bad, &op), "col_index[4] is 3");
  bad.col_index = indices_of(NULL, KR_I32, 7, (int64_t[]){-1, 1, 0, 1, 2, 1, 2});
  REFUSED(kr_operator_sparse(context, &bad, &op), "col_index[0] is -1");
  bad = good;
  bad.reserved[3] = 1;
  REFUSED(kr_operator_sparse(context, &bad, &op), "reserved field");
  bad = good;
  bad.one_triangle = 1;
  REFUSED(kr_operator_sparse(context, &bad, &op), "(1,0) is below the diagonal and (0,1) is above");
  bad = good;
  bad.values.dtype = KR_I64;
  REFUSED(kr_operator_sparse(context, &bad, &op), "values is int64");
  bad = good;
  bad.rows = bad.cols = 1LL << 31;
  FAILS(kr_operator_sparse(context, &bad, &op), KR_UNSUPPORTED, "limit");
  cr_assert_null(op);

  const kr_array too_few = empty_array(NULL, KR_C128, 6);
  REFUSED(kr_operator_set_values(operator_from(context, &good), &too_few), "made from 7");
}
