/* The forecasts of the factorisations. Each returns whether the factors would fit in the memory. */
#ifndef KRAIT_SOLVERS_PRECOND_FACTOR_FACTOR_FORECAST_H
#define KRAIT_SOLVERS_PRECOND_FACTOR_FACTOR_FORECAST_H

#include "solvers/precond/forecast.h"

bool kr_forecast_complete_factors(const kr_forecast_query *query, kr_forecast *out);

/* Those with the pattern of A. */
bool kr_forecast_pattern_factors(const kr_forecast_query *query, kr_forecast *out);

/* Those that drop small entries. It also sets the drop tolerance and the fill, unless the caller
 * has. */
bool kr_forecast_threshold_factors(const kr_forecast_query *query, kr_forecast *out);

#endif
