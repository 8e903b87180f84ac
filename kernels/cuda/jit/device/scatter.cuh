// A thread for each lane and sorted step. The first of a run of equal indices adds the whole run in
// order; in a plain scatter, only the last of the run stores.

inline Yield<Value> evaluate_sorted(const Arguments &a, const Place &lane, int64_t rank) {
  Inputs<1> inputs;
  inputs.load(a, a.steps.advance(lane, a.geometry.sorted_steps[rank]));
  return evaluate(a, inputs, 0);
}

extern "C" __global__ void __launch_bounds__(KR_THREADS)
    array_kernel(const __grid_constant__ Arguments a) {
  const int64_t thread = int64_t(blockIdx.x) * KR_THREADS + threadIdx.x;
  const int64_t lanes = a.lanes.count;
  const int64_t steps = a.steps.count;
  if (thread >= lanes * steps) {
    return;
  }
  const Place lane = a.lanes.advance({}, a.geometry.across ? thread % lanes : thread / steps);
  const int64_t rank = a.geometry.across ? thread / lanes : thread % steps;
  const int64_t *indices = a.geometry.sorted_indices;
  const int64_t neighbour = ADDS ? rank - 1 : rank + 1;
  if (neighbour >= 0 && neighbour < steps && indices[neighbour] == indices[rank]) {
    return;
  }

  const Yield<Value> y = evaluate_sorted(a, lane, rank);
  Output &target = element_at<Output>(a.data[0], y.offset);
  Value result = ADDS ? ADD(target, y.value) : y.value;
  for (int64_t next = rank + 1; ADDS && next < steps && indices[next] == indices[rank]; next++) {
    result = ADD(result, evaluate_sorted(a, lane, next).value);
  }
  target = result;
}
