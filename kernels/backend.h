/* The table through which everything above kernels/ reaches a device.

   Callers have checked the arguments, and a back end trusts them. Data pointers are into the
   device's memory unless they are named `host`. A call may only enqueue its work, unless it returns
   a result to the host. Sums come out the same for the same input, with any number of threads. */
#ifndef KRAIT_KERNELS_BACKEND_H
#define KRAIT_KERNELS_BACKEND_H

#include <stddef.h>

#include "kernels/krylov/stages.h"
#include "kernels/ops/contraction.h"
#include "kernels/ops/dense_factor.h"
#include "kernels/ops/device_csr.h"
#include "kernels/ops/fft.h"
#include "kernels/ops/hash_set.h"
#include "kernels/ops/member_solves.h"
#include "kernels/ops/program.h"
#include "kernels/ops/relaxation.h"
#include "kernels/ops/row_sizes.h"
#include "kernels/ops/supernodal.h"
#include "kernels/ops/sweep.h"
#include "kernels/ops/triangular.h"
#include "kernels/ops/unit_costs.h"
#include "kernels/ops/user_kernel.h"

/* Raise it with any change to this table, or to a struct that passes through it. */
enum { KR_BACKEND_VERSION = 20 };

/* A context's handle on a device. */
typedef struct kr_device {
  int ordinal;
  int threads;        /* 0 for the default */
  bool shares_memory; /* with other processes, as MPI may */
  void *stream;       /* null on the CPU */

  /* A copy within the host's memory, on `threads` threads. */
  kr_status (*copy_on_host)(struct kr_device *device, const void *from, size_t bytes, void *to);

  void *state; /* the back end's own */
} kr_device;

typedef struct kr_memory_ops {
  /* Transfers have finished when they return. `copy` takes arrays of one shape and dtype that are
     not empty and do not overlap. `check_address` refuses memory that the device cannot reach. */
  kr_status (*allocate)(kr_device *device, size_t bytes, void **out);
  void (*release)(kr_device *device, void *data);
  kr_status (*check_address)(kr_device *device, const void *data);
  kr_status (*upload)(kr_device *device, const void *host, size_t bytes, void *data);
  kr_status (*download)(kr_device *device, const void *data, size_t bytes, void *host);
  kr_status (*clear)(kr_device *device, void *data, size_t bytes);
  kr_status (*copy)(kr_device *device, const kr_array *from, const kr_array *to);

  /* Optional: gives back what `release` has kept for later allocations. */
  void (*trim)(kr_device *device);
} kr_memory_ops;

typedef struct kr_array_ops {
  /* With `sort`, a scatter needs sorted indices. `find_members` gives a boolean for each key. */
  kr_status (*run_kernel)(kr_device *device, const kr_array_kernel *kernel);
  kr_status (*sort)(kr_device *device, kr_sort *sort);
  kr_status (*find_members)(kr_device *device, const kr_set *set, const uint64_t *keys,
                            int64_t count, uint8_t *found);

  /* Optional: one function of a few contiguous elements, without an array kernel's set-up. */
  void (*apply_function)(kr_device *device, kr_op op, kr_dtype dtype, int64_t count,
                         const void *const arguments[3], void *out);
} kr_array_ops;

typedef struct kr_jit_ops {
  /* The caller's kernels, compiled from source; all null without a JIT. `unload` waits for the
     kernel's launches. `arguments` points to the value of each parameter. */
  kr_status (*compile)(kr_device *device, const kr_source *source, kr_compiled *out);
  void (*unload)(kr_device *device, kr_compiled *kernel);
  kr_status (*launch)(kr_device *device, const kr_compiled *kernel, const kr_launch *launch,
                      void **arguments);
} kr_jit_ops;

typedef struct kr_dense_ops {
  /* `estimate` gives the seconds that a route would take, whatever the number of threads. `gemm`
     takes the contractions that kr_as_gemm accepts. With null addresses, `gemm` and `contract` only
     load or compile what they will need. */
  double (*estimate)(kr_device *device, const kr_contraction *contraction, kr_route route);
  kr_status (*contract)(kr_device *device, const kr_contraction *contraction,
                        const kr_addresses *addresses);
  kr_status (*gemm)(kr_device *device, const kr_contraction *contraction,
                    const kr_addresses *addresses);

  /* LAPACK's factorisations, and FFTs. `transform` is null without an FFT library. */
  kr_status (*factor)(kr_device *device, kr_factoring *factoring);
  kr_status (*transform)(kr_device *device, kr_fourier *fourier);
} kr_dense_ops;

typedef struct kr_vector_ops {
  /* `combine` and `maxpy` also sum the result's squares, unless `squares` is null. `mdot` gives v^H
     x and v^H y for each vector v of the basis in turn. `scatter` sets `sum` only with a
     `partner`. */
  kr_status (*combine)(kr_device *device, const kr_combination *combination, kr_sums *squares);
  kr_status (*convert)(kr_device *device, const kr_conversion *conversion);
  kr_status (*sweep)(kr_device *device, const kr_sweep *sweep, kr_complex dots[KR_MAX_DOTS]);
  kr_status (*sweep_batch)(kr_device *device, const kr_sweep_batch *batch);
  kr_status (*mdot)(kr_device *device, const kr_basis *basis, const void *x, const void *y,
                    kr_complex (*out)[2]);
  kr_status (*maxpy)(kr_device *device, const kr_maxpy *job, kr_sums *squares);
  kr_status (*gather)(kr_device *device, const kr_gather_scatter *job);
  kr_status (*scatter)(kr_device *device, const kr_gather_scatter *job, kr_sums *sum);
} kr_vector_ops;

typedef struct kr_sparse_ops {
  /* `find_asymmetry` finds the first asymmetric entry in row order; `jacobi` gives the weights'
     range. `spmm_row_major` takes a sparse matrix, and 2-D arrays whose rows are contiguous.
     Only `spmv` and `relax` take a GPU's matrix whose slices are rowwise. `row_task` has at least
     one row, and `out` is null where its extremes are not wanted. */
  kr_status (*load_values)(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                           const void *given);
  kr_status (*find_asymmetry)(kr_device *device, const kr_matrix *a, bool conjugate,
                              kr_asymmetry *out);
  kr_status (*jacobi)(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                      kr_range *out);
  kr_status (*row_task)(kr_device *device, const kr_row_task *task, kr_row_extremes *out);
  kr_status (*spmv)(kr_device *device, const kr_matrix *a, const void *x, void *y);
  kr_status (*spmm_row_major)(kr_device *device, const kr_matrix *a, const kr_array *x,
                              const kr_array *y);
  kr_status (*spmm_columns)(kr_device *device, const kr_matrix *a, const kr_columns *columns);

  /* Writes a matrix of `terms` into arrays whose `row_ptr` is set, or else only each row's length
     into `row_ptr`. Such a matrix, or a `function`, is not for `load_values`, `find_asymmetry`,
     `spmm_row_major` or `take_stages`. */
  kr_status (*write_rows)(kr_device *device, const kr_matrix *a, const kr_csr *out);

  /* `sptrsv` gives y = T^-1 x. If there is a `plan_sptrsv`, call it twice beforehand, with any two
     vectors: without `t->buffer` to find the buffer's size, and then with the buffer. */
  kr_status (*relax)(kr_device *device, const kr_relaxation *relaxation);
  kr_status (*sptrsv)(kr_device *device, const kr_triangular *t, const void *x, void *y);
  kr_status (*plan_sptrsv)(kr_device *device, kr_triangular *t, const void *x, void *y);
  void (*release_sptrsv)(kr_device *device, kr_triangular *t);
  kr_status (*supernodal_solve)(kr_device *device, const kr_supernodal_solve *solve);
} kr_sparse_ops;

typedef struct kr_setup_ops {
  /* `out` is null for a pass that has no totals. `scan` turns `count` lengths into their starts,
     and stores their sum after them; they are undefined if that is beyond an int32_t. */
  kr_status (*pass)(kr_device *device, const kr_pass *pass, kr_totals *out);
  kr_status (*scan)(kr_device *device, int32_t *lengths, int32_t count, int64_t *sum);
  kr_status (*transpose)(kr_device *device, const kr_transposition *job);
  kr_status (*spgemm)(kr_device *device, kr_spgemm_job *job);
} kr_setup_ops;

typedef struct kr_graph_ops {
  /* Both are null where a call costs little. `replay` does the work that `enqueue` would. It
     records that in `*graph` if this is null, so the work must always be the same, at the same
     addresses, and be only SpMVs and relaxations. */
  kr_status (*replay)(kr_device *device, kr_status (*enqueue)(const void *arguments),
                      const void *arguments, void **graph);
  void (*release)(kr_device *device, void *graph);
} kr_graph_ops;

typedef struct kr_krylov_ops {
  /* The two fused passes of krylov/fused.h. The product pass's second sum is the residual's squared
     norm, and is formed only with a preconditioner. */
  kr_status (*product_pass)(kr_device *device, const kr_fused *state,
                            const kr_fused_vectors *vectors, kr_sums *out);
  kr_status (*orthogonalize_pass)(kr_device *device, const kr_lanczos_scalars *scalars,
                                  const kr_lanczos_vectors *vectors, kr_sums *out);

  /* Whole iterations with the scalars on the device. Null where the host drives the passes. A back
     end with `host_memory` gets one job a launch, which needs no callback for A or M^-1. */
  kr_status (*iterate)(kr_device *device, const kr_fused_launch *launch);

  /* The same for the methods of krylov/stages.h. Null where the host runs their stages. */
  kr_status (*take_stages)(kr_device *device, const kr_stage_launch *launch);

  /* Solves a batch that is not empty. */
  kr_status (*solve_members)(kr_device *device, kr_member_solves *job);
} kr_krylov_ops;

typedef struct kr_backend {
  const char *name;
  bool host_memory;            /* the host can read and write its memory directly */
  bool gathers_slices;         /* it wants irregular slices gathered rather than rowwise */
  bool compiles_rows;          /* it applies a matrix's `function`, and not its `terms` */
  bool fuses_triple_products;  /* its SpGEMM takes three factors */
  int32_t most_serial_blocks;  /* into which a sequential algorithm is cut; 0 for one an item */
  bool transforms_any_strides; /* and not only the strides of slices of a C-order array */
  int64_t busy_outputs;    /* a contraction with fewer elements in C should have its sums split */
  double least_front_work; /* the multiply-adds from which a Schur complement is sent to it */
  kr_fourier_costs fourier_costs;
  kr_unit_costs unit_costs;

  /* Devices. `close` copes with a half-finished `open`. */
  kr_status (*describe)(int ordinal, size_t size, char *text);
  kr_status (*open)(kr_device *device);
  void (*close)(kr_device *device);
  kr_status (*synchronize)(kr_device *device);
  kr_status (*set_stream)(kr_device *device, void *stream); /* null if it has none */

  kr_memory_ops memory;
  kr_array_ops arrays;
  kr_jit_ops jit;
  kr_dense_ops dense;
  kr_vector_ops vectors;
  kr_sparse_ops sparse;
  kr_setup_ops setup;
  kr_graph_ops graphs;
  kr_krylov_ops krylov;
} kr_backend;

/* A plug-in exports one function of this type, named KR_PLUGIN_ENTRY. It returns null if `version`
   is not its KR_BACKEND_VERSION. It reports errors through `record`, having no link to the
   library. */
typedef void (*kr_record_fn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
typedef const kr_backend *(*kr_plugin_fn)(int version, kr_record_fn record);
#define KR_PLUGIN_ENTRY "kr_plugin_backend"

#endif
