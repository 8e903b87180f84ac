/* swapcontext also exchanges the floating-point modes, so each side keeps its own traps. */
#include "kernels/runtime/coroutine.h"

#include <stddef.h>
#include <sys/mman.h>

/* The caller's own callbacks run there too, so it is as large as a main thread's. */
enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 64 << 10 };

static _Thread_local kr_coroutine *running;

static void run_body(void) {
  kr_coroutine *self = running;
  self->body(self->user);
  self->has_returned = true;
}

kr_status kr_coroutine_open(kr_coroutine *self, void (*body)(void *user), void *user) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, for a stack of %d MiB",
                   STACK_BYTES >> 20);
  }
  (void)mprotect(stack, GUARD_BYTES, PROT_NONE);
  *self = (kr_coroutine){body, user, .stack = stack};
  getcontext(&self->own);
  self->own.uc_stack =
      (stack_t){.ss_sp = stack + GUARD_BYTES, .ss_size = STACK_BYTES - GUARD_BYTES};
  self->own.uc_link = &self->callers;
  makecontext(&self->own, run_body, 0);
  return KR_OK;
}

void kr_coroutine_close(kr_coroutine *self) {
  if (self->stack) {
    munmap(self->stack, STACK_BYTES);
  }
}

void kr_coroutine_resume(kr_coroutine *self) {
  kr_coroutine *outer = running;
  running = self;
  self->is_running = true;
  swapcontext(&self->callers, &self->own);
  self->is_running = false;
  running = outer;
}

kr_coroutine *kr_running_coroutine(void) {
  return running;
}

void kr_coroutine_yield(kr_coroutine *self) {
  swapcontext(&self->own, &self->callers);
}
