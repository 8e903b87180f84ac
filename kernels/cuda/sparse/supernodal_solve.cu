// The solve of kernels/ops/supernodal.h: launches for each level of the tree, with a block for each
// node and right-hand side. A block takes the pivots a warp's width at a time. One warp solves
// their triangle from shared memory, and all share the rows below it. Near the root the nodes are
// few and large, so there the rows of their borders are left to kernels with many more blocks.
#include "kernels/cuda/runtime/grid_reduce.cuh"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

namespace {

struct Level {
  kr_supernodal factors;
  kr_supernodal_solve solve;
  int32_t first;
  bool splits_borders;
};

constexpr int LEAST_SPLIT_ROWS = 512;
constexpr int BORDER_WARPS = 16;

__device__ int lane() {
  return threadIdx.x % WARP;
}

template <class Value>
struct Node {
  const Level &level;
  const kr_supernode node;
  Value *const w;

  __device__ explicit Node(const Level &level)
      : level(level),
        node(level.factors.nodes[level.factors.by_level[level.first + blockIdx.x]]),
        w(slice_of(node)) {
  }

  __device__ Value *slice_of(const kr_supernode &other) const {
    return Value::at(level.solve.work) + other.slice * level.solve.columns +
           int64_t{other.rows} * blockIdx.y;
  }

  // The rows that the node's own block deals with.
  __device__ int own_rows() const {
    return level.splits_borders ? node.pivots : node.rows;
  }

  __device__ const Value *column(int side, int index) const {
    return Value::at(node.values) + kr_supernode_column(&node, side, index);
  }

  // The part of `count` columns that is below the diagonal and within their own rows.
  __device__ void load_triangle(int side, int first, int count, Value (*triangle)[WARP + 1]) const {
    for (int j = threadIdx.x / WARP; j < count; j += blockDim.x / WARP) {
      triangle[j][lane()] =
          lane() > j && lane() < count ? column(side, first + j)[first + lane()] : Value{};
    }
  }
};

template <class Value>
__device__ Value from_lane(Value x, int source) {
  return Value::each([&](int k) { return __shfl_sync(~0U, x.part[k], source); });
}

template <class Value>
__device__ void gather_right_hand_side(const Node<Value> &n) {
  const kr_supernodal &factors = n.level.factors;
  const int64_t *strides = n.level.solve.strides[0];
  const Value *x = Value::at(n.level.solve.x) + strides[1] * blockIdx.y;
  for (int i = threadIdx.x; i < n.node.rows; i += blockDim.x) {
    const int32_t row = n.node.links[i];
    n.w[i] = i >= n.node.pivots ? Value{} : Value::each([&](int k) {
      return typename Value::Real(factors.scales[0][row] * x[row * strides[0]].part[k]);
    });
  }
  for (int32_t at = n.node.tree.first_child; at >= 0;) {
    const kr_supernode child = factors.nodes[at];
    __syncthreads();
    for (int i = child.pivots + threadIdx.x; i < child.rows; i += blockDim.x) {
      n.w[child.links[i]] = n.w[child.links[i]] + n.slice_of(child)[i];
    }
    at = child.tree.next_sibling;
  }
}

// In place, a block's width at a time. `carried` is the element before each stretch, as it was.
template <class Value>
__global__ void __launch_bounds__(MAX_THREADS)
    apply_inverse_of_d(const __grid_constant__ Level level) {
  __shared__ Value carried;
  const Node<Value> n(level);
  for (int first = 0; first < n.node.pivots; first += blockDim.x) {
    const int i = first + threadIdx.x;
    Value sum = {};
    Value own = {};
    __syncthreads();
    if (i < n.node.pivots) {
      const Value *inverse = Value::at(n.node.values) + 3 * int64_t{i};
      own = n.w[i];
      sum.add_product(inverse[0], i == 0 ? Value{} : threadIdx.x == 0 ? carried : n.w[i - 1]);
      sum.add_product(inverse[1], own);
      sum.add_product(inverse[2], i + 1 < n.node.pivots ? n.w[i + 1] : Value{});
    }
    __syncthreads();
    if (i < n.node.pivots) {
      n.w[i] = sum;
    }
    if (threadIdx.x == blockDim.x - 1) {
      carried = own;
    }
  }
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS) forward(const __grid_constant__ Level level) {
  __shared__ Value triangle[WARP][WARP + 1];
  __shared__ Value known[WARP];
  const Node<Value> n(level);
  gather_right_hand_side(n);
  for (int first = 0; first < n.node.pivots; first += WARP) {
    const int count = min(WARP, n.node.pivots - first);
    n.load_triangle(0, first, count, triangle);
    __syncthreads();
    if (threadIdx.x < WARP) {
      Value own = lane() < count ? n.w[first + lane()] : Value{};
      for (int j = 0; j + 1 < count; j++) {
        own.add_product(triangle[j][lane()], Value{} - from_lane(own, j));
      }
      known[lane()] = Value{} - own;
      if (lane() < count) {
        n.w[first + lane()] = own;
      }
    }
    __syncthreads();
    for (int i = first + count + threadIdx.x; i < n.own_rows(); i += blockDim.x) {
      const Value *entry = n.column(0, first) + i;
      Value sum = n.w[i];
#pragma unroll 8
      for (int j = 0; j < count; entry += n.node.rows - first - j - 2, j++) {
        sum.add_product(*entry, known[j]);
      }
      n.w[i] = sum;
    }
  }
}

// A block takes a warp's width of rows, and its warps share the columns.
template <class Value>
__global__ void forward_border(const __grid_constant__ Level level) {
  __shared__ Value sums[BORDER_WARPS][WARP];
  const Node<Value> n(level);
  const int row = n.node.pivots + blockIdx.z * WARP + lane();
  Value sum = {};
#pragma unroll 8
  for (int j = threadIdx.x / WARP; j < n.node.pivots && row < n.node.rows; j += BORDER_WARPS) {
    sum.add_product(n.column(0, j)[row], n.w[j]);
  }
  sums[threadIdx.x / WARP][lane()] = sum;
  __syncthreads();
  if (threadIdx.x < WARP && row < n.node.rows) {
    for (int warp = 1; warp < BORDER_WARPS; warp++) {
      sum = sum + sums[warp][lane()];
    }
    n.w[row] = n.w[row] - sum;
  }
}

template <class Value>
__device__ Value sum_over_warp(Value x) {
  return Value::each([&](int k) { return warp_sum(x.part[k]); });
}

// A warp for each pivot.
template <class Value>
__global__ void backward_border(const __grid_constant__ Level level) {
  const Node<Value> n(level);
  const int pivot = blockIdx.z * BORDER_WARPS + threadIdx.x / WARP;
  if (pivot >= n.node.pivots || n.node.tree.parent < 0) {
    return;
  }
  const int side = kr_sides_of(level.factors.form) - 1;
  const int32_t *links = n.node.links + int64_t{side} * n.node.rows;
  const Value *known = n.slice_of(level.factors.nodes[n.node.tree.parent]);
  const Value *u = n.column(side, pivot);
  Value sum = {};
#pragma unroll 8
  for (int i = n.node.pivots + lane(); i < n.node.rows; i += WARP) {
    sum.add_product(u[i].conjugate_if(level.factors.form == KR_LDLH), known[links[i]]);
  }
  sum = sum_over_warp(sum);
  if (lane() == 0) {
    n.w[pivot] = n.w[pivot] - sum;
  }
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS) backward(const __grid_constant__ Level level) {
  __shared__ Value triangle[WARP][WARP + 1];
  __shared__ Value sums[WARP];
  const Node<Value> n(level);
  const int side = kr_sides_of(level.factors.form) - 1;
  const bool conjugates = level.factors.form == KR_LDLH;
  const int32_t *links = n.node.links + int64_t{side} * n.node.rows;
  for (int i = n.node.pivots + threadIdx.x; i < n.node.rows; i += blockDim.x) {
    n.w[i] = n.slice_of(level.factors.nodes[n.node.tree.parent])[links[i]];
  }
  for (int end = n.node.pivots, first = 0; end > 0; end = first) {
    first = (end - 1) / WARP * WARP;
    const int count = end - first;
    __syncthreads();
    n.load_triangle(side, first, count, triangle);
    for (int j = threadIdx.x / WARP; j < count; j += blockDim.x / WARP) {
      const Value *u = n.column(side, first + j);
      Value sum = {};
#pragma unroll 8
      for (int i = end + lane(); i < n.own_rows(); i += WARP) {
        sum.add_product(u[i].conjugate_if(conjugates), n.w[i]);
      }
      sum = sum_over_warp(sum);
      if (lane() == 0) {
        sums[j] = sum;
      }
    }
    __syncthreads();
    if (threadIdx.x < WARP) {
      Value own = lane() < count ? n.w[first + lane()] - sums[lane()] : Value{};
      for (int i = count - 1; i > 0; i--) {
        own.add_product(lane() < i ? triangle[lane()][i].conjugate_if(conjugates) : Value{},
                        Value{} - from_lane(own, i));
      }
      if (lane() < count) {
        const int32_t column = links[first + lane()];
        const int64_t *strides = level.solve.strides[1];
        n.w[first + lane()] = own;
        Value::at(level.solve.y)[column * strides[0] + strides[1] * blockIdx.y] =
            Value::each([&](int k) {
              return typename Value::Real(level.factors.scales[1][column] * own.part[k]);
            });
      }
    }
  }
}

// `depth` blocks for each of the level's nodes and each right-hand side.
kr_status launch_on(kr_device *device, const kr_supernodal_solve &solve,
                    const kr_supernode_level &level, void (*kernel)(Level), int64_t depth,
                    int64_t warps) {
  cudaLaunchConfig_t config = {};
  config.gridDim = {static_cast<unsigned>(level.count), static_cast<unsigned>(solve.columns),
                    static_cast<unsigned>(depth)};
  config.blockDim = static_cast<unsigned>(kr_min(WARP * warps, MAX_THREADS));
  config.stream = stream_of(device);
  return launch(device, config, kernel,
                Level{*solve.factors, solve, level.first, level.max_rows >= LEAST_SPLIT_ROWS});
}

template <class Value>
kr_status solve_by_levels(kr_device *device, const kr_supernodal_solve &solve) {
  const kr_supernode_level *first = solve.factors->levels;
  const kr_supernode_level *last = first + solve.factors->level_count - 1;
  for (const kr_supernode_level *level = first; level <= last; level++) {
    const int64_t warps = kr_divide_up(level->max_rows, WARP);
    KR_TRY(launch_on(device, solve, *level, forward<Value>, 1, warps));
    if (level->max_rows >= LEAST_SPLIT_ROWS) {
      KR_TRY(launch_on(device, solve, *level, forward_border<Value>, warps, BORDER_WARPS));
    }
  }
  KR_TRY(
      launch_on(device, solve, {0, last->first + last->count, 0}, apply_inverse_of_d<Value>, 1, 4));
  for (int32_t k = solve.factors->level_count - 1; k >= 0; k--) {
    const kr_supernode_level &level = first[k];
    if (level.max_rows >= LEAST_SPLIT_ROWS) {
      KR_TRY(launch_on(device, solve, level, backward_border<Value>,
                       kr_divide_up(level.max_rows, BORDER_WARPS), BORDER_WARPS));
    }
    KR_TRY(launch_on(device, solve, level, backward<Value>, 1, kr_divide_up(level.max_rows, WARP)));
  }
  return KR_OK;
}

}  // namespace

kr_status kr_cuda_supernodal_solve(kr_device *device, const kr_supernodal_solve *solve) {
  return with_number(solve->factors->dtype,
                     [&](auto value) { return solve_by_levels<decltype(value)>(device, *solve); });
}
