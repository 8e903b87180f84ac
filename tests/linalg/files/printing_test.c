
#include <stdio.h>
#include <stdlib.h>

#include "linalg/files/text/decimal.h"
#include "tests/support/numbers.h"

static void assert_as_printf(double value, kr_dtype dtype) {
  const bool single = dtype == KR_F32;
  value = single ? (float)value : value;
  char theirs[64];
  snprintf(theirs, sizeof theirs, "%.*g", single ? 6 : 15, value);
  if ((single ? strtof(theirs, NULL) : strtod(theirs, NULL)) != value) {
    snprintf(theirs, sizeof theirs, "%.*g", single ? 9 : 17, value);
  }
  char ours[64];
  *kr_print_real(ours, value, dtype) = '\0';
  if (strcmp(ours, theirs) != 0) {
    cr_assert_fail("%a is %s, not %s", value, theirs, ours);
  }
}

static void assert_with_neighbours(double value) {
  kr_prepare_decimals();
  const double values[] = {value, -value, nextafter(value, 0), nextafter(value, INFINITY)};
  for (int k = 0; k < 4; k++) {
    assert_as_printf(values[k], KR_F64);
    assert_as_printf(values[k], KR_F32);
  }
}

Test(printing, powers_ties_and_the_ends_of_the_range_print_as_printf_does) {
  const double cases[] = {0,        0.1,      1.5,       123456.5,         1234567.5, 1e15 + 0.5,
                          999999.5, INFINITY, NAN,       0x1p53 + 2,       1e-4,      9.99995e-5,
                          0x1p-25,  1e17,     0.3 - 0.1, 999999999999999.5};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_with_neighbours(cases[k]);
  }
  for (int k = -1074; k <= 1024; k++) {
    assert_with_neighbours(ldexp(1, k));
    assert_with_neighbours(pow(10, k % 324));
  }
}

Test(printing, random_numbers_print_as_printf_does) {
  for (int k = 0; k < 20000; k++) {
    const double digits = (double)(random_below(1 << 26) << 27 | random_below(1 << 27));
    assert_with_neighbours(ldexp(digits, (int)random_below(2000) - 1050));
    assert_with_neighbours(ldexp(digits, (int)random_below(100) - 80));
    assert_with_neighbours((double)random_below(1000000) / pow(10, (double)random_below(12)));
  }
}

Test(printing, whole_numbers_print_in_full) {
  char text[64];
  *kr_print_whole(kr_print_whole(kr_print_whole(text, 0), 907), UINT64_MAX) = '\0';
  cr_assert_str_eq(text, "090718446744073709551615");
}
