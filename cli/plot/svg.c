#include "cli/plot/svg.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/text.h"

enum { MARGIN = 32, LONGEST_TITLE = 48 };

void svg_begin(FILE *svg, point size, const char *source, const char *findings) {
  fprintf(svg,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
          "viewBox=\"0 0 %g %g\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"18\">\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
          size.x, size.y, size.x, size.y);

  const char *slash = strrchr(source, '/');
  const char *name = strcmp(source, "-") == 0 ? "standard input" : slash ? slash + 1 : source;
  int length = 0;
  for (int k = 0; k < LONGEST_TITLE && name[length]; k++) {
    const int bytes = printable_length(name + length);
    length += bytes > 0 ? bytes : 1;
  }
  svg_words(svg, (point){MARGIN, 44}, " font-size=\"26\" font-weight=\"bold\"", "%.*s%s", length,
            name, name[length] ? "…" : "");
  svg_words(svg, (point){MARGIN, 72}, MUTED, "%s", findings);
}

static void open_words(FILE *svg, point at, const char *attributes) {
  fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\"%s>", at.x, at.y, attributes);
}

void svg_words(FILE *svg, point at, const char *attributes, const char *format, ...) {
  char words[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(words, sizeof words, format, arguments);
  va_end(arguments);

  open_words(svg, at, attributes);
  for (const char *c = words; *c;) {
    const int length = strchr("<>&", *c) ? 0 : printable_length(c);
    if (length > 0) {
      fprintf(svg, "%.*s", length, c);
    } else {
      fprintf(svg, strchr("<>&", *c) ? "&#%d;" : "\\x%02x", (unsigned char)*c);
    }
    c += length > 0 ? length : 1;
  }
  fputs("</text>\n", svg);
}

void svg_power_of_ten(FILE *svg, point at, const char *attributes, int exponent) {
  open_words(svg, at, attributes);
  fprintf(svg, exponent == 0 ? "1" : "10<tspan dy=\"-8\" font-size=\"13\">%s%d</tspan>",
          exponent < 0 ? "−" : "", abs(exponent));
  fputs("</text>\n", svg);
}

int64_t tick_spacing(int64_t span, int parts) {
  static const int leading[] = {1, 2, 5};
  for (int64_t power = 1;; power *= 10) {
    for (int k = 0; k < 3; k++) {
      if (leading[k] * power * parts >= span) {
        return leading[k] * power;
      }
    }
  }
}

colour shade(double fraction) {
  enum { STOPS = 4 };
  static const double stops[STOPS][3] = {
      {232, 190, 40}, {70, 175, 115}, {35, 115, 160}, {40, 25, 100}};
  const int below = (int)fmin(fraction * (STOPS - 1), STOPS - 2);
  const double above = fraction * (STOPS - 1) - below;
  unsigned char rgb[3];
  for (int k = 0; k < 3; k++) {
    rgb[k] = (unsigned char)lround((1 - above) * stops[below][k] + above * stops[below + 1][k]);
  }
  colour out;
  snprintf(out.s, sizeof out.s, "#%02x%02x%02x", rgb[0], rgb[1], rgb[2]);
  return out;
}
