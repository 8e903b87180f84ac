#include <fcntl.h>
#include <float.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/solving.h"

/* Finite numbers with random bits, after some awkward ones. */
static number *awkward_numbers(kr_dtype dtype, int64_t n) {
  double *parts = scratch(2 * n, sizeof *parts);
  for (int64_t k = 0; k < 2 * n; k += is_complex(dtype) ? 1 : 2) {
    const double mantissa =
        (double)random_below(1LL << 30) * 0x1p23 + (double)random_below(1 << 23);
    parts[k] = ldexp(mantissa,
                     (int)(is_single(dtype) ? random_below(270) - 196 : random_below(2090) - 1120));
  }
  parts[0] = -0.0;
  parts[2] = 0.1;
  parts[4] = by_precision(dtype, DBL_MAX, FLT_MAX);
  parts[6] = -by_precision(dtype, DBL_TRUE_MIN, FLT_TRUE_MIN);
  return (number *)parts;
}

DEVICE_TEST(writing, arrays_survive_a_round_trip_bit_for_bit) {
  FOR_EACH_DTYPE(dtype) {
    kr_array a = array_of(context, dtype, 600, awkward_numbers(dtype, 600));
    OK(kr_array_wrap(context, a.data, dtype, 2, (int64_t[]){200, 3}, NULL, &a));
    const char *path = path_to(is_complex(dtype) ? "a.mtx.gz" : "a.mtx");
    OK(kr_array_write(&a, path, "two\nlines"));
    cr_assert_eq(read_text(path)[0], is_complex(dtype) ? 0x1f : '%');

    kr_array back;
    OK(kr_file_array(read_file(path, is_single(dtype) ? "precision=single" : NULL), &back));
    cr_assert_arr_eq(values_of(&back), values_of(&a), 600 * sizeof(number));
  }
}

CPU_TEST(writing, a_long_vector_that_threads_print_comes_back_in_order) {
  enum { N = 70001 };
  OK(kr_context_set_threads(context, 3));
  const kr_array a = array_of(context, KR_C128, N, awkward_numbers(KR_C128, N));
  const char *path = path_to("a.mtx");
  OK(kr_array_write(&a, path, NULL));
  kr_array back;
  OK(kr_file_array(read_file(path, NULL), &back));
  cr_assert_arr_eq(values_of(&back), values_of(&a), N * sizeof(number));
}

CPU_TEST(writing, an_upper_triangle_is_written_as_the_lower) {
  kr_sparse upper = sparse_of(KR_C128, dense(2, NUMBERS(0.1, 2 + 3 * I, 0, 0)));
  upper.symmetry = KR_HERMITIAN;
  upper.one_triangle = 1;
  const char *path = path_to("h.mtx");
  OK(kr_sparse_write(&upper, path, "made up"));
  cr_assert_str_eq(read_text(path),
                   BANNER "coordinate complex hermitian\n% made up\n2 2 2\n1 1 0.1 0\n2 1 2 -3\n");
}

CPU_TEST(writing, gzip_that_is_cut_short_is_refused) {
  const kr_sparse a = sparse_of(KR_F64, random_hermitian(KR_F64, 100));
  const char *path = path_to("a.mtx.gz");
  OK(kr_sparse_write(&a, path, NULL));
  struct stat whole;
  stat(path, &whole);
  cr_assert_eq(truncate(path, whole.st_size - 4), 0); /* every entry is there, but not the check */
  kr_file *file = NULL;
  FAILS(kr_file_read(path, NULL, &file), KR_INVALID_FILE, "cut short");
}

CPU_TEST(writing, a_failed_write_leaves_the_old_file_and_nothing_else) {
  const kr_array a = array_of(NULL, KR_F64, 5000, random_numbers(KR_F64, 5000));
  const char *path = write_text("x.mtx", "precious");
  FAILS(kr_array_write(&a, path_to("absent/x.mtx"), NULL), KR_WRITE_ERROR, "No such file");
  FAILS(kr_array_write(&a, "/dev/full", NULL), KR_WRITE_ERROR, "No space");

  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max});
  const kr_status status = kr_array_write(&a, path, NULL);
  setrlimit(RLIMIT_FSIZE, &limit);
  FAILS(status, KR_WRITE_ERROR, "x.mtx: cannot write it");
  cr_assert_str_eq(read_text(path), "precious");
  cr_assert(remove(path) == 0 && rmdir(path_to("")) == 0);
}

CPU_TEST(writing, a_path_is_tried_without_a_trace) {
  const char *old = write_text("x.mtx", "precious");
  OK(kr_path_check_writable(old));
  OK(kr_path_check_writable(path_to("new.mtx")));
  FAILS(kr_path_check_writable(path_to("")), KR_WRITE_ERROR, "Is a directory");
  FAILS(kr_path_check_writable(path_to("x.mtx/y")), KR_WRITE_ERROR, "Not a directory");
  FAILS(kr_path_check_writable(path_to("absent/y")), KR_WRITE_ERROR, "No such file");
  FAILS(kr_path_check_writable(path_to(text_of("%0300d", 1))), KR_WRITE_ERROR, "too long");
  FAILS(kr_path_check_writable("/proc/x.mtx"), KR_WRITE_ERROR, "cannot write it");
  FAILS(kr_path_check_writable(""), KR_WRITE_ERROR, "No such file");
  REFUSED(kr_path_check_writable(path_to("x.mtx.xz")), "only plain text, or gzip");
  cr_assert_str_eq(read_text(old), "precious");
  cr_assert(remove(old) == 0 && rmdir(path_to("")) == 0);
}

CPU_TEST(writing, a_link_and_the_mode_stay_and_a_reader_keeps_the_old_file) {
  const char *link = path_to("link");
  cr_assert_eq(symlink("target", link), 0);
  OK(kr_text_write("old", link));
  chmod(path_to("target"), 0640);
  const int reader = open(link, O_RDONLY);
  OK(kr_text_write("new", link));

  char seen[8] = "";
  struct stat status;
  cr_assert(read(reader, seen, sizeof seen) == 3 && strcmp(seen, "old") == 0);
  cr_assert_str_eq(read_text(path_to("target")), "new");
  cr_assert(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
  cr_assert(stat(link, &status) == 0 && (status.st_mode & 0777) == 0640);
}

CPU_TEST(writing, a_comment_stays_a_comment) {
  const kr_array one = array_of(NULL, KR_F64, 1, NUMBERS(7));
  const char *path = path_to("x.mtx");
  OK(kr_array_write(&one, path, text_of("a\r2 2\n\033[2J\n%01021d\xc3\xa9", 0)));
  cr_assert_str_eq(assert_reads(path, NULL, 1, 1, NUMBERS(7)).comment,
                   text_of("a\n2 2\n?[2J\n%01021d\n\xc3\xa9", 0));
}
