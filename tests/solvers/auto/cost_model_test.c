#include "solvers/auto/cost_model.h"

#include <stdio.h>

#include "tests/support/solving.h"

static double iteration_on(const char *device, kr_dtype dtype, int64_t rows) {
  double setup = -1;
  double iteration = -1;
  OK(kr_device_estimate(device, dtype, rows, 7 * rows, &setup, &iteration));
  cr_assert_eq(setup > 0, strcmp(device, "cpu") != 0);
  return iteration;
}

Test(cost_model, a_gpu_iterates_faster_only_on_a_large_matrix_and_need_not_be_there) {
  cr_assert_gt(iteration_on("cuda", KR_F64, 100), iteration_on("cpu", KR_F64, 100));
  cr_assert_lt(10 * iteration_on("cuda:99", KR_F64, 1000000), iteration_on("cpu", KR_F64, 1000000));
  cr_assert_float_eq(iteration_on("cpu", KR_C128, 1000000) / iteration_on("cpu", KR_F64, 1000000),
                     2, 0.01);
}

Test(cost_model, a_bad_request_for_an_estimate_is_refused) {
  double out = 0;
  REFUSED(kr_device_estimate("tpu", KR_F64, 1, 1, &out, &out), "unknown device 'tpu'");
  REFUSED(kr_device_estimate("cpu", KR_I32, 1, 1, &out, &out), "int32");
  REFUSED(kr_device_estimate("cpu", KR_F64, -1, 1, &out, &out), "-1 rows");
  REFUSED(kr_device_estimate("cpu", KR_F64, 1, 1, &out, NULL), "null");
}

Test(kinds, each_has_the_name_by_which_the_options_choose_it) {
  kr_settings settings = kr_default_settings(KR_F64, 1);
  char option[64];
  for (int k = KR_METHOD_COUNT - 1; k >= 0; k--) {
    snprintf(option, sizeof option, "method=%s", kr_method_of(k)->name);
    OK(kr_settings_parse(option, &settings));
    cr_assert_eq(settings.method, k, "%s", option);
  }
  for (int k = KR_PRECOND_COUNT - 1; k >= 0; k--) {
    snprintf(option, sizeof option, "precond=%s", kr_precond_kind_of(k)->name);
    OK(kr_settings_parse(option, &settings));
    cr_assert_eq(settings.precond.kind, k, "%s", option);
  }
}
