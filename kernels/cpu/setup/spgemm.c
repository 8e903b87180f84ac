/* SpGEMM by rows: Gustavson, ACM Trans. Math. Softw. 4 (1978). With three factors, a row of the
   first product goes straight into the second, so that product is never stored.

   The rows of one node of a system have the same columns. Such rows of the first factor are formed
   together, as lanes of one accumulator. Neither that nor the threads change a bit. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/base/huge_pages.h"
#include "kernels/base/scalar.h"
#include "kernels/base/sort.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/setup/typed.h"
#include "kernels/cpu/threads/parallel.h"

#define SPECIALIZED static inline __attribute__((always_inline))

enum {
  MAX_LANES = 6,
  AHEAD = 8, /* the rows between a prefetch and its use */
  CACHE_LINE = 64
};

/* A row so far, in dense form. The sums of the columns that are not listed are zero. */
typedef struct accumulator {
  scalar *sums;     /* by column, a sum for each lane */
  uint32_t *stamps; /* by column, 1 + the last row that had it */
  int32_t *columns;
  int32_t count;
} accumulator;

/* One thread's rows. Their entries wait here until the lengths of all rows are known. */
typedef struct part {
  int32_t first, end;
  int32_t *columns;
  scalar *values;
  int64_t count, capacity;
  int64_t expected; /* a first capacity, since growing an array stalls every thread */
} part;

typedef struct product {
  const kr_spgemm_job *job;
  part *parts;
  _Atomic int64_t work;
  atomic_bool lacks_memory;
} product;

/* Only the pages that a thread's rows reach are touched. */
static bool open_accumulator(int32_t cols, accumulator *out) {
  const size_t most = (size_t)cols + 1;
  *out = (accumulator){calloc(most * MAX_LANES, sizeof(scalar)), calloc(most, sizeof(uint32_t)),
                       .columns = malloc(most * sizeof(int32_t))};
  return out->sums && out->stamps && out->columns;
}

static void close_accumulator(const accumulator *sum) {
  free(sum->sums);
  free(sum->stamps);
  free(sum->columns);
}

/* Returns the array, which is as it was if `*has_room` had to be cleared. */
static void *grow(void *data, int64_t count, size_t size, bool *has_room) {
  void *grown = realloc(data, (size_t)count * size);
  *has_room &= grown != NULL;
  kr_prefer_huge_pages(grown, grown ? (double)count * (double)size : 0);
  return grown ? grown : data;
}

static bool make_room(part *own, int64_t more) {
  bool has_room = true;
  if (own->count + more > own->capacity) {
    own->capacity = kr_max(own->expected, 2 * (own->count + more));
    own->columns = grow(own->columns, own->capacity, sizeof *own->columns, &has_room);
    own->values = grow(own->values, own->capacity, sizeof *own->values, &has_room);
  }
  return has_room;
}

/* The rows of B that a product reads are too scattered for the hardware to foresee. */
static inline void prefetch_row(const kr_device_csr *b, int32_t row) {
  const scalar *values = (const scalar *)b->values + b->row_ptr[row];
  __builtin_prefetch(b->col_idx + b->row_ptr[row]);
  __builtin_prefetch(values);
  __builtin_prefetch((const char *)values + CACHE_LINE);
}

/* Adds a row of B to each lane, times that lane's factor. With a `stamp`, it also lists the new
   columns; that takes no branch, since they come at random. */
SPECIALIZED void add_row(const kr_device_csr *b, int32_t row, const scalar *factors, int lanes,
                         uint32_t stamp, accumulator *sum) {
  const accumulator to = *sum;
  int32_t count = to.count;
  KR_FOR_ROW(k, b, row) {
    const int32_t column = b->col_idx[k];
    const scalar value = ((const scalar *)b->values)[k];
    if (stamp > 0) {
      to.columns[count] = column;
      count += to.stamps[column] != stamp;
      to.stamps[column] = stamp;
    }
#pragma GCC unroll 6
    for (int lane = 0; lane < lanes; lane++) {
      to.sums[(int64_t)column * lanes + lane] += factors[lane] * value;
    }
  }
  sum->count = count;
}

/* Takes a column's sums out of the accumulator, and leaves them so far apart. */
SPECIALIZED void take_sums(const accumulator *sum, int32_t column, int lanes, scalar *out,
                           int64_t stride) {
#pragma GCC unroll 6
  for (int lane = 0; lane < lanes; lane++) {
    out[lane * stride] = sum->sums[(int64_t)column * lanes + lane];
    sum->sums[(int64_t)column * lanes + lane] = 0;
  }
}

/* Forms `lanes` rows from `first` on, in the last accumulator. Returns the multiply-adds that a
   third factor takes. */
SPECIALIZED int64_t form_rows(const kr_spgemm_job *job, int32_t first, int lanes,
                              bool lists_columns, accumulator sums[2]) {
  const kr_device_csr *a = &job->factors[0];
  const kr_device_csr *b = &job->factors[1];
  const kr_device_csr *c = &job->factors[2];
  const int64_t length = a->row_ptr[first + 1] - a->row_ptr[first];
  scalar factors[MAX_LANES];
  sums[0].count = sums[1].count = 0;
  KR_FOR_ROW(k, a, first) {
    if (job->count == 3 && k < a->nonzeros - 2 * AHEAD) {
      __builtin_prefetch(b->row_ptr + a->col_idx[k + 2 * AHEAD]);
      prefetch_row(b, a->col_idx[k + AHEAD]);
    }
    for (int lane = 0; lane < lanes; lane++) {
      factors[lane] = ((const scalar *)a->values)[k + lane * length];
    }
    add_row(b, a->col_idx[k], factors, lanes, (uint32_t)first + 1, &sums[0]);
  }

  int64_t work = 0;
  for (int32_t k = 0; job->count == 3 && k < sums[0].count; k++) {
    const int32_t row = sums[0].columns[k];
    prefetch_row(c, sums[0].columns[kr_min(k + AHEAD, sums[0].count - 1)]);
    take_sums(&sums[0], row, lanes, factors, 1);
    add_row(c, row, factors, lanes, lists_columns ? (uint32_t)first + 1 : 0, &sums[1]);
    work += c->row_ptr[row + 1] - c->row_ptr[row];
  }
  return work * lanes;
}

SPECIALIZED void renew_rows(const kr_spgemm_job *job, int32_t first, int lanes,
                            accumulator sums[2]) {
  const kr_device_csr *out = &job->out;
  const int64_t length = out->row_ptr[first + 1] - out->row_ptr[first];
  form_rows(job, first, lanes, false, sums);
  KR_FOR_ROW(k, out, first) {
    take_sums(&sums[job->count - 2], out->col_idx[k], lanes, (scalar *)out->values + k, length);
  }
}

/* Returns the work, as form_rows does, or -1 for want of memory. */
SPECIALIZED int64_t append_rows(const kr_spgemm_job *job, int32_t first, int lanes,
                                accumulator sums[2], part *own) {
  const accumulator *sum = &sums[job->count - 2];
  const int64_t work = form_rows(job, first, lanes, true, sums);
  if (!make_room(own, (int64_t)sum->count * lanes)) {
    return -1;
  }
  kr_sort_indices(sum->columns, sum->count);
  for (int32_t k = 0; k < sum->count; k++) {
    take_sums(sum, sum->columns[k], lanes, own->values + own->count + k, sum->count);
    for (int64_t lane = 0; lane < lanes; lane++) {
      own->columns[own->count + lane * sum->count + k] = sum->columns[k];
    }
  }
  for (int lane = 0; lane < lanes; lane++) {
    job->out.row_ptr[first + lane] = sum->count;
  }
  own->count += (int64_t)sum->count * lanes;
  return work;
}

SPECIALIZED int64_t do_rows(const kr_spgemm_job *job, int32_t first, int lanes, accumulator sums[2],
                            part *own) {
  if (!job->out.col_idx) {
    return append_rows(job, first, lanes, sums, own);
  }
  renew_rows(job, first, lanes, sums);
  return 0;
}

/* How many rows from `first` on, and before `end`, have the same columns; up to MAX_LANES. */
static int count_alike(const kr_device_csr *a, int32_t first, int64_t end) {
  const int32_t *starts = a->row_ptr + first;
  const int32_t length = starts[1] - starts[0];
  const int32_t *columns = a->col_idx + starts[0];
  int count = 1;
  while (count < kr_min(MAX_LANES, end - first) && length > 0 &&
         starts[count + 1] - starts[count] == length && a->col_idx[starts[count]] == columns[0] &&
         memcmp(a->col_idx + starts[count], columns, (size_t)length * sizeof *columns) == 0) {
    count++;
  }
  return count;
}

/* The work is added up in batches, so that threads seldom meet at the total. */
static bool form_part(product *p, accumulator sums[2], part *given) {
  const int64_t batch = 1 << 20;
  const kr_spgemm_job job = *p->job;
  part own = *given;
  int64_t unreported = 0;
  int64_t work = 0;
  for (int32_t row = own.first; row < own.end && work >= 0 && (double)p->work <= job.max_work;) {
    const int alike = count_alike(&job.factors[0], row, own.end);
    const int lanes = alike == MAX_LANES ? alike : (int)kr_min(alike, 3);
    work = lanes == 1   ? do_rows(&job, row, 1, sums, &own)
           : lanes == 2 ? do_rows(&job, row, 2, sums, &own)
           : lanes == 3 ? do_rows(&job, row, 3, sums, &own)
                        : do_rows(&job, row, MAX_LANES, sums, &own);
    row += lanes;
    unreported += work;
    if (unreported > batch || row == own.end) {
      p->work += unreported;
      unreported = 0;
    }
  }
  *given = own;
  return work >= 0;
}

static void form_parts(void *arguments, int64_t begin, int64_t end) {
  product *p = arguments;
  accumulator sums[2];
  const kr_device_csr *factors = p->job->factors;
  bool has_memory = open_accumulator(factors[1].cols, &sums[0]);
  has_memory &= open_accumulator(p->job->count == 3 ? factors[2].cols : 0, &sums[1]);
  for (int64_t k = begin; has_memory && k < end; k++) {
    has_memory = form_part(p, sums, &p->parts[k]);
  }
  p->lacks_memory |= !has_memory;
  close_accumulator(&sums[0]);
  close_accumulator(&sums[1]);
}

static void free_part(part *own) {
  free(own->columns);
  free(own->values);
  *own = (part){0};
}

static void place_parts(void *arguments, int64_t begin, int64_t end) {
  const product *p = arguments;
  const kr_device_csr *out = &p->job->out;
  for (part *own = p->parts + begin; own < p->parts + end; own++) {
    const int32_t first = out->row_ptr[own->first];
    if (own->count > 0) {
      memcpy(out->col_idx + first, own->columns, (size_t)own->count * sizeof *own->columns);
      memcpy((scalar *)out->values + first, own->values, (size_t)own->count * sizeof *own->values);
    }
    free_part(own);
  }
}

static kr_status out_of_memory(void) {
  return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, for a sparse product");
}

static kr_status multiply(kr_device *device, kr_spgemm_job *job, int64_t work, product *p,
                          int64_t parts) {
  int64_t nonzeros = 0;
  kr_parallel_for(device, parts, work, form_parts, p);
  if (p->lacks_memory) {
    return out_of_memory();
  }
  if (job->out.col_idx || (double)p->work > job->max_work) {
    return KR_OK;
  }
  KR_TRY(kr_cpu_scan_lengths(device, job->out.row_ptr, job->out.rows, &nonzeros));
  KR_TRY(job->allocate_entries(job->owner, nonzeros, &job->out));
  kr_parallel_for(device, parts, nonzeros, place_parts, p);
  return KR_OK;
}

kr_status TYPED(kr_gustavson)(kr_device *device, kr_spgemm_job *job) {
  const kr_device_csr *a = job->factors;
  const int64_t work = (int64_t)a->nonzeros * job->count + job->factors[1].nonzeros;
  const int64_t parts = kr_team_size(device, work);
  product p = {job, .parts = calloc((size_t)parts, sizeof(part))};
  if (!p.parts) {
    return out_of_memory();
  }
  for (int64_t k = 0; k < parts; k++) {
    p.parts[k].expected = 2 * kr_max(a->nonzeros, job->factors[1].nonzeros) / parts;
    p.parts[k].first = kr_count_below(a->row_ptr, a->rows, (int32_t)(a->nonzeros * k / parts));
    p.parts[k].end = k == parts - 1 ? a->rows
                                    : kr_count_below(a->row_ptr, a->rows,
                                                     (int32_t)(a->nonzeros * (k + 1) / parts));
  }
  const kr_status status = multiply(device, job, work, &p, parts);
  for (int64_t k = 0; k < parts; k++) {
    free_part(&p.parts[k]);
  }
  free(p.parts);
  return status;
}
