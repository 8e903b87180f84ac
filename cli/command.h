/* A subcommand, and the reading of its arguments. */
#ifndef KRAIT_CLI_COMMAND_H
#define KRAIT_CLI_COMMAND_H

#include <stdbool.h>

#include "cli/failure.h"

enum { MAX_FLAGS = 24, MAX_OPERANDS = 2, MAX_EXAMPLES = 6 };

typedef struct flag {
  const char *name;  /* "--device" */
  const char *value; /* what to call its value in the help; null for a switch */
  const char *help;
} flag;

typedef struct arguments {
  const char *operands[MAX_OPERANDS]; /* null where not given */
  const char *values[MAX_FLAGS];      /* by the flag's index; null if absent, "" for a switch */
  char solver_options[1024];          /* the solver's flags, as an option string */
  bool wants_help;
} arguments;

/* The library's options that a command offers as flags. */
typedef struct option_table {
  const kr_option *(*at)(int index);
  kr_status (*check)(const char *options);
} option_table;

typedef struct command {
  const char *name, *usage, *summary;
  const char *details;
  const char *examples[MAX_EXAMPLES]; /* what follows the command's name */
  int min_operands, max_operands;
  flag flags[MAX_FLAGS];
  option_table options; /* zeroed if it has none */
  kr_status (*run)(const arguments *args);
} command;

extern const command solve_command, eigs_command, info_command, convert_command, gallery_command,
    devices_command;

/* `words` follow the command's name and end with a null. Flags are never abbreviated, so that a new
   one cannot change what an old command line means. */
kr_status parse_arguments(const command *cmd, char **words, arguments *out);
void print_help(const command *cmd);

/* Sets `*out` if the flag was given. */
kr_status parse_real(const char *flag_name, const char *value, double *out);

/* Both lists end with a null. These return the exit status; the second also explains a failure. */
int run_program(const command *const *commands, char **words);
int end_program(kr_status status);

#endif
