// The host's side of row_product.cuh.
#ifndef KRAIT_KERNELS_CUDA_SPARSE_COMPILED_ROWS_CUH
#define KRAIT_KERNELS_CUDA_SPARSE_COMPILED_ROWS_CUH

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/sparse/row_product.cuh"

template <class Value>
using HostRowProduct = RowProduct<Value, void>;

// Compiles a kernel for the matrix's function, unless the context has it. `Kernel` is the type that
// it would have with a HostRowProduct, and the runtime launches either in the same way.
template <class Kernel>
kr_status find_row_kernel(kr_device *device, const kr_matrix &a, kr_row_kernel kind, Kernel **out) {
  kr_compiled *compiled = nullptr;
  KR_TRY(kr_cuda_find_row_kernel(device, &a, kind, &compiled));
  *out = reinterpret_cast<Kernel *>(compiled->function);
  return KR_OK;
}

#endif
