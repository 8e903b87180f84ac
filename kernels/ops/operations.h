/* The functions on single elements, and the reducers. elements/ defines them; the CPU's loops, the
   GPU's source and the names in expressions all come from these two tables. */
#ifndef KRAIT_KERNELS_OPS_OPERATIONS_H
#define KRAIT_KERNELS_OPS_OPERATIONS_H

/* NumPy's name; its arguments and result; whether it exists for booleans, integers, reals and
   complex numbers. Arguments share one dtype, but for the condition of a CHOICE. */
// clang-format off
#define KR_FUNCTIONS(X)                        \
  X(add,           BINARY,     1, 1, 1, 1)     \
  X(subtract,      BINARY,     0, 1, 1, 1)     \
  X(multiply,      BINARY,     1, 1, 1, 1)     \
  X(divide,        BINARY,     0, 0, 1, 1)     \
  X(floor_divide,  BINARY,     0, 1, 1, 0)     \
  X(remainder,     BINARY,     0, 1, 1, 0)     \
  X(fmod,          BINARY,     0, 1, 1, 0)     \
  X(power,         BINARY,     0, 1, 1, 1)     \
  X(gcd,           BINARY,     0, 1, 0, 0)     \
  X(lcm,           BINARY,     0, 1, 0, 0)     \
  X(negative,      UNARY,      0, 1, 1, 1)     \
  X(positive,      UNARY,      0, 1, 1, 1)     \
  X(absolute,      TO_REAL,    1, 1, 1, 1)     \
  X(fabs,          UNARY,      0, 0, 1, 0)     \
  X(sign,          UNARY,      0, 1, 1, 1)     \
  X(copysign,      BINARY,     0, 0, 1, 0)     \
  X(heaviside,     BINARY,     0, 0, 1, 0)     \
  X(square,        UNARY,      0, 1, 1, 1)     \
  X(reciprocal,    UNARY,      0, 1, 1, 1)     \
  X(sqrt,          UNARY,      0, 0, 1, 1)     \
  X(cbrt,          UNARY,      0, 0, 1, 0)     \
  X(equal,         COMPARISON, 1, 1, 1, 1)     \
  X(not_equal,     COMPARISON, 1, 1, 1, 1)     \
  X(less,          COMPARISON, 1, 1, 1, 1)     \
  X(less_equal,    COMPARISON, 1, 1, 1, 1)     \
  X(greater,       COMPARISON, 1, 1, 1, 1)     \
  X(greater_equal, COMPARISON, 1, 1, 1, 1)     \
  X(minimum,       BINARY,     1, 1, 1, 1)     \
  X(maximum,       BINARY,     1, 1, 1, 1)     \
  X(fmin,          BINARY,     1, 1, 1, 1)     \
  X(fmax,          BINARY,     1, 1, 1, 1)     \
  X(clip,          TERNARY,    1, 1, 1, 1)     \
  X(where,         CHOICE,     1, 1, 1, 1)     \
  X(logical_and,   COMPARISON, 1, 1, 1, 1)     \
  X(logical_or,    COMPARISON, 1, 1, 1, 1)     \
  X(logical_xor,   COMPARISON, 1, 1, 1, 1)     \
  X(logical_not,   PREDICATE,  1, 1, 1, 1)     \
  X(bitwise_and,   BINARY,     1, 1, 0, 0)     \
  X(bitwise_or,    BINARY,     1, 1, 0, 0)     \
  X(bitwise_xor,   BINARY,     1, 1, 0, 0)     \
  X(invert,        UNARY,      1, 1, 0, 0)     \
  X(left_shift,    BINARY,     0, 1, 0, 0)     \
  X(right_shift,   BINARY,     0, 1, 0, 0)     \
  X(bitwise_count, TO_COUNT,   0, 1, 0, 0)     \
  X(floor,         UNARY,      1, 1, 1, 0)     \
  X(ceil,          UNARY,      1, 1, 1, 0)     \
  X(trunc,         UNARY,      1, 1, 1, 0)     \
  X(rint,          UNARY,      0, 0, 1, 1)     \
  X(round,         UNARY,      0, 1, 1, 1)     \
  X(exp,           UNARY,      0, 0, 1, 1)     \
  X(exp2,          UNARY,      0, 0, 1, 1)     \
  X(expm1,         UNARY,      0, 0, 1, 1)     \
  X(log,           UNARY,      0, 0, 1, 1)     \
  X(log2,          UNARY,      0, 0, 1, 1)     \
  X(log10,         UNARY,      0, 0, 1, 1)     \
  X(log1p,         UNARY,      0, 0, 1, 1)     \
  X(logaddexp,     BINARY,     0, 0, 1, 0)     \
  X(logaddexp2,    BINARY,     0, 0, 1, 0)     \
  X(sin,           UNARY,      0, 0, 1, 1)     \
  X(cos,           UNARY,      0, 0, 1, 1)     \
  X(tan,           UNARY,      0, 0, 1, 1)     \
  X(arcsin,        UNARY,      0, 0, 1, 1)     \
  X(arccos,        UNARY,      0, 0, 1, 1)     \
  X(arctan,        UNARY,      0, 0, 1, 1)     \
  X(arctan2,       BINARY,     0, 0, 1, 0)     \
  X(hypot,         BINARY,     0, 0, 1, 0)     \
  X(deg2rad,       UNARY,      0, 0, 1, 0)     \
  X(rad2deg,       UNARY,      0, 0, 1, 0)     \
  X(sinh,          UNARY,      0, 0, 1, 1)     \
  X(cosh,          UNARY,      0, 0, 1, 1)     \
  X(tanh,          UNARY,      0, 0, 1, 1)     \
  X(arcsinh,       UNARY,      0, 0, 1, 1)     \
  X(arccosh,       UNARY,      0, 0, 1, 1)     \
  X(arctanh,       UNARY,      0, 0, 1, 1)     \
  X(conjugate,     UNARY,      0, 1, 1, 1)     \
  X(real,          TO_REAL,    1, 1, 1, 1)     \
  X(imag,          TO_REAL,    1, 1, 1, 1)     \
  X(angle,         TO_REAL,    0, 0, 1, 1)     \
  X(complex,       TO_COMPLEX, 0, 0, 1, 0)     \
  X(isnan,         PREDICATE,  1, 1, 1, 1)     \
  X(isinf,         PREDICATE,  1, 1, 1, 1)     \
  X(isfinite,      PREDICATE,  1, 1, 1, 1)     \
  X(signbit,       PREDICATE,  0, 0, 1, 0)

/* What a reducer yields: the dtype that it takes (SAME), the widest of that kind (WIDE), an int64
   (INDEX) or a float64 (LENGTH). */
#define KR_REDUCERS(X)                         \
  X(add,           WIDE,       1, 1, 1, 1)     \
  X(multiply,      WIDE,       1, 1, 1, 1)     \
  X(minimum,       SAME,       1, 1, 1, 1)     \
  X(maximum,       SAME,       1, 1, 1, 1)     \
  X(fmin,          SAME,       1, 1, 1, 1)     \
  X(fmax,          SAME,       1, 1, 1, 1)     \
  X(bitwise_and,   SAME,       1, 1, 0, 0)     \
  X(bitwise_or,    SAME,       1, 1, 0, 0)     \
  X(bitwise_xor,   SAME,       1, 1, 0, 0)     \
  X(argmin,        INDEX,      1, 1, 1, 1)     \
  X(argmax,        INDEX,      1, 1, 1, 1)     \
  X(norm,          LENGTH,     0, 0, 1, 1)
// clang-format on

typedef enum kr_form {
  KR_UNARY,      /* T -> T */
  KR_BINARY,     /* T, T -> T */
  KR_TERNARY,    /* T, T, T -> T */
  KR_PREDICATE,  /* T -> bool */
  KR_COMPARISON, /* T, T -> bool */
  KR_CHOICE,     /* bool, T, T -> T */
  KR_TO_REAL,    /* T -> T's real type */
  KR_TO_COMPLEX, /* T, T -> complex */
  KR_TO_COUNT    /* T -> uint8 */
} kr_form;

#define KR_ENUMERATE_FUNCTION(name, ...) KR_OP_##name,
#define KR_ENUMERATE_REDUCER(name, ...) KR_REDUCER_##name,

typedef enum kr_op {
  KR_FUNCTIONS(KR_ENUMERATE_FUNCTION)

  /* The rest have no name in expressions. */
  KR_FUNCTION_COUNT,
  KR_OP_CAST,
  KR_OP_UNIFORM,  /* of a uint64 seed and counter: a float64 in [0, 1) */
  KR_OP_NORMAL,   /* likewise, with the standard normal distribution */
  KR_OP_LOAD,     /* the element of operand `source` */
  KR_OP_POSITION, /* that element's offset from the operand's data, as an int64 */
  KR_OP_GATHER,   /* what lies an int64 number of bytes from the data of operand `source` */
  KR_OP_CONSTANT, /* constant `source` */
  KR_OP_CARRY,    /* in a scan, the result of the step before */
  KR_OP_CALL      /* the program's C function */
} kr_op;

typedef enum kr_reducer { KR_REDUCERS(KR_ENUMERATE_REDUCER) KR_REDUCER_COUNT } kr_reducer;

#endif
