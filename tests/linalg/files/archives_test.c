/* The files are packed by the usual programs. */
#include <stdio.h>
#include <sys/stat.h>

#include "tests/support/program.h"
#include "tests/support/solving.h"

#define A_TEXT BANNER "coordinate real general\n2 2 2\n1 1 5\n2 2 6\n"

static const number a[] = {5, 0, 0, 6};

/* Runs it in the test's folder, and returns the path of the file "out" there. */
static const char *make(const char *command) {
  const outcome o = SHELL("cd '%s' && (%s) >out", path_to(""), command);
  if (o.status == 127) {
    cr_skip_test("%s", o.err);
  }
  EXITS(o, 0);
  return path_to("out");
}

static const char *const compressors[] = {"gzip", "bzip2", "xz", "zstd -q"};

CPU_TEST(archives, compression_is_told_by_content) {
  write_text("a", A_TEXT);
  for (int k = 0; k < 4; k++) {
    const char *c = compressors[k];
    assert_reads(make(text_of("%s <a", c)), NULL, 2, 2, a);
    assert_reads(make(text_of("head -n2 a | %s; tail -n2 a | %s", c, c)), NULL, 2, 2, a);
    assert_reads(make(text_of("%s <a | gzip", c)), NULL, 2, 2, a);
    assert_refused(make(text_of("%s </dev/null", c)), NULL, "the file is empty");
  }
  assert_reads(make("gzip <a; head -c 999 /dev/zero"), NULL, 2, 2, a);
  assert_refused(make("gzip <a | gzip | gzip | gzip | gzip"), NULL, "more than 4 times over");
}

/* Some bits, such as those of a date, change nothing. */
static void assert_no_misreading(const char *path, size_t step) {
  struct stat status;
  stat(path, &status);
  const size_t size = status.st_size;
  char *bytes = (char *)read_text(path);
  for (size_t k = 0; k < size; k += step) {
    bytes[k] ^= 1;
    const char *damaged = write_bytes("damaged", bytes, size);
    bytes[k] ^= 1;
    kr_file *file = NULL;
    if (kr_file_read(damaged, NULL, &file) == KR_OK) {
      assert_reads(damaged, NULL, 2, 2, a);
    }
    kr_file_destroy(file);
    assert_refused(write_bytes("short", bytes, k), NULL, "short");
  }
}

CPU_TEST(archives, damage_anywhere_is_never_misread) {
  write_text("a.mtx", A_TEXT);
  for (int k = 0; k < 4; k++) {
    assert_no_misreading(make(text_of("%s <a.mtx", compressors[k])), 1);
    assert_no_misreading(make(text_of("tar c a.mtx | %s", compressors[k])), 3);
  }
}

CPU_TEST(archives, the_collections_archive_gives_its_matrix_and_b_in_any_order) {
  make("mkdir s_b");
  write_text("s_b/s_b.mtx", A_TEXT);
  write_text("s_b/s_b_b.mtx", BANNER "array real general\n2 1\n7\n8\n");
  write_text("s_b/s_b_x.mtx", "not read");
  write_text("s_b/._s_b.mtx", "not read");
  write_text("s_b/s_b.txt", "not read");
  const char *const commands[] = {
      "tar cz s_b/s_b.mtx s_b/s_b_*", "tar cJ s_b/s_b_* s_b/s_b.* s_b/._*", "tar c ./s_b",
      "gzip s_b/s_b_b.mtx && tar c s_b", "python3 -m zipfile -c z.zip s_b && cat z.zip"};
  for (size_t k = 0; k < sizeof commands / sizeof *commands; k++) {
    kr_array b;
    OK(kr_file_array(assert_reads(make(commands[k]), NULL, 2, 2, a).rhs, &b));
    CLOSE(&b, 2, NUMBERS(7, 8), 0);
  }
}

CPU_TEST(archives, a_name_need_not_be_ascii) {
  make("mkdir données");
  write_text("données/a.mtx", A_TEXT);
  assert_reads(make("python3 -X utf8 -m zipfile -c z.zip données && cat z.zip"), NULL, 2, 2, a);
  assert_reads(make("tar c --format=pax données"), NULL, 2, 2, a);
}

CPU_TEST(archives, one_without_a_single_matrix_is_refused) {
  write_text("a.mtx", A_TEXT);
  write_text("c.rua", "1\nx");
  write_text("c_b.mtx", "1\n2");
  cr_assert_null(assert_reads(make("tar cz a.mtx c_b.mtx"), NULL, 2, 2, a).rhs);
  assert_refused(make("tar cz c_b.mtx"), NULL, "out: the archive holds no NAME.mtx");
  assert_refused(make("tar cz a.mtx c.rua"), NULL, "out(c.rua): the archive also holds a.mtx");
  assert_refused(make("tar cz c.rua"), NULL, "out(c.rua):2: a value is 'x'");
}

CPU_TEST(archives, what_expands_without_end_is_refused) {
  write_text("a.mtx", A_TEXT);
  make("head -c 20000000 /dev/zero | tr '\\0' 7 | gzip >more && truncate -s 9G junk");
  const char *endless = "for k in $(seq 100); do cat more; done";
  assert_refused(make(text_of("gzip <a.mtx; %s", endless)), NULL, "out:5: the line is longer than");
  assert_refused(make(text_of("printf '#' | gzip; %s", endless)), NULL, "may never end");
  assert_refused(make(text_of("tar c junk | head -c 1024 | gzip; %s", endless)), NULL,
                 "may never end");
  assert_refused(make(text_of("tar cz a.mtx; %s", endless)), NULL, "may never end");
}
