#include "cli/plot/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/svg.h"
#include "cli/text.h"

static const point page = {960, 540}; /* a slide's shape */
static const box frame = {104, 100, 620, 364};

/* Okabe and Ito's colours, which are distinct to those who are colour-blind too. */
static const colour palette[] = {{"#0072b2"}, {"#d55e00"}, {"#009e73"},
                                 {"#cc79a7"}, {"#e69f00"}, {"#56b4e9"}};
enum { COLOURS = sizeof palette / sizeof *palette, MOST_KEYS = 9, KEY_HEIGHT = 30 };

#define TOLERANCE_PEN "stroke=\"#333\" stroke-width=\"1.5\" stroke-dasharray=\"7 5\""

typedef struct chart {
  FILE *svg;
  const summary *summary;
  int64_t last_iteration;
  int lowest, highest; /* powers of ten */
  int keys;            /* so far, in the legend */
} chart;

/* A residual of zero lies on the axis. */
static point position_of(const chart *c, int64_t iteration, double residual) {
  const double down = (c->highest - log10(residual)) / (c->highest - c->lowest);
  return (point){frame.left + frame.width * (double)iteration / (double)c->last_iteration,
                 frame.top + frame.height * fmin(down, 1)};
}

static void widen(chart *c, double residual) {
  if (residual > 0 && isfinite(residual)) {
    c->lowest = (int)fmin(c->lowest, floor(log10(residual)));
    c->highest = (int)fmax(c->highest, ceil(log10(residual) - 1e-6));
  }
}

/* In least squares the tolerance applies to A^H r, not to the plotted residual. */
static bool shows_tolerance(const history *h, const summary *s) {
  return h->tolerance > 0 && isfinite(h->tolerance) && isnan(s->report.normal_residual);
}

static void choose_ranges(chart *c, const history *h) {
  c->last_iteration = c->summary->report.iterations > 0 ? c->summary->report.iterations : 1;
  c->lowest = -1;
  for (size_t k = 0; k < h->count; k++) {
    widen(c, h->steps[k].residual);
  }
  for (int64_t k = 0; k < c->summary->report.columns; k++) {
    widen(c, report_on(c->summary, k).residual);
  }
  widen(c, shows_tolerance(h, c->summary) ? h->tolerance / 2 : 1);
}

static void draw_axes(const chart *c) {
  const double bottom = frame.top + frame.height;
  const int decades = (int)tick_spacing(c->highest - c->lowest, 10);
  for (int power = c->highest / decades * decades; power >= c->lowest; power -= decades) {
    const double y = frame.top + frame.height * (c->highest - power) / (c->highest - c->lowest);
    fprintf(c->svg, "<path d=\"M%g %.1fh%g\" stroke=\"#e2e2e2\"/>\n", frame.left, y, frame.width);
    svg_power_of_ten(c->svg, (point){frame.left - 10, y + 6}, AT_END, power);
  }
  const int64_t spacing = tick_spacing(c->last_iteration, 7);
  for (int64_t k = 0; k <= c->last_iteration; k += spacing) {
    const double x = position_of(c, k, 1).x;
    fprintf(c->svg, "<path d=\"M%.1f %gv6\" stroke=\"#333\"/>\n", x, bottom);
    svg_words(c->svg, (point){x, bottom + 26}, AT_MIDDLE, "%s", grouped(k).s);
  }
  fprintf(c->svg, "<path d=\"M%g %gV%gh%g\" fill=\"none\" stroke=\"#333\"/>\n", frame.left,
          frame.top, bottom, frame.width);
  svg_words(c->svg, (point){frame.left + frame.width / 2, bottom + 56}, AT_MIDDLE, "iteration");
  svg_words(c->svg, (point){-frame.top - frame.height / 2, 36},
            AT_MIDDLE " transform=\"rotate(-90)\"", "residual, relative to b");
}

/* Writes the legend's next line, and returns the position for its symbol. */
static point add_key(chart *c, const char *words) {
  const point at = {frame.left + frame.width + 36, frame.top + 10 + KEY_HEIGHT * c->keys++};
  svg_words(c->svg, (point){at.x + 22, at.y + 6}, AT_START " font-size=\"16\"", "%s", words);
  return at;
}

static void add_curve_key(chart *c, colour ink, const char *words) {
  const point at = add_key(c, words);
  fprintf(c->svg, "<path d=\"M%g %gh28\" stroke=\"%s\" stroke-width=\"4\"/>\n", at.x - 14, at.y,
          ink.s);
}

static void draw_mark(const chart *c, point at, const char *ink) {
  fprintf(c->svg,
          "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" fill=\"#fff\" stroke=\"%s\" "
          "stroke-width=\"2.5\"/>\n",
          at.x, at.y, ink);
}

static void draw_check(const chart *c, const kr_report *report, colour ink) {
  if (isfinite(report->residual)) {
    draw_mark(c, position_of(c, report->iterations, report->residual), ink.s);
  }
}

static void add_vertex(const chart *c, const step *s) {
  if (isfinite(s->residual)) {
    const point at = position_of(c, s->iteration, s->residual);
    fprintf(c->svg, "%.1f,%.1f ", at.x, at.y);
  }
}

/* Of the steps within one pixel only the highest and the lowest show, so the rest are left out. */
static void draw_curve(const chart *c, const step *begin, const step *end, colour ink) {
  const int64_t per_pixel = 1 + c->last_iteration / (int64_t)frame.width;
  fprintf(c->svg,
          "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-linejoin=\"round\" "
          "points=\"",
          ink.s, c->summary->report.columns > COLOURS ? 1.5 : 3);
  for (const step *s = begin; s < end;) {
    const step *low = s;
    const step *high = s;
    for (int64_t k = 0; k < per_pixel && s < end; k++, s++) {
      low = s->residual < low->residual ? s : low;
      high = s->residual > high->residual ? s : high;
    }
    add_vertex(c, low < high ? low : high);
    if (low != high) {
      add_vertex(c, low < high ? high : low);
    }
  }
  fputs("\"/>\n", c->svg);
}

typedef struct label {
  char s[80];
} label;

static label name_method(const char *method, const char *precond) {
  label out;
  snprintf(out.s, sizeof out.s, strcmp(precond, "none") == 0 ? "%s" : "%s + %s", method, precond);
  return out;
}

/* One system: each attempt has its colour. */
static void draw_attempts(chart *c, const history *h) {
  const summary *s = c->summary;
  size_t from = 0;
  int64_t iterations = 0;
  colour ink = palette[0];
  for (int64_t k = 0; k < s->report.attempts && h->count > 0; k++) {
    const kr_attempt attempt = attempt_at(s, k);
    iterations += attempt.iterations;
    size_t to = from;
    while (to + 1 < h->count && h->steps[to + 1].iteration <= iterations) {
      to++;
    }
    if (to > from) {
      ink = palette[c->keys % COLOURS];
      draw_curve(c, h->steps + from, h->steps + to + 1, ink);
      label key = name_method(attempt.method, attempt.precond.name);
      if (s->mixed) {
        append(key.s, sizeof key.s, ", %s", precision_of_attempt(&attempt));
      }
      add_curve_key(c, ink, key.s);
    }
    from = to;
  }
  draw_check(c, &s->report, ink);
}

static int by_column(const void *first, const void *second) {
  const step *a = first;
  const step *b = second;
  const int64_t gap = a->column != b->column ? a->column - b->column : a->iteration - b->iteration;
  return (gap > 0) - (gap < 0);
}

static label name_column(const summary *s, int64_t k) {
  label out;
  if (s->shifts) {
    snprintf(out.s, sizeof out.s, "shift %s", complex_number(s->shifts[k]).s);
  } else {
    snprintf(out.s, sizeof out.s, "column %s", grouped(k + 1).s);
  }
  return out;
}

/* Several systems: each has its colour, and the legend lists up to MOST_KEYS of them, evenly
   spaced. */
static void draw_columns(chart *c, history *h) {
  const int64_t columns = c->summary->report.columns;
  qsort(h->steps, h->count, sizeof *h->steps, by_column);
  size_t to = 0;
  for (int64_t k = 0; k < columns; k++) {
    const colour ink = columns <= COLOURS ? palette[k] : shade((double)k / (double)(columns - 1));
    const size_t from = to;
    while (to < h->count && h->steps[to].column == k) {
      to++;
    }
    const kr_report report = report_on(c->summary, k);
    draw_curve(c, h->steps + from, h->steps + to, ink);
    draw_check(c, &report, ink);
    if (k * (MOST_KEYS - 1) >= c->keys * (columns - 1)) {
      add_curve_key(c, ink, name_column(c->summary, k).s);
    }
  }
}

static void draw_heading(const chart *c, const char *source) {
  const kr_report *report = &c->summary->report;
  char outcome[64];
  snprintf(outcome, sizeof outcome, is_solved(report) ? "solved in" : "not solved (%s) after",
           kr_outcome_name(report->outcome));
  char findings[320];
  snprintf(findings, sizeof findings, "%s unknowns, %s: %s %s iteration%s, %s on %s",
           grouped(c->summary->matrix.cols).s, name_method(report->method, report->precond).s,
           outcome, grouped(report->iterations).s, report->iterations == 1 ? "" : "s",
           duration(report->setup_seconds + report->solve_seconds).s, c->summary->device);
  svg_begin(c->svg, page, source, findings);
}

kr_status plot_convergence(history *h, const summary *s, const char *source, const char *path) {
  buffered_file picture;
  TRY(buffered_file_open(&picture, path));
  chart c = {.svg = picture.stream, .summary = s};
  choose_ranges(&c, h);
  draw_heading(&c, source);
  draw_axes(&c);
  if (s->report.columns > 1 && h->count > 0) {
    draw_columns(&c, h);
  } else {
    draw_attempts(&c, h);
  }

  if (shows_tolerance(h, s)) {
    const point key = add_key(&c, "tolerance");
    fprintf(c.svg, "<path d=\"M%g %.1fh%gM%g %gh28\" " TOLERANCE_PEN "/>\n", frame.left,
            position_of(&c, 0, h->tolerance).y, frame.width, key.x - 14, key.y);
  }
  if (isfinite(s->report.residual)) {
    label checked;
    snprintf(checked.s, sizeof checked.s, "checked: %s%.1e", s->report.columns > 1 ? "≤ " : "",
             s->report.residual);
    draw_mark(&c, add_key(&c, checked.s), "#333");
  }
  fputs("</svg>\n", c.svg);
  return buffered_file_save(&picture);
}
