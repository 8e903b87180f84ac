/* The arguments of roll, pad, diff, concatenate and stack, by position or by NumPy's keywords. */
#include "linalg/ufuncs/parser.h"

typedef enum role { AMOUNTS, AXES, MODE, BOTH_ENDS, BEFORE, AFTER } role;

enum { MAX_PARAMETERS = 4 };

/* The parameters after the first, which is the array or the tuple of them. */
typedef struct signature {
  const char *name;
  int count;
  bool needs_first;
  struct {
    const char *keyword;
    role role;
  } parameters[MAX_PARAMETERS];
} signature;

static const signature signatures[] = {
    [KR_ROLL] = {"roll", 2, true, {{"shift", AMOUNTS}, {"axis", AXES}}},
    [KR_PAD] = {"pad",
                3,
                true,
                {{"pad_width", AMOUNTS}, {"mode", MODE}, {"constant_values", BOTH_ENDS}}},
    [KR_DIFF] = {"diff",
                 4,
                 false,
                 {{"n", AMOUNTS}, {"axis", AXES}, {"prepend", BEFORE}, {"append", AFTER}}},
    [KR_CONCATENATE] = {"concatenate", 1, false, {{"axis", AXES}}},
    [KR_STACK] = {"stack", 1, false, {{"axis", AXES}}},
};

bool kr_find_move(const char *name, size_t length, kr_move_kind *out) {
  for (*out = KR_ROLL; *out <= KR_STACK; (*out)++) {
    if (kr_is_word(name, length, signatures[*out].name)) {
      return true;
    }
  }
  return false;
}

/* Reads the opening of a tuple or a list, and returns its closing token; or null. */
static const char *accept_opening(kr_parser *p) {
  return kr_accept(&p->in, "(") ? ")" : kr_accept(&p->in, "[") ? "]" : NULL;
}

/* After an item: whether another follows. The last may have a comma too. */
static bool accept_comma(kr_parser *p, const char *closing) {
  return kr_accept(&p->in, ",") && *p->in.at != *closing;
}

static kr_status parse_integer(kr_parser *p) {
  kr_syntax *syntax = p->syntax;
  if (syntax->integer_count == KR_MAX_INTEGERS) {
    return kr_exceed(p, "have", KR_MAX_INTEGERS, "shifts, widths and axes");
  }
  kr_written_integer *out = &syntax->integers[syntax->integer_count++];
  kr_scanner ahead = p->in;
  *out = (kr_written_integer){kr_accept(&ahead, "-") ? -1 : 1, KR_NONE};
  for (int k = 0; k < p->count && out->operand == KR_NONE; k++) {
    if (kr_accept(&ahead, p->names[k])) {
      out->operand = k;
      p->in = ahead;
    }
  }
  KR_TRY(out->operand == KR_NONE ? kr_read_integer(&p->in, &out->value) : KR_OK);
  return *p->in.at && strchr("+-*/", *p->in.at)
             ? KR_ERROR_AT(p, p->in.at,
                           "a shift, width or axis takes no arithmetic; give it as one operand")
             : KR_OK;
}

/* An integer, or a tuple of them. */
static kr_status parse_row(kr_parser *p) {
  const char *closing = accept_opening(p);
  do {
    KR_TRY(parse_integer(p));
  } while (closing && accept_comma(p, closing));
  return closing ? kr_expect(&p->in, closing) : KR_OK;
}

static kr_status parse_table(kr_parser *p, kr_integer_table *out) {
  kr_scanner before = p->in;
  const char *closing = accept_opening(p);
  if (!closing || (*p->in.at != '(' && *p->in.at != '[')) {
    p->in = before;
    closing = NULL;
  }

  *out = (kr_integer_table){.first = p->syntax->integer_count};
  do {
    before = p->in;
    KR_TRY(parse_row(p));
    const int length = p->syntax->integer_count - out->first - out->rows * out->cols;
    if (out->rows++ > 0 && length != out->cols) {
      return KR_ERROR_AT(p, before.at, "this tuple is not as long as the first");
    }
    out->cols = length;
  } while (closing && accept_comma(p, closing));
  return closing ? kr_expect(&p->in, closing) : KR_OK;
}

static kr_status parse_mode(kr_parser *p, kr_pad_mode *out) {
  static const char *const quoted[][2] = {[KR_PAD_CONSTANT] = {"'constant'", "\"constant\""},
                                          [KR_PAD_EDGE] = {"'edge'", "\"edge\""},
                                          [KR_PAD_WRAP] = {"'wrap'", "\"wrap\""}};
  for (*out = KR_PAD_CONSTANT; *out <= KR_PAD_WRAP; (*out)++) {
    if (kr_accept(&p->in, quoted[*out][0]) || kr_accept(&p->in, quoted[*out][1])) {
      return KR_OK;
    }
  }
  return KR_ERROR_AT(p, p->in.at, "expected the mode 'constant', 'edge' or 'wrap'");
}

// NOLINTBEGIN(misc-no-recursion): through kr_parse_argument, to a depth of KR_MAX_DEPTH.
static kr_status parse_value(kr_parser *p, role of, kr_move *move) {
  switch (of) {
    case AMOUNTS:
      return parse_table(p, &move->amounts);
    case AXES:
      return move->kind == KR_ROLL && kr_accept(&p->in, "None") ? KR_OK
                                                                : parse_table(p, &move->axes);
    case MODE:
      return parse_mode(p, &move->mode);
    default:
      move->ends[0] = of != AFTER ? move->arguments : move->ends[0];
      move->ends[1] = of != BEFORE ? move->arguments : move->ends[1];
      move->arguments++;
      return kr_parse_argument(p);
  }
}

/* Reads `keyword=`, if that is next. `*index` is then its parameter, or `count` if it has none. */
static bool accept_keyword(kr_parser *p, const signature *s, int *index) {
  kr_scanner ahead = p->in;
  const size_t length = kr_name_length(ahead.at);
  kr_skip(&ahead, length);
  if (length == 0 || !kr_accept(&ahead, "=") || *ahead.at == '=') {
    return false;
  }
  *index = 0;
  while (*index < s->count && !kr_is_word(p->in.at, length, s->parameters[*index].keyword)) {
    (*index)++;
  }
  p->in = ahead;
  return true;
}

static kr_status parse_parameters(kr_parser *p, const char *name, kr_move *move) {
  const signature *s = &signatures[move->kind];
  bool is_given[MAX_PARAMETERS] = {false};
  bool has_keywords = false;
  for (int position = 0; accept_comma(p, ")"); position++) {
    const char *start = p->in.at;
    int index = position;
    const bool is_named = accept_keyword(p, s, &index);
    if (index >= s->count || (has_keywords && !is_named)) {
      return KR_ERROR_AT(p, start, "%s takes no such argument here", s->name);
    }
    if (is_given[index]) {
      return KR_ERROR_AT(p, start, "this option is given twice");
    }
    is_given[index] = true;
    has_keywords = is_named;
    KR_TRY(parse_value(p, s->parameters[index].role, move));
  }
  KR_TRY(kr_expect(&p->in, ")"));
  return is_given[0] || !s->needs_first
             ? KR_OK
             : KR_ERROR_AT(p, name, "%s needs its %s", s->name, s->parameters[0].keyword);
}

kr_status kr_parse_move(kr_parser *p, const char *name, kr_move_kind kind) {
  kr_move move = {.kind = kind};
  const bool takes_tuple = kind == KR_CONCATENATE || kind == KR_STACK;
  const char *closing = takes_tuple ? accept_opening(p) : NULL;
  if (takes_tuple && !closing) {
    return KR_ERROR_AT(p, p->in.at, "expected a tuple of arrays, as in (a, b)");
  }
  do {
    KR_TRY(kr_parse_argument(p));
    move.arguments++;
  } while (closing && accept_comma(p, closing));
  KR_TRY(closing ? kr_expect(&p->in, closing) : KR_OK);
  KR_TRY(parse_parameters(p, name, &move));

  if (p->syntax->move_count == KR_MAX_MOVES) {
    return kr_exceed(p, "have", KR_MAX_MOVES, "calls of roll, pad, diff, concatenate and stack");
  }
  p->syntax->moves[p->syntax->move_count++] = move;
  return KR_OK;
}
// NOLINTEND(misc-no-recursion)
