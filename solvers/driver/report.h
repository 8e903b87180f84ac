/* Putting the driver's verdicts into words. */
#ifndef KRAIT_SOLVERS_DRIVER_REPORT_H
#define KRAIT_SOLVERS_DRIVER_REPORT_H

#include "solvers/driver/problem.h"
#include "solvers/options/hints.h"

/* Of all the columns, relative to b. */
double kr_worst_residual(const kr_problem *problem);

/* Fills in the report's outcome, figures and message. `finding`, unless it is empty, takes the
 * place of the advice. */
void kr_report_column(const kr_column *c, const char *finding, kr_report *report);

/* Names the last attempt in the report and, if there were others, all in its message; also the
   hints that none of them used. */
void kr_report_attempts(const kr_attempt *attempts, int count, const kr_host_hints *hints,
                        kr_report *report);

/* The report on a whole call, from those on its columns. With none, `*out` is left solved. */
void kr_report_all(const kr_report *reports, int64_t count, kr_report *out);

#endif
