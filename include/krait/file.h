/* Matrix Market files, plain or gzipped. No call here depends on the program's locale. */
#ifndef KRAIT_FILE_H
#define KRAIT_FILE_H

#include "krait/sparse.h"

/* The contents of a matrix file, in host memory. */
typedef struct kr_file kr_file;

/* Reads a file in coordinate or array form; real, complex, integer or pattern; of any symmetry.
   Values become KR_F64 or KR_C128, correctly rounded. `options` may be null, or hold

     precision=single   to read KR_F32 or KR_C64 instead
     zero_based=true    for a file whose indices count from 0

   A malformed file gives KR_INVALID_FILE, with its name, the line and the cause. */
KR_API kr_status kr_file_read(const char *path, const char *options, kr_file **out);
KR_API void kr_file_destroy(kr_file *file);

/* Describe the contents as a sparse matrix, or as a 2-D array, whichever form the file had. The
   memory belongs to `file`. */
KR_API kr_status kr_file_sparse(kr_file *file, kr_sparse *out);
KR_API kr_status kr_file_array(kr_file *file, kr_array *out);

/* Write a sparse matrix in coordinate form, and a 1-D or 2-D floating-point array in array form,
   from any device, with enough digits to be read back exactly. A path that ends in ".gz" is
   compressed. An existing file is replaced only once the new one is complete. `comment` may be
   null. */
KR_API kr_status kr_sparse_write(const kr_sparse *matrix, const char *path, const char *comment);
KR_API kr_status kr_array_write(const kr_array *array, const char *path, const char *comment);

#endif
