#include "linalg/distributed/split.h"

#include <stdlib.h>

#include "linalg/array/buffer.h"
#include "linalg/array/shape.h"
#include "linalg/memory/list.h"
#include "linalg/sparse/coordinates.h"

/* `given` is on the host. `others` gets the column and the position of each entry that is in
   another rank's columns. */
static kr_status number_own(const kr_sparse *rows, const kr_array *given, const kr_columns_map *map,
                            int32_t *columns, kr_list *others) {
  const int64_t first = kr_first_column(map) + rows->index_base;
  const uint64_t width = (uint64_t)kr_own_columns(map);
  for (int64_t k = 0; k < given->shape[0]; k++) {
    const uint64_t own = (uint64_t)kr_index_at(given, k) - (uint64_t)first;
    columns[k] = (int32_t)(own < width ? own : 0) + rows->index_base;
    if (own >= width) {
      const int64_t pair[] = {(int64_t)(own + (uint64_t)kr_first_column(map)), k};
      KR_TRY(pair[0] >= 0 && pair[0] < rows->cols
                 ? KR_OK
                 : kr_check_indices("col_index", given, rows->cols, rows->index_base));
      KR_TRY(kr_list_append(others, pair, 1, sizeof pair));
    }
  }
  return KR_OK;
}

static void end_list(kr_list *list) {
  free(list->items);
}

kr_status kr_number_locally(kr_arena *arena, kr_arena *scratch, const kr_sparse *rows,
                            kr_columns_map *map, kr_sparse *out) {
  kr_array given = rows->col_index;
  KR_TRY(kr_array_check(&given, "col_index"));
  KR_REQUIRE((given.dtype == KR_I32 || given.dtype == KR_I64) && given.ndim == 1,
             "col_index is %s with shape %s; it must be 1-D, and int32 or int64",
             kr_dtype_name(given.dtype), kr_format_shape(&given).text);
  KR_SCOPED_TEMPORARIES(scope);
  KR_SCOPED(end_list) kr_list others = {0};
  int32_t *columns = NULL;
  if (!kr_is_local(&given, kr_context_resolve(NULL)) || !kr_is_contiguous(&given)) {
    KR_TRY(kr_scope_copy(&scope, NULL, &given, &given));
  }
  KR_TRY(KR_ARENA_ALLOC(scratch, columns, given.shape[0]));
  KR_TRY(number_own(rows, &given, map, columns, &others));

  const int64_t(*pairs)[2] = others.items;
  KR_TRY(kr_add_ghosts(arena, (kr_column_list){pairs, others.count, sizeof *pairs}, map));
  for (int64_t k = 0; k < others.count; k++) {
    columns[pairs[k][1]] += (int32_t)kr_local_column(map, pairs[k][0]);
  }
  *out = *rows;
  out->cols = kr_own_columns(map) + map->ghost_count;
  out->col_index = kr_array_vector(NULL, columns, KR_I32, given.shape[0]);
  return KR_OK;
}

static int64_t count_coupled(const kr_sparse *local, int32_t width) {
  const int32_t *columns = local->col_index.data;
  int64_t count = 0;
  for (int64_t k = 0; k < local->col_index.shape[0]; k++) {
    count += columns[k] - local->index_base >= width;
  }
  return count;
}

/* D keeps the caller's format, and takes the place of all the columns. B is in COO form. */
typedef struct splitter {
  const kr_sparse *local;
  const int32_t *given_rows;
  int32_t width;
  int32_t *rows[KR_BLOCKS], *cols[KR_BLOCKS], *picks[KR_BLOCKS];
  int32_t counts[KR_BLOCKS];
} splitter;

static inline void place(splitter *s, int32_t k, int32_t row, bool is_compressed) {
  const int32_t column = s->cols[KR_DIAG][k] - s->local->index_base;
  const int block = column >= s->width;
  const int32_t position = s->counts[block]++;
  s->picks[block][position] = k;
  s->cols[block][position] = column - block * s->width;
  if (block == KR_OFFDIAG || !is_compressed) {
    s->rows[block][position] = row;
  }
}

static void separate(splitter *s) {
  if (s->local->format == KR_COO) {
    for (int32_t k = 0; k < s->local->values.shape[0]; k++) {
      place(s, k, s->given_rows[k], false);
    }
    return;
  }
  for (int32_t row = 0; row < s->local->rows; row++) {
    for (int32_t k = s->given_rows[row]; k < s->given_rows[row + 1]; k++) {
      place(s, k, row, true);
    }
    s->rows[KR_DIAG][row + 1] = s->counts[KR_DIAG];
  }
}

/* Lists the rows that have ghost columns, and numbers B's rows by that list. */
static kr_status find_boundary(kr_arena *arena, const splitter *s, int32_t **boundary,
                               int32_t *count) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  int32_t *rows = s->rows[KR_OFFDIAG];
  int32_t *numbers = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, numbers, s->local->rows));
  for (int32_t k = 0; k < s->counts[KR_OFFDIAG]; k++) {
    *count += numbers[rows[k]] == 0;
    numbers[rows[k]] = 1;
  }
  KR_TRY(KR_ARENA_ALLOC(arena, *boundary, *count));
  for (int32_t row = 0, found = 0; found < *count; row++) {
    if (numbers[row]) {
      numbers[row] = found;
      (*boundary)[found++] = row;
    }
  }
  for (int32_t k = 0; k < s->counts[KR_OFFDIAG]; k++) {
    rows[k] = numbers[rows[k]];
  }
  return KR_OK;
}

static kr_sparse block_of(const splitter *s, int block, int64_t height, int64_t width) {
  const int64_t count = s->counts[block];
  const bool is_compressed = block == KR_DIAG && s->local->format == KR_CSR;
  return (kr_sparse){is_compressed ? KR_CSR : KR_COO,
                     .rows = height,
                     .cols = width,
                     .row_index = kr_array_vector(NULL, s->rows[block], KR_I32,
                                                  is_compressed ? height + 1 : count),
                     .col_index = kr_array_vector(NULL, s->cols[block], KR_I32, count),
                     .values = kr_array_vector(NULL, NULL, s->local->values.dtype, count)};
}

kr_status kr_split_rows(kr_arena *arena, kr_arena *scratch, const kr_sparse *rows,
                        kr_columns_map *map, int32_t **boundary, kr_split *out) {
  kr_sparse local;
  KR_SCOPED(kr_indices_destroy) kr_index_array given_rows = {0};
  KR_TRY(kr_number_locally(arena, scratch, rows, map, &local));
  KR_TRY(kr_read_row_index(&local, &given_rows));

  const int64_t count = local.values.shape[0];
  splitter s = {&local, given_rows.at, (int32_t)kr_own_columns(map),
                .cols = {local.col_index.data}};
  const int64_t coupled = count_coupled(&local, s.width);
  KR_TRY(KR_ARENA_ALLOC(scratch, s.rows[KR_DIAG],
                        local.format == KR_CSR ? local.rows + 1 : count - coupled));
  KR_TRY(KR_ARENA_ALLOC(scratch, s.rows[KR_OFFDIAG], coupled));
  KR_TRY(KR_ARENA_ALLOC(scratch, s.cols[KR_OFFDIAG], coupled));
  KR_TRY(KR_ARENA_ALLOC(scratch, out->picks, count));
  s.picks[KR_DIAG] = out->picks;
  s.picks[KR_OFFDIAG] = out->picks + count - coupled;
  separate(&s);

  int32_t boundary_count = 0;
  KR_TRY(find_boundary(arena, &s, boundary, &boundary_count));
  out->blocks[KR_DIAG] = block_of(&s, KR_DIAG, local.rows, s.width);
  out->blocks[KR_OFFDIAG] = block_of(&s, KR_OFFDIAG, boundary_count, map->ghost_count);
  return KR_OK;
}
