/* Reverse communication. The ordinary solve runs as a coroutine, and the operator's callback yields
   to the caller. */
#include "krait/reverse.h"

#include <stdlib.h>

#include "kernels/runtime/coroutine.h"
#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/callback.h"
#include "solvers/driver/report.h"
#include "solvers/solver.h"

static const char name[] = "kr_solver_solve_reverse";

struct kr_reverse_solve {
  kr_solver *solver;
  kr_coroutine coroutine;
  kr_request request;
  bool is_stopped;

  /* The solve works on copies, so that one that is dropped touches none of the caller's memory. */
  kr_scope scope;
  kr_array b, x;
  kr_status status;
  kr_report report;
};

static kr_status ask(kr_request request) {
  kr_coroutine *coroutine = kr_running_coroutine();
  KR_REQUIRE(coroutine, "only %s can apply an operator from kr_operator_reverse", name);
  struct kr_reverse_solve *self = coroutine->user;
  if (request.kind == KR_REQUEST_PRODUCT && request.op == self->solver->user_preconditioner) {
    request.kind = KR_REQUEST_PRECONDITIONER;
  }
  if (!self->is_stopped) {
    self->request = request;
    kr_coroutine_yield(coroutine);
  }
  return self->is_stopped ? KR_FAIL(KR_CALLBACK_ERROR, "the caller stopped the solve") : KR_OK;
}

static kr_status ask_for_product(void *op, const kr_array *x, const kr_array *y) {
  return ask((kr_request){KR_REQUEST_PRODUCT, op, .x = *x, .y = *y});
}

static kr_status ask_for_adjoint(void *op, const kr_array *x, const kr_array *y) {
  return ask((kr_request){KR_REQUEST_ADJOINT, op, .x = *x, .y = *y});
}

kr_status kr_operator_reverse(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                              kr_symmetry symmetry, int has_adjoint, kr_operator **out) {
  const kr_operator_info info = {
      .rows = rows, .cols = cols, .nonzeros = -1, .dtype = dtype, .symmetry = symmetry};
  KR_RETURN_OPERATOR(context, out,
                     kr_callback_of_itself(context, &info, ask_for_product,
                                           has_adjoint ? ask_for_adjoint : NULL, out));
}

static void solve(void *user) {
  struct kr_reverse_solve *self = user;
  const kr_solve_call call = {.b = &self->b, .x = &self->x};
  self->status = kr_solver_run(name, self->solver, call, &self->report);
}

static void stop(struct kr_reverse_solve *self) {
  self->is_stopped = true;
  if (self->request.kind != KR_REQUEST_NONE && !self->coroutine.has_returned) {
    kr_coroutine_resume(&self->coroutine);
  }
}

void kr_drop_reverse_solve(kr_solver *solver) {
  struct kr_reverse_solve *self = solver->reverse;
  if (self) {
    stop(self);
    kr_coroutine_close(&self->coroutine);
    kr_scope_end(&self->scope);
    free(self);
    solver->reverse = NULL;
  }
}

static kr_status begin(kr_solver *solver, const kr_array *b, const kr_array *x) {
  KR_TRY(kr_solver_check_idle(solver));
  KR_TRY(kr_check_call(solver, &(kr_solve_call){.b = b, .x = x}));
  KR_TRY(kr_host_allocate(1, sizeof *solver->reverse, (void **)&solver->reverse));
  struct kr_reverse_solve *self = solver->reverse;
  self->solver = solver;
  KR_TRY(kr_scope_copy(&self->scope, solver->a->context, b, &self->b));
  KR_TRY(kr_scope_copy(&self->scope, solver->a->context, x, &self->x));
  return kr_coroutine_open(&self->coroutine, solve, self);
}

static kr_status take_answer(kr_solver *solver, const kr_array *b, const kr_array *x,
                             kr_request_kind kind) {
  struct kr_reverse_solve *self = solver->reverse;
  if (kind == KR_REQUEST_NONE) {
    kr_drop_reverse_solve(solver);
    return kr_context_agree(solver->a->context, begin(solver, b, x));
  }
  KR_REQUIRE(self, "no solve is under way; the first call's request must be KR_REQUEST_NONE");
  KR_REQUIRE(kind == self->request.kind || kind == KR_REQUEST_STOP,
             "the request was %d, and has been changed to %d", (int)self->request.kind, (int)kind);
  self->is_stopped = kind == KR_REQUEST_STOP;
  return KR_OK;
}

static kr_status end(kr_solver *solver, const kr_array *x, kr_report *report) {
  const struct kr_reverse_solve *self = solver->reverse;
  kr_status status = kr_array_copy(&self->x, x);
  status = status ? status : kr_context_synchronize(solver->a->context);
  if (status != KR_OK) {
    return kr_deliver_report(name, kr_prefix_error(name, status), &self->report, report);
  }
  if (report) {
    *report = self->report;
  }
  return self->status;
}

kr_status kr_solver_solve_reverse(kr_solver *solver, const kr_array *b, const kr_array *x,
                                  kr_request *request, kr_report *report) {
  KR_REQUIRE(solver && request, "%s: the %s is null", name, solver ? "request" : "solver");
  KR_REQUIRE(!solver->reverse || !solver->reverse->coroutine.is_running,
             "%s: the solver is in the middle of a solve; a callback needs one of its own", name);
  kr_status status = kr_prefix_error(name, take_answer(solver, b, x, request->kind));
  if (status != KR_OK) {
    const kr_report blank = kr_blank_report();
    kr_deliver_report(name, status, &blank, report);
  } else {
    kr_coroutine_resume(&solver->reverse->coroutine);
    if (!solver->reverse->coroutine.has_returned) {
      *request = solver->reverse->request;
      return KR_OK;
    }
    status = end(solver, x, report);
  }

  kr_saved_error error;
  kr_save_error(status, &error);
  kr_drop_reverse_solve(solver);
  *request = (kr_request){.kind = KR_REQUEST_NONE};
  return status == KR_OK ? KR_OK : kr_restore_error(&error);
}
