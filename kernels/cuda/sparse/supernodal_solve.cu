// The solve of kernels/ops/supernodal.h, with one launch up the tree and one down. A warp takes a
// tile of a node's rows, and waits only for the tiles whose results it reads. So the tiles of a
// large node form a pipeline, and each loads its entries before it waits.
//
// Blocks draw their tiles from a counter, in an order in which none needs a later one. Whatever a
// warp waits for has therefore started.
#include "kernels/cuda/runtime/grid_reduce.cuh"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

namespace {

static_assert(KR_SOLVE_TILE == WARP, "a lane takes a row");
constexpr int WARPS = 4;  // of a block

enum Direction { UP, DOWN };

struct Job {
  kr_supernodal factors;
  kr_supernodal_solve solve;
};

__device__ int lane() {
  return threadIdx.x % WARP;
}

template <class Value>
__device__ Value from_lane(Value x, int source) {
  return Value::each([&](int k) { return __shfl_sync(~0U, x.part[k], source); });
}

template <class Value>
__device__ Value scaled(double scale, Value x) {
  return Value::each([&](int k) { return typename Value::Real(scale * x.part[k]); });
}

// blockIdx.y is the right-hand side.
template <class Value>
__device__ Value *slice_of(const Job &job, const kr_supernode &node) {
  return Value::at(job.solve.work) + node.slice * job.solve.columns +
         int64_t{node.rows} * blockIdx.y;
}

// How many tiles of each node have finished, and then how many blocks have started.
__device__ int32_t *counters_of(const Job &job, Direction direction) {
  return job.solve.counters + (2 * blockIdx.y + direction) * (job.factors.node_count + int64_t{1});
}

// Returns the count that it saw. What those tiles wrote can then be read.
__device__ int wait_for(const volatile int32_t *finished, int count) {
  constexpr unsigned PAUSE_NANOSECONDS = 50;
  int seen = 0;
  while ((seen = __shfl_sync(~0U, *finished, 0)) < count) {
    __nanosleep(PAUSE_NANOSECONDS);
  }
  __threadfence();
  __syncwarp();
  return seen;
}

template <class Value, Direction DIRECTION>
struct Tile {
  const Job &job;
  const kr_supernode node;
  const int first, row;  // the tile's, and this lane's
  const int side;
  int32_t *const finished;
  Value *const w;

  __device__ Tile(const Job &job, kr_supernode_tile tile)
      : job(job),
        node(job.factors.nodes[tile.node]),
        first(tile.index * WARP),
        row(first + lane()),
        side(DIRECTION == UP ? 0 : kr_sides_of(job.factors.form) - 1),
        finished(counters_of(job, DIRECTION) + tile.node),
        w(slice_of<Value>(job, node)) {
  }

  __device__ const Value *slice_when_finished(int32_t at, const kr_supernode &other) const {
    wait_for(counters_of(job, DIRECTION) + at, kr_tiles_for(other.rows));
    return slice_of<Value>(job, other);
  }

  // In this lane's row of L going up, and of U going down; 0 outside the strict triangle.
  __device__ Value entry(int column) const {
    const int below = DIRECTION == UP ? row : column;
    const int pivot = DIRECTION == UP ? column : row;
    return pivot < below && pivot < node.pivots && below < node.rows
               ? Value::at(node.values)[kr_supernode_column(&node, side, pivot) + below]
                     .conjugate_if(DIRECTION == DOWN && job.factors.form == KR_LDLH)
               : Value{};
  }

  // Subtracts the terms of the tile that starts at `start`, once `needed` tiles have finished.
  // For the tile itself, that is a substitution.
  __device__ void subtract(int start, int needed, int &seen, Value &own) const {
    Value entries[WARP];
#pragma unroll
    for (int k = 0; k < WARP; k++) {
      entries[k] = entry(start + k);
    }
    const bool is_diagonal = start == first;
    const int count = (DIRECTION == UP ? node.pivots : node.rows) - start;
    seen = is_diagonal || seen >= needed ? seen : wait_for(finished, needed);
    const Value known = is_diagonal || lane() >= count ? Value{} : w[start + lane()];
#pragma unroll
    for (int step = 0; step < WARP; step++) {
      const int k = DIRECTION == UP ? step : WARP - 1 - step;
      if (k < count) {
        own.add_product(entries[k], Value{} - from_lane(is_diagonal ? own : known, k));
      }
    }
  }

  __device__ void finish(Value own) const {
    if (row < node.rows) {
      w[row] = own;
    }
    __threadfence();
    __syncwarp();
    if (lane() == 0) {
      atomicAdd(finished, 1);
    }
  }
};

// The pivots' part of x, and what the children left for the tile's rows.
template <class Value>
__device__ Value gather_right_hand_side(const Tile<Value, UP> &t) {
  __shared__ Value all_sums[WARPS][WARP];
  Value *sums = all_sums[threadIdx.x / WARP];
  const int64_t *strides = t.job.solve.strides[0];
  sums[lane()] = Value{};
  if (t.row < t.node.pivots) {
    const int32_t row = t.node.indices[t.row];
    sums[lane()] = scaled(t.job.factors.scales[0][row],
                          Value::at(t.job.solve.x)[row * strides[0] + blockIdx.y * strides[1]]);
  }
  for (int32_t at = t.node.tree.first_child; at >= 0;) {
    const kr_supernode child = t.job.factors.nodes[at];
    const Value *slice = t.slice_when_finished(at, child);
#pragma unroll 8
    for (int i = child.pivots + lane(); i < child.rows; i += WARP) {
      const auto place = static_cast<unsigned>(__ldg(child.indices + i) - t.first);
      if (place < WARP) {
        sums[place] = sums[place] + slice[i];
      }
    }
    at = child.tree.next_sibling;
  }
  __syncwarp();
  return sums[lane()];
}

// The tiles with pivots finish in order, and before the others.
template <class Value>
__device__ void substitute(const Tile<Value, UP> &t) {
  Value own = gather_right_hand_side(t);
  for (int start = 0, seen = 0; start <= t.first && start < t.node.pivots; start += WARP) {
    t.subtract(start, start / WARP + 1, seen, own);
  }
  t.finish(own);
}

// The tiles with no pivot finish first, in any order, and then the others from the last.
template <class Value>
__device__ void substitute(const Tile<Value, DOWN> &t) {
  const int32_t link =
      t.row < t.node.rows ? t.node.indices[int64_t{t.side} * t.node.rows + t.row] : 0;
  Value own = t.row < t.node.pivots ? t.w[t.row] : Value{};
  if (min(t.first + WARP, t.node.rows) > t.node.pivots) {
    const int32_t parent = t.node.tree.parent;
    const Value *slice = t.slice_when_finished(parent, t.job.factors.nodes[parent]);
    own = t.row >= t.node.pivots && t.row < t.node.rows ? slice[link] : own;
  }

  const int tiles = kr_tiles_for(t.node.rows);
  const int without_pivots = tiles - kr_tiles_for(t.node.pivots);
  for (int at = tiles - 1, seen = 0; at * WARP >= t.first && t.first < t.node.pivots; at--) {
    t.subtract(at * WARP, max(tiles - at, without_pivots), seen, own);
  }
  t.finish(own);
  if (t.row < t.node.pivots) {
    const int64_t *strides = t.job.solve.strides[1];
    Value::at(t.job.solve.y)[link * strides[0] + blockIdx.y * strides[1]] =
        scaled(t.job.factors.scales[1][link], own);
  }
}

template <class Value, Direction DIRECTION>
__global__ void __launch_bounds__(WARPS *WARP) take_tiles(const __grid_constant__ Job job) {
  __shared__ int32_t turn;
  if (threadIdx.x == 0) {
    turn = atomicAdd(counters_of(job, DIRECTION) + job.factors.node_count, 1);
  }
  __syncthreads();
  const int64_t at = int64_t{turn} * WARPS + threadIdx.x / WARP;
  if (at < job.factors.tile_count) {
    substitute(Tile<Value, DIRECTION>(
        job, job.factors.tiles[DIRECTION == UP ? at : job.factors.tile_count - 1 - at]));
  }
}

// A block for each node. It works in place, a block's width at a time; `carried` is the element
// before each stretch, as it was.
template <class Value>
__global__ void apply_inverse_of_d(const __grid_constant__ Job job) {
  __shared__ Value carried;
  const kr_supernode node = job.factors.nodes[blockIdx.x];
  Value *w = slice_of<Value>(job, node);
  for (int first = 0; first < node.pivots; first += blockDim.x) {
    const int i = first + threadIdx.x;
    Value sum = {};
    Value own = {};
    __syncthreads();
    if (i < node.pivots) {
      const Value *inverse = Value::at(node.values) + 3 * int64_t{i};
      own = w[i];
      sum.add_product(inverse[0], i == 0 ? Value{} : threadIdx.x == 0 ? carried : w[i - 1]);
      sum.add_product(inverse[1], own);
      sum.add_product(inverse[2], i + 1 < node.pivots ? w[i + 1] : Value{});
    }
    __syncthreads();
    if (i < node.pivots) {
      w[i] = sum;
    }
    if (threadIdx.x == blockDim.x - 1) {
      carried = own;
    }
  }
}

}  // namespace

kr_status kr_cuda_supernodal_solve(kr_device *device, const kr_supernodal_solve *solve) {
  const Job job = {*solve->factors, *solve};
  const auto run = [&](void (*kernel)(Job), int64_t blocks) {
    const dim3 grid = {static_cast<unsigned>(blocks), static_cast<unsigned>(solve->columns)};
    return launch_blocks(device, grid, WARPS * WARP, kernel, job);
  };
  const int64_t blocks = kr_divide_up(job.factors.tile_count, WARPS);
  const int64_t counters = kr_supernodal_counters(solve->factors, solve->columns);
  KR_TRY(kr_cuda_clear(device, solve->counters, counters * sizeof *solve->counters));
  return with_number(job.factors.dtype, [&](auto value) {
    using Value = decltype(value);
    KR_TRY(run(take_tiles<Value, UP>, blocks));
    KR_TRY(run(apply_inverse_of_d<Value>, job.factors.node_count));
    return run(take_tiles<Value, DOWN>, blocks);
  });
}
