/* Assembly: adding A's entries and the children's contribution blocks into a front. */

enum {
  GROUP_COLUMNS = 32, /* of one task */
  SQUARE_ROWS = 24    /* an update may write so far above the diagonal */
};

/* The first of a child's rows whose slot is at least this one. */
static int32_t first_row_from(const kr_contribution *child, int64_t slot) {
  return kr_count_below(child->slots, child->rows, (int32_t)slot);
}

/* Slots rise, so a pack of them is consecutive if its ends are. */
static inline void scatter_add(const scalar *from, const int32_t *slots, int64_t first, int64_t end,
                               scalar *to) {
  int64_t i = first;
  for (; i + PACK_SCALARS <= end; i += PACK_SCALARS) {
    if (slots[i + PACK_SCALARS - 1] - slots[i] == PACK_SCALARS - 1) {
      real *sum = (real *)(to + slots[i]);
      store(sum, load(sum) + load((const real *)(from + i)));
    } else {
      UNROLL for (int k = 0; k < PACK_SCALARS; k++) {
        to[slots[i + k]] += from[i + k];
      }
    }
  }
  for (; i < end; i++) {
    to[slots[i]] += from[i];
  }
}

/* The children's parts of the front's columns [first, end). */
static void extend_add(const target *t, int64_t first, int64_t end) {
  const kr_front *f = t->front;
  for (const kr_contribution *child = f->children; child < f->children + f->child_count; child++) {
    for (int32_t j = first_row_from(child, first); j < child->rows && child->slots[j] < end; j++) {
      for (int side = 0; side < sides_of(f); side++) {
        scatter_add(contribution_column(child->sides[side], child->rows, j), child->slots, j,
                    child->rows, target_column(t, side, child->slots[j]));
      }
    }
  }
}

/* A's scaled entries in the column of one of the front's own pivots. */
static void load_column(const kr_front *f, int side, int32_t column) {
  const kr_front_source *a = &f->rules->sources[side];
  const int32_t position = f->first_position + column - f->delayed;
  const int32_t row = a->originals[position];
  scalar *entries = column_of(f, side, column);
  for (int64_t k = a->row_ptr[row]; k < a->row_ptr[row + 1]; k++) {
    const int32_t other = a->col_idx[k];
    if (a->positions[other] >= position + side) {
      real *entry = (real *)&entries[f->slot_of[a->positions[other]]];
      for (int part = 0; part < REALS; part++) {
        const double value =
            a->row_scales[row] * a->values[REALS * k + part] * a->column_scales[other];
        entry[part] = (real)(part == 1 && a->is_conjugated ? -value : value);
      }
    }
  }
}

static void assemble_group(const kr_tasks *tasks, void *front, int64_t group) {
  const kr_front *f = front;
  const int64_t end = kr_min((group + 1) * GROUP_COLUMNS, f->candidates);
  (void)tasks;
  for (int32_t column = (int32_t)group * GROUP_COLUMNS; column < end; column++) {
    const int64_t top = kr_max(0, column - SQUARE_ROWS);
    for (int side = 0; side < sides_of(f); side++) {
      memset(column_of(f, side, column) + top, 0, (size_t)(f->rows - top) * sizeof(scalar));
      if (column >= f->delayed) {
        load_column(f, side, column);
      }
    }
  }
  extend_add(&(target){f, NULL}, group * GROUP_COLUMNS, end);
}

static void assemble(kr_front *f) {
  run_tasks(f, kr_divide_up(f->candidates, GROUP_COLUMNS), (int64_t)f->rows * f->candidates,
            assemble_group, f);
  for (int extra = 0; extra < kr_front_extras(f->rules->form); extra++) {
    memset(extra_column(f, extra), 0, (size_t)f->rows * sizeof(scalar));
    for (const kr_contribution *child = f->children; child < f->children + f->child_count;
         child++) {
      scatter_add(contribution_extra(child->sides[0], child->rows, extra), child->slots, 0,
                  child->rows, extra_column(f, extra));
    }
  }
}
