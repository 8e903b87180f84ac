/* Passes and scans on the CPU's threads. Their chunks depend only on the number of items. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/setup/typed.h"
#include "kernels/cpu/threads/parallel.h"

enum { MAX_CHUNKS = 128 };

static int64_t count_chunks(int32_t items, int64_t work) {
  return kr_max(1, kr_min(kr_min(items, MAX_CHUNKS), work / KR_THREAD_WORK));
}

static int32_t first_of(int64_t chunk, int64_t chunks, int32_t items) {
  return (int32_t)(items * chunk / chunks);
}

typedef struct chunked_pass {
  const kr_pass *pass;
  int64_t chunks;
  kr_totals *totals;
} chunked_pass;

static void do_chunks(void *arguments, int64_t begin, int64_t end) {
  const chunked_pass *job = arguments;
  const kr_pass *pass = job->pass;
  for (int64_t k = begin; k < end; k++) {
    (pass->is_complex ? kr_do_items_complex : kr_do_items_real)(
        pass, first_of(k, job->chunks, pass->count), first_of(k + 1, job->chunks, pass->count),
        &job->totals[k]);
  }
}

kr_status kr_cpu_pass(kr_device *device, const kr_pass *pass, kr_totals *out) {
  kr_totals totals[MAX_CHUNKS];
  chunked_pass job = {pass, count_chunks(pass->count, pass->work), totals};
  kr_parallel_for(device, job.chunks, pass->work, do_chunks, &job);
  if (out) {
    *out = (kr_totals){{0}, {0}};
    for (int64_t k = 0; k < job.chunks; k++) {
      kr_add_totals(out, &totals[k]);
    }
  }
  return KR_OK;
}

typedef struct scan {
  int32_t *lengths;
  int32_t count;
  int64_t chunks;
  int64_t starts[MAX_CHUNKS + 1];
} scan;

static void sum_chunks(void *arguments, int64_t begin, int64_t end) {
  scan *s = arguments;
  for (int64_t k = begin; k < end; k++) {
    const int32_t last = first_of(k + 1, s->chunks, s->count);
    int64_t sum = 0;
    for (int32_t i = first_of(k, s->chunks, s->count); i < last; i++) {
      sum += s->lengths[i];
    }
    s->starts[k + 1] = sum;
  }
}

static void scan_chunks(void *arguments, int64_t begin, int64_t end) {
  const scan *s = arguments;
  const int32_t last = first_of(end, s->chunks, s->count);
  int64_t start = s->starts[begin];
  for (int32_t i = first_of(begin, s->chunks, s->count); i < last; i++) {
    const int32_t length = s->lengths[i];
    s->lengths[i] = (int32_t)start;
    start += length;
  }
}

kr_status kr_cpu_scan_lengths(kr_device *device, int32_t *lengths, int32_t count, int64_t *sum) {
  scan s = {lengths, count, .chunks = count_chunks(count, count)};
  kr_parallel_for(device, s.chunks, count, sum_chunks, &s);
  for (int64_t k = 0; k < s.chunks; k++) {
    s.starts[k + 1] += s.starts[k];
  }
  kr_parallel_for(device, s.chunks, count, scan_chunks, &s);
  *sum = s.starts[s.chunks];
  lengths[count] = (int32_t)*sum;
  return KR_OK;
}

kr_status kr_cpu_spgemm(kr_device *device, kr_spgemm_job *job) {
  return (job->out.reals_per_entry == 2 ? kr_gustavson_complex : kr_gustavson_real)(device, job);
}
