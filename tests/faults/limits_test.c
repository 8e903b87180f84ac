/* Threads with small stacks, and processes that cannot start threads. */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

#ifndef __SANITIZE_ADDRESS__ /* which pads every frame, and reserves terabytes */

enum { STACK_BYTES = 1 << 20, PAINT = 0xa5, SIDE = 24, N = SIDE * SIDE * SIDE };

typedef struct call {
  kr_operator *a;
  const char *options;
  kr_array b, x;
  kr_status status;
} call;

static void *solve_or_find_eigenvalues(void *argument) {
  call *c = argument;
  c->status = c->b.data ? kr_solve(c->a, &c->b, &c->x, c->options, NULL)
                        : kr_eigs(c->a, NULL, c->options, &c->x, NULL, NULL);
  return NULL;
}

/* It counts the thread's own variables too, which glibc puts on its stack. */
static void assert_stack_within_128_kib(call c) {
  unsigned char *stack =
      mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(stack, PAINT, STACK_BYTES);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, STACK_BYTES);
  cr_assert_eq(pthread_create(&thread, &attributes, solve_or_find_eigenvalues, &c), 0);
  pthread_join(thread, NULL);

  int used = STACK_BYTES;
  while (stack[STACK_BYTES - used] == PAINT) {
    used--;
  }
  munmap(stack, STACK_BYTES);
  cr_expect(c.status <= KR_NOT_SOLVED, "%s is refused", c.options);
  cr_expect_leq(used, 124 << 10, "%s uses %d KiB", c.options, used >> 10);
}

static call call_for(kr_operator *a, const char *options) {
  kr_operator_info info;
  OK(kr_operator_describe(a, &info));
  return (call){a, text_of("max_iterations=60 %s", options),
                array_of(NULL, info.dtype, info.rows, random_numbers(info.dtype, info.rows)),
                empty_array(NULL, info.dtype, info.cols)};
}

REAL_DEVICE_TEST(limits, a_solve_of_a_matrix_needs_128_kib_of_stack) {
  const char *const options[] = {"",
                                 "precond=amg",
                                 "precond=amg precision=mixed",
                                 "precond=chebyshev",
                                 "precond=block_jacobi block_size=40",
                                 "precond=ic",
                                 "precond=ildl",
                                 "precond=ilut",
                                 "precond=ldl",
                                 "precond=lu",
                                 "precond=nystrom rank=40 shift=-1",
                                 "pinv=true"};
  const matrix *laplacian = grid_laplacian(3, SIDE, false, 0);
  const kr_dtype dtypes[] = {KR_F64, KR_C128};
  for (int d = 0; d < 2; d++) {
    kr_operator *a = stored(context, dtypes[d], in_dtype(dtypes[d], laplacian));
    for (size_t k = 0; k < sizeof options / sizeof *options; k++) {
      assert_stack_within_128_kib(call_for(a, options[k]));
    }
    FOR_EACH_METHOD(m) {
      assert_stack_within_128_kib(call_for(a, text_of("method=%s precond=none", m->name)));
    }
    assert_stack_within_128_kib((call){a, "which=lowest", .x = empty_array(NULL, KR_F64, 3)});
  }
  assert_stack_within_128_kib(call_for(stored(context, KR_F64, flow(40)), "precond=saddle"));
  assert_stack_within_128_kib(
      call_for(stored(context, KR_F64, convection(SIDE, 9)), "precond=amg"));
}

CPU_TEST(limits, so_does_a_solve_of_an_expression_or_a_dense_operator) {
  const char *const expressions[] = {
      "7 * x - roll(x, 1, axis=0) - roll(x, -1, axis=0)", "2 * x + sum(x, axis=0)",
      "3 * x - roll(x, 1, axis=1) + mean(roll(x, 2, axis=0), axis=0)"};
  kr_operator *a = NULL;
  for (int k = 0; k < 3; k++) {
    OK(kr_operator_expression(context, KR_F64, SHAPE(300, 200), KR_GENERAL, expressions[k], 0, NULL,
                              NULL, &a));
    assert_stack_within_128_kib(call_for(keep_operator(a), text_of("restart=%d", 20 + k)));
    assert_stack_within_128_kib(call_for(a, text_of("method=lsmr restart=%d", 20 + k)));
  }

  const kr_array t = as_dense(second_difference(40, false));
  OK(kr_operator_dense(context, &t, KR_HERMITIAN, &a));
  assert_stack_within_128_kib(call_for(keep_operator(a), "precond=lu"));
  OK(kr_operator_kron_sum(context, ARRAYS(t, t, t), KR_HERMITIAN, &a));
  assert_stack_within_128_kib(call_for(keep_operator(a), "precond=jacobi"));
  const kr_array kernel = VECTOR(NULL, KR_F64, -1, 3, -1);
  OK(kr_operator_convolution(context, &kernel, KR_CONVOLVE_SAME, KR_ROUTE_AUTO, SHAPE(5000),
                             KR_SYMMETRIC, &a));
  assert_stack_within_128_kib(call_for(keep_operator(a), "rtol=1e-9"));
}

CPU_TEST(limits, a_solve_does_with_the_threads_that_can_be_started) {
  const matrix *laplacian = grid_laplacian(3, SIDE, false, 0);
  const number *x = random_numbers(KR_F64, N);
  const kr_array b = array_of(NULL, KR_F64, N, product(laplacian, 0, x));
  const kr_array found = empty_array(NULL, KR_F64, N);
  OK(kr_context_set_threads(context, 1));
  kr_operator *a = stored(context, KR_F64, laplacian);

  /* The process may grow by 40 MiB, and the stacks would take 100 MiB or more. */
  long pages = 0;
  FILE *sizes = fopen("/proc/self/statm", "r");
  cr_assert(sizes && fscanf(sizes, "%ld", &pages) == 1 && fclose(sizes) == 0);
  struct rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  const struct rlimit tight = {pages * sysconf(_SC_PAGESIZE) + (40 << 20), limit.rlim_max};
  OK(kr_context_set_threads(context, 64));
  setrlimit(RLIMIT_AS, &tight);
  const kr_status status = kr_solve(a, &b, &found, "precond=none", NULL);
  setrlimit(RLIMIT_AS, &limit);
  OK(status);
  CLOSE(&found, N, x, 1e-5);
}

#endif
