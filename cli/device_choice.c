#include "cli/device_choice.h"

#include <math.h>

enum { FIRST_REVIEW = 16 };

/* Threads count for their square root, since they share the memory's bandwidth. */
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

/* A matrix that starts on a GPU is never stored for the CPU, so only the opening counts. */
bool is_worth_a_gpu(const device_choice *self) {
  const double short_solve = 200; /* iterations */
  return short_solve * self->saving > self->opening;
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
  if (self->saving > 0 && now->column == 0 && now->iteration == self->next_review) {
    is_worth |= now->iteration > FIRST_REVIEW && lost > least_part * self->price &&
                forecast(self, now) * self->saving > self->price;
    self->residual = now->residual;
    self->next_review *= 2;
  }
  self->saving = is_worth ? 0 : self->saving;
  return is_worth;
}
