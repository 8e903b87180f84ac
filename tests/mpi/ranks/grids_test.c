/* Stencils and expressions on slabs. Their products are compared with those on the whole grid. */
#include "tests/mpi/ranks/systems.h"

enum { WIDTH = 5 };

static void destroy_buffer(void *buffer) {
  kr_buffer_destroy(buffer);
}

/* The rank's layers of an array, and `extra` more. */
static kr_array slab_of(kr_array whole, int axis, int extra) {
  const share own = share_of(rank, (int)whole.shape[axis] - extra);
  whole.data = (char *)whole.data + own.first * whole.strides[axis];
  whole.shape[axis] = own.count + extra;
  return whole;
}

static kr_array field(kr_dtype dtype, int ndim, const int64_t *shape, int seed) {
  int count = 1;
  for (int axis = 0; axis < ndim; axis++) {
    count *= (int)shape[axis];
  }
  kr_array out;
  OK(kr_array_wrap(NULL, on_host(noise(dtype, count, 1, seed)).data, dtype, ndim, shape, NULL,
                   &out));
  return out;
}

static kr_array own_layers(kr_array whole, int layers) {
  const share own = share_of(rank, layers);
  const int64_t each = whole.shape[0] / layers;
  return kr_array_vector(NULL, (char *)whole.data + own.first * each * whole.strides[0],
                         whole.dtype, own.count * each);
}

static void check_same_product(kr_operator *divided, kr_operator *whole, int layers,
                               const char *name) {
  kr_operator_info info;
  OK(kr_operator_describe(whole, &info));
  const kr_array x = on_host(noise(info.dtype, (int)info.cols, 1, 9));
  const kr_array expected = on_host(zeros(info.dtype, (int)info.rows, 1));
  const kr_array own_x = own_layers(x, layers);
  const kr_array own_y = own_layers(on_host(zeros(info.dtype, (int)info.rows, 1)), layers);
  kr_array on_device[2];
  for (int k = 0; k < 2; k++) {
    kr_buffer *owner = NULL;
    OK(kr_array_empty(context, info.dtype, 1, (k ? own_y : own_x).shape, KR_C_ORDER, &on_device[k],
                      &owner));
    keep(owner, destroy_buffer);
  }
  OK(kr_array_copy(&own_x, &on_device[0]));
  OK(kr_operator_apply(whole, &x, &expected));
  OK(kr_operator_apply(divided, &on_device[0], &on_device[1]));
  const double gap = distance(whole_of(&on_device[1], (int)info.rows), from_host(&expected));
  CHECK(gap < (info.dtype == KR_F32 ? 1e-6 : 1e-14), "%s on %d layers is off by %g", name, layers,
        gap);
}

static kr_operator *stencil_on(kr_context *where, const kr_stencil *stencil) {
  kr_operator *op = NULL;
  OK(kr_operator_stencil(where, stencil, &op));
  return keep_operator(op);
}

/* With two layers, an offset passes a neighbour or is reflected twice. */
TEST(a_stencil_spans_the_ranks) {
  const kr_boundary ends[][2] = {
      {KR_DIRICHLET, KR_NEUMANN}, {KR_NEUMANN, KR_DIRICHLET}, {KR_PERIODIC, KR_PERIODIC}};
  const int32_t offsets[] = {0, 0, -1, 0, 1, 1, 3, 0, -2, -1};
  for (int k = 0; k < 12; k++) {
    const int layers = k % 2 ? 11 : 2;
    const int ndim = k / 2 % 2 ? 3 : 1;
    const int64_t shape[] = {5, layers, WIDTH};
    kr_stencil whole = {2,
                        .shape = {layers, WIDTH},
                        .boundary = {{ends[k / 4][0], ends[k / 4][1]}, {KR_NEUMANN}},
                        5,
                        offsets,
                        field(KR_C128, ndim, shape, 1)};
    kr_stencil slab = whole;
    slab.shape[0] = share_of(rank, layers).count;
    slab.coefficients = ndim > 1 ? slab_of(whole.coefficients, 1, 0) : whole.coefficients;
    kr_operator *divided = stencil_on(context, &slab);
    check_same_product(divided, stencil_on(NULL, &whole), layers, "a stencil");

    whole.coefficients = field(KR_C128, ndim, shape, 2);
    slab.coefficients = ndim > 1 ? slab_of(whole.coefficients, 1, 0) : whole.coefficients;
    OK(kr_operator_set_values(divided, &slab.coefficients));
    check_same_product(divided, stencil_on(NULL, &whole), layers, "new coefficients");
  }
}

CPU_TEST(slabs_that_do_not_fit_together_are_refused) {
  double one = 1;
  const kr_stencil slab = {2, .shape = {3, WIDTH + is_last()}, .count = 1, (const int32_t[]){0, 0},
                           kr_array_vector(NULL, &one, KR_F64, 1)};
  kr_operator *op = NULL;
  if (ranks > 1) {
    REFUSED(kr_operator_stencil(context, &slab, &op), "differ in shape[1]");
  }
}

/* k is like x, f has a layer for each face between x's, w is one layer, and c is a scalar. */
static const char *const names[] = {"k", "f", "w", "c"};

typedef struct formula {
  const char *text;
  kr_dtype dtype;
  int layers;
  kr_order order;
} formula;

static kr_array in_order(kr_array array, kr_order order) {
  const kr_array given = array;
  for (int axis = 0; order != KR_C_ORDER && axis < given.ndim; axis++) {
    array.shape[axis] = given.shape[given.ndim - 1 - axis];
    array.strides[axis] = given.strides[given.ndim - 1 - axis];
  }
  return array;
}

static kr_status make(kr_context *where, formula f, kr_operator **out) {
  static double zero;
  kr_array all[] = {field(f.dtype, 2, (int64_t[]){f.layers, WIDTH}, 1),
                    field(f.dtype, 2, (int64_t[]){f.layers + 1, WIDTH}, 2),
                    field(f.dtype, 2, (int64_t[]){1, WIDTH}, 3),
                    {&zero, .dtype = f.dtype == KR_F32 ? KR_F32 : KR_F64}};
  for (int k = 0; k < 3; k++) {
    all[k] = in_order(where && k < 2 ? slab_of(all[k], 0, k) : all[k], f.order);
  }
  return kr_operator_expression_in_order(where, f.dtype, 2, all[0].shape, f.order, KR_GENERAL,
                                         f.text, COUNT(names), names, all, out);
}

static kr_operator *expression_on(kr_context *where, formula f) {
  kr_operator *op = NULL;
  OK(make(where, f, &op));
  return keep_operator(op);
}

REAL_DEVICE_TEST(a_local_expression_spans_the_ranks) {
  const char *const texts[] = {
      "k * x - roll(x, 1, axis=0) - roll(conj(k) * x, -2, axis=0)",
      "w * roll(x, 1, axis=1)",
      "roll(k * x, 7)",
      "diff(f * diff(x, axis=0, prepend=0, append=0), axis=0)",
      "f[1:] * pad(x, ((1, 1), (0, 0)), mode='edge')[2:] + f[:-1] * x",
      "roll(pad(k * x, ((2, 2), (0, 0)), mode='wrap'), -3, axis=0)[2:-2]",
      "diff(x, 2, axis=0, prepend=k[-1:] * x[:1], append=w * x[-1][None])",
      "roll(x, 1, axis=0) * sum(roll(k, -1, axis=0), axis=1, keepdims=True)",
      "roll(sum(x, axis=1), 1)[:, None] * w",
      "diff(roll(x, 1, axis=0), axis=1)[:, ::-1]",
  };
  for (int k = 0; k < 2 * COUNT(texts); k++) {
    const formula f = {texts[k / 2], k % 2 ? KR_C128 : KR_F32, k % 2 ? 61 : 7, KR_C_ORDER};
    check_same_product(expression_on(context, f), expression_on(NULL, f), f.layers, f.text);
  }
  const formula turned = {
      "diff(f * diff(w * x, axis=1, prepend=0, append=0), axis=1) + roll(k * x, 1, axis=0)", KR_F64,
      40, KR_FORTRAN_ORDER};
  check_same_product(expression_on(context, turned), expression_on(NULL, turned), 40, turned.text);
}

REAL_DEVICE_TEST(a_new_operand_may_change_an_expressions_pattern) {
  const formula f = {"k * x + where(c > 0, roll(x, 1, axis=0), 0)", KR_F64, 30, KR_C_ORDER};
  kr_operator *ops[] = {expression_on(context, f), expression_on(NULL, f)};
  const kr_array k = field(KR_F64, 2, (int64_t[]){30, WIDTH}, 7);
  const kr_array own = slab_of(k, 0, 0);
  for (int j = 0; j < 2; j++) {
    OK(kr_operator_set_operand(ops[j], "c", &(kr_array){&(double){1}, .dtype = KR_F64}));
    OK(kr_operator_set_operand(ops[j], "k", j == 0 ? &own : &k));
  }
  REFUSED(kr_operator_set_operand(ops[0], is_last() ? "q" : "k", &own), "no operand is named 'q'");
  check_same_product(ops[0], ops[1], 30, f.text);
}

CPU_TEST(an_expression_that_is_not_local_is_refused) {
  const char *const cases[][2] = {
      {"roll(x, 1, axis=0)[::-1]", "reverses or strides"},
      {"k[::-1] * roll(x, 1, axis=0)", "reverses or strides"},
      {"mean(k) * roll(x, 1, axis=0) + k * x", "this reduces"},
      {"mean(k) * roll(x, 1, axis=0)", "differ in k, which does not run along"},
      {"diff(x, axis=0)", "lengthens or shortens"},
      {"roll(x, 89, axis=0)", "from the nearer end"}};
  for (int k = 0; k < COUNT(cases) && ranks > 1; k++) {
    kr_operator *op = NULL;
    const kr_status status = make(context, (formula){cases[k][0], KR_F64, 90, KR_C_ORDER}, &op);
    CHECK(status != KR_OK && strstr(kr_last_error(), cases[k][1]), "%s: %s", cases[k][0],
          kr_last_error());
  }
}
