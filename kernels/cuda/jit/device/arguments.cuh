// What an array kernel is given, and how it reaches its operands. The generated source has defined
// ARRAYS, CONSTANTS, LANE_AXES and STEP_AXES.
#include "kernels/cuda/jit/geometry.h"
#include "kernels/elements/elements.h"

#undef T
#undef F

// One element's offset in each array, in bytes.
struct Place {
  int64_t offsets[ARRAYS];
};

template <int AXES>
struct Walk {
  int64_t count;
  int64_t shape[AXES];
  int64_t strides[AXES][ARRAYS];

  Place advance(Place place, uint64_t position) const {
#pragma unroll
    for (int axis = AXES - 1; axis >= 0; axis--) {
      const uint64_t outer = axis > 0 ? position / shape[axis] : 0;
      const int64_t index = position - outer * shape[axis];
      position = outer;
#pragma unroll
      for (int k = 0; k < ARRAYS; k++) {
        place.offsets[k] += index * strides[axis][k];
      }
    }
    return place;
  }
};

// All of 8-byte words, in the order in which arrays/run_kernel.c writes them.
struct Arguments {
  kr_geometry geometry;
  char *data[ARRAYS];
  Walk<LANE_AXES> lanes;
  Walk<STEP_AXES> steps;
  uint64_t constants[CONSTANTS][2];

  template <class Element>
  Element constant(int k) const {
    Element element;
    memcpy(&element, constants[k], sizeof element);
    return element;
  }
};

// N contiguous elements, which one instruction can load or store.
template <class Element, int N>
struct alignas(N * sizeof(Element) < 16 ? N * sizeof(Element) : 16) Pack {
  Element at[N];
};

template <class Element, int N>
Pack<Element, N> &pack_at(char *data, int64_t offset) {
  return *reinterpret_cast<Pack<Element, N> *>(data + offset);
}

// NVRTC 13.0 loses track of the signs of bytes that come from a 16-byte load, and then converts
// them wrongly. So bytes are loaded as words, and extracted in inline PTX.
template <class Element, int N>
Pack<Element, N> load_pack(char *data, int64_t offset) {
  if constexpr (sizeof(Element) == 1 && N >= 4) {
    const Pack<uint32_t, N / 4> words = pack_at<uint32_t, N / 4>(data, offset);
    Pack<Element, N> bytes;
#pragma unroll
    for (int i = 0; i < N; i++) {
      int32_t byte;
      asm("bfe.s32 %0, %1, %2, 8;" : "=r"(byte) : "r"(words.at[i / 4]), "r"(i % 4 * 8));
      bytes.at[i] = Element(byte);
    }
    return bytes;
  } else {
    return pack_at<Element, N>(data, offset);
  }
}

template <class Element>
Element &element_at(char *data, int64_t offset) {
  return pack_at<Element, 1>(data, offset).at[0];
}

template <class Element, int N>
Pack<Element, N> progression(Element first, Element step) {
  Pack<Element, N> pack;
#pragma unroll
  for (int i = 0; i < N; i++) {
    pack.at[i] = first + i * step;
  }
  return pack;
}

template <class Element, int N>
Pack<Element, N> repeated(Element element) {
  Pack<Element, N> pack;
#pragma unroll
  for (int i = 0; i < N; i++) {
    pack.at[i] = element;
  }
  return pack;
}

// What the program gives for one element.
template <class Value>
struct Yield {
  Value value;
  bool mask;
  int64_t offset;
};

inline int64_t at_most(int64_t a, int64_t b) {
  return a < b ? a : b;
}
