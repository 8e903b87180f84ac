/* Putting the driver's verdict into words. */
#ifndef KRAIT_SOLVERS_REPORT_H
#define KRAIT_SOLVERS_REPORT_H

#include "solvers/driver.h"

/* Fills in the report's outcome, figures and message. */
void kr_report_verdict(const kr_problem *problem, const kr_verdict *verdict, kr_report *report);

#endif
