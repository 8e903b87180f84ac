/* Formats that Krait knows by sight and does not read. */
#include <fnmatch.h>
#include <stdio.h>

#include "linalg/files/formats/formats.h"

#define PETSC_ADVICE "write it with PETSc's binary viewer, as -ksp_view_mat binary:A.petsc does"
#define FREEFEM_ADVICE \
  "list its entries with [I, J, C] = A, and pass --format triplets --zero-based"

/* The patterns are fnmatch's, for the start of the file. */
static const struct {
  const char *pattern, *name, *advice;
} formats[] = {
    {"Mat Object:*", "PETSc's ASCII view, which rounds its values", PETSC_ADVICE},
    {"%@(Mat|Vec) Object:*", "a MATLAB script from PETSc", PETSC_ADVICE},
    {"#+( )@(HashMatrix|Sparse Matrix ?Morse)*", "a matrix as FreeFEM prints it", FREEFEM_ADVICE},
    {"+([0-9])\t?(\r)\n\t*", "a vector as FreeFEM prints it", "write one number on each line"},
    {"+([0-9]),+([0-9]), +([0-9]),+([0-9]), *", "Abaqus's matrix input, by nodes",
     "export it with *MATRIX OUTPUT, FORMAT=COORDINATE, and pass --format triplets"},
    {"\211HDF*", "HDF5", "save the matrix as Matrix Market, .npz or .mat"},
    {"Octave-1-[LB]*", "Octave's binary format", "write it with save -text or save -v7"},
    {"\200[\2\3\4\5]*", "a Python pickle, which Krait never loads",
     "write it with numpy.save or scipy.sparse.save_npz"},
};

kr_status kr_refuse_foreign(const kr_stream *stream) {
  char start[KR_PEEK_BYTES / 8];
  snprintf(start, sizeof start, "%.*s", (int)(stream->peeked - stream->begin),
           stream->ahead + stream->begin);
  for (size_t k = 0; k < sizeof formats / sizeof *formats; k++) {
    KR_EXPECT(((kr_location){stream->name, KR_NO_LINE}),
              fnmatch(formats[k].pattern, start, FNM_EXTMATCH) != 0, "it is %s; %s",
              formats[k].name, formats[k].advice);
  }
  return KR_OK;
}
