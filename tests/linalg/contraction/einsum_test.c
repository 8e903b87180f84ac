#include "tests/linalg/dense_reference.h"

#define EINSUM(subscripts, ...) MADE(kr_einsum_new(subscripts, ARRAYS(__VA_ARGS__), RESULT))
#define NO_EINSUM(subscripts, words, ...) \
  NOT_MADE(kr_einsum_new(subscripts, ARRAYS(__VA_ARGS__), RESULT), words)

typedef struct problem {
  char subscripts[256];
  int count;
  kr_array operands[16], out;
} problem;

/* Makes operands for the subscripts, whose letters from 'a' on have those extents. */
static void make_operands(kr_context *context, kr_dtype dtype, const int64_t *extents,
                          bool broadcasts, problem *p) {
  for (const char *term = p->subscripts;; p->count++) {
    const int ndim = (int)strcspn(term, ",-");
    const bool is_result = term[ndim] == '\0';
    const char dropped =
        (char)(broadcasts && p->count > 0 && ndim > 0 && random_below(4) == 0 ? term[0] : 0);
    const bool is_held = dropped && strchr(p->subscripts, dropped) < term && !is_result;
    int64_t shape[KR_MAX_NDIM];
    for (int axis = 0; axis < ndim; axis++) {
      shape[axis] = is_held && term[axis] == dropped ? 1 : extents[term[axis] - 'a'];
    }
    *(is_result ? &p->out : &p->operands[p->count]) =
        operand(ndim == 0 && random_below(2) ? NULL : context, dtype, ndim, shape);
    if (is_result) {
      return;
    }
    term += ndim + (term[ndim] == ',' ? 1 : 2);
  }
}

static void check(const problem *p) {
  wide *expected = plain_einsum(p->subscripts, p->count, p->operands);
  for (int64_t k = 0; k < kr_element_count(&p->out); k++) {
    expected[k] = round_to(p->out.dtype, expected[k]);
  }
  OK(kr_einsum(p->subscripts, p->count, p->operands, &p->out));
  assert_elements(p->subscripts, p->out, kr_element_count(&p->out), expected, 0);
}

/* With diagonals, broadcast axes, scalars, and letters that one operand alone has. */
static void check_random(kr_context *context, kr_dtype dtype, int count) {
  enum { LETTERS = 6 };
  int64_t extents[LETTERS];
  for (int k = 0; k < LETTERS; k++) {
    extents[k] = random_below(40) ? 1 + random_below(count > 5 ? 2 : 5) : 0;
  }
  problem p = {0};
  char *end = p.subscripts;
  for (int k = 0; k < count; k++) {
    for (int64_t axes = random_below(5); axes > 0; axes--) {
      *end++ = (char)('a' + random_below(LETTERS));
    }
    end += sprintf(end, k + 1 < count ? "," : "->");
  }
  for (const char *result = end; random_below(6);) {
    const char letter = (char)('a' + random_below(LETTERS));
    if (strchr(p.subscripts, letter) && !strchr(result, letter)) {
      *end++ = letter;
    }
  }
  make_operands(context, dtype, extents, true, &p);
  check(&p);
}

static int trials_for(const kr_context *context, int plenty) {
  return strncmp(kr_context_device(context), "cuda", 4) == 0 ? plenty / 10
                                                             : plenty; /* each may be compiled */
}

KERNEL_TEST(einsum, random_contractions_agree_with_a_plain_loop) {
  FOR_EACH_ROUTE(context) {
    for (int trial = 0; trial < trials_for(context, 400); trial++) {
      check_random(context, KR_F32 + trial % 4, 1 + (int)random_below(4));
    }
  }
}

DEVICE_TEST(einsum, every_other_dtype_does_too) {
  for (kr_dtype dtype = KR_BOOL; dtype <= KR_F16; dtype++) {
    for (int trial = 0; trial < trials_for(context, 40); trial++) {
      check_random(context, dtype, 1 + (int)random_below(3));
    }
  }
}

DEVICE_TEST(einsum, so_do_more_operands_than_every_order_can_be_tried_for) {
  for (int trial = 0; trial < trials_for(context, 40); trial++) {
    check_random(context, KR_F64, 8 + (int)random_below(8));
  }
}

/* Each case has a step that a GPU does not give to its plain contraction kernel. */
DEVICE_TEST(einsum, large_contractions_in_any_layout_are_right) {
  static const struct {
    const char *subscripts;
    int64_t extents[7];
  } cases[] = {
      {"abcd,ec->abed", {421, 6, 6, 6, 7}},       {"abcd,cbef->fade", {41, 5, 3, 47, 4, 5}},
      {"abc,bdc->adc", {3, 3, 20011, 3}},         {"abc,acd->bd", {23003, 3, 4, 2}},
      {"abcd,dbef->acfe", {9, 11, 10, 7, 12, 8}}, {"abc,abc->b", {97, 61, 93}},
      {"ab,cd->acbd", {31, 29, 27, 23}},          {"abc,cd->da", {733, 89, 9, 2}},
  };
  FOR_EACH_ROUTE(context) {
    for (int k = 0; k < 8; k++) {
      problem p = {0};
      snprintf(p.subscripts, sizeof p.subscripts, "%s", cases[k].subscripts);
      make_operands(context, KR_F32 + (k + route + 1) % 4, cases[k].extents, false, &p);
      check(&p);
    }
  }
}

DEVICE_TEST(einsum, a_long_sum_may_run_over_broadcast_operands) {
  enum { LENGTH = 1000003 };
  kr_array ones;
  kr_array infinities;
  OK(kr_array_broadcast((kr_array[]){VECTOR(context, KR_F64, 1)}, SHAPE(LENGTH), &ones));
  OK(kr_array_broadcast((kr_array[]){VECTOR(context, KR_F64, INFINITY)}, SHAPE(LENGTH),
                        &infinities));
  const kr_array counting = tensor(context, KR_F64, SHAPE(LENGTH), NULL);
  FOR_EACH_ROUTE(context) {
    HOLDS(EINSUM("i,i", ones, ones), LENGTH);
    HOLDS(EINSUM("i,j->", ones, view(ones, ":2")), 2.0 * LENGTH);
    HOLDS(EINSUM("i,i", ones, counting), LENGTH * (LENGTH + 1.0) / 2);
    HOLDS(EINSUM("i,i", counting, infinities), INFINITY);
  }
}

DEVICE_TEST(einsum, a_step_may_have_more_axes_than_an_array) {
  const int64_t twos[] = {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2};
  for (int k = 0; k < 2; k++) {
    problem p = {"agbhcidjekfl,rlqkpjoinhmg->fmenbocpdqar"};
    make_operands(context, k == 0 ? KR_I32 : KR_F64, twos, false, &p);
    check(&p);
  }
}

DEVICE_TEST(einsum, worked_values) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 2, 2), NULL);
  HOLDS(EINSUM("ijk,klm->ijlm", a, EVAL("a + 8", a)), 35, 38, 41, 44, 79, 86, 93, 100, 123, 134,
        145, 156, 167, 182, 197, 212);
  HOLDS(EINSUM("i,i->", VECTOR(context, KR_F32, 2, 3, 4), VECTOR(context, KR_F32, 5)), 45);
  const kr_array ones = MADE(kr_array_full(context, KR_F16, SHAPE(4096, 2), KR_C_ORDER,
                                           (kr_array[]){scalar(KR_F16, 1)}, RESULT));
  HOLDS(EINSUM("ij,ij->j", ones, ones), 4096, 4096);
}

DEVICE_TEST(einsum, an_implicit_result_has_the_ellipsis_and_then_single_letters_in_order) {
  const kr_array a = tensor(context, KR_I32, SHAPE(2, 3, 4), NULL);
  HAS_TYPE(EINSUM("b...a", a), KR_I32, 3, 4, 2);
  HAS_TYPE(EINSUM("a b C", a), KR_I32, 4, 2, 3);
  HAS_TYPE(EINSUM("i...,...j", a, tensor(context, KR_I32, SHAPE(5, 1, 1, 6), NULL)), KR_I32, 5, 3,
           4, 2, 6);
  const kr_array square = tensor(context, KR_I32, SHAPE(2, 2), NULL);
  HOLDS(EINSUM("ii", square), 5);
  HOLDS(EINSUM("...ii->...i", square), 1, 4);
  HOLDS(EINSUM(",ij->ji", scalar(KR_I32, 2), square), 2, 6, 4, 8);
}

DEVICE_TEST(einsum, it_computes_in_the_dtype_of_its_result) {
  const kr_array bytes = VECTOR(context, KR_I8, 100, 100);
  HOLDS(EINSUM("i,i", bytes, bytes), 32);
  const kr_array wider = scalar(KR_I32, 0);
  OK(kr_einsum("i,i", ARRAYS(bytes, bytes), &wider));
  HOLDS(wider, 20000);
  const kr_array mixed =
      EINSUM("i,i,->i", bytes, VECTOR(context, KR_C64, I, 2), scalar(KR_F64, 0.5));
  HAS_TYPE(mixed, KR_C128, 2);
  HOLDS(mixed, 50 * I, 100);
  REFUSED(kr_einsum("i->", ARRAYS(mixed), &wider),
          "operand 0 is complex128 (2) and out is int32 ()");
}

DEVICE_TEST(einsum, a_transpose_is_exact_and_may_be_in_place) {
  const kr_array a = tensor(context, KR_C128, SHAPE(2, 2), WIDE(1, INFINITY, NAN, 4));
  OK(kr_einsum("ij->ji", ARRAYS(a), &a));
  HOLDS(a, 1, NAN, INFINITY, 4);
}

CPU_TEST(einsum, a_plan_tells_its_order_and_cost) {
  const kr_array c = tensor(context, KR_F64, SHAPE(10, 10), NULL);
  const kr_array v = tensor(context, KR_F64, SHAPE(10, 10, 10, 10), NULL);
  const kr_array out = tensor(context, KR_F64, SHAPE(10, 10, 10, 10), NULL);
  force_route(context, KR_BY_GEMM);
  const kr_prepared_info info = info_of(
      PREPARE(kr_einsum_prepare("pi,qj,pqrs,rk,sl->ijkl", ARRAYS(c, c, v, c, c), &out, PREPARED)));
  cr_assert_eq(info.multiply_adds, 4e5);
  cr_assert(info.contractions == 4 && info.gemms == 4 && info.copies == 0);
  cr_assert(info.order[0] == 2 || info.order[1] == 2);
  cr_assert_lt(info.workspace_bytes, 240000);
}

CPU_TEST(einsum, a_ring_of_shuffled_tensors_is_contracted_cheaply) {
  enum { COUNT = 24 };
  kr_array operands[COUNT];
  char subscripts[4 * COUNT] = "";
  for (int k = 0; k < COUNT; k++) {
    operands[k] = tensor(context, KR_F64, SHAPE(3, 3), WIDE(1, 1, 0, 0, 1, 0, 0, 0, 2));
    sprintf(subscripts + strlen(subscripts), "%s%c%c", k ? "," : "", 'a' + 7 * k % COUNT,
            'a' + (7 * k + 1) % COUNT);
  }
  const kr_array out = scalar(KR_F64, 0);
  kr_prepared *p = PREPARE(kr_einsum_prepare(subscripts, COUNT, operands, &out, PREPARED));
  cr_assert_eq(info_of(p).multiply_adds, 22 * 27 + 9);
  OK(kr_prepared_run(p));
  HOLDS(out, 2 + (1 << COUNT));
}

CPU_TEST(einsum, there_is_no_limit_on_operands) {
  enum { COUNT = 300 };
  kr_array *operands = scratch(COUNT, sizeof *operands);
  char subscripts[2 * COUNT + 4] = "";
  for (int k = 0; k < COUNT; k++) {
    operands[k] = VECTOR(context, KR_F64, -1, 2);
    sprintf(subscripts + strlen(subscripts), k + 1 < COUNT ? "i," : "i->i");
  }
  HOLDS(MADE(kr_einsum_new(subscripts, COUNT, operands, RESULT)), 1, 0x1p300L);
}

CPU_TEST(einsum, mistakes_are_named) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 3), NULL);
  NO_EINSUM("ij,jk",
            "'j' is 3 long in operand 0, of shape (2, 3), but 2 long in operand 1, of shape (2, 3)",
            a, a);
  NO_EINSUM("ii", "its axes 0 and 1, both 'i', must agree", view(a, ":1"));
  NO_EINSUM("ijk", "operand 0 has shape (2, 3), but 3 subscripts", a);
  NO_EINSUM("i", "but 1 subscript", a);
  NO_EINSUM("ij,jk", "are for 2 operands, but there is 1", a);
  NO_EINSUM("ij->k", "'k', which no operand has", a);
  NO_EINSUM("ij->ii", "'i' twice", a);
  NO_EINSUM("i...->i", "the result needs one too", a);
  NO_EINSUM("...i...", "only one ellipsis", a);
  NO_EINSUM("i..j", "expected a letter", a);
  NO_EINSUM("i1", "column 2", a);
  NO_EINSUM("ij->i->j", "expected the end", a);
  NO_EINSUM("...,...", "an axis of '...' is 3 long", a, view(a, ":, :2"));
  NO_EINSUM(NULL, "null", a);
  REFUSED(kr_einsum("ij->ji", ARRAYS(a), &a),
          "the result has shape (3, 2), but out has shape (2, 3)");
  HOLDS(a, 1, 2, 3, 4, 5, 6);
}

DEVICE_TEST(einsum, tensordot_outer_and_kron_are_contractions) {
  const kr_array a = operand(context, KR_C64, SHAPE(2, 3, 4));
  const kr_array b = operand(context, KR_F32, SHAPE(3, 4, 2));
  kr_array out = MADE(kr_tensordot_new(&a, &b, 2, NULL, NULL, RESULT));
  EQUALS(out, plain_einsum("ijk,jkl->il", ARRAYS(a, b)));
  out = MADE(kr_tensordot_new(&a, &b, 2, (int[]){-1, 0}, (int[]){1, 2}, RESULT));
  EQUALS(out, plain_einsum("ijk,lki->jl", ARRAYS(a, b)));
  out = MADE(kr_outer_new(&a, &b, RESULT));
  HAS_TYPE(out, KR_C64, 2, 3, 4, 3, 4, 2);
  EQUALS(out, plain_einsum("ijk,lmn->ijklmn", ARRAYS(a, b)));

  const kr_array matrix = view(b, "0");
  out = operand(context, KR_C64, SHAPE(2, 12, 8));
  OK(kr_kron(&a, &matrix, &out));
  EQUALS(out, plain_einsum("ijk,lm->ijlkm", ARRAYS(a, matrix)));
  HOLDS(MADE(kr_kron_new((kr_array[]){VECTOR(context, KR_U8, 1, 10)},
                         (kr_array[]){VECTOR(context, KR_U8, 5, 6)}, RESULT)),
        5, 6, 50, 60);
  NOT_MADE(kr_tensordot_new(&a, &b, 1, NULL, NULL, RESULT),
           "axis 2 of a and axis 0 of b must agree");
  NOT_MADE(kr_tensordot_new(&a, &a, 2, (int[]){1, 1}, (int[]){1, 1}, RESULT), "named twice");
}
