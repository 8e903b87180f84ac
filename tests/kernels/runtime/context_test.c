#include <pthread.h>
#include <stdlib.h>

#include "tests/support/solving.h"

Test(context, unknown_devices_are_refused_by_name) {
  const char *names[] = {"gpu", "", "cpu:0", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"};
  kr_context *context = NULL;
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
    REFUSED(kr_context_create(names[k], &context), "use cpu, cuda or cuda:N");
    cr_assert_null(context);
  }
  REFUSED(kr_context_create(NULL, &context), "null");
}

Test(context, an_absent_gpu_is_an_error_and_never_the_cpu) {
  kr_context *context = NULL;
  FAILS(kr_context_create("cuda:999", &context), KR_DEVICE_ERROR, "kr_context_create");
  cr_assert_null(context);
}

Test(context, a_wrong_plugin_path_is_named) {
  kr_context *context = NULL;
  setenv("KRAIT_PLUGIN_PATH", "/no/such/folder", 1);
  FAILS(kr_context_create("cuda", &context), KR_DEVICE_ERROR, "/no/such/folder");
}

CPU_TEST(context, settings_that_cannot_work_are_refused) {
  REFUSED(kr_context_set_threads(NULL, 2), "default context");
  REFUSED(kr_context_set_threads(context, -1), "-1 threads");
  REFUSED(kr_context_set_stream(context, NULL), "cpu has no streams");
  cr_assert_str_eq(kr_context_device(NULL), "cpu");
}

DEVICE_TEST(context, handles_may_be_destroyed_in_any_order) {
  kr_context *own = NULL;
  OK(kr_context_create(strcmp(kr_context_device(context), "cuda:0") == 0 ? "cuda" : "cpu", &own));
  const kr_sparse t = sparse_of(KR_F64, matrix_t());
  kr_operator *a = NULL;
  kr_operator *m = NULL;
  OK(kr_operator_sparse(own, &t, &a));
  OK(kr_operator_sparse(own, &t, &m));
  kr_solver *solver = solver_for(a, NULL);
  OK(kr_solver_set_preconditioner(solver, m));
  const kr_array x = empty_array(own, KR_F64, 3);
  kr_context_destroy(own);
  kr_operator_destroy(a);
  kr_operator_destroy(m);

  const kr_array b = array_of(NULL, KR_F64, 3, NUMBERS(6, 10, 8));
  OK(kr_solver_solve(solver, &b, &x, NULL));
  CLOSE(&x, 3, NUMBERS(1, 2, 3), 1e-7);
}

static void *fail_on_another_thread(void *unused) {
  cr_assert_str_empty(kr_last_error());
  kr_set_error(KR_CALLBACK_ERROR, "theirs");
  return NULL;
}

Test(context, each_thread_has_its_own_last_error) {
  cr_assert_eq(kr_set_error(KR_CALLBACK_ERROR, "ours, 100%s"), KR_CALLBACK_ERROR);
  pthread_t thread;
  pthread_create(&thread, NULL, fail_on_another_thread, NULL);
  pthread_join(thread, NULL);
  cr_assert_str_eq(kr_last_error(), "ours, 100%s");
}
