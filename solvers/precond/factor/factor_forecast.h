/* The forecasts of the factorisations. Each returns whether the factors would fit in the memory. */
#ifndef KRAIT_SOLVERS_PRECOND_FACTOR_FACTOR_FORECAST_H
#define KRAIT_SOLVERS_PRECOND_FACTOR_FACTOR_FORECAST_H

#include "solvers/precond/forecast.h"

bool kr_forecast_complete_factors(const kr_forecast_query *query, kr_forecast *out);

/* For ILU(0), which keeps the pattern of A. */
bool kr_forecast_pattern_factors(const kr_forecast_query *query, kr_forecast *out);

/* For threshold dropping. It also sets any drop tolerance or fill that the caller left out. */
bool kr_forecast_threshold_factors(const kr_forecast_query *query, kr_forecast *out);

/* Whether the sample shows a graph with short rows and no hubs that still spreads at every step.
   AMD is slow on those. */
bool kr_may_be_expander(const kr_analysis *analysis);

#endif
