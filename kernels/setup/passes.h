/* The passes of a set-up, which are written once for every device and for real and complex values.

   A pass is a function of its arguments and of one item, such as a row. A back end calls it for all
   the items at once, so one item writes nothing that another reads. A pass with totals also takes
   a kr_totals, to which it adds.

   The functions are in the .inc files beside this one, in C that is also C++. Whoever includes
   passes.inc defines what kernels/base/scalar.h does, `raise_atomically`, and KR_PASS_FN. */
#ifndef KRAIT_KERNELS_SETUP_PASSES_H
#define KRAIT_KERNELS_SETUP_PASSES_H

#include "kernels/base/random.h"
#include "kernels/ops/row_sizes.h"
#include "kernels/setup/csr.h"
#include "kernels/setup/layout.h"
#include "kernels/setup/multigrid.h"
#include "kernels/setup/pattern.h"
#include "kernels/setup/probing.h"
#include "kernels/setup/survey.h"

/* Real element k is kr_random_at(seed, first + k), over the root of weights[k] length if there are
   weights. Item i takes the elements i, i + stride, and so on. */
typedef struct kr_random_vector {
  kr_dtype dtype;
  int64_t length, stride, first;
  uint64_t seed;
  const void *weights;
  void *out;
} kr_random_vector;

/* Each function, with the type of its arguments. */
// clang-format off
#define KR_PASSES(PLAIN, WITH_TOTALS)                 \
  /* passes.inc */                                    \
  PLAIN(randomize, kr_random_vector)                  \
  /* csr.inc */                                       \
  WITH_TOTALS(count_products, kr_csr_pair)            \
  PLAIN(add_rows, kr_csr_sum)                         \
  PLAIN(select_columns, kr_column_selection)          \
  PLAIN(mark_ghosts, kr_ghost_marking)                \
  PLAIN(renumber_ghosts, kr_ghost_renumbering)        \
  /* pattern.inc */                                   \
  WITH_TOTALS(read_indices, kr_index_reading)         \
  WITH_TOTALS(count_unsorted_rows, kr_device_csr)     \
  WITH_TOTALS(compare_entries, kr_entry_list)         \
  PLAIN(expand_starts, kr_index_conversion)           \
  PLAIN(compress_indices, kr_index_conversion)        \
  PLAIN(mirror_entries, kr_entry_list)                \
  PLAIN(label_entries, kr_entry_list)                 \
  PLAIN(merge_duplicates, kr_merging)                 \
  /* layout.inc */                                    \
  WITH_TOTALS(choose_slice, kr_slicing)               \
  PLAIN(share_bands, kr_slicing)                      \
  PLAIN(place_slice, kr_slicing)                      \
  PLAIN(gather_columns, kr_matrix)                    \
  PLAIN(cut_into_segments, kr_matrix)                 \
  /* probing.inc */                                   \
  PLAIN(mark_colour, kr_probing)                      \
  WITH_TOTALS(check_probed_row, kr_probing)           \
  PLAIN(write_probed_row, kr_probing)                 \
  /* survey.inc */                                    \
  WITH_TOTALS(survey_diagonal, kr_survey)             \
  WITH_TOTALS(survey_couplings, kr_survey)            \
  WITH_TOTALS(sample_nodes, kr_device_csr)            \
  /* level.inc */                                     \
  WITH_TOTALS(find_diagonal, kr_setup_level)          \
  WITH_TOTALS(bound_rows, kr_row_bounding)            \
  WITH_TOTALS(compare_diagonals, kr_diagonal_pair)    \
  WITH_TOTALS(sketch_rows, kr_setup_level)            \
  PLAIN(guess_near_null, kr_near_null_guess)          \
  PLAIN(number_nodes, kr_setup_level)                 \
  WITH_TOTALS(weigh_near_null, kr_setup_level)        \
  /* strength.inc */                                  \
  PLAIN(weigh_entries, kr_strength)                   \
  PLAIN(find_thresholds, kr_strength)                 \
  /* aggregation.inc */                               \
  PLAIN(start_aggregation, kr_aggregation)            \
  PLAIN(propose_roots, kr_aggregation)                \
  WITH_TOTALS(confirm_roots, kr_aggregation)          \
  PLAIN(join_neighbours, kr_aggregation)              \
  PLAIN(mark_roots, kr_aggregation)                   \
  PLAIN(number_aggregates, kr_aggregation)            \
  /* prolongator.inc */                               \
  PLAIN(orthonormalize, kr_tentative)                 \
  PLAIN(place_coefficients, kr_tentative)             \
  PLAIN(tentative_row, kr_tentative)                  \
  PLAIN(jacobi_row, kr_jacobi_step)
// clang-format on

#define KR_PASS_NUMBER(name, type) KR_PASS_##name,
enum { KR_PASSES(KR_PASS_NUMBER, KR_PASS_NUMBER) };

#define KR_PASS_TYPE(name, type) typedef type kr_arguments_of_##name;
KR_PASSES(KR_PASS_TYPE, KR_PASS_TYPE)

#endif
