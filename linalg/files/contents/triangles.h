/* A file that declares a symmetry should hold one triangle, but many hold both. */
#ifndef KRAIT_LINALG_FILES_CONTENTS_TRIANGLES_H
#define KRAIT_LINALG_FILES_CONTENTS_TRIANGLES_H

#include "linalg/files/contents/file.h"
#include "linalg/files/text/location.h"

/* How an entry gives the one across the diagonal. */
typedef enum kr_mirror {
  KR_MIRROR_NONE,
  KR_MIRROR_SAME,
  KR_MIRROR_CONJUGATE,
  KR_MIRROR_NEGATIVE
} kr_mirror;

kr_status kr_check_diagonal(kr_location location, kr_mirror mirror, kr_dtype dtype,
                            kr_complex value);

/* Over all the ranks. */
kr_status kr_has_both_triangles(const kr_file *file, bool *out);

/* Entries (i, j) and (j, i) that disagree, as indices into the list. `other` is -1 if that entry is
   missing, and `entry` is -1 if this rank has no conflict. */
typedef struct kr_conflict {
  int64_t entry, other;
  bool exists; /* on any rank */
} kr_conflict;

/* Sets the file's symmetry and leaves one triangle, or both for a skew-symmetric matrix. After a
   conflict the file is unchanged. */
kr_status kr_reconcile_triangles(kr_file *file, kr_mirror mirror, kr_conflict *conflict);

#endif
