/* The Schur complements of large fronts, by a GPU's GEMM. They are most of the work of a 3-D
   problem. Pivoting and assembly stay on the host, whose threads take turns at the device. */
#ifndef KRAIT_LINALG_SPARSE_FACTOR_DEVICE_FRONTS_H
#define KRAIT_LINALG_SPARSE_FACTOR_DEVICE_FRONTS_H

#include "linalg/memory/region.h"
#include "linalg/ordering/assembly_tree.h"

typedef struct kr_device_fronts {
  kr_context *context;
  kr_dtype dtype;
  kr_region *region; /* for the host's work space */
  char *work;        /* on the device; null if it takes no front */
  int64_t capacity;  /* of `work`, in elements */
  pthread_mutex_t lock;
  kr_saved_error error;
} kr_device_fronts;

/* It takes the device's memory only if the tree has enough large fronts. */
kr_status kr_device_fronts_start(kr_context *context, const kr_assembly_tree *tree, kr_dtype dtype,
                                 kr_region *region, kr_device_fronts *out);
void kr_device_fronts_end(kr_device_fronts *self);

/* For a front that has been factored. */
bool kr_device_takes(const kr_device_fronts *self, const kr_front *front);

/* Sets the contribution block to -L D U. Any thread may call it. After it has returned false, the
   thread that started the factorisation gets the error from the next function. */
bool kr_update_on_device(kr_device_fronts *self, kr_front *front, void *const sides[2]);
kr_status kr_device_fronts_failure(const kr_device_fronts *self);

#endif
