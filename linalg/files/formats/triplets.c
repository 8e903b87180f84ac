/* Lines of indices and values. Each window of text is cut into pieces that threads parse in
   parallel. A piece that fails is parsed again serially, with true line numbers, so the first error
   is the one that a single thread would report.

   Over MPI the ranks take the pieces in turn, and share only their counts. */
#include <inttypes.h>
#include <stdlib.h>

#include "linalg/array/shape.h"
#include "linalg/distributed/alltoallv.h"
#include "linalg/files/formats/triplets.h"
#include "linalg/files/text/fields.h"

enum {
  PIECES = 32,
  PIECE_BYTES = 1 << 18, /* with its entries, it stays in a core's cache */
};

/* Maps entries to line numbers: from `entry` on, consecutive entries are on consecutive lines. */
typedef struct line_mark {
  int64_t entry, line;
} line_mark;

/* The result of parsing one piece, or the whole file so far. */
typedef struct line_range {
  const char *begin, *end;
  int64_t lines;
  int64_t listed;   /* entries, with the zeros of an array */
  int64_t row, col; /* of the next, in an array */
  kr_entries entries;
  kr_commas commas;
  kr_list line_marks; /* only with a symmetry, for a message about the triangles */
  kr_status status;
  bool is_piece, is_own; /* this rank parses it */
  int64_t first;         /* the index of its first entry among the whole file's */
} line_range;

typedef struct reader {
  kr_listing header;
  const char *name;
  const kr_file *file;
  bool tracks_positions; /* an array's elements become entries, so each needs its position */
  bool shares_lines;     /* a single row or column may have several values on a line */
  int64_t pieces_before;
  line_range whole, pieces[PIECES];
} reader;

static kr_status read_index(const reader *r, kr_fields *line, const char *what, int64_t extent,
                            int64_t *out) {
  KR_TRY(kr_take_count(line, what, out));
  KR_EXPECT(line->location, *out >= r->header.base,
            "%s is 0; this format counts from 1 (pass --zero-based if this file counts from 0)",
            what);
  KR_EXPECT(line->location, *out < extent + r->header.base,
            "%s is %" PRId64 ", past the end of a %" PRId64 "x%" PRId64 " matrix", what, *out,
            r->file->rows, r->file->cols);
  *out -= r->header.base;
  return KR_OK;
}

static kr_status note_line(line_range *s, int64_t entry, int64_t line) {
  const line_mark *all = s->line_marks.items;
  const int64_t last = s->line_marks.count - 1;
  const bool follows = last >= 0 && line - entry == all[last].line - all[last].entry;
  return follows ? KR_OK
                 : kr_list_append(&s->line_marks, &(line_mark){entry, line}, 1, sizeof *all);
}

static int64_t line_of(const line_range *s, int64_t entry) {
  const line_mark *at = (const line_mark *)s->line_marks.items + s->line_marks.count - 1;
  while (at->entry > entry) {
    at--;
  }
  return at->line + entry - at->entry;
}

/* In an array, which with a symmetry has only its lower triangle. */
static int64_t first_row_of(const kr_listing *header, int64_t col) {
  return header->mirror == KR_MIRROR_NONE ? 0 : col + (header->mirror == KR_MIRROR_NEGATIVE);
}

static kr_status read_entry(const reader *r, line_range *s, kr_fields *line) {
  const kr_listing *h = &r->header;
  const kr_dtype dtype = s->entries.dtype;
  KR_EXPECT(line->location, s->listed++ < h->entries,
            "too many entries: the header promises %" PRId64, h->entries);
  int64_t row = s->row;
  int64_t col = s->col;
  kr_complex value = {1, 0};
  KR_TRY(h->indices > 0 ? read_index(r, line, "the row index", r->file->rows, &row) : KR_OK);
  KR_TRY(h->indices > 1 ? read_index(r, line, "the column index", r->file->cols, &col) : KR_OK);
  KR_TRY(h->parts > 0 ? kr_take_real(line, "the value", dtype, &value.re) : KR_OK);
  KR_TRY(h->parts > 1 ? kr_take_real(line, "the imaginary part", dtype, &value.im) : KR_OK);

  if (h->mirror != KR_MIRROR_NONE && row == col) {
    KR_TRY(kr_check_diagonal(line->location, h->mirror, dtype, value));
  }
  if (r->tracks_positions && ++s->row == r->file->rows) {
    s->row = first_row_of(h, ++s->col);
  }
  if ((r->tracks_positions && !kr_is_entry(value)) ||
      !(s->is_piece || kr_file_keeps(r->file, row, col))) {
    return KR_OK;
  }
  if (h->mirror != KR_MIRROR_NONE && h->indices > 0) {
    KR_TRY(note_line(s, s->entries.count, s->lines));
  }
  return kr_entries_add(&s->entries, row, col, value);
}

__attribute__((flatten)) static kr_status read_lines(const reader *r, line_range *s) {
  for (const char *c = s->begin; c < s->end; c = kr_line_after(c)) {
    kr_fields line = {c, c, {r->name, ++s->lines}, &s->commas};
    if (!kr_is_digit(*c) && !kr_has_field(c)) {
      continue;
    }
    do {
      KR_TRY(read_entry(r, s, &line));
    } while (r->shares_lines && kr_has_field(line.rest));
    KR_TRY(kr_ends_line(*line.rest) ? KR_OK : kr_take_end(&line, "the entry"));
    c = line.rest;
  }
  return KR_OK;
}

static void read_pieces(void *arguments, int64_t begin, int64_t end) {
  reader *r = arguments;
  for (int64_t k = begin; k < end; k++) {
    line_range own = r->pieces[k]; /* a copy avoids false sharing */
    own.status = own.is_own ? read_lines(r, &own) : KR_OK;
    r->pieces[k] = own;
  }
}

static void cut_pieces(reader *r, const char *begin, const char *end) {
  const kr_entries *like = &r->whole.entries;
  for (int k = 0; k < PIECES; k++) {
    line_range *piece = &r->pieces[k];
    piece->begin = begin;
    piece->end = begin =
        begin < end ? kr_line_after(begin + (end - begin - 1) / (PIECES - k)) : end;
    piece->lines = piece->listed = piece->entries.count = piece->line_marks.count = 0;
    piece->row = piece->col = 0;
    piece->is_piece = true;
    piece->is_own = r->pieces_before++ % r->file->ranks == r->file->rank;
    piece->entries.dtype = like->dtype;
    piece->entries.has_indices = like->has_indices;
    piece->commas = (kr_commas){.mark = r->whole.commas.mark, .fields = r->whole.commas.fields};
  }
}

static kr_status share_counts(reader *r) {
  struct {
    double fails, lines, listed, has_points, has_sure_comma, doubtful_line, doubtful_point;
  } sums[PIECES];
  for (int k = 0; k < PIECES; k++) {
    const line_range *p = &r->pieces[k];
    const kr_commas *c = &p->commas;
    sums[k] = (__typeof__(*sums)){
        p->status != KR_OK, (double)p->lines,         (double)p->listed,        c->has_points,
        c->has_sure_comma,  (double)c->doubtful_line, (double)c->doubtful_point};
  }
  KR_TRY(kr_allreduce_sum(r->file->context, sums, sizeof sums));
  for (int k = 0; k < PIECES; k++) {
    line_range *p = &r->pieces[k];
    p->status = sums[k].fails > 0 ? KR_INVALID_FILE : KR_OK;
    p->lines = (int64_t)sums[k].lines;
    p->listed = (int64_t)sums[k].listed;
    p->commas = (kr_commas){.has_points = sums[k].has_points > 0,
                            .has_sure_comma = sums[k].has_sure_comma > 0,
                            .doubtful_line = (int64_t)sums[k].doubtful_line,
                            .doubtful_point = (int64_t)sums[k].doubtful_point};
  }
  return KR_OK;
}

/* A piece of an array counts its positions from its own first element. */
static void place_elements(reader *r, const line_range *piece) {
  const int64_t rows = r->file->rows;
  const kr_entries *e = &piece->entries;
  for (int64_t k = 0; k < e->count; k++) {
    const int64_t position = r->whole.listed + e->cols[k] * rows + e->rows[k];
    e->rows[k] = (int32_t)(position % rows);
    e->cols[k] = (int32_t)(position / rows);
  }
  r->whole.row = (r->whole.listed + piece->listed) % kr_max(rows, 1);
  r->whole.col = (r->whole.listed + piece->listed) / kr_max(rows, 1);
}

static kr_status read_serially(reader *r, const char *begin, const char *end) {
  r->whole.begin = begin;
  r->whole.end = end;
  return read_lines(r, &r->whole);
}

/* Appends a piece's counts to the whole, and reserves space for copy_pieces to put its entries. */
static kr_status join(reader *r, line_range *piece) {
  line_range *whole = &r->whole;
  if (piece->status != KR_OK || whole->listed + piece->listed > r->header.entries) {
    piece->entries.count = 0;
    return read_serially(r, piece->begin, piece->end);
  }
  const line_mark *marks = piece->line_marks.items;
  for (int64_t k = 0; k < piece->line_marks.count; k++) {
    KR_TRY(note_line(whole, whole->entries.count + marks[k].entry, whole->lines + marks[k].line));
  }
  if (r->tracks_positions) {
    place_elements(r, piece);
  }
  kr_commas_merge(&whole->commas, &piece->commas, whole->lines);
  whole->lines += piece->lines;
  whole->listed += piece->listed;
  KR_TRY(kr_entries_grow(&whole->entries, piece->entries.count));
  piece->first = whole->entries.count;
  whole->entries.count += piece->entries.count;
  return KR_OK;
}

static void copy_pieces(void *arguments, int64_t begin, int64_t end) {
  const reader *r = arguments;
  for (int64_t k = begin; k < end; k++) {
    kr_entries_overwrite(&r->whole.entries, r->pieces[k].first, &r->pieces[k].entries);
  }
}

/* A triangle of an array is read serially, since its positions follow no simple rule. */
static kr_status read_window(reader *r, const kr_context *thread_context, const char *begin,
                             const char *end) {
  const int64_t bytes = end - begin;
  if (bytes <= PIECE_BYTES || (r->tracks_positions && r->header.mirror != KR_MIRROR_NONE)) {
    return read_serially(r, begin, end);
  }
  cut_pieces(r, begin, end);
  kr_host_parallel_for(thread_context, PIECES, bytes, read_pieces, r);
  KR_TRY(share_counts(r));
  for (int k = 0; k < PIECES; k++) {
    KR_TRY(join(r, &r->pieces[k]));
  }
  kr_host_parallel_for(thread_context, PIECES, bytes, copy_pieces, r);
  return KR_OK;
}

/* Where more follows the entries, each has a line of its own. */
static const char *end_of_entries(const reader *r, const kr_lines *lines) {
  const char *c = r->header.has_more ? lines->next : lines->end;
  for (int64_t left = r->header.entries - r->whole.listed; left > 0 && c < lines->end;
       c = kr_line_after(c)) {
    left -= kr_has_field(c);
  }
  return c;
}

static kr_status read_windows(reader *r, bool is_counted, const kr_context *thread_context,
                              kr_lines *lines) {
  const int64_t numbers_before = lines->numbers;
  KR_TRY(kr_lines_fill(lines));
  for (const char *end = NULL; (end = end_of_entries(r, lines)) > lines->next;) {
    KR_TRY(read_window(r, thread_context, lines->next, end));
    lines->next = end;
    lines->location.line = r->whole.lines;
    lines->numbers = numbers_before + r->whole.listed * r->whole.commas.fields;
    lines->window = lines->stream->has_ended ? lines->window : (size_t)PIECES * PIECE_BYTES;
    KR_TRY(kr_lines_fill(lines));
  }
  KR_EXPECT(lines->location, r->whole.listed == r->header.entries || !is_counted,
            "too few entries: the file ends after %" PRId64 " of %" PRId64, r->whole.listed,
            r->header.entries);
  return kr_commas_conclude(&r->whole.commas, r->name);
}

typedef struct located_entry {
  kr_triple entry;
  int64_t line;
} located_entry;

static void pack_for_keepers(const void *self, kr_rank_buffers *buffers) {
  const reader *r = self;
  const kr_entries *e = &r->file->entries;
  const line_mark *mark = r->whole.line_marks.items;
  const line_mark *end = mark + r->whole.line_marks.count;
  for (int64_t k = 0; k < e->count; k++) {
    mark += mark + 1 < end && mark[1].entry == k;
    const located_entry item = {{e->rows[k], e->cols[k], kr_load(e->values, e->dtype, k)},
                                mark->line + k - mark->entry};
    kr_rank_buffers_add(buffers, kr_keeper_of(r->file, e->rows[k], e->cols[k]), &item);
  }
}

/* Two triangles can be compared only where (i, j) and (j, i) are on one rank. */
static kr_status send_to_keepers(reader *r, kr_file *file) {
  kr_budget budget = {.context = file->context};
  KR_SCOPED_ARENA(scratch, &budget);
  kr_rank_buffers received;
  KR_TRY(kr_alltoallv(&scratch, file->context,
                      (kr_packer){sizeof(located_entry), pack_for_keepers, r}, NULL, &received));
  file->entries.count = r->whole.line_marks.count = 0;
  const located_entry *all = received.items;
  for (const located_entry *item = all; item < all + received.starts[file->ranks]; item++) {
    KR_TRY(note_line(&r->whole, file->entries.count, item->line));
    KR_TRY(kr_entries_add(&file->entries, item->entry.row, item->entry.col, item->entry.value));
  }
  return KR_OK;
}

static kr_status reconcile_triangles(reader *r, kr_file *file) {
  kr_conflict conflict;
  bool has_both = false;
  KR_TRY(file->ranks > 1 && r->header.mirror != KR_MIRROR_NONE
             ? kr_has_both_triangles(file, &has_both)
             : KR_OK);
  KR_TRY(has_both ? send_to_keepers(r, file) : KR_OK);
  KR_TRY(kr_reconcile_triangles(file, r->header.mirror, &conflict));
  if (conflict.entry < 0) {
    return KR_OK;
  }
  const char *rule =
      "a file with a symmetry holds one triangle, and one that has none is 'general'";
  const kr_location location = {r->name, line_of(&r->whole, conflict.entry)};
  KR_EXPECT(location, conflict.other < 0,
            "this entry and that of line %" PRId64 " are across the diagonal, and disagree; %s",
            line_of(&r->whole, conflict.other), rule);
  return KR_FAIL_AT(
      location, "the triangles disagree: other entries are given in both, but this one is not; %s",
      rule);
}

kr_status kr_read_triplets(kr_lines *lines, const kr_read_settings *settings,
                           const kr_listing *listing, kr_file *file) {
  kr_entries *entries = file->has_entries ? &file->entries : &file->elements;
  reader r = {
      .header = *listing,
      .name = lines->location.name,
      .file = file,
      .tracks_positions = listing->indices == 0 && file->has_entries,
      .shares_lines =
          listing->indices == 0 && !listing->has_more && (file->rows == 1 || file->cols == 1),
      .whole = {.lines = lines->location.line,
                .row = listing->indices == 0 ? first_row_of(listing, 0) : 0,
                .entries = *entries,
                .commas = {.mark = (kr_decimal_mark)settings->decimal,
                           .fields = listing->indices + listing->parts}},
  };
  r.header.entries = listing->entries == KR_UNCOUNTED ? KR_MAX_INDEX : listing->entries;
  kr_status status =
      read_windows(&r, listing->entries != KR_UNCOUNTED, settings->thread_context, lines);
  *entries = r.whole.entries;
  for (int k = 0; k < PIECES; k++) {
    kr_entries_destroy(&r.pieces[k].entries);
    free(r.pieces[k].line_marks.items);
  }
  status = status ? status : reconcile_triangles(&r, file);
  free(r.whole.line_marks.items);
  return status;
}

kr_status kr_fit_sizes(kr_file *file) {
  int32_t last[2] = {-1, -1};
  for (int64_t k = 0; k < file->entries.count; k++) {
    last[0] = (int32_t)kr_max(last[0], file->entries.rows[k]);
    last[1] = (int32_t)kr_max(last[1], file->entries.cols[k]);
  }
  double sizes[] = {last[0] + 1, last[1] + 1};
  KR_TRY(kr_allreduce_max(file->context, sizes, 2));
  file->rows = (int64_t)sizes[0];
  file->cols = (int64_t)sizes[1];
  return KR_OK;
}
