#include "cli/machine.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "cli/command.h"
#include "cli/processes.h"

kr_status take_threads(const char *value, int *out) {
  double threads = 0;
  TRY(parse_real("--threads", value, &threads));
  REQUIRE(threads == floor(threads) && threads >= 0 && threads <= INT_MAX,
          "--threads is '%s'; it must be a whole number, not negative", value);
  *out = (int)threads;
  if (*out > 0) {
    omp_set_num_threads(*out);
  }
  return KR_OK;
}

static kr_status choose_device(const kr_sparse *matrix, device_choice *later, const char **name) {
  const int64_t nonzeros = matrix->values.shape[0] * (matrix->one_triangle ? 2 : 1);
  device_choice choice;
  TRY(weigh_devices(matrix->values.dtype, matrix->rows, nonzeros, omp_get_max_threads(), &choice));
  char description[128];
  double with_gpus = is_worth_a_gpu(&choice) &&
                     kr_device_describe("cuda", sizeof description, description) == KR_OK;
  TRY(add_up(&with_gpus, 1));
  *name = with_gpus == process_count() ? "cuda" : "cpu";
  if (process_count() == 1 && with_gpus == 0) {
    *later = choice;
  }
  return KR_OK;
}

kr_status open_device(const char *name, const kr_sparse *matrix, int threads, device_choice *later,
                      kr_context **out) {
  TRY(!name || strcmp(name, "auto") == 0 ? choose_device(matrix, later, &name) : KR_OK);
  TRY(open_context(name, out));
  return threads > 0 ? kr_context_set_threads(*out, threads) : KR_OK;
}
