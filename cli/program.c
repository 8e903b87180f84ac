/* Choosing the subcommand, and the exit status. */
#include "cli/command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/processes.h"
#include "cli/text.h"

static void print_overview(const command *const *commands, FILE *stream) {
  fprintf(stream,
          "usage: %s COMMAND [ARGUMENTS]\n\n"
          "Krait solves large sparse linear systems, and checks its answers.\n\n",
          program_name);
  for (const command *const *cmd = commands; *cmd; cmd++) {
    fprintf(stream, "  %-9s %s\n", (*cmd)->name, (*cmd)->summary);
  }
  fprintf(stream, "\n'%s COMMAND --help' describes a command; '%s --version' gives the version.\n",
          program_name, program_name);
}

static kr_status run(const command *const *commands, char **words) {
  const char *name = words[0];
  if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
    print_overview(commands, stdout);
    return KR_OK;
  }
  if (strcmp(name, "--version") == 0) {
    printf("%s %s\n", program_name, kr_version());
    return KR_OK;
  }
  char names[128] = "";
  for (const command *const *cmd = commands; *cmd; cmd++) {
    append(names, sizeof names, "%s%s", *names ? ", " : "", (*cmd)->name);
    if (strcmp(name, (*cmd)->name) == 0) {
      arguments args;
      TRY(parse_arguments(*cmd, words + 1, &args));
      if (args.wants_help) {
        print_help(*cmd);
        return KR_OK;
      }
      return (*cmd)->run(&args);
    }
  }
  return FAIL(KR_INVALID_ARGUMENT, "unknown command '%s'; the commands are %s", name, names);
}

enum { SOLVED = 0, NOT_SOLVED = 1, BAD_INPUT = 2, MACHINE_FAILED = 3 };

static int exit_status(kr_status status) {
  switch (status) {
    case KR_OK:
      return SOLVED;
    case KR_NOT_SOLVED:
      return NOT_SOLVED;
    case KR_INVALID_ARGUMENT:
    case KR_INVALID_FILE:
    case KR_UNSUPPORTED:
      return BAD_INPUT;
    default:
      return MACHINE_FAILED;
  }
}

int end_program(kr_status status) {
  /* A solve that falls short has said why among its results. */
  if (status != KR_OK && status != KR_NOT_SOLVED) {
    print_plain(stderr, "%s: %s", program_name, failure_message());
  }
  return exit_status(status);
}

int run_program(const command *const *commands, char **words) {
  if (!*words) {
    print_overview(commands, stderr);
    return BAD_INPUT;
  }
  (void)signal(SIGXFSZ, SIG_IGN); /* a quota is then an error like a full disk */
  kr_status status = run(commands, words);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    status = FAIL(KR_WRITE_ERROR, "cannot write to standard output: %m");
  }
  return end_program(agree(status));
}
