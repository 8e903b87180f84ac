#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "cli/stopwatch.h"

static atomic_int caught;
static _Atomic double deadline;

/* timeout(1) and batch systems send one request twice over, to the process and to its group. */
static const double seconds_of_echo = 1;

static void note_signal(int number) {
  if (caught == 0) {
    deadline = seconds_now() + seconds_of_echo;
    caught = number;
  } else if (seconds_now() > deadline) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
}

void catch_interrupts(void) {
  const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

const char *interruption(void) {
  return caught == 0 ? NULL : caught == SIGINT ? "SIGINT" : "SIGTERM";
}
