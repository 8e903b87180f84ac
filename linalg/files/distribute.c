/* Sends the entries that each rank kept while reading to the owners of their rows, and expands a
   stored triangle to both. */
#include <inttypes.h>

#include "kernels/base/sort.h"
#include "linalg/distributed/alltoallv.h"
#include "linalg/files/contents/file.h"

enum {
  MOST_BINS = 1 << 19, /* of the histogram of entries by row */
  BATCH = 1 << 17      /* entries that a rank sends at once */
};

/* Chooses each rank's first row so as to balance the entries. A row counts as one more entry, for
   its share of the vectors. */
static kr_status balance(kr_arena *arena, const kr_file *file, int64_t block_size,
                         int64_t *starts) {
  const kr_entries *e = &file->entries;
  const int64_t block = kr_max(1, kr_min(block_size, file->rows));
  const int64_t width = block * kr_max(1, kr_divide_up(file->rows, block * MOST_BINS));
  const int64_t bins = kr_divide_up(file->rows, width);
  double *loads = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, loads, bins));
  for (int64_t k = 0; k < e->count; k++) {
    loads[e->rows[k] / width]++;
    if (kr_file_mirrors(file, k)) {
      loads[e->cols[k] / width]++;
    }
  }
  KR_TRY(kr_allreduce_sum(file->context, loads, (size_t)bins * sizeof *loads));

  double total = 0;
  for (int64_t bin = 0; bin < bins; bin++) {
    loads[bin] += (double)width;
    total += loads[bin];
  }
  double before = 0;
  int64_t bin = 0;
  for (int rank = 1; rank <= file->ranks; rank++) {
    while (bin < bins && before + loads[bin] / 2 <= total * rank / file->ranks) {
      before += loads[bin++];
    }
    starts[rank] = kr_min(bin * width, file->rows);
  }
  return KR_OK;
}

typedef struct batch {
  const kr_file *file;
  const int64_t *starts; /* of the ranks' rows */
  int64_t first;
} batch;

static void pack_entries(const void *self, kr_rank_buffers *buffers) {
  const batch *b = self;
  const kr_file *file = b->file;
  const kr_entries *e = &file->entries;
  for (int64_t k = b->first; k < kr_min(b->first + BATCH, e->count); k++) {
    kr_triple t = {e->rows[k], e->cols[k], kr_load(e->values, e->dtype, k)};
    kr_rank_buffers_add(buffers, (int)kr_search_sorted(b->starts, file->ranks, t.row), &t);
    if (kr_file_mirrors(file, k)) {
      t = (kr_triple){t.col, t.row, kr_mirror_image(file, t.value)};
      kr_rank_buffers_add(buffers, (int)kr_search_sorted(b->starts, file->ranks, t.row), &t);
    }
  }
}

static kr_status send_batch(kr_budget *budget, batch b, kr_entries *own) {
  KR_SCOPED_ARENA(scratch, budget);
  const kr_file *file = b.file;
  kr_rank_buffers received;
  KR_TRY(kr_alltoallv(&scratch, file->context, (kr_packer){sizeof(kr_triple), pack_entries, &b},
                      NULL, &received));
  const kr_triple *all = received.items;
  for (const kr_triple *t = all; t < all + received.starts[file->ranks]; t++) {
    KR_TRY(kr_entries_add(own, t->row - b.starts[file->rank], t->col, t->value));
  }
  return KR_OK;
}

static kr_status send_all(kr_budget *budget, kr_file *file, const int64_t *starts) {
  double most = (double)file->entries.count;
  kr_entries own = {.dtype = file->dtype, .has_indices = true};
  kr_status status = kr_allreduce_max(file->context, &most, 1);
  for (int64_t first = 0; status == KR_OK && first < (int64_t)most; first += BATCH) {
    status = send_batch(budget, (batch){file, starts, first}, &own);
  }
  kr_entries_destroy(&file->entries);
  file->entries = own;
  file->symmetry = KR_GENERAL;
  file->total_rows = file->rows;
  file->first_row = starts[file->rank];
  file->rows = starts[file->rank + 1] - file->first_row;
  return status;
}

/* A single row of the right length is taken as a column. */
static bool can_fit(kr_file *file, int64_t rows) {
  if (file->rows == 1 && file->cols == rows) {
    int32_t *row_numbers = file->entries.rows;
    file->entries.rows = file->entries.cols;
    file->entries.cols = row_numbers;
    file->rows = rows;
    file->cols = 1;
  }
  return file->rows == rows;
}

/* A right-hand side that does not fit is no error until it is used. */
kr_status kr_file_distribute(kr_file *file, int64_t own_rows, int64_t block_size) {
  kr_budget budget = {.context = file->context};
  KR_SCOPED_ARENA(scratch, &budget);
  int64_t *starts = NULL;
  bool balances = own_rows == KR_BALANCE;
  KR_TRY(kr_allreduce_and(file->context, &balances));
  KR_REQUIRE(balances || own_rows >= 0,
             "own_rows is %" PRId64 "; it must be 0 or more, unless all ranks give KR_MPI_BALANCE",
             own_rows);
  KR_TRY(KR_ARENA_ALLOC(&scratch, starts, file->ranks + 1));
  KR_TRY(balances ? balance(&scratch, file, block_size, starts)
                  : kr_allgather_offsets(file->context, own_rows, starts));
  const int64_t rows = starts[file->ranks];
  if (!can_fit(file, rows)) {
    return KR_FAIL(KR_INVALID_FILE,
                   "%s: it is %" PRId64 "x%" PRId64 ", but must have columns of %" PRId64,
                   (const char *)file->name.items, file->rows, file->cols, rows);
  }
  KR_TRY(send_all(&budget, file, starts));
  if (!file->rhs) {
    return KR_OK;
  }
  KR_TRY(can_fit(file->rhs, rows) ? KR_OK : balance(&scratch, file->rhs, 1, starts));
  return send_all(&budget, file->rhs, starts);
}
