#include "tests/mpi/ranks/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/mpi/ranks/systems.h"

static void remove_file(void *path) {
  unlink(path);
}

const char *write_text(const char *text) {
  enum { ROOM = 256 };
  char *path = scratch(ROOM, 1);
  snprintf(path, ROOM, "%s/XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  if (rank == 0) {
    FILE *file = fdopen(mkstemp(path), "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0, "%s cannot be written", path);
    keep(path, remove_file);
  }
  MPI_Bcast(path, ROOM, MPI_CHAR, 0, MPI_COMM_WORLD);
  return path;
}

static void destroy_file(void *file) {
  kr_file_destroy(file);
}

static kr_file *read_shares(const char *path, int64_t own_rows) {
  kr_file *file = NULL;
  OK(kr_mpi_file_read(context, path, NULL, own_rows, &file));
  return keep(file, destroy_file);
}

static kr_file *read_alone(const char *path) {
  kr_file *file = NULL;
  OK(kr_file_read(path, NULL, &file));
  return keep(file, destroy_file);
}

static kr_file_info check_same(kr_file *shares, kr_file *whole) {
  kr_array arrays[2];
  kr_file_info infos[2];
  OK(kr_file_array(shares, &arrays[0]));
  OK(kr_file_array(whole, &arrays[1]));
  OK(kr_file_describe(shares, &infos[0]));
  OK(kr_file_describe(whole, &infos[1]));
  CHECK(infos[0].total_rows == infos[1].rows && infos[0].cols == infos[1].cols, "the sizes differ");
  CHECK(distance(whole_of(&arrays[0], infos[1].rows), from_host(&arrays[1])) == 0, "they differ");
  CHECK(strcmp(infos[0].warning, infos[1].warning) == 0, "the warning is '%s'", infos[0].warning);
  if (infos[1].rhs) {
    check_same(infos[0].rhs, infos[1].rhs);
  }
  return infos[0];
}

/* A header, and then `count` lines that are formatted with their number three times. */
static const char *lines(const char *header, const char *format, int first, int count) {
  char *text = scratch(strlen(header) + 64 * (size_t)count, 1);
  char *end = stpcpy(text, header);
  for (int k = first; k < first + count; k++) {
    end += sprintf(end, format, k, k, k);
  }
  return text;
}

CPU_TEST(every_format_reads_as_for_one_process) {
  const char *pointers = lines(
      "T\n9 1 1 1 1\nRUA 200 200 200 0\n(1I5) (1I5) (1F7.1) (1F7.1)\nF   1\n", "%d\n", 1, 201);
  const char *const texts[] = {
      lines(BANNER "coordinate real general\n200 200 200\n", "%d 3 %d.5\n", 1, 200),
      lines(BANNER "coordinate complex hermitian\n200 200 199\n", "%d 1 %d %d\n", 2, 199),
      lines(BANNER "coordinate real skew-symmetric\n200 200 199\n", "1 %d %d\n", 2, 199),
      lines(BANNER "coordinate real symmetric\n200 200 398\n", "1 %d 7\n%d 1 7\n", 2, 199),
      lines(BANNER "coordinate real symmetric\n200 200 2\n1 2 5\n", "%d 1 6\n", 100, 1),
      lines(BANNER "array real general\n100 2\n", "%d\n", 0, 200),
      lines(BANNER "array real symmetric\n70 70\n", "%d\n", 0, 70 * 71 / 2),
      lines("a,b\n", "%d.25,%d.5\n", 1, 200),
      lines("\"x\"\n", "\"%d\" %d.5\n", 1, 200),
      lines("0 199 0 199\n", "%d %d %d.5\n", 0, 200),
      lines(lines(BANNER "coordinate real general\n200 200 200 1 0\n", "%d 3 %d.5\n", 1, 200),
            "%d %d.5\n", 1, 200),
      lines("# name: A\n# type: sparse matrix\n# nnz: 200\n# rows: 200\n# columns: 200\n",
            "%d %d %d.5\n", 1, 200),
      lines(lines(pointers, "%d\n", 1, 200), "%d.5\n", 1, 400),
  };
  for (int k = 0; k < COUNT(texts); k++) {
    const char *path = write_text(texts[k]);
    check_same(read_shares(path, KR_MPI_BALANCE), read_alone(path));
  }
}

CPU_TEST(rows_are_balanced_by_their_nonzeros_or_divided_as_asked) {
  const char *dense_top = lines(BANNER "coordinate real general\n3000 3000 12000\n",
                                "%d 1 1\n%d 2 1\n%d 3 1\n", 1, 1000);
  const char *text =
      lines(lines(dense_top, "%d 4 1\n%d 5 1\n%d 6 1\n", 1, 1000), "%d 7 1\n%d 8 1\n", 1, 3000);
  const char *path = write_text(text);
  kr_sparse rows;
  OK(kr_file_sparse(read_shares(path, KR_MPI_BALANCE), &rows));
  CHECK(llabs(rows.values.shape[0] + rows.rows - 15000 / ranks) < 10, "%ld rows have %ld entries",
        rows.rows, rows.values.shape[0]);

  const share own = share_of(rank, 3000);
  kr_file_info info;
  OK(kr_file_describe(read_shares(path, own.count), &info));
  CHECK(info.first_row == own.first && info.rows == own.count, "it has other rows");
}

CPU_TEST(a_row_is_taken_for_a_column) {
  kr_array b;
  OK(kr_file_array(read_shares(write_text("1 2 3 4 5\n"), share_of(rank, 5).count), &b));
  CHECK(distance(whole_of(&b, 5), (matrix){5, 1, KR_F64, (number[]){1, 2, 3, 4, 5}}) == 0, "no");
}

CPU_TEST(a_bad_file_is_refused_on_all) {
  const char *const cases[][2] = {
      {BANNER "coordinate real general\n2 2 2\n1 1 1\n3 1 1\n", ":4: the row index is 3"},
      {BANNER "coordinate real symmetric\n99 99 2\n99 1 1\n1 99 2\n",
       ":4: this entry and that of line 3"},
      {BANNER "coordinate real symmetric\n99 99 3\n2 1 1\n1 2 1\n99 1 2\n",
       ":5: the triangles disagree"},
      {"1\n2\n", "it is 2x1, but must have columns of 99"},
  };
  const int own = share_of(rank, 99).count;
  kr_file *file = NULL;
  for (int k = 0; k < COUNT(cases); k++) {
    FAILS(kr_mpi_file_read(context, write_text(cases[k][0]), NULL, own, &file), KR_INVALID_FILE,
          cases[k][1]);
  }
  FAILS(kr_mpi_file_read(context, "/absent", NULL, own, &file), KR_INVALID_FILE, "cannot open it");
  CHECK(!file, "it is not null");
}

TEST(shares_are_written_as_one_array) {
  const matrix cases[] = {noise(KR_C128, 7, 3, 1), noise(KR_F64, 140000, 1, 0)};
  for (int k = 0; k < (strcmp(kr_context_device(context), "cpu") == 0 ? 2 : 1); k++) {
    const kr_array own = own_rows(cases[k]);
    const char *path = write_text("old");
    kr_array found;
    OK(kr_mpi_array_write(context, &own, path, "x"));
    OK(kr_file_array(read_shares(path, KR_MPI_BALANCE), &found));
    CHECK(distance(whole_of(&found, cases[k].rows), cases[k]) == 0, "it differs");
    check_same(read_shares(path, own.shape[0]), read_alone(path));
    FAILS(kr_mpi_array_write(context, &own, "/dev/full", NULL), KR_WRITE_ERROR, "cannot write it");
  }
}
