/* Arrays of random numbers, from the generator in kernels/elements/random.h. */
#include "krait/create.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/literals.h"
#include "linalg/ufuncs/run.h"

/* A sample is shift + scale z, where `op` draws z. */
typedef struct distribution {
  kr_op op;
  double shift, scale;
} distribution;

static kr_value natural(kr_graph *graph, uint64_t value) {
  return kr_graph_cast(graph, kr_whole(value), KR_U64);
}

static kr_value draw(kr_graph *g, const distribution *d, kr_dtype dtype, kr_value seed,
                     kr_value counter) {
  kr_value z = kr_graph_emit(g, d->op, KR_F64, 2, (kr_value[]){seed, counter});
  if (d->op == KR_OP_UNIFORM && (dtype == KR_F16 || kr_is_single(dtype))) {
    /* Keeps only the digits that the dtype has, so that nothing rounds up to 1. */
    const double steps = dtype == KR_F16 ? 0x1p11 : 0x1p24;
    z = KR_APPLY(g, multiply, KR_APPLY(g, floor, KR_APPLY(g, multiply, z, kr_real(steps))),
                 kr_real(1 / steps));
  }
  z = KR_APPLY(g, multiply, z, kr_real(d->scale));
  return KR_APPLY(g, add, kr_is_inexact(dtype) ? z : KR_APPLY(g, floor, z), kr_real(d->shift));
}

static kr_status fill(kr_random *stream, const distribution *d, const kr_array *out) {
  const kr_array layout = kr_counting_layout(out->ndim, out->shape);
  const int reals = kr_reals_per_entry(out->dtype);
  KR_NEW_GRAPH(g);
  const kr_value seed = natural(g, stream->seed);
  const kr_value number = kr_graph_cast(g, kr_graph_position(g, &layout), KR_U64);
  const kr_value counter = KR_APPLY(g, add, KR_APPLY(g, multiply, number, kr_integer(reals)),
                                    natural(g, stream->position));

  kr_value value = draw(g, d, out->dtype, seed, counter);
  if (reals == 2) {
    value = KR_APPLY(g, complex, value,
                     draw(g, d, out->dtype, seed, KR_APPLY(g, add, counter, kr_integer(1))));
  }
  KR_TRY(kr_graph_store_in(g, value, out));
  stream->position += (uint64_t)(kr_element_count(out) * reals);
  return KR_OK;
}

static kr_status check(const kr_random *stream, const kr_array *out) {
  KR_REQUIRE(stream, "the stream is null");
  return kr_array_check_output(out, "out");
}

static bool holds(kr_dtype dtype, double x) {
  if (dtype == KR_BOOL) {
    return x == 0 || x == 1;
  }
  return fabs(x) <= 0x1p52 && kr_holds_integer(dtype, (int64_t)x, false);
}

static kr_status uniform(kr_random *stream, double low, double high, const kr_array *out) {
  KR_TRY(check(stream, out));
  KR_REQUIRE(low <= high && isfinite(high - low), "[%g, %g) is not a finite interval", low, high);
  const double highest_half = 65504;
  const double highest =
      out->dtype == KR_F16 ? highest_half : (kr_is_single(out->dtype) ? FLT_MAX : DBL_MAX);
  KR_REQUIRE(-highest <= low && high <= highest, "[%g, %g) does not fit %s", low, high,
             kr_dtype_name(out->dtype));
  if (!kr_is_inexact(out->dtype)) {
    low = ceil(low);
    high = ceil(high);
    KR_REQUIRE(low < high, "the interval has no integer");
    KR_REQUIRE(holds(out->dtype, low) && holds(out->dtype, high - 1),
               "the numbers from %.17g to %.17g do not all fit %s, or are beyond 2^52", low,
               high - 1, kr_dtype_name(out->dtype));
  }
  return fill(stream, &(distribution){KR_OP_UNIFORM, low, high - low}, out);
}

kr_status kr_random_uniform(kr_random *stream, double low, double high, const kr_array *out) {
  return kr_prefix_error(__func__, uniform(stream, low, high, out));
}

static kr_status normal(kr_random *stream, double mean, double deviation, const kr_array *out) {
  KR_TRY(check(stream, out));
  KR_REQUIRE(kr_is_inexact(out->dtype), "out is %s, not floating-point", kr_dtype_name(out->dtype));
  KR_REQUIRE(isfinite(mean) && isfinite(deviation) && deviation >= 0,
             "no distribution has the mean %g and the deviation %g", mean, deviation);
  return fill(stream, &(distribution){KR_OP_NORMAL, mean, deviation}, out);
}

kr_status kr_random_normal(kr_random *stream, double mean, double deviation, const kr_array *out) {
  return kr_prefix_error(__func__, normal(stream, mean, deviation, out));
}
