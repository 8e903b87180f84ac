/* A hash set that all of a device's threads fill at once. Where a key lands depends on their
   timing, but whether it is found does not. */
#ifndef KRAIT_KERNELS_OPS_HASH_SET_H
#define KRAIT_KERNELS_OPS_HASH_SET_H

#include "kernels/base/inline.h"

/* Keys are equal if their bits are. */
typedef struct kr_set {
  int words;     /* in a key: 1 or 2 */
  int64_t count; /* of `keys`, which may repeat */
  const uint64_t *keys;
  int bits;                  /* there are 2^bits slots, at least twice `count` */
  unsigned long long *slots; /* each is 0 at first, and then a key's index plus 1 */
} kr_set;

/* Knuth's multiplicative hash. The upper half is folded in, as doubles often differ only there. */
KR_INLINE uint64_t kr_first_slot(const kr_set *set, const uint64_t *key) {
  uint64_t hash = 0;
  for (int word = 0; word < set->words; word++) {
    hash ^= key[word];
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  }
  return hash >> (64 - set->bits);
}

KR_INLINE uint64_t kr_next_slot(const kr_set *set, uint64_t slot) {
  return (slot + 1) & (((uint64_t)1 << set->bits) - 1);
}

KR_INLINE bool kr_slot_holds(const kr_set *set, unsigned long long entry, const uint64_t *key) {
  const uint64_t *held = set->keys + ((int64_t)entry - 1) * set->words;
  return held[0] == key[0] && held[set->words - 1] == key[set->words - 1];
}

/* Puts `entry` in the slot if it is empty, and returns what was there. */
KR_INLINE unsigned long long kr_claim_slot(unsigned long long *slot, unsigned long long entry) {
#ifdef __CUDA_ARCH__
  return atomicCAS(slot, 0, entry);
#else
  const unsigned long long seen = __atomic_load_n(slot, __ATOMIC_RELAXED);
  return seen ? seen : __sync_val_compare_and_swap(slot, 0, entry);
#endif
}

KR_INLINE void kr_set_insert(const kr_set *set, int64_t number) {
  const uint64_t *key = set->keys + number * set->words;
  for (uint64_t slot = kr_first_slot(set, key);; slot = kr_next_slot(set, slot)) {
    const unsigned long long entry = kr_claim_slot(set->slots + slot, (uint64_t)number + 1);
    if (entry == 0 || kr_slot_holds(set, entry, key)) {
      return;
    }
  }
}

KR_INLINE bool kr_set_has(const kr_set *set, const uint64_t *key) {
  uint64_t slot = kr_first_slot(set, key);
  while (set->slots[slot] != 0 && !kr_slot_holds(set, set->slots[slot], key)) {
    slot = kr_next_slot(set, slot);
  }
  return set->slots[slot] != 0;
}

#endif
