// A group of threads reduces each lane. If several blocks share a lane, they leave their states in
// the scratch memory, and a second launch merges them. No order depends on timing, so sums repeat
// exactly.

template <class Sum, int N>
Sum take_in(const Arguments &a, Sum state, const Inputs<N> &inputs, int64_t position) {
  int32_t subtotal = 0;
#pragma unroll
  for (int i = 0; i < N; i++) {
    const Yield<Value> y = evaluate(a, inputs, i);
    if constexpr (ADDS_SHORT_INTEGERS) {  // a pack's sum fits 32 bits, which are twice as fast
      subtotal += y.mask ? int32_t(STEP(Sum(), y.value, 0)) : 0;
    } else if (y.mask) {
      state = STEP(state, y.value, position + i);
    }
  }
  if constexpr (ADDS_SHORT_INTEGERS) {
    state += subtotal;
  }
  return state;
}

// Takes every `stride`th pack of a lane's steps.
inline State reduce_steps(const Arguments &a, const Place &lane, int64_t first, int64_t stride) {
  const int64_t packs = a.steps.count / WIDTH;
  State state = START();
#pragma unroll 1
  for (int64_t pack = first; pack < packs; pack += DEPTH * stride) {
    Inputs<WIDTH> inputs[DEPTH];
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      inputs[d].load(a, a.steps.advance(lane, at_most(pack + d * stride, packs - 1) * WIDTH));
    }
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      if (pack + d * stride < packs) {
        state = take_in(a, state, inputs[d], (pack + d * stride) * WIDTH);
      }
    }
  }
#pragma unroll 1
  for (int64_t step = packs * WIDTH + first; WIDTH > 1 && step < a.steps.count; step += stride) {
    Inputs<1> inputs;
    inputs.load(a, a.steps.advance(lane, step));
    state = take_in(a, state, inputs, step);
  }
  return state;
}

inline State merge_parts(const State *states, int64_t first, int64_t stride, int64_t count) {
  State state = START();
#pragma unroll 8
  for (int64_t part = first; part < count; part += stride) {
    state = MERGE(state, states[part]);
  }
  return state;
}

extern "C" __global__ void __launch_bounds__(KR_THREADS)
    array_kernel(const __grid_constant__ Arguments a) {
  const kr_geometry &g = a.geometry;
  const int group = int(g.group);
  const int block_lanes = KR_THREADS / group;
  const int member = g.across ? threadIdx.x / block_lanes : threadIdx.x % group;
  const int64_t lane = int64_t(blockIdx.x) * block_lanes +
                       (g.across ? threadIdx.x % block_lanes : threadIdx.x / group);
  const bool is_active = lane < a.lanes.count;
  const Place place = a.lanes.advance({}, is_active ? lane : 0);
  State *parts = static_cast<State *>(g.scratch) + lane * g.parts;

  State state = START();
  if (is_active) {
    state = g.is_second
                ? merge_parts(parts, member, group, g.parts)
                : reduce_steps(a, place, int64_t(blockIdx.y) * group + member, g.parts * group);
  }

  __shared__ State states[KR_THREADS];
  for (int half = group / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) {
      states[threadIdx.x] = state;
    }
    __syncthreads();
    if (member < half) {
      state = MERGE(state, states[threadIdx.x + half * (g.across ? block_lanes : 1)]);
    }
  }

  if (is_active && member == 0) {
    if (g.parts > 1 && !g.is_second) {
      parts[blockIdx.y] = state;
    } else {
      element_at<Output>(a.data[0], place.offsets[0]) = to_output(FINISH(state));
    }
  }
}
