#include "linalg/routines/signature.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "linalg/text/scanner.h"

static kr_status parse_axis(kr_scanner *in, kr_signature *s, int *out) {
  const char *start = in->at;
  kr_core_axis axis = {.length = KR_NONE};
  const size_t length = kr_name_length(start);
  if (kr_is_digit(*start)) {
    KR_TRY(kr_read_integer(in, &axis.length));
    snprintf(axis.name, sizeof axis.name, "%" PRId64, axis.length);
  } else if (length > 0 && length < sizeof axis.name) {
    memcpy(axis.name, start, length);
    kr_skip(in, length);
  } else {
    return KR_SYNTAX_ERROR(in, start, "expected a length, or a name of up to %zu letters",
                           sizeof axis.name - 1);
  }
  for (*out = 0; *out < s->core_count; ++*out) {
    if (strcmp(s->core[*out].name, axis.name) == 0) {
      return KR_OK;
    }
  }
  if (s->core_count == KR_MAX_CORE_AXES) {
    return KR_SYNTAX_ERROR(in, start, "a signature can have at most %d different axes",
                           KR_MAX_CORE_AXES);
  }
  s->core[s->core_count++] = axis;
  return KR_OK;
}

static kr_status parse_operand(kr_scanner *in, kr_signature *s) {
  if (s->count == KR_MAX_GUFUNC_OPERANDS) {
    return KR_SYNTAX_ERROR(in, in->at, "a signature can have at most %d operands",
                           KR_MAX_GUFUNC_OPERANDS);
  }
  const int operand = s->count++;
  KR_TRY(kr_expect(in, "("));
  if (kr_accept(in, ")")) {
    return KR_OK;
  }
  do {
    if (s->ranks[operand] == KR_MAX_NDIM) {
      return KR_SYNTAX_ERROR(in, in->at, "an array has at most %d axes", KR_MAX_NDIM);
    }
    KR_TRY(parse_axis(in, s, &s->axes[operand][s->ranks[operand]++]));
  } while (kr_accept(in, ","));
  return kr_expect(in, ")");
}

static kr_status parse_operands(kr_scanner *in, kr_signature *s) {
  do {
    KR_TRY(parse_operand(in, s));
  } while (kr_accept(in, ","));
  return KR_OK;
}

kr_status kr_parse_signature(const char *text, kr_signature *out) {
  KR_REQUIRE(text, "the signature is null");
  *out = (kr_signature){0};
  kr_scanner in = kr_scan(text);
  KR_TRY(parse_operands(&in, out));
  out->inputs = out->count;
  KR_TRY(kr_expect(&in, "->"));
  KR_TRY(parse_operands(&in, out));
  return *in.at ? KR_SYNTAX_ERROR(&in, in.at, "expected ',' or the end") : KR_OK;
}

kr_name kr_name_operand(const kr_signature *signature, int operand) {
  return operand < signature->inputs ? kr_name_of("input", operand)
                                     : kr_name_of("output", operand - signature->inputs);
}

static kr_status bind_operand(const kr_signature *s, int operand, const kr_array *array,
                              kr_binding *out) {
  const int leading = array->ndim - s->ranks[operand];
  KR_REQUIRE(leading >= 0, "%s needs at least %d axes", kr_name_operand(s, operand).text,
             s->ranks[operand]);
  for (int k = 0; k < s->ranks[operand]; k++) {
    const int axis = s->axes[operand][k];
    const int64_t length = array->shape[leading + k];
    KR_REQUIRE(out->lengths[axis] == KR_NONE || out->lengths[axis] == length,
               "axis '%s' has length %" PRId64 ", but %s gives it %" PRId64, s->core[axis].name,
               out->lengths[axis], kr_name_operand(s, operand).text, length);
    out->lengths[axis] = length;
  }
  KR_REQUIRE(kr_broadcast_with(&out->loop, leading, array->shape),
             "the leading axes do not broadcast together");
  return KR_OK;
}

kr_status kr_bind_signature(const kr_signature *signature, int count, const kr_array *operands,
                            kr_binding *out) {
  out->loop.ndim = 0;
  for (int axis = 0; axis < signature->core_count; axis++) {
    out->lengths[axis] = signature->core[axis].length;
  }
  kr_status status = KR_OK;
  for (int k = 0; k < count && status == KR_OK; k++) {
    status = bind_operand(signature, k, &operands[k], out);
  }
  for (int k = 0; k < count && status != KR_OK; k++) {
    kr_record_error("%s%s %s has shape %s", kr_last_error(), k == 0 ? ";" : ",",
                    kr_name_operand(signature, k).text, kr_format_shape(&operands[k]).text);
  }
  return status;
}

kr_status kr_shape_operand(const kr_signature *signature, const kr_binding *binding, int operand,
                           kr_shape *out) {
  *out = binding->loop;
  KR_REQUIRE(out->ndim + signature->ranks[operand] <= KR_MAX_NDIM,
             "%s would have more than %d dimensions", kr_name_operand(signature, operand).text,
             KR_MAX_NDIM);
  for (int k = 0; k < signature->ranks[operand]; k++) {
    const int axis = signature->axes[operand][k];
    KR_REQUIRE(binding->lengths[axis] != KR_NONE,
               "no input gives the length of axis '%s'; pass the outputs",
               signature->core[axis].name);
    out->extents[out->ndim++] = binding->lengths[axis];
  }
  return KR_OK;
}
