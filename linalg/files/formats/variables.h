/* Choosing among the named variables of a file. */
#ifndef KRAIT_LINALG_FILES_FORMATS_VARIABLES_H
#define KRAIT_LINALG_FILES_FORMATS_VARIABLES_H

#include "linalg/files/formats/formats.h"

typedef struct kr_variable {
  char name[KR_NAME_BYTES];
  int64_t rows, cols;
  kr_file *contents;  /* which the list owns; null if it has not been read */
  bool is_not_finite; /* which is an error only if it is chosen */
} kr_variable;

/* A kr_list of those. */
void kr_variables_end(kr_list *variables);

/* Adds one with no contents; or one whose empty contents the caller is to fill. */
kr_status kr_list_variable(kr_list *variables, const kr_file *whole, const char *name, int64_t rows,
                           int64_t cols);
kr_status kr_start_variable(kr_list *variables, const kr_file *whole, const char *name,
                            kr_file **out);

/* Reads a variable that has no contents yet. */
typedef struct kr_variable_reader {
  kr_status (*read)(void *self, const char *name, kr_file *out);
  void *self;
} kr_variable_reader;

/* Makes `file` the one that the settings ask for, with any right-hand side. */
kr_status kr_choose_variables(kr_list *variables, const kr_read_settings *settings,
                              kr_variable_reader reader, kr_file *file);

#endif
