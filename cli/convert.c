/* krait convert */
#include <math.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/text.h"
#include "cli/vectors.h"

enum { OUTPUT, RHS, RHS_VARIABLE, READING };

static kr_status check_sums(const kr_array *values) {
  for (int64_t k = 0; k < values->shape[0]; k++) {
    const double complex sum = element(values, k);
    REQUIRE(isfinite(creal(sum)) && isfinite(cimag(sum)),
            "entries in one place add up to an infinity");
  }
  return KR_OK;
}

/* Making an operator sorts the entries and sums duplicates. It is declared general, so that a
   stored triangle is not expanded. */
static kr_status write_entries(kr_file *file, const char *path, const char *comment) {
  kr_sparse given;
  TRY(kr_file_sparse(file, &given));
  kr_sparse stored = given;
  stored.symmetry = KR_GENERAL;
  stored.one_triangle = 0;
  kr_operator *a = NULL;
  kr_status status = kr_operator_sparse(NULL, &stored, &a);
  status = status ? status : kr_operator_get_entries(a, &stored);
  status = status ? status : check_sums(&stored.values);
  stored.symmetry = given.symmetry;
  stored.one_triangle = given.one_triangle;
  status = status ? status : kr_sparse_write(&stored, path, comment);
  kr_operator_destroy(a);
  return status;
}

static kr_status write_file(kr_file *file, const char *path) {
  kr_file_info info;
  TRY(kr_file_describe(file, &info));
  info.is_dense |= kr_path_check_format(path, true) != KR_OK && info.cols == 1; /* b, to .npy */
  if (info.is_dense) {
    kr_array elements;
    TRY(kr_file_array(file, &elements));
    TRY(kr_array_write(&elements, path, info.comment));
  } else {
    TRY(write_entries(file, path, info.comment));
  }
  print_plain(stderr, "Wrote %s: %s x %s, in %s form.", path, grouped(info.rows).s,
              grouped(info.cols).s, info.is_dense ? "array" : "coordinate");
  return KR_OK;
}

static kr_status convert(const arguments *args, kr_file **file) {
  const char *const *values = args->values;
  const char *input = args->operands[0];
  REQUIRE(!values[OUTPUT] != !args->operands[1],
          "name one file to write, or - for standard output");
  const char *output = values[OUTPUT] ? values[OUTPUT] : args->operands[1];
  reading how;
  TRY(choose_reading(values + READING, false, 0, &how));
  how = reading_for(how, "matrix", values[READING + READ_VARIABLE], values[RHS_VARIABLE]);
  TRY(check_distinct(output, values[RHS]));
  TRY(check_array_output(output, &input, 1));
  TRY(check_array_output(values[RHS], &input, 1));

  kr_file_info info;
  TRY(read_input(input, &how, NULL, file, &info));
  REQUIRE(info.rhs || !values[RHS], "%s: it holds no right-hand side for --rhs", input);
  TRY(write_file(*file, output));
  if (info.rhs && !values[RHS]) {
    print_plain(stderr, "%s also holds a right-hand side; --rhs FILE writes that.", input);
  }
  return values[RHS] ? write_file(info.rhs, values[RHS]) : KR_OK;
}

static kr_status run(const arguments *args) {
  kr_file *file = NULL;
  const kr_status status = convert(args, &file);
  kr_file_destroy(file);
  return status;
}

const command convert_command = {
    .name = "convert",
    .usage = "INPUT [-o] A.mtx [FLAGS]",
    .summary = "Rewrite any file that Krait reads as clean Matrix Market",
    .details =
        "Entries are sorted, and those in one place are added up. Values keep every bit, and the\n"
        "comments above them are kept. - is standard input, or standard output.\n",
    .examples = {"west0067.rua A.mtx", "sherman5.tar.gz -o A.mtx.gz --rhs b.mtx"},
    .min_operands = 1,
    .max_operands = 2,
    .flags = {[OUTPUT] = {"-o", "FILE", "write it there, gzipped if the name ends in .gz"},
              [RHS] = {"--rhs", "FILE", "write the right-hand sides that came with it there"},
              [RHS_VARIABLE] = RHS_VARIABLE_FLAG,
              READING_FLAGS(READING)},
    .run = run,
};
