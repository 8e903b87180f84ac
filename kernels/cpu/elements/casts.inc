/* Casts from T to every dtype. */
#ifdef __F16C__
#include <immintrin.h>
#endif

#define FROM_WIDEST(suffix, x)              \
  _Generic((x), int64_t                     \
           : kr_from_i64_##suffix, uint64_t \
           : kr_from_u64_##suffix, double   \
           : kr_from_f64_##suffix, kr_c128  \
           : kr_from_c128_##suffix)(x)

/* Every float16 function is two of these casts, so they use the processor's own instructions.
   Returns how many elements it did. */
static inline int64_t cast_by_hardware(kr_dtype dtype, int64_t n, void *out, const T *x) {
  int64_t i = 0;
#if defined(__F16C__) && defined(KR_IS_HALF)
  for (; dtype == KR_F32 && i + 8 <= n; i += 8) {
    _mm256_storeu_ps((float *)out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(x + i))));
  }
#elif defined(__F16C__) && defined(KR_IS_REAL)
  for (; dtype == KR_F16 && sizeof(T) == sizeof(float) && i + 8 <= n; i += 8) {
    const __m256 floats = _mm256_loadu_ps((const void *)(x + i));
    _mm_storeu_si128((void *)((kr_f16 *)out + i),
                     _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
  }
#else
  (void)dtype, (void)n, (void)out, (void)x;
#endif
  return i;
}

#define DEFINE_CAST(dtype, suffix)                                                   \
  static void cast_to_##suffix(int64_t n, void *out, const void *const *arguments) { \
    const int64_t done = cast_by_hardware(dtype, n, out, arguments[0]);              \
    const T *x = (const T *)arguments[0] + done;                                     \
    EACH (i, n - done) {                                                             \
      ((kr_##suffix *)out)[done + i] = FROM_WIDEST(suffix, F(widen)(x[i]));          \
    }                                                                                \
  }
#define LIST_CAST(dtype, suffix) [dtype] = cast_to_##suffix,

KR_DTYPES(DEFINE_CAST)
