#include "linalg/contraction/network.h"

#include <stdlib.h>

#include "linalg/contraction/steps.h"

typedef struct planner {
  kr_network *network;
  kr_schedule *schedule;
  kr_dtype dtype;
  int holders[KR_MAX_LABELS]; /* by label: how many remaining tensors, with the result, have it */
} planner;

void kr_network_start(kr_network *network) {
  *network = (kr_network){.alpha = {1, 0}};
}

void kr_network_destroy(kr_network *network) {
  free(network->tensors.items);
  free(network->order);
}

kr_status kr_network_add(kr_network *network, const kr_array *array, const kr_labels *labels,
                         int slot, bool conjugate) {
  kr_tensor tensor = kr_tensor_of(array, labels, slot, network->extents);
  tensor.conjugate = conjugate;
  return kr_list_append(&network->tensors, &tensor, 1, sizeof tensor);
}

static kr_tensor *tensor_at(const planner *p, int index) {
  return (kr_tensor *)p->network->tensors.items + index;
}

static void count_holders(planner *p, const kr_tensor *tensor, int change) {
  for (int k = 0; k < tensor->labels.count; k++) {
    p->holders[tensor->labels.at[k]] += change;
  }
}

static kr_status borrow(planner *p, const kr_labels *labels, kr_tensor *out) {
  return kr_borrow_tensor(p->schedule, p->dtype, labels, p->network->extents, out);
}

/* Whether the back end's contraction kernel and GEMM can use the tensor as it is. */
static bool is_direct(const planner *p, const kr_tensor *tensor) {
  return tensor->place.dtype == p->dtype &&
         (!tensor->place.is_host_scalar || p->schedule->context->backend->host_memory);
}

/* c = alpha a b + beta c. */
static kr_status contract(planner *p, const kr_tensor *a, const kr_tensor *b, const kr_tensor *c,
                          kr_complex alpha, kr_complex beta) {
  kr_step step;
  kr_step_between(a, b, c, p->dtype, p->network->extents, &step);
  step.contraction.alpha = alpha;
  step.contraction.beta = beta;
  if (b || step.contraction.axes[KR_SUMS].count > 0) {
    p->network->multiply_adds += kr_multiply_adds(&step.contraction);
  }
  /* A network of one tensor runs as an array kernel, which copies exactly and sums pairwise. */
  const bool is_alone = p->network->tensors.count == 1;
  if (kr_is_scalar_type(p->dtype) && !is_alone && is_direct(p, a)) {
    return kr_schedule_fastest(p->schedule, &step);
  }
  step.kind = KR_STEP_REDUCTION;
  return kr_schedule_add(p->schedule, &step);
}

/* result = alpha from + beta result. */
static kr_status combine(planner *p, const kr_tensor *from, kr_complex alpha) {
  const kr_tensor *result = &p->network->result;
  kr_step step;
  kr_step_between(from, result, result, p->dtype, p->network->extents, &step);
  step.kind = KR_STEP_ELEMENTWISE;
  step.contraction.alpha = alpha;
  step.contraction.beta = p->network->beta;
  return kr_schedule_add(p->schedule, &step);
}

/* Sums a tensor over the labels that it alone has, and casts it, if either is needed. */
static kr_status simplify(planner *p, kr_tensor *tensor) {
  kr_labels shared = {0};
  for (int k = 0; k < tensor->labels.count; k++) {
    if (p->holders[tensor->labels.at[k]] > 1) {
      kr_push_label(&shared, tensor->labels.at[k]);
    }
  }
  if (shared.count == tensor->labels.count && is_direct(p, tensor)) {
    return KR_OK;
  }
  kr_tensor simple;
  KR_TRY(borrow(p, &shared, &simple));
  KR_TRY(contract(p, tensor, NULL, &simple, (kr_complex){1, 0}, (kr_complex){0, 0}));
  *tensor = simple;
  return KR_OK;
}

static kr_status choose_order(planner *p, int count) {
  kr_label_set *sets = NULL;
  KR_TRY(kr_host_allocate(count, sizeof *sets, (void **)&sets));
  for (int k = 0; k < count; k++) {
    const kr_labels *labels = &tensor_at(p, k)->labels;
    for (int axis = 0; axis < labels->count; axis++) {
      sets[k] |= p->holders[labels->at[axis]] > 1 ? kr_only(labels->at[axis]) : 0;
    }
  }
  const kr_order_problem problem = {count, sets, kr_labels_of(&p->network->result),
                                    p->network->extents};
  const kr_status status = kr_find_order(&problem, p->network->order);
  free(sets);
  return status;
}

static kr_status keep_label(const planner *p, int label, kr_labels *labels) {
  if (p->holders[label] == 0) {
    return KR_OK;
  }
  if (labels->count == KR_MAX_NDIM) {
    return KR_FAIL(KR_UNSUPPORTED, "an intermediate result would have more than %d axes",
                   KR_MAX_NDIM);
  }
  kr_push_label(labels, label);
  return KR_OK;
}

/* The result has the larger tensor's layout, with the smaller tensor's free labels in place of the
   last summed label. A matrix applied along any axis is then a batched GEMM with no copies. */
static kr_status arrange_labels(const planner *p, const kr_tensor *a, const kr_tensor *b,
                                kr_labels *out) {
  const int64_t *extents = p->network->extents;
  const bool a_is_larger =
      kr_size_of(extents, kr_labels_of(a)) >= kr_size_of(extents, kr_labels_of(b));
  const kr_labels *large = a_is_larger ? &a->labels : &b->labels;
  const kr_labels *small = a_is_larger ? &b->labels : &a->labels;
  const kr_label_set taken = kr_labels_of(a_is_larger ? a : b);

  int gap = 0;
  for (int k = 0; k < large->count; k++) {
    gap = p->holders[large->at[k]] == 0 ? k : gap;
  }
  out->count = 0;
  for (int k = 0; k < gap; k++) {
    KR_TRY(keep_label(p, large->at[k], out));
  }
  for (int k = 0; k < small->count; k++) {
    KR_TRY(taken & kr_only(small->at[k]) ? KR_OK : keep_label(p, small->at[k], out));
  }
  for (int k = gap; k < large->count; k++) {
    KR_TRY(keep_label(p, large->at[k], out));
  }
  return KR_OK;
}

/* The last contraction, which goes straight into the result if it can. */
static kr_status finish(planner *p, const kr_tensor *a, const kr_tensor *b) {
  const kr_network *n = p->network;
  if (is_direct(p, &n->result) && !n->is_overlapped) {
    return contract(p, a, b, &n->result, n->alpha, n->beta);
  }
  kr_tensor last;
  KR_TRY(borrow(p, &n->result.labels, &last));
  KR_TRY(contract(p, a, b, &last, n->alpha, (kr_complex){0, 0}));
  KR_TRY(combine(p, &last, (kr_complex){1, 0}));
  kr_schedule_give_back(p->schedule, last.place);
  return KR_OK;
}

static kr_status contract_pair(planner *p, const int32_t pair[2], bool is_last) {
  KR_TRY(simplify(p, tensor_at(p, pair[0])));
  KR_TRY(simplify(p, tensor_at(p, pair[1])));
  const kr_tensor a = *tensor_at(p, pair[0]);
  const kr_tensor b = *tensor_at(p, pair[1]);
  count_holders(p, &a, -1);
  count_holders(p, &b, -1);
  if (is_last) {
    KR_TRY(finish(p, &a, &b));
  } else {
    kr_labels labels;
    kr_tensor c;
    KR_TRY(arrange_labels(p, &a, &b, &labels));
    KR_TRY(borrow(p, &labels, &c));
    KR_TRY(contract(p, &a, &b, &c, (kr_complex){1, 0}, (kr_complex){0, 0}));
    count_holders(p, &c, 1);
    KR_TRY(kr_list_append(&p->network->tensors, &c, 1, sizeof c));
  }
  kr_schedule_give_back(p->schedule, a.place);
  kr_schedule_give_back(p->schedule, b.place);
  return KR_OK;
}

kr_status kr_network_plan(kr_network *network, kr_schedule *schedule) {
  const kr_dtype dtype = network->result.place.dtype;
  planner p = {network, schedule, dtype == KR_F16 ? KR_F32 : dtype, {0}};
  const int count = (int)network->tensors.count;
  kr_label_set labels = 0;
  count_holders(&p, &network->result, 1);
  for (int k = 0; k < count; k++) {
    count_holders(&p, tensor_at(&p, k), 1);
    labels |= kr_labels_of(tensor_at(&p, k));
  }
  KR_TRY(kr_host_allocate(2 * (int64_t)count, sizeof *network->order, (void **)&network->order));
  KR_TRY(choose_order(&p, count));

  if (kr_size_of(network->extents, kr_labels_of(&network->result)) == 0) {
    return KR_OK;
  }
  if (kr_equals(network->alpha, 0) || !(kr_size_of(network->extents, labels) > 0)) {
    return combine(&p, &network->result, (kr_complex){0, 0});
  }
  if (count == 1) {
    return finish(&p, tensor_at(&p, 0), NULL);
  }
  for (int k = 0; k < count - 1; k++) {
    KR_TRY(contract_pair(&p, network->order + 2 * (ptrdiff_t)k, k == count - 2));
  }
  return KR_OK;
}
