/* The constants of the cost model. They are here, and not in the back ends, so that a device's
   costs can be estimated without loading its plug-in. */
#ifndef KRAIT_KERNELS_OPS_UNIT_COSTS_H
#define KRAIT_KERNELS_OPS_UNIT_COSTS_H

/* The unit is one sparse multiply-add on one core of the host: about half a nanosecond. Costs do
   not depend on the number of threads, so neither do the automatic choices. */
typedef struct kr_unit_costs {
  double call;       /* any pass, however short */
  double streamed;   /* a multiply-add of a pass over vectors or a matrix */
  double triangular; /* a multiply-add of an SpTRSV */
  double setup;      /* a unit of the work of a set-up that runs on the device */
  double wait;       /* a call whose result the host waits for */
  double open;       /* creating a context and destroying it */
  double upload;     /* for an entry of a sparse matrix, beyond what the host spends on its own */
} kr_unit_costs;

/* What an entry of a dense matrix counts for in `streamed`: it has no index, and is read in
 * vectors. */
#define KR_DENSE_ENTRY_WORK 0.3

#define KR_CPU_UNIT_COSTS \
  { .call = 300, .streamed = 1, .triangular = 1.5, .setup = 1, .wait = 300 }
#define KR_CUDA_UNIT_COSTS                                                                       \
  {                                                                                              \
    .call = 3000, .streamed = 0.01, .triangular = 1.5, .setup = 0.013, .wait = 4e4, .open = 1e9, \
    .upload = 5                                                                                  \
  }

#endif
