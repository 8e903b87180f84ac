/* krait info */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/extremes.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/plot/plot.h"
#include "cli/text.h"
#include "cli/vectors.h"

enum { JSON, PLOT, READING };

/* It is NaN at both ends while it is empty. */
typedef struct range {
  double low, high;
} range;

static void include(range *r, double value) {
  *r = (range){fmin(r->low, value), fmax(r->high, value)};
}

typedef struct matrix_stats {
  kr_sparse matrix;
  const char *symmetry;
  char asymmetry[256]; /* why it is not Hermitian */
  int64_t positive, negative, zero, not_real, dominant, empty_rows, bandwidth;
  range diagonal, entries, row_norms; /* of the magnitudes that are not zero */
  range row_lengths;
  extremes extremes;
} matrix_stats;

static void examine_diagonal(matrix_stats *f, double complex diagonal, double row_norm) {
  const double size = cabs(diagonal);
  f->zero += size == 0;
  f->not_real += cimag(diagonal) != 0;
  f->positive += cimag(diagonal) == 0 && creal(diagonal) > 0;
  f->negative += cimag(diagonal) == 0 && creal(diagonal) < 0;
  if (size > 0) {
    include(&f->diagonal, size);
    f->dominant += size >= row_norm - size;
  }
}

static void examine_row(matrix_stats *f, int64_t row) {
  const kr_sparse *a = &f->matrix;
  const int64_t begin = index_at(&a->row_index, row);
  const int64_t end = index_at(&a->row_index, row + 1);
  double complex diagonal = 0;
  double norm = 0;
  for (int64_t k = begin; k < end; k++) {
    const int64_t distance = llabs(index_at(&a->col_index, k) - row);
    const double complex value = element(&a->values, k);
    if (value != 0) {
      diagonal = distance == 0 ? value : diagonal;
      norm += cabs(value);
      include(&f->entries, cabs(value));
      f->bandwidth = distance > f->bandwidth ? distance : f->bandwidth;
    }
  }
  include(&f->row_lengths, (double)(end - begin));
  f->empty_rows += norm == 0;
  if (norm > 0) {
    include(&f->row_norms, norm);
  }
  if (row < a->cols) {
    examine_diagonal(f, diagonal, norm);
  }
}

static kr_status examine(kr_operator *a, matrix_stats *f) {
  const range none = {NAN, NAN};
  *f = (matrix_stats){.diagonal = none, .entries = none, .row_norms = none, .row_lengths = none};
  TRY(kr_operator_get_entries(a, &f->matrix));
  for (int64_t row = 0; row < f->matrix.rows; row++) {
    examine_row(f, row);
  }

  const bool is_hermitian = kr_operator_check_symmetry(a, KR_HERMITIAN) == KR_OK;
  if (is_hermitian) {
    f->symmetry = is_complex(f->matrix.values.dtype) ? "hermitian" : "symmetric";
  } else {
    snprintf(f->asymmetry, sizeof f->asymmetry, "%s", failure_message());
    f->symmetry = kr_operator_check_symmetry(a, KR_SYMMETRIC) == KR_OK ? "symmetric" : "general";
  }
  return estimate_extremes(a, is_hermitian, f->entries.high, &f->extremes);
}

static const char *field_of(const matrix_stats *f) {
  return is_complex(f->matrix.values.dtype) ? "complex" : "real";
}

static void print_range(const char *label, const char *what, range r) {
  if (!isnan(r.low)) {
    printf("%-10s%s from %.3g to %.3g\n", label, what, r.low, r.high);
  }
}

static void print_spectrum(const char *label, const char *what, const kr_spectrum *s) {
  if (!isnan(s->lowest)) {
    printf("%-10s%s from %.4g%s to %.4g%s\n", label, what, s->lowest,
           s->lowest_has_settled ? "" : " or less", s->highest,
           s->highest_has_settled ? "" : " or more");
  }
}

static void print_stats(const matrix_stats *f) {
  const kr_sparse *a = &f->matrix;
  printf("size      %s x %s, %s\n", grouped(a->rows).s, grouped(a->cols).s, field_of(f));
  printf("nonzeros  %s", grouped(a->values.shape[0]).s);
  if (a->rows > 0) {
    printf(", from %s to %s in a row; bandwidth %s", grouped((int64_t)f->row_lengths.low).s,
           grouped((int64_t)f->row_lengths.high).s, grouped(f->bandwidth).s);
  }
  if (f->empty_rows > 0) {
    printf("; empty rows: %s", grouped(f->empty_rows).s);
  }
  printf("\nsymmetry  %s%s%s\n", f->symmetry, *f->asymmetry ? "; " : "", f->asymmetry);
  printf("diagonal  %s positive, %s negative, %s zero", grouped(f->positive).s,
         grouped(f->negative).s, grouped(f->zero).s);
  if (f->not_real > 0) {
    printf(", %s not real", grouped(f->not_real).s);
  }
  printf("; dominant in %s of the rows\n", grouped(f->dominant).s);
  print_range("scaling", "magnitudes of entries", f->entries);
  print_range("", "magnitudes on the diagonal", f->diagonal);
  print_range("", "1-norms of rows", f->row_norms);

  const extremes *e = &f->extremes;
  print_spectrum("estimates", "singular values", &e->singular_values);
  print_spectrum(*f->asymmetry ? "" : "estimates",
                 *f->asymmetry ? "the real parts of eigenvalues lie in the range" : "eigenvalues",
                 &e->eigenvalues);
}

/* As "eigenvalue_min" and "eigenvalue_min_settled". */
static void add_extreme(json_object *object, const char *name, const char *end, double value,
                        bool has_settled) {
  char key[64];
  snprintf(key, sizeof key, "%s_%s", name, end);
  json_real(object, key, value);
  snprintf(key, sizeof key, "%s_%s_settled", name, end);
  json_key(object, key);
  fputs(has_settled ? "true" : "false", stdout);
}

static void add_spectrum(json_object *object, const char *name, const kr_spectrum *s) {
  if (!isnan(s->lowest)) {
    add_extreme(object, name, "min", s->lowest, s->lowest_has_settled);
    add_extreme(object, name, "max", s->highest, s->highest_has_settled);
  }
}

static void print_stats_json(const matrix_stats *f) {
  json_object object = {0};
  json_integer(&object, "rows", f->matrix.rows);
  json_integer(&object, "cols", f->matrix.cols);
  json_integer(&object, "nonzeros", f->matrix.values.shape[0]);
  json_text(&object, "field", field_of(f));
  json_text(&object, "symmetry", f->symmetry);
  json_integer(&object, "bandwidth", f->bandwidth);
  json_integer(&object, "empty_rows", f->empty_rows);
  json_real(&object, "row_length_min", f->row_lengths.low);
  json_real(&object, "row_length_max", f->row_lengths.high);
  json_integer(&object, "diagonal_positive", f->positive);
  json_integer(&object, "diagonal_negative", f->negative);
  json_integer(&object, "diagonal_zero", f->zero);
  json_integer(&object, "diagonal_not_real", f->not_real);
  json_integer(&object, "diagonally_dominant_rows", f->dominant);
  json_real(&object, "diagonal_min", f->diagonal.low);
  json_real(&object, "diagonal_max", f->diagonal.high);
  json_real(&object, "entry_min", f->entries.low);
  json_real(&object, "entry_max", f->entries.high);
  json_real(&object, "row_norm_min", f->row_norms.low);
  json_real(&object, "row_norm_max", f->row_norms.high);
  add_spectrum(&object, *f->asymmetry ? "hermitian_part" : "eigenvalue", &f->extremes.eigenvalues);
  add_spectrum(&object, "singular_value", &f->extremes.singular_values);
  json_close(&object);
  putchar('\n');
}

static kr_status run(const arguments *args) {
  const char *picture = args->values[PLOT];
  TRY(check_picture(picture));
  TRY(check_output(picture, args->operands, 1));
  reading how;
  TRY(choose_reading(args->values + READING, false, 0, &how));
  how = reading_for(how, "matrix", args->values[READING + READ_VARIABLE], NULL);
  kr_file *file = NULL;
  kr_sparse matrix;
  kr_operator *a = NULL;
  matrix_stats f;
  kr_status status = read_input(args->operands[0], &how, NULL, &file, &(kr_file_info){0});
  status = status ? status : kr_file_sparse(file, &matrix);
  status = status ? status : kr_operator_sparse(NULL, &matrix, &a);
  kr_file_destroy(file);
  status = status ? status : examine(a, &f);
  if (status == KR_OK) {
    (args->values[JSON] ? print_stats_json : print_stats)(&f);
    status = picture ? plot_pattern(&f.matrix, f.symmetry, args->operands[0], picture) : KR_OK;
  }
  kr_operator_destroy(a);
  return status;
}

const command info_command = {
    .name = "info",
    .usage = "A.mtx [FLAGS]",
    .summary = "Describe a matrix: its size, symmetry, diagonal, scaling and extreme eigenvalues",
    .details = "The symmetry is found from the values, whatever the file's banner says.\n",
    .examples = {"A.mtx.gz", "A.mtx --plot pattern.svg"},
    .min_operands = 1,
    .max_operands = 1,
    .flags = {[JSON] = {"--json", NULL, "print one JSON object"},
              [PLOT] = {"--plot", "FILE.svg", "draw the sparsity pattern there"},
              READING_FLAGS(READING)},
    .run = run,
};
