/* Compiling a row function into the kernels that nvcc compiles for stored matrices. */
#include "kernels/cuda/jit/compiler.h"

typedef struct subject {
  const kr_matrix *a;
  kr_row_kernel kernel;
} subject;

/* Krait's names keep to a namespace, and come before any macro of the caller's. The kernel's name
   comes after them, so its words are undefined. */
static void write_source(FILE *text, const void *given) {
  static const char *const headers[] = {"sparse/relax", "krylov/global_steps",
                                        "krylov/shared_steps"};
  const subject *s = given;
  const kr_row_function *f = s->a->function;
  fprintf(text,
          "#include <stdint.h>\n"
          "#include \"krait/array.h\"\n"
          "namespace krait {\n"
          "#include \"kernels/cuda/sparse/row_product.cuh\"\n"
          "#include \"kernels/cuda/%s.cuh\"\n"
          "}\n"
          "template <auto F, int... K>\n"
          "using kr_rows_of = krait::RowProduct<krait::Number<%s, %d>, krait::Call<F, "
          "K...>>;\n" KR_ROW_PROLOGUE "%s\n\n",
          headers[s->kernel.skeleton], kr_is_single(s->a->dtype) ? "float" : "double",
          kr_reals_per_entry(s->a->dtype), f->text);
  fprintf(text, "using kr_rows = kr_rows_of<&%s", f->name);
  for (int k = 0; k < f->count; k++) {
    fprintf(text, ", %d", k);
  }
  fputs(
      ">;\n#undef krait\n#undef relax\n#undef run_steps\n#undef run_shared_steps\n#undef ByRows\n",
      text);
}

kr_status kr_compile_row_kernel(const kr_matrix *a, kr_row_kernel kernel, int architecture,
                                kr_binary *out) {
  char steps[160];
  snprintf(steps, sizeof steps, "krait::%s, krait::kr_fused_kind(%d), %s>",
           kernel.skeleton == KR_ROW_STEPS ? "run_steps<kr_rows, krait::KR_MAX_CONCURRENT"
                                           : "run_shared_steps<krait::ByRows<kr_rows>",
           (int)kernel.kind, kernel.is_preconditioned ? "true" : "false");
  const kr_compilation compilation = {
      write_source,
      &(subject){a, kernel},
      {kernel.skeleton == KR_ROW_RELAX ? "krait::relax<kr_rows>" : steps},
      architecture,
      .is_like_nvcc = true,
      .is_callers = a->function->is_callers};
  return kr_run_nvrtc(&compilation, out);
}
