#include "solvers/methods/batch.h"

#include "linalg/array/array.h"

void kr_team_drop_stopped(kr_team *team) {
  int64_t kept = 0;
  for (int64_t k = 0; k < team->count; k++) {
    kr_run *run = team->runs[k];
    if (run->stop == KR_STOP_NONE && !run->monitor->has_stopped) {
      team->runs[kept++] = run;
    }
  }
  team->count = kept;
}

static kr_status multiply_columns(const kr_team *team, const kr_action *action) {
  for (int64_t first = 0; first < team->count; first += KR_MAX_COLUMNS) {
    kr_columns columns = {.count = (int)kr_min(team->count - first, KR_MAX_COLUMNS),
                          .room = team->blocks[0]};
    for (int k = 0; k < columns.count; k++) {
      columns.x[k] = team->runs[first + k]->request.from;
      columns.y[k] = team->runs[first + k]->request.to;
    }
    KR_TRY(KR_STEP(action->op->context, multiply_columns, action->op->matrix, &columns));
  }
  return KR_OK;
}

/* Copies each run's x into the first block, or its y out of the second. */
static kr_status move_columns(const kr_team *team, bool is_y) {
  const kr_system *system = &team->runs[0]->system;
  const kr_space space = is_y == team->runs[0]->request.is_adjoint ? system->space : system->range;
  const kr_array shape = {.ndim = 2, .shape = {space.length, team->count}};
  const kr_array block = kr_array_like(&shape, system->context, team->blocks[is_y], space.dtype);
  for (int64_t k = 0; k < team->count; k++) {
    const kr_request *request = &team->runs[k]->request;
    const kr_array column = kr_column_of(&block, k);
    const kr_array own = kr_array_vector(
        system->context, is_y ? request->to : (void *)request->from, space.dtype, space.length);
    KR_TRY(kr_defer(system->context, is_y ? kr_copy(&column, &own) : kr_copy(&own, &column)));
  }
  return KR_OK;
}

kr_status kr_team_multiply(const kr_team *team) {
  const kr_run *first = team->runs[0];
  const kr_action *action = first->request.is_adjoint ? &first->system.adjoint : &first->system.a;
  const kr_matrix *matrix = kr_matrix_of(action);
  for (int64_t k = 0; k < team->count; k++) {
    team->runs[k]->request.matrix = team->count == 1 ? matrix : NULL;
  }
  if (matrix) {
    return team->count == 1 ? KR_OK : multiply_columns(team, action);
  }
  if (team->count > 1 && team->blocks[1]) {
    KR_TRY(move_columns(team, false));
    KR_TRY(kr_act_on_block(action, team->count, team->blocks[0], team->blocks[1]));
    return move_columns(team, true);
  }
  for (int64_t k = 0; k < team->count; k++) {
    KR_TRY(kr_act(action, team->runs[k]->request.from, team->runs[k]->request.to));
  }
  return KR_OK;
}

kr_status kr_team_step(kr_team team, kr_status (*step)(kr_run *run)) {
  for (; team.count > 0; kr_team_drop_stopped(&team)) {
    KR_TRY(kr_team_multiply(&team));
    for (int64_t k = 0; k < team.count; k++) {
      KR_TRY(step(team.runs[k]));
    }
  }
  return KR_OK;
}
