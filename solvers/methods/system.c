#include "solvers/methods/system.h"

kr_status kr_system_apply(const kr_system *system, bool is_adjoint, double factor, const void *x,
                          void *y, double *norm) {
  KR_TRY(kr_matvec_apply(is_adjoint ? &system->adjoint : &system->a, x, y));
  const kr_combination image = {is_adjoint ? system->space : system->range,
                                {kr_times(factor, y), kr_shift_term(system, is_adjoint, factor, x)},
                                .out = y};
  return kr_vector_combine_norm(system->context, &image, norm);
}

kr_status kr_precondition(const kr_system *system, const void *r, void *z) {
  if (!system->projected || system->null_space.count == 0) {
    return kr_matvec_apply(&system->m, r, z);
  }
  KR_TRY(kr_vector_scale(system->context, system->space, 1, r, system->projected));
  KR_TRY(kr_remove_null_space(system, system->projected));
  KR_TRY(kr_matvec_apply(&system->m, system->projected, z));
  return kr_remove_null_space(system, z);
}
