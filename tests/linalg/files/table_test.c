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
  assert_refused(write_text("a.txt", "1 1 5\n2 2 6\n3 3 7\n4 4 8\n"), NULL, "--format triplets");
  kr_file *file = read_file(write_text("a.txt", "1 1 5\n2 2 6\n2 1 7\n3 3 8\n"), NULL);
  FAILS(kr_file_sparse(file, &(kr_sparse){0}), KR_INVALID_FILE,
        "4x3, not square; if it lists entries pass --format triplets");
}

CPU_TEST(table, labels_are_not_data) {
  const char *const cases[][2] = {
      {"\"x\"\n\"1\" 1.5\n\"2\" -2\n\"7\" 8\n", NULL},
      {"\"x\"\n\"north pole\" 1.5\n\"b\" -2\n\"c\" 8\n", NULL},
      {"\"\",\"x\"\n\"a\",1.5\n\"b\",-2\n\"c\",8\n", NULL},
      {"idx,b\n0,1.5\n1,-2\n2,8\n", NULL},
      {"Node;load\n10;1,5\n30;-2\n20;8\n", NULL},
      {",b\nu,1.5\nv,-2\nw,8\n", NULL},
      {"1 1.5\n2 -2\n3 8\n", "row_labels=yes"},
      {"name b\nu 1.5\nv -2\nw 8\n", "row_labels=yes heading=yes"},
      {"0\n1.5\n-2\n8\n", "heading=yes"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_reads(write_text("b.csv", cases[k][0]), cases[k][1], 3, 1, NUMBERS(1.5, -2, 8));
  }
}

CPU_TEST(table, what_may_be_a_label_is_refused_with_the_flag_that_settles_it) {
  const char *const rows[] = {"1 1.5\n2 2.5\n3 3.5\n", "x\n1 1.5\n2 2.5\n3 3.5\n",
                              "cell,b\n1,1.5\n2,2.5\n3,3.5\n"};
  for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
    const char *path = write_text("b.csv", rows[k]);
    assert_refused(path, NULL, "pass --row-labels yes, or no");
    assert_reads(path, "row_labels=no", 3, 2, NUMBERS(1, 1.5, 2, 2.5, 3, 3.5));
  }
  assert_refused(write_text("b.csv", "cell,b\n10,1.5\n20,2.5\n35,3.5\n"), NULL, "--row-labels");

  const char *path = write_text("b.csv", "0,1\n1.5,2\n2.5,3\n");
  assert_refused(path, NULL, "pass --heading yes, or no");
  assert_reads(path, "heading=yes", 2, 2, NUMBERS(1.5, 2, 2.5, 3));
  assert_reads(path, "heading=no", 3, 2, NUMBERS(0, 1, 1.5, 2, 2.5, 3));
  assert_reads(write_text("a.txt", "0 1\n1 0\n"), NULL, 2, 2, NUMBERS(0, 1, 1, 0));
  assert_reads(write_text("a.txt", "1 1\n1 5\n"), NULL, 2, 2, NUMBERS(1, 1, 1, 5));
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
