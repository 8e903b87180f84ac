/* Krait over the ranks of an MPI communicator. Link with `pkg-config --libs krait-mpi`.

   With a context from here, a vector is each rank's own rows. Sizes are local, exclude ghost cells,
   and may be 0. A callback does its own communication, and Krait adds the sums. A stencil, or an
   expression with roll, pad or diff, is each rank's slab of one grid. Any other operator of krait.h
   acts on each rank's rows alone, as a block of a block-diagonal matrix.

   All ranks together, in the same order and with the same options, make each call that creates,
   applies, checks or changes the values of an operator; that creates a solver, gives it a
   preconditioner, hints or a null space, or solves; and those below. If such a call fails on one
   rank, it returns the same status and message on all. For that, a callback must complete its own
   communication even when it fails, and may be called a few more times afterwards.

   MPI is called only from the thread that calls Krait, so MPI_THREAD_FUNNELED is enough.

   A slab is cut along the first axis, or the last in Fortran's order. Each operand has the shape
   that the slab alone would need, so one on the faces between layers shares its last with the
   next rank. One that does not run along that axis is the same on all ranks. An expression that
   reverses, strides or reduces the axis is refused.
   kr_context_agree spreads an error of the caller's own. A monitor may be set on some ranks
   only, and stops all an iteration later. A null handle, or a bad argument to kr_operator_apply
   inside a callback, must be so on all ranks. */
#ifndef KRAIT_MPI_H
#define KRAIT_MPI_H

#include <mpi.h>

#include "krait/krait.h"

/* Makes a context on a duplicate of `comm`. Destroy it, and all that uses it, before MPI_Finalize.

   `device` is as for kr_context_create, except that with "cuda" the ranks of a node take its GPUs
   in turn. Unless OMP_NUM_THREADS is set, ranks that may run on the same cores divide them among
   their threads; kr_context_set_threads changes that. */
KR_API kr_status kr_mpi_context_create(MPI_Comm comm, const char *device, kr_context **out);

/* The same, for a communicator's Fortran handle. */
KR_API kr_status kr_mpi_context_create_fortran(MPI_Fint comm, const char *device, kr_context **out);

/* A sparse matrix from each rank's rows, which follow those of the rank before. `rows` is KR_CSR or
   KR_COO, with both triangles. Its `rows` and its row indices are local; its `cols` and its column
   indices are global. The limits of kr_operator_sparse hold for each rank's share.

   `own_cols` is how many elements of x this rank holds. For a square system it must be the number
   of its rows: any other split makes a solve one of least squares. kr_operator_set_values takes
   each rank's values in the order in which they were given. */
KR_API kr_status kr_mpi_operator_sparse(kr_context *context, const kr_sparse *rows,
                                        int64_t own_cols, kr_operator **out);

/* How the rows of a matrix were moved among the ranks. */
typedef struct kr_partition kr_partition;

/* As kr_mpi_operator_sparse, for a square matrix. But if many entries couple the ranks, and a
   partition of its graph does much better, the rows and the columns are renumbered by that.
   `*partition` then moves vectors between the two orders; otherwise it is null. Each `block_size`
   consecutive rows stay together, and 0 finds that from the pattern. A matrix that has been
   renumbered takes no new values. */
KR_API kr_status kr_mpi_operator_partitioned(kr_context *context, const kr_sparse *rows,
                                             int64_t block_size, kr_operator **out,
                                             kr_partition **partition);

/* Moves an array from the order that was given to the operator's, or back. Its first axis counts
   the rank's rows, or its blocks of them. kr_operator_describe tells how many rows it has now. */
KR_API kr_status kr_mpi_partition_move(const kr_partition *partition, int is_backward,
                                       const kr_array *from, const kr_array *to);
KR_API void kr_mpi_partition_destroy(kr_partition *partition);

enum { KR_MPI_BALANCE = -1 };

/* As kr_file_read, but each rank gets only `own_rows` rows or, if all give KR_MPI_BALANCE, as many
   as balance the nonzeros. The option block_size=N makes that a multiple of N. Only rank 0 opens
   the file, and no rank holds all of it.

   kr_file_describe tells which rows they are. kr_file_sparse gives them as kr_mpi_operator_sparse
   takes them, and kr_file_array as a vector's share. A single row whose length is that of all the
   `own_rows` is read as a column. */
KR_API kr_status kr_mpi_file_read(kr_context *context, const char *path, const char *options,
                                  int64_t own_rows, kr_file **out);

/* As kr_array_write, for an array of which each rank has some rows. Only rank 0 opens the file. */
KR_API kr_status kr_mpi_array_write(kr_context *context, const kr_array *rows, const char *path,
                                    const char *comment);

#endif
