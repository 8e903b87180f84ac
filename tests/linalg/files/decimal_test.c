#include "linalg/files/text/decimal.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/program.h"
#include "tests/support/solving.h"

static void assert_as_strtod(const char *number_text) {
  char text[1200] = "";
  snprintf(text, sizeof text - 8, "%s", number_text);
  kr_decimal d;
  cr_assert_eq(*kr_scan_decimal(text, '.', &d), '\0', "%s", text);
  const double ours[] = {kr_round_decimal(&d, KR_F64), (float)kr_round_decimal(&d, KR_F32)};
  const double theirs[] = {strtod(text, NULL), strtof(text, NULL)};
  for (int k = 0; k < 2; k++) {
    if (ours[k] != theirs[k] || signbit(ours[k]) != signbit(theirs[k])) {
      cr_assert_fail("%s is %a, not %a", text, theirs[k], ours[k]);
    }
  }
}

CPU_TEST(decimal, the_ends_of_the_range_round_as_strtod_does) {
  const char *const cases[] = {"-0",
                               "0e999999999999999999999",
                               "1e-99999999999999999999",
                               "4.9e-324",
                               "2.4703282292062327e-324",
                               "2.4703282292062328e-324",
                               "2.2250738585072011e-308",
                               "1.7976931348623158e308",
                               "1.7976931348623159e308",
                               "3.4028235677973366e38",
                               "7.006492321624086e-46",
                               "9007199254740993",
                               "18446744073709551616",
                               "9999999999999999999",
                               "1e23",
                               "0.000000000000000000000000000001",
                               "100000000000000000000000000000."};
  kr_prepare_decimals();
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_as_strtod(cases[k]);
  }
  assert_as_strtod(text_of("9007199254740993.%01000d", 1));
}

/* A long double holds a tie exactly, and fewer digits of it fall just to one side. */
CPU_TEST(decimal, so_do_numbers_at_and_near_ties) {
  kr_prepare_decimals();
  for (int k = 0; k < 20000; k++) {
    const bool single = k % 2;
    const long double odd =
        single ? (1 << 24) + 2 * random_below(1 << 23) + 1
               : (1LL << 53) + (random_below(1 << 26) << 27) + 2 * random_below(1 << 26) + 1;
    const int exponent = (int)(single ? random_below(280) - 176 : random_below(2100) - 1128);
    char text[1000];
    snprintf(text, sizeof text, "%.*Le", k % 50 < 2 ? 780 : (int)random_below(26),
             ldexpl(odd, exponent));
    assert_as_strtod(text);
  }
}

CPU_TEST(decimal, the_programs_locale_makes_no_difference) {
  const char *definition = write_text(
      "definition",
      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  run_program(
      (const char *[]){"/usr/bin/localedef", "--force", "-i", definition, path_to("commas"), NULL});
  setenv("LOCPATH", path_to(""), 1);
  if (!setlocale(LC_NUMERIC, "commas")) {
    cr_skip_test("this machine cannot make a locale");
  }
  cr_assert_str_eq(text_of("%g", 0.5), "0,5");

  const kr_array values = array_of(NULL, KR_F64, 2, NUMBERS(1234.5, 0x1p-1070));
  const char *path = path_to("x.mtx");
  OK(kr_array_write(&values, path, NULL));
  CONTAINS(read_text(path), "\n1234.5\n7.9");
  assert_reads(path, NULL, 2, 1, NUMBERS(1234.5, 0x1p-1070));
  OK(kr_options_check("rtol=0.5"));
  setlocale(LC_NUMERIC, "C");
}
