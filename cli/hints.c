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

kr_status read_hints(const char *near_null, const char *fields, const reading *how, extent n,
                     hints *out) {
  TRY(near_null ? vector_read(near_null, how, "the near-null vectors", n, &out->near_null) : KR_OK);
  vector as_read = {0};
  const kr_status status = fields ? read_fields(fields, how, n, &as_read, &out->fields) : KR_OK;
  kr_buffer_destroy(as_read.owner);
  return status;
}

kr_status give_hints(const hints *self, kr_solver *solver) {
  const kr_hints given = {.near_null = self->near_null.owner ? &self->near_null.array : NULL,
                          .fields = self->fields.owner ? &self->fields.array : NULL};
  return kr_solver_set_hints(solver, &given);
}

void destroy_hints(hints *self) {
  kr_buffer_destroy(self->near_null.owner);
  kr_buffer_destroy(self->fields.owner);
}
