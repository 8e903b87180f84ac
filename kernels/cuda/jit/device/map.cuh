// A thread takes DEPTH packs of WIDTH lanes, and asks for all their inputs before it uses any.

template <int N>
void store(const Arguments &a, const Place &place, const Inputs<N> &inputs) {
  Pack<Output, N> results;
#pragma unroll
  for (int i = 0; i < N; i++) {
    const Yield<Value> y = evaluate(a, inputs, i);
    results.at[i] = y.value;
    if (HAS_OFFSET && y.mask) {
      element_at<Output>(a.data[0], y.offset) = y.value;
    }
  }
  if (!HAS_OFFSET) {
    pack_at<Output, N>(a.data[0], place.offsets[0]) = results;
  }
}

extern "C" __global__ void __launch_bounds__(KR_THREADS)
    array_kernel(const __grid_constant__ Arguments a) {
  const int64_t packs = a.lanes.count / WIDTH;  // there is at least one
  const int64_t first = int64_t(blockIdx.x) * (KR_THREADS * DEPTH) + threadIdx.x;
  if (first < packs) {
    Place places[DEPTH];
    Inputs<WIDTH> inputs[DEPTH];
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      // Past the end it reads its own first pack again, which no other thread can be writing.
      const int64_t pack = first + d * KR_THREADS;
      places[d] = a.lanes.advance({}, (pack < packs ? pack : first) * WIDTH);
      inputs[d].load(a, places[d]);
    }
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      if (first + d * KR_THREADS < packs) {
        store(a, places[d], inputs[d]);
      }
    }
  }

  if (WIDTH > 1 && first < a.lanes.count % WIDTH) {
    const Place place = a.lanes.advance({}, packs * WIDTH + first);
    Inputs<1> inputs;
    inputs.load(a, place);
    store(a, place, inputs);
  }
}
