/* Turns the driver's results into a kr_report and its message. */
#ifndef KRAIT_SOLVERS_DRIVER_REPORT_H
#define KRAIT_SOLVERS_DRIVER_REPORT_H

#include "solvers/driver/problem.h"
#include "solvers/options/hints.h"

/* Of a call that has not begun. */
kr_report kr_blank_report(void);

/* An outcome in words. */
const char *kr_cause_of(kr_outcome outcome);

/* Adds to the report's message. */
void kr_say(kr_report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Ends the public call of that name, and copies its report to `out` unless that is null. A failed
   `status` goes into the report, and an outcome that is not solved becomes KR_NOT_SOLVED. */
kr_status kr_deliver_report(const char *name, kr_status status, const kr_report *report,
                            kr_report *out);

/* The largest relative residual of any column. */
double kr_worst_residual(const kr_problem *problem);

/* Fills in the report's outcome, figures and message. A non-empty `finding` replaces the advice. */
void kr_report_column(const kr_column *c, const char *finding, kr_report *report);

/* Names the last attempt in the report. The message lists all attempts, and any unused hints. */
void kr_report_attempts(const kr_attempt *attempts, int count, const kr_host_hints *hints,
                        kr_report *report);

/* The report on a whole call, from those on its columns. With none, `*out` is left solved. */
void kr_report_all(const kr_report *reports, int64_t count, kr_report *out);

#endif
