#include "kernels/cpu/dense/libraries.h"

#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* A build can name others, as in --copt=-DKR_BLAS_LIBRARIES='"libmkl_rt.so.2"'. */
#ifndef KR_BLAS_LIBRARIES
#define KR_BLAS_LIBRARIES "libopenblas.so.0:liblapacke.so.3"
#endif

static kr_blas_api api;
const kr_blas_api *const kr_blas = &api;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_blas, has_lapack;
static int serial_users, usual_threads;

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

/* The sanitizers end a program that uses RTLD_DEEPBIND. */
void *kr_open_apart(const char *name) {
  const bool is_sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != NULL;
  return dlopen(name, RTLD_NOW | RTLD_LOCAL | (is_sanitized ? 0 : RTLD_DEEPBIND));
}

static bool find_blas(void *library) {
  static const char *const controls[][2] = {
      {"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
      {"bli_thread_get_num_threads", "bli_thread_set_num_threads"},
      {"openblas_get_num_threads", "openblas_set_num_threads"}};
  enum { OPENBLAS_WITH_POSIX_THREADS = 1 };
  int (*openblas_threading)(void) = dlsym(library, "openblas_get_parallel");
  const bool follows_openmp =
      openblas_threading && openblas_threading() != OPENBLAS_WITH_POSIX_THREADS;
  api.set_threads = NULL;
  for (size_t k = 0; k < sizeof controls / sizeof *controls && !api.set_threads && !follows_openmp;
       k++) {
    api.get_threads = dlsym(library, controls[k][0]);
    api.set_threads = api.get_threads ? dlsym(library, controls[k][1]) : NULL;
  }
  api.set_local_threads = dlsym(library, "MKL_Set_Num_Threads_Local");
  return library KR_CBLAS(KR_AND_FOUND);
}

static bool find_lapack(void *library) {
  return library KR_LAPACKE(KR_AND_FOUND);
}

/* Takes the first library of the list that has all of the interface. */
static kr_status search(bool (*find)(void *library), const char *interface) {
  const char *given = secure_getenv("KRAIT_BLAS");
  const char *list = given && *given ? given : KR_BLAS_LIBRARIES;
  const char *cause = "";
  KR_TRY(has_blas ? KR_OK : check_address_space());
  for (const char *name = list; *name; name += *name == ':') {
    const size_t length = strcspn(name, ":");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)length, name);
    void *library = length > 0 ? kr_open_apart(path) : NULL;
    if (library && find(library)) {
      return KR_OK;
    }
    cause = dlerror();
    name += length;
  }
  return KR_FAIL(
      list == given ? KR_INVALID_ARGUMENT : KR_UNSUPPORTED,
      "large products and factorisations on the CPU need %s, which none of %s has (%s); KRAIT_BLAS "
      "names the libraries to use",
      interface, list, cause ? cause : "the name is empty");
}

static kr_status open_once(atomic_bool *is_open, bool (*find)(void *library),
                           const char *interface) {
  if (*is_open) {
    return KR_OK;
  }
  pthread_mutex_lock(&lock);
  const kr_status status = *is_open ? KR_OK : search(find, interface);
  *is_open = status == KR_OK;
  pthread_mutex_unlock(&lock);
  return status;
}

kr_status kr_open_blas(void) {
  return open_once(&has_blas, find_blas, "CBLAS");
}

kr_status kr_open_lapack(void) {
  KR_TRY(kr_open_blas());
  return open_once(&has_lapack, find_lapack, "LAPACKE");
}

kr_status kr_acquire_serial_blas(void) {
  KR_TRY(kr_open_blas());
  pthread_mutex_lock(&lock);
  if (api.set_threads && serial_users++ == 0) {
    usual_threads = api.get_threads();
    api.set_threads(1);
  }
  pthread_mutex_unlock(&lock);
  return KR_OK;
}

void kr_release_serial_blas(void) {
  pthread_mutex_lock(&lock);
  if (api.set_threads && --serial_users == 0) {
    api.set_threads(usual_threads);
  }
  pthread_mutex_unlock(&lock);
}
