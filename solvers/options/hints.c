#include "solvers/options/hints.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/algebra/fields.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/operands.h"
#include "solvers/options/rigid_body_modes.h"

static kr_status take_near_null(const kr_array *wide, kr_near_null *out) {
  const int64_t count = kr_element_count(wide);
  KR_TRY(kr_host_allocate(count, sizeof *out->values, (void **)&out->values));
  for (int64_t k = 0; k < count; k++) {
    out->values[k] = ((const double complex *)wide->data)[k];
    KR_REQUIRE(isfinite(cabs(out->values[k])), "near_null holds a NaN or an infinity");
  }
  return KR_OK;
}

static kr_status read_near_null(const kr_operator *a, const kr_array *given, kr_near_null *out) {
  KR_TRY(kr_array_check(given, "near_null"));
  const bool is_many = kr_has_columns(given, a->info.cols);
  const int64_t count = is_many ? given->shape[1] : 1;
  KR_REQUIRE(is_many || kr_element_count(given) == a->info.cols,
             "near_null has shape %s, but A has %" PRId64 " columns", kr_format_shape(given).text,
             a->info.cols);
  KR_REQUIRE(count >= 1 && count <= KR_MAX_NEAR_NULL,
             "near_null has %" PRId64 " vectors; it must have from 1 to %d", count,
             KR_MAX_NEAR_NULL);
  KR_REQUIRE(!kr_is_complex(given->dtype) || kr_is_complex(a->info.dtype),
             "near_null is complex, but A is real");
  out->count = (int)count;

  kr_array wide;
  kr_buffer *owner = NULL;
  KR_TRY(kr_array_convert(given, NULL, KR_C128, KR_C_ORDER, &wide, &owner));
  const kr_status status = take_near_null(&wide, out);
  kr_buffer_destroy(owner);
  return status;
}

static kr_status read_fields(const kr_operator *a, const kr_array *given, int32_t **out) {
  kr_budget budget = {.context = a->context};
  KR_SCOPED_ARENA(scratch, &budget);
  int32_t *fields = NULL;
  KR_TRY(kr_read_fields(&scratch, given, a->info.cols, 2, &fields));
  KR_TRY(kr_host_allocate(a->info.cols, sizeof *fields, (void **)out));
  memcpy(*out, fields, (size_t)a->info.cols * sizeof *fields);
  return KR_OK;
}

static kr_status read_hints(const kr_operator *a, const kr_hints *hints, kr_host_hints *out) {
  KR_TRY(kr_check_reserved_fields(hints->reserved, sizeof hints->reserved, "the hints"));
  KR_TRY(hints->near_null ? read_near_null(a, hints->near_null, &out->near_null) : KR_OK);
  const kr_named_value given[] = {{"the number of near-null vectors", out->near_null.count},
                                  {"giving coordinates", hints->coordinates != NULL},
                                  {"giving fields", hints->fields != NULL},
                                  {"giving first_inverse", hints->first_inverse != NULL},
                                  {"giving schur_inverse", hints->schur_inverse != NULL}};
  KR_TRY(kr_check_same_on_ranks(a->context, given, sizeof given / sizeof *given));
  KR_REQUIRE(!hints->near_null || !hints->coordinates,
             "coordinates takes the place of near_null; give one of them");
  KR_TRY(hints->coordinates ? kr_read_coordinates(a, hints->coordinates, out) : KR_OK);
  KR_TRY(hints->fields ? read_fields(a, hints->fields, &out->fields) : KR_OK);
  for (int k = 0; k < 2; k++) {
    kr_operator *m = k == 0 ? hints->first_inverse : hints->schur_inverse;
    const char *name = k == 0 ? "first_inverse" : "schur_inverse";
    KR_TRY(m ? kr_check_compatible(a, m, name) : KR_OK);
    KR_REQUIRE(!m || !kr_is_complex(m->info.dtype) || kr_is_complex(a->info.dtype),
               "%s is complex, but A is real", name);
    out->inverses[k] = kr_operator_retain(m);
  }
  return KR_OK;
}

kr_status kr_host_hints_set(kr_host_hints *kept, const kr_operator *a, const kr_hints *hints) {
  kr_host_hints fresh = {0};
  hints = hints ? hints : &(kr_hints){0};
  kr_enter(a->context);
  const kr_status status = kr_sync_and_leave(a->context, read_hints(a, hints, &fresh));
  kr_host_hints_release(status == KR_OK ? kept : &fresh);
  *kept = status == KR_OK ? fresh : *kept;
  return status;
}

void kr_host_hints_release(kr_host_hints *hints) {
  free(hints->near_null.values);
  free(hints->fields);
  kr_operator_destroy(hints->inverses[0]);
  kr_operator_destroy(hints->inverses[1]);
}
