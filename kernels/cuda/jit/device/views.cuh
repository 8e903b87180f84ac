// What the body of a generalised ufunc sees, and the loop around it.
#include "kernels/elements/types.h"
#include "krait/array.h"

#undef T
#undef F

template <class Element, int RANK>
struct kr_view {
  char *data;
  int64_t shape[RANK > 0 ? RANK : 1];
  int64_t strides[RANK > 0 ? RANK : 1];  // in bytes

  template <class... Index>
  __device__ Element &operator()(Index... indices) const {
    static_assert(sizeof...(Index) == RANK, "a kr_view takes one index for each axis");
    int axis = 0;
    int64_t offset = 0;
    ((offset += int64_t(indices) * strides[axis++]), ...);
    return *reinterpret_cast<Element *>(data + offset);
  }
};

template <int COUNT>
struct kr_operands {
  kr_array arrays[COUNT];
};

// The last RANK axes of the array, at a position in C order on the others.
template <class Element, int RANK>
__device__ kr_view<Element, RANK> kr_view_at(const kr_array &array, int64_t position) {
  const int leading = array.ndim - RANK;
  kr_view<Element, RANK> view = {static_cast<char *>(array.data)};
  for (int axis = leading - 1; axis >= 0; axis--) {
    view.data += position % array.shape[axis] * array.strides[axis];
    position /= array.shape[axis];
  }
  for (int axis = 0; axis < RANK; axis++) {
    view.shape[axis] = array.shape[leading + axis];
    view.strides[axis] = array.strides[leading + axis];
  }
  return view;
}
