/* A recursive-descent parser, with Python's operators and their precedence. */
#include "linalg/array/views.h"
#include "linalg/text/numerals.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/parser.h"

typedef enum precedence {
  COMPARISON = 1,
  OR,
  XOR,
  AND,
  SHIFT,
  SUM,
  PRODUCT,
  SIGN,
  POWER
} precedence;

typedef struct infix {
  char token[3];
  kr_op op;
  precedence precedence;
} infix;

/* Each token precedes its own prefixes, so that the longest match wins. */
static const infix infixes[] = {
    {"+", KR_OP_add, SUM},
    {"-", KR_OP_subtract, SUM},
    {"**", KR_OP_power, POWER},
    {"*", KR_OP_multiply, PRODUCT},
    {"//", KR_OP_floor_divide, PRODUCT},
    {"/", KR_OP_divide, PRODUCT},
    {"%", KR_OP_remainder, PRODUCT},
    {"<<", KR_OP_left_shift, SHIFT},
    {">>", KR_OP_right_shift, SHIFT},
    {"&", KR_OP_bitwise_and, AND},
    {"^", KR_OP_bitwise_xor, XOR},
    {"|", KR_OP_bitwise_or, OR},
    {"==", KR_OP_equal, COMPARISON},
    {"!=", KR_OP_not_equal, COMPARISON},
    {"<=", KR_OP_less_equal, COMPARISON},
    {"<", KR_OP_less, COMPARISON},
    {">=", KR_OP_greater_equal, COMPARISON},
    {">", KR_OP_greater, COMPARISON},
};

static const struct {
  const char *name;
  kr_reduction reduction;
  bool accumulates;
} reductions[] = {
    {"sum", KR_SUM, false},       {"prod", KR_PROD, false}, {"norm", KR_NORM, false},
    {"any", KR_ANY, false},       {"all", KR_ALL, false},   {"mean", KR_MEAN, false},
    {"min", KR_MIN, false},       {"max", KR_MAX, false},   {"argmin", KR_ARGMIN, false},
    {"argmax", KR_ARGMAX, false}, {"cumsum", KR_SUM, true}, {"cumprod", KR_PROD, true},
};

static const struct {
  const char *name;
  kr_dtype dtype;
  kr_element value;
} constants[] = {
    {"pi", KR_F64, {.real = M_PI}},      {"e", KR_F64, {.real = M_E}},
    {"inf", KR_F64, {.real = INFINITY}}, {"nan", KR_F64, {.real = NAN}},
    {"True", KR_BOOL, {.integer = 1}},   {"False", KR_BOOL, {.integer = 0}},
};

#define COUNT(table) (sizeof(table) / sizeof *(table))

kr_status kr_exceed(kr_parser *p, const char *what, int limit, const char *things) {
  kr_record_error("an expression can %s at most %d %s", what, limit, things);
  kr_point_at(&p->in, p->in.at);
  return KR_UNSUPPORTED;
}

static kr_status emit(kr_parser *p, const char *at, kr_node node) {
  if (p->pending_count + p->syntax->node_count == KR_MAX_NODES) {
    return kr_exceed(p, "have", KR_MAX_NODES, "names, numbers, operators and calls");
  }
  node.at = (int)(at - p->in.text);
  p->syntax->moves_elements |= node.kind == KR_NODE_SUBSCRIPT || node.kind == KR_NODE_MOVE;
  p->pending[p->pending_count++] = node;
  return KR_OK;
}

static kr_status emit_index(kr_parser *p, const char *at, kr_node_kind kind, int index) {
  return emit(p, at, (kr_node){.kind = kind, .index = index});
}

/* Moves the pending nodes from `first` on into a stage. */
static void close_stage(kr_parser *p, int first, kr_stage *stage) {
  kr_syntax *syntax = p->syntax;
  stage->begin = syntax->node_count;
  for (int k = first; k < p->pending_count; k++) {
    syntax->nodes[syntax->node_count++] = p->pending[k];
  }
  stage->end = syntax->node_count;
  p->pending_count = first;
}

/* Returns 16 if `c` is not a hexadecimal digit. */
static int value_of_digit(char c) {
  const int letter = (c | 0x20) - 'a';
  return kr_is_digit(c) ? c - '0' : (letter >= 0 && letter < 6 ? 10 + letter : 16);
}

/* An integer that is too large for a uint64 is a real. */
static kr_status parse_number(kr_parser *p) {
  const char *start = p->in.at;
  const char *end = start;
  kr_node node = {.kind = KR_NODE_LITERAL};
  const int base = start[0] == '0' && start[1] == 'x' && value_of_digit(start[2]) < 16 ? 16 : 10;
  bool is_whole = true;
  for (end += base == 16 ? 2 : 0; value_of_digit(*end) < base; end++) {
    is_whole &=
        !__builtin_mul_overflow(node.literal.natural, base, &node.literal.natural) &&
        !__builtin_add_overflow(node.literal.natural, value_of_digit(*end), &node.literal.natural);
  }
  node.index = node.literal.integer < 0 ? KR_U64 : KR_I64;
  if (!is_whole || (*end && strchr(".eEj", *end))) {
    const double real = kr_parse_real(start, KR_F64, &end);
    node.index = *end == 'j' ? KR_C128 : KR_F64;
    node.literal.number = *end == 'j' ? (kr_complex){0, real} : (kr_complex){real, 0};
    end += *end == 'j';
  }
  if (end == start || kr_is_name_part(*end) || *end == '.') {
    return KR_ERROR_AT(p, start, "this is not a number");
  }
  kr_skip(&p->in, (size_t)(end - start));
  return emit(p, start, node);
}

/* Called after the operand's name. References with the same text share one entry. */
static kr_status parse_reference(kr_parser *p, const char *start, size_t length, int operand) {
  const char *subscript = NULL;
  if (kr_accept(&p->in, "[")) {
    subscript = p->in.at;
    kr_subscript parsed;
    KR_TRY(kr_parse_subscript(&p->in, &parsed));
    length = (size_t)(p->in.at + 1 - start);
    KR_TRY(kr_expect(&p->in, "]"));
  }
  kr_syntax *syntax = p->syntax;
  for (int k = 0; k < syntax->reference_count; k++) {
    if (kr_is_word(start, length, syntax->labels + syntax->references[k].label)) {
      return emit_index(p, start, KR_NODE_REFERENCE, k);
    }
  }
  if (syntax->reference_count == KR_MAX_OPERANDS) {
    return kr_exceed(p, "use", KR_MAX_OPERANDS, "operands and views of them");
  }
  const int label = p->label_bytes;
  memcpy(syntax->labels + label, start, length);
  syntax->labels[(size_t)label + length] = '\0';
  p->label_bytes += (int)length + 1;
  syntax->references[syntax->reference_count] =
      (kr_reference){operand, label, subscript ? label + (int)(subscript - start) : KR_NONE};
  return emit_index(p, start, KR_NODE_REFERENCE, syntax->reference_count++);
}

static kr_status parse_name(kr_parser *p, const char *start, size_t length) {
  for (int k = 0; k < p->count; k++) {
    if (kr_is_word(start, length, p->names[k])) {
      return parse_reference(p, start, length, k);
    }
  }
  for (size_t k = 0; k < COUNT(constants); k++) {
    if (kr_is_word(start, length, constants[k].name)) {
      return emit(
          p, start,
          (kr_node){KR_NODE_LITERAL, (int)constants[k].dtype, .literal = constants[k].value});
    }
  }
  const char *hint = *p->in.at == '.' ? "; functions have no prefix" : "";
  return KR_ERROR_AT(p, start, "no operand is named '%.*s'%s", (int)length, start,
                     kr_is_word(start, length, "not") ? "; for 'not' write ~" : hint);
}

static kr_status parse_axis(kr_parser *p, kr_over *over) {
  const char *start = p->in.at;
  int64_t axis = 0;
  KR_TRY(kr_read_integer(&p->in, &axis));
  if (over->count == KR_MAX_NDIM || axis < -KR_MAX_NDIM || axis >= KR_MAX_NDIM) {
    return KR_ERROR_AT(p, start, "an array has at most %d axes", KR_MAX_NDIM);
  }
  over->axes[over->count++] = (int32_t)axis;
  return KR_OK;
}

static kr_status parse_axes(kr_parser *p, kr_stage *stage) {
  if (kr_accept(&p->in, "None")) {
    return KR_OK;
  }
  if (stage->accumulates || !kr_accept(&p->in, "(")) {
    return parse_axis(p, &stage->over);
  }
  do {
    KR_TRY(parse_axis(p, &stage->over));
  } while (kr_accept(&p->in, ",") && *p->in.at != ')');
  return kr_expect(&p->in, ")");
}

// NOLINTBEGIN(misc-no-recursion): to a depth of KR_MAX_DEPTH.
static kr_status parse_operators(kr_parser *p, precedence lowest);

enum { AXIS = 1, KEEPDIMS = 2, WHERE = 4 };

/* Reads the name of an option that the stage takes. Returns the option, or 0 if none is next. */
static int accept_keyword(kr_parser *p, const kr_stage *stage) {
  if (kr_accept(&p->in, "axis")) {
    return AXIS;
  }
  if (stage->accumulates) {
    return 0;
  }
  if (kr_accept(&p->in, "keepdims")) {
    return KEEPDIMS;
  }
  return kr_accept(&p->in, "where") ? WHERE : 0;
}

/* `given` is the set of options read so far. An unnamed first option is the axis. */
static kr_status parse_option(kr_parser *p, kr_stage *stage, int *given) {
  const char *start = p->in.at;
  const bool is_bare = !*given && (kr_name_length(start) == 0 || strncmp(start, "None", 4) == 0);
  if (is_bare && stage->reduction == KR_NORM) {
    return KR_ERROR_AT(p, start, "norm is always the 2-norm; for an axis write axis=");
  }
  const int option = is_bare ? AXIS : accept_keyword(p, stage);
  if (!option) {
    const bool compares = stage->reduction == KR_MIN || stage->reduction == KR_MAX;
    return KR_ERROR_AT(p, start, "expected %s%s",
                       stage->accumulates ? "axis=" : "axis=, keepdims= or where=",
                       compares ? " (to compare two arrays, use minimum or maximum)" : "");
  }
  if (*given & option) {
    return KR_ERROR_AT(p, start, "this option is given twice");
  }
  *given |= option;
  KR_TRY(is_bare ? KR_OK : kr_expect(&p->in, "="));
  if (option == KEEPDIMS) {
    stage->over.keepdims = kr_accept(&p->in, "True");
    return stage->over.keepdims || kr_accept(&p->in, "False")
               ? KR_OK
               : KR_ERROR_AT(p, p->in.at, "expected True or False");
  }
  return option == AXIS ? parse_axes(p, stage) : parse_operators(p, COMPARISON);
}

static kr_status parse_reduction(kr_parser *p, const char *name, kr_stage stage) {
  const int first = p->pending_count;
  KR_TRY(parse_operators(p, COMPARISON));
  for (int given = 0; kr_accept(&p->in, ",");) {
    KR_TRY(parse_option(p, &stage, &given));
  }
  kr_syntax *syntax = p->syntax;
  if (syntax->stage_count == KR_MAX_REDUCTIONS) {
    return kr_exceed(p, "have", KR_MAX_REDUCTIONS, "reductions");
  }
  KR_TRY(kr_expect(&p->in, ")"));
  close_stage(p, first, &stage);
  syntax->stages[syntax->stage_count] = stage;
  return emit_index(p, name, KR_NODE_STAGE, syntax->stage_count++);
}

static kr_status parse_arguments(kr_parser *p, const char *name, size_t length, int arity) {
  int count = 0;
  do {
    KR_TRY(parse_operators(p, COMPARISON));
    count++;
  } while (kr_accept(&p->in, ","));
  KR_TRY(kr_expect(&p->in, ")"));
  if (count != arity) {
    return KR_ERROR_AT(p, name, "%.*s takes %d argument%s, not %d", (int)length, name, arity,
                       arity == 1 ? "" : "s", count);
  }
  return KR_OK;
}

/* Called after the function's name and opening parenthesis. */
static kr_status parse_call(kr_parser *p, const char *name, size_t length) {
  for (size_t k = 0; k < COUNT(reductions); k++) {
    if (kr_is_word(name, length, reductions[k].name)) {
      return parse_reduction(p, name,
                             (kr_stage){.reduction = reductions[k].reduction,
                                        .accumulates = reductions[k].accumulates});
    }
  }
  kr_op op = 0;
  if (kr_find_function(name, length, &op)) {
    KR_TRY(parse_arguments(p, name, length, kr_arity(op)));
    return emit_index(p, name, KR_NODE_FUNCTION, (int)op);
  }
  for (int dtype = KR_BOOL; dtype < KR_DTYPE_END; dtype++) {
    if (kr_is_word(name, length, kr_dtype_name((kr_dtype)dtype))) {
      KR_TRY(parse_arguments(p, name, length, 1));
      return emit_index(p, name, KR_NODE_CAST, dtype);
    }
  }
  kr_move_kind kind = KR_ROLL;
  if (kr_find_move(name, length, &kind)) {
    KR_TRY(kr_parse_move(p, name, kind));
    return emit_index(p, name, KR_NODE_MOVE, p->syntax->move_count - 1);
  }
  return KR_ERROR_AT(p, name, "no function is named '%.*s'", (int)length, name);
}

static kr_status parse_operand(kr_parser *p) {
  const char *start = p->in.at;
  const size_t length = kr_name_length(start);
  if (length > 0) {
    kr_skip(&p->in, length);
    return kr_accept(&p->in, "(") ? parse_call(p, start, length) : parse_name(p, start, length);
  }
  if (kr_is_digit(*start) || *start == '.') {
    return parse_number(p);
  }
  if (kr_accept(&p->in, "(")) {
    KR_TRY(parse_operators(p, COMPARISON));
    return kr_expect(&p->in, ")");
  }
  if (*start == '-' || *start == '+' || *start == '~') {
    kr_skip(&p->in, 1);
    KR_TRY(parse_operators(p, SIGN));
    const kr_op sign = *start == '-' ? KR_OP_negative : KR_OP_positive;
    return emit_index(p, start, KR_NODE_FUNCTION, (int)(*start == '~' ? KR_OP_invert : sign));
  }
  return KR_ERROR_AT(p, start, "expected a name, a number or '('");
}

static kr_status parse_subscripts(kr_parser *p) {
  while (kr_accept(&p->in, "[")) {
    KR_TRY(emit_index(p, p->in.at, KR_NODE_SUBSCRIPT, 0));
    kr_subscript parsed;
    KR_TRY(kr_parse_subscript(&p->in, &parsed));
    KR_TRY(kr_expect(&p->in, "]"));
  }
  return KR_OK;
}

static const infix *next_infix(const kr_parser *p) {
  const char *at = p->in.at;
  for (size_t k = 0; *at && *at != ')' && k < COUNT(infixes); k++) {
    const char *token = infixes[k].token;
    if (token[0] == at[0] && (!token[1] || token[1] == at[1])) {
      return &infixes[k];
    }
  }
  return NULL;
}

/* An operand, and the operators after it that bind at least as tightly as `lowest`. */
static kr_status parse_operators(kr_parser *p, precedence lowest) {
  if (p->depth++ > KR_MAX_DEPTH) {
    return kr_exceed(p, "nest", KR_MAX_DEPTH, "levels deep");
  }
  KR_TRY(parse_operand(p));
  KR_TRY(parse_subscripts(p));
  bool has_compared = false;
  for (const infix *o = next_infix(p); o && o->precedence >= lowest; o = next_infix(p)) {
    if (o->precedence == COMPARISON && has_compared) {
      return KR_ERROR_AT(p, p->in.at, "comparisons do not chain; write (a < b) & (b < c)");
    }
    has_compared = o->precedence == COMPARISON;
    const char *at = p->in.at;
    kr_skip(&p->in, o->token[1] ? 2 : 1);
    KR_TRY(parse_operators(p, o->precedence == POWER ? SIGN : o->precedence + 1));
    KR_TRY(emit_index(p, at, KR_NODE_FUNCTION, (int)o->op));
  }
  p->depth--;
  return KR_OK;
}

kr_status kr_parse_argument(kr_parser *p) {
  return parse_operators(p, COMPARISON);
}
// NOLINTEND(misc-no-recursion)

static kr_status check_names(int count, const char *const *names) {
  KR_REQUIRE(count >= 0 && count <= KR_MAX_OPERANDS, "there are %d operands; 0 to %d are possible",
             count, KR_MAX_OPERANDS);
  KR_REQUIRE(names || count == 0, "the names are null");
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(names[k], "name %d is null", k);
    const size_t length = kr_name_length(names[k]);
    KR_REQUIRE(length > 0 && !names[k][length],
               "'%.60s' is not a name: letters, digits and '_', with no digit first", names[k]);
    for (int earlier = 0; earlier < k; earlier++) {
      KR_REQUIRE(!kr_is_word(names[k], length, names[earlier]), "two operands are named '%s'",
                 names[k]);
    }
  }
  return KR_OK;
}

static kr_status refuse_rest(kr_parser *p) {
  const char *at = p->in.at;
  if (kr_accept(&p->in, "and") || kr_accept(&p->in, "or")) {
    return KR_ERROR_AT(p, at, "for 'and' and 'or' write & and |, with comparisons in parentheses");
  }
  switch (*at) {
    case ')':
      return KR_ERROR_AT(p, at, "this ')' closes nothing");
    case '.':
      return KR_ERROR_AT(p, at, "operands have no attributes; call a function, or pass a view");
    default:
      return KR_ERROR_AT(p, at, "expected an operator");
  }
}

kr_status kr_parse_expression(const char *text, int count, const char *const *names,
                              kr_syntax *out) {
  KR_REQUIRE(text, "the expression is null");
  KR_TRY(check_names(count, names));
  const size_t length = strnlen(text, KR_MAX_EXPRESSION_BYTES + 1);
  if (length > KR_MAX_EXPRESSION_BYTES) {
    return KR_FAIL(KR_UNSUPPORTED, "an expression can have at most %d bytes",
                   KR_MAX_EXPRESSION_BYTES);
  }
  kr_parser p;
  p.in = kr_scan(text);
  p.count = count;
  p.names = names;
  p.syntax = out;
  p.depth = p.label_bytes = p.pending_count = 0;
  out->node_count = out->reference_count = out->stage_count = 0;
  out->move_count = out->integer_count = 0;
  out->moves_elements = false;
  memcpy(out->text, text, length + 1);

  KR_TRY(parse_operators(&p, COMPARISON));
  if (*p.in.at) {
    return refuse_rest(&p);
  }
  if (p.pending[p.pending_count - 1].kind != KR_NODE_STAGE) {
    kr_stage *whole = &out->stages[out->stage_count++];
    whole->reduction = 0;
    close_stage(&p, 0, whole);
  }
  return KR_OK;
}

kr_status kr_blame(const kr_syntax *syntax, int at, kr_status status) {
  if (status == KR_INVALID_ARGUMENT || status == KR_UNSUPPORTED) {
    kr_point_at(&(kr_scanner){syntax->text, syntax->text}, syntax->text + at);
  }
  return status;
}
