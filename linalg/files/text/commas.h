/* A comma between digits separates two fields, is a decimal comma, or groups thousands. Krait reads
   the first two where the file shows which is meant, and never guesses. */
#ifndef KRAIT_LINALG_FILES_TEXT_COMMAS_H
#define KRAIT_LINALG_FILES_TEXT_COMMAS_H

#include "linalg/files/text/decimal.h"
#include "linalg/files/text/location.h"

/* In the order of the option's values. */
typedef enum kr_decimal_mark { KR_MARK_UNKNOWN, KR_MARK_POINT, KR_MARK_COMMA } kr_decimal_mark;

/* The evidence about decimal marks from a range of lines. */
typedef struct kr_commas {
  kr_decimal_mark mark;
  int64_t fields; /* that a line should have */
  bool has_points, has_sure_comma;
  int64_t doubtful_line;   /* the first with a number such as 1,234, or 0 */
  int64_t doubtful_point;  /* likewise, with 1.234 */
  int64_t judged_line;     /* the last whose commas had to be judged */
  kr_decimal_mark verdict; /* on that line */
} kr_commas;

/* How a line splits if only blanks and semicolons separate its fields. */
typedef struct kr_line_shape {
  int64_t groups, commas;
  bool commas_are_inside; /* of fields, as semicolons or quotes show */
  bool could_be_decimal;  /* each comma is between digits, and alone in a group with no point */
} kr_line_shape;

kr_line_shape kr_shape_of_line(const char *line);

/* Records a number that ends at `end`. From 1.000 to 999.999, its point may group thousands. */
static inline void kr_note_point(kr_commas *commas, kr_location location, const kr_decimal *d,
                                 const char *end) {
  const int64_t length = end - d->digits;
  commas->has_points |= d->has_point;
  if (length >= 5 && length <= 7 && end[-4] == '.' && *d->digits != '0' && !d->has_exponent &&
      commas->doubtful_point == 0) {
    commas->doubtful_point = location.line;
  }
}

/* Whether the text begins as 1,234 does. */
bool kr_begins_with_thousands(const char *text);

/* Refuses a field, such as 14,5, that nothing shows to be one number or two. */
kr_status kr_refuse_unclear_comma(kr_location location, const char *text);

/* Decides whether the comma after the digits of `d` is a decimal comma. */
kr_status kr_judge_comma(kr_commas *commas, const char *line, kr_location location,
                         const kr_decimal *d, bool *is_decimal);

/* Adds what was seen in later lines, which were counted from the one after `line`. */
void kr_commas_merge(kr_commas *commas, const kr_commas *later, int64_t line);

/* Once the file has been read, refuses it if its commas or points may have grouped thousands. */
kr_status kr_commas_conclude(const kr_commas *commas, const char *name);

#endif
