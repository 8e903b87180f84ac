/* Each rank takes the expression on a shorter grid, its *window*: its own layers, those within the
   expression's reach of them, and those near either end of the whole. The rows of its own layers
   are then the same as on the whole grid. */
#include "linalg/grids/slab_expression.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "kernels/base/sort.h"
#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/distributed/matrix.h"
#include "linalg/expression/expression_operator.h"
#include "linalg/grids/reach.h"
#include "linalg/routines/assign.h"
#include "linalg/sparse/csr_transfer.h"

/* Which operands are divided like x, and how many more layers than x each has. The last of a slab's
   extra layers are the next slab's first, as for the faces between cells. */
typedef struct division {
  int axes[KR_MAX_OPERANDS];
  int64_t extra[KR_MAX_OPERANDS];
} division;

typedef struct window {
  const kr_formula *f;
  kr_arena *arena;
  kr_scope scope;
  division d;
  kr_columns_map slabs; /* of layers */
  int64_t total, count;
  int64_t *layers; /* ascending, and then the extra ones */
  kr_array operands[KR_MAX_OPERANDS];
} window;

static void end_window(window *w) {
  kr_scope_end(&w->scope);
}

static int64_t own_layers(const kr_formula *f) {
  const kr_array *x = &f->operands[f->count];
  return x->shape[kr_slowest_axis(f->order, x->ndim)];
}

static kr_status find_division(const kr_formula *f, division *out) {
  KR_REQUIRE(own_layers(f) > 1,
             "roll, pad and diff need a rank that has two layers of the grid or more");
  KR_TRY(kr_find_layered_axes(f, out->axes));
  for (int k = 0; k < f->count; k++) {
    out->extra[k] =
        out->axes[k] == KR_NONE ? 0 : f->operands[k].shape[out->axes[k]] - own_layers(f);
    KR_REQUIRE(out->extra[k] >= 0,
               "%s has fewer layers than x, so it lacks those between the ranks", f->names[k]);
  }
  return KR_OK;
}

/* An operand that is only reduced along the layers would otherwise pass for each rank's own. */
static kr_status check_undivided(window *w, int k) {
  const kr_formula *f = w->f;
  bool is_read = false;
  for (int r = 0; r < f->syntax.reference_count; r++) {
    is_read |= f->syntax.references[r].operand == k;
  }
  kr_array copy = kr_array_vector(NULL, NULL, KR_U8, 0);
  KR_TRY(is_read ? kr_scope_copy(&w->scope, NULL, &f->operands[k], &copy) : KR_OK);
  const double checksum = (double)crc32_z(0, copy.data, (size_t)kr_byte_count(&copy));
  char name[96];
  snprintf(name, sizeof name, "%.40s, which does not run along the divided axis", f->names[k]);
  return kr_check_same_on_ranks(w->arena->budget->context, &(kr_named_value){name, checksum}, 1);
}

/* The thickest slab shows the division, and its shapes are the measure of the others'. */
static kr_status agree_on_division(window *w) {
  const kr_formula *f = w->f;
  kr_context *context = w->arena->budget->context;
  int thickest = 0;
  memcpy(w->operands, f->operands, sizeof w->operands);
  KR_TRY(
      kr_check_same_on_ranks(context, &(kr_named_value){"their number of operands", f->count}, 1));
  KR_TRY(kr_allreduce_maxloc(context, (double)own_layers(f), &thickest));
  KR_TRY(kr_rank(context) == thickest ? find_division(f, &w->d) : KR_OK);
  KR_TRY(kr_bcast(context, thickest, &w->d, sizeof w->d));
  for (int k = 0; k <= f->count; k++) {
    if (w->d.axes[k] == KR_NONE) {
      KR_TRY(check_undivided(w, k));
      continue;
    }
    kr_array expected = f->operands[k];
    KR_TRY(kr_bcast(context, thickest, &expected, sizeof expected));
    expected.shape[w->d.axes[k]] = own_layers(f) + w->d.extra[k];
    KR_REQUIRE(kr_same_shape(&f->operands[k], &expected) && f->operands[k].dtype == expected.dtype,
               "%s is %s %s, but by rank %d's it must be %s %s", k < f->count ? f->names[k] : "x",
               kr_dtype_name(f->operands[k].dtype), kr_format_shape(&f->operands[k]).text, thickest,
               kr_dtype_name(expected.dtype), kr_format_shape(&expected).text);
  }
  return KR_OK;
}

static kr_status find_reach_on(window *w, int64_t layers, kr_reach *out) {
  for (int k = 0; k <= w->f->count; k++) {
    if (w->d.axes[k] != KR_NONE) {
      w->operands[k].shape[w->d.axes[k]] = layers + w->d.extra[k];
    }
  }
  return kr_find_reach(w->f, w->operands, w->d.axes, out);
}

static kr_status choose_layers(window *w) {
  kr_reach whole;
  kr_reach shorter;
  int64_t extra = 0;
  KR_TRY(find_reach_on(w, w->total, &whole));
  for (int k = 0; k < w->f->count; k++) {
    extra = kr_max(extra, w->d.extra[k]);
  }
  const int64_t margin = whole.layers + extra + 1;
  const int64_t first = kr_first_column(&w->slabs);
  const int64_t ranges[][2] = {{0, margin},
                               {first - margin, first + own_layers(w->f) + margin},
                               {w->total - margin, w->total}};
  KR_TRY(KR_ARENA_ALLOC(w->arena, w->layers, own_layers(w->f) + 4 * margin + extra));
  for (int64_t r = 0, next = 0; r < 3; r++) {
    for (next = kr_max(next, ranges[r][0]); next < kr_min(ranges[r][1], w->total); next++) {
      w->layers[w->count++] = next;
    }
  }
  for (int64_t k = 0; k < extra; k++) {
    w->layers[w->count + k] = w->total + k;
  }
  const kr_status status = find_reach_on(w, w->count, &shorter);
  KR_TRY(status == KR_OUT_OF_MEMORY ? status : KR_OK);
  KR_REQUIRE(status == KR_OK && shorter.offsets == whole.offsets,
             "on several ranks, a shift or a subscript must count from the nearer end of the grid");
  return KR_OK;
}

static kr_array with_axis_first(kr_array array, int axis) {
  const kr_array given = array;
  array.shape[0] = given.shape[axis];
  array.strides[0] = given.strides[axis];
  array.shape[axis] = given.shape[0];
  array.strides[axis] = given.strides[0];
  return array;
}

/* The rank that has the grid's last layer owns the extra ones. */
static kr_status map_layers(const window *w, int64_t extra, kr_columns_map *out) {
  KR_TRY(kr_columns_map_copy(w->arena, &w->slabs, out));
  for (int rank = 0; rank <= out->ranks; rank++) {
    out->starts[rank] += out->starts[rank] == w->total ? extra : 0;
  }
  return kr_add_ghosts(w->arena, (kr_column_list){w->layers, w->count + extra, sizeof *w->layers},
                       out);
}

static kr_status fetch_operand(window *w, int k) {
  kr_array own = with_axis_first(w->f->operands[k], w->d.axes[k]);
  kr_columns_map map;
  KR_TRY(map_layers(w, w->d.extra[k], &map));
  kr_array held;
  own.shape[0] = 1;
  KR_TRY(kr_array_describe(NULL, own.dtype, own.ndim, own.shape, KR_C_ORDER, &held));
  const int64_t bytes = 4 * kr_divide_up(kr_byte_count(&held), 4);
  char *fetched = NULL;
  char *ordered = NULL;
  KR_TRY(KR_ARENA_ALLOC(w->arena, fetched, (kr_own_columns(&map) + map.ghost_count) * bytes));
  KR_TRY(KR_ARENA_ALLOC(w->arena, ordered, (w->count + w->d.extra[k]) * bytes));
  held.data = fetched;
  held.strides[0] = bytes;
  held.shape[0] = own.shape[0] = kr_own_columns(&map);
  KR_TRY(kr_copy(&own, &held));
  KR_TRY(kr_fetch_ghost_items(w->arena->budget, &map, (size_t)bytes, fetched));

  held.data = ordered;
  held.shape[0] = w->count + w->d.extra[k];
  for (int64_t j = 0; j < held.shape[0]; j++) {
    memcpy(ordered + j * bytes, fetched + kr_local_column(&map, w->layers[j]) * bytes,
           (size_t)bytes);
  }
  held = with_axis_first(held, w->d.axes[k]);
  KR_TRY(kr_scope_copy(&w->scope, own.context, &held, &w->operands[k]));
  kr_arena_drop(w->arena, fetched);
  kr_arena_drop(w->arena, ordered);
  return KR_OK;
}

static kr_status list_window(const window *w, kr_host_csr *out) {
  const kr_formula *f = w->f;
  const kr_array *x = &w->operands[f->count];
  kr_formula *shorter = NULL;
  KR_TRY(KR_ARENA_ALLOC(w->arena, shorter, 1));
  shorter->syntax = f->syntax;
  shorter->order = f->order;
  shorter->count = f->count;
  memcpy(shorter->operands, w->operands, sizeof w->operands);
  KR_TRY(kr_array_describe(x->context, x->dtype, x->ndim, x->shape, f->order,
                           &shorter->operands[f->count]));

  kr_operator *op = NULL;
  kr_status status = kr_expression_build(shorter, KR_GENERAL, &op);
  if (status == KR_OK && !op->has_entries) {
    status =
        KR_FAIL(KR_UNSUPPORTED, "an expression that sums x along a long axis does not span ranks");
  }
  status = status ? status : kr_csr_of(w->arena, op, kr_reals_per_entry(x->dtype), out);
  kr_operator_destroy(op);
  return status;
}

/* The rows of this rank's layers, with the whole grid's columns. */
static kr_status take_own_rows(window *w, const kr_host_csr *a, kr_sparse *out) {
  const kr_array *x = &w->operands[w->f->count];
  const int64_t layer_size = a->cols / w->count;
  const int64_t first_layer = kr_search_sorted(w->layers, w->count, kr_first_column(&w->slabs));
  const int64_t rows = own_layers(w->f) * (a->rows / w->count);
  int32_t *starts = a->row_ptr + first_layer * (a->rows / w->count);
  const int32_t first = starts[0];
  const int64_t count = starts[rows] - first;
  int64_t *columns = NULL;
  KR_TRY(KR_ARENA_ALLOC(w->arena, columns, count));
  for (int64_t k = 0; k < count; k++) {
    columns[k] = w->layers[a->col_idx[first + k] / layer_size] * layer_size +
                 a->col_idx[first + k] % layer_size;
  }
  for (int64_t row = 0; row <= rows; row++) {
    starts[row] -= first;
  }

  *out = (kr_sparse){KR_CSR, .rows = rows, .cols = w->total * layer_size};
  out->row_index = kr_array_vector(NULL, starts, KR_I32, rows + 1);
  out->col_index = kr_array_vector(NULL, columns, KR_I64, count);
  const kr_array wide = kr_array_vector(NULL, a->values + (int64_t)first * a->reals_per_entry,
                                        kr_widest_of_kind(x->dtype), count);
  KR_TRY(kr_scope_array(&w->scope, NULL, x->dtype, 1, &count, &out->values));
  return kr_assign(&wide, &out->values);
}

static kr_status write_out(const kr_formula *f, kr_symmetry symmetry, kr_operator **out) {
  const kr_array *x = &f->operands[f->count];
  kr_budget budget = {.context = x->context};
  KR_SCOPED_ARENA(scratch, &budget);
  KR_SCOPED(end_window) window w = {f, .arena = &scratch};
  KR_TRY(agree_on_division(&w));
  KR_TRY(kr_columns_map_create(&scratch, own_layers(f), &w.slabs));
  w.total = w.slabs.starts[w.slabs.ranks];
  KR_TRY(choose_layers(&w));
  for (int k = 0; k < f->count; k++) {
    KR_TRY(w.d.axes[k] == KR_NONE ? KR_OK : fetch_operand(&w, k));
  }

  kr_host_csr a;
  kr_sparse rows;
  KR_TRY(KR_RANK_LOCAL(x->context, list_window(&w, &a)));
  KR_TRY(take_own_rows(&w, &a, &rows));
  rows.symmetry = symmetry;
  return kr_sync_status(x->context,
                        kr_distributed_build(x->context, &rows, kr_element_count(x), NULL, out));
}

static void destroy(kr_operator *op) {
  kr_formula_end(kr_distributed_of(op)->formula);
  free(kr_distributed_of(op)->formula);
  kr_distributed_destroy(op);
}

static const kr_operator_type slab_expression_type = {
    .name = "an expression",
    .without_values = "; use kr_operator_set_operand",
    .shows_symmetry = true,
    .destroy = destroy,
    KR_DISTRIBUTED_METHODS,
};

kr_status kr_slab_expression_build(kr_formula *f, kr_symmetry symmetry, kr_operator **out) {
  KR_TRY(write_out(f, symmetry, out));
  void **kept = &kr_distributed_of(*out)->formula;
  KR_TRY(kr_host_allocate(1, sizeof *f, kept));
  kr_formula_move(f, *kept);
  (*out)->type = &slab_expression_type;
  return KR_OK;
}

kr_formula *kr_slab_formula_of(const kr_operator *op) {
  return op->type == &slab_expression_type ? kr_distributed_of(op)->formula : NULL;
}

/* The pattern may change too, so the two operators exchange all their insides. */
kr_status kr_slab_expression_rebuild(kr_operator *op) {
  kr_operator *fresh = NULL;
  const kr_status status = write_out(kr_slab_formula_of(op), op->info.symmetry, &fresh);
  if (status == KR_OK) {
    kr_distributed *old = op->data;
    kr_distributed_of(fresh)->formula = old->formula;
    op->data = fresh->data;
    op->diag_block = fresh->diag_block;
    op->sparse_entries = fresh->sparse_entries;
    op->info.nonzeros = fresh->info.nonzeros;
    fresh->data = old;
  }
  kr_operator_destroy(fresh);
  return status;
}
