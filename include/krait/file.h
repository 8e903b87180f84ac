/* Matrix files. No call here depends on the program's locale. The path "-" is standard input, or
   standard output. */
#ifndef KRAIT_FILE_H
#define KRAIT_FILE_H

#include "krait/sparse.h"

/* The contents of a matrix file, in host memory. */
typedef struct kr_file kr_file;

/* Reads Matrix Market, Harwell-Boeing, Rutherford-Boeing, PETSc's binary, NumPy's and SciPy's,
   MATLAB's, Octave's text, hypre's IJ or a plain table of numbers. It may be compressed, or in an
   archive from the SuiteSparse Matrix Collection. The content decides, not the name. Values become
   KR_F64 or KR_C128, correctly rounded. `options` may be null, or hold

     precision=single      to read KR_F32 or KR_C64 instead
     zero_based=true       for Matrix Market or triplets whose indices count from 0
     format=triplets       for lines of a row, a column and a value, with no header
     heading=yes|no        whether a table's first line is one, where that is in doubt
     row_labels=yes|no     likewise for its first column
     variable=NAME         which of a file's named variables; and rhs_variable=NAME
     role=rhs|mass|other   what to look for among them, in place of a matrix and its b
     decimal=point|comma   where the file leaves that in doubt
     threads=N             the most that parse it, in place of OpenMP's default

   A malformed file gives KR_INVALID_FILE, with its name, the line and the cause. One that this
   machine could not hold gives KR_UNSUPPORTED.

   So does one beyond these limits. Memory grows with what a file holds, never with what it
   claims.
   - Rows, columns, and entries with both triangles: 2^31 - 64 each.
   - A line that is not a comment: 64 MiB. Comments and blanks: 256 MiB, and 256 bytes for each
     number.
   - Compression: 500-fold once past 256 MiB, in four layers. */
KR_API kr_status kr_file_read(const char *path, const char *options, kr_file **out);
KR_API void kr_file_destroy(kr_file *file);

/* What it points to belongs to the file. */
typedef struct kr_file_info {
  int64_t rows, cols;
  kr_dtype dtype;
  int32_t is_dense;    /* the file lists every element, not entries with their indices */
  const char *comment; /* the first 64 KiB of those above the data, without their marks; or "" */
  const char *warning; /* how the file broke its format, and how it was read; or "" */
  kr_file *rhs;        /* the right-hand sides that came with it, as columns; or null */
  int64_t first_row, total_rows; /* 0 and `rows`, unless it is a rank's share (see mpi.h) */
  int64_t reserved[8];
} kr_file_info;

KR_API kr_status kr_file_describe(const kr_file *file, kr_file_info *out);

/* Describe the contents as a sparse matrix, or as a 2-D array, whichever form the file had. The
   memory belongs to `file`. A plain table is a sparse matrix only if it is square, since it could
   otherwise be a list of entries that has lost its header. */
KR_API kr_status kr_file_sparse(kr_file *file, kr_sparse *out);
KR_API kr_status kr_file_array(kr_file *file, kr_array *out);

/* Write Matrix Market: a sparse matrix in coordinate form, and a 1-D or 2-D floating-point array in
   array form, from any device, with enough digits to be read back exactly. An array goes in
   NumPy's format if the path ends in ".npy", and the suffix of any other format that Krait reads is
   refused. A path that ends in ".gz" is compressed. An existing file is replaced only once the new
   one is complete. `comment` may be null.

   So its folder must be writable, and a killed process can leave a file .krait-... there. Links
   are followed and permissions kept. A device, a pipe and the file of standard output or error
   are written in place. */
KR_API kr_status kr_sparse_write(const kr_sparse *matrix, const char *path, const char *comment);
KR_API kr_status kr_array_write(const kr_array *array, const char *path, const char *comment);

/* Writes any text in the same way. */
KR_API kr_status kr_text_write(const char *text, const char *path);

/* Fails as those would for a path that cannot be written, but changes nothing. Call it before the
   work whose result goes there. */
KR_API kr_status kr_path_check_writable(const char *path);

/* The same, and it also checks the suffix, as kr_sparse_write or kr_array_write would. */
KR_API kr_status kr_path_check_format(const char *path, int is_sparse);

#endif
