/* What the files of the parser share. */
#ifndef KRAIT_LINALG_UFUNCS_PARSER_H
#define KRAIT_LINALG_UFUNCS_PARSER_H

#include "linalg/text/scanner.h"
#include "linalg/ufuncs/syntax.h"

typedef struct kr_parser {
  kr_scanner in;
  int count;
  const char *const *names;
  kr_syntax *syntax;
  int depth, label_bytes;

  /* The nodes of the stages that are still open. */
  int pending_count;
  kr_node pending[KR_MAX_NODES];
} kr_parser;

#define KR_ERROR_AT(p, at, ...) KR_SYNTAX_ERROR(&(p)->in, at, __VA_ARGS__)

/* Refuses the expression: it "can `what` at most `limit` `things`". */
kr_status kr_exceed(kr_parser *p, const char *what, int limit, const char *things);

/* Reads an expression, up to a comma or a closing parenthesis. */
kr_status kr_parse_argument(kr_parser *p);

bool kr_find_move(const char *name, size_t length, kr_move_kind *out);

/* Reads the rest of the call at `name`, after its opening parenthesis, and adds it to `moves`. */
kr_status kr_parse_move(kr_parser *p, const char *name, kr_move_kind kind);

#endif
