#include "cli/device_choice.h"

#include <math.h>

/* Seconds, as measured on an H200 and its host's Xeon cores. */
static const double opening = 0.4; /* and closing */
static const double placing_an_entry = 15e-9;
static const double gpu_iteration = 25e-6; /* between MINRES's and the other methods' */
static const double cpu_entry = 0.4e-9;    /* of a product, on one core */

enum { FIRST_LOOK = 16 };

/* Threads count for their root, since they share the memory, and the CPU is also the one to spend
   longer on preconditioners. */
device_choice weigh_devices(double nonzeros, double rows, bool is_complex, int threads) {
  const double entries_for_a_row = 3; /* its vectors' share of an iteration */
  const double entries = (nonzeros + entries_for_a_row * rows) * (is_complex ? 2 : 1);
  return (device_choice){.saving = cpu_entry * entries / sqrt(threads) - gpu_iteration,
                         .price = opening + placing_an_entry * nonzeros,
                         .next_look = FIRST_LOOK};
}

bool is_worth_a_gpu(const device_choice *self) {
  const double short_solve = 200; /* iterations */
  return short_solve * self->saving > opening;
}

/* The steps that are left, at the rate of the later half of those so far. */
static double forecast(const device_choice *self, const kr_progress *now) {
  const double done = (double)now->iteration;
  const double gained = log(self->residual / now->residual);
  const double needed = log(now->residual / now->tolerance);
  const double left = gained > 0 ? needed / gained * done / 2 : INFINITY;
  return fmin(left, (double)now->max_iterations - done) * self->steps / done;
}

/* A small system that stalls will soon get a preconditioner, so a forecast counts only once a part
   of the price has been lost. The steps so far will be taken again, but quickly. */
bool is_worth_moving(device_choice *self, const kr_progress *now) {
  const double least_part = 1.0 / 16;
  const double lost = ++self->steps * self->saving;
  bool is_worth = self->saving > 0 && lost > 2 * self->price;
  if (self->saving > 0 && now->column == 0 && now->iteration == self->next_look) {
    is_worth |= now->iteration > FIRST_LOOK && lost > least_part * self->price &&
                forecast(self, now) * self->saving > self->price;
    self->residual = now->residual;
    self->next_look *= 2;
  }
  self->saving = is_worth ? 0 : self->saving;
  return is_worth;
}
