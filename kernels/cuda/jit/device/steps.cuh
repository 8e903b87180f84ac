// What the kernels of scans and folds share.

// The values of DEPTH steps from `first` on. Those from `end` on repeat the last.
inline void evaluate_steps(const Arguments &a, const Place &lane, int64_t first, int64_t end,
                           Value (&values)[DEPTH]) {
  Inputs<1> inputs[DEPTH];
#pragma unroll
  for (int d = 0; d < DEPTH; d++) {
    inputs[d].load(a, a.steps.advance(lane, at_most(first + d, end - 1)));
  }
#pragma unroll
  for (int d = 0; d < DEPTH; d++) {
    values[d] = evaluate(a, inputs[d], 0).value;
  }
}

inline void store_step(const Arguments &a, const Place &lane, int64_t step, Value result) {
  if (!IS_FOLD || step == a.steps.count - 1) {
    element_at<Output>(a.data[0], a.steps.advance(lane, step).offsets[0]) = to_output(result);
  }
}
