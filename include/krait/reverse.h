/* Reverse communication, for a program that cannot give a callback. The solver returns whenever it
   wants a product, and goes on when it is called again:

     kr_request request = {0};
     while ((status = kr_solver_solve_reverse(solver, &b, &x, &request, &report)) == KR_OK &&
            request.kind != KR_REQUEST_NONE) {
       if (request.kind == KR_REQUEST_PRODUCT) multiply(request.x.data, request.y.data);
       else precondition(request.x.data, request.y.data);
     }

   The methods, the checks and the results are those of a callback. */
#ifndef KRAIT_REVERSE_H
#define KRAIT_REVERSE_H

#include "krait/solver.h"

/* An operator whose products the caller is asked for. It is a callback in all else, so it can be A,
   a preconditioner, or a part of either. Only kr_solver_solve_reverse can apply it. */
KR_API kr_status kr_operator_reverse(kr_context *context, kr_dtype dtype, int64_t rows,
                                     int64_t cols, kr_symmetry symmetry, int has_adjoint,
                                     kr_operator **out);

typedef enum kr_request_kind {
  KR_REQUEST_NONE = 0,           /* no solve is under way */
  KR_REQUEST_PRODUCT = 1,        /* y = op x */
  KR_REQUEST_ADJOINT = 2,        /* y = op^H x */
  KR_REQUEST_PRECONDITIONER = 3, /* y = op x, and `op` is the solver's preconditioner */
  KR_REQUEST_STOP = 4            /* the caller's, in place of an answer */
} kr_request_kind;

/* x and y are as for a kr_apply_fn, and are valid until the next call. */
typedef struct kr_request {
  kr_request_kind kind;
  kr_operator *op; /* from kr_operator_reverse */
  kr_array x, y;
  int64_t reserved[8];
} kr_request;

/* Runs the solve until it has a request, or ends. b and x are as in kr_solve. They are read by the
   first call, and x is written by the last, so they may move in between.

   `request->kind` says what to do. KR_REQUEST_NONE begins a solve, and drops any that is under way,
   as kr_solver_destroy does. The kind that the last call gave goes on, with the answer in
   `request->y`. KR_REQUEST_STOP ends the solve as a callback's KR_CALLBACK_ERROR would.

   While there is a request it returns KR_OK, and the solver cannot be changed. At the end the kind
   is KR_REQUEST_NONE, and the status and the report are kr_solver_solve's. */
KR_API kr_status kr_solver_solve_reverse(kr_solver *solver, const kr_array *b, const kr_array *x,
                                         kr_request *request, kr_report *report);

#endif
