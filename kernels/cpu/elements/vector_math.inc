/* Elementary functions from glibc's libmvec, whose errors are at most 4 units in the last place.
   They are called by their names in the x86-64 vector ABI, because a compiler would leave the end
   of a loop to the scalar function, which rounds differently. */
#if defined(KR_IS_REAL) && defined(__AVX2__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#define FOR_FLOATS "_ZGVeN16"
#define FOR_DOUBLES "_ZGVeN8"
#else
#define VECTOR_BYTES 32
#define FOR_FLOATS "_ZGVdN8"
#define FOR_DOUBLES "_ZGVdN4"
#endif

#define SYMBOL_f32(name) FOR_FLOATS name "f"
#define SYMBOL_f64(name) FOR_DOUBLES name

typedef T vector __attribute__((vector_size(VECTOR_BYTES)));
enum { WIDTH = VECTOR_BYTES / sizeof(T) };

// clang-format off
#define UNARY_VECTOR_MATH(X)                                                       \
  X(cbrt, cbrt)   X(exp, exp)      X(exp2, exp2)     X(expm1, expm1)               \
  X(log, log)     X(log2, log2)    X(log10, log10)   X(log1p, log1p)               \
  X(sin, sin)     X(cos, cos)      X(tan, tan)                                     \
  X(sinh, sinh)   X(cosh, cosh)    X(tanh, tanh)                                   \
  X(arcsin, asin) X(arccos, acos)  X(arctan, atan)                                 \
  X(arcsinh, asinh) X(arccosh, acosh) X(arctanh, atanh)
#define BINARY_VECTOR_MATH(X) X(power, pow) X(arctan2, atan2) X(hypot, hypot)
// clang-format on

#define DECLARE_UNARY(op, name) \
  vector kr_vector_##op(vector) __asm__(KR_PASTE(SYMBOL_, KR_T)("v_" #name));
#define DECLARE_BINARY(op, name) \
  vector kr_vector_##op(vector, vector) __asm__(KR_PASTE(SYMBOL_, KR_T)("vv_" #name));
UNARY_VECTOR_MATH(DECLARE_UNARY)
BINARY_VECTOR_MATH(DECLARE_BINARY)

/* Exactly one member is set. */
typedef struct vector_function {
  vector (*unary)(vector);
  vector (*binary)(vector, vector);
} vector_function;

/* A short vector is filled with a number at which no function takes its slow path. */
static inline void apply_to_vector(vector_function f, int64_t n, T *out, const T *a, const T *b) {
  vector x = (vector){0} + (T)0.5;
  vector y = x;
  memcpy(&x, a, (size_t)n * sizeof(T));
  memcpy(&y, b, (size_t)n * sizeof(T));
  const vector result = f.unary ? f.unary(x) : f.binary(x, y);
  memcpy(out, &result, (size_t)n * sizeof(T));
}

static inline bool apply_by_vectors(vector_function f, int64_t n, T *out, const T *a, const T *b) {
  int64_t i = 0;
  for (; i + WIDTH <= n; i += WIDTH) {
    apply_to_vector(f, WIDTH, out + i, a + i, b + i);
  }
  if (i < n) {
    apply_to_vector(f, n - i, out + i, a + i, b + i);
  }
  return true;
}

#define CASE_UNARY(op, name) \
  case KR_OP_##op:           \
    return apply_by_vectors((vector_function){.unary = kr_vector_##op}, n, out, x[0], x[0]);
#define CASE_BINARY(op, name) \
  case KR_OP_##op:            \
    return apply_by_vectors((vector_function){.binary = kr_vector_##op}, n, out, x[0], x[1]);

/* Returns false if libmvec lacks `op`, which must be a constant. */
__attribute__((always_inline)) static inline bool by_vector_math(kr_op op, int64_t n, void *out,
                                                                 const void *const *x) {
  switch (op) {
    UNARY_VECTOR_MATH(CASE_UNARY)
    BINARY_VECTOR_MATH(CASE_BINARY)
    default:
      return false;
  }
}

#else
#define by_vector_math(op, n, out, x) false
#endif
