/* SVG pages, text, ticks and colours. Lengths are in pixels, from the top left. */
#ifndef KRAIT_CLI_PLOT_SVG_H
#define KRAIT_CLI_PLOT_SVG_H

#include "cli/buffered_file.h"

typedef struct point {
  double x, y;
} point;

typedef struct box {
  double left, top, width, height;
} box;

/* Attributes of text. */
#define AT_START ""
#define AT_MIDDLE " text-anchor=\"middle\""
#define AT_END " text-anchor=\"end\""
#define MUTED " fill=\"#555\""

/* The title is the name of the file `source`, and `findings` go under it. */
void svg_begin(FILE *svg, point size, const char *source, const char *findings);

/* Writes a <text> element, and escapes markup and unprintable bytes. */
void svg_words(FILE *svg, point at, const char *attributes, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

void svg_power_of_ten(FILE *svg, point at, const char *attributes, int exponent);

/* The least of 1, 2, 5, 10, 20, ... that cuts `span` into at most `parts`. */
int64_t tick_spacing(int64_t span, int parts);

typedef struct colour {
  char s[8];
} colour;

/* From yellow at 0 to dark blue at 1, so that it also reads in grey. */
colour shade(double fraction);

#endif
