/* The contents of a matrix file, as the reader of its format fills them in. */
#ifndef KRAIT_LINALG_FILES_CONTENTS_FILE_H
#define KRAIT_LINALG_FILES_CONTENTS_FILE_H

#include "kernels/runtime/collectives.h"
#include "krait/file.h"
#include "linalg/files/contents/entries.h"
#include "linalg/files/text/location.h"
#include "linalg/memory/list.h"

/* A reader fills either the sparse `entries` or the dense `elements`. The other is made on
   demand. */
struct kr_file {
  int64_t rows, cols;
  kr_dtype dtype;
  kr_symmetry symmetry; /* unless it is KR_GENERAL, the entries are one triangle */
  kr_entries entries, elements;
  bool has_entries, has_elements;
  bool is_dense;
  bool is_by_rows; /* its elements go along the rows, not down the columns */
  bool is_table;
  kr_list name, comment, warning; /* strings, or empty */
  kr_file *rhs;

  /* Over MPI, each rank first has some of the entries, from any rows. kr_file_distribute
     then sends them to the owners of their rows, after which `rows` counts this rank's. */
  kr_context *context; /* the MPI context, or null; not used after kr_file_distribute */
  int rank, ranks;
  int64_t first_row, total_rows;
};

/* `mpi_context` is null unless ranks read it together. The caller destroys `*out`, also after a
   failure. */
kr_status kr_file_create(const char *name, kr_context *mpi_context, kr_file **out);

/* Sets the dtype, and which list the reader will fill. */
void kr_file_begin(kr_file *file, kr_dtype dtype, bool has_indices);

/* The rank that keeps an entry which all have parsed. Blocks of 64 rows go to the ranks in turn,
   and (i, j) goes to the same rank as (j, i). */
static inline int kr_keeper_of(const kr_file *file, int64_t row, int64_t col) {
  const int64_t run = 64;
  return (int)(kr_max(row, col) / run % file->ranks);
}

static inline bool kr_file_keeps(const kr_file *file, int64_t row, int64_t col) {
  return file->ranks == 1 || kr_keeper_of(file, row, col) == file->rank;
}

/* Whether entry `k` also stands for the one across the diagonal, and its value there. */
static inline bool kr_file_mirrors(const kr_file *file, int64_t k) {
  return file->symmetry != KR_GENERAL && file->entries.rows[k] != file->entries.cols[k];
}

static inline kr_complex kr_mirror_image(const kr_file *file, kr_complex value) {
  return (kr_complex){value.re, file->symmetry == KR_HERMITIAN ? -value.im : value.im};
}

/* For a dense file. Over MPI, its elements are kept as sparse entries. */
kr_status kr_file_add_element(kr_file *file, int64_t row, int64_t col, kr_complex value);

/* Checks an entry, or the next element of a dense file, that all ranks have read, and adds it. */
kr_status kr_file_put(kr_file *file, int64_t row, int64_t col, kr_complex value);

/* For a message that names no line. */
static inline kr_location kr_whole_of(const kr_file *file) {
  return (kr_location){file->name.items, KR_NO_LINE};
}

enum { KR_BALANCE = -1 }; /* KR_MPI_BALANCE, whose header needs MPI */

/* Gives each rank `own_rows` whole rows or, for KR_BALANCE, about as many entries as the others, in
   a multiple of `block_size` rows. */
kr_status kr_file_distribute(kr_file *file, int64_t own_rows, int64_t block_size);

/* kr_mpi_file_read and kr_mpi_array_write. */
kr_status kr_file_read_distributed(kr_context *context, const char *path, const char *options,
                                   int64_t own_rows, kr_file **out);
kr_status kr_array_write_distributed(kr_context *context, const kr_array *rows, const char *path,
                                     const char *comment);

/* Adds a line to the comment, up to 64 KiB in all. */
kr_status kr_file_add_comment(kr_file *file, const char *begin, const char *end);

/* Adds a clause to the warning, which reads "name: first; second". */
kr_status kr_file_warn(kr_file *file, const char *warning);

#endif
