/* The library's transport, over a communicator. */
#ifndef KRAIT_MPI_TRANSPORT_H
#define KRAIT_MPI_TRANSPORT_H

#include <mpi.h>

#include "krait/context.h"
#include "linalg/mpi_entry.h"

/* KR_OK, or KR_DEVICE_ERROR with MPI's error string. */
kr_status kr_mpi_check(int error);

/* Makes a context one of the communicator's ranks. `status` is that of making it, and after a
   failure on any rank all fail. */
kr_status kr_mpi_join(const kr_mpi_entry *entry, MPI_Comm comm, kr_status status,
                      kr_context *context);

/* Makes this rank's context, which is not yet joined to the others. All ranks call it. */
kr_status kr_mpi_open_device(MPI_Comm comm, const char *device, kr_context **out);

#endif
