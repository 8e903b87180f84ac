// Loading and inspecting a matrix where it lies, with the functions that the CPU uses too.
#include "kernels/cuda/runtime/launch.cuh"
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

__global__ void find_weights(kr_matrix a, kr_jacobi jacobi, Extreme *extremes) {
  for (int64_t row = thread_index(); row < a.rows; row += thread_count()) {
    const auto bits = static_cast<Extreme>(__double_as_longlong(kr_jacobi_row(&a, &jacobi, row)));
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

template <int STEP>
__global__ void do_row_task(kr_row_task task, kr_matrix a, int64_t rows, Extreme *extremes) {
  task.step = STEP == ANY_STEP ? task.step : static_cast<kr_row_step>(STEP);
  kr_row_extremes own = {};
  for (int64_t row = thread_index(); row < rows; row += thread_count()) {
    kr_do_row_task(&task, &a, row, &own);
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

}  // namespace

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
  KR_TRY(launch_over(device, a->rows, find_weights, *a, *jacobi, gpu->extremes));
  KR_TRY(launch_over(device, 1, report_range, gpu->extremes, &gpu->results->range));
  KR_TRY(kr_cuda_synchronize(device));
  *out = gpu->results->range;
  return KR_OK;
}

kr_status kr_cuda_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out) {
  const kr_gpu *gpu = gpu_of(device);
  const int64_t rows = kr_row_task_length(task);
  const kr_matrix a = task->matrix ? *task->matrix : kr_matrix{};
  KR_TRY(out ? kr_cuda_clear(device, gpu->extremes, KR_ROW_EXTREMES * sizeof(Extreme)) : KR_OK);
  const auto kernel = task->step == KR_ROWS_SUM      ? do_row_task<KR_ROWS_SUM>
                      : task->step == KR_ROWS_RANGE  ? do_row_task<KR_ROWS_RANGE>
                      : task->step == KR_ROWS_DIVIDE ? do_row_task<KR_ROWS_DIVIDE>
                      : task->step == KR_ROWS_FILL   ? do_row_task<KR_ROWS_FILL>
                                                     : do_row_task<ANY_STEP>;
  const int64_t threads = out && rows > EXTREME_THREADS ? EXTREME_THREADS : rows;
  KR_TRY(launch_over(device, threads, kernel, *task, a, rows, out ? gpu->extremes : nullptr));
  if (!out) {
    return KR_OK;
  }
  KR_TRY(launch_over(device, KR_ROW_EXTREMES, report_row_extremes, gpu->extremes,
                     &gpu->results->row_extremes));
  KR_TRY(kr_cuda_synchronize(device));
  *out = gpu->results->row_extremes;
  return KR_OK;
}
