#include "kernels/cpu/dense/libraries.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

static kr_blas_api api;
const kr_blas_api *const kr_blas = &api;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_open;

/* OpenBLAS needs a buffer for each of its threads and each calling thread, and one for code. */
static kr_status check_address_space(void) {
  enum { BUFFER_BYTES = 128 << 20 };
  const size_t bytes = (2 * (size_t)omp_get_max_threads() + 1) * BUFFER_BYTES;
  struct rlimit limits[2] = {{RLIM_INFINITY, 0}, {RLIM_INFINITY, 0}};
  (void)getrlimit(RLIMIT_AS, &limits[0]);
  (void)getrlimit(RLIMIT_DATA, &limits[1]);
  if (limits[0].rlim_cur == RLIM_INFINITY && limits[1].rlim_cur == RLIM_INFINITY) {
    return KR_OK;
  }
  void *mapping =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    return KR_FAIL(KR_OUT_OF_MEMORY,
                   "OpenBLAS needs %zu MiB of addresses, beyond the process's limit; raise that, "
                   "or lower OMP_NUM_THREADS",
                   bytes >> 20);
  }
  munmap(mapping, bytes);
  return KR_OK;
}

static kr_status open_libraries(void) {
  KR_TRY(check_address_space());
  void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  bool found = library KR_CBLAS(KR_AND_FOUND) KR_AND_FOUND(openblas_get_parallel)
      KR_AND_FOUND(openblas_get_num_threads);
  library = found ? dlopen("liblapacke.so.3", RTLD_NOW | RTLD_LOCAL) : NULL;
  found = library KR_LAPACKE(KR_AND_FOUND);
  is_open = found;
  return found
             ? KR_OK
             : KR_FAIL(KR_UNSUPPORTED,
                       "large products and factorisations on the CPU need OpenBLAS and LAPACKE: %s",
                       dlerror());
}

kr_status kr_open_blas(void) {
  if (is_open) {
    return KR_OK;
  }
  pthread_mutex_lock(&lock);
  const kr_status status = is_open ? KR_OK : open_libraries();
  pthread_mutex_unlock(&lock);
  return status;
}
