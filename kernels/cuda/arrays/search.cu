// Sorting and hashing, for scatters and for isin.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/runtime/launch.cuh"

namespace {

__global__ void insert_keys(kr_set set) {
  for (int64_t k = thread_index(); k < set.count; k += thread_count()) {
    kr_set_insert(&set, k);
  }
}

__global__ void find_keys(kr_set set, const uint64_t *keys, int64_t count, uint8_t *found) {
  for (int64_t k = thread_index(); k < count; k += thread_count()) {
    found[k] = kr_set_has(&set, keys + k * set.words);
  }
}

}  // namespace

kr_status kr_cuda_find_members(kr_device *device, const kr_set *set, const uint64_t *keys,
                               int64_t count, uint8_t *found) {
  KR_TRY(launch_over(device, set->count, insert_keys, *set));
  return launch_over(device, count, find_keys, *set, keys, count, found);
}

// The indices are not negative, so only the bits of the limit need sorting.
kr_status kr_cuda_sort(kr_device *device, kr_sort *sort) {
  const int bits = 64 - __builtin_clzll(static_cast<uint64_t>(sort->limit) | 1);
  return KR_ON_DEVICE(
      device, "to sort",
      cub::DeviceRadixSort::SortPairs(
          sort->scratch, sort->scratch_bytes, reinterpret_cast<const uint64_t *>(sort->indices),
          reinterpret_cast<uint64_t *>(sort->sorted_indices), sort->steps, sort->sorted_steps,
          sort->count, 0, bits, stream_of(device)));
}
