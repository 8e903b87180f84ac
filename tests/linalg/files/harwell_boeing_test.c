#include "tests/support/files.h"
#include "tests/support/solving.h"

/* A 2x2 matrix with the entries (1,1), (2,1) and (2,2). */
static const char *lower_triangle(const char *type, const char *format, const char *values) {
  return write_text(
      "a.rb", text_of("Title\n 3 1 1 1\n%s    2 2 3 0\n(3I1)  (3I2)  %s\n134\n 1 2 2\n%s", type,
                      format, values));
}

CPU_TEST(harwell_boeing, every_type_is_read) {
  const char *real = " 1.0 2.0 3.0\n";
  const char *pairs = " 1.0 0.0 2.0\n 1.0 3.0 0.0\n";
  const struct {
    const char *type, *format, *values;
    number expected[4];
  } cases[] = {
      {"RUA", "(3F4.1)", real, {1, 0, 2, 3}},
      {"rra", "(3f4.1)", real, {1, 0, 2, 3}},
      {"RSA", "(3F4.1)", real, {1, 2, 2, 3}},
      {"rza", "(3F4.1)", " 0.0 2.0 0.0\n", {0, -2, 2, 0}},
      {"isa", "(3I2)", "-1-2 3\n", {-1, -2, -2, 3}},
      {"psa", "", "", {1, 1, 1, 1}},
      {"CSA", "(3F4.1)", pairs, {1, 2 + I, 2 + I, 3}},
      {"CHA", "(3F4.1)", pairs, {1, 2 - I, 2 + I, 3}},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const char *path = lower_triangle(cases[k].type, cases[k].format, cases[k].values);
    const kr_file_info info = assert_reads(path, NULL, 2, 2, cases[k].expected);
    cr_assert(!info.rhs && !*info.warning && strcmp(info.comment, "Title") == 0);
  }
}

CPU_TEST(harwell_boeing, values_follow_fortrans_rules) {
  const char *const cases[][2] = {
      {"(3E9.2)", "-0.15E+01-0.25E+02 0.30+001\n"},
      {"(1P,2D10.2)", " -1.50D 00 -2.50D 01\r\n  3.00D+00  9.99D+99\r\n"},
      {"(4E10.3)", "-0.150E+01-0.250E 02 0.300E+01\n"},
      {"(1P3F7.1)", "  -15.0 -250.0   30.0"},
      {"(2(1X, 1PES9.2E1))", "  -1.50E+0  -2.50E+1\n   3.00E+0\n"},
      {"(SP,2X,3F5.1)", "   -1.5-25.0 +3.0\n"},
      {"(3E25.16)", "-1.5 -25.0 3.0\n"},
      {"(3G6.2)", "  -150 -2500   300\n"},
  };
  const size_t count = sizeof cases / sizeof *cases;
  for (size_t k = 0; k < count; k++) {
    const char *path = lower_triangle("rua", cases[k][0], cases[k][1]);
    const char *warning = assert_reads(path, NULL, 2, 2, NUMBERS(-1.5, 0, -25, 3)).warning;
    cr_assert_eq(strstr(warning, "no decimal point") != NULL, k == count - 1);
  }
}

static void assert_rhs(const char *type, const char *data, const number *expected) {
  const char *text = text_of(
      "T\n 9 1 1 1 2\nRUA 2 2 2 0\n(3I2) (3I2) (3F4.1) (3F5.1)\n%s\n 1 2 3\n 1 2\n 5.0 6.0\n%s",
      type, data);
  const kr_file_info info =
      assert_reads(write_text("a.rua", text), NULL, 2, 2, NUMBERS(5, 0, 0, 6));
  kr_array b;
  OK(kr_file_array(info.rhs, &b));
  CLOSE(&b, 4, expected, 0);
  cr_assert_str_empty(info.warning);
}

CPU_TEST(harwell_boeing, right_hand_sides_come_with_the_matrix) {
  assert_rhs("F     2 0", "  1.0  2.0  3.0\n  4.0\n", NUMBERS(1, 3, 2, 4));
  assert_rhs("FNX   2", "  1.0  2.0\n  3.0  4.0\n  9.0  9.0  9.0\n  9.0\n", NUMBERS(1, 3, 2, 4));
  assert_rhs("M     2 2", " 1 2 3\n 2 1\n  7.0  8.0\n", NUMBERS(0, 8, 7, 0));
}

CPU_TEST(harwell_boeing, or_in_a_file_of_their_own) {
  const char *full = "T\nrhsrd CASE1    c   2   1   2\n(4F4.1)\n 1.0 2.0 3.0 4.0\n";
  assert_reads(write_text("b.rb", full), NULL, 2, 1, NUMBERS(1 + 2 * I, 3 + 4 * I));
  const char *sparse = "T\nrhsrs CASE 2   r   2   1   1\n(2I2) (2I2) (4F4.1)\n 1 2\n 2\n 3.0\n";
  assert_reads(write_text("b.rb", sparse), NULL, 2, 1, NUMBERS(0, 3));
}

CPU_TEST(harwell_boeing, a_whole_matrix_under_a_symmetric_type_is_read_with_a_warning) {
  for (int above = 2; above <= 3; above++) {
    const char *text =
        text_of("T\n 3 1 1 1\nisa 2 2 2 0\n(3I2) (3I2) (3I2)\n 1 2 3\n 2 1\n 2 %d\n", above);
    const kr_file_info info =
        assert_reads(write_text("a.rb", text), NULL, 2, 2, NUMBERS(0, above, 2, 0));
    cr_assert(strstr(info.warning, above == 2 ? "they agree" : "read as stored"));
  }
}

CPU_TEST(harwell_boeing, a_fault_is_refused_with_its_line) {
  const char *const cases[][4] = {
      {"RSE", "(3F4.1)", "", "a.rb:3: the type 'RSE' is elemental"},
      {"qua", "", "", "a.rb:3: the type 'qua' keeps its values in another file"},
      {"rua", "", "", "a.rb:4: a Fortran format"},
      {"rua", "(3A4)", "", "a.rb:4: the format '(3a4)'"},
      {"rua", "(3F4.1)", " 1.0 2.0\n", "a.rb:7: too few entries"},
      {"rua", "(3F4.1)", " 1.0**** 3.0\n", "a.rb:7: a value is '****'"},
      {"rua", "(3F4.1)", " 1.0     3.0\n", "a.rb:7: a value is missing"},
      {"rua", "(3F4.1)", " 1.0 2.0 3.0 4.0 5.00\n", "a.rb:7: the line does not fit"},
      {"rza", "(3F4.1)", " 1.0 2.0 3.0\n", "a.rb:7: a skew-symmetric matrix has a zero diagonal"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_refused(lower_triangle(cases[k][0], cases[k][1], cases[k][2]), NULL, cases[k][3]);
  }
  const char *header = "T\n 2 1 1 0\npua 2 2 2 0\n(3I2) (3I2)\n";
  assert_refused(write_text("a.rb", text_of("%s 0 1 2\n", header)), NULL,
                 ":5: column pointer 1 is 0");
  assert_refused(write_text("a.rb", text_of("%s 1 2 2\n", header)), NULL,
                 ":5: column pointer 3 is 2");
  assert_refused(write_text("a.rb", text_of("%s 1 2 3\n 1 3\n", header)), NULL,
                 ":6: a row index is 3");
}
