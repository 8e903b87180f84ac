/* The tiles whose vectors have BYTES bytes. */

#define OWN(name) JOIN(name##_, BYTES)
#define vector OWN(vector)

#if BYTES == KR_REAL_BYTES
typedef real vector;
#else
typedef real vector __attribute__((vector_size(BYTES)));
#endif

SPECIALIZED vector OWN(load)(const char *source) {
  vector value;
  memcpy(&value, source, sizeof value);
  return value;
}

/* Element i is element (i & keep) ^ flip of x, times the sign for its part. */
SPECIALIZED vector OWN(shuffle)(vector x, int keep, int flip, real even_sign, real odd_sign) {
#if BYTES == KR_REAL_BYTES
  (void)keep, (void)flip, (void)odd_sign;
  return even_sign * x;
#else
  vector shuffled;
  vector signs;
  UNROLL for (int i = 0; i < BYTES / KR_REAL_BYTES; i++) {
    shuffled[i] = x[(i & keep) ^ flip];
    signs[i] = i % 2 == 0 ? even_sign : odd_sign;
  }
  return shuffled * signs;
#endif
}

SPECIALIZED vector OWN(scale)(vector x, const real factor[2], int parts) {
  if (parts == 1 || factor[1] == 0) {
    return factor[0] * x;
  }
  return factor[0] * x + OWN(shuffle)(x, ~0, 1, -factor[1], factor[1]);
}

/* The sums of each part of A's elements times B's. */
typedef struct {
  vector of[KR_TILE_ROWS][KR_TILE_VECTORS][2];
} OWN(sums);

SPECIALIZED void OWN(add_term)(const kr_panel *p, kr_tile_shape shape, const char *a, const char *b,
                               OWN(sums) * sums) {
  vector x[KR_TILE_VECTORS];
  UNROLL for (int v = 0; v < shape.vectors; v++) {
    x[v] = OWN(load)(b + (v > 0 ? p->vector_offsets[v][KR_B] : 0));
  }
  UNROLL for (int r = 0; r < shape.rows; r++) {
    UNROLL for (int part = 0; part < shape.parts; part++) {
      UNROLL for (int v = 0; v < shape.vectors; v++) {
        if (shape.a_has_lanes) {
          const vector y = OWN(load)(a + (v > 0 ? p->vector_offsets[v][KR_A] : 0));
          sums->of[r][v][part] += (shape.parts == 1 ? y : OWN(shuffle)(y, ~1, part, 1, 1)) * x[v];
        } else {
          sums->of[r][v][part] += ((const real *)(a + r * p->row_strides[KR_A]))[part] * x[v];
        }
      }
    }
  }
}

typedef struct {
  real alpha[2], beta[2];
  real a_sign, b_sign; /* of the imaginary parts */
  bool reads_c;
} OWN(factors);

/* A row is read whole before any of it is written, since its vectors may overlap. */
SPECIALIZED void OWN(store)(const kr_panel *p, kr_tile_shape shape, const OWN(factors) * f,
                            const OWN(sums) * sums, char *c) {
  UNROLL for (int r = 0; r < shape.rows; r++, c += p->row_strides[KR_C]) {
    vector row[KR_TILE_VECTORS];
    UNROLL for (int v = 0; v < shape.vectors; v++) {
      row[v] = sums->of[r][v][0];
      if (shape.parts == 2) {
        row[v] = OWN(shuffle)(row[v], ~0, 0, 1, f->b_sign) +
                 OWN(shuffle)(sums->of[r][v][1], ~0, 1, -f->a_sign * f->b_sign, f->a_sign);
      }
      row[v] = OWN(scale)(row[v], f->alpha, shape.parts);
    }
    if (f->reads_c) {
      UNROLL for (int v = 0; v < shape.vectors; v++) {
        row[v] += OWN(scale)(OWN(load)(c + p->vector_offsets[v][KR_C]), f->beta, shape.parts);
      }
    }
    UNROLL for (int v = 0; v < shape.vectors; v++) {
      memcpy(c + (v > 0 ? p->vector_offsets[v][KR_C] : 0), &row[v], sizeof row[v]);
    }
  }
}

SPECIALIZED void OWN(run_tile)(const kr_panel *p, kr_tile_shape shape, const OWN(factors) * factors,
                               kr_addresses at) {
  OWN(sums) sums;
  UNROLL for (int r = 0; r < shape.rows; r++) {
    UNROLL for (int v = 0; v < shape.vectors; v++) {
      sums.of[r][v][0] = sums.of[r][v][1] = (vector){0};
    }
  }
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
  OWN(store)(p, shape, factors, &sums, at.of[KR_C]);
}

SPECIALIZED void OWN(run_panel)(const kr_panel *restrict p, kr_tile_shape shape) {
  const OWN(factors) factors = {.alpha = {(real)p->alpha.re, (real)p->alpha.im},
                                .beta = {(real)p->beta.re, (real)p->beta.im},
                                .a_sign = p->conjugate[KR_A] ? -1 : 1,
                                .b_sign = p->conjugate[KR_B] ? -1 : 1,
                                .reads_c = !kr_equals(p->beta, 0)};
  kr_addresses member = p->first;
  for (int64_t m = p->members.extent; m > 0; m--, member = kr_step_along(member, &p->members, 1)) {
    kr_addresses top = member;
    for (int64_t j = p->across.extent; j > 0; j--, top = kr_step_along(top, &p->across, 1)) {
      kr_addresses tile = top;
      for (int64_t i = p->down.extent; i > 0; i--, tile = kr_step_along(tile, &p->down, 1)) {
        OWN(run_tile)(p, shape, &factors, tile);
      }
    }
  }
}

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

#define DEFINE(parts, rows, vectors, lanes)                                 \
  static void OWN(panel_##parts##rows##vectors##lanes)(const kr_panel *p) { \
    OWN(run_panel)(p, (kr_tile_shape){BYTES, parts, rows, vectors, lanes}); \
  }
#define LIST(parts, rows, vectors, lanes) \
  [(parts)-1][(rows)-1][(vectors)-1][lanes] = OWN(panel_##parts##rows##vectors##lanes),

SHAPES(DEFINE)

static kr_panel_fn OWN(find)(const kr_tile_shape *shape) {
  static const kr_panel_fn table[2][KR_TILE_ROWS][KR_TILE_VECTORS][2] = {SHAPES(LIST)};
  return table[shape->parts - 1][shape->rows - 1][shape->vectors - 1][shape->a_has_lanes];
}

#undef SHAPES
#undef vector
#undef BYTES
