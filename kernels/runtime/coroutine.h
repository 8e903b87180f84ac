/* A function that runs on a stack of its own, on the caller's thread, and can return to the caller
   midway. */
#ifndef KRAIT_KERNELS_RUNTIME_COROUTINE_H
#define KRAIT_KERNELS_RUNTIME_COROUTINE_H

#include <ucontext.h>

#include "kernels/base/error.h"

/* It must not move once it has been opened. */
typedef struct kr_coroutine {
  void (*body)(void *user);
  void *user;
  bool is_running, has_returned;
  char *stack;
  ucontext_t own, callers;
} kr_coroutine;

kr_status kr_coroutine_open(kr_coroutine *self, void (*body)(void *user), void *user);

/* The body has returned, or never began. It copes with a zeroed coroutine. */
void kr_coroutine_close(kr_coroutine *self);

/* Runs the body until it yields or returns. */
void kr_coroutine_resume(kr_coroutine *self);

/* The innermost that this thread is running, or null. */
kr_coroutine *kr_running_coroutine(void);

/* Returns from kr_coroutine_resume. */
void kr_coroutine_yield(kr_coroutine *self);

#endif
