/* Expressions and ufuncs: functions of elements, applied over arrays.

   These rules hold here, and in reduce.h, select.h and gufunc.h.
   - Operands broadcast and promote as in NumPy 2.
   - They share a context, and the work runs there; all CPU contexts count as one. A scalar on the
     host goes with any: as an operand it is read during the call, and as `out` the call waits for
     it. Otherwise work on a GPU is only enqueued.
   - `out` takes a result of its own kind or a lower one, the kinds being bool, unsigned, signed,
     real and complex. If it overlaps an operand, the operands are read first.
   - A call that refuses its arguments leaves `out` untouched.
   - A `_new` form allocates its result, in C order. */
#ifndef KRAIT_UFUNC_H
#define KRAIT_UFUNC_H

#include "krait/array.h"

/* In one expression or ufunc. Each different subscript of an operand counts as one. */
#define KR_MAX_OPERANDS 63

/* Evaluates a NumPy expression, such as "sin(x) * cos(y)" or "argmin(abs(a - b), axis=1)", in which
   names[k] stands for operands[k]. It makes one pass with no temporaries, and one more for each
   reduction whose result it goes on to use. docs/arrays.md has the grammar.

   - It can have 4096 bytes, 64 levels of nesting, 512 tokens, 128 numbers and scalars, 16
     reductions, 64 calls such as roll, and 1024 steps. Beyond that the status is KR_UNSUPPORTED.
   - A shift, a width or an axis is an integer, or a scalar operand of KR_I32 or KR_I64 on the
     host. An operand hides a constant of the same name.
   - A function of numbers alone is a number, with no precision of its own, and an integer that
     no 64-bit dtype holds is real. A negative power of an integer is refused if it is written as
     a number, and otherwise gives the whole part.
   - A multiply is never fused with an add. Real elementary functions are glibc's and CUDA's,
     within 4 ulp. Which parts of a complex result are infinite and which NaN may differ from
     C's.
   - On a GPU, each combination of dtypes and kinds of stride takes 0.1 to 0.3 s to compile, and
     a context keeps its last 1024 kernels. Sizes, numbers and scalars are no part of one, but
     for a written exponent. */
KR_API kr_status kr_eval(const char *expression, int count, const char *const *names,
                         const kr_array *operands, const kr_array *out);
KR_API kr_status kr_eval_new(const char *expression, int count, const char *const *names,
                             const kr_array *operands, kr_array *out, kr_buffer **owner);

/* A ufunc never changes, so any number of threads can use it at once. */
typedef struct kr_ufunc kr_ufunc;

/* The built-in one with NumPy's name, such as "add". */
KR_API kr_status kr_ufunc_builtin(const char *name, kr_ufunc **out);

/* Compiles an expression, to be run many times with operands of any shapes, dtypes and device, in
   the order of `names`. */
KR_API kr_status kr_ufunc_from_expression(const char *expression, int count,
                                          const char *const *names, kr_ufunc **out);

/* Computes `length` elements of `out` from those of each input. All are contiguous, and `out`
   overlaps none. It runs on the thread that called Krait. Any status but KR_OK ends that call. */
typedef kr_status (*kr_ufunc_fn)(void *user, int64_t length, const void *const *inputs, void *out);

/* One for the CPU, from a C function of `count` inputs. Operands must cast safely to their
   dtypes. */
KR_API kr_status kr_ufunc_from_function(int count, const kr_dtype *input_dtypes, kr_dtype out_dtype,
                                        kr_ufunc_fn function, void *user, kr_ufunc **out);
KR_API void kr_ufunc_destroy(kr_ufunc *ufunc);

KR_API kr_status kr_ufunc_call(const kr_ufunc *ufunc, int count, const kr_array *operands,
                               const kr_array *out);
KR_API kr_status kr_ufunc_call_new(const kr_ufunc *ufunc, int count, const kr_array *operands,
                                   kr_array *out, kr_buffer **owner);

/* For a ufunc f of two operands: out[i..., j...] = f(a[i...], b[j...]). */
KR_API kr_status kr_ufunc_outer(const kr_ufunc *ufunc, const kr_array *a, const kr_array *b,
                                const kr_array *out);
KR_API kr_status kr_ufunc_outer_new(const kr_ufunc *ufunc, const kr_array *a, const kr_array *b,
                                    kr_array *out, kr_buffer **owner);

#endif
