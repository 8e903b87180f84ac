#include "cli/hints.h"

#include <inttypes.h>

static kr_status read_fields(const char *path, const reading *how, extent n, vector *read,
                             vector *out) {
  TRY(vector_read(path, how, "the fields", n, read));
  REQUIRE(columns_of(read) == 1, "%s: the fields must be one column", path);
  TRY(vector_create(NULL, KR_I32, n.own, 1, out));
  for (int64_t k = 0; k < n.own; k++) {
    const double complex field = element(&read->array, k);
    REQUIRE(field == 0 || field == 1, "%s: entry %" PRId64 " is %g; the fields must be 0 or 1",
            path, n.first + k + 1, creal(field));
    ((int32_t *)out->array.data)[k] = field == 1;
  }
  return KR_OK;
}

kr_status give_hints(kr_solver *solver, const char *near_null, const char *fields,
                     const reading *how, extent n) {
  vector basis = {0};
  vector as_read = {0};
  vector labels = {0};
  kr_status status =
      near_null ? vector_read(near_null, how, "the near-null vectors", n, &basis) : KR_OK;
  if (status == KR_OK && fields) {
    status = read_fields(fields, how, n, &as_read, &labels);
  }
  status = agree(status);
  if (status == KR_OK) {
    const kr_hints hints = {.near_null = near_null ? &basis.array : NULL,
                            .fields = fields ? &labels.array : NULL};
    status = kr_solver_set_hints(solver, &hints);
  }
  kr_buffer_destroy(basis.owner);
  kr_buffer_destroy(as_read.owner);
  kr_buffer_destroy(labels.owner);
  return status;
}
