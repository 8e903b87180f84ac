/* A program that knows only PETSc. Each case has a known x. It reports in TAP. */
#include <petscksp.h>
#include <petscsnes.h>

enum { SIDE = 40, N = SIDE * SIDE };

#define DO(call) PetscCallAbort(PETSC_COMM_WORLD, call)

static int failures;

static void check(const char *name, int holds) {
  DO(PetscPrintf(PETSC_COMM_WORLD, "%s - %s\n", holds ? "ok" : "not ok", name));
  failures += !holds;
}

/* The Laplacian of a grid's graph, with a shift and a wind. */
static Mat laplacian(double shift, double wind) {
  Mat a = NULL;
  PetscInt first = 0;
  PetscInt end = 0;
  DO(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, N, N, 6, NULL, 6, NULL, &a));
  DO(MatSetOption(a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  DO(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt near[] = {i % SIDE ? i - 1 : -1, (i + 1) % SIDE ? i + 1 : -1, i - SIDE,
                             i + SIDE};
    DO(MatSetValue(a, i, i, shift, ADD_VALUES));
    for (int k = 0; k < 4; k++) {
      if (near[k] >= 0 && near[k] < N) {
        DO(MatSetValue(a, i, near[k], -1 - (k == 0) * wind, ADD_VALUES));
        DO(MatSetValue(a, i, i, 1 + (k == 0) * wind, ADD_VALUES));
      }
    }
  }
  DO(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  DO(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  return a;
}

/* It takes over the matrix. */
static KSP ksp_for(Mat a) {
  KSP ksp = NULL;
  DO(KSPCreate(PETSC_COMM_WORLD, &ksp));
  DO(KSPSetOperators(ksp, a, a));
  DO(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  DO(KSPSetFromOptions(ksp));
  DO(MatDestroy(&a));
  return ksp;
}

static Mat matrix_of(KSP ksp) {
  Mat a = NULL;
  DO(KSPGetOperators(ksp, &a, NULL));
  return a;
}

static PC pc_of(KSP ksp) {
  PC pc = NULL;
  DO(KSPGetPC(ksp, &pc));
  return pc;
}

/* The largest error in a random x of mean zero. With a guess, the solve starts from it. */
static double error_of(KSP ksp, PetscBool transposes) {
  Vec exact = NULL;
  Vec b = NULL;
  Vec x = NULL;
  PetscScalar sum = 0;
  PetscReal error = 0;
  DO(MatCreateVecs(matrix_of(ksp), &exact, &b));
  DO(VecSetRandom(exact, NULL));
  DO(VecSum(exact, &sum));
  DO(VecShift(exact, -sum / N));
  DO(VecDuplicate(exact, &x));
  DO(VecCopy(exact, x));
  DO((transposes ? MatMultTranspose : MatMult)(matrix_of(ksp), exact, b));
  DO((transposes ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
  DO(VecAXPY(x, -1, exact));
  DO(VecNorm(x, NORM_INFINITY, &error));
  DO(VecDestroy(&exact));
  DO(VecDestroy(&b));
  DO(VecDestroy(&x));
  return error;
}

static KSPConvergedReason reason_of(KSP ksp) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  DO(KSPGetConvergedReason(ksp, &reason));
  return reason;
}

static int solves(KSP ksp) {
  return error_of(ksp, PETSC_FALSE) < 1e-6 && reason_of(ksp) == KSP_CONVERGED_RTOL;
}

static PetscInt iterations_of(KSP ksp) {
  PetscInt count = 0;
  DO(KSPGetIterationNumber(ksp, &count));
  return count;
}

static int shows(KSP ksp, const char *words) {
  char text[4096] = "";
  PetscViewer viewer = NULL;
  FILE *file = fmemopen(text, sizeof text - 1, "w");
  DO(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  DO(KSPView(ksp, viewer));
  DO(PetscViewerDestroy(&viewer));
  fclose(file);
  MPI_Bcast(text, sizeof text, MPI_CHAR, 0, PETSC_COMM_WORLD);
  return strstr(text, words) != NULL;
}

static void test_matrices(void) {
  KSP ksp = ksp_for(laplacian(0.01, 0));
  check("a_matrix_is_solved_by_krait", solves(ksp) && shows(ksp, "Krait"));
  check("it_chooses_the_preconditioner", !shows(ksp, "preconditioner user"));
  DO(MatShift(matrix_of(ksp), -0.5));
  check("new_values_are_solved_with", solves(ksp));
  check("new_values_keep_the_pattern", solves(ksp) && shows(ksp, "analysed: 1, new values: 1"));
  DO(MatSetValue(matrix_of(ksp), 0, N - 1, 0.25, INSERT_VALUES));
  DO(MatAssemblyBegin(matrix_of(ksp), MAT_FINAL_ASSEMBLY));
  DO(MatAssemblyEnd(matrix_of(ksp), MAT_FINAL_ASSEMBLY));
  check("a_new_entry_is_seen", solves(ksp) && shows(ksp, "analysed: 2"));
  check("the_transpose_is_solved", error_of(ksp, PETSC_TRUE) < 1e-6 && solves(ksp));
  DO(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  check("a_guess_is_used", error_of(ksp, PETSC_FALSE) < 1e-9 && iterations_of(ksp) < 3);
  DO(KSPSetType(ksp, KSPGMRES));
  check("another_type_gets_its_pc_back", !shows(ksp, "type: none"));
  DO(KSPDestroy(&ksp));
}

static void test_reasons(void) {
  PetscReal history[20] = {0};
  KSP ksp = ksp_for(laplacian(0.01, 0));
  DO(PCSetType(pc_of(ksp), PCNONE));
  DO(KSPSetResidualHistory(ksp, history, 20, PETSC_TRUE));
  DO(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, 5));
  check("the_limit_on_iterations_holds",
        !solves(ksp) && reason_of(ksp) == KSP_DIVERGED_ITS && iterations_of(ksp) == 5);
  check("the_history_is_kept", history[5] > 0 && history[5] < history[0] && history[6] == 0);
  DO(KSPSetTolerances(ksp, 0, 1e-3, PETSC_DEFAULT, 1000));
  check("so_does_an_absolute_tolerance",
        error_of(ksp, PETSC_FALSE) < 0.1 && reason_of(ksp) == KSP_CONVERGED_ATOL);
  DO(MatShift(matrix_of(ksp), NAN));
  check("a_nan_is_a_reason", !solves(ksp) && reason_of(ksp) == KSP_DIVERGED_NANORINF);
  DO(KSPDestroy(&ksp));
}

static void test_null_spaces(void) {
  MatNullSpace constants = NULL;
  DO(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  KSP ksp = ksp_for(laplacian(0, 0));
  DO(MatSetNullSpace(matrix_of(ksp), constants));
  check("a_null_space_is_taken_out_of_x", solves(ksp));
  DO(KSPDestroy(&ksp));
  DO(MatNullSpaceDestroy(&constants));

  /* In D A D, the vector that is nearly null is D^-1 1. */
  Vec d = NULL;
  MatNullSpace near = NULL;
  PetscInt iterations[2];
  DO(PetscOptionsSetValue(NULL, "-ksp_krait_options", "precond=amg"));
  for (int k = 0; k < 2; k++) {
    ksp = ksp_for(laplacian(1e-4, 0));
    DO(MatCreateVecs(matrix_of(ksp), &d, NULL));
    DO(VecSetRandom(d, NULL));
    DO(VecShift(d, 0.2));
    DO(MatDiagonalScale(matrix_of(ksp), d, d));
    DO(VecReciprocal(d));
    DO(VecNormalize(d, NULL));
    DO(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &d, &near));
    DO(MatSetNearNullSpace(matrix_of(ksp), k ? near : NULL));
    iterations[k] = solves(ksp) ? iterations_of(ksp) : -1;
    DO(MatNullSpaceDestroy(&near));
    DO(VecDestroy(&d));
    DO(KSPDestroy(&ksp));
  }
  DO(PetscOptionsClearValue(NULL, "-ksp_krait_options"));
  check("a_near_null_space_helps_multigrid", iterations[1] > 0 && iterations[1] < iterations[0]);
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec y) {
  Mat a = NULL;
  DO(MatShellGetContext(shell, &a));
  return MatMult(a, x, y);
}

static PetscErrorCode count_and_halve(PC pc, Vec x, Vec y) {
  int *calls = NULL;
  DO(PCShellGetContext(pc, &calls));
  ++*calls;
  DO(VecCopy(x, y));
  return VecScale(y, 0.5);
}

static void test_shells(double wind) {
  Mat a = laplacian(0.1, wind);
  Mat shell = NULL;
  int calls = 0;
  DO(MatCreateShell(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, N, N, a, &shell));
  DO(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply));
  KSP ksp = ksp_for(shell);
  check("a_shell_is_solved_as_its_symmetry_allows",
        solves(ksp) && (shows(ksp, "method minres") || shows(ksp, "method cg")) == (wind == 0));
  DO(PCSetType(pc_of(ksp), PCSHELL));
  DO(PCShellSetApply(pc_of(ksp), count_and_halve));
  DO(PCShellSetContext(pc_of(ksp), &calls));
  check("the_programs_own_pc_is_used", solves(ksp) && calls >= iterations_of(ksp));
  DO(KSPDestroy(&ksp));

  KSP inner = NULL;
  ksp = ksp_for(a);
  DO(PCSetType(pc_of(ksp), PCKSP));
  DO(PCKSPGetKSP(pc_of(ksp), &inner));
  DO(KSPSetTolerances(inner, 0.1, PETSC_DEFAULT, PETSC_DEFAULT, 20));
  check("a_pc_that_varies_gets_flexible_gmres", solves(ksp) && shows(ksp, "method fgmres"));
  DO(KSPDestroy(&ksp));
}

/* A x + x^3 - 1.1, whose root is 1. */
static PetscErrorCode cubic(SNES snes, Vec x, Vec f, void *a) {
  DO(VecPointwiseMult(f, x, x));
  DO(VecPointwiseMult(f, f, x));
  DO(MatMultAdd(a, x, f, f));
  return VecShift(f, -1.1);
}

static void test_newton(void) {
  Mat a = laplacian(0.1, 1);
  SNES snes = NULL;
  Vec x = NULL;
  PetscReal error = 0;
  DO(MatCreateVecs(a, &x, NULL));
  DO(VecSetRandom(x, NULL));
  DO(SNESCreate(PETSC_COMM_WORLD, &snes));
  DO(SNESSetFunction(snes, NULL, cubic, a));
  DO(SNESSetUseMatrixFree(snes, PETSC_FALSE, PETSC_TRUE));
  DO(SNESSetFromOptions(snes));
  DO(SNESSolve(snes, NULL, x));
  DO(VecShift(x, -1));
  DO(VecNorm(x, NORM_INFINITY, &error));
  check("newtons_method_takes_products_by_differences", error < 1e-6);
  DO(SNESDestroy(&snes));
  DO(VecDestroy(&x));
  DO(MatDestroy(&a));
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  test_matrices();
  test_reasons();
  test_null_spaces();
  test_shells(0);
  test_shells(2);
  test_newton();
  PetscCall(PetscFinalize());
  return failures > 0;
}
