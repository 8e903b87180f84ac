/* One-row tiles that are vectorised along the summed axis (dot products), for elements of BYTES
   bytes. Terms are added a SIMD register at a time, and the remainder one by one. */

#define REALS (BYTES / KR_REAL_BYTES)
#define WIDE(name) KR_JOIN(name##_, PACK_BYTES)

SPECIALIZED void OWN(run_dot_tile)(const kr_panel *p, kr_tile_shape shape,
                                   const constants *constant, kr_addresses at) {
  enum { WIDTH = PACK_BYTES / BYTES };
  WIDE(sums) packs = {0};
  OWN(sums) sums = {0};
  for (int64_t outer = 0; outer < p->outer_sum.extent; outer++) {
    const kr_addresses run = kr_step_along(at, &p->outer_sum, outer);
    int64_t k = 0;
    for (; k + WIDTH <= p->inner_sum.extent; k += WIDTH) {
      WIDE(add_term)(p, shape, run.of[KR_A] + k * BYTES, run.of[KR_B] + k * BYTES, &packs);
    }
    for (; k < p->inner_sum.extent; k++) {
      OWN(add_term)(p, shape, run.of[KR_A] + k * BYTES, run.of[KR_B] + k * BYTES, &sums);
    }
  }
  UNROLL for (int v = 0; v < shape.vectors; v++) {
    UNROLL for (int part = 0; part < REALS; part++) {
      OWN(vector) elements[WIDTH];
      memcpy(elements, &packs.of[0][v][part], sizeof elements);
      UNROLL for (int i = 0; i < WIDTH; i++) {
        sums.of[0][v][part] += elements[i];
      }
    }
  }
  OWN(store)(shape, constant, &sums, at.of[KR_C]);
}

#define DEFINE_DOTS(vectors)                                                                       \
  static void OWN(dots_##vectors)(const kr_panel *p) {                                             \
    run_panel(p, (kr_tile_shape){BYTES, REALS, 1, vectors, true, true, false}, OWN(run_dot_tile)); \
  }

DEFINE_DOTS(1)
DEFINE_DOTS(2)
DEFINE_DOTS(3)

static const kr_panel_fn OWN(dots)[KR_TILE_VECTORS] = {OWN(dots_1), OWN(dots_2), OWN(dots_3)};

#undef BYTES
