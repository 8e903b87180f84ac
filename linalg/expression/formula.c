#include "linalg/expression/formula.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"

static kr_status parse(const char *text, int count, const char *const *names, kr_syntax *out) {
  KR_REQUIRE(count >= 0 && count < KR_MAX_OPERANDS, "there are %d operands; 0 to %d are possible",
             count, KR_MAX_OPERANDS - 1);
  KR_REQUIRE(names || count == 0, "the names are null");
  const char *with_x[KR_MAX_OPERANDS];
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(!names[k] || strcmp(names[k], "x") != 0,
               "x is the vector's name, so no operand can have it");
    with_x[k] = names[k];
  }
  with_x[count] = "x";
  return kr_parse_expression(text, count + 1, with_x, out);
}

kr_status kr_formula_copy_operand(const kr_formula *f, const kr_array *given, kr_array *out,
                                  kr_buffer **owner) {
  kr_context *context = given->ndim == 0 ? NULL : f->operands[f->count].context;
  KR_TRY(kr_array_allocate(context, given->dtype, given->ndim, given->shape, f->order, out, owner));
  return kr_copy(given, out);
}

kr_status kr_formula_start(const kr_formula_request *r, const kr_array *x, kr_formula *out) {
  KR_TRY(parse(r->expression, r->count, r->names, &out->syntax));
  KR_REQUIRE(r->operands || r->count == 0, "the operands are null");
  out->order = r->order;
  out->count = r->count;
  out->operands[r->count] = *x;
  for (int k = 0; k < r->count; k++) {
    const size_t bytes = strlen(r->names[k]) + 1;
    KR_TRY(kr_host_allocate(1, bytes, (void **)&out->names[k]));
    memcpy(out->names[k], r->names[k], bytes);
    KR_TRY(kr_array_check(&r->operands[k], r->names[k]));
    KR_TRY(kr_formula_copy_operand(out, &r->operands[k], &out->operands[k], &out->owners[k]));
  }
  return KR_OK;
}

void kr_formula_end(kr_formula *f) {
  for (int k = 0; k < f->count; k++) {
    kr_buffer_destroy(f->owners[k]);
    free(f->names[k]);
  }
}

void kr_formula_move(kr_formula *from, kr_formula *to) {
  *to = *from;
  memset(from->owners, 0, sizeof from->owners);
  memset(from->names, 0, sizeof from->names);
}

kr_status kr_formula_find(const kr_formula *f, const char *name, const kr_array *values, int *out) {
  KR_REQUIRE(name, "the name is null");
  *out = 0;
  while (*out < f->count && strcmp(f->names[*out], name) != 0) {
    (*out)++;
  }
  KR_REQUIRE(*out < f->count, "no operand is named '%.60s'", name);
  const kr_array *old = &f->operands[*out];
  KR_TRY(kr_array_check(values, name));
  KR_REQUIRE(values->dtype == old->dtype && kr_same_shape(values, old),
             "the values are %s %s, but %s is %s %s", kr_dtype_name(values->dtype),
             kr_format_shape(values).text, name, kr_dtype_name(old->dtype),
             kr_format_shape(old).text);
  return KR_OK;
}
