# Writes the Fortran module `module`, which binds the C header `header`. Its input is the Fortran
# sources that call it. Other headers are in `folder`; if `uses` is krait_c_api, that has them.
#
# - Each constant becomes a default integer, and each struct kr_x the type c_x, zero by default.
# - Each function that the sources name gets a procedure of that name. Its integers may be of any
#   kind, and a pointer that C allows to be null may be absent. While it runs, messages count from 1.

BEGIN {
  read_header(header)
}

{
  gsub(/'[^']*'|!.*/, "")
  for (line = $0; match(line, /kr_[a-z0-9_]+/); line = substr(line, RSTART + RLENGTH)) {
    is_named[substr(line, RSTART, RLENGTH)] = 1
  }
}

function read_header(path,    line, words, is_in_comment, text, rest) {
  if (is_read[path]++) return
  while ((getline line < path) > 0) {
    sub(/\/\*.*\*\//, "", line)
    if (is_in_comment && !sub(/.*\*\//, "", line)) continue
    is_in_comment = sub(/\/\*.*/, "", line)
    is_own = uses != "krait_c_api" || path == header
    split(line, words, " ")
    if (words[2] ~ /^"krait/) read_header(folder "/" between(words[2], "/", "\""))
    if (words[1] == "#define" && words[3] ~ /^[0-9]+$/ && is_own) constant(words[2], words[3])
    if (words[1] ~ /^#/) continue
    for (text = text " " line; match(text, /^[^{};]*(\{[^}]*\}[^;]*)?;/); text = rest) {
      rest = substr(text, RLENGTH + 1)
      declaration(tidy(substr(text, 1, RLENGTH - 1)))
    }
  }
}

function tidy(words) {
  gsub(/[ \t]+/, " ", words)
  gsub(/^ | $/, "", words)
  return words
}

function between(words, opening, closing) {
  sub("^[^" opening "]*[" opening "]", "", words)
  sub("[" closing "][^" closing "]*$", "", words)
  return words
}

# Fortran ignores case, so KR_FFT would be kr_fft.
function constant(name, value) {
  constants = constants "  integer, parameter :: " name (name == "KR_FFT" ? "_FORWARD" : "") \
    " = " value "\n"
}

function declaration(words,    parts, count, k, pair) {
  split(words, parts, " ")
  if (words ~ /^typedef struct .*\{/) {
    is_struct[parts[3]] = 1
    if (is_own) structure(parts[3], between(words, "{", "}"))
  } else if (words ~ /^(typedef )?enum/) {
    is_enum[parts[3]] = 1
    count = is_own ? split(between(words, "{", "}"), parts, ",") : 0
    for (k = 1; k <= count; k++) {
      if (split(parts[k], pair, "=") == 2) constant(tidy(pair[1]), tidy(pair[2]))
    }
  } else if (parts[1] == "KR_API" && is_own) {
    prototypes[++prototype_count] = substr(words, length("KR_API ") + 1)
  }
}

function c_name(name) {
  return "c" substr(name, 3)
}

function type_of(base) {
  if (base in is_enum || base ~ /^(int|int32_t|MPI_Fint)$/) return "integer(c_int)"
  if (base ~ /^u?int64_t$/) return "integer(c_int64_t)"
  if (base == "size_t") return "integer(c_size_t)"
  if (base == "double") return "real(c_double)"
  if (base == "char") return "character(kind=c_char)"
  if (base ~ /_fn$/) return "type(c_funptr)"
  return base in is_struct ? "type(" c_name(base) ")" : ""
}

function structure(name, body,    lines, line_count, j, fields, count, k, base, type, zero, field,
                   extents) {
  types = types "\n  type, bind(c) :: " c_name(name) "\n"
  line_count = split(body, lines, ";")
  for (j = 1; j < line_count; j++) {
    sub(/^ *(const )?/, "", lines[j])
    base = substr(lines[j], 1, index(lines[j], " ") - 1)
    count = split(substr(lines[j], length(base) + 1), fields, ",")
    for (k = 1; k <= count; k++) {
      field = tidy(fields[k])
      type = sub(/^\*/, "", field) ? "type(c_ptr)" : type_of(base)
      zero = type == "type(c_ptr)" ? "c_null_ptr" : base == "char" ? "c_null_char" : \
        base in is_struct ? c_name(base) "()" : "0"
      if (split(field, extents, /[][]+/) == 4) field = extents[1] "[" extents[3] ", " extents[2] "]"
      sub(/\[/, "(", field)
      sub(/\]/, ")", field)
      types = types "    " type " :: " field " = " zero "\n"
    }
  }
  types = types "  end type\n"
}

# C does not say which pointers are to several elements.
function is_array(caller, name, base, is_const) {
  return base == "char" || (is_const && !(base in is_struct)) ||
    name ~ /^(operands|arrays|factors|terms|arguments|(in|out)puts|members|axes|shifts|z|index)$/ ||
    caller " " name ~ /^kr_array_meshgrid |^kr_operator_resolvent values/
}

# Sets `name`; `in_c` and `in_fortran`, its declarations; and `actual`, which passes one as the other.
function parameter(caller, words,    parts, count, stars, is_const, base, type) {
  if (words ~ /\(/) words = "kr_any_fn " between(substr(words, 1, index(words, ")")), "*", ")")
  is_const = gsub(/const /, "", words) > 0
  stars = gsub(/\*/, " ", words)
  count = split(words, parts, " ")
  base = parts[1]
  name = parts[count]
  type = stars == 2 || type_of(base) == "" ? "type(c_ptr)" : type_of(base)
  in_c = in_fortran = type ", value :: " name
  actual = name
  if (stars == 0 && type ~ /^integer/) {
    in_fortran = "class(*), intent(in) :: " name
    actual = type == "integer(c_int)" ? "narrow(" name ")" : "int(whole(" name "), " between(type, "(", ")") ")"
  } else if (stars == 2 || (stars == 1 && type_of(base) != "")) {
    in_c = "type(c_ptr), value :: " name
    in_fortran = type (is_const ? ", intent(in)" : "") ", optional, target :: " name \
      (is_array(caller, name, stars == 2 ? "" : base, is_const) ? "(*)" : "")
    actual = "at_" name
  }
}

function bind(prototype,    head, called, result, list, count, k, names, actuals, c_part, body,
              locals, keyword) {
  head = substr(prototype, 1, index(prototype, "(") - 1)
  called = substr(head, match(head, /kr_[a-z0-9_]+$/))
  if (!(called in is_named) && called != "kr_set_message_origin") return
  result = head ~ /\*/ ? "type(c_ptr)" : type_of(substr(head, 1, index(head, " ") - 1))
  keyword = result == "" ? "subroutine" : "function"
  count = prototype ~ /\(void\)$/ ? 0 : split(between(prototype, "(", ")"), list, ",")
  for (k = 1; k <= count; k++) {
    parameter(called, tidy(list[k]))
    names = names (k > 1 ? ", &\n      " : "") name
    actuals = actuals (k > 1 ? ", &\n      " : "") actual
    c_part = c_part "      " in_c "\n"
    locals = locals "    " in_fortran "\n"
    if (actual ~ /^at_/) {
      locals = locals "    type(c_ptr) :: " actual "\n"
      body = body "    " actual " = c_null_ptr\n    if (present(" name ")) " actual " = c_loc(" name ")\n"
    }
  }
  interfaces = interfaces "    " tidy(result " " keyword) " " c_name(called) "(" names ") &\n" \
    "      bind(c, name='" called "')\n      import\n" c_part "    end " keyword "\n\n"
  if (called == "kr_set_message_origin") return

  procedures = procedures "\n  recursive " tidy((result == "integer(c_int)" ? "integer" : result) " " keyword) \
    " " called "(" names ")\n" locals "    integer(c_int) :: callers_origin\n\n" body \
    "    callers_origin = c_set_message_origin(1_c_int)\n" \
    "    " (result == "" ? "call " : called " = ") c_name(called) "(" actuals ")\n" \
    "    callers_origin = c_set_message_origin(callers_origin)\n  end " keyword "\n"
}

END {
  for (p = 1; p <= prototype_count; p++) bind(prototypes[p])
  printf "! Generated from the C headers.\nmodule %s\n  use, intrinsic :: iso_c_binding\n", module
  printf "  use %s\n  implicit none\n\n%s%s\n", uses, constants, types
  printf "  interface\n%s  end interface\n\ncontains\n%send module\n", interfaces, procedures
}
