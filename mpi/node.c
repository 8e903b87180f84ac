/* Dividing a node's cores and GPUs among its ranks. */

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/transport.h"

typedef struct node_share {
  int rank; /* on the node */
  int cores;
} node_share;

/* Where OpenMP has places, it has already bound this thread to the first of them. */
static void find_own_cores(cpu_set_t *out) {
  int cores[CPU_SETSIZE];
  CPU_ZERO(out);
  (void)sched_getaffinity(0, sizeof *out, out);
  for (int place = 0; place < omp_get_num_places(); place++) {
    const int count = omp_get_place_num_procs(place);
    if (count <= CPU_SETSIZE) {
      omp_get_place_proc_ids(place, cores);
      for (int k = 0; k < count; k++) {
        CPU_SET((size_t)cores[k], out);
      }
    }
  }
}

/* A core that several ranks may use counts for each in part. */
static kr_status find_node_share(MPI_Comm node, node_share *out) {
  cpu_set_t own;
  int users[CPU_SETSIZE];
  find_own_cores(&own);
  for (size_t core = 0; core < CPU_SETSIZE; core++) {
    users[core] = CPU_ISSET(core, &own) != 0;
  }
  MPI_Comm_rank(node, &out->rank);
  const int error = MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  double share = 1e-6; /* against rounding */
  for (size_t core = 0; core < CPU_SETSIZE; core++) {
    share += CPU_ISSET(core, &own) ? 1.0 / users[core] : 0;
  }
  out->cores = share < 1 ? 1 : (int)share;
  return kr_mpi_check(error);
}

static int count_gpus(void) {
  for (int count = 0;; count++) {
    char name[32];
    char description[128];
    snprintf(name, sizeof name, "cuda:%d", count);
    if (kr_device_describe(name, sizeof description, description) != KR_OK) {
      return count;
    }
  }
}

kr_status kr_mpi_open_device(MPI_Comm comm, const char *device, kr_context **out) {
  MPI_Comm node;
  node_share own = {0};
  kr_status status =
      kr_mpi_check(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  if (status == KR_OK) {
    status = find_node_share(node, &own);
    MPI_Comm_free(&node);
  }

  char name[32];
  const int gpus = device && strcmp(device, "cuda") == 0 ? count_gpus() : 0;
  snprintf(name, sizeof name, "cuda:%d", gpus > 0 ? own.rank % gpus : 0);
  status = status ? status : kr_context_create(gpus > 0 ? name : device, out);
  return status || getenv("OMP_NUM_THREADS") ? status : kr_context_set_threads(*out, own.cores);
}
