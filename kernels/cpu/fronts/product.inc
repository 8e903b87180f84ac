/* C -= A W^T for column-major matrices: by BLAS if it is large, and otherwise in register tiles. */

typedef struct product {
  int64_t rows, columns, depth;
  const scalar *a, *w;
  scalar *c;
  int64_t a_stride, w_stride, c_stride;
} product;

/* Twelve sums, three vectors of A and an element of W fill the 16 registers of AVX2. */
enum { TILE_PACKS = 3, TILE_ROWS = TILE_PACKS * PACK_SCALARS, TILE_COLUMNS = 4 / REALS };

/* The first `done` rows of the tile have been updated already, and stay as they are. */
SPECIALIZED void subtract_tile(const product *p, int64_t row, int64_t column, int packs,
                               int columns, int done) {
  pack sums[TILE_COLUMNS][REALS][TILE_PACKS] = {0};
  const scalar *a = p->a + row;
  const scalar *w = p->w + column;
  for (int64_t k = 0; k < p->depth; k++, a += p->a_stride, w += p->w_stride) {
    UNROLL for (int part = 0; part < REALS * columns; part++) {
      UNROLL for (int64_t v = 0; v < packs; v++) {
        sums[part / REALS][part % REALS][v] +=
            ((const real *)w)[part] * load((const real *)a + v * PACK_REALS);
      }
    }
  }
  UNROLL for (int j = 0; j < columns; j++) {
    real *c = (real *)(p->c + row + (column + j) * p->c_stride);
    UNROLL for (int64_t v = 0; v < packs; v++) {
      const pack sum = REALS == 2 ? sums[j][0][v] + times_i(sums[j][REALS - 1][v]) : sums[j][0][v];
      store(c + v * PACK_REALS,
            load(c + v * PACK_REALS) - (done > 0 ? keep_lanes(sum, ~0U << done, 0, REALS) : sum));
    }
  }
}

SPECIALIZED void subtract_rows(const product *p, int64_t row, int packs, int done) {
  int64_t column = 0;
  for (; column + TILE_COLUMNS <= p->columns; column += TILE_COLUMNS) {
    subtract_tile(p, row, column, packs, TILE_COLUMNS, done);
  }
  for (; column < p->columns; column++) {
    subtract_tile(p, row, column, packs, 1, done);
  }
}

static void subtract_few_rows(const product *p) {
  for (int64_t column = 0; column < p->columns; column++) {
    for (int64_t row = 0; row < p->rows; row++) {
      scalar sum = 0;
      for (int64_t k = 0; k < p->depth; k++) {
        sum += p->a[row + k * p->a_stride] * p->w[column + k * p->w_stride];
      }
      p->c[row + column * p->c_stride] -= sum;
    }
  }
}

/* The last vector overlaps the one before it, which spares masked loads. */
static void subtract_in_tiles(const product *p) {
  if (p->rows < PACK_SCALARS) {
    subtract_few_rows(p);
    return;
  }
  int64_t row = 0;
  for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS) {
    subtract_rows(p, row, TILE_PACKS, 0);
  }
  if (row + 2L * PACK_SCALARS <= p->rows) {
    subtract_rows(p, row, 2, 0);
    row += 2L * PACK_SCALARS;
  }
  for (; row < p->rows; row += PACK_SCALARS) {
    const int64_t done = kr_max(0, row + PACK_SCALARS - p->rows);
    subtract_rows(p, row - done, 1, (int)done);
  }
}

/* BLAS packs its operands, which pays only if each is then used many times. */
static void subtract_product(const product *p, bool may_use_blas) {
  const int64_t least_size = 32;
  if (may_use_blas && p->rows >= 2 * least_size && p->columns >= least_size &&
      p->depth >= least_size) {
    const kr_dtype precision = sizeof(real) == sizeof(float) ? KR_F32 : KR_F64;
    kr_blas_subtract_product(REALS == 2 ? kr_complex_type(precision) : precision,
                             (const int[]){(int)p->rows, (int)p->columns, (int)p->depth}, p->a,
                             (int)p->a_stride, p->w, (int)p->w_stride, p->c, (int)p->c_stride);
  } else {
    subtract_in_tiles(p);
  }
}
