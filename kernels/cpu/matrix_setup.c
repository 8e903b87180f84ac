#include "kernels/cpu/matrix_setup.h"

#include "kernels/cpu/parallel.h"
#include "kernels/matrix_entries.h"
#include "kernels/matrix_packing.h"

kr_status kr_cpu_load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                             const void *given) {
#pragma omp parallel num_threads(kr_team_size(device, a->nonzeros))
  {
#pragma omp for schedule(static)
    for (int64_t entry = 0; entry < a->nonzeros; entry++) {
      kr_assemble_entry(a, assembly, given, entry);
    }
#pragma omp for schedule(static)
    for (int64_t slice = 0; slice < kr_slice_count(a); slice++) {
      const int64_t end = kr_min((slice + 1) * KR_SLICE_ROWS, a->rows);
      for (int64_t row = slice * KR_SLICE_ROWS; row < end; row++) {
        kr_pack_row(a, row);
      }
      kr_classify_slice(a, slice);
    }
  }
  return KR_OK;
}

kr_status kr_cpu_find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                kr_asymmetry *out) {
  int64_t first = INT64_MAX;
#pragma omp parallel for num_threads(kr_team_size(device, a->nonzeros)) reduction(min : first)
  for (int64_t row = 0; row < a->rows; row++) {
    if (row < first && kr_first_asymmetry(a, kr_row_open(a, row), conjugate).row >= 0) {
      first = row;
    }
  }
  *out = first < a->rows ? kr_first_asymmetry(a, kr_row_open(a, first), conjugate)
                         : (kr_asymmetry){.row = -1};
  return KR_OK;
}

kr_status kr_cpu_jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                        kr_range *out) {
  double low = INFINITY;
  double high = 0;
#pragma omp parallel for num_threads(kr_team_size(device, a->nonzeros)) reduction(min    \
                                                                                  : low) \
    reduction(max                                                                        \
              : high)
  for (int64_t row = 0; row < a->rows; row++) {
    const double weight = kr_jacobi_row(a, jacobi, row);
    low = weight < low ? weight : low;
    high = weight > high ? weight : high;
  }
  *out = (kr_range){low, high};
  return KR_OK;
}
