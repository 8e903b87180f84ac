/* The matrix is cut into cells, each of which shows the largest magnitude in it. */
#include "cli/plot/plot.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "cli/plot/svg.h"
#include "cli/text.h"
#include "cli/vectors.h"

/* The frame's longer side has SIDE pixels, and a cell at least two. */
enum { SIDE = 600, LEAST_SIDE = 120, LEFT = 124, TOP = 124, MOST_BANDS = 8, KEY_HEIGHT = 32 };

typedef struct raster {
  FILE *svg;
  box frame;
  int64_t rows, cols; /* of cells */
  double *largest;
  int lowest, decades, bands; /* each colour spans `decades` powers of ten, from 10^lowest */
} raster;

static double side_for(int64_t length, int64_t other) {
  return length >= other ? SIDE : fmax(LEAST_SIDE, round(SIDE * (double)length / (double)other));
}

static void gather(raster *r, const kr_sparse *a) {
  for (int64_t row = 0; row < a->rows; row++) {
    double *cells = r->largest + row * r->rows / a->rows * r->cols;
    for (int64_t k = index_at(&a->row_index, row); k < index_at(&a->row_index, row + 1); k++) {
      double *cell = cells + index_at(&a->col_index, k) * r->cols / a->cols;
      *cell = fmax(*cell, fmin(cabs(element(&a->values, k)), DBL_MAX));
    }
  }
}

static int decade_of(double magnitude) {
  return (int)floor(log10(magnitude));
}

static void choose_bands(raster *r) {
  double least = INFINITY;
  double most = 0;
  for (int64_t k = 0; k < r->rows * r->cols; k++) {
    least = r->largest[k] > 0 ? fmin(least, r->largest[k]) : least;
    most = fmax(most, r->largest[k]);
  }
  if (most > 0) {
    r->lowest = decade_of(least);
    r->decades = 1 + (decade_of(most) - r->lowest) / MOST_BANDS;
    r->bands = 1 + (decade_of(most) - r->lowest) / r->decades;
  }
}

static bool is_in_band(const raster *r, int64_t row, int64_t col, int band) {
  const double magnitude = col < r->cols ? r->largest[row * r->cols + col] : 0;
  return magnitude > 0 && (decade_of(magnitude) - r->lowest) / r->decades == band;
}

static colour colour_of(const raster *r, int band) {
  return shade((band + 1.0) / r->bands);
}

/* Neighbours in a row are joined into one stroke. */
static void draw_band(const raster *r, int band) {
  fprintf(r->svg, "<path stroke=\"%s\" d=\"", colour_of(r, band).s);
  for (int64_t row = 0; row < r->rows; row++) {
    for (int64_t col = 0; col < r->cols; col++) {
      const int64_t first = col;
      while (is_in_band(r, row, col, band)) {
        col++;
      }
      if (col > first) {
        fprintf(r->svg, "M%d %d.5h%d", (int)first, (int)row, (int)(col - first));
      }
    }
  }
  fputs("\"/>\n", r->svg);
}

static void draw_cells(const raster *r) {
  fprintf(r->svg,
          "<g transform=\"translate(%d %d) scale(%g %g)\" shape-rendering=\"crispEdges\">\n", LEFT,
          TOP, r->frame.width / (double)r->cols, r->frame.height / (double)r->rows);
  for (int band = 0; band < r->bands; band++) {
    draw_band(r, band);
  }
  fputs("</g>\n", r->svg);
}

/* Rows and columns count from 1, as in the file. */
static void draw_ticks(const raster *r, int64_t length, bool of_rows) {
  const double side = of_rows ? r->frame.height : r->frame.width;
  const int64_t spacing = tick_spacing(length, (int)(side / (of_rows ? 60 : 100)));
  for (int64_t k = 0; k <= length; k += spacing) {
    const int64_t index = k > 0 ? k : 1;
    if (k == 0 && (spacing == 1 || length == 0)) {
      continue;
    }
    const double along = side * ((double)index - 0.5) / (double)length;
    const point at = of_rows ? (point){LEFT, TOP + along} : (point){LEFT + along, TOP};
    fprintf(r->svg, "<path d=\"M%.1f %.1f%c-6\" stroke=\"#333\"/>\n", at.x, at.y,
            of_rows ? 'h' : 'v');
    svg_words(r->svg, of_rows ? (point){at.x - 10, at.y + 6} : (point){at.x, at.y - 12},
              of_rows ? AT_END : AT_MIDDLE, "%s", grouped(index).s);
  }
}

static void draw_legend(const raster *r, bool cells_are_entries) {
  const double x = LEFT + r->frame.width + 28;
  svg_words(r->svg, (point){x, TOP + 12}, MUTED, cells_are_entries ? "magnitude" : "largest entry");
  for (int k = 0; k <= r->bands; k++) {
    const double y = TOP + 36 + KEY_HEIGHT * k;
    svg_power_of_ten(r->svg, (point){x + 32, y + 6}, AT_START,
                     r->lowest + (r->bands - k) * r->decades);
    if (k < r->bands) {
      fprintf(r->svg, "<rect x=\"%g\" y=\"%g\" width=\"22\" height=\"%d\" fill=\"%s\"/>\n", x, y,
              KEY_HEIGHT, colour_of(r, r->bands - 1 - k).s);
    }
  }
}

static void draw(const raster *r, const kr_sparse *a, const char *symmetry, const char *source) {
  char findings[160];
  snprintf(findings, sizeof findings, "%s × %s, %s nonzeros, %s %s", grouped(a->rows).s,
           grouped(a->cols).s, grouped(a->values.shape[0]).s,
           is_complex(a->values.dtype) ? "complex" : "real", symmetry);
  const double height = fmax(r->frame.height, 36 + KEY_HEIGHT * r->bands);
  svg_begin(r->svg, (point){LEFT + SIDE + 160, TOP + height + 32}, source, findings);
  fprintf(r->svg,
          "<rect x=\"%d\" y=\"%d\" width=\"%g\" height=\"%g\" fill=\"none\" stroke=\"#333\"/>\n",
          LEFT, TOP, r->frame.width, r->frame.height);
  draw_ticks(r, a->rows, true);
  draw_ticks(r, a->cols, false);
  if (r->bands > 0) {
    draw_cells(r);
    draw_legend(r, r->rows == a->rows && r->cols == a->cols);
  }
  fputs("</svg>\n", r->svg);
}

kr_status plot_pattern(const kr_sparse *a, const char *symmetry, const char *source,
                       const char *path) {
  raster r = {.frame = {LEFT, TOP, side_for(a->cols, a->rows), side_for(a->rows, a->cols)}};
  r.rows = (int64_t)fmin((double)a->rows, r.frame.height / 2);
  r.cols = (int64_t)fmin((double)a->cols, r.frame.width / 2);
  r.largest = calloc((size_t)(r.rows * r.cols + 1), sizeof *r.largest);
  if (!r.largest) {
    return FAIL(KR_OUT_OF_MEMORY, "out of memory for %s", path);
  }
  gather(&r, a);
  choose_bands(&r);

  buffered_file picture;
  const kr_status status = buffered_file_open(&picture, path);
  if (status == KR_OK) {
    r.svg = picture.stream;
    draw(&r, a, symmetry, source);
  }
  free(r.largest);
  return status ? status : buffered_file_save(&picture);
}
