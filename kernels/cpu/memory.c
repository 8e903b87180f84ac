/* Allocation and copies on the host. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads/parallel.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

kr_status kr_cpu_allocate(kr_device *device, size_t bytes, void **out) {
  (void)device;
  const bool huge = bytes >= HUGE_PAGE;
  if (posix_memalign(out, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on cpu: %zu more bytes were needed", bytes);
  }
  if (huge) {
    /* Only advice: a dozen streams through small pages spend much of their time in the TLB. */
    (void)madvise(*out, bytes, MADV_HUGEPAGE);
  }
  return KR_OK;
}

void kr_cpu_release(kr_device *device, void *data) {
  (void)device;
  free(data);
}

kr_status kr_cpu_check_address(kr_device *device, const void *data) {
  (void)device;
  (void)data;
  return KR_OK;
}

typedef struct transfer {
  const char *from; /* null to clear */
  char *to;
} transfer;

static void transfer_bytes(const void *arguments, int64_t begin, int64_t end, double *sums) {
  (void)sums;
  const transfer *job = arguments;
  if (job->from) {
    memcpy(job->to + begin, job->from + begin, (size_t)(end - begin));
  } else {
    memset(job->to + begin, 0, (size_t)(end - begin));
  }
}

/* Copies in parallel, so that first touch puts each page near the thread that will use it. */
kr_status kr_cpu_transfer(kr_device *device, const void *from, size_t bytes, void *to) {
  const transfer arguments = {from, to};
  const kr_job job = {transfer_bytes, &arguments, (int64_t)bytes, KR_BLOCK,
                      .work = (int64_t)(bytes / sizeof(double))};
  kr_run_job(device, &job, NULL);
  return KR_OK;
}

kr_status kr_cpu_clear(kr_device *device, void *data, size_t bytes) {
  return kr_cpu_transfer(device, NULL, bytes, data);
}

typedef struct strided_copy {
  const kr_array *from, *to;
} strided_copy;

static inline void copy_run(const char *from, int64_t from_stride, char *to, int64_t to_stride,
                            int64_t count, size_t size) {
  for (int64_t i = 0; i < count; i++) {
    memcpy(to + i * to_stride, from + i * from_stride, size);
  }
}

/* Goes by runs along the last axis, so that positions are worked out once a run. */
static void copy_elements(const void *arguments, int64_t begin, int64_t end, double *sums) {
  (void)sums;
  const kr_array *from = ((const strided_copy *)arguments)->from;
  const kr_array *to = ((const strided_copy *)arguments)->to;
  const int64_t size = kr_dtype_size(from->dtype);
  const int last = from->ndim - 1;
  const int64_t length = last < 0 ? 1 : from->shape[last];
  const int64_t from_stride = last < 0 ? size : from->strides[last];
  const int64_t to_stride = last < 0 ? size : to->strides[last];

  while (begin < end) {
    const int64_t count = kr_min(end - begin, length - begin % length);
    const char *source = (const char *)from->data + kr_element_offset(from, begin);
    char *target = (char *)to->data + kr_element_offset(to, begin);
    /* A constant size turns the common cases into plain moves. */
    if (from_stride == size && to_stride == size) {
      memcpy(target, source, (size_t)(count * size));
    } else if (size == sizeof(double)) {
      copy_run(source, from_stride, target, to_stride, count, sizeof(double));
    } else if (size == sizeof(float)) {
      copy_run(source, from_stride, target, to_stride, count, sizeof(float));
    } else {
      copy_run(source, from_stride, target, to_stride, count, (size_t)size);
    }
    begin += count;
  }
}

kr_status kr_cpu_copy(kr_device *device, const kr_array *from, const kr_array *to) {
  const strided_copy arguments = {from, to};
  const int64_t count = kr_element_count(from);
  kr_run_job(device, &(kr_job){copy_elements, &arguments, count, KR_BLOCK, .work = count}, NULL);
  return KR_OK;
}
