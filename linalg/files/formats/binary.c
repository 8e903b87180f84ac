#include "linalg/files/formats/binary.h"

#include <endian.h>
#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/files/contents/size_checks.h"

static uint64_t bits_at(const char *bytes, int size, bool is_big_endian) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, (size_t)size);
  return is_big_endian ? be64toh(bits) >> (64 - 8 * size) : le64toh(bits);
}

static double real_at(const char *bytes, int size, bool is_big_endian) {
  const union {
    uint64_t bits;
    double value;
  } wide = {bits_at(bytes, size, is_big_endian)};
  const union {
    uint32_t bits;
    float value;
  } narrow = {(uint32_t)wide.bits};
  return size == sizeof(double) ? wide.value : narrow.value;
}

int64_t kr_binary_index(kr_binary_type type, const char *data, int64_t k) {
  const uint64_t bits = bits_at(data + k * type.size, type.size, type.is_big_endian);
  const int unused = type.kind == 'i' ? 64 - 8 * type.size : 0;
  return (int64_t)(bits << unused) >> unused;
}

kr_complex kr_binary_value(kr_binary_type type, const char *data, int64_t k) {
  const char *bytes = data + k * type.size;
  const int half = type.size / 2;
  switch (type.kind) {
    case 'f':
      return (kr_complex){real_at(bytes, type.size, type.is_big_endian), 0};
    case 'c':
      return (kr_complex){real_at(bytes, half, type.is_big_endian),
                          real_at(bytes + half, half, type.is_big_endian)};
    case 'i':
      return (kr_complex){(double)kr_binary_index(type, data, k), 0};
    default:
      return (kr_complex){(double)(uint64_t)kr_binary_index(type, data, k), 0};
  }
}

kr_status kr_read_bytes(kr_stream *stream, int64_t most, kr_list *bytes) {
  for (int64_t left = most; left > 0 && !(stream->has_ended && stream->begin == stream->peeked);) {
    const int64_t wanted = kr_min(left, kr_max(KR_BLOCK_BYTES, bytes->count / 2));
    size_t got = 0;
    KR_TRY(kr_prefix_error(stream->name, kr_check_memory("it", (double)(bytes->count + wanted))));
    KR_TRY(kr_host_resize(bytes->count + wanted, 1, &bytes->items));
    KR_TRY(kr_stream_read(stream, (char *)bytes->items + bytes->count, (size_t)wanted, &got));
    bytes->capacity = bytes->count += (int64_t)got;
    left -= (int64_t)got;
  }
  return KR_OK;
}

void kr_bytes_end(kr_list *bytes) {
  free(bytes->items);
}
