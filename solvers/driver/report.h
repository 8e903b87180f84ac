/* Turns the driver's results into a kr_report and its message. */
#ifndef KRAIT_SOLVERS_DRIVER_REPORT_H
#define KRAIT_SOLVERS_DRIVER_REPORT_H

#include "solvers/driver/problem.h"
#include "solvers/options/hints.h"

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
