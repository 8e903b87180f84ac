#include "linalg/memory/region.h"

#include "tests/support/numbers.h"

static bool holds_only(const kr_region_block *block, int label) {
  const unsigned char *bytes = block->data;
  return !bytes || (bytes[0] == label && memcmp(bytes, bytes + 1, (size_t)block->bytes - 1) == 0);
}

/* The region expects a tenth of what it comes to hold, so it also returns pages to the system. */
CPU_TEST(region, blocks_keep_their_contents_while_others_come_and_go) {
  enum { BLOCKS = 24, LASTING = 4 };
  kr_region region = kr_region_for(3 << 20);
  kr_region_block blocks[BLOCKS] = {0};
  for (int step = 0; step < 400; step++) {
    const int k = (int)random_below(BLOCKS);
    kr_region_block *block = &blocks[k];
    const int64_t bytes = 1 + random_below(step % 2 ? 3 << 20 : 2L * KR_REGION_BLOCK);
    cr_assert(holds_only(block, k + 1), "step %d", step);
    if (!block->data && k < LASTING) {
      block->bytes = KR_REGION_BLOCK + bytes;
      block->data = kr_region_take(&region, block->bytes);
      memset(block->data, k + 1, (size_t)block->bytes);
    } else if (!block->data) {
      memset(kr_region_reserve(&region, block, bytes), k + 1, (size_t)bytes);
    } else if (k >= LASTING && step % 3 == 0) {
      kr_region_give_start(&region, block, 64 * random_below(1 + block->bytes / 64));
    } else if (k >= LASTING) {
      kr_region_give(&region, block);
    }
  }
  cr_assert(region.has_overflowed);
  kr_region_trim(&region);
  for (int k = 0; k < BLOCKS; k++) {
    cr_assert(holds_only(&blocks[k], k + 1));
    kr_region_give(&region, &blocks[k]);
  }
  kr_region_end(&region);
}

CPU_TEST(region, pieces_that_were_given_back_join_into_one_hole) {
  enum { BYTES = 1 << 20 };
  kr_region region = kr_region_for(3L * BYTES);
  kr_region_block blocks[3] = {0};
  for (int k = 0; k < 3; k++) {
    cr_assert(kr_region_reserve(&region, &blocks[k], BYTES));
  }
  kr_region_give_start(&region, &blocks[1], BYTES / 2);
  for (int k = 0; k < 3; k++) {
    kr_region_give(&region, &blocks[2 * k % 3]);
  }
  cr_assert(kr_region_take(&region, 3L * BYTES) && !region.has_overflowed);
  kr_region_end(&region);
}
