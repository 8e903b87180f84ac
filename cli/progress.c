#include "cli/progress.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/processes.h"
#include "cli/stopwatch.h"
#include "cli/text.h"

enum { BAR_WIDTH = 24 }; /* so that the line fits in 80 columns */

static const double seconds_between_drawings = 0.1;

static atomic_int caught;
static _Atomic double deadline;

/* timeout(1) and batch systems signal both the process and its group, so a second signal within
   this time is ignored. */
static const double duplicate_signal_seconds = 1;

static void note_signal(int number) {
  if (caught == 0) {
    deadline = seconds_now() + duplicate_signal_seconds;
    caught = number;
  } else if (seconds_now() > deadline) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
}

static void catch_interrupts(void) {
  const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

const char *interruption(void) {
  return caught == 0 ? NULL : caught == SIGINT ? "SIGINT" : "SIGTERM";
}

/* The digits gained of those needed, or the iterations used of those allowed: whichever will end
   the solve sooner. */
static double fraction_done(const progress *self, const kr_progress *now) {
  const double digits =
      log(self->first_residual / now->residual) / log(self->first_residual / now->tolerance);
  const double iterations = (double)now->iteration / (double)now->max_iterations;
  return fmin(1, fmax(0, fmax(digits, iterations))); /* fmax drops a NaN */
}

static void draw(const progress *self, const kr_progress *now) {
  const double fraction = fraction_done(self, now);
  char bar[BAR_WIDTH + 1] = "";
  for (int k = 0; k < BAR_WIDTH; k++) {
    bar[k] = k < lround(fraction * BAR_WIDTH) ? '#' : '-';
  }
  fprintf(stderr, "\r[%s] %3.0f%%  iteration %s  residual %.1e\033[K", bar, 100 * fraction,
          grouped(now->iteration).s, now->residual);
}

int progress_monitor(void *user, const kr_progress *now) {
  progress *self = user;
  if (now->is_setting_up) {
    return interruption() != NULL;
  }
  if (now->iteration == 0) {
    self->first_residual = now->residual;
  }
  if (self->history) {
    history_add(self->history, now);
  }
  if (self->on_terminal && seconds_now() >= self->next_drawing) {
    draw(self, now);
    self->next_drawing = seconds_now() + seconds_between_drawings;
  }
  if (interruption()) {
    return true;
  }
  return is_worth_moving(&self->choice, now) && open_context("cuda", &self->gpu) == KR_OK;
}

void progress_start(progress *self) {
  self->on_terminal = isatty(fileno(stderr));
  catch_interrupts();
}

void progress_finish(const progress *self) {
  if (self->on_terminal) {
    fputs("\r\033[K", stderr);
  }
}
