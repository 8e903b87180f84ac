/* Times an iteration for run.py:

     iteration_DEVICE METHOD PROBLEM ITERATIONS CHECK_ITERATIONS REPEATS SOLVER...
     iteration_DEVICE bandwidth

   It prints a JSON object for each solver. A time is that of a whole solve, with its start and its
   checks, over the iterations. The solvers take turns, so that they meet the same state of the
   machine. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/drivers/solver.h"
#include "cli/stopwatch.h"

enum { MAX_SOLVERS = 8, MAX_REPEATS = 32, FIRST_SOLVER = 6 };

typedef struct entrant {
  const timed_solver *solver;
  void *state;
  double early_residual, residual;
  double seconds[MAX_REPEATS];
} entrant;

static entrant enter(const char *name, const problem *p, int check_iterations, int iterations) {
  const timed_solver *const *found = solvers;
  while (*found && strcmp((*found)->name, name) != 0) {
    found++;
  }
  if (!*found) {
    fprintf(stderr, "there is no solver '%s' on %s\n", name, device_name);
    exit(2);
  }
  entrant e = {.solver = *found, .state = (*found)->prepare(p)};
  e.solver->solve(e.state, p, check_iterations);
  e.early_residual = true_residual(p);
  e.solver->solve(e.state, p, iterations);
  e.residual = true_residual(p);
  return e;
}

static void print_entrant(const entrant *e, const problem *p, int iterations, int repeats) {
  printf("{\"solver\": \"%s\", \"rows\": %" PRId64
         ", \"early_residual\": %.17g, \"residual\": %.17g, "
         "\"setup\": %.0f, \"copy\": %.0f, \"microseconds\": [",
         e->solver->name, p->rows, e->early_residual, e->residual, 1e6 * p->setup_seconds,
         1e6 * p->copy_seconds);
  for (int k = 0; k < repeats; k++) {
    printf("%s%.3f", k > 0 ? ", " : "", 1e6 * e->seconds[k] / iterations);
  }
  printf("]}\n");
}

static int count_from(const char *word) {
  return (int)strtol(word, NULL, 10);
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  check(kr_context_create(device_name, &context));
  if (argc == 2 && strcmp(argv[1], "bandwidth") == 0) {
    char description[128];
    check(kr_device_describe(device_name, sizeof description, description));
    printf("{\"device\": \"%s\", \"bytes_per_second\": %.4g}\n", description,
           memory_bandwidth(context));
    return 0;
  }
  const int count = argc - FIRST_SOLVER;
  if (count < 1 || count > MAX_SOLVERS || count_from(argv[5]) > MAX_REPEATS) {
    fprintf(stderr, "usage: %s METHOD PROBLEM ITERATIONS CHECK_ITERATIONS REPEATS SOLVER...\n",
            argv[0]);
    return 2;
  }

  const problem p = load_problem(context, argv[1], argv[2]);
  const int iterations = count_from(argv[3]);
  const int repeats = count_from(argv[5]);
  entrant entrants[MAX_SOLVERS];
  for (int s = 0; s < count; s++) {
    entrants[s] = enter(argv[FIRST_SOLVER + s], &p, count_from(argv[4]), iterations);
  }
  for (int k = 0; k < repeats; k++) {
    for (entrant *e = entrants; e < entrants + count; e++) {
      const double began = seconds_now();
      e->solver->solve(e->state, &p, iterations);
      e->seconds[k] = seconds_now() - began;
    }
  }
  for (int s = 0; s < count; s++) {
    print_entrant(&entrants[s], &p, iterations, repeats);
  }
  return 0;
}
