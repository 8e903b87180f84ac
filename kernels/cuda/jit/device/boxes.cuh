// A box is some axes of a tile, counted through by one index. Its extents and strides are
// constants, so that most of that arithmetic is done by the compiler.
#include "kernels/cuda/jit/tile_walk.h"

enum Side { A, B, C };

// A tile's first element, and how much of each walked axis lies ahead of it.
struct Origin {
  int64_t offsets[3];
  int64_t member;
  unsigned left[WALKS + 1];
};

// An element of one side's tile.
struct Spot {
  int64_t global = 0;
  unsigned shared = 0, member = 0;
  bool is_inside = true;
};

// An element of the sums, in each side's shared memory.
struct Place {
  unsigned of[3] = {};
};

// Axes of one side. If WALK is not -1, the last can end early; each of its steps has SCALE
// elements.
template <unsigned N, int64_t GLOBAL, unsigned SHARED, int WALK, unsigned SCALE, bool IS_TABLE>
struct Span {
  static constexpr unsigned EXTENT = N;

  static void add(unsigned digit, Spot &spot, const Origin &origin) {
    spot.global += digit * GLOBAL;
    spot.shared += digit * SHARED;
    spot.member += IS_TABLE ? digit : 0;
    if constexpr (WALK >= 0) {
      spot.is_inside &= digit < origin.left[WALK] * SCALE;
    }
  }
};

// An axis of the sums' loops. If WALK is not -1, it can end early.
template <unsigned N, unsigned IN_A, unsigned IN_B, unsigned IN_C, int WALK>
struct Digit {
  static constexpr unsigned EXTENT = N;

  static bool has(unsigned digit, const Origin &origin) {
    return WALK < 0 || digit < origin.left[WALK < 0 ? 0 : WALK];
  }

  static void add(unsigned digit, Place &place) {
    place.of[A] += digit * IN_A;
    place.of[B] += digit * IN_B;
    place.of[C] += digit * IN_C;
  }
};

template <class... Axes>
struct Box {
  static constexpr unsigned SIZE = (Axes::EXTENT * ... * 1);

  static Spot spot(unsigned index, const Origin &origin) {
    Spot spot;
    ((Axes::add(index % Axes::EXTENT, spot, origin), index /= Axes::EXTENT), ...);
    return spot;
  }

  static bool has(unsigned index, const Origin &origin) {
    bool is_inside = true;
    ((is_inside &= Axes::has(index % Axes::EXTENT, origin), index /= Axes::EXTENT), ...);
    return is_inside;
  }

  static Place place(unsigned index) {
    Place place;
    ((Axes::add(index % Axes::EXTENT, place), index /= Axes::EXTENT), ...);
    return place;
  }
};
