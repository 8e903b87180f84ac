/* A file that claims a symmetry should hold one triangle. Many hold both. */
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

/* Two entries across the diagonal that disagree, by their places in the list. `other` is -1 if it
   is missing, and `entry` if this rank has no clash. */
typedef struct kr_clash {
  int64_t entry, other;
  bool exists; /* on any rank */
} kr_clash;

/* Gives the file its symmetry and one triangle, or both for a skew one. After a clash it is as it
   was. */
kr_status kr_settle_triangles(kr_file *file, kr_mirror mirror, kr_clash *clash);

#endif
