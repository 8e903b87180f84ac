#include "tests/support/files.h"
#include "tests/support/matrices.h"

CPU_TEST(table, a_column_is_read_however_it_was_saved) {
  const char *const cases[] = {
      "1.5\n-2\n8\n",
      "load\r\n1.5\r\n-2\r\n8",
      "# by savetxt\n1.5e+00\n\n-2.0e+00\n8.0e+00\n",
      "Run 3\n\"load, kN\"\n1,5\n-2,0\n8,0\n",
      "1,5\n-2\n8\n",
      "\"1,5\"\n\"-2,0\"\n\"8,0\"\n",
      "1.5;;\n-2;;\n8;;\n;;\n",
      "\tb\n0\t1.5\n1\t-2\n2\t8\n",
      "\tb\n\t1.5\n\t-2\n\t8\n",
      ",0\n0,1.5\n1,-2\n2,8\n",
      "\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n\"3\",8\n",
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_reads(write_text("b.csv", cases[k]), NULL, 3, 1, NUMBERS(1.5, -2, 8));
  }
}

CPU_TEST(table, its_lines_are_rows) {
  const char *const cases[] = {"1 2\n-3 4\n", "a,b\n1,2\n-3,4\n", "1,2\n-3.0,4\n",
                               "1,0;2\n-3;4,0\n", "1,0\t2,0\n-3,0\t4,0\n"};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const char *path = write_text("a.csv", cases[k]);
    assert_reads(path, NULL, 2, 2, NUMBERS(1, 2, -3, 4));
    kr_sparse sparse;
    OK(kr_file_sparse(read_file(path, NULL), &sparse));
    assert_applies(context, operator_from(context, &sparse), dense(2, NUMBERS(1, 2, -3, 4)));
  }
}

CPU_TEST(table, what_is_in_doubt_is_named) {
  const char *pairs = write_text("b.csv", "1,5\n2,25\n");
  assert_refused(pairs, NULL, "b.csv:1: '1,5' may be one number with a decimal comma, or two");
  assert_reads(pairs, "decimal=comma", 2, 1, NUMBERS(1.5, 2.25));
  assert_reads(pairs, "decimal=point", 2, 2, NUMBERS(1, 5, 2, 25));

  const char *const cases[][2] = {
      {"500\n1,250\n", ":2: a comma before three digits"},
      {"\"1,250.5\"\n\"2,250.5\"\n", ":1: a value is '1,250.5'"},
      {"1 2\n3\n", ":2: this row has 1 numbers, but the first has 2"},
      {"1,,3\n", ":1: a value is missing"},
      {"1,2.5\n,3.5\n", ":2: a value is missing"},
      {"nan\n1\n", ":1: a value is 'nan'"},
      {"1\nN/A\n", ":2: a value is 'N/A'"},
      {"(14.0,1.0)\n(-2.0,0.5)\n", ":1: parentheses may mark a complex or a negative number"},
      {"14\n(2)\n", ":2: parentheses may mark"},
      {BANNER "array real general\n2 1\n14\n(2)\n", ":4: the value is in parentheses"},
      {"4\t\t1\n1\t3\t\n", ":2: a value may be missing"},
      {"4\t1\n\t3\t2\n", ":2: a value may be missing"},
      {"\xe2\x88\x92"
       "14\n2\n",
       ":1: a value is"},
      {"$14\n2\n", ":1: a value is '$14'"},
      {"1+2i\n2\n", ":1: a value is '1+2i'"},
      {"NA,1.5\n3,4.5\n", ":1: a value is 'NA"},
      {"1\n#DIV/0!\n3\n", ":2: a value is '#DIV/0!'"},
      {"1.5,#N/A\n2.5,#N/A\n", ":1: a value is '#N/A'"},
      {"1\n\"\"\n3\n", ":2: this row has 0 numbers"},
      {"u;v\n8;2,5\n1.014;3\n", ":3: with decimal commas, a point before three digits"},
      {"b\n1,014.5\n2,345.5\n", ":2: the comma of '1,014.5' may group thousands"},
      {"#MatrixMarket matrix coordinate real general\n3 3 2\n1 1 3\n2 2 4\n", ":1: the banner"},
      {"title\nMatrixMarket matrix coordinate real general\n2 2 1\n1 1 3\n", ":2: the banner"},
      {"% nothing\n", "the file is empty"},
      {"some words\n", ":1: this is not a Matrix Market file"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_refused(write_text("b.csv", cases[k][0]), NULL, cases[k][1]);
  }
}

CPU_TEST(table, a_list_of_entries_does_not_pass_for_a_matrix) {
  const char *path = write_text("a.txt", "1 1 5\n2 2 6\n3 3 7\n4 4 8\n");
  kr_file *file = read_file(path, NULL);
  kr_file_info info;
  OK(kr_file_describe(file, &info));
  cr_assert(strstr(info.warning, "a.txt: its first column counts the rows"));
  FAILS(kr_file_sparse(file, &(kr_sparse){0}), KR_INVALID_FILE, "as a table it is 4x3, not square");
}

CPU_TEST(table, a_heading_that_has_numbers_gives_a_warning) {
  const char *path = write_text("a.csv", "oops,1.5\n3,4.5\n");
  cr_assert(strstr(assert_reads(path, NULL, 1, 2, NUMBERS(3, 4.5)).warning, "taken as a heading"));
}

CPU_TEST(table, entries_that_add_up_to_an_infinity_make_no_array) {
  const char *text = BANNER "coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n";
  kr_file *file = read_file(write_text("a.mtx", text), NULL);
  FAILS(kr_file_array(file, &(kr_array){0}), KR_INVALID_FILE, "add up to an infinity");
}
