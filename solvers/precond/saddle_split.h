/* Telling the two fields of a saddle point [[F, B^H], [B, -C]] apart. */
#ifndef KRAIT_SOLVERS_PRECOND_SADDLE_SPLIT_H
#define KRAIT_SOLVERS_PRECOND_SADDLE_SPLIT_H
#include "solvers/precond/analysis.h"

/* Selects the unknowns of F and of C: as the hints say, or the blocks, or else the diagonal. It
   refuses if either has none. */
kr_status kr_split_saddle(kr_arena *arena, kr_matrix_analysis *analysis, int32_t **fields,
                          kr_selection parts[2]);

/* The survey of F. */
kr_status kr_first_block_stats(kr_matrix_analysis *analysis, kr_matrix_stats *out);

#endif
