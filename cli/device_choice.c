#include "cli/device_choice.h"

#include <math.h>

enum { FIRST_REVIEW = 16 };

/* The CPU's speed-up is taken as sqrt(threads), since the threads share the memory's bandwidth. */
kr_status weigh_devices(kr_dtype dtype, int64_t rows, int64_t nonzeros, int threads,
                        device_choice *out) {
  double unused = 0;
  double on_cpu = 0;
  double on_gpu = 0;
  *out = (device_choice){.next_review = FIRST_REVIEW};
  TRY(kr_device_estimate("cuda", dtype, 0, 0, &out->opening, &unused));
  TRY(kr_device_estimate("cuda", dtype, rows, nonzeros, &out->price, &on_gpu));
  TRY(kr_device_estimate("cpu", dtype, rows, nonzeros, &unused, &on_cpu));
  out->saving = on_cpu / sqrt(threads) - on_gpu;
  return KR_OK;
}

/* A matrix that starts on a GPU is never stored for the CPU, so only the cost of opening the GPU
   counts. */
bool is_worth_a_gpu(const device_choice *self) {
  const double short_solve = 200; /* iterations */
  return short_solve * self->saving > self->opening;
}

/* Extrapolates the remaining steps from the rate of convergence over the last half of the
   iterations. */
static double forecast(const device_choice *self, const kr_progress *now) {
  const double done = (double)now->iteration;
  const double gained = log(self->residual / now->residual);
  const double needed = log(now->residual / now->tolerance);
  const double left = gained > 0 ? needed / gained * done / 2 : INFINITY;
  return fmin(left, (double)now->max_iterations - done) * self->steps / done;
}

/* Moves once the time lost on the CPU is twice the cost of moving, or once the forecast saving
   exceeds that cost. The forecast counts only after 1/16 of the cost has been lost, since a small
   system that stalls will soon get a preconditioner. The GPU repeats the steps so far, but
   quickly. */
bool is_worth_moving(device_choice *self, const kr_progress *now) {
  const double least_part = 1.0 / 16;
  const double lost = ++self->steps * self->saving;
  bool is_worth = self->saving > 0 && lost > 2 * self->price;
  if (self->saving > 0 && now->column == 0 && now->iteration == self->next_review) {
    is_worth |= now->iteration > FIRST_REVIEW && lost > least_part * self->price &&
                forecast(self, now) * self->saving > self->price;
    self->residual = now->residual;
    self->next_review *= 2;
  }
  self->saving = is_worth ? 0 : self->saving;
  return is_worth;
}
