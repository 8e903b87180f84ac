#include "kernels/cpu/threads/startable.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* libgomp keeps a team for each calling thread. This is the largest that was found to fit. */
static _Thread_local int largest_team = 1;

/* OMP_STACKSIZE has a unit of B, K, M or G, which by default is K. */
static void give_openmp_stack(pthread_attr_t *attributes) {
  static const char units[] = "BKMG";
  const char *setting = getenv("OMP_STACKSIZE");
  if (setting) {
    char *end = NULL;
    const size_t number = strtoull(setting, &end, 10);
    const char *unit = strchr(units, toupper(end[strspn(end, " ")]));
    pthread_attr_setstacksize(attributes, number << 10 * (unit && *unit ? unit - units : 1));
  }
}

static void *wait_at(void *gate) {
  pthread_mutex_lock(gate);
  pthread_mutex_unlock(gate);
  return NULL;
}

/* Has up to so many threads alive at once, and returns how many that was. */
static int try_threads(int wanted) {
  pthread_t threads[wanted];
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  give_openmp_stack(&attributes);

  int started = 0;
  pthread_mutex_lock(&gate);
  while (started < wanted && pthread_create(&threads[started], &attributes, wait_at, &gate) == 0) {
    started++;
  }
  pthread_mutex_unlock(&gate);
  for (int k = 0; k < started; k++) {
    pthread_join(threads[k], NULL);
  }
  pthread_attr_destroy(&attributes);
  return started;
}

/* Once a trial has fallen short there is no other, since each would take as long. Half of the
   threads that it started are then used, which leaves room for the solve's own memory. */
int kr_startable_threads(int wanted) {
  static _Thread_local int limit;
  if (wanted > largest_team && limit == 0) {
    const int more = wanted - largest_team;
    const int started = try_threads(more);
    largest_team += started == more ? more : started / 2;
    limit = started == more ? 0 : largest_team;
  }
  return wanted < largest_team ? wanted : largest_team;
}
