// A kr_row_function, with the interface of spmv.cuh. Only NVRTC sees its `Function`; the host fills
// in a RowProduct<Value, void>, which has the same members.
#ifndef KRAIT_KERNELS_CUDA_SPARSE_ROW_PRODUCT_CUH
#define KRAIT_KERNELS_CUDA_SPARSE_ROW_PRODUCT_CUH

#include "kernels/cuda/runtime/grid_reduce.cuh"
#include "kernels/cuda/runtime/number.cuh"

template <class V, class Function>
struct RowProduct {
  using Value = V;
  using Threads = GridThreads<int>;
  struct Slice {};

  kr_row_arguments arguments;

  __device__ void begin(const Value *) const {
  }

  __device__ void complete(Grid &) const {
  }

  __device__ Slice slice(int64_t) const {
    return {};
  }

  __device__ Value multiply(Slice, int64_t row, const Value *x) const {
    return Function::call(row, x, arguments);
  }
};

template <class To, class From>
__device__ To with_bytes_of(const From &from) {
  static_assert(sizeof(To) <= sizeof(From));
  alignas(To) char bytes[sizeof(To)];
  memcpy(bytes, &from, sizeof bytes);
  return *reinterpret_cast<const To *>(bytes);
}

template <class Type>
struct ByValue {
  using type = Type;
};

template <class Type>
struct ByValue<const Type &> : ByValue<Type> {};

// FUNCTION, with the arguments of these indices.
template <auto FUNCTION, int... K>
struct Call {
  template <class Value>
  static __device__ Value call(int64_t row, const Value *x, const kr_row_arguments &arguments) {
    return with_bytes_of<Value>(convert(FUNCTION, row, x, arguments));
  }

 private:
  template <class Result, class Row, class X, class... Parameter>
  static __device__ Result convert(Result (*)(Row, X, Parameter...), int64_t row, const void *x,
                                   const kr_row_arguments &arguments) {
    return FUNCTION(static_cast<Row>(row), with_bytes_of<typename ByValue<X>::type>(x),
                    with_bytes_of<typename ByValue<Parameter>::type>(arguments.of[K])...);
  }
};

// For linalg/expression/term_function.c. With no branch around a term, a row's loads are all in
// flight together.
template <class Real, int N>
__device__ Number<Real, N> load_if(bool condition, const Number<Real, N> *data, int64_t index) {
  return condition ? data[index] : Number<Real, N>{};
}

#endif
