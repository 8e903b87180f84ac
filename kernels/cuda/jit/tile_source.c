/* The source of a contraction's kernel: where its tiles lie in shared memory, as the boxes of
   device/boxes.cuh, and then the skeleton device/contract.cuh. */
#include <inttypes.h>

#include "kernels/cuda/jit/compiler.h"

enum { BANK_BYTES = 128 }; /* all the banks of shared memory together */

typedef struct layout {
  const kr_tiling *tiling;
  int strides[KR_SIDES][KR_MOST_TILED_AXES]; /* in shared memory */
  int sizes[KR_SIDES];
} layout;

/* In the side's own order, so that neighbours are copied together, with `gap` elements after each
   run of its first `padded` axes. */
static void lay_out(layout *l, int side, int padded, int gap) {
  int order[KR_MOST_TILED_AXES];
  const int count = kr_order_in_memory(l->tiling, side, order);
  int stride = 1;
  for (int k = 0; k < count; k++) {
    stride += k == padded ? gap : 0;
    l->strides[side][order[k]] = stride;
    stride *= l->tiling->axes[order[k]].tile;
  }
  l->sizes[side] = stride;
}

/* The shared-memory transactions for the first warp to read one element each of A, B or C. */
static int count_transactions(const layout *l, int side) {
  const kr_tiling *t = l->tiling;
  const int banks = BANK_BYTES / (int)kr_scalar_size(t->dtype);
  int places[KR_WARP] = {0};
  int transactions[KR_WARP] = {0};
  int most = 0;
  for (int thread = 0; thread < KR_WARP; thread++) {
    for (int k = 0, rest = thread; k < t->count && t->axes[k].role != KR_SUMS; k++) {
      const int extent = t->axes[k].tile / t->axes[k].registers;
      places[thread] += rest % extent * l->strides[side][k];
      rest /= extent;
    }
    int first = 0;
    while (places[first] != places[thread]) {
      first++;
    }
    transactions[places[thread] % banks] += first == thread;
    most = (int)kr_max(most, transactions[places[thread] % banks]);
  }
  return most;
}

/* Finds the padding, of at most a quarter, with the fewest conflicts between banks. */
static void pad(layout *l, int side) {
  lay_out(l, side, 0, 0);
  const int max_size = l->sizes[side] + l->sizes[side] / 4;
  int fewest = count_transactions(l, side);
  int best[2] = {0, 0};
  for (int padded = l->tiling->count - 1; padded > 0; padded--) {
    for (int gap = 1; gap <= KR_WARP / 2; gap++) {
      lay_out(l, side, padded, gap);
      const int transactions = count_transactions(l, side);
      if (transactions < fewest && l->sizes[side] <= max_size) {
        fewest = transactions;
        best[0] = padded;
        best[1] = gap;
      }
    }
  }
  lay_out(l, side, best[0], best[1]);
}

/* Axes that continue each other in both memories become one digit, which spares its division. */
static void write_side(FILE *text, const layout *l, int side) {
  const kr_tiling *t = l->tiling;
  int order[KR_MOST_TILED_AXES];
  const int count = kr_order_in_memory(t, side, order);
  fprintf(text, "using Tile%c = Box<", 'A' + side);
  for (int k = 0; k < count; k++) {
    const kr_tiled_axis *last = &t->axes[order[k]];
    const int64_t global = kr_is_table(t, last->role) ? 0 : last->strides[side];
    const int shared = l->strides[side][order[k]];
    int extent = last->tile;
    for (; k + 1 < count && last->walk < 0; k++) {
      const kr_tiled_axis *next = &t->axes[order[k + 1]];
      if (kr_is_table(t, next->role) || next->strides[side] != global * extent ||
          l->strides[side][order[k + 1]] != shared * extent) {
        break;
      }
      extent *= next->tile;
      last = next;
    }
    fprintf(text, "Span<%d, %" PRId64 ", %d, %d, %d, %d>%s", extent, global, shared, last->walk,
            extent / last->tile, kr_is_table(t, last->role), k + 1 < count ? ", " : "");
  }
  fprintf(text, ">;\nconstexpr int SIZE_%c = %d;\n", 'A' + side, l->sizes[side]);
}

/* Terms beyond the end of a sum are zero-filled, except in a tile with a stride of 0 along that
   axis. Then the kernel must skip them: returns the walk to check, or -1. */
static int end_to_check(const kr_tiling *t, const kr_tiled_axis *axis) {
  const bool repeats = axis->strides[KR_A] == 0 || (axis->strides[KR_B] == 0 && !t->is_unary);
  return axis->role == KR_SUMS && repeats ? axis->walk : -1;
}

static void write_digit(FILE *text, const layout *l, int axis, int extent, int steps) {
  fprintf(text, "Digit<%d, %d, %d, %d, %d>", extent, steps * l->strides[KR_A][axis],
          steps * l->strides[KR_B][axis], steps * l->strides[KR_C][axis],
          end_to_check(l->tiling, &l->tiling->axes[axis]));
}

/* The box of the axes whose roles are from `first` to `last`. With `in_registers` it has the
   elements that one thread takes, which are spread so that neighbouring threads take neighbours. */
static void write_box(FILE *text, const layout *l, const char *name, int first, int last,
                      bool in_registers) {
  fprintf(text, "using %s = Box<", name);
  const char *separator = "";
  for (int k = 0; k < l->tiling->count; k++) {
    const kr_tiled_axis *axis = &l->tiling->axes[k];
    const int spread = axis->tile / axis->registers;
    if (axis->role >= first && axis->role <= last &&
        (in_registers ? axis->registers : spread) > 1) {
      fputs(separator, text);
      write_digit(text, l, k, in_registers ? axis->registers : spread, in_registers ? spread : 1);
      separator = ", ";
    }
  }
  fputs(">;\n", text);
}

static void write_contraction(FILE *text, const void *subject) {
  const kr_tiling *t = subject;
  layout l = {.tiling = t};
  fprintf(text, "using Real = %s;\n", kr_is_single(t->dtype) ? "float" : "double");
  fprintf(text, "constexpr int REALS = %d, THREADS = %d, OUTPUT_WALKS = %d, WALKS = %d;\n",
          kr_reals_per_entry(t->dtype), t->threads, t->output_walks, t->walks);
  fprintf(text, "constexpr bool IS_UNARY = %d, IS_INDIRECT = %d, READS_C = %d;\n", t->is_unary,
          t->is_indirect, t->reads_c);
  fprintf(text, "constexpr bool CONJUGATES_A = %d, CONJUGATES_B = %d;\n", t->conjugate[KR_A],
          t->conjugate[KR_B]);
  fputs("#include \"kernels/cuda/jit/device/boxes.cuh\"\n", text);
  for (int side = 0; side < KR_SIDES; side++) {
    pad(&l, side);
    write_side(text, &l, side);
  }
  write_box(text, &l, "Workers", KR_BATCH, KR_COLS, false);
  write_box(text, &l, "Rows", KR_ROWS, KR_ROWS, true);
  write_box(text, &l, "Cols", KR_COLS, KR_COLS, true);
  write_box(text, &l, "Terms", KR_SUMS, KR_SUMS, false);
  fputs("#include \"kernels/cuda/jit/device/contract.cuh\"\n", text);
}

kr_status kr_compile_tiling(const kr_tiling *tiling, int architecture, kr_binary *out) {
  const kr_compilation compilation = {.write = write_contraction,
                                      .subject = tiling,
                                      .names = {"contract"},
                                      .architecture = architecture};
  return kr_run_nvrtc(&compilation, out);
}
