/* A program computes one element from the elements of its operands. An array kernel runs a program
   over whole arrays, and stores, reduces, scans or scatters the values. Every ufunc runs as one. */
#ifndef KRAIT_KERNELS_OPS_PROGRAM_H
#define KRAIT_KERNELS_OPS_PROGRAM_H

#include "kernels/base/dtype.h"
#include "kernels/ops/operations.h"
#include "krait/ufunc.h"

enum {
  KR_MAX_INSTRUCTIONS = 1024,
  KR_MAX_CONSTANTS = 128,
  KR_MAX_ARRAYS = KR_MAX_OPERANDS + 1, /* the output is operand 0 */
  KR_OUTPUT = 0,
  KR_NONE = -1 /* in place of an instruction's index */
};

/* Later instructions refer to its value by its index. Only a cast takes or gives a float16. */
typedef struct kr_instruction {
  uint8_t op;     /* a kr_op */
  uint8_t dtype;  /* of its value */
  uint8_t source; /* an operand or a constant */
  uint8_t count;  /* of its arguments, which are earlier instructions */
  int16_t arguments[3];
} kr_instruction;

/* One element of any dtype, from its first byte. */
typedef union kr_element {
  int64_t integer;
  uint64_t natural;
  double real;
  kr_complex number;
} kr_element;

typedef struct kr_call {
  kr_ufunc_fn function; /* null if the program calls none */
  void *user;
  int count;
  int16_t arguments[KR_MAX_OPERANDS];
} kr_call;

typedef struct kr_program {
  int length, constant_count;
  kr_instruction instructions[KR_MAX_INSTRUCTIONS];
  kr_element constants[KR_MAX_CONSTANTS];
  kr_call call;
} kr_program;

/* Some axes of an array kernel, traversed in C order. There is at least one axis, and only a sole
   axis may be empty. */
typedef struct kr_walk {
  int ndim;
  int64_t count;
  int64_t shape[KR_MAX_NDIM];
  int64_t strides[KR_MAX_NDIM][KR_MAX_ARRAYS]; /* in bytes */
} kr_walk;

/* An array kernel's index space is lanes x steps. Lanes are independent, like the outputs of a
   reduction; the steps of one lane are combined, like the reduced axes. */
typedef enum kr_sink_kind {
  KR_MAP,        /* one step: stores `value`, at `offset` if there is one */
  KR_REDUCE,     /* stores what `reducer` makes of the values */
  KR_SCAN,       /* stores the first value, and at each later step `combined` */
  KR_FOLD,       /* stores only the end of that scan */
  KR_SCATTER,    /* stores each value at its `offset`, in the order of the steps */
  KR_SCATTER_ADD /* adds it there */
} kr_sink_kind;

/* Scratch for the partial results of a reduction or a scan that is shared among threads. */
enum { KR_SCRATCH_BYTES = 4 << 20 };

/* What becomes of a program's values. Fields that name an instruction may be KR_NONE. */
typedef struct kr_sink {
  kr_sink_kind kind;
  kr_reducer reducer;
  int value;
  int mask;   /* where it is false, a reduction or a store at an offset does nothing */
  int offset; /* in bytes, from the output's data */
  int carry;  /* the KR_OP_CARRY. From there on, instructions use no earlier value but `value` */
  int combined;
  bool associative; /* a scan or a fold may be regrouped */
} kr_sink;

/* There is at least one lane. The output overlaps no input, except that a map's may be one of them
   exactly. Reductions, scans and folds cast to the output's dtype as they store. */
typedef struct kr_array_kernel {
  const kr_program *program;
  kr_sink sink;
  int arrays;
  char *data[KR_MAX_ARRAYS];
  kr_dtype dtypes[KR_MAX_ARRAYS];
  kr_walk lanes, steps;
  bool lanes_are_closer; /* lanes have shorter strides than steps */
  void *scratch;         /* null for a small kernel */

  /* For a scatter on a back end that sorts: the sorted indices, and the step of each. */
  const int64_t *sorted_indices, *sorted_steps;
} kr_array_kernel;

/* A stable sort of a scatter's indices, which are less than `limit`. With null `scratch`, a back
   end only sets `scratch_bytes`. */
typedef struct kr_sort {
  int64_t count, limit;
  const int64_t *indices, *steps;
  int64_t *sorted_indices, *sorted_steps;
  void *scratch;
  size_t scratch_bytes;
} kr_sort;

KR_INLINE kr_dtype kr_dtype_of(const kr_program *program, int instruction) {
  return (kr_dtype)program->instructions[instruction].dtype;
}

/* The dtype in which a function's instruction computes: that of its last argument. */
KR_INLINE kr_dtype kr_argument_dtype(const kr_program *program, const kr_instruction *instruction) {
  return kr_dtype_of(program, instruction->arguments[instruction->count - 1]);
}

/* The dtype of an array kernel's results, before any cast to the output's dtype. */
KR_INLINE kr_dtype kr_yielded_dtype(const kr_program *program, const kr_sink *sink) {
  const kr_dtype dtype = kr_dtype_of(program, sink->value);
  switch (sink->kind == KR_REDUCE ? sink->reducer : KR_REDUCER_COUNT) {
    case KR_REDUCER_add:
    case KR_REDUCER_multiply:
      return kr_widest_of_kind(dtype);
    case KR_REDUCER_argmin:
    case KR_REDUCER_argmax:
      return KR_I64;
    case KR_REDUCER_norm:
      return KR_F64;
    default:
      return dtype;
  }
}

#endif
