#include "linalg/files/text/commas.h"

#include "linalg/files/text/fields.h"

kr_line_shape kr_shape_of_line(const char *line) {
  kr_line_shape shape = {.could_be_decimal = true};
  for (const char *c = kr_skip_blanks(line); kr_has_field(c); c = kr_skip_blanks(c)) {
    if (*c == ';') {
      shape.commas_are_inside = true;
      c++;
      continue;
    }
    const char *group = c;
    int64_t commas = 0;
    bool has_point = false;
    for (; *c == ',' || !kr_ends_field(*c); c++) {
      has_point |= *c == '.';
      commas += *c == ',';
      shape.could_be_decimal &= *c != ',' || (c > group && kr_is_digit(c[-1]) && kr_is_digit(c[1]));
    }
    const bool is_pair = group > line && group[-1] == '('; /* Fortran's complex number */
    shape.could_be_decimal &= commas == 0 || (commas == 1 && !has_point && !is_pair);
    shape.commas_are_inside |= commas > 0 && group > line && group[-1] == '"' && *group != ',';
    shape.commas += commas;
    shape.groups++;
  }
  return shape;
}

/* The decimal mark of a line with commas, or KR_MARK_UNKNOWN if it can be read both ways. */
static kr_decimal_mark judge_line(const kr_commas *commas, const char *line) {
  const kr_line_shape shape = kr_shape_of_line(line);
  if (shape.commas_are_inside || (shape.could_be_decimal && shape.groups == commas->fields)) {
    return KR_MARK_COMMA;
  }
  return shape.could_be_decimal && shape.groups > 1 ? KR_MARK_UNKNOWN : KR_MARK_POINT;
}

bool kr_begins_with_thousands(const char *text) {
  const char *digits = text + (*text == '-' || *text == '+');
  const size_t count = strspn(digits, "0123456789");
  return count >= 1 && count <= 3 && *digits != '0' && digits[count] == ',' &&
         strspn(digits + count + 1, "0123456789") == 3;
}

static bool could_group_thousands(const kr_decimal *d) {
  return kr_begins_with_thousands(d->digits) &&
         kr_ends_field(d->digits[d->count + (int64_t)strlen(",000")]);
}

kr_status kr_refuse_unclear_comma(kr_location location, const char *text) {
  return KR_FAIL_AT(
      location,
      "'%.*s' may be one number with a decimal comma, or two; pass --decimal comma or "
      "--decimal point",
      kr_quoted_length(text), text);
}

kr_status kr_judge_comma(kr_commas *commas, const char *line, kr_location location,
                         const kr_decimal *d, bool *is_decimal) {
  if (commas->mark != KR_MARK_UNKNOWN) {
    *is_decimal = commas->mark == KR_MARK_COMMA;
    return KR_OK;
  }
  if (commas->judged_line != location.line) {
    commas->judged_line = location.line;
    commas->verdict = judge_line(commas, line);
  }
  if (commas->verdict == KR_MARK_UNKNOWN) {
    return kr_refuse_unclear_comma(location, d->digits);
  }
  *is_decimal = commas->verdict == KR_MARK_COMMA;
  if (*is_decimal && !could_group_thousands(d)) {
    commas->has_sure_comma = true;
  } else if (*is_decimal && commas->doubtful_line == 0) {
    commas->doubtful_line = location.line;
  }
  return KR_OK;
}

void kr_commas_merge(kr_commas *commas, const kr_commas *later, int64_t line) {
  commas->has_points |= later->has_points;
  commas->has_sure_comma |= later->has_sure_comma;
  if (commas->doubtful_line == 0 && later->doubtful_line > 0) {
    commas->doubtful_line = line + later->doubtful_line;
  }
  if (commas->doubtful_point == 0 && later->doubtful_point > 0) {
    commas->doubtful_point = line + later->doubtful_point;
  }
}

kr_status kr_commas_conclude(const kr_commas *commas, const char *name) {
  const kr_location location = {name, commas->doubtful_line};
  KR_EXPECT(location, location.line == 0 || (commas->has_sure_comma && !commas->has_points),
            "a comma before three digits may be a decimal comma, or may group thousands; pass "
            "--decimal comma, or take the commas out");
  const kr_location point = {name, commas->doubtful_point};
  KR_EXPECT(point, point.line == 0 || !(commas->has_sure_comma || commas->mark == KR_MARK_COMMA),
            "with decimal commas, a point before three digits may group thousands; take such "
            "points out");
  return KR_OK;
}
