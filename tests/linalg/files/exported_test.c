/* Files as other programs write them. tests/python/ has those that SciPy can write. */
#include <endian.h>

#include "tests/support/files.h"

#define A NUMBERS(5, -1, 0, 0, 6, 1.5, 2, 0, 7)
#define B NUMBERS(8, 0, -3)
#define ENTRIES "1 1 5\n1 2 -1\n2 2 6\n2 3 1.5\n3 1 2\n3 3 7\n"
#define FROM_ZERO "0 0 5\n0 1 -1\n1 1 6\n1 2 1.5\n2 0 2\n2 2 7\n"
#define GENERAL BANNER "coordinate real general\n"
#define OCTAVE_A \
  "# name: A\n# type: sparse matrix\n# nnz: 6\n# rows: 3\n# columns: 3\n" ENTRIES "\n\n"
#define OCTAVE(name, values) \
  "# name: " name "\n# type: matrix\n# rows: 3\n# columns: 1\n" values "\n\n"

static void assert_holds_b(kr_file *rhs) {
  kr_array b;
  cr_assert(rhs);
  OK(kr_file_array(rhs, &b));
  cr_assert(b.shape[0] == 3 && b.shape[1] == 1);
  cr_assert_arr_eq(b.data, ((double[]){8, 0, -3}), 3 * sizeof(double));
}

CPU_TEST(exported, b_may_follow_the_matrix) {
  const char *const cases[] = {
      GENERAL "%%AMGX rhs\n3 3 6\n" ENTRIES "3\n8\n0\n-3\n",
      GENERAL "%%NVAMG 1 1 sorted base0 rhs solution\n3 3 6\n" FROM_ZERO
              "3\n8\n0\n-3\n3\n1\n1\n1\n",
      GENERAL "3 3 6 1 0\n" ENTRIES "1 8\n2 0\n3 -3\n",
      GENERAL "3 3 6 1 1\n" ENTRIES "1 8\n2 0\n3 -3\n1 1\n2 1\n3 1\n",
      "# Created by Octave\n" OCTAVE("x", " 1\n 1\n 1\n") OCTAVE_A
      "# name: s\n# type: string\n# elements: 1\n# length: 3\n1 2\n" OCTAVE("b", " 8\n 0\n -3\n"),
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_holds_b(assert_reads(write_text("a", cases[k]), NULL, 3, 3, A).rhs);
  }
  assert_refused(write_text("a", GENERAL "%%AMGX rhs\n3 3 6\n" ENTRIES), NULL,
                 "ends before the vector");
  assert_refused(write_text("a", GENERAL "%%AMGX diagonal\n3 3 6\n" ENTRIES), NULL, "'diagonal'");
  assert_refused(write_text("a", GENERAL "%%AMGX 2 2\n3 3 6\n" ENTRIES), NULL, "is '2'");
}

CPU_TEST(exported, vectors_have_many_headers) {
  const char *const cases[] = {
      "%%MatrixMarket vector coordinate real general\n3\n1 8\n2 0\n3 -3\n",
      "# name: v\n# type: sparse matrix\n# nnz: 2\n# rows: 3\n# columns: 1\n1 1 8\n3 1 -3\n",
      "# name: v\n# type: int32 matrix\n# ndims: 2\n 3 1\n  8\n  0\n  -3\n",
      "0 2\n0 8.0e+00\n1 0.0e+00\n2 -3.0e+00\n",
      "1 3\n1 8.0e+00\n2 0.0e+00\n3 -3.0e+00\n",
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_reads(write_text("b.IJ.00000", cases[k]), NULL, 3, 1, B);
  }
}

CPU_TEST(exported, octaves_full_matrices_go_along_the_rows) {
#define SIZES "\n# rows: 2\n# columns: 2\n"
  assert_reads(
      write_text("a", "# name: Z\n# type: complex matrix" SIZES " (1,2) (3,0)\n (0,-1) (4.5,5)\n"),
      NULL, 2, 2, NUMBERS(1 + 2 * I, 3, -I, 4.5 + 5 * I));
  assert_reads(write_text("a", "# name: D\n# type: diagonal matrix" SIZES "2\n3\n"), NULL, 2, 2,
               NUMBERS(2, 0, 0, 3));
  assert_refused(write_text("a", "# name: A\n# type: matrix" SIZES " 1 2\n"), NULL,
                 "after 1 of 2 rows");
  assert_refused(write_text("a", "# name: A\n# type: matrix" SIZES " 1 2\n 3 4\n 5 6\n"), NULL,
                 ":7: A has more");
}

CPU_TEST(exported, only_a_usual_name_or_a_flag_chooses_among_variables) {
  const char *path =
      write_text("a", OCTAVE_A OCTAVE("load", " 8\n 0\n -3\n") OCTAVE("x", " 1\n 1\n 1\n"));
  const kr_file_info unchosen = assert_reads(path, NULL, 3, 3, A);
  cr_assert(!unchosen.rhs && strstr(unchosen.warning, "load, x, which only --rhs-variable"));
  assert_holds_b(assert_reads(path, "rhs_variable=load", 3, 3, A).rhs);
  assert_reads(path, "variable=load", 3, 1, B);
  assert_refused(path, "role=rhs", "name one with --rhs-variable");
  assert_refused(path, "role=mass", "name one with --mass-variable");
  assert_refused(path, "variable=K", "no matrix or vector named 'K', only A, load, x");
  assert_refused(write_text("a", OCTAVE_A OCTAVE_A), NULL, "it holds A, A");
}

CPU_TEST(exported, a_workspaces_parameters_neither_pass_for_b_nor_spoil_the_file) {
#define SCALAR(name, value) "# name: " name "\n# type: scalar\n" value "\n\n\n"
  const char *path =
      write_text("a", SCALAR("f", "50") SCALAR("tol", "Inf") OCTAVE("y", " 1\n NaN\n 1\n")
                          OCTAVE_A OCTAVE("B", " 8\n 0\n -3\n"));
  assert_holds_b(assert_reads(path, NULL, 3, 3, A).rhs);
  assert_refused(path, "rhs_variable=y", "y has a NaN or an infinity");
  assert_reads(
      write_text("a", SCALAR("K", "5") "# name: S\n# type: diagonal matrix" SIZES "2\n3\n"), NULL,
      2, 2, NUMBERS(2, 0, 0, 3));
}

CPU_TEST(exported, hypre_has_a_part_for_each_rank) {
  const char *first = write_text("A.00000", "0 1 0 1\n0 0 5\n0 1 -1\n1 1 6\n1 2 1.5\n");
  assert_refused(first, NULL, "all must lie beside the first");
  write_text("A.00001", "2 1 2 1\n");
  const char *last = write_text("A.00002", "2 2 2 2\n2 0 2\n2 2 7\n");
  assert_reads(first, NULL, 3, 3, A);
  assert_refused(last, NULL, "name the first part");
  write_text("A.00003", "2 2 2 2\n2 2 1\n");
  assert_refused(first, NULL, "left from a run with more ranks");
}

CPU_TEST(exported, triplets_are_read_when_asked_for) {
  assert_reads(write_text("a", ENTRIES), "format=triplets", 3, 3, A);
  assert_reads(write_text("a", "row,col,value\n" FROM_ZERO), "format=triplets zero_based=true", 3,
               3, A);
  cr_assert(*assert_reads(write_text("a", "3 3 6\n" ENTRIES), "format=triplets", 3, 3, A).warning);
  assert_refused(write_text("a", "3 3 7\n" ENTRIES), "format=triplets", "7 entries, but 6 follow");
  assert_reads(write_text("a", "2 2 4\n2 1 1\n1 1 3\n"), "format=triplets heading=no", 2, 2,
               NUMBERS(3, 0, 1, 4));
  assert_reads(write_text("a", "1 1 1 2\n2 2 0 0\n"), "format=triplets", 2, 2,
               NUMBERS(1 + 2 * I, 0, 0, 0));
  assert_refused(write_text("a", FROM_ZERO), "format=triplets",
                 ":1: an index is 0; pass --zero-based");
  assert_refused(write_text("a", "1 1 5\n2 2 6 7\n"), "format=triplets", ":2: there is more");
}

typedef struct bytes {
  char data[512];
  size_t count;
} bytes;

static void put(bytes *b, size_t size, bool is_real, int count, const double *values) {
  for (int k = 0; k < count; k++, b->count += size) {
    const union {
      double wide;
      uint64_t bits;
    } real = {values[k]};
    const union {
      float narrow;
      uint32_t bits;
    } single = {(float)values[k]};
    const uint64_t bits = !is_real    ? (uint64_t)(int64_t)values[k]
                          : size == 8 ? real.bits
                                      : single.bits;
    memcpy(b->data + b->count, &(uint64_t){htobe64(bits << (64 - 8 * size))}, size);
  }
}

static bytes petsc_system(size_t integer, size_t real) {
  bytes b = {0};
  put(&b, integer, false, 13, (double[]){1211216, 3, 3, 6, 2, 2, 2, 0, 1, 1, 2, 0, 2});
  put(&b, real, true, 6, (double[]){5, -1, 6, 1.5, 2, 7});
  put(&b, integer, false, 2, (double[]){1211214, 3});
  put(&b, real, true, 3, (double[]){8, 0, -3});
  return b;
}

CPU_TEST(exported, petscs_widths_are_found_from_the_file) {
  for (int k = 0; k < 4; k++) {
    const bytes b = petsc_system(k % 2 ? 8 : 4, k / 2 ? 4 : 8);
    const char *path = write_bytes("a", b.data, b.count);
    assert_holds_b(assert_reads(path, NULL, 3, 3, A).rhs);
    assert_reads(path, "role=rhs", 3, 1, B);
    assert_refused(write_bytes("a", b.data, b.count - 1), NULL, "cut short");
  }
  bytes full = {0};
  put(&full, 4, false, 4, (double[]){1211216, 1, 2, -1});
  put(&full, 8, true, 4, (double[]){1, 2, 3, 4});
  assert_reads(write_bytes("a", full.data, full.count), NULL, 1, 2, NUMBERS(1 + 2 * I, 3 + 4 * I));
}

CPU_TEST(exported, petscs_complex_numbers_in_single_precision_are_not_taken_for_doubles) {
  enum { N = 12 };
  double parts[2 * N];
  number doubles[N];
  for (int k = 0; k < 2 * N; k++) {
    parts[k] = sin(k + 1.0);
    doubles[k % N] = parts[k % N];
  }
  bytes files[2] = {0};
  for (int k = 0; k < 2; k++) {
    put(&files[k], 4, false, 2, (double[]){1211214, N});
    put(&files[k], k ? 4 : 8, true, k ? 2 * N : N, parts);
  }
  assert_reads(write_bytes("a", files[0].data, files[0].count), "role=rhs", N, 1, doubles);
  assert_refused(write_bytes("a", files[1].data, files[1].count), "role=rhs", "single precision");
}

CPU_TEST(exported, other_formats_are_refused_by_name) {
  const char *const cases[][2] = {
      {"Mat Object: 1 MPI process\n  type: seqaij\nrow 0: (0, 5.)\n", "PETSc's ASCII"},
      {"%Mat Object: 1 MPI process\nzzz = [\n1 1 5\n];\n", "script from PETSc"},
      {"#  HashMatrix Matrix (COO) 0x55\n1 1 1 0 0 3 3\n0 0 1\n", "FreeFEM"},
      {"# Sparse Matrix (Morse)\n1 1 0 1\n1 1 1\n", "FreeFEM"},
      {"1,1, 1,1,  1.0e+36\n", "Abaqus"},
      {"\211HDF\r\n", "HDF5"},
      {"\200\4\225", "pickle"}};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    assert_refused(write_text("a", cases[k][0]), NULL, cases[k][1]);
  }
}

CPU_TEST(exported, a_suffix_is_never_given_to_another_format) {
  const kr_array x = kr_array_vector(NULL, (double[]){8, 0, -3}, KR_F64, 3);
  const char *const names[] = {"x.mat", "x.NPZ", "x.csv", "x.petsc.gz", "x.rua"};
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
    FAILS(kr_path_check_format(path_to(names[k]), false), KR_INVALID_ARGUMENT, "writes only");
    FAILS(kr_array_write(&x, path_to(names[k]), NULL), KR_INVALID_ARGUMENT, "writes only");
  }
  FAILS(kr_path_check_format(path_to("a.npy"), true), KR_INVALID_ARGUMENT, "sparse");
  OK(kr_array_write(&x, path_to("x.npy.gz"), NULL));
  assert_reads(path_to("x.npy.gz"), NULL, 3, 1, B);
}
