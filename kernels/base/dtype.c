#include "kernels/base/dtype.h"

const char *kr_dtype_name(kr_dtype dtype) {
  static const char *const names[] = {
      [KR_BOOL] = "bool",     [KR_I8] = "int8",         [KR_I16] = "int16",   [KR_I32] = "int32",
      [KR_I64] = "int64",     [KR_U8] = "uint8",        [KR_U16] = "uint16",  [KR_U32] = "uint32",
      [KR_U64] = "uint64",    [KR_F16] = "float16",     [KR_F32] = "float32", [KR_F64] = "float64",
      [KR_C64] = "complex64", [KR_C128] = "complex128",
  };
  return kr_dtype_size(dtype) > 0 ? names[dtype] : "no known dtype";
}

int64_t kr_dtype_bytes(kr_dtype dtype) {
  return kr_dtype_size(dtype);
}
