/* The tiles whose vectors have BYTES bytes. */

#define VECTOR OWN(vector)

#if BYTES == KR_REAL_BYTES
typedef real VECTOR;
#else
typedef real VECTOR __attribute__((vector_size(BYTES)));
#endif

SPECIALIZED VECTOR OWN(load)(const char *source) {
  VECTOR value;
  memcpy(&value, source, sizeof value);
  return value;
}

/* Element i is element (i & keep) ^ flip of x, times the sign for i's parity. */
SPECIALIZED VECTOR OWN(shuffle)(VECTOR x, int keep, int flip, real even_sign, real odd_sign) {
#if BYTES == KR_REAL_BYTES
  (void)keep, (void)flip, (void)odd_sign;
  return even_sign * x;
#else
  VECTOR shuffled;
  VECTOR signs;
  UNROLL for (int i = 0; i < BYTES / KR_REAL_BYTES; i++) {
    shuffled[i] = x[(i & keep) ^ flip];
    signs[i] = i % 2 == 0 ? even_sign : odd_sign;
  }
  return shuffled * signs;
#endif
}

SPECIALIZED VECTOR OWN(scale)(VECTOR x, const real factor[2], int reals) {
  if (reals == 1 || factor[1] == 0) {
    return factor[0] * x;
  }
  return factor[0] * x + OWN(shuffle)(x, ~0, 1, -factor[1], factor[1]);
}

/* Accumulators for B times the real parts of A, and for B times the imaginary parts. */
typedef struct {
  VECTOR of[KR_TILE_ROWS][KR_TILE_VECTORS][2];
} OWN(sums);

SPECIALIZED void OWN(clear)(kr_tile_shape shape, OWN(sums) * sums) {
  UNROLL for (int r = 0; r < shape.rows; r++) {
    UNROLL for (int v = 0; v < shape.vectors; v++) {
      sums->of[r][v][0] = sums->of[r][v][1] = (VECTOR){0};
    }
  }
}

SPECIALIZED void OWN(add_term)(const kr_panel *p, kr_tile_shape shape, const char *a, const char *b,
                               OWN(sums) * sums) {
  VECTOR x[KR_TILE_VECTORS];
  UNROLL for (int v = 0; v < shape.vectors; v++) {
    x[v] = OWN(load)(b + (v > 0 ? p->vector_offsets[v][KR_B] : 0));
  }
  UNROLL for (int r = 0; r < shape.rows; r++) {
    UNROLL for (int part = 0; part < shape.reals; part++) {
      UNROLL for (int v = 0; v < shape.vectors; v++) {
        if (shape.a_has_lanes) {
          const VECTOR y = OWN(load)(a + (v > 0 ? p->vector_offsets[v][KR_A] : 0));
          sums->of[r][v][part] += (shape.reals == 1 ? y : OWN(shuffle)(y, ~1, part, 1, 1)) * x[v];
        } else {
          sums->of[r][v][part] += ((const real *)(a + r * p->row_strides[KR_A]))[part] * x[v];
        }
      }
    }
  }
}

/* A row is read whole before any of it is written, since its vectors may overlap. */
SPECIALIZED void OWN(store)(kr_tile_shape shape, const constants *f, const OWN(sums) * sums,
                            char *c) {
  UNROLL for (int r = 0; r < shape.rows; r++, c += f->row_stride) {
    prefetch_at((uintptr_t)c + AHEAD_BYTES);
    VECTOR row[KR_TILE_VECTORS];
    UNROLL for (int v = 0; v < shape.vectors; v++) {
      row[v] = sums->of[r][v][0];
      if (shape.reals == 2) {
        row[v] = OWN(shuffle)(row[v], ~0, 0, 1, f->b_sign) +
                 OWN(shuffle)(sums->of[r][v][1], ~0, 1, -f->a_sign * f->b_sign, f->a_sign);
      }
      row[v] = OWN(scale)(row[v], f->alpha, shape.reals);
    }
    if (f->reads_c) {
      UNROLL for (int v = 0; v < shape.vectors; v++) {
        row[v] += OWN(scale)(OWN(load)(c + f->offsets[v]), f->beta, shape.reals);
      }
    }
    UNROLL for (int v = 0; v < shape.vectors; v++) {
      memcpy(c + f->offsets[v], &row[v], sizeof row[v]);
    }
  }
}

SPECIALIZED void OWN(run_tile)(const kr_panel *p, kr_tile_shape shape, const constants *constant,
                               kr_addresses at) {
  OWN(sums) sums;
  OWN(clear)(shape, &sums);
  int64_t outer = p->outer_sum.extent;
  do {
    kr_addresses term = at;
    int64_t inner = p->inner_sum.extent;
    do {
      OWN(add_term)(p, shape, term.of[KR_A], term.of[KR_B], &sums);
      term = kr_step_along(term, &p->inner_sum, 1);
    } while (--inner > 0);
    at.of[KR_A] += p->outer_sum.strides[KR_A];
    at.of[KR_B] += p->outer_sum.strides[KR_B];
  } while (--outer > 0);
  OWN(store)(shape, constant, &sums, at.of[KR_C]);
}

/* For 2 x 2 to 4 x 4 matrices the loops above would take longer than the arithmetic. */
SPECIALIZED void OWN(run_cubes)(const kr_panel *given, kr_tile_shape shape) {
  const kr_panel p = *given; /* a copy, which no store can alias */
  const constants constant = constants_of(&p);
  kr_addresses at = p.first;
  for (int64_t m = p.members.extent; m > 0; m--, at = kr_step_along(at, &p.members, 1)) {
    UNROLL for (int side = 0; side < KR_SIDES; side++) {
      prefetch_member(at.of[side], p.members.strides[side],
                      shape.rows * shape.rows * KR_REAL_BYTES);
    }
    OWN(sums) sums;
    OWN(clear)(shape, &sums);
    UNROLL for (int k = 0; k < shape.rows; k++) {
      const kr_addresses term = kr_step_along(at, &p.inner_sum, k);
      OWN(add_term)(&p, shape, term.of[KR_A], term.of[KR_B], &sums);
    }
    OWN(store)(shape, &constant, &sums, at.of[KR_C]);
  }
}

#define DEFINE_CUBES(order, count)                                                         \
  static void cubes_##order(const kr_panel *p) {                                           \
    OWN(run_cubes)                                                                         \
    (p, (kr_tile_shape){.bytes = BYTES, .reals = 1, .rows = (order), .vectors = (count)}); \
  }

#if BYTES == 2 * KR_REAL_BYTES
DEFINE_CUBES(2, 1)
DEFINE_CUBES(3, 2)
#endif
#if BYTES == 4 * KR_REAL_BYTES || (BYTES == PACK_BYTES && BYTES == 2 * KR_REAL_BYTES)
DEFINE_CUBES(4, 4 * KR_REAL_BYTES / BYTES)
#endif

/* X(parts, rows, vectors, a_has_lanes) for each shape that there is. */
#define REAL_SHAPES(X, v) X(1, 1, v, 0) X(1, 2, v, 0) X(1, 3, v, 0) X(1, 4, v, 0) X(1, 1, v, 1)
#define COMPLEX_SHAPES(X, v) X(2, 1, v, 0) X(2, 2, v, 0) X(2, 1, v, 1)
#define IN_TWOS(shapes, X) shapes(X, 1) shapes(X, 2)
#define IN_THREES(shapes, X) IN_TWOS(shapes, X) shapes(X, 3)

#if BYTES == KR_REAL_BYTES
#define SHAPES(X) IN_THREES(REAL_SHAPES, X)
#elif BYTES == PACK_BYTES
#define SHAPES(X) IN_THREES(REAL_SHAPES, X) IN_THREES(COMPLEX_SHAPES, X)
#elif BYTES == 2 * KR_REAL_BYTES
#define SHAPES(X) IN_TWOS(REAL_SHAPES, X) IN_THREES(COMPLEX_SHAPES, X)
#else
#define SHAPES(X) IN_TWOS(REAL_SHAPES, X) IN_TWOS(COMPLEX_SHAPES, X)
#endif

#define DEFINE(reals, rows, vectors, lanes)                                         \
  static void OWN(panel_##reals##rows##vectors##lanes)(const kr_panel *p) {         \
    run_panel(p, (kr_tile_shape){BYTES, reals, rows, vectors, lanes, false, false}, \
              OWN(run_tile));                                                       \
  }
#define LIST(reals, rows, vectors, lanes) \
  [(reals)-1][(rows)-1][(vectors)-1][lanes] = OWN(panel_##reals##rows##vectors##lanes),

SHAPES(DEFINE)

static kr_panel_fn OWN(find)(const kr_tile_shape *shape) {
  static const kr_panel_fn table[2][KR_TILE_ROWS][KR_TILE_VECTORS][2] = {SHAPES(LIST)};
  return table[shape->reals - 1][shape->rows - 1][shape->vectors - 1][shape->a_has_lanes];
}

#undef SHAPES
#undef BYTES
