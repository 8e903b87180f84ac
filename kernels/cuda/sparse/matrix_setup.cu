// Loading and inspecting a matrix where it lies, with the functions that the CPU uses too.
#include "kernels/cuda/sparse/readable_rows.cuh"
#include "kernels/ops/matrix_entries.h"
#include "kernels/ops/matrix_packing.h"

namespace {

using Extreme = unsigned long long;

__global__ void assemble(kr_matrix a, kr_assembly assembly, const void *given) {
  for (int64_t entry = thread_index(); entry < a.nonzeros; entry += thread_count()) {
    kr_assemble_entry(&a, &assembly, given, entry);
  }
}

__global__ void pack(kr_matrix a) {
  for (int64_t row = thread_index(); row < a.rows; row += thread_count()) {
    if (kr_needs_packing(&a.slices[row / KR_SLICE_ROWS])) {
      kr_pack_row(&a, row);
    }
  }
}

__global__ void classify(kr_matrix a) {
  for (int64_t slice = thread_index(); slice < kr_slice_count(&a); slice += thread_count()) {
    kr_classify_slice(&a, slice);
  }
}

// Both extremes start at zero and are raised, so a minimum is kept as the maximum of the
// complements. Positive doubles are ordered as their bits are.
__device__ void raise_to(Extreme *extreme, Extreme value) {
  if (value > *static_cast<volatile Extreme *>(extreme)) {
    atomicMax(extreme, value);
  }
}

// A thread takes a row, or one segment of a long row.
__global__ void find_asymmetric_row(kr_matrix a, bool conjugate, Extreme *first) {
  for (int64_t i = thread_index(); i < a.rows + a.segment_count; i += thread_count()) {
    kr_row_cursor cursor = kr_row_open(&a, i < a.rows ? i : a.segments[i - a.rows].row);
    if (i >= a.rows) {
      cursor.next = a.segments[i - a.rows].begin;
      cursor.end = a.segments[i - a.rows].end;
    } else if (kr_has_lane(a.slices[i / KR_SLICE_ROWS].long_rows, i)) {
      continue;
    }
    if (kr_first_asymmetry(&a, cursor, conjugate).row >= 0) {
      raise_to(first, ~static_cast<Extreme>(cursor.row));
    }
  }
}

__global__ void report_asymmetry(kr_matrix a, bool conjugate, const Extreme *first,
                                 kr_asymmetry *out) {
  if (thread_index() == 0) {
    *out = *first
               ? kr_first_asymmetry(&a, kr_row_open(&a, static_cast<int64_t>(~*first)), conjugate)
               : kr_asymmetry{-1, -1, {}, {}};
  }
}

__global__ void write_rows(TermRows rows, kr_csr out) {
  for (int64_t row = thread_index(); row < rows.a.rows; row += thread_count()) {
    if (out.col_idx) {
      rows.write(row, out, out.row_ptr[row]);
    } else {
      out.row_ptr[row] = rows.write_in_room(row).length;
    }
  }
}

__global__ void find_diagonals(TermRows rows, kr_jacobi jacobi) {
  for (int64_t row = thread_index(); row < rows.a.rows; row += thread_count()) {
    rows.visit(row, [&](const kr_matrix *a) {
      jacobi.signed_diagonals[row] = kr_signed_diagonal(a, row, jacobi.shift);
    });
  }
}

template <class Rows>
__global__ void find_weights(Rows rows, kr_jacobi jacobi, Extreme *extremes) {
  for (int64_t row = thread_index(); row < rows.a.rows; row += thread_count()) {
    double weight = 0;
    rows.visit(row, [&](const kr_matrix *a) { weight = kr_jacobi_row(a, &jacobi, row); });
    const auto bits = static_cast<Extreme>(__double_as_longlong(weight));
    raise_to(&extremes[0], ~bits);
    raise_to(&extremes[1], bits);
  }
}

__global__ void report_range(const Extreme *extremes, kr_range *out) {
  if (thread_index() == 0) {
    *out = {__longlong_as_double(static_cast<long long>(~extremes[0])),
            __longlong_as_double(static_cast<long long>(extremes[1]))};
  }
}

// `extremes` is null if they are not wanted. The steps that every solve takes are specialised,
// since the general kernel needs so many registers that occupancy is low.
constexpr int ANY_STEP = -1;
constexpr int64_t EXTREME_THREADS = 1 << 17;  // each ends with a reduction, so it takes many rows

template <int STEP, class Rows>
__global__ void do_row_task(kr_row_task task, Rows rows, int64_t count, Extreme *extremes) {
  task.step = STEP == ANY_STEP ? task.step : static_cast<kr_row_step>(STEP);
  kr_row_extremes own = {};
  for (int64_t row = thread_index(); row < count; row += thread_count()) {
    rows.visit(row, [&](const kr_matrix *a) { kr_do_row_task(&task, a, row, &own); });
  }
  if (!extremes) {
    return;
  }
#pragma unroll
  for (int k = 0; k < KR_ROW_EXTREMES; k++) {
    double largest = own.of[k];
    if (!__any_sync(~0U, largest > 0)) {
      continue;
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
      largest = kr_larger(largest, __shfl_down_sync(~0U, largest, distance));
    }
    if (threadIdx.x % WARP == 0) {
      raise_to(&extremes[k], static_cast<Extreme>(__double_as_longlong(largest)));
    }
  }
}

__global__ void report_row_extremes(const Extreme *extremes, kr_row_extremes *out) {
  for (int64_t k = thread_index(); k < KR_ROW_EXTREMES; k += thread_count()) {
    out->of[k] = __longlong_as_double(static_cast<long long>(extremes[k]));
  }
}

// A row's weight depends on its neighbours' diagonal entries, which are not in its room.
kr_status weigh_terms(kr_device *device, const kr_matrix &a, kr_jacobi jacobi, Extreme *extremes) {
  Scratch diagonals = {device};
  KR_TRY(diagonals.allocate(a.rows * int64_t{sizeof(double)}));
  jacobi.signed_diagonals = static_cast<double *>(diagonals.data);
  return with_term_rows(device, a, [&](const TermRows &rows) {
    KR_TRY(launch_over(device, rows.rooms, find_diagonals, rows, jacobi));
    return launch_over(device, rows.rooms, find_weights<TermRows>, rows, jacobi, extremes);
  });
}

kr_status launch_row_task(kr_device *device, const kr_row_task &task, Extreme *extremes) {
  const int64_t count = kr_row_task_length(&task);
  if (task.matrix && task.matrix->terms) {
    return with_term_rows(device, *task.matrix, [&](const TermRows &rows) {
      const auto kernel = task.step == KR_ROWS_SUM ? do_row_task<KR_ROWS_SUM, TermRows>
                                                   : do_row_task<ANY_STEP, TermRows>;
      return launch_over(device, rows.rooms, kernel, task, rows, count, extremes);
    });
  }
  const auto kernel = task.step == KR_ROWS_SUM      ? do_row_task<KR_ROWS_SUM, StoredRows>
                      : task.step == KR_ROWS_RANGE  ? do_row_task<KR_ROWS_RANGE, StoredRows>
                      : task.step == KR_ROWS_DIVIDE ? do_row_task<KR_ROWS_DIVIDE, StoredRows>
                      : task.step == KR_ROWS_FILL   ? do_row_task<KR_ROWS_FILL, StoredRows>
                                                    : do_row_task<ANY_STEP, StoredRows>;
  const StoredRows rows = {task.matrix ? *task.matrix : kr_matrix{}};
  return launch_over(device, extremes ? kr_min(count, EXTREME_THREADS) : count, kernel, task, rows,
                     count, extremes);
}

}  // namespace

kr_status kr_cuda_write_rows(kr_device *device, const kr_matrix *a, const kr_csr *out) {
  return with_term_rows(device, *a, [&](const TermRows &rows) {
    return launch_over(device, out->col_idx ? a->rows : rows.rooms, write_rows, rows, *out);
  });
}

kr_status kr_cuda_load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                              const void *given) {
  if (given != a->csr.values || assembly->sources) {
    KR_TRY(launch_over(device, a->nonzeros, assemble, *a, *assembly, given));
  }
  if (a->value_steps == 0) {
    return KR_OK;
  }
  KR_TRY(launch_over(device, kr_slice_count(a), classify, *a));
  return launch_over(device, a->rows, pack, *a);
}

kr_status kr_cuda_find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                 kr_asymmetry *out) {
  const kr_gpu *gpu = gpu_of(device);
  KR_TRY(kr_cuda_clear(device, gpu->extremes, sizeof(Extreme)));
  KR_TRY(launch_over(device, a->rows + a->segment_count, find_asymmetric_row, *a, conjugate,
                     gpu->extremes));
  KR_TRY(launch_over(device, 1, report_asymmetry, *a, conjugate, gpu->extremes,
                     &gpu->results->asymmetry));
  KR_TRY(kr_cuda_synchronize(device));
  *out = gpu->results->asymmetry;
  return KR_OK;
}

kr_status kr_cuda_jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                         kr_range *out) {
  const kr_gpu *gpu = gpu_of(device);
  KR_TRY(kr_cuda_clear(device, gpu->extremes, 2 * sizeof(Extreme)));
  KR_TRY(a->terms ? weigh_terms(device, *a, *jacobi, gpu->extremes)
                  : launch_over(device, a->rows, find_weights<StoredRows>, StoredRows{*a}, *jacobi,
                                gpu->extremes));
  KR_TRY(launch_over(device, 1, report_range, gpu->extremes, &gpu->results->range));
  KR_TRY(kr_cuda_synchronize(device));
  *out = gpu->results->range;
  return KR_OK;
}

kr_status kr_cuda_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out) {
  const kr_gpu *gpu = gpu_of(device);
  KR_TRY(out ? kr_cuda_clear(device, gpu->extremes, KR_ROW_EXTREMES * sizeof(Extreme)) : KR_OK);
  KR_TRY(launch_row_task(device, *task, out ? gpu->extremes : nullptr));
  if (!out) {
    return KR_OK;
  }
  KR_TRY(launch_over(device, KR_ROW_EXTREMES, report_row_extremes, gpu->extremes,
                     &gpu->results->row_extremes));
  KR_TRY(kr_cuda_synchronize(device));
  *out = gpu->results->row_extremes;
  return KR_OK;
}
