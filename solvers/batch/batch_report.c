#include "solvers/batch/batch_report.h"

#include <inttypes.h>
#include <stdio.h>

#include "solvers/driver/report.h"

/* The first that failed; or else the one with the largest residual, after any at rounding. */
static bool is_worse(const kr_member_report *a, const kr_member_report *b) {
  return kr_is_solved(b->outcome) &&
         (!kr_is_solved(a->outcome) ||
          (a->outcome != b->outcome ? b->outcome == KR_CONVERGED : a->residual > b->residual));
}

void kr_report_members(const kr_member_report *members, int64_t count, kr_report *out) {
  static const char *const methods[] = {[KR_MEMBER_CG] = "cg",
                                        [KR_MEMBER_MINRES] = "minres",
                                        [KR_MEMBER_BICGSTAB] = "bicgstab",
                                        [KR_MEMBER_KR_SOLVE] = "kr_solve"};
  if (count == 0) {
    kr_report_all(NULL, 0, out);
    return;
  }
  const kr_member_report *worst = members;
  for (const kr_member_report *m = members; m < members + count; m++) {
    worst = is_worse(m, worst) ? m : worst;
    out->solved_columns += kr_is_solved(m->outcome);
    out->iterations = kr_max(out->iterations, m->iterations);
    out->error_estimate = fmax(out->error_estimate, m->error_estimate);
  }
  out->outcome = worst->outcome;
  out->columns = count;
  out->residual = worst->residual;
  snprintf(out->method, sizeof out->method, "%s", methods[worst->method]);

  kr_say(out, "%" PRId64 " of %" PRId64 " members are solved", out->solved_columns, count);
  if (kr_is_solved(worst->outcome)) {
    kr_say(out, ", in at most %" PRId64 " iterations", out->iterations);
    return;
  }
  kr_say(out, "; the first that is not is number %" PRId64 " (counting from %d): ",
         worst - members + kr_origin(), kr_origin());
  if (worst->outcome == KR_FAILED) {
    kr_say(out, "it is not symmetric or Hermitian, as %s needs; use method=auto", out->method);
  } else if (worst->outcome == KR_NOT_FINITE) {
    kr_say(out, "its A, b or x has a NaN or an infinity");
  } else {
    kr_say(out, "%s, with a relative residual of %.2g", kr_cause_of(worst->outcome),
           worst->residual);
  }
}
