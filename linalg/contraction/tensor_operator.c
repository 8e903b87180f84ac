#include "linalg/contraction/tensor_operator.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/contraction/network.h"
#include "linalg/operator/scratch.h"

/* Schedules are cached for C-order blocks of up to this many vectors, which solvers reuse. */
enum { MAX_CACHED_WIDTH = 64 };

/* A schedule's slots are the tensors, the input vector, and the output vector. */
typedef struct tensor_operator {
  kr_tensor_formula formula;
  kr_scope copies;
  kr_schedule *_Atomic schedules[MAX_CACHED_WIDTH][2]; /* of the operator, and of its adjoint */
  kr_scratch workspace;
} tensor_operator;

const kr_tensor_formula *kr_formula_of(const kr_operator *op) {
  return &((const tensor_operator *)op->data)->formula;
}

kr_status kr_take_tensors(int count, const kr_array *tensors, const char *word,
                          kr_tensor_formula *formula) {
  KR_REQUIRE(tensors, "the %ss are null", word);
  for (int k = 0; k < count; k++) {
    KR_TRY(kr_array_check(&tensors[k], kr_name_of(word, k).text));
    KR_REQUIRE(tensors[k].dtype == tensors[0].dtype, "%s %d is %s and %s %d is %s; they must agree",
               word, kr_origin(), kr_dtype_name(tensors[0].dtype), word, k + kr_origin(),
               kr_dtype_name(tensors[k].dtype));
    formula->tensors[formula->count++] = tensors[k];
  }
  return KR_OK;
}

/* A vector, or a block of them, as a tensor of that shape. */
static kr_array unfold(const kr_array *vectors, const kr_shape *shape, kr_labels *labels) {
  kr_array tensor = {.context = vectors->context, .dtype = vectors->dtype, .ndim = shape->ndim + 1};
  tensor.shape[shape->ndim] = vectors->ndim == 2 ? vectors->shape[1] : 1;
  tensor.strides[shape->ndim] = vectors->ndim == 2 ? vectors->strides[1] : 0;
  kr_push_label(labels, KR_MAX_LABELS - 1);
  int64_t stride = kr_element_count(vectors) > 0 ? vectors->strides[0] : 0;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    tensor.shape[axis] = shape->extents[axis];
    tensor.strides[axis] = stride;
    stride *= shape->extents[axis];
  }
  return tensor;
}

typedef struct application {
  bool is_adjoint; /* x and y change places, and the tensors are conjugated */
  const kr_array *from, *to;
} application;

static kr_status plan_clearing(const kr_array *vectors, int slot, kr_schedule *schedule) {
  int64_t extents[2];
  const kr_labels labels = kr_count_labels(0, vectors->ndim);
  const kr_tensor all = kr_tensor_of(vectors, &labels, slot, extents);
  kr_step step;
  const kr_complex zero = {0, 0};
  kr_step_combining((const kr_tensor *[]){&all, NULL, &all}, zero, zero, extents, &step);
  return kr_schedule_add(schedule, &step);
}

static kr_status plan_term(const kr_tensor_formula *f, int index, const application *a,
                           kr_network *network, kr_schedule *schedule) {
  const kr_tensor_term *term = &f->terms[index];
  int first = 0;
  for (int k = 0; k < index; k++) {
    first += f->terms[k].count;
  }
  for (int k = first; k < first + term->count; k++) {
    KR_TRY(kr_network_add(network, &f->tensors[k], &f->labels[k], k, a->is_adjoint));
  }
  kr_labels labels = a->is_adjoint ? term->y : term->x;
  const kr_array from = unfold(a->from, a->is_adjoint ? &f->y : &f->x, &labels);
  KR_TRY(kr_network_add(network, &from, &labels, f->count, false));
  labels = a->is_adjoint ? term->x : term->y;
  const kr_array to = unfold(a->to, a->is_adjoint ? &f->x : &f->y, &labels);
  network->result = kr_tensor_of(&to, &labels, f->count + 1, network->extents);
  network->beta.re = index > 0;

  /* The adjoint of taking a diagonal writes only that diagonal. */
  if (kr_size_of(network->extents, kr_labels_of(&network->result)) <
      (double)kr_element_count(&to)) {
    KR_TRY(plan_clearing(a->to, f->count + 1, schedule));
  }
  return kr_network_plan(network, schedule);
}

static void destroy_schedule(kr_schedule *schedule) {
  if (schedule) {
    kr_schedule_destroy(schedule);
    free(schedule);
  }
}

static kr_status plan_new(kr_context *context, const kr_tensor_formula *f, const application *a,
                          kr_schedule **out) {
  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  (*out)->context = context;
  for (int k = 0; k < f->term_count; k++) {
    KR_SCOPED(kr_network_destroy) kr_network network;
    kr_network_start(&network);
    KR_TRY(plan_term(f, k, a, &network, *out));
  }
  return KR_OK;
}

static kr_status run(kr_operator *op, const kr_schedule *schedule, void *const *addresses) {
  tensor_operator *self = op->data;
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire(op->context, &self->workspace, schedule->workspace_bytes, &lease));
  return kr_scratch_release(op->context, &lease,
                            kr_schedule_run(schedule, addresses, lease.block.data));
}

static void find_addresses(const kr_tensor_formula *f, const application *a, void **out) {
  for (int k = 0; k < f->count; k++) {
    out[k] = f->tensors[k].data;
  }
  out[f->count] = a->from->data;
  out[f->count + 1] = a->to->data;
}

kr_status kr_apply_formula(kr_context *context, const kr_tensor_formula *formula, const kr_array *x,
                           const kr_array *y) {
  const application a = {false, x, y};
  void *addresses[KR_MOST_TENSORS + 2];
  kr_schedule *schedule = NULL;
  find_addresses(formula, &a, addresses);
  kr_status status = plan_new(context, formula, &a, &schedule);
  status = status == KR_OK ? kr_schedule_run_once(schedule, addresses) : status;
  destroy_schedule(schedule);
  return status;
}

static kr_status apply(kr_operator *op, const application *a) {
  tensor_operator *self = op->data;
  void *addresses[KR_MOST_TENSORS + 2];
  find_addresses(&self->formula, a, addresses);

  const int64_t width = a->from->ndim == 2 ? a->from->shape[1] : 1;
  const bool is_cached =
      width <= MAX_CACHED_WIDTH && kr_is_contiguous(a->from) && kr_is_contiguous(a->to);
  kr_schedule *_Atomic *cached = is_cached ? &self->schedules[width - 1][a->is_adjoint] : NULL;
  if (is_cached && *cached) {
    return run(op, *cached, addresses);
  }

  kr_schedule *schedule = NULL;
  kr_status status = plan_new(op->context, &self->formula, a, &schedule);
  if (status == KR_OK && is_cached &&
      atomic_compare_exchange_strong(cached, &(kr_schedule *){NULL}, schedule)) {
    return run(op, schedule, addresses);
  }
  status = status == KR_OK ? kr_schedule_run_once(schedule, addresses) : status;
  destroy_schedule(schedule);
  return status;
}

kr_status kr_tensor_operator_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply(op, &(application){false, x, y});
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply(op, &(application){true, x, y});
}

bool kr_tensor_operator_takes_block(const kr_operator *op, const kr_array *x, const kr_array *y) {
  (void)op, (void)x, (void)y;
  return true;
}

kr_status kr_tensor_operator_set_values(kr_operator *op, const kr_array *values) {
  const kr_tensor_formula *f = kr_formula_of(op);
  KR_REQUIRE(f->count == 1, "it was made from %d arrays, and only one can be replaced", f->count);
  KR_REQUIRE(kr_same_shape(values, &f->tensors[0]),
             "the values have shape %s, but it was made from shape %s",
             kr_format_shape(values).text, kr_format_shape(&f->tensors[0]).text);
  return kr_copy(values, &f->tensors[0]);
}

void kr_tensor_operator_destroy(kr_operator *op) {
  tensor_operator *self = op->data;
  kr_pool_give(op->context, self->workspace.block);
  for (int k = 0; k < 2 * MAX_CACHED_WIDTH; k++) {
    destroy_schedule(self->schedules[k / 2][k % 2]);
  }
  kr_scope_end(&self->copies);
}

static kr_status count_elements(const kr_shape *shape, kr_dtype dtype, const char *name,
                                int64_t *out) {
  KR_REQUIRE(shape->ndim <= KR_MOST_VECTOR_AXES, "%s has %d axes; %d are possible", name,
             shape->ndim, KR_MOST_VECTOR_AXES);
  kr_array array;
  KR_TRY(kr_array_describe(NULL, dtype, shape->ndim, shape->extents, KR_C_ORDER, &array));
  *out = kr_element_count(&array);
  return KR_OK;
}

kr_status kr_tensor_operator_create(const kr_operator_type *type, kr_context *context,
                                    const kr_tensor_formula *formula, kr_symmetry symmetry,
                                    kr_operator **out) {
  kr_operator_info info = {
      .nonzeros = -1, .dtype = formula->tensors[0].dtype, .symmetry = symmetry};
  KR_TRY(count_elements(&formula->x, info.dtype, "x", &info.cols));
  KR_TRY(count_elements(&formula->y, info.dtype, "y", &info.rows));
  KR_TRY(kr_operator_create(type, context, &info, sizeof(tensor_operator), out));
  kr_operator *op = *out;
  op->apply_adjoint = apply_adjoint;
  op->has_diagonal = kr_same_extents(&formula->x, &formula->y);
  if (op->has_entries) {
    op->info.nonzeros = kr_element_count(&formula->tensors[0]);
    op->product_work = KR_DENSE_ENTRY_WORK * (double)op->info.nonzeros;
    op->has_entries = op->info.nonzeros <= KR_MAX_INDEX;
  }
  tensor_operator *self = op->data;
  self->formula = *formula;
  for (int k = 0; k < formula->count; k++) {
    KR_TRY(
        kr_scope_copy(&self->copies, op->context, &formula->tensors[k], &self->formula.tensors[k]));
  }

  const kr_array x = kr_array_vector(op->context, NULL, info.dtype, info.cols);
  const kr_array y = kr_array_vector(op->context, NULL, info.dtype, info.rows);
  const application both[] = {{false, &x, &y}, {true, &y, &x}};
  for (int k = 0; k < 2; k++) {
    kr_schedule *schedule = NULL;
    const kr_status status = plan_new(op->context, &self->formula, &both[k], &schedule);
    self->schedules[0][k] = schedule;
    KR_TRY(status);
  }
  return kr_context_synchronize(op->context); /* the caller may now free its arrays */
}
