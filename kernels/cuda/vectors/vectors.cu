// Linear combinations, changes of precision and strided copies.
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/vectors/terms.cuh"

namespace {

template <class Value>
__device__ kr_sums combine_share(const kr_combination &c) {
  using Wide = Number<double, Value::REALS>;
  double squares = 0;
  for (int64_t i = thread_index(); i < c.space.length; i += thread_count()) {
    Wide sum = sum_of_terms<Wide, Value>(c.terms, i);
    if (c.weights) {
      sum = weighted(convert<Wide>(Value::at(c.weights)[i]), sum);
    }
    if (c.out) {
      Value::at(c.out)[i] = Value::each([&](int k) { return typename Value::Real(sum.part[k]); });
    }
    squares += dot(sum, sum);
  }
  return {squares, 0};
}

template <class Value>
__global__ void combine(kr_combination c) {
  combine_share<Value>(c);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    combine_and_sum(Grid grid, kr_combination c, kr_sums *out) {
  grid.report<1>(combine_share<Value>(c), out);
}

template <class From, class To>
__global__ void change_precision(kr_conversion c) {
  for (int64_t i = thread_index(); i < c.space.length; i += thread_count()) {
    static_cast<To *>(c.out)[i] = static_cast<To>(c.factor * static_cast<const From *>(c.from)[i]);
  }
}

template <class Element>
__global__ void copy(const __grid_constant__ kr_array from, const __grid_constant__ kr_array to,
                     int64_t count) {
  for (int64_t i = thread_index(); i < count; i += thread_count()) {
    const char *source = static_cast<const char *>(from.data) + kr_element_offset(&from, i);
    char *target = static_cast<char *>(to.data) + kr_element_offset(&to, i);
    *reinterpret_cast<Element *>(target) = *reinterpret_cast<const Element *>(source);
  }
}

auto copy_of_size(int64_t bytes) {
  switch (bytes) {
    case 1:
      return copy<uint8_t>;
    case 2:
      return copy<uint16_t>;
    case 4:
      return copy<uint32_t>;
    case 8:
      return copy<uint64_t>;
    default:
      return copy<uint4>;
  }
}

}  // namespace

kr_status kr_cuda_combine(kr_device *device, const kr_combination *combination, kr_sums *squares) {
  const kr_space space = combination->space;
  return with_number(space.dtype, [&](auto value) {
    using Value = decltype(value);
    return squares ? launch_for_sums(device, space.length, squares, combine_and_sum<Value>,
                                     *combination)
                   : launch_over(device, space.length, combine<Value>, *combination);
  });
}

kr_status kr_cuda_convert(kr_device *device, const kr_conversion *conversion) {
  const auto kernel = kr_is_single(conversion->space.dtype) ? change_precision<float, double>
                                                            : change_precision<double, float>;
  return launch_over(device, conversion->space.length, kernel, *conversion);
}

kr_status kr_cuda_copy(kr_device *device, const kr_array *from, const kr_array *to) {
  const int64_t count = kr_element_count(from);
  return launch_over(device, count, copy_of_size(kr_dtype_size(from->dtype)), *from, *to, count);
}
