/* The axes of an ellipsis take the first labels, counting from its last axis. The letters follow in
   ASCII order, which is also the order of an implicit result's axes. */
#include "linalg/contraction/subscripts.h"

#include <inttypes.h>
#include <string.h>

#include "linalg/text/scanner.h"

enum { FIRST_LETTER = KR_MAX_NDIM, ALPHABET = 26, LABELS = FIRST_LETTER + 2 * ALPHABET };
_Static_assert((int)LABELS < KR_MAX_LABELS, "an operator takes the last label for a block");

/* The subscripts of one array, before its ellipsis is filled in. */
typedef struct term {
  const char *start;
  kr_labels letters;
  int ellipsis; /* how many letters come before it, or KR_NONE */
} term;

typedef struct reader {
  kr_scanner in;
  const kr_array *operands;
  int ellipsis_axes; /* the most axes in any operand's ellipsis */
  int uses[LABELS];
  int64_t extents[LABELS];
  int owners[LABELS]; /* the operand that each extent is from */
} reader;

static int label_of(char c) {
  if (c >= 'A' && c <= 'Z') {
    return FIRST_LETTER + c - 'A';
  }
  return c >= 'a' && c <= 'z' ? FIRST_LETTER + ALPHABET + c - 'a' : KR_NONE;
}

static kr_name name_of(int label) {
  const int k = label - FIRST_LETTER;
  return k < 0 ? (kr_name){"an axis of '...'"}
               : (kr_name){{'\'', (char)(k < ALPHABET ? 'A' + k : 'a' + k - ALPHABET), '\''}};
}

static kr_status read_term(kr_scanner *in, term *t) {
  *t = (term){.start = in->at, .ellipsis = KR_NONE};
  for (;;) {
    const char *at = in->at;
    if (kr_accept(in, "...")) {
      if (t->ellipsis != KR_NONE) {
        return KR_SYNTAX_ERROR(in, at, "an array can have only one ellipsis");
      }
      t->ellipsis = t->letters.count;
    } else if (label_of(*at) == KR_NONE) {
      const bool ends = *at == '\0' || *at == ',' || strncmp(at, "->", 2) == 0;
      return ends ? KR_OK : KR_SYNTAX_ERROR(in, at, "expected a letter, '...', ',' or '->'");
    } else if (t->letters.count == KR_MAX_NDIM) {
      return KR_SYNTAX_ERROR(in, at, "an array can have at most %d axes", KR_MAX_NDIM);
    } else {
      kr_push_label(&t->letters, label_of(*at));
      kr_skip(in, 1);
    }
  }
}

static kr_labels fill_in(const term *t, int ellipsis_axes) {
  kr_labels labels = {0};
  for (int k = 0; k <= t->letters.count; k++) {
    for (int axis = ellipsis_axes - 1; k == t->ellipsis && axis >= 0; axis--) {
      kr_push_label(&labels, axis);
    }
    if (k < t->letters.count) {
      kr_push_label(&labels, t->letters.at[k]);
    }
  }
  return labels;
}

/* An extent of 1 broadcasts between operands, but not along a diagonal. */
static kr_status note_extents(reader *r, int index, const kr_labels *labels) {
  const kr_array *array = &r->operands[index];
  for (int axis = 0; axis < array->ndim; axis++) {
    const int label = labels->at[axis];
    const int64_t extent = array->shape[axis];
    for (int other = 0; other < axis; other++) {
      KR_REQUIRE(labels->at[other] != label || array->shape[other] == extent,
                 "operand %d has shape %s, but its axes %d and %d, both %s, must agree",
                 index + kr_origin(), kr_format_shape(array).text, other + kr_origin(),
                 axis + kr_origin(), name_of(label).text);
    }
    if (r->uses[label]++ == 0 || r->extents[label] == 1) {
      r->extents[label] = extent;
      r->owners[label] = index;
    }
    KR_REQUIRE(extent == 1 || extent == r->extents[label],
               "%s is %" PRId64 " long in operand %d, of shape %s, but %" PRId64
               " long in operand %d, of shape %s",
               name_of(label).text, r->extents[label], r->owners[label] + kr_origin(),
               kr_format_shape(&r->operands[r->owners[label]]).text, extent, index + kr_origin(),
               kr_format_shape(array).text);
  }
  return KR_OK;
}

static kr_status read_operand(reader *r, int index, kr_labels *labels) {
  const kr_array *array = &r->operands[index];
  term t;
  KR_TRY(read_term(&r->in, &t));
  const int spare = array->ndim - t.letters.count;
  if (spare < 0 || (spare > 0 && t.ellipsis == KR_NONE)) {
    return KR_SYNTAX_ERROR(&r->in, t.start, "operand %d has shape %s, but %d subscript%s",
                           index + kr_origin(), kr_format_shape(array).text, t.letters.count,
                           t.letters.count == 1 ? "" : "s");
  }
  r->ellipsis_axes = (int)kr_max(r->ellipsis_axes, spare);
  *labels = fill_in(&t, spare);
  return note_extents(r, index, labels);
}

static kr_status too_many_axes(void) {
  return KR_FAIL(KR_INVALID_ARGUMENT, "the result would have more than %d axes", KR_MAX_NDIM);
}

static kr_status imply_result(const reader *r, term *t) {
  *t = (term){.ellipsis = 0};
  for (int label = FIRST_LETTER; label < LABELS; label++) {
    if (r->uses[label] == 1) {
      KR_TRY(t->letters.count < KR_MAX_NDIM ? KR_OK : too_many_axes());
      kr_push_label(&t->letters, label);
    }
  }
  return KR_OK;
}

static kr_status read_result(reader *r, term *t) {
  kr_scanner *in = &r->in;
  KR_TRY(read_term(in, t));
  if (*in->at) {
    return KR_SYNTAX_ERROR(in, in->at, "expected the end");
  }
  if (r->ellipsis_axes > 0 && t->ellipsis == KR_NONE) {
    return KR_SYNTAX_ERROR(in, t->start,
                           "the operands' '...' stands for axes, so the result needs one too");
  }
  kr_label_set seen = 0;
  for (int k = 0; k < t->letters.count; k++) {
    const int label = t->letters.at[k];
    if (r->uses[label] == 0 || seen & kr_only(label)) {
      return KR_SYNTAX_ERROR(in, t->start, "the result has %s%s", name_of(label).text,
                             r->uses[label] == 0 ? ", which no operand has" : " twice");
    }
    seen |= kr_only(label);
  }
  return KR_OK;
}

kr_status kr_read_subscripts(const char *subscripts, int count, const kr_array *operands,
                             kr_labels *labels, kr_shape *result) {
  KR_REQUIRE(subscripts, "the subscripts are null");
  int terms = 1;
  for (const char *at = subscripts; *at && *at != '>'; at++) {
    terms += *at == ',';
  }
  KR_REQUIRE(terms == count, "the subscripts '%s' are for %d operand%s, but there %s %d",
             subscripts, terms, terms == 1 ? "" : "s", count == 1 ? "is" : "are", count);

  reader r = {.in = kr_scan(subscripts), .operands = operands};
  for (int k = 0; k < count; k++) {
    KR_TRY(k > 0 ? kr_expect(&r.in, ",") : KR_OK);
    KR_TRY(read_operand(&r, k, &labels[k]));
  }
  term t;
  KR_TRY(kr_accept(&r.in, "->") ? read_result(&r, &t) : imply_result(&r, &t));
  KR_TRY(t.letters.count + r.ellipsis_axes <= KR_MAX_NDIM ? KR_OK : too_many_axes());
  labels[count] = fill_in(&t, r.ellipsis_axes);
  result->ndim = labels[count].count;
  for (int axis = 0; axis < result->ndim; axis++) {
    result->extents[axis] = r.extents[labels[count].at[axis]];
  }
  return KR_OK;
}
