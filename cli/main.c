/* The krait command. */
#include "cli/command.h"

int main(int argc, char **argv) {
  static const command *const commands[] = {
      &solve_command,   &eigs_command,    &info_command, &convert_command,
      &gallery_command, &devices_command, NULL};
  return run_program(commands, argv + (argc > 0));
}
