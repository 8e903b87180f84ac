#include <signal.h>
#include <stdlib.h>

#include "tests/support/program.h"

/* Its eigenvalues are 3 and 3 +- sqrt(3). */
static const char *file_t(void) {
  return write_text("t.mtx", BANNER "array real symmetric\n3 3\n4\n1\n0\n3\n1\n2\n");
}

static void assert_values(const outcome *o, int count, const number *expected, double tolerance) {
  EXITS(*o, 0);
  CONTAINS(o->out, "\"eigenvalues\": [");
  char *cursor = strchr(o->out, '[');
  for (int k = 0; k < count; k++) {
    const double value = strtod(cursor + 1, &cursor);
    cr_assert_float_eq(value, creal(expected[k]), tolerance, "%s", o->out);
  }
  cr_assert_eq(*cursor, ']');
}

REAL_DEVICE_TEST(eigs, it_gives_ascending_values_from_either_end_or_inside) {
  const char *const which[] = {"lowest", "highest", "nearest"};
  const number all[] = {3 - sqrt(3), 3, 3 + sqrt(3)};
  for (int k = 0; k < 6; k++) {
    const outcome o =
        KRAIT("eigs", file_t(), "--count", "2", "--which", which[k / 2], "--target", "4", "--json",
              "--precision", k % 2 ? "single" : "double", "--device", kr_context_device(context));
    assert_values(&o, 2, all + (k > 1), k % 2 ? 1e-5 : 1e-12);
    CONTAINS(o.out, "{\"status\": \"converged\"");
    cr_assert_str_empty(o.err);
  }
}

/* For B = [[2, i], [-i, 2]] and A = I, the lowest pair is 1/3 and (i, 1) / sqrt(6). */
Test(eigs, it_writes_vectors_for_a_real_matrix_with_a_complex_mass) {
  const char *a = write_text("a.txt", "1 0\n0 1\n");
  const char *mass = write_text("b.mtx", BANNER "array complex hermitian\n2 2\n2 0\n0 -1\n2 0\n");
  const outcome o = KRAIT("eigs", a, "--mass", mass, "-o", path_to("v.mtx"));
  EXITS(o, 0);
  CONTAINS(o.out, "Found 2 eigenvalues");
  CONTAINS(o.out, "3.3333333333");
  const number *v = read_values(path_to("v.mtx"), 2, 2);
  cr_assert(cabs(v[0] / v[2] - I) < 1e-8 && fabs(cabs(v[0]) - 1 / sqrt(6)) < 1e-8);
}

Test(eigs, falling_short_exits_with_1_and_keeps_the_best_pairs) {
  const char *a = path_to("a.mtx");
  KRAIT("gallery", "laplacian", "60x60", "-o", a);
  outcome o = KRAIT("eigs", a, "--max-iterations", "10", "--json", "-o", path_to("v.mtx"));
  EXITS(o, 1);
  CONTAINS(o.out, "max_iterations");
  cr_assert_float_eq(norm_of(3600L * 6, read_values(path_to("v.mtx"), 3600, 6)), sqrt(6), 1e-6);

  KRAIT("gallery", "laplacian", "100000", "-o", a);
  o = run_until_signal((const char *[]){"cli/krait", "eigs", a, "--method", "lobpcg", NULL},
                       SIGINT);
  EXITS(o, 1);
  CONTAINS(o.out, "Not solved");
}

Test(eigs, bad_input_exits_with_2_and_names_the_cause) {
  const char *t = file_t();
  const char *lopsided = write_text("l.txt", "1 2\n3 4\n");
  const char *const cases[][4] = {
      {t, "--count", "4", "only 3 rows"},
      {t, "--count", "1.5", "a whole number"},
      {t, "--which", "smallest", "lowest"},
      {t, "--targte", "1", "did you mean '--target'"},
      {t, "--mass", lopsided, "l.txt: it"},
      {t, "-o", t, "t.mtx"},
      {lopsided, "--count", "1", "Hermitian"},
      {write_text("w.txt", "1 2 3\n4 5 6\n"), "--count", "1", "square"}};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const outcome o = KRAIT("eigs", cases[k][0], cases[k][1], cases[k][2]);
    EXITS(o, 2);
    CONTAINS(o.err, cases[k][3]);
  }
}
