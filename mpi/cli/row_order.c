/* The order of the rows in the solve, where that is not the file's. */
#include "mpi/cli/row_order.h"

#include <krait/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/processes.h"
#include "cli/text.h"

static kr_partition *partition;
static extent in_file, in_solve;

void forget_row_order(void) {
  kr_mpi_partition_destroy(partition);
  partition = NULL;
}

kr_status make_partitioned_matrix(kr_context *context, const kr_sparse *given, int64_t block_size,
                                  extent *rows, kr_operator **out) {
  kr_operator_info info;
  TRY(in_step());
  TRY(kr_mpi_operator_partitioned(context, given, block_size, out, &partition));
  TRY(agree(kr_operator_describe(*out, &info)));
  in_file = *rows;
  rows->own = info.rows;
  MPI_Scan(&rows->own, &rows->first, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  rows->first -= rows->own;
  in_solve = *rows;
  return KR_OK;
}

kr_status reorder(bool to_file_order, kr_array *array, kr_buffer **owner) {
  if (!partition || !*owner) {
    return KR_OK;
  }
  kr_array moved = *array;
  kr_buffer *buffer = NULL;
  double length = (double)array->shape[0];
  TRY(add_up(&length, 1));
  moved.shape[0] = (to_file_order ? in_file : in_solve).own / (in_file.total / (int64_t)length);
  kr_status status = agree(
      kr_array_empty(NULL, moved.dtype, moved.ndim, moved.shape, KR_C_ORDER, &moved, &buffer));
  status = status ? status : kr_mpi_partition_move(partition, to_file_order, array, &moved);
  kr_buffer_destroy(status ? buffer : *owner);
  TRY(status);
  *array = moved;
  *owner = buffer;
  return KR_OK;
}

/* Whether the number at `c` is an index, as in "A(3,4)" or "in row 3". */
static bool is_index(const char *message, const char *c) {
  const char *before = c;
  while (before > message && strchr("0123456789,", before[-1])) {
    before--;
  }
  const bool is_first_digit = *c >= '1' && *c <= '9' && (c == before || c[-1] == ',');
  return is_first_digit && ((before - message >= 2 && strncmp(before - 2, "A(", 2) == 0) ||
                            (c - message >= 4 && strncmp(c - 4, "row ", 4) == 0));
}

static kr_status rewrite(const double *numbers, char *message, size_t size) {
  char renumbered[1024] = "";
  for (char *c = message; *c;) {
    if (!is_index(message, c)) {
      append(renumbered, sizeof renumbered, "%c", *c++);
      continue;
    }
    const int64_t own = strtoll(c, &c, 10) - 1 - in_solve.first;
    double number = own >= 0 && own < in_solve.own ? numbers[own] : 0;
    TRY(add_up(&number, 1));
    append(renumbered, sizeof renumbered, "%.0f", number);
  }
  snprintf(message, size, "%s", renumbered);
  return KR_OK;
}

kr_status renumber_message(char *message, size_t size) {
  if (!partition || !strstr(message, "counting from 1")) {
    return KR_OK;
  }
  kr_array numbers;
  kr_buffer *owner = NULL;
  TRY(agree(kr_array_empty(NULL, KR_F64, 1, &in_file.own, KR_C_ORDER, &numbers, &owner)));
  for (int64_t k = 0; k < in_file.own; k++) {
    ((double *)numbers.data)[k] = (double)(in_file.first + k + 1);
  }
  kr_status status = reorder(false, &numbers, &owner);
  status = status ? status : rewrite(numbers.data, message, size);
  kr_buffer_destroy(owner);
  return status;
}
