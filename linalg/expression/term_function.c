/* kernels/cuda/sparse/row_product.cuh has the names that the text uses. */
#include "linalg/expression/term_function.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernels/base/error.h"

/* Each is compiled in line, and the compiler's time grows faster than their number. */
enum { MOST_TERMS = 256 };

typedef struct writer {
  const kr_matrix *a;
  kr_row_function *function;
  bool is_pointer[KR_MAX_ROW_ARGUMENTS];
  FILE *text;
} writer;

/* Adds it unless it is there. Gives its index, or -1 if there is no room. */
static int find_argument(writer *w, kr_row_argument argument, bool is_pointer) {
  kr_row_function *f = w->function;
  for (int k = 0; k < f->count; k++) {
    if (w->is_pointer[k] == is_pointer &&
        memcmp(&f->arguments.of[k], &argument, sizeof argument) == 0) {
      return k;
    }
  }
  if (f->count == KR_MAX_ROW_ARGUMENTS) {
    return -1;
  }
  w->is_pointer[f->count] = is_pointer;
  f->arguments.of[f->count] = argument;
  return f->count++;
}

static int find_factor(writer *w, const kr_factor *factor) {
  return find_argument(w, (kr_row_argument){{(uintptr_t)factor->data}}, true);
}

static int find_scale(writer *w, kr_complex scale) {
  union {
    float single[2];
    double wide[2];
    kr_row_argument argument;
  } number = {.argument = {{0}}};
  kr_store(&number, w->a->dtype, 0, scale);
  return find_argument(w, number.argument, false);
}

static bool is_sign(kr_complex scale) {
  return fabs(scale.re) == 1 && scale.im == 0;
}

static bool find_arguments(writer *w) {
  const kr_linear_terms *all = w->a->terms;
  bool fits = all->count <= MOST_TERMS;
  for (const kr_linear_term *term = all->terms; fits && term < all->terms + all->count; term++) {
    fits &= is_sign(term->scale) || find_scale(w, term->scale) >= 0;
    for (int f = 0; f < term->factor_count; f++) {
      fits &= find_factor(w, &term->factors[f]) >= 0;
    }
  }
  return fits;
}

static void write_indices(const writer *w) {
  const kr_linear_terms *all = w->a->terms;
  int64_t stride = 1;
  for (int axis = all->ndim - 1; axis >= 0; axis--) {
    const int64_t extent = kr_max(all->shape[axis], 1);
    fprintf(w->text, "  const int i%d = row / %" PRId64 " %% %" PRId64 ";\n", axis, stride, extent);
    stride *= extent;
  }
}

static void write_condition(const writer *w, const kr_box *box) {
  fputs("    const bool reaches = true", w->text);
  for (int axis = 0; axis < w->a->terms->ndim; axis++) {
    if (box->begin[axis] > 0) {
      fprintf(w->text, " & (i%d >= %" PRId64 ")", axis, box->begin[axis]);
    }
    if (box->end[axis] < w->a->terms->shape[axis]) {
      fprintf(w->text, " & (i%d < %" PRId64 ")", axis, box->end[axis]);
    }
  }
  fputs(";\n", w->text);
}

/* The offset comes last, so that terms with the same strides share the rest of the address. Those
   of x are often the row's own. */
static void write_address(const writer *w, const kr_affine *at) {
  const kr_linear_terms *all = w->a->terms;
  bool is_row = true;
  int64_t stride = 1;
  for (int axis = all->ndim - 1; axis >= 0; axis--) {
    is_row &= at->strides[axis] == stride;
    stride *= all->shape[axis];
  }
  fputs(is_row ? "row + " : "", w->text);
  for (int axis = 0; !is_row && axis < all->ndim; axis++) {
    fprintf(w->text, "i%d * %" PRId64 "LL + ", axis, at->strides[axis]);
  }
  fprintf(w->text, "%" PRId64 "LL", at->offset);
}

static void write_term(writer *w, const kr_linear_term *term) {
  fputs("  {\n", w->text);
  write_condition(w, &term->box);
  fputs("    sum.add_product(", w->text);
  if (is_sign(term->scale)) {
    fprintf(w->text, term->factor_count > 0 ? "Value::Real(%d)" : "Value{{%d}}",
            (int)term->scale.re);
  } else {
    fprintf(w->text, "a%d", find_scale(w, term->scale));
  }
  for (const kr_factor *f = term->factors; f < term->factors + term->factor_count; f++) {
    fprintf(w->text, " * load_if(reaches, a%d, ", find_factor(w, f));
    write_address(w, &f->at);
    fputs(f->is_conjugate ? ").conjugate_if(true)" : ")", w->text);
  }
  fputs(", load_if(reaches, x, ", w->text);
  write_address(w, &term->source);
  fputs("));\n  }\n", w->text);
}

static void write_function(writer *w) {
  const kr_dtype dtype = w->a->dtype;
  fprintf(w->text, "using Value = krait::Number<%s, %d>;\n",
          kr_is_single(dtype) ? "float" : "double", kr_reals_per_entry(dtype));
  fprintf(w->text, "__device__ __forceinline__ Value %s(unsigned row, const Value *x",
          w->function->name);
  for (int k = 0; k < w->function->count; k++) {
    fprintf(w->text, ", const Value %sa%d", w->is_pointer[k] ? "*" : "", k);
  }
  fputs(") {\n", w->text);
  write_indices(w);
  fputs("  Value sum = {};\n", w->text);
  for (int k = 0; k < w->a->terms->count; k++) {
    write_term(w, &w->a->terms->terms[k]);
  }
  fputs("  return sum;\n}\n", w->text);
}

kr_status kr_write_term_function(const kr_matrix *a, kr_row_function *out) {
  *out = (kr_row_function){.name = "sum_terms"};
  writer w = {a, .function = out};
  if (!find_arguments(&w)) {
    return KR_OK;
  }
  size_t size = 0;
  w.text = open_memstream(&out->text, &size);
  if (w.text) {
    write_function(&w);
  }
  const bool has_failed = !w.text || ferror(w.text);
  return (w.text && fclose(w.text) != 0) || has_failed || !out->text
             ? KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, in writing a kernel")
             : KR_OK;
}
