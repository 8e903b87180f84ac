#include "linalg/files/formats/variables.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_VARIABLES = 10000, LIST_BYTES = 200 };

/* By role, in the order of preference. */
static const char *const usual_names[][5] = {
    {"A", "K"}, {"b", "rhs", "f", "B"}, {"M", "B"}, {NULL}};
static const char *const flags[] = {"--variable", "--rhs-variable", "--mass-variable"};

static kr_variable *end_of(const kr_list *variables) {
  return variables->count > 0 ? (kr_variable *)variables->items + variables->count
                              : variables->items;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(v, variables) \
  for (kr_variable *v = (variables)->items; v != end_of(variables); v++)
/* NOLINTEND(bugprone-macro-parentheses) */

void kr_variables_end(kr_list *variables) {
  FOR_EACH(v, variables) {
    kr_file_destroy(v->contents);
  }
  free(variables->items);
}

kr_status kr_list_variable(kr_list *variables, const kr_file *whole, const char *name, int64_t rows,
                           int64_t cols) {
  KR_EXPECT(kr_whole_of(whole), variables->count < MOST_VARIABLES, "it has over %d variables",
            MOST_VARIABLES);
  kr_variable added = {.rows = rows, .cols = cols};
  snprintf(added.name, sizeof added.name, "%s", name);
  return kr_list_append(variables, &added, 1, sizeof added);
}

kr_status kr_start_variable(kr_list *variables, const kr_file *whole, const char *name,
                            kr_file **out) {
  KR_TRY(kr_list_variable(variables, whole, name, 0, 0));
  const kr_status status = kr_file_create(kr_whole_of(whole).name, whole->context, out);
  end_of(variables)[-1].contents = *out;
  return status;
}

typedef struct names {
  char text[LIST_BYTES];
  int count;
  kr_variable *last;
} names;

static void add_name(names *list, kr_variable *v) {
  const size_t used = strlen(list->text);
  snprintf(list->text + used, sizeof list->text - used, "%s%s", used > 0 ? ", " : "", v->name);
  list->count++;
  list->last = v;
}

/* A struct's field, such as Problem.A, also answers to its own name. */
static names named(const kr_list *variables, const char *name) {
  names found[2] = {0};
  FOR_EACH(v, variables) {
    const char *field = strrchr(v->name, '.');
    const bool is_exact = strcmp(v->name, name) == 0;
    if (is_exact || (field && strcmp(field + 1, name) == 0)) {
      add_name(&found[!is_exact], v);
    }
  }
  return found[found[0].count == 0];
}

/* A parameter, such as a frequency f, may have a usual name too. */
static names by_usual_name(const kr_list *variables, int role, bool takes_scalars) {
  names found = {0};
  for (const char *const *name = usual_names[role]; *name && found.count == 0; name++) {
    found = named(variables, *name);
    const bool is_scalar = found.count == 1 && found.last->rows == 1 && found.last->cols == 1;
    found = is_scalar && !takes_scalars ? (names){0} : found;
  }
  return found;
}

static names with_sides_of_at_least(const kr_list *variables, int64_t shorter, int64_t longer) {
  names found = {0};
  FOR_EACH(v, variables) {
    if (kr_min(v->rows, v->cols) >= shorter && kr_max(v->rows, v->cols) >= longer) {
      add_name(&found, v);
    }
  }
  return found;
}

/* With no usual name, the sole matrix serves as one. Anything else must be alone but for scalars,
   since the x of another solver must not pass for b. */
static kr_status choose(const kr_list *variables, const char *name, int role, kr_location where,
                        kr_variable **out) {
  const names all = with_sides_of_at_least(variables, 0, 0);
  KR_EXPECT(where, all.count > 0, "it holds no array of numbers with one or two axes");
  const bool takes_scalars = with_sides_of_at_least(variables, 2, 2).count == 0;
  names found = *name ? named(variables, name) : by_usual_name(variables, role, takes_scalars);
  KR_EXPECT(where, found.count > 0 || !*name, "it has no matrix or vector named '%s', only %s",
            name, all.text);
  found = found.count > 0 || role != KR_AS_MATRIX ? found : with_sides_of_at_least(variables, 2, 2);
  found =
      found.count > 0 || role != KR_AS_MATRIX ? found : by_usual_name(variables, KR_AS_RHS, true);
  found = found.count > 0 ? found : with_sides_of_at_least(variables, 1, 2);
  found = found.count > 0 ? found : all;
  KR_EXPECT(
      where, found.count == 1, "it holds %s; %s%s", found.text,
      role == KR_AS_OTHER ? "save the one that is meant in a file of its own" : "name one with ",
      role == KR_AS_OTHER ? "" : flags[role]);
  *out = found.last;
  return KR_OK;
}

static kr_status choose_rhs(const kr_list *variables, const char *name, const kr_variable *a,
                            kr_file *file, kr_variable **out) {
  if (*name) {
    return choose(variables, name, KR_AS_RHS, kr_whole_of(file), out);
  }
  const names usual = by_usual_name(variables, KR_AS_RHS, a->rows == 1);
  names others = {0};
  FOR_EACH(v, variables) {
    if (v != a && a->cols > 1 && kr_min(v->rows, v->cols) == 1 && v->rows * v->cols == a->rows) {
      add_name(&others, v);
    }
  }
  const kr_variable *b = usual.last;
  if (usual.count == 1 && b != a &&
      (b->rows != b->cols || b->rows == 1 || strcmp(b->name, "b") == 0)) {
    *out = usual.last;
    return KR_OK;
  }
  char warning[2 * LIST_BYTES];
  snprintf(warning, sizeof warning, "it also holds %s, which only --rhs-variable would take for b",
           others.text);
  return others.count > 0 ? kr_file_warn(file, warning) : KR_OK;
}

/* `out` keeps its name, its comment and its warning. */
static kr_status take(kr_variable *v, kr_variable_reader reader, kr_file *out) {
  KR_EXPECT(kr_whole_of(out), !v->is_not_finite, "%s has a NaN or an infinity", v->name);
  if (!v->contents) {
    return reader.read(reader.self, v->name, out);
  }
  kr_file *from = v->contents;
  const kr_file old = *out;
  *out = *from;
  out->name = old.name;
  out->comment = old.comment;
  out->warning = old.warning;
  from->entries = old.entries;
  from->elements = old.elements;
  return KR_OK;
}

kr_status kr_choose_variables(kr_list *variables, const kr_read_settings *settings,
                              kr_variable_reader reader, kr_file *file) {
  FOR_EACH(v, variables) {
    v->rows = v->contents ? v->contents->rows : v->rows;
    v->cols = v->contents ? v->contents->cols : v->cols;
  }
  kr_variable *chosen = NULL;
  kr_variable *rhs = NULL;
  KR_TRY(choose(variables, settings->variable, settings->role, kr_whole_of(file), &chosen));
  KR_TRY(settings->role == KR_AS_MATRIX
             ? choose_rhs(variables, settings->rhs_variable, chosen, file, &rhs)
             : KR_OK);
  KR_EXPECT(kr_whole_of(file), rhs != chosen, "%s cannot be both the matrix and b", chosen->name);
  KR_TRY(take(chosen, reader, file));
  KR_TRY(rhs ? kr_file_create(kr_whole_of(file).name, file->context, &file->rhs) : KR_OK);
  return rhs ? take(rhs, reader, file->rhs) : KR_OK;
}
