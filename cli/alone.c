#include "cli/processes.h"

const char program_name[] = "krait";
const char launcher[] = "";

int process_count(void) {
  return 1;
}

int process_number(void) {
  return 0;
}

kr_status agree(kr_status status) {
  return status;
}

kr_status add_up(double *values, int count) {
  (void)values, (void)count;
  return KR_OK;
}

kr_status open_context(const char *device, kr_context **out) {
  return kr_context_create(device, out);
}

kr_status read_rows(const char *path, const char *options, const extent *rows, kr_file **out) {
  (void)rows;
  return kr_file_read(path, options, out);
}

kr_status make_matrix(kr_context *context, const kr_sparse *rows, extent cols, kr_operator **out) {
  (void)cols;
  return kr_operator_sparse(context, rows, out);
}

kr_status make_partitioned_matrix(kr_context *context, const kr_sparse *given, int64_t block_size,
                                  extent *rows, kr_operator **out) {
  (void)block_size;
  return make_matrix(context, given, *rows, out);
}

kr_status reorder(bool to_file_order, kr_array *array, kr_buffer **owner) {
  (void)to_file_order, (void)array, (void)owner;
  return KR_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's form writes to it.
kr_status renumber_message(char *message, size_t size) {
  (void)message, (void)size;
  return KR_OK;
}

kr_status write_rows(const kr_array *rows, const char *path, const char *comment) {
  return kr_array_write(rows, path, comment);
}
