/* Lines of indices and values, as in Matrix Market and in the formats that differ from it only in
   their headers. */
#ifndef KRAIT_LINALG_FILES_FORMATS_TRIPLETS_H
#define KRAIT_LINALG_FILES_FORMATS_TRIPLETS_H

#include "linalg/files/contents/triangles.h"
#include "linalg/files/formats/formats.h"

enum { KR_UNCOUNTED = -1 };

/* What a header says of the lines below it. */
typedef struct kr_listing {
  int indices; /* on a line: 2, 1 for a vector, or 0 for all the elements down the columns */
  int parts;   /* of a value: 1, 2 if complex, or 0 for a pattern */
  kr_mirror mirror;
  int64_t entries; /* or KR_UNCOUNTED */
  int base;        /* of the indices */
  bool has_more;   /* after its last entry, which is left for the caller */
} kr_listing;

/* Adds them to a file that has its sizes. */
kr_status kr_read_triplets(kr_lines *lines, const kr_read_settings *settings,
                           const kr_listing *listing, kr_file *file);

/* For a file that was read with the largest sizes: shrinks them to fit its entries. */
kr_status kr_fit_sizes(kr_file *file);

#endif
