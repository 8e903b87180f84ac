/* A local expression, whose terms all read x itself, as a kr_matrix that stores no entries. */
#ifndef KRAIT_LINALG_EXPRESSION_TERM_MATRIX_H
#define KRAIT_LINALG_EXPRESSION_TERM_MATRIX_H

#include "linalg/csr/host_csr.h"
#include "linalg/expression/linear_form.h"

/* It must not be moved. `matrix.terms` is null if there is no such matrix. */
typedef struct kr_term_matrix {
  kr_matrix matrix;
  kr_linear_terms terms, padded;
  kr_row_function function;
  bool is_applicable; /* by the form's back end; or else it only has entries */
} kr_term_matrix;

/* Makes the matrix, unless the form is not local, and its adjoint, unless a term skips or repeats
   elements of x. They start zeroed, and borrow the form's coefficients. */
kr_status kr_term_matrices_of(kr_linear_form *form, kr_term_matrix *own, kr_term_matrix *adjoint);
void kr_term_matrix_end(kr_term_matrix *a);

/* As an operator's `list_entries`, on whichever device the form is. */
kr_status kr_term_matrix_entries(const kr_linear_form *form, const kr_term_matrix *a,
                                 kr_arena *arena, int reals, kr_host_csr *out);

#endif
