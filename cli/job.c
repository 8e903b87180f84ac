#include "cli/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/machine.h"
#include "cli/output.h"
#include "cli/text.h"

static kr_status check_paths(const arguments *args) {
  const char *const *values = args->values;
  /* The guess is last, since -o may overwrite it. */
  const char *const inputs[] = {args->operands[0], args->operands[1],   values[NULL_SPACE],
                                values[NEAR_NULL], values[COORDINATES], values[FIELDS],
                                values[GUESS]};
  const size_t count = sizeof inputs / sizeof *inputs;
  TRY(check_standard_input(inputs, count));
  TRY(refuse_standard_output(values[OUTPUT]));
  TRY(refuse_standard_output(values[HISTORY]));
  TRY(check_picture(values[PLOT]));
  if (process_number() > 0) {
    return KR_OK; /* it opens no files */
  }
  TRY(check_distinct(values[OUTPUT], values[HISTORY]));
  TRY(check_distinct(values[OUTPUT], values[PLOT]));
  TRY(check_distinct(values[HISTORY], values[PLOT]));
  TRY(check_output(values[HISTORY], inputs, count));
  TRY(check_output(values[PLOT], inputs, count));
  return check_array_output(values[OUTPUT], inputs, count - 1);
}

/* A dummy solver parses each shift, so that --shifts has the syntax of --shift. */
static kr_status parse_with(kr_solver *reader, const char *list, shifts *out) {
  for (const char *word = list; word; out->count++) {
    const int length = (int)strcspn(word, ",");
    char option[128];
    const bool fits =
        (size_t)snprintf(option, sizeof option, "shift=%.*s", length, word) < sizeof option;
    REQUIRE(fits && !strpbrk(option, " \t\r\n") && kr_solver_set_options(reader, option) == KR_OK,
            "--shifts has '%.*s'; it must be finite numbers between commas, as in 0.1,0.2,1-2i",
            length, word);
    kr_complex *value = &out->values[out->count];
    TRY(kr_solver_get_shift(reader, &value->re, &value->im));
    word = word[length] ? word + length + 1 : NULL;
  }
  return KR_OK;
}

static kr_status parse_shifts(const char *list, shifts *out) {
  if (!list) {
    return KR_OK;
  }
  out->values = calloc(strlen(list) / 2 + 1, sizeof *out->values);
  if (!out->values) {
    return FAIL(KR_OUT_OF_MEMORY, "out of memory for the shifts");
  }
  kr_operator *any = NULL;
  kr_solver *reader = NULL;
  kr_status status = kr_operator_identity(NULL, KR_F64, 0, &any);
  status = status ? status : kr_solver_create(any, NULL, &reader);
  status = status ? status : parse_with(reader, list, out);
  kr_solver_destroy(reader);
  kr_operator_destroy(any);
  return status;
}

kr_status read_flags(job *j) {
  const char *const *values = j->args->values;
  const char *precision = values[PRECISION] ? values[PRECISION] : "double";
  j->summary.single = strcmp(precision, "single") == 0;
  j->summary.mixed = strcmp(precision, "mixed") == 0;
  REQUIRE(j->summary.single || j->summary.mixed || strcmp(precision, "double") == 0,
          "--precision is '%s'; it must be double, single or mixed", precision);
  TRY(take_threads(values[THREADS], &j->threads));
  TRY(choose_reading(values + READING, j->summary.single, j->threads, &j->how));
  j->block_size = keep_blocks_whole(j->args->solver_options, &j->how);
  TRY(parse_shifts(values[SHIFTS], &j->shifts));
  REQUIRE(!values[SHIFTS] || !strstr(j->args->solver_options, "shift="),
          "--shifts takes the place of --shift; give one of them");
  return check_paths(j->args);
}

static kr_status read_null_space(job *j) {
  const char *source = j->args->values[NULL_SPACE];
  if (source && strcmp(source, "constant") == 0) {
    const kr_array one = kr_array_scalar(&(double){1}, KR_F64);
    return kr_array_full(NULL, j->summary.single ? KR_F32 : KR_F64, 1, &j->cols.own, KR_C_ORDER,
                         &one, &j->null_space.array, &j->null_space.owner);
  }
  return vector_read(source, &j->how, "the null space", j->cols, &j->null_space);
}

static kr_status convert_fields(const char *path, const vector *column, job *j) {
  REQUIRE(columns_of(column) == 1, "%s: the fields must be one column", path);
  TRY(vector_create(NULL, KR_I32, j->cols.own, 1, &j->fields));
  for (int64_t k = 0; k < j->cols.own; k++) {
    const double complex field = element(&column->array, k);
    REQUIRE(field == 0 || field == 1, "%s: entry %" PRId64 " is %g; the fields must be 0 or 1",
            path, j->cols.first + k + 1, creal(field));
    ((int32_t *)j->fields.array.data)[k] = field == 1;
  }
  return KR_OK;
}

/* Several processes read the file again, once they know how many nodes each needs. */
static kr_status take_coordinates(job *j, const char *path, kr_file *file, int64_t nodes) {
  const int64_t size = nodes > 0 ? j->cols.total / nodes : 0;
  REQUIRE(size > 0 && size * nodes == j->cols.total,
          "%s: it has %" PRId64 " rows, one for each node, but those do not divide the %" PRId64
          " unknowns",
          path, nodes, j->cols.total);
  REQUIRE(j->cols.own % size == 0,
          "%s: a node's unknowns would be split between processes; give --block-size %" PRId64,
          path, size);
  j->block_size = size;
  const extent own = {j->cols.first / size, j->cols.own / size, nodes};
  return process_count() > 1
             ? vector_read(path, &j->how, "the coordinates", own, &j->coordinates)
             : vector_from_file(file, path, "the coordinates", own, &j->coordinates);
}

static kr_status read_coordinates(job *j) {
  const char *path = j->args->values[COORDINATES];
  if (!path) {
    return KR_OK;
  }
  REQUIRE(!is_dash(path) || process_count() == 1,
          "several processes cannot take the coordinates from standard input");
  kr_file *file = NULL;
  kr_file_info info;
  kr_status status = read_input(path, &j->how, NULL, &file, &info);
  status = status ? status : take_coordinates(j, path, file, info.total_rows);
  kr_file_destroy(file);
  return status;
}

static kr_status read_hints(job *j) {
  const char *path = j->args->values[FIELDS];
  TRY(vector_read(j->args->values[NEAR_NULL], &j->how, "the near-null vectors", j->cols,
                  &j->near_null));
  TRY(read_coordinates(j));
  vector column = {0};
  kr_status status = vector_read(path, &j->how, "the fields", j->cols, &column);
  status = status || !path ? status : convert_fields(path, &column, j);
  kr_buffer_destroy(column.owner);
  return status;
}

/* The b that was named, or else the one that came with the matrix, if there is either. */
static kr_status read_b(job *j, const kr_file_info *a) {
  const char *path = j->args->operands[1];
  if (path) {
    const reading how = reading_for(j->how, "rhs", j->args->values[RHS_VARIABLE], NULL);
    TRY(vector_read(path, &how, "b", j->rows, &j->b));
  } else if (a->rhs) {
    path = j->args->operands[0];
    TRY(vector_from_file(a->rhs, path, "the b in it", j->rows, &j->b));
    print_plain(stderr, "No b was given: solving for the one in %s.",
                is_dash(path) ? "standard input" : path);
  }
  REQUIRE(j->shifts.count == 0 || columns_of(&j->b) == 1 || columns_of(&j->b) == j->shifts.count,
          "%s: it has %" PRId64 " columns, but --shifts takes a single b, or one for each shift",
          path, columns_of(&j->b));
  return KR_OK;
}

/* x is divided as b is, or evenly if its length differs. */
static extent divide_columns(extent rows, int64_t cols) {
  const int64_t first = cols * process_number() / process_count();
  const int64_t end = cols * (process_number() + 1) / process_count();
  return cols == rows.total ? rows : (extent){first, end - first, cols};
}

kr_status read_files(job *j, kr_sparse *matrix) {
  kr_file_info info;
  const char *const *values = j->args->values;
  const reading how = reading_for(j->how, "matrix", values[READING + READ_VARIABLE],
                                  j->args->operands[1] ? NULL : values[RHS_VARIABLE]);
  TRY(read_input(j->args->operands[0], &how, NULL, &j->file, &info));
  j->rows = (extent){info.first_row, info.rows, info.total_rows};
  j->cols = divide_columns(j->rows, info.cols);
  TRY(kr_file_sparse(j->file, matrix));
  TRY(read_b(j, &info));
  TRY(read_null_space(j));
  TRY(read_hints(j));
  return vector_read(j->args->values[GUESS], &j->how, "the guess", j->cols, &j->x);
}
