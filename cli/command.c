#include "cli/command.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/processes.h"
#include "cli/text.h"

typedef struct spelling {
  char text[64];
} spelling;

/* "max_iterations" is "--max-iterations". */
static spelling flag_for(const kr_option *option) {
  spelling name;
  snprintf(name.text, sizeof name.text, "--%s", option->name);
  for (char *c = strchr(name.text, '_'); c; c = strchr(c, '_')) {
    *c = '-';
  }
  return name;
}

/* Two solver options are not flags: --x0 replaces guess, and the command has its own --precision,
   which applies to the files too. */
static bool is_offered(const kr_option *option) {
  return strcmp(option->name, "guess") != 0 && strcmp(option->name, "precision") != 0;
}

/* "--pinv" is "pinv=true". */
static bool is_switch(const kr_option *option) {
  return strcmp(option->values, "false|true") == 0;
}

static const kr_option *option_at(const command *cmd, int index) {
  return cmd->options.at ? cmd->options.at(index) : NULL;
}

static bool is_named(const char *word, const char *name) {
  const size_t length = strcspn(word, "=");
  return strlen(name) == length && strncmp(word, name, length) == 0;
}

/* The value of the flag at `*cursor`: what follows its "=", or else the next word. */
static kr_status take_value(char ***cursor, const char **value) {
  const char *word = **cursor;
  const char *equals = strchr(word, '=');
  REQUIRE(equals || (*cursor)[1], "%s needs a value", word);
  *value = equals ? equals + 1 : *++*cursor;
  return KR_OK;
}

static kr_status take_solver_option(const command *cmd, const kr_option *option, char ***cursor,
                                    arguments *out) {
  const char *value = "true";
  TRY(is_switch(option) && !strchr(**cursor, '=') ? KR_OK : take_value(cursor, &value));
  REQUIRE(!strpbrk(value, " ,\t\r\n"), "%s is '%s'; it must be one word, with no commas",
          flag_for(option).text, value);
  REQUIRE(append(out->solver_options, sizeof out->solver_options, "%s=%s ", option->name, value),
          "the solver's options are too long");
  return cmd->options.check(out->solver_options);
}

/* The solver option that an unknown flag was probably meant to be, or null. The library finds a
   misspelt one, and names it in its message. */
static const kr_option *intended_option(const command *cmd, const char *word) {
  const char *name = word + strspn(word, "-");
  const char *message = cmd->options.check(name) == KR_OK ? "" : kr_last_error();
  for (int k = 0; option_at(cmd, k); k++) {
    const kr_option *option = option_at(cmd, k);
    char hint[80];
    snprintf(hint, sizeof hint, "did you mean '%s'", option->name);
    if (strstr(message, hint) || is_named(name, option->name) ||
        is_named(name, flag_for(option).text + strlen("--"))) {
      return strcmp(option->name, "guess") == 0 ? NULL : option;
    }
  }
  return NULL;
}

static kr_status refuse_flag(const command *cmd, const char *word) {
  const kr_option *intended = cmd->options.at ? intended_option(cmd, word) : NULL;
  REQUIRE(!intended, "unknown flag '%s'; did you mean '%s'?", word, flag_for(intended).text);

  char names[256] = "";
  for (int k = 0; k < MAX_FLAGS && cmd->flags[k].name; k++) {
    append(names, sizeof names, "%s%s", k > 0 ? ", " : "", cmd->flags[k].name);
  }
  return FAIL(KR_INVALID_ARGUMENT, "unknown flag '%s'; see '%s %s --help', which describes %s%s",
              word, program_name, cmd->name, names,
              cmd->options.at ? " and the solver's options" : "");
}

static kr_status take_flag(const command *cmd, char ***cursor, arguments *out) {
  const char *word = **cursor;
  for (int k = 0; k < MAX_FLAGS && cmd->flags[k].name; k++) {
    if (is_named(word, cmd->flags[k].name)) {
      REQUIRE(cmd->flags[k].value || !strchr(word, '='), "%s takes no value", cmd->flags[k].name);
      out->values[k] = "";
      return cmd->flags[k].value ? take_value(cursor, &out->values[k]) : KR_OK;
    }
  }
  for (int k = 0; option_at(cmd, k); k++) {
    const kr_option *option = option_at(cmd, k);
    if (is_offered(option) && is_named(word, flag_for(option).text)) {
      return take_solver_option(cmd, option, cursor, out);
    }
  }
  return refuse_flag(cmd, word);
}

kr_status parse_arguments(const command *cmd, char **words, arguments *out) {
  *out = (arguments){0};
  int operands = 0;
  bool flags_ended = false;
  for (; *words; words++) {
    const char *word = *words;
    if (flags_ended || word[0] != '-' || word[1] == '\0') {
      REQUIRE(operands < cmd->max_operands, "unexpected argument '%s'; usage: %s %s %s", word,
              program_name, cmd->name, cmd->usage);
      out->operands[operands++] = word;
    } else if (strcmp(word, "--") == 0) {
      flags_ended = true;
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
      out->wants_help = true;
      return KR_OK;
    } else {
      TRY(take_flag(cmd, &words, out));
    }
  }
  REQUIRE(operands >= cmd->min_operands, "an argument is missing; usage: %s %s %s", program_name,
          cmd->name, cmd->usage);
  return KR_OK;
}

enum { HELP_COLUMN = 30 };

static void print_flag(const char *name, const char *value, const char *help) {
  const int width = printf("  %s %s", name, value ? value : "");
  const bool fits = width < HELP_COLUMN;
  printf("%s%*s%s\n", fits ? "" : "\n", fits ? HELP_COLUMN - width : HELP_COLUMN, "", help);
}

void print_help(const command *cmd) {
  printf("usage: %s %s %s\n\n%s.\n\n", program_name, cmd->name, cmd->usage, cmd->summary);
  for (int k = 0; k < MAX_FLAGS && cmd->flags[k].name; k++) {
    print_flag(cmd->flags[k].name, cmd->flags[k].value, cmd->flags[k].help);
  }
  for (int k = 0; option_at(cmd, k); k++) {
    const kr_option *option = option_at(cmd, k);
    if (is_offered(option)) {
      print_flag(flag_for(option).text, is_switch(option) ? NULL : option->values, option->help);
      if (!is_switch(option)) {
        printf("%*s(default: %s)\n", HELP_COLUMN, "", option->default_value);
      }
    }
  }
  printf("\n%s\nExamples:\n", cmd->details);
  for (int k = 0; k < MAX_EXAMPLES && cmd->examples[k]; k++) {
    printf("  %s%s %s %s\n", launcher, program_name, cmd->name, cmd->examples[k]);
  }
}

kr_status parse_real(const char *flag_name, const char *value, double *out) {
  if (value) {
    char *end = NULL;
    *out = strtod(value, &end);
    REQUIRE(end != value && *end == '\0' && isfinite(*out),
            "%s is '%s'; it must be a finite number", flag_name, value);
  }
  return KR_OK;
}
