/* The parts of an expression that do not depend on x, each computed once and in one dtype. */
#ifndef KRAIT_LINALG_EXPRESSION_COEFFICIENTS_H
#define KRAIT_LINALG_EXPRESSION_COEFFICIENTS_H

#include <complex.h>

#include "linalg/ufuncs/tree.h"

/* What is wanted of a vertex. */
typedef enum kr_coefficient_role {
  KR_ITS_VALUE,
  KR_ITS_RECIPROCAL,
  KR_WHERE_TRUE, /* 1 there, and 0 elsewhere */
  KR_WHERE_FALSE,
  KR_MEAN_WEIGHTS, /* of a mean with a mask: 1 over the number of its terms */
  KR_AS_SUM        /* a mean without its weights, which is no coefficient */
} kr_coefficient_role;

typedef struct kr_coefficient {
  int vertex; /* KR_NONE for a product of others */
  kr_coefficient_role role;
  double complex scalar; /* the value, if it is 0-D; there is then no array */
  kr_array array;        /* contiguous */
  bool is_mask;          /* where it is zero a term is, whatever its other factors are */
  bool is_finite;        /* as far as it has been checked */
} kr_coefficient;

/* The caller zeroes it and sets the first three members. */
typedef struct kr_coefficients {
  kr_context *context;
  kr_dtype dtype;
  kr_order order;
  kr_list known;
  kr_scope scope;
} kr_coefficients;

/* An operand of the right dtype is borrowed. It may add vertices. */
kr_status kr_find_coefficient(kr_coefficients *all, kr_tree *tree, int vertex,
                              kr_coefficient_role role, kr_coefficient *out);

/* Allocates a new coefficient with an element for each position in the box. */
kr_status kr_add_factor(kr_coefficients *all, int ndim, const kr_box *box, kr_factor *out);

/* Adds a term's scale times its factors, over its box. `views` must outlive the graph. */
kr_value kr_graph_coefficient(kr_graph *graph, const kr_coefficients *all, int ndim,
                              const kr_linear_term *term, kr_array views[KR_MAX_FACTORS]);

/* Adds that product to the elements of `sum`. */
kr_status kr_add_to_factor(const kr_coefficients *all, int ndim, const kr_linear_term *term,
                           const kr_factor *sum);

/* Replaces a term's factors with one array, which is their product over its box. */
kr_status kr_multiply_factors(kr_coefficients *all, int ndim, kr_linear_term *term);

/* Does that if a mask might have to hide an infinity or a NaN, as in where(r > 0, x / r, 0). */
kr_status kr_apply_masks(kr_coefficients *all, int ndim, kr_linear_term *term);

/* The coefficient that a factor is a view of. */
kr_coefficient *kr_coefficient_of(const kr_coefficients *all, const kr_factor *factor);

/* A view of contiguous data over a box, whose elements are `at` these offsets. */
kr_array kr_elements_in_box(const kr_array *data, const kr_affine *at, int ndim, const kr_box *box);

/* Where the elements of a contiguous array with these indices lie. */
kr_affine kr_element_at(const kr_array *array, const kr_indices *indices);

void kr_coefficients_end(kr_coefficients *all);

#endif
