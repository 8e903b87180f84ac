#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/files.h"
#include "tests/support/solving.h"

CPU_TEST(matrix_market, every_form_field_and_symmetry_is_read) {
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

CPU_TEST(matrix_market, a_malformed_file_is_refused_with_its_line_and_cause) {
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

CPU_TEST(matrix_market, options_choose_the_precision_and_the_base) {
  /* Just above halfway between two floats: rounding to double first would land on the tie, and go
     down. */
  const char *path =
      write_text("a.mtx", BANNER "coordinate real general\n1 1 1\n0 0 1.00000005960464477626\n");
  kr_array a;
  OK(kr_file_array(read_file(path, "precision=single zero_based=true"), &a));
  cr_assert(a.dtype == KR_F32 && *(float *)a.data == 1 + FLT_EPSILON);
}

#define SYMMETRIC BANNER "coordinate real symmetric\n"
#define T_SIZES "3 3 5\n"
#define T_REST "2 1 1\n2 2 3\n3 2 1\n3 3 2\n"
#define T_ENTRIES "1 1 4\n" T_REST

static const number t[] = {4, 1, 0, 1, 3, 1, 0, 1, 2};

CPU_TEST(matrix_market, the_way_that_it_was_saved_makes_no_difference) {
  const char *const cases[] = {
      "\xef\xbb\xbf" SYMMETRIC T_SIZES T_ENTRIES,
      "Run 12\n2024 1 5\n\n" SYMMETRIC T_SIZES T_ENTRIES,
      "% a licence\n\n" SYMMETRIC T_SIZES T_ENTRIES "\x1a",
      "  %matrixmarket MATRIX Coordinate DOUBLE Hermitian\n" T_SIZES T_ENTRIES,
      BANNER "coordinate real symmetric\r% old\r3 3 5\r1 1 4\r2 1 1\r2 2 3\r3 2 1\r3 3 2\r",
      BANNER
      "coordinate real symmetric,,\r\n3,3,5,\r\n1,1,4\r\n2, 1, "
      "1\n,,\n2;2;3\n\"3\",\"2\",\"1\"\n3,3,2.0",
      SYMMETRIC "3.0 3.0 5e0\n1.000e+00 1.000e+00 4.000e+00\n" T_REST,
      SYMMETRIC T_SIZES "1 1 0.4D+01\n2 1 0.1+001\n2 2 30.0-01\n3 2 +1.\n3 3 .2q1\n",
      SYMMETRIC T_SIZES "1 1 0x1p2 % exact\n# so are these\n" T_REST,
      SYMMETRIC T_SIZES "1 1 4,0\n2 1 1,000\n2;2;3,0\n3,0 2,0 0,1E+01\n3 3 2\n",
      BANNER "coordinate complex hermitian\n" T_SIZES
             "1 1 (4,0)\n2 1 (1.0, 0.0)\n2 2 3,0 0,0\n3,2,1,0\n3 3 2.0,0.0\n",
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const char *warning = assert_reads(write_text("a \n\xff.gz", cases[k]), NULL, 3, 3, t).warning;
    const bool may_be_cut = isdigit(cases[k][strlen(cases[k]) - 1]);
    cr_assert(may_be_cut ? strstr(warning, "last number may have been cut") != NULL : !*warning,
              "%s", warning);
  }
}

CPU_TEST(matrix_market, utf16_is_read_in_either_byte_order) {
  const char *text = SYMMETRIC "% \xe9\n" T_SIZES T_ENTRIES;
  for (size_t low = 0; low < 2; low++) {
    char *wide = scratch(2 * strlen(text) + 2, 1);
    memcpy(wide, low ? "\xfe\xff" : "\xff\xfe", 3);
    for (size_t k = 0; text[k]; k++) {
      wide[2 + 2 * k + low] = text[k];
    }
    assert_reads(write_bytes("a.mtx", wide, 2 * strlen(text) + 2), NULL, 3, 3, t);
  }
}

CPU_TEST(matrix_market, utf16_may_split_a_character_between_blocks_but_must_be_well_formed) {
  enum { UNITS = 1 << 16 };
  const char *text = "\n" SYMMETRIC T_SIZES T_ENTRIES;
  uint16_t *units = scratch(UNITS + strlen(text), sizeof *units);
  memcpy(units, (uint16_t[]){0xfeff, '%', 0xe9}, 3 * sizeof *units);
  size_t count = 3;
  for (; count < UNITS - 1; count++) {
    units[count] = count % 2 ? 0xd83d : 0xde00; /* U+1F600, whose pairs straddle even offsets */
  }
  while (*text) {
    units[count++] = (uint16_t)*text++;
  }
  const char *bytes = (const char *)units;
  const char *comment = assert_reads(write_bytes("a", bytes, 2 * count), NULL, 3, 3, t).comment;
  cr_assert_arr_eq(comment, "\xc3\xa9\xf0\x9f\x98\x80", 6);

  kr_file *file = NULL;
  FAILS(kr_file_read(write_bytes("b", bytes, 2 * count - 1), NULL, &file), KR_INVALID_FILE,
        "UTF-16 text is cut short");
  units[4] = 'x';
  FAILS(kr_file_read(write_bytes("c", bytes, 2 * count), NULL, &file), KR_INVALID_FILE,
        "UTF-16 text is malformed");
}

CPU_TEST(matrix_market, a_vector_has_many_forms) {
  const char *const cases[] = {
      "%%MatrixMarket vector array real general\n3\n6\n0\n8\n",
      "%%MatrixMarket vector coordinate integer general\n3 3\n3 5\n1 6\n3 3\n",
      BANNER "array real general\n3 1\n  6.0  0.0\n  8.0\n",
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_reads(write_text("b.mtx", cases[k]), NULL, 3, 1, NUMBERS(6, 0, 8));
  }
}

CPU_TEST(matrix_market, what_has_two_readings_is_refused) {
  const char *const cases[][2] = {
      {SYMMETRIC T_SIZES "1 1 4,000\n" T_REST, ":3: a comma before three digits"},
      {SYMMETRIC "2 2 3\n1 1 0,5\n2 1 1,250\n2 2 0.5\n", ":4: a comma before three digits"},
      {SYMMETRIC T_SIZES "1 1 1,234.5\n" T_REST, ":3: there is more, '234.5'"},
      {SYMMETRIC T_SIZES "1,1,4,5\n" T_REST, "decimal comma"},
      {SYMMETRIC T_SIZES "1,,1,4\n" T_REST, ":3: the column index is missing"},
      {BANNER "coordinate complex general\n1 1 1\n1 1 4,5\n", ":3: '4,5' may be one number"},
      {BANNER "array real general\n2 2\n1 2\n3 4\n", ":3: there is more, '2'"},
      {BANNER "coordinate real general\n2000000 1 1\n1.23457e+06 1 1\n", "may have been rounded"},
      {SYMMETRIC T_SIZES "1.5 1 4\n" T_REST, ":3: the row index is '1.5'"},
      {SYMMETRIC T_SIZES "1 1 4.0-1\n" T_REST, ":3: the value is '4.0-1'"},
      {SYMMETRIC T_SIZES "1 1 *****\n" T_REST, "overflows the width"},
      {SYMMETRIC "3 3 6\n% note\n" T_ENTRIES "1 2 1\n", ":7: the triangles disagree"},
      {"%%Matrix Market matrix array real general\n1 1\n1 1\n", ":1: the banner must begin"},
      {"%%MatrixMarket vector array real symmetric\n", ":1: a vector cannot have a symmetry"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_refused(write_text("a.mtx", cases[k][0]), NULL, cases[k][1]);
  }
}

CPU_TEST(matrix_market, an_option_settles_a_comma) {
  const char *real = write_text("a.mtx", BANNER "coordinate real general\n1 1 1\n1 1 1,250\n");
  assert_reads(real, "decimal=comma", 1, 1, NUMBERS(1.25));
  const char *pair = write_text("z.mtx", BANNER "coordinate complex general\n1 1 1\n1 1 4,5\n");
  assert_reads(pair, "decimal=point", 1, 1, NUMBERS(4 + 5 * I));
}

CPU_TEST(matrix_market, both_triangles_are_taken_once_with_a_warning) {
  const struct {
    const char *text, *warning;
    number expected[9];
  } cases[] = {
      {SYMMETRIC "3 3 8\n1 2 0.25\n" T_ENTRIES "2 3 1\n1 2 0.75\n",
       "both triangles; they agree",
       {4, 1, 0, 1, 3, 1, 0, 1, 2}},
      {BANNER "coordinate complex hermitian\n3 3 2\n2 1 1 2\n1 2 1 -2\n",
       "they agree",
       {0, 1 - 2 * I, 0, 1 + 2 * I}},
      {BANNER "coordinate real skew-symmetric\n3 3 2\n2 1 1\n1 2 -1\n",
       "they agree",
       {0, -1, 0, 1}},
      {BANNER "coordinate complex hermitian\n3 3 2\n2 1 0 1\n2 3 0 2\n",
       "parts of both",
       {0, -I, 0, I, 0, 2 * I, 0, -2 * I}},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const char *path = write_text("a.mtx", cases[k].text);
    cr_assert(strstr(assert_reads(path, NULL, 3, 3, cases[k].expected).warning, cases[k].warning));
  }
}

/* It spans several windows. Entry k is k / 4, on line 3 + k + k / 1000; `last` ends the file. */
enum { LONG = 700000 };

static const char *write_long(const char *line_end, int promised, const char *last) {
  const char *path = path_to("long.mtx");
  FILE *file = fopen(path, "w");
  fprintf(file, "%scoordinate real symmetric%s%d %d %d%s", BANNER, line_end, LONG + 1, LONG + 1,
          promised, line_end);
  for (int k = 0; k < LONG; k++) {
    fprintf(file, "%d %d %d.%02d%s%s", k + 2, k + 1, k / 4, k % 4 * 25, line_end,
            k % 1000 == 999 ? line_end : "");
  }
  cr_assert(fputs(last, file) >= 0 && fclose(file) == 0);
  return path;
}

CPU_TEST(matrix_market, threads_keep_the_order_of_a_long_file) {
  const char *path = write_long("\r", LONG, "");
  for (int threads = 1; threads <= 5; threads += 4) {
    kr_sparse a;
    OK(kr_file_sparse(read_file(path, text_of("threads=%d", threads)), &a));
    int64_t right = 0;
    for (int k = 0; k < a.values.shape[0]; k++) {
      right += ((int32_t *)a.row_index.data)[k] == k + 1 && ((int32_t *)a.col_index.data)[k] == k &&
               ((double *)a.values.data)[k] == k / 4.0;
    }
    cr_assert(right == LONG && a.values.shape[0] == LONG);
  }
}

CPU_TEST(matrix_market, and_its_line_numbers) {
  assert_refused(write_long("\r\n", LONG + 1, "1 1 x"), "threads=3", ":700703: the value is 'x'");
  assert_refused(write_long("\r", 600000, "1 1 x"), "threads=3", ":600603: too many entries");
  assert_refused(write_long("\n", LONG + 1, "1 1 1,234"), "threads=3", ":700703: a comma before");
  assert_refused(write_long("\n", LONG + 1, "500001 500002 7"), "threads=3",
                 ":700703: this entry and that of line 500503");
}

CPU_TEST(matrix_market, a_comment_may_be_longer_than_any_other_line) {
  const size_t length = 70 << 20;
  char *comment = memset(scratch(length, 1), '7', length);
  const char *path = path_to("a.mtx");
  FILE *file = fopen(path, "w");
  fprintf(file, "%s%%%s\r3 3 5\r1 1 4\n %% %.9000000s\r\n%s", SYMMETRIC, comment, comment, T_REST);
  fclose(file);
  cr_assert_eq(strlen(assert_reads(path, NULL, 3, 3, t).comment), 65536);
}
