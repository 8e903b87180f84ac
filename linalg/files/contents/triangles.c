#include "linalg/files/contents/triangles.h"

#include <stdlib.h>

kr_status kr_check_diagonal(kr_location location, kr_mirror mirror, kr_dtype dtype,
                            kr_complex value) {
  KR_EXPECT(location, mirror != KR_MIRROR_NEGATIVE || kr_abs(value) == 0,
            "a skew-symmetric matrix has a zero diagonal, but this entry is not zero");
  KR_EXPECT(location,
            mirror != KR_MIRROR_CONJUGATE || fabs(value.im) <= kr_epsilon(dtype) * fabs(value.re),
            "a Hermitian matrix has a real diagonal, but this entry has an imaginary part");
  return KR_OK;
}

static kr_complex mirrored(kr_complex z, kr_mirror mirror) {
  return (kr_complex){mirror == KR_MIRROR_NEGATIVE ? -z.re : z.re,
                      mirror == KR_MIRROR_SAME ? z.im : -z.im};
}

static bool is_above(const kr_entries *e, int64_t k) {
  return e->rows[k] < e->cols[k];
}

kr_status kr_has_both_triangles(const kr_file *file, bool *out) {
  const kr_entries *e = &file->entries;
  bool below = false;
  bool above = false;
  for (int64_t k = 0; k < e->count; k++) {
    below |= e->rows[k] > e->cols[k];
    above |= is_above(e, k);
  }
  KR_TRY(kr_allreduce_or(file->context, &below));
  KR_TRY(kr_allreduce_or(file->context, &above));
  *out = below && above;
  return KR_OK;
}

/* An entry off the diagonal, by its position in the lower triangle. */
typedef struct key {
  int64_t position, entry;
} key;

static int compare_keys(const void *first, const void *second) {
  const key *a = first;
  const key *b = second;
  const int64_t difference =
      a->position != b->position ? a->position - b->position : a->entry - b->entry;
  return (difference > 0) - (difference < 0);
}

/* All the entries at one position and at its mirror image. */
typedef struct pair {
  int64_t last[2]; /* below and above, or -1 */
  kr_complex difference;
  double size;
} pair;

static const key *gather(const kr_entries *e, kr_mirror mirror, const key *first, const key *end,
                         pair *out) {
  *out = (pair){.last = {-1, -1}};
  const key *k = first;
  for (; k < end && k->position == first->position; k++) {
    const bool above = is_above(e, k->entry);
    const kr_complex given = kr_load(e->values, e->dtype, k->entry);
    const kr_complex value = above ? mirrored(given, mirror) : given;
    out->difference.re += above ? -value.re : value.re;
    out->difference.im += above ? -value.im : value.im;
    out->size = fmax(out->size, kr_abs(value));
    out->last[above] = k->entry;
  }
  return k;
}

/* Whether any position is given in both triangles. `conflict` gets the first such pair that
   disagrees, and `lone` the first entry that is given in one triangle only. */
static bool find_repeats(const kr_entries *e, kr_mirror mirror, const key *keys, int64_t count,
                         kr_conflict *conflict, int64_t *lone) {
  const double roundings = 4; /* of duplicates, added in another order */
  bool repeats = false;
  for (const key *k = keys; k < keys + count && conflict->entry < 0;) {
    pair p;
    k = gather(e, mirror, k, keys + count, &p);
    const kr_conflict both = {kr_max(p.last[0], p.last[1]), kr_min(p.last[0], p.last[1]), true};
    repeats |= both.other >= 0;
    if (kr_abs(p.difference) > roundings * kr_epsilon(e->dtype) * p.size) {
      *conflict = both.other >= 0 ? both : *conflict;
      *lone = *lone < 0 ? both.entry : *lone;
    }
  }
  return repeats;
}

/* The two triangles must either repeat each other in full, or have no position in common. */
static kr_status compare_sides(const kr_file *file, kr_mirror mirror, bool *repeats,
                               kr_conflict *conflict) {
  const kr_entries *e = &file->entries;
  int64_t lone = -1;
  key *keys = NULL;
  KR_TRY(kr_host_allocate(e->count, sizeof *keys, (void **)&keys));
  int64_t count = 0;
  for (int64_t k = 0; k < e->count; k++) {
    if (e->rows[k] != e->cols[k]) {
      keys[count++] =
          (key){kr_max(e->rows[k], e->cols[k]) << 31 | kr_min(e->rows[k], e->cols[k]), k};
    }
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  *repeats = find_repeats(e, mirror, keys, count, conflict, &lone);
  free(keys);
  KR_TRY(kr_allreduce_or(file->context, repeats));
  conflict->entry = conflict->entry < 0 && *repeats ? lone : conflict->entry;
  conflict->exists = conflict->entry >= 0;
  return kr_allreduce_or(file->context, &conflict->exists);
}

static kr_status add_mirror_image(kr_entries *e, int64_t k, kr_mirror mirror) {
  return kr_entries_add(e, e->cols[k], e->rows[k],
                        mirrored(kr_load(e->values, e->dtype, k), mirror));
}

/* Works in place, since the write index never passes the read index. */
static kr_status keep_lower(kr_entries *e, kr_mirror mirror, bool repeats) {
  const int64_t count = e->count;
  e->count = 0;
  for (int64_t k = 0; k < count; k++) {
    if (!is_above(e, k)) {
      KR_TRY(kr_entries_add(e, e->rows[k], e->cols[k], kr_load(e->values, e->dtype, k)));
    } else if (!repeats) {
      KR_TRY(add_mirror_image(e, k, mirror));
    }
  }
  return KR_OK;
}

kr_status kr_reconcile_triangles(kr_file *file, kr_mirror mirror, kr_conflict *conflict) {
  kr_entries *e = &file->entries;
  *conflict = (kr_conflict){-1, -1, false};
  bool has_both = false;
  KR_TRY(mirror != KR_MIRROR_NONE ? kr_has_both_triangles(file, &has_both) : KR_OK);
  if (has_both) {
    bool repeats = false;
    KR_TRY(compare_sides(file, mirror, &repeats, conflict));
    if (conflict->exists) {
      return KR_OK;
    }
    KR_TRY(keep_lower(e, mirror, repeats));
    KR_TRY(kr_file_warn(file, repeats
                                  ? "it has a symmetry, but holds both triangles; they agree, "
                                    "so each entry is taken once"
                                  : "it has a symmetry, but holds parts of both triangles; each "
                                    "entry is also taken across the diagonal"));
  }

  for (int64_t k = 0, count = e->count; mirror == KR_MIRROR_NEGATIVE && k < count; k++) {
    KR_TRY(e->rows[k] != e->cols[k] ? add_mirror_image(e, k, mirror) : KR_OK);
  }
  if (mirror == KR_MIRROR_SAME || mirror == KR_MIRROR_CONJUGATE) {
    const bool is_hermitian = mirror == KR_MIRROR_CONJUGATE && kr_is_complex(file->dtype);
    file->symmetry = is_hermitian ? KR_HERMITIAN : KR_SYMMETRIC;
  }
  return KR_OK;
}
