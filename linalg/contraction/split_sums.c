/* Split-K: a contraction with few results and long sums would keep few threads busy, so its sums
   are cut into a batch of partial sums, which a second step adds. Only sizes affect the cuts. */
#include "linalg/contraction/steps.h"

enum { SHORTEST_PART = 128, FEWEST_PARTS = 4 };

static int64_t count_parts(const kr_schedule *schedule, const kr_contraction *c) {
  int64_t outputs = 1;
  int axes = 0;
  for (int role = 0; role < KR_SUMS; role++) {
    outputs *= kr_count_of(&c->axes[role]);
    axes += c->axes[role].count;
  }
  const kr_axes *sums = &c->axes[KR_SUMS];
  if (c->is_indirect || sums->count == 0 || axes == KR_MAX_NDIM) {
    return 1;
  }
  return kr_min(
      kr_min(schedule->context->backend->busy_outputs / outputs, kr_count_of(sums) / SHORTEST_PART),
      sums->at[kr_longest_axis(sums)].extent);
}

/* Redirects the output of `c` to a packed temporary in C's axis order, and gives `total` the axes
   that map the temporary to C. Returns the temporary's size in bytes. */
static int64_t redirect(kr_contraction *c, kr_contraction *total) {
  kr_axes outputs = {0};
  for (int role = 0; role < KR_SUMS; role++) {
    while (c->axes[role].count > 0) {
      outputs.at[outputs.count++] = kr_take_axis(&c->axes[role], 0);
    }
  }
  kr_sort_axes(&outputs, KR_C);
  int64_t stride = kr_dtype_size(c->dtype);
  for (kr_axis *axis = outputs.at; axis < outputs.at + outputs.count; axis++) {
    kr_add_axis(total, (kr_axis){axis->extent, {stride, 0, axis->strides[KR_C]}});
    axis->strides[KR_C] = stride;
    kr_add_axis(c, *axis);
    stride *= axis->extent;
  }
  return stride;
}

/* Adds a step for `parts->extent` partial sums over `axis`, starting with number `first`. */
static kr_status add_parts(kr_schedule *schedule, kr_step step, kr_axis axis, const kr_axis *parts,
                           int64_t first) {
  for (int side = 0; side < KR_SIDES; side++) {
    step.places[side].offset += first * parts->strides[side];
  }
  kr_add_axis(&step.contraction, axis);
  kr_add_axis(&step.contraction, *parts);
  kr_tidy_axes(&step.contraction);
  return axis.extent > 0 ? kr_schedule_add(schedule, &step) : KR_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): the second step's sums are 128 times shorter.
kr_status kr_schedule_by_kernel(kr_schedule *schedule, const kr_step *step) {
  const kr_contraction *whole = &step->contraction;
  const int64_t wanted = count_parts(schedule, whole);
  if (wanted < FEWEST_PARTS) {
    return kr_schedule_add(schedule, step);
  }
  kr_step part = *step;
  kr_step total;
  kr_step_start(&total, whole->dtype, &step->places[KR_C], NULL, &step->places[KR_C]);
  total.contraction.alpha = whole->alpha;
  total.contraction.beta = whole->beta;
  part.contraction.alpha = (kr_complex){1, 0};
  part.contraction.beta = (kr_complex){0, 0};
  const int64_t part_bytes = redirect(&part.contraction, &total.contraction);

  kr_axes *sums = &part.contraction.axes[KR_SUMS];
  kr_axis axis = kr_take_axis(sums, kr_longest_axis(sums));
  const int64_t terms = axis.extent;
  const int64_t length = kr_divide_up(terms, wanted);
  const int64_t count = kr_divide_up(terms, length);
  kr_tensor_place partials;
  KR_TRY(kr_schedule_borrow(schedule, whole->dtype, (double)count * kr_elements_of(whole, KR_C),
                            &partials));
  part.places[KR_C] = total.places[KR_A] = total.places[KR_B] = partials;

  kr_axis parts = {terms / length,
                   {length * axis.strides[KR_A], length * axis.strides[KR_B], part_bytes}};
  axis.extent = length;
  KR_TRY(add_parts(schedule, part, axis, &parts, 0));
  parts.extent = 1;
  axis.extent = terms % length;
  KR_TRY(add_parts(schedule, part, axis, &parts, terms / length));

  kr_add_axis(&total.contraction, (kr_axis){count, {part_bytes, 0, 0}});
  kr_tidy_axes(&total.contraction);
  KR_TRY(kr_schedule_by_kernel(schedule, &total));
  kr_schedule_give_back(schedule, partials);
  return KR_OK;
}
