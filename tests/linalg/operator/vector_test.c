#include "linalg/operator/vector.h"

#include "tests/support/numbers.h"

DEVICE_TEST(vector, an_absent_term_or_combination_does_not_end_its_list) {
  const kr_space space = {KR_F64, 2};
  const kr_array x = array_of(context, KR_F64, 2, NUMBERS(1, 2));
  const kr_array y = array_of(context, KR_F64, 2, NUMBERS(10, 20));
  const kr_array out = array_of(context, KR_F64, 2, NULL);
  const kr_combination sum = {
      space, {kr_times(5, NULL), kr_times(3, x.data), kr_times(1, y.data)}, .out = out.data};
  OK(kr_vector_combine(context, &sum));
  CLOSE(&out, 2, NUMBERS(13, 26), 0);

  const kr_sweep sweep = {
      space,
      .lincombs[2] = {out.data, {kr_times(2, x.data), kr_times(5, NULL), kr_times(-1, y.data)}}};
  OK(kr_vector_sweep(context, &sweep, NULL));
  CLOSE(&out, 2, NUMBERS(-8, -16), 0);
}
