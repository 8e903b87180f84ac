// A block makes one tile of C. Tiles of A, B and C all pass through shared memory, so that each is
// read or written in its own order, whatever the order of the sums.

struct alignas(REALS * sizeof(Real)) Number {
  Real part[REALS];

  // *this += a b
  void add_product(Number a, Number b) {
    part[0] = fma(a.part[0], b.part[0], part[0]);
    if constexpr (REALS == 2) {
      part[0] = fma(-a.part[REALS - 1], b.part[REALS - 1], part[0]);
      part[REALS - 1] = fma(a.part[0], b.part[REALS - 1], part[REALS - 1]);
      part[REALS - 1] = fma(a.part[REALS - 1], b.part[0], part[REALS - 1]);
    }
  }

  // *this += x, times a factor. A zero real or imaginary part of the factor adds nothing, even to
  // an infinity or a NaN.
  void add_scaled(const double factor[2], Number x) {
    for (int k = 0; k < REALS; k++) {
      part[k] = factor[0] != 0 ? fma(Real(factor[0]), x.part[k], part[k]) : part[k];
      if (REALS == 2 && factor[1] != 0) {
        part[k] = fma(Real(k == 0 ? -factor[1] : factor[1]), x.part[REALS - 1 - k], part[k]);
      }
    }
  }

  Number conjugate_if(bool condition) const {
    Number z = *this;
    z.part[REALS - 1] = condition && REALS == 2 ? -part[REALS - 1] : part[REALS - 1];
    return z;
  }
};

struct Arguments {
  kr_tile_operands operands;
  kr_tile_walk walks[WALKS + (WALKS == 0)];
};

constexpr unsigned TURNS = (Workers::SIZE + THREADS - 1) / THREADS;
using Sums = Number[TURNS][Rows::SIZE][Cols::SIZE];

// Moves to the tile with that index among the walks from FIRST to END.
template <int FIRST, int END, class Index>
__forceinline__ Origin advance(Origin origin, Index index, const Arguments &a) {
#pragma unroll
  for (int k = FIRST; k < END; k++) {
    const kr_tile_walk &walk = a.walks[k];
    const Index rest = k + 1 < END ? index / Index(walk.tiles) : 0;
    const int64_t start = (index - rest * Index(walk.tiles)) * walk.tile;
    index = rest;
    for (int side = A; side <= C; side++) {
      origin.offsets[side] += start * walk.strides[side];
    }
    origin.member += start * walk.members;
    origin.left[k] = unsigned(min(walk.extent - start, walk.tile));
  }
  return origin;
}

// Calls `visit(global, shared, is_inside)` for this thread's share of a side's tile.
template <class Tile, class Visit>
__forceinline__ void for_each(Side side, const Origin &origin, const Arguments &a, Visit visit) {
#pragma unroll
  for (unsigned first = 0; first < Tile::SIZE; first += THREADS) {
    if (first + THREADS <= Tile::SIZE || first + threadIdx.x < Tile::SIZE) {
      const Spot spot = Tile::spot(first + threadIdx.x, origin);
      char *data = a.operands.data[side];
      if (IS_INDIRECT && spot.is_inside) {
        data = ((char **)data)[origin.member + spot.member];
      }
      visit((Number *)data + origin.offsets[side] + spot.global, spot.shared, spot.is_inside);
    }
  }
}

// From Ampere on, the copies take no registers, so all of them are in flight at once.
template <class Tile>
__forceinline__ void fetch(Side side, const Origin &origin, const Arguments &a, Number *tile) {
  for_each<Tile>(side, origin, a, [&](const Number *global, unsigned shared, bool is_inside) {
    if (!is_inside) {
      tile[shared] = Number{};
      return;
    }
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(
                     unsigned(__cvta_generic_to_shared(tile + shared))),
                 "l"(global), "n"(sizeof(Number))
                 : "memory");
#else
    tile[shared] = *global;
#endif
  });
}

__forceinline__ void wait_for_tiles() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// Calls `work(turn, place)` for each group of sums that this thread has.
template <class Work>
__forceinline__ void for_each_turn(Work work) {
#pragma unroll
  for (unsigned turn = 0; turn < TURNS; turn++) {
    if ((turn + 1) * THREADS <= Workers::SIZE || turn * THREADS + threadIdx.x < Workers::SIZE) {
      work(turn, Workers::place(turn * THREADS + threadIdx.x));
    }
  }
}

__forceinline__ void add_term(const Number *a, const Number *b,
                              Number (&sums)[Rows::SIZE][Cols::SIZE]) {
#pragma unroll
  for (unsigned i = 0; i < Rows::SIZE; i++) {
    const Number x = a[Rows::place(i).of[A]].conjugate_if(CONJUGATES_A);
#pragma unroll
    for (unsigned j = 0; j < Cols::SIZE; j++) {
      if constexpr (IS_UNARY) {
        const double one[2] = {1, 0};
        sums[i][j].add_scaled(one, x);
      } else {
        sums[i][j].add_product(x, b[Cols::place(j).of[B]].conjugate_if(CONJUGATES_B));
      }
    }
  }
}

__forceinline__ void store(const Sums &sums, const Origin &origin, const Arguments &a,
                           Number *tile) {
  for_each_turn([&](unsigned turn, Place place) {
#pragma unroll
    for (unsigned k = 0; k < Rows::SIZE * Cols::SIZE; k++) {
      const unsigned i = k / Cols::SIZE, j = k % Cols::SIZE;
      tile[place.of[C] + Rows::place(i).of[C] + Cols::place(j).of[C]] = sums[turn][i][j];
    }
  });
  __syncthreads();
  for_each<TileC>(C, origin, a, [&](Number *global, unsigned shared, bool is_inside) {
    if (is_inside) {
      Number result = {};
      result.add_scaled(a.operands.alpha, tile[shared]);
      if constexpr (READS_C) {
        result.add_scaled(a.operands.beta, *global);
      }
      *global = result;
    }
  });
}

__global__ void __launch_bounds__(THREADS) contract(const __grid_constant__ Arguments a) {
  __shared__ Number tiles[SIZE_A + SIZE_B > SIZE_C ? SIZE_A + SIZE_B : SIZE_C];
  __builtin_assume(threadIdx.x < THREADS);
  const Origin corner = advance<0, OUTPUT_WALKS>(Origin{}, blockIdx.x, a);

  Sums sums = {};
  for (uint64_t sum_tile = 0; sum_tile < (WALKS > OUTPUT_WALKS ? a.operands.sum_tiles : 1);
       sum_tile++) {
    const Origin origin = advance<OUTPUT_WALKS, WALKS>(corner, sum_tile, a);
    fetch<TileA>(A, origin, a, tiles);
    if constexpr (!IS_UNARY) {
      fetch<TileB>(B, origin, a, tiles + SIZE_A);
    }
    wait_for_tiles();
    for_each_turn([&](unsigned turn, Place place) {
#pragma unroll
      for (unsigned k = 0; k < Terms::SIZE; k++) {
        if (!Terms::has(k, origin)) {
          continue;
        }
        const Place term = Terms::place(k);
        add_term(tiles + place.of[A] + term.of[A], tiles + SIZE_A + place.of[B] + term.of[B],
                 sums[turn]);
      }
    });
    __syncthreads();
  }
  store(sums, corner, a, tiles);
}
