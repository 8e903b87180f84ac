#include "solvers/equipment.h"

#include <stdio.h>

#include "solvers/precond/diagonal.h"

/* Gives the problem its methods, the preconditioner `m` and its vectors. */
static kr_status equip(kr_attempts *t, const kr_choice *choice, kr_operator *m,
                       kr_attempt *record) {
  kr_problem *problem = t->problem;
  snprintf(record->method, sizeof record->method, "%s", choice->method->name);
  problem->method = choice->method;
  problem->later_method = choice->later_method;
  problem->shares_rhs = choice->shares_rhs;
  KR_FOR_EACH_COLUMN(c, problem) {
    c->run.pairing = choice->pairing;
    c->run.system.adjoint = c->posed.adjoint = choice->adjoint;
    c->run.system.m = kr_action_of(m, t->facts.dtype);
    c->run.system.m.context = c->run.system.context;
  }
  return kr_workspace_assign(&t->solver->workspace, t->solver->a->context, problem);
}

void kr_unequip(const kr_attempts *t) {
  KR_FOR_EACH_COLUMN(c, t->problem) {
    c->run.system.m.op = NULL;
  }
}

kr_status kr_use_operator(kr_attempts *t, kr_operator *m, const kr_precond *own,
                          kr_attempt *record) {
  kr_facts f = t->facts;
  f.m = m;
  f.is_preconditioned = true;
  f.is_varying = m->info.traits & KR_VARYING;
  f.is_indefinite |= m->is_indefinite;
  f.is_nearly_exact = own && own->info.is_complete && own->recipe.definite != KR_DEFINITE_TRUE &&
                      !(m->info.traits & KR_POSITIVE_DEFINITE);
  record->precond = own ? own->info : record->precond;
  record->is_stale = t->is_stale;
  if (t->is_stale || m == t->solver->user_preconditioner) {
    kr_preconditioner_info *info = &record->precond;
    info->has_inertia = false;
    info->positive = info->negative = info->zero = 0;
  }
  kr_choice choice;
  KR_TRY(kr_choose(&f, &choice));
  return equip(t, &choice, m, record);
}

kr_status kr_use_plain(kr_attempts *t, int kind, kr_attempt *record) {
  kr_solver *solver = t->solver;
  kr_facts f = t->facts;
  f.is_preconditioned = kind == KR_PRECOND_JACOBI;
  kr_choice choice;
  KR_TRY(kr_choose(&f, &choice));

  double spread = 0;
  if (kind != KR_PRECOND_NONE && choice.takes_preconditioner && kr_stored_part(f.a) &&
      !f.has_many_shifts && t->call->columns > 0) {
    KR_TRY(kr_jacobi_refresh(f.a, kr_first_shift(t), f.dtype, &solver->jacobi, &spread));
  }
  const bool scales = solver->jacobi && (f.is_preconditioned || kr_policy_scales(spread));
  snprintf(record->precond.name, sizeof record->precond.name, scales ? "jacobi" : "none");
  record->precond.entries = scales ? f.a->total_rows : 0;
  record->precond.bytes = record->precond.entries * kr_scalar_size(f.dtype);
  return equip(t, &choice, scales ? solver->jacobi : NULL, record);
}

kr_status kr_use_new(kr_attempts *t, const kr_recipe *recipe, kr_attempt *record) {
  kr_solver *solver = t->solver;
  t->is_stale = false;
  KR_TRY(kr_precond_make(&solver->study, recipe, &solver->precond));
  return kr_use_operator(t, solver->precond.op, &solver->precond, record);
}

/* Whether the solver's own can serve again, though perhaps for other values. A polynomial cannot go
   stale, since it applies A itself. */
static bool can_keep(kr_attempts *t, const kr_recipe *recipe) {
  const kr_solver *solver = t->solver;
  const kr_precond *old = &solver->precond;
  if (!old->op || !kr_same_recipe(recipe, &old->recipe)) {
    return false;
  }
  t->is_stale = old->version != kr_version_of(solver->a) || old->shift != kr_first_shift(t);
  return !t->is_stale ||
         (solver->settings.refresh != KR_REFRESH_ALWAYS && solver->a->has_entries &&
          recipe->kind != KR_PRECOND_CHEBYSHEV && old->op->info.dtype == solver->study.dtype);
}

kr_status kr_use_recipe(kr_attempts *t, const kr_recipe *recipe, kr_attempt *record) {
  kr_precond *own = &t->solver->precond;
  if (!can_keep(t, recipe)) {
    return kr_use_new(t, recipe, record);
  }
  return kr_use_operator(t, own->op, own, record);
}

void kr_work_on(kr_attempts *t, kr_operator *a) {
  kr_solver *solver = t->solver;
  if (solver->study.a != a) {
    kr_unequip(t);
    kr_solver_forget(solver);
    solver->study.a = a;
  }
  t->problem->is_mixed = a != solver->a;
  t->facts.a = a;
  t->facts.dtype = t->problem->is_mixed ? kr_single_type(t->call->x->dtype) : t->call->x->dtype;
  t->is_stale = t->facts.is_indefinite = false;
  KR_FOR_EACH_COLUMN(c, t->problem) {
    kr_system *system = &c->run.system;
    system->a = kr_action_of(a, t->facts.dtype);
    system->space.dtype = system->range.dtype = t->facts.dtype;
  }
}
