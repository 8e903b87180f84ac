/* Compiling array kernels, tilings, rows and callers' sources with NVRTC, which needs no GPU. */
#ifndef KRAIT_KERNELS_CUDA_JIT_COMPILER_H
#define KRAIT_KERNELS_CUDA_JIT_COMPILER_H

#include <stdio.h>

#include "kernels/cuda/jit/row_kernel.h"
#include "kernels/cuda/jit/tiling.h"
#include "kernels/cuda/jit/variant.h"
#include "kernels/ops/user_kernel.h"

/* Zero it first, and give it to kr_binary_free whatever happens. */
typedef struct kr_binary {
  char *image;    /* for cudaLibraryLoadData */
  char *names[2]; /* kr_compilation's names, mangled; the first is the kernel's */
} kr_binary;

void kr_binary_free(kr_binary *binary);

/* An architecture is 90 for compute capability 9.0. */
kr_status kr_compile_array_kernel(const kr_program *program, const kr_variant *variant,
                                  int architecture, kr_binary *out);

kr_status kr_compile_tiling(const kr_tiling *tiling, int architecture, kr_binary *out);

/* For a matrix that has a `function`. */
kr_status kr_compile_row_kernel(const kr_matrix *a, kr_row_kernel kernel, int architecture,
                                kr_binary *out);

/* Comes before a row function's text. The kernel that reads x also writes it, so a promise that
   nothing does would let the GPU read stale elements. */
#define KR_ROW_PROLOGUE "#define __restrict__\n#define __restrict\n#line 1\n"

enum { KR_LONGEST_NAME = 1000 };

/* It also fills in the parameters of `kernel`. */
kr_status kr_compile_source(const kr_source *source, int architecture, kr_binary *out,
                            kr_compiled *kernel);

/* The input of kr_run_nvrtc, which the functions above call. */
typedef struct kr_compilation {
  void (*write)(FILE *text, const void *subject);
  const void *subject;
  const char *names[2]; /* C++ expressions for kernels; the second may be null */
  int architecture;
  bool is_like_nvcc; /* it gets the toolkit's headers, and fused multiply-adds */
  bool is_callers;   /* and so are its mistakes */
} kr_compilation;

kr_status kr_run_nvrtc(const kr_compilation *compilation, kr_binary *out);

/* "f64" for float64, as in kernels/elements/. */
const char *kr_suffix_of(kr_dtype dtype);

/* The files that sources can include, which the build embeds. */
extern const int kr_embedded_count;
extern const char *const kr_embedded_names[];
extern const char *const kr_embedded_texts[];

#endif
