// BiCGStab, SQMR and GMRES as one cooperative kernel each: the vector operations that
// kernels/krylov/device_run.inc needs. A thread always has the same rows, so only a product needs
// to see what other blocks have written.
#include <cuda/std/complex>

#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/sparse/spmv.cuh"
#include "kernels/cuda/vectors/terms.cuh"

namespace {

constexpr int THREADS = 512;  // more would leave too few registers for the scalars
constexpr int WARPS = THREADS / WARP;
constexpr uint32_t REDUCTIONS_IN_A_STAGE = 8;

template <class Value>
struct Stages {
  static constexpr int REALS = Value::REALS;

#include "kernels/cuda/krylov/step_numbers.inc"

  struct kr_context {
    Grid grid;
    const MatrixProduct<Value, 8> &a;
    double *sums;  // KR_MAX_GRID_SUMS of them, in shared memory
  };

  KR_STEP_FN bool kr_is_leader() {
    return threadIdx.x == 0;
  }

  KR_STEP_FN void kr_wait_for_leader() {
    __syncthreads();
  }

  KR_STEP_FN bool is_first_thread() {
    return thread_index() == 0;
  }

  KR_STEP_FN void weigh_vector(kr_context *, kr_space space, const void *weights, const void *x,
                               void *out) {
    for (int64_t i = thread_index(); i < space.length; i += thread_count()) {
      const Value own = Value::at(x)[i];
      Value::at(out)[i] = weights ? weighted(Value::at(weights)[i], own) : own;
    }
  }

  // Leaves the sums of the first `count` of each thread's numbers in `context->sums`.
  template <int MOST>
  KR_STEP_FN void sum_over_grid(kr_context *context, const double (&own)[MOST], int count) {
    __shared__ double of_warps[MOST][WARPS];
#pragma unroll
    for (int k = 0; k < MOST; k++) {
      if (k < count) {
        const double sum = warp_sum(own[k]);
        if (threadIdx.x % WARP == 0) {
          of_warps[k][threadIdx.x / WARP] = sum;
        }
      }
    }
    __syncthreads();
    if (const int k = static_cast<int>(threadIdx.x / WARP); k < count) {
      const double sum = warp_sum(threadIdx.x % WARP < WARPS ? of_warps[k][threadIdx.x % WARP] : 0);
      if (threadIdx.x % WARP == 0) {
        context->sums[k] = sum;
      }
    }
    context->grid.sum_shared(context->sums, count);
  }

  KR_STEP_FN kr_number sum_at(const kr_context *context, int k) {
    return kr_number_of({context->sums[k * REALS], context->sums[k * REALS + REALS - 1]});
  }

  KR_STEP_FN kr_status kr_vector_sweep(kr_context *context, const kr_sweep *s, kr_number *dots) {
    const auto &a = context->a;
    if (s->matrix) {
      context->grid.barrier();
      a.begin(Value::at(s->source));
      a.complete(context->grid);
    }
    Value sums[KR_MAX_DOTS] = {};
    for (int64_t i = thread_index(); i < s->space.length; i += thread_count()) {
      if (s->matrix) {
        Value::at(s->product)[i] = a.multiply(a.slice(i), i, Value::at(s->source));
      }
      run_lincombs<Value>(*s, i);
      add_dots(*s, i, sums);
    }
    if (!dots) {
      return KR_OK;
    }

    double own[KR_MAX_DOTS * REALS];
    int count = 0;
#pragma unroll
    for (int k = 0; k < KR_MAX_DOTS * REALS; k++) {
      own[k] = sums[k / REALS].part[k % REALS];
      count += s->dots[k / REALS].x != nullptr;
    }
    sum_over_grid(context, own, count);
#pragma unroll
    for (int k = 0; k < KR_MAX_DOTS; k++) {
      dots[k] = s->dots[k].pairing == KR_REAL_PART ? sum_at(context, k).real() : sum_at(context, k);
    }
    return KR_OK;
  }

  // A warp takes a vector of the basis, over all of the block's rows.
  KR_STEP_FN void dot_with_block(const Value *v, const Value *x, const Value *y, int64_t length,
                                 double *out) {
    double sums[2][REALS] = {};
    const int lane = static_cast<int>(threadIdx.x % WARP);
    for (int64_t first = blockIdx.x * THREADS + lane; first < length; first += thread_count()) {
      Value products[2] = {};
#pragma unroll 8
      for (int k = 0; k < WARPS; k++) {
        if (const int64_t i = first + k * WARP; i < length) {
          products[0].add_product(v[i].conjugate_if(true), x[i]);
          products[1].add_product(v[i].conjugate_if(true), y[i]);
        }
      }
      for (int k = 0; k < 2 * REALS; k++) {
        sums[k / REALS][k % REALS] += products[k / REALS].part[k % REALS];
      }
    }
    for (int k = 0; k < 2 * REALS; k++) {
      const double sum = warp_sum(sums[k / REALS][k % REALS]);
      if (lane == 0) {
        out[k] = sum;
      }
    }
  }

  KR_STEP_FN kr_status kr_arnoldi_mdot(kr_context *context, const kr_basis *basis, const void *x,
                                       const void *y, kr_number (*out)[2]) {
    for (int64_t first = 0; first < basis->count; first += KR_MAX_BASIS) {
      const int count = static_cast<int>(kr_min(basis->count - first, KR_MAX_BASIS));
      __syncthreads();
      for (int k = static_cast<int>(threadIdx.x / WARP); k < count; k += WARPS) {
        dot_with_block(Value::at(kr_basis_at(basis, first + k)), Value::at(x), Value::at(y),
                       basis->space.length, context->sums + 2 * REALS * k);
      }
      context->grid.sum_shared(context->sums, 2 * REALS * count);
      if (const int k = static_cast<int>(threadIdx.x); k < 2 * count) {
        out[first + k / 2][k % 2] = sum_at(context, k);
      }
    }
    __syncthreads();
    return KR_OK;
  }

  KR_STEP_FN kr_status kr_basis_maxpy(kr_context *context, const kr_basis *basis,
                                      const kr_number *factors, kr_term term, void *out,
                                      double *norm) {
    double squares[1] = {};
    for (int64_t i = thread_index(); i < basis->space.length; i += thread_count()) {
      Value sum = {};
      sum.add_product(Value::of(term.factor), Value::at(term.vector)[i]);
#pragma unroll 8
      for (int k = 0; k < basis->count; k++) {
        sum.add_product(Value::of({creal(factors[k]), cimag(factors[k])}),
                        Value::at(kr_basis_at(basis, k))[i]);
      }
      Value::at(out)[i] = sum;
      squares[0] += dot(sum, sum);
    }
    sum_over_grid(context, squares, 1);
    *norm = sqrt(context->sums[0]);
    return KR_OK;
  }

#include "kernels/krylov/device_run.inc"
};

__device__ void copy_state(const void *from, int64_t bytes, void *to) {
  for (int64_t k = threadIdx.x; k < bytes / 16; k += THREADS) {
    static_cast<uint4 *>(to)[k] = static_cast<const uint4 *>(from)[k];
  }
}

template <class Value, kr_stage_kind KIND>
__global__ void __launch_bounds__(THREADS, 1)
    take_stages(Grid grid, const __grid_constant__ kr_stage_launch launch,
                const __grid_constant__ MatrixProduct<Value, 8> a) {
  extern __shared__ uint4 state[];
  __shared__ double sums[KR_MAX_GRID_SUMS];
  if (launch.log->stop != KR_STOP_NONE) {
    return;
  }
  copy_state(launch.state, launch.state_bytes, state);
  __syncthreads();
  typename Stages<Value>::kr_context context = {grid, a, sums};
  Stages<Value>::take_stages(&context, &launch, KIND, state);
  __syncthreads();
  if (blockIdx.x == 0) {
    copy_state(state, launch.state_bytes, launch.state);
  }
}

}  // namespace

// The kernel only asks whether the launch's `matrix`, which is on the host, is null.
kr_status kr_cuda_take_stages(kr_device *device, const kr_stage_launch *launch) {
  const Shape shape = {blocks_for(launch->space.length, THREADS, resident_blocks(device)), THREADS,
                       static_cast<size_t>(launch->state_bytes)};
  return with_number(launch->space.dtype, [&](auto value) {
    using Value = decltype(value);
    const auto kernel = launch->kind == KR_STAGES_BICGSTAB ? take_stages<Value, KR_STAGES_BICGSTAB>
                        : launch->kind == KR_STAGES_SQMR   ? take_stages<Value, KR_STAGES_SQMR>
                                                           : take_stages<Value, KR_STAGES_GMRES>;
    const MatrixProduct<Value, 8> a = {launch->matrix ? *launch->matrix : kr_matrix{}};
    return launch_cooperative(device, shape,
                              REDUCTIONS_IN_A_STAGE * static_cast<uint32_t>(launch->stages), kernel,
                              *launch, a);
  });
}
