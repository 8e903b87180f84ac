/* Moving elements between a block and memory. */

static void load(int64_t n, void *out, const char *from, int64_t stride) {
  T *block = out;
  const T *x = (const T *)from;
  if (stride == 0) {
    const T repeated = *x;
    EACH (i, n) {
      block[i] = repeated;
    }
  } else if (stride == -(int64_t)sizeof(T)) {
    EACH (i, n) {
      block[i] = x[-i];
    }
  } else {
    EACH (i, n) {
      block[i] = *(const T *)(from + i * stride);
    }
  }
}

static void store(int64_t n, const void *x, char *to, int64_t stride) {
  if (stride == sizeof(T)) {
    memmove(to, x, (size_t)n * sizeof(T));
    return;
  }
  EACH (i, n) {
    *(T *)(to + i * stride) = ((const T *)x)[i];
  }
}

static void load_at(int64_t n, void *out, const char *from, const int64_t *offsets) {
  EACH (i, n) {
    ((T *)out)[i] = *(const T *)(from + offsets[i]);
  }
}

/* A mask is often unpredictable, so masked-out elements go to a dummy, without a branch. */
static void store_at(int64_t n, const void *x, char *to, const int64_t *offsets,
                     const uint8_t *mask) {
  T aside;
  for (int64_t i = 0; i < n; i++) {
    const uintptr_t places[2] = {(uintptr_t)&aside, (uintptr_t)to + (uintptr_t)offsets[i]};
    *(T *)places[!mask || mask[i]] = ((const T *)x)[i]; /* NOLINT(performance-no-int-to-ptr) */
  }
}

static void add_at(int64_t n, const void *x, char *to, const int64_t *offsets) {
  for (int64_t i = 0; i < n; i++) {
    T *sum = (T *)(to + offsets[i]);
    *sum = F(add)(*sum, ((const T *)x)[i]);
  }
}
