/* Each example checks its own answer. */
#include <string.h>

#include "tests/support/program.h"
#include "tests/support/solving.h"

static void run_example(const char *name, const char *argument) {
  EXITS(run_program((const char *[]){text_of("examples/%s", name), argument, NULL}), 0);
}

REAL_DEVICE_TEST(examples, they_solve_their_systems) {
  const char *device = kr_context_device(context);
  const char *on_any[] = {"deblur",          "expression_operator",
                          "greens_function", "ground_state",
                          "spin_chain",      "stencil",
                          "stokes",          NULL};
  const char *on_cpu[] = {"csr", "heat", "hermitian_callback", "neumann", "reverse", NULL};
  const char *on_gpu[] = {"stream_callback", NULL};
  for (const char **name = on_any; *name; name++) {
    run_example(*name, device);
  }
  for (const char **name = strcmp(device, "cpu") == 0 ? on_cpu : on_gpu; *name; name++) {
    run_example(*name, NULL);
  }
}
