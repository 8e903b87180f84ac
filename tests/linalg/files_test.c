#include "tests/support/files.h"

#include <float.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/matrices.h"

#define BANNER "%%MatrixMarket matrix "

CPU_TEST(files, every_form_field_and_symmetry_is_read) {
  const struct {
    const char *text;
    number expected[4];
  } cases[] = {
      {BANNER "coordinate real general\n2 2 3\n1 2 .5\n2 1 -2e1\n1 2 +1\n", {0, 1.5, -20, 0}},
      {BANNER "coordinate integer symmetric\n% note\n\n2 2 2\n2 1 7\n2 2 -3", {0, 7, 7, -3}},
      {BANNER "coordinate pattern symmetric\r\n2 2 2\r\n 1\t1 \r\n1 2\r\n", {1, 1, 1, 0}},
      {BANNER "coordinate real skew-symmetric\n2 2 1\n2 1 4\n", {0, -4, 4, 0}},
      {BANNER "coordinate complex hermitian\n2 2 2\n1 1 2 0\n2 1 1 3\n",
       {2, 1 - 3 * I, 1 + 3 * I, 0}},
      {BANNER "Coordinate COMPLEX Symmetric\n2 2 1\n2 1 1 3\n", {0, 1 + 3 * I, 1 + 3 * I, 0}},
      {BANNER "coordinate complex skew-symmetric\n2 2 1\n2 1 1 3\n", {0, -1 - 3 * I, 1 + 3 * I, 0}},
      {BANNER "coordinate real general\n2 2 0\n", {0, 0, 0, 0}},
      {BANNER "array real general\n2 2\n1\n0\n3\n4\n", {1, 3, 0, 4}},
      {BANNER "array integer symmetric\n2 2\n1\n2\n3\n", {1, 2, 2, 3}},
      {BANNER "array real skew-symmetric\n2 2\n5\n", {0, -5, 5, 0}},
      {BANNER "array complex hermitian\n2 2\n1 0\n2 1\n3 0\n", {1, 2 - I, 2 + I, 3}},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const char *path = write_text("a.mtx", cases[k].text);
    cr_assert_eq(distance(4, read_values(path, 2, 2), cases[k].expected), 0, "%s", cases[k].text);
    kr_sparse sparse;
    OK(kr_file_sparse(read_file(path, NULL), &sparse));
    assert_applies(context, operator_from(context, &sparse), dense(2, cases[k].expected));
  }
}

CPU_TEST(files, a_malformed_file_is_refused_with_its_line_and_cause) {
  const char *const cases[][2] = {
      {"", "a.mtx:1: the file is empty"},
      {"<html>\n", "a.mtx:1: this is not a Matrix Market file"},
      {BANNER "coordinate quaternion general\n", "a.mtx:1: the banner's field is 'quaternion'"},
      {BANNER "coordinate real\n", "a.mtx:1: the banner's symmetry is missing"},
      {BANNER "array pattern general\n", "a.mtx:1: an array cannot be a pattern"},
      {BANNER "array real general\n% only this\n", "a.mtx:2: the file ends before"},
      {BANNER "array real general\n-2 2\n", "a.mtx:2: the number of rows is '-2'"},
      {BANNER "array real general\n99999999999999999999 2\n", "a.mtx:2: the number of rows, 9"},
      {BANNER "array real symmetric\n2 3\n", "a.mtx:2: the size is 2x3"},
      {BANNER "coordinate real general\n2 2 1099511627776\n", "a.mtx:2: the header claims"},
      {BANNER "coordinate real general\n2 2 2000000000\n1 1 1\n", "a.mtx:3: too few entries"},
      {BANNER "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "a.mtx:4: too many entries"},
      {BANNER "coordinate real general\n2 2 1\n0 1 1\n", "a.mtx:3: the row index is 0"},
      {BANNER "coordinate real general\n2 2 1\n1 3 1\n", "a.mtx:3: the column index is 3"},
      {BANNER "coordinate real general\n2 2 1\n1 1 1,5\n", "a.mtx:3: the value is '1,5'"},
      {BANNER "coordinate real general\n2 2 1\n1 1 \033[2J\n", "a.mtx:3: the value is '?[2J'"},
      {BANNER "coordinate real general\n2 2 1\n1 1 nan\n", "a.mtx:3: the value is 'nan'"},
      {BANNER "coordinate real general\n2 2 1\n1 1 1e999\n", "not finite in double precision"},
      {BANNER "coordinate real general\n2 2 1\n1 1 1 2\n", "a.mtx:3: there is more, '2'"},
      {BANNER "coordinate complex general\n2 2 1\n1 1 1\n",
       "a.mtx:3: the imaginary part is missing"},
      {BANNER "coordinate complex hermitian\n2 2 1\n1 1 1 1\n",
       "a.mtx:3: a Hermitian matrix has a real"},
      {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "a.mtx:3: a skew-symmetric matrix"},
      {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 5\n",
       "a.mtx:4: this entry and that of line 3"},
  };
  kr_file *file = NULL;
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    FAILS(kr_file_read(write_text("a.mtx", cases[k][0]), NULL, &file), KR_INVALID_FILE,
          cases[k][1]);
    cr_assert_null(file);
  }
  FAILS(kr_file_read(path_to("absent.mtx"), NULL, &file), KR_INVALID_FILE, "No such file");
  FAILS(kr_file_read(path_to(""), NULL, &file), KR_INVALID_FILE, "Is a directory");
  FAILS(kr_file_read("/dev/zero", NULL, &file), KR_INVALID_FILE, "the line is longer than");
}

CPU_TEST(files, options_choose_the_precision_and_the_base) {
  /* Just above halfway between two floats: rounding to double first would land on the tie, and go
     down. */
  const char *path =
      write_text("a.mtx", BANNER "coordinate real general\n1 1 1\n0 0 1.00000005960464477626\n");
  kr_array a;
  OK(kr_file_array(read_file(path, "precision=single zero_based=true"), &a));
  cr_assert(a.dtype == KR_F32 && *(float *)a.data == 1 + FLT_EPSILON);
}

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

DEVICE_TEST(files, arrays_survive_a_round_trip_bit_for_bit) {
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

CPU_TEST(files, an_upper_triangle_is_written_as_the_lower) {
  kr_sparse upper = sparse_of(KR_C128, dense(2, NUMBERS(0.1, 2 + 3 * I, 0, 0)));
  upper.symmetry = KR_HERMITIAN;
  upper.one_triangle = 1;
  const char *path = path_to("h.mtx");
  OK(kr_sparse_write(&upper, path, "made up"));
  cr_assert_str_eq(read_text(path),
                   BANNER "coordinate complex hermitian\n% made up\n2 2 2\n1 1 0.1 0\n2 1 2 -3\n");
}

CPU_TEST(files, gzip_that_is_cut_short_is_refused) {
  const kr_sparse a = sparse_of(KR_F64, random_hermitian(KR_F64, 100));
  const char *path = path_to("a.mtx.gz");
  OK(kr_sparse_write(&a, path, NULL));
  struct stat whole;
  stat(path, &whole);
  cr_assert_eq(truncate(path, whole.st_size - 4), 0); /* every entry is there, but not the check */
  kr_file *file = NULL;
  FAILS(kr_file_read(path, NULL, &file), KR_INVALID_FILE, "cut short");
}

CPU_TEST(files, a_failed_write_leaves_the_old_file_and_nothing_else) {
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
