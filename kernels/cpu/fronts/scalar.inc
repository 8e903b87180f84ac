/* Arithmetic on one dtype, and on columns of it. */

#ifdef KR_COMPLEX
typedef KR_REAL _Complex scalar;
enum { REALS = 2 };

static inline scalar conjugate_if(bool condition, scalar z) {
  return condition ? __builtin_complex(__real__ z, -__imag__ z) : z;
}
#else
typedef KR_REAL scalar;
enum { REALS = 1 };

static inline scalar conjugate_if(bool condition, scalar x) {
  (void)condition;
  return x;
}
#endif

enum { PACK_SCALARS = PACK_REALS / REALS };

static const double epsilon = sizeof(real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;

static inline real squared(scalar z) {
  return __real__ z * __real__ z + (REALS == 2 ? __imag__ z * __imag__ z : 0);
}

/* For numbers of about unit size. */
static inline double size_of(scalar z) {
  return REALS == 2 ? sqrt((double)__real__ z * __real__ z + (double)__imag__ z * __imag__ z)
                    : fabs((double)__real__ z);
}

static inline void swap_scalars(scalar *a, scalar *b, bool conjugates) {
  const scalar old_a = *a;
  *a = conjugate_if(conjugates, *b);
  *b = conjugate_if(conjugates, old_a);
}

/* The largest real or imaginary part, which is within a factor of sqrt 2 of the largest magnitude.
 */
static inline double largest_of(const scalar *x, int64_t count) {
  const real *parts = (const real *)x;
  real largest = 0;
#pragma omp simd reduction(max : largest)
  for (int64_t i = 0; i < REALS * count; i++) {
    const real size = parts[i] < 0 ? -parts[i] : parts[i];
    largest = size > largest ? size : largest;
  }
  return largest;
}

/* y -= the sum of factors[t] x[t], in rows [first, end), for a constant number of terms. */
SPECIALIZED void subtract_columns(const scalar *const *x, const scalar *factors, int terms,
                                  int64_t first, int64_t end, scalar *y) {
  pack repeated[4];
  UNROLL for (int t = 0; t < terms; t++) {
    repeated[t] = repeat((const real *)&factors[t], REALS);
  }
  int64_t i = first;
  for (; i + PACK_SCALARS <= end; i += PACK_SCALARS) {
    pack sum = load((const real *)(y + i));
    UNROLL for (int t = 0; t < terms; t++) {
      sum -= times(repeated[t], load((const real *)(x[t] + i)), REALS);
    }
    store((real *)(y + i), sum);
  }
  for (; i < end; i++) {
    scalar sum = y[i];
    UNROLL for (int t = 0; t < terms; t++) {
      sum -= factors[t] * x[t][i];
    }
    y[i] = sum;
  }
}
