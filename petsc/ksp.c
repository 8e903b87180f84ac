/* The KSP type "krait". docs/petsc.md is its manual. */
#include "petsc/operators.h"

typedef enum pc_choice { PC_AUTO, PC_KRAIT, PC_PETSC } pc_choice;

/* What an operator was made from. */
typedef struct origin {
  PetscObjectId id;
  PetscObjectState pattern, values;
  PetscBool transposes;
} origin;

typedef struct krait {
  char options[1024];
  char replaced_pc[64]; /* the type of the PC whose place Krait's takes, or "" */
  kr_context *context;
  kr_operator *a;
  kr_solver *solver;
  origin of_a;
  PetscObjectId null_space, near_null_space; /* that the solver has, or 0 */
  PetscInt copies, renewals;                 /* of A's pattern, and of its values alone */
  kr_report report;
} krait;

static PetscErrorCode read_options(KSP ksp, pc_choice *choice, PetscBool *has_pc_type) {
  static const char *const choices[] = {"auto", "krait", "petsc", "pc_choice", "PC_", NULL};
  krait *self = ksp->data;
  PetscOptions options = ((PetscObject)ksp)->options;
  const char *prefix = ((PetscObject)ksp)->prefix;
  char device[32] = "cpu";
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(options, prefix, "-ksp_krait_options", self->options,
                                  sizeof self->options, NULL));
  PetscCall(
      PetscOptionsGetString(options, prefix, "-ksp_krait_device", device, sizeof device, NULL));
  PetscCall(
      PetscOptionsGetEnum(options, prefix, "-ksp_krait_pc", choices, (PetscEnum *)choice, NULL));
  PetscCall(PetscOptionsHasName(options, prefix, "-pc_type", has_pc_type));
  if (!self->context) {
    KraitCall(kr_mpi_context_create(PetscObjectComm((PetscObject)ksp), device, &self->context));
  }
  PetscFunctionReturn(0);
}

/* PETSc sets up its PC after this, so one that will not be used becomes PCNONE. By then it has
   given the PC a default type, which cannot be told from the same type set by the program. */
static PetscErrorCode set_up(KSP ksp) {
  krait *self = ksp->data;
  pc_choice choice = PC_AUTO;
  PetscBool has_pc_type = PETSC_FALSE;
  PetscBool has_entries = PETSC_FALSE;
  PetscBool is_default = PETSC_FALSE;
  PCType type = NULL;
  Mat a = NULL;
  PetscFunctionBegin;
  PetscCall(read_options(ksp, &choice, &has_pc_type));
  PetscCall(PCGetOperators(ksp->pc, &a, NULL));
  PetscCall(kr_petsc_has_entries(a, &has_entries));
  PetscCall(PCGetType(ksp->pc, &type));
  PetscCall(
      PetscObjectTypeCompareAny((PetscObject)ksp->pc, &is_default, PCILU, PCICC, PCBJACOBI, ""));
  const PetscBool is_unchosen = !has_pc_type && has_entries && (is_default || !type);
  if (choice == PC_KRAIT || (choice == PC_AUTO && is_unchosen)) {
    if (!*self->replaced_pc) {
      PetscCall(PetscStrncpy(self->replaced_pc, type ? type : PCBJACOBI, sizeof self->replaced_pc));
    }
    PetscCall(PCSetType(ksp->pc, PCNONE));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode reset(KSP ksp) {
  krait *self = ksp->data;
  PetscFunctionBegin;
  kr_solver_destroy(self->solver);
  kr_operator_destroy(self->a);
  self->solver = NULL;
  self->a = NULL;
  self->null_space = self->near_null_space = 0;
  PetscFunctionReturn(0);
}

/* The solver keeps its set-up for as long as the pattern stays. A shell may change unseen. */
static PetscErrorCode follow_matrix(KSP ksp, Mat a) {
  krait *self = ksp->data;
  origin now = {.transposes = ksp->transpose_solve};
  PetscBool has_entries = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(kr_petsc_has_entries(a, &has_entries));
  PetscCall(PetscObjectGetId((PetscObject)a, &now.id));
  PetscCall(PetscObjectStateGet((PetscObject)a, &now.values));
  PetscCall(MatGetNonzeroState(a, &now.pattern));

  /* A change to one rank's rows may show in its state alone. */
  const origin *old = &self->of_a;
  enum { PATTERN, VALUES, KINDS };
  int changes[] = {!has_entries || now.id != old->id || now.pattern != old->pattern ||
                       now.transposes != old->transposes || !self->solver,
                   now.values != old->values};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, changes, KINDS, MPI_INT, MPI_LOR,
                             PetscObjectComm((PetscObject)ksp)));
  if (changes[PATTERN]) {
    PetscCall(reset(ksp));
  }
  if (!has_entries) {
    PetscCall(kr_petsc_wrap(self->context, ksp, a, PETSC_FALSE, &self->a));
    PetscCall(kr_petsc_probe(self->a, PETSC_FALSE));
  } else if (changes[PATTERN] || changes[VALUES]) {
    PetscCall(kr_petsc_copy_entries(self->context, a, now.transposes, &self->a));
    self->copies += changes[PATTERN];
    self->renewals += !changes[PATTERN];
  }
  self->of_a = now;
  KraitCall(self->solver ? KR_OK : kr_solver_create(self->a, NULL, &self->solver));
  PetscFunctionReturn(0);
}

static kr_status set_near_null_space(kr_solver *solver, const kr_array *vectors) {
  return kr_solver_set_hints(solver, &(kr_hints){.near_null = vectors});
}

static PetscErrorCode follow_space(KSP ksp, MatNullSpace space, PetscObjectId *known,
                                   kr_status (*set)(kr_solver *solver, const kr_array *vectors)) {
  PetscObjectId id = 0;
  PetscInt rows = 0;
  kr_array vectors = {0};
  kr_buffer *owner = NULL;
  PetscFunctionBegin;
  PetscCall(space ? PetscObjectGetId((PetscObject)space, &id) : 0);
  if (id != *known) {
    PetscCall(VecGetLocalSize(ksp->vec_sol, &rows));
    PetscCall(space ? kr_petsc_columns(space, rows, &vectors, &owner) : 0);
    const kr_status status = set(((krait *)ksp->data)->solver, vectors.shape[1] ? &vectors : NULL);
    kr_buffer_destroy(owner);
    KraitCall(status);
    *known = id;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode follow_settings(KSP ksp, Mat a) {
  krait *self = ksp->data;
  PetscBool is_none = PETSC_FALSE;
  PetscBool reuses = PETSC_FALSE;
  kr_operator *m = NULL;
  char options[sizeof self->options + 256];
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCNONE, &is_none));
  PetscCall(PCGetReusePreconditioner(ksp->pc, &reuses));
  PetscCall(PetscSNPrintf(options, sizeof options, "precond=%s refresh=%s %s",
                          is_none && !*self->replaced_pc ? "none" : "auto",
                          reuses ? "never" : "auto", self->options));
  KraitCall(kr_solver_set_tolerances(self->solver, ksp->rtol, ksp->abstol));
  KraitCall(kr_solver_set_max_iterations(self->solver, ksp->max_it));
  KraitCall(kr_solver_set_guess(self->solver, !ksp->guess_zero));
  KraitCall(kr_solver_set_options(self->solver, options));

  if (!is_none) {
    PetscCall(kr_petsc_wrap(self->context, ksp, a, PETSC_TRUE, &m));
    PetscCall(kr_petsc_probe(m, PETSC_TRUE));
  }
  const kr_status status = kr_solver_set_preconditioner(self->solver, m);
  kr_operator_destroy(m);
  KraitCall(status);
  PetscFunctionReturn(0);
}

typedef struct watch {
  KSP ksp;
  PetscReal b_norm;
  int64_t next; /* iteration to be shown; a set-up and a restart repeat one */
} watch;

static int monitor(void *user, const kr_progress *progress) {
  watch *w = user;
  if (progress->is_setting_up || progress->iteration < w->next) {
    return 0;
  }
  w->next = progress->iteration + 1;
  w->ksp->its = (PetscInt)progress->iteration;
  w->ksp->rnorm = (PetscReal)progress->residual * w->b_norm;
  return KSPLogResidualHistory(w->ksp, w->ksp->rnorm) ||
         KSPMonitor(w->ksp, w->ksp->its, w->ksp->rnorm);
}

static KSPConvergedReason reason_for(KSP ksp, const kr_report *report) {
  switch (report->outcome) {
    case KR_CONVERGED:
    case KR_SOLVED_TO_ROUNDING:
      return report->residual_norm <= ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    case KR_LEAST_SQUARES:
      return KSP_CONVERGED_RTOL_NORMAL;
    case KR_MAX_ITERATIONS:
      return ksp->normtype == KSP_NORM_NONE ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
    case KR_INCONSISTENT:
      return KSP_DIVERGED_NULL;
    case KR_INDEFINITE_PRECONDITIONER:
      return KSP_DIVERGED_INDEFINITE_PC;
    case KR_INDEFINITE_OPERATOR:
      return KSP_DIVERGED_INDEFINITE_MAT;
    case KR_NOT_FINITE:
      return KSP_DIVERGED_NANORINF;
    default:
      return KSP_DIVERGED_BREAKDOWN;
  }
}

static PetscErrorCode iterate(KSP ksp) {
  krait *self = ksp->data;
  watch w = {.ksp = ksp};
  const PetscScalar *b = NULL;
  PetscScalar *x = NULL;
  PetscInt rows = 0;
  PetscInt cols = 0;
  PetscFunctionBegin;
  PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &w.b_norm));
  KraitCall(kr_solver_set_monitor(self->solver,
                                  ksp->numbermonitors || ksp->res_hist ? monitor : NULL, &w));
  PetscCall(VecGetLocalSize(ksp->vec_rhs, &rows));
  PetscCall(VecGetLocalSize(ksp->vec_sol, &cols));
  PetscCall(VecGetArrayRead(ksp->vec_rhs, &b));
  PetscCall(VecGetArray(ksp->vec_sol, &x));
  const kr_status status = kr_solver_solve(self->solver, (kr_array[]){kr_petsc_vector(b, rows)},
                                           (kr_array[]){kr_petsc_vector(x, cols)}, &self->report);
  PetscCall(VecRestoreArray(ksp->vec_sol, &x));
  PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &b));
  KraitCall(status == KR_NOT_SOLVED && self->report.outcome != KR_STOPPED ? KR_OK : status);

  ksp->its = (PetscInt)self->report.iterations;
  ksp->rnorm = (PetscReal)self->report.residual_norm;
  ksp->reason = reason_for(ksp, &self->report);
  PetscCall(PetscInfo(ksp, "%s\n", self->report.message));
  PetscFunctionReturn(0);
}

static PetscErrorCode solve(KSP ksp) {
  krait *self = ksp->data;
  Mat a = NULL;
  MatNullSpace space = NULL;
  PetscFunctionBegin;
  PetscCall(PCGetOperators(ksp->pc, &a, NULL));
  PetscCall(follow_matrix(ksp, a));
  PetscCall((ksp->transpose_solve ? MatGetTransposeNullSpace : MatGetNullSpace)(a, &space));
  PetscCall(follow_space(ksp, space, &self->null_space, kr_solver_set_null_space));
  PetscCall(MatGetNearNullSpace(a, &space));
  PetscCall(follow_space(ksp, space, &self->near_null_space, set_near_null_space));
  PetscCall(follow_settings(ksp, a));
  PetscCall(iterate(ksp));
  PetscFunctionReturn(0);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  const krait *self = ksp->data;
  const kr_report *r = &self->report;
  PetscBool is_text = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (is_text && *r->message) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "  Krait %s, method %s, preconditioner %s: %s\n",
                                     kr_version(), r->method, r->precond, r->message));
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  patterns analysed: %" PetscInt_FMT ", new values: %" PetscInt_FMT "\n",
        self->copies, self->renewals));
  }
  PetscFunctionReturn(0);
}

/* The KSP may only be changing its type, and then wants its PC back. */
static PetscErrorCode destroy(KSP ksp) {
  krait *self = ksp->data;
  PetscBool is_none = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(reset(ksp));
  kr_context_destroy(self->context);
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCNONE, &is_none));
  PetscCall(is_none && *self->replaced_pc ? PCSetType(ksp->pc, self->replaced_pc) : 0);
  PetscCall(KSPDestroyDefault(ksp));
  PetscFunctionReturn(0);
}

/* Krait tests the true residual, whichever norm and side the program asks for. */
static PetscErrorCode create(KSP ksp) {
  krait *self = NULL;
  PetscFunctionBegin;
  PetscCall(PetscNew(&self));
  ksp->data = self;
  ksp->setupnewmatrix = PETSC_TRUE;
  ksp->ops->setup = set_up;
  ksp->ops->solve = solve;
  ksp->ops->reset = reset;
  ksp->ops->destroy = destroy;
  ksp->ops->view = view;
  ksp->ops->buildsolution = KSPBuildSolutionDefault;
  ksp->ops->buildresidual = KSPBuildResidualDefault;
  for (KSPNormType norm = KSP_NORM_NONE; norm <= KSP_NORM_NATURAL; norm++) {
    const PetscInt priority = norm == KSP_NORM_UNPRECONDITIONED ? 3 : 1;
    PetscCall(KSPSetSupportedNorm(ksp, norm, PC_LEFT, priority));
    PetscCall(KSPSetSupportedNorm(ksp, norm, PC_RIGHT, 1));
  }
  PetscFunctionReturn(0);
}

/* PETSc looks for this name in libkrait_petsc. */
KR_API PetscErrorCode PetscDLLibraryRegister_krait_petsc(void);

PetscErrorCode PetscDLLibraryRegister_krait_petsc(void) {
  return KSPRegister("krait", create);
}
