#include "linalg/distributed/split.h"

#include "linalg/array/buffer.h"
#include "linalg/array/shape.h"
#include "linalg/sparse/coordinates.h"

typedef struct splitter {
  kr_arena *arena, *scratch;
  const kr_sparse *given;
  kr_array columns;     /* global, on the host */
  int64_t first, width; /* the range of columns that this rank owns */
  kr_columns_map *map;
} splitter;

static int64_t column_at(const splitter *s, int64_t k) {
  return kr_index_at(&s->columns, k) - s->given->index_base;
}

static bool is_own(const splitter *s, int64_t column) {
  return column >= s->first && column - s->first < s->width;
}

static int64_t count_offdiag(const splitter *s) {
  int64_t count = 0;
  for (int64_t k = 0; k < s->columns.shape[0]; k++) {
    count += !is_own(s, column_at(s, k));
  }
  return count;
}

static kr_status find_ghosts(const splitter *s, int64_t offdiag_count) {
  KR_SCOPED_ARENA(temporary, s->scratch->budget);
  int64_t *others = NULL;
  KR_TRY(KR_ARENA_ALLOC(&temporary, others, offdiag_count));
  for (int64_t k = 0, found = 0; found < offdiag_count; k++) {
    others[found] = column_at(s, k);
    found += !is_own(s, others[found]);
  }
  return kr_add_ghosts(s->arena, (kr_column_list){others, offdiag_count, sizeof *others}, s->map);
}

/* Renumbers the columns locally, with the ghosts last, and then checks the matrix as usual. */
static kr_status number_locally(const splitter *s, int32_t *columns, kr_coordinates *out) {
  const kr_columns_map *map = s->map;
  const int64_t count = s->columns.shape[0];
  for (int64_t k = 0; k < count; k++) {
    const int64_t column = column_at(s, k);
    const int64_t local = is_own(s, column)
                              ? column - s->first
                              : s->width + kr_search_sorted(map->ghosts, map->ghost_count, column);
    columns[k] = (int32_t)local + s->given->index_base;
  }
  kr_sparse local = *s->given;
  local.cols = s->width + map->ghost_count;
  local.col_index = kr_array_vector(NULL, columns, KR_I32, count);
  return kr_coordinates_of(&local, out);
}

/* Lists the rows that have ghost columns, and sets `numbers` to each row's index in that list. */
static kr_status find_boundary(const splitter *s, const kr_coordinates *c, int32_t *numbers,
                               int32_t **boundary, int64_t *count) {
  for (int64_t k = 0; k < c->count; k++) {
    const bool is_new = c->cols.at[k] >= s->width && numbers[c->rows.at[k]] == 0;
    numbers[c->rows.at[k]] |= is_new;
    *count += is_new;
  }
  KR_TRY(KR_ARENA_ALLOC(s->arena, *boundary, *count));
  for (int32_t row = 0, found = 0; found < *count; row++) {
    if (numbers[row]) {
      numbers[row] = found;
      (*boundary)[found++] = row;
    }
  }
  return KR_OK;
}

static kr_sparse block_of(const splitter *s, int64_t height, int64_t width, int32_t *const at[2],
                          int64_t count) {
  return (kr_sparse){KR_COO,
                     .rows = height,
                     .cols = width,
                     .row_index = kr_array_vector(NULL, at[0], KR_I32, count),
                     .col_index = kr_array_vector(NULL, at[1], KR_I32, count),
                     .values = kr_array_vector(NULL, NULL, s->given->values.dtype, count)};
}

static kr_status separate(const splitter *s, const kr_coordinates *c, int64_t diag_count,
                          int32_t **boundary, kr_split *out) {
  int32_t *numbers = NULL;
  int32_t *rows = NULL;
  int32_t *cols = NULL;
  int64_t boundary_count = 0;
  KR_TRY(KR_ARENA_ALLOC(s->scratch, numbers, s->given->rows));
  KR_TRY(KR_ARENA_ALLOC(s->scratch, rows, c->count));
  KR_TRY(KR_ARENA_ALLOC(s->scratch, cols, c->count));
  KR_TRY(KR_ARENA_ALLOC(s->scratch, out->picks, c->count));
  KR_TRY(find_boundary(s, c, numbers, boundary, &boundary_count));

  int64_t next[KR_BLOCKS] = {0, diag_count};
  for (int32_t k = 0; k < c->count; k++) {
    const bool is_offdiag = c->cols.at[k] >= s->width;
    const int64_t position = next[is_offdiag]++;
    out->picks[position] = k;
    rows[position] = is_offdiag ? numbers[c->rows.at[k]] : c->rows.at[k];
    cols[position] = is_offdiag ? c->cols.at[k] - (int32_t)s->width : c->cols.at[k];
  }
  out->blocks[KR_DIAG] =
      block_of(s, s->given->rows, s->width, (int32_t *[]){rows, cols}, diag_count);
  out->blocks[KR_OFFDIAG] =
      block_of(s, boundary_count, s->map->ghost_count,
               (int32_t *[]){rows + diag_count, cols + diag_count}, c->count - diag_count);
  return KR_OK;
}

static kr_status split(const splitter *s, int32_t **boundary, kr_split *out) {
  KR_SCOPED_ARENA(temporary, s->scratch->budget);
  KR_TRY(kr_check_indices("col_index", &s->columns, s->given->cols, s->given->index_base));
  const int64_t offdiag_count = count_offdiag(s);
  int32_t *columns = NULL;
  KR_TRY(find_ghosts(s, offdiag_count));
  KR_TRY(KR_ARENA_ALLOC(&temporary, columns, s->columns.shape[0]));
  KR_SCOPED(kr_coordinates_destroy) kr_coordinates c = {0};
  KR_TRY(number_locally(s, columns, &c));
  return separate(s, &c, c.count - offdiag_count, boundary, out);
}

kr_status kr_split_rows(kr_arena *arena, kr_arena *scratch, const kr_sparse *rows,
                        kr_columns_map *map, int32_t **boundary, kr_split *out) {
  const kr_array *columns = &rows->col_index;
  KR_TRY(kr_array_check(columns, "col_index"));
  KR_REQUIRE((columns->dtype == KR_I32 || columns->dtype == KR_I64) && columns->ndim == 1,
             "col_index is %s with shape %s; it must be 1-D, and int32 or int64",
             kr_dtype_name(columns->dtype), kr_format_shape(columns).text);
  const int64_t *own = map->starts + map->rank;
  splitter s = {arena, scratch, rows, .first = own[0], .width = own[1] - own[0], .map = map};
  kr_buffer *copy = NULL;
  kr_status status = kr_array_stage(columns, kr_context_resolve(NULL), &s.columns, &copy);
  status = status ? status : split(&s, boundary, out);
  kr_buffer_destroy(copy);
  return status;
}
