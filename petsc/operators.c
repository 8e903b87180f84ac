#include "petsc/operators.h"

_Static_assert(sizeof(PetscReal) == 4 || sizeof(PetscReal) == 8, "Krait has 32 or 64 bits");

static kr_dtype scalar_type(void) {
  const kr_dtype types[2][2] = {{KR_F32, KR_F64}, {KR_C64, KR_C128}};
  return types[PetscDefined(USE_COMPLEX)][sizeof(PetscReal) / 8];
}

kr_array kr_petsc_vector(const PetscScalar *values, PetscInt length) {
  return kr_array_vector(NULL, (void *)values, scalar_type(), length);
}

static kr_array index_vector(PetscInt *indices, PetscInt length) {
  return kr_array_vector(NULL, indices, PetscDefined(USE_64BIT_INDICES) ? KR_I64 : KR_I32, length);
}

PetscErrorCode kr_petsc_has_entries(Mat a, PetscBool *out) {
  return PetscObjectBaseTypeCompareAny((PetscObject)a, out, MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ,
                                       MATMPIBAIJ, "");
}

/* A rank's rows in CSR form. */
typedef struct own_rows {
  PetscInt count, *starts, *columns;
  PetscScalar *values;
} own_rows;

static PetscErrorCode list_rows(Mat a, own_rows *out) {
  PetscInt first = 0;
  MatInfo info;
  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(a, &first, NULL));
  PetscCall(MatGetLocalSize(a, &out->count, NULL));
  PetscCall(MatGetInfo(a, MAT_LOCAL, &info));
  PetscCall(PetscMalloc3(out->count + 1, &out->starts, (size_t)info.nz_used, &out->columns,
                         (size_t)info.nz_used, &out->values));
  out->starts[0] = 0;
  for (PetscInt i = 0; i < out->count; i++) {
    PetscInt length = 0;
    const PetscInt *columns = NULL;
    const PetscScalar *values = NULL;
    PetscCall(MatGetRow(a, first + i, &length, &columns, &values));
    PetscCall(PetscArraycpy(out->columns + out->starts[i], columns, length));
    PetscCall(PetscArraycpy(out->values + out->starts[i], values, length));
    out->starts[i + 1] = out->starts[i] + length;
    PetscCall(MatRestoreRow(a, first + i, &length, &columns, &values));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode kr_petsc_copy_entries(kr_context *context, Mat a, PetscBool transposes,
                                     kr_operator **op) {
  Mat transpose = NULL;
  own_rows r;
  PetscInt cols = 0;
  PetscInt own_cols = 0;
  PetscFunctionBegin;
  if (transposes) {
    PetscCall(MatTranspose(a, MAT_INITIAL_MATRIX, &transpose));
    a = transpose;
  }
  PetscCall(MatGetSize(a, NULL, &cols));
  PetscCall(MatGetLocalSize(a, NULL, &own_cols));
  PetscCall(list_rows(a, &r));
  PetscCall(MatDestroy(&transpose));

  const kr_sparse matrix = {.format = KR_CSR,
                            .rows = r.count,
                            .cols = cols,
                            .row_index = index_vector(r.starts, r.count + 1),
                            .col_index = index_vector(r.columns, r.starts[r.count]),
                            .values = kr_petsc_vector(r.values, r.starts[r.count])};
  const kr_status status = *op ? kr_operator_set_values(*op, &matrix.values)
                               : kr_mpi_operator_sparse(context, &matrix, own_cols, op);
  PetscCall(PetscFree3(r.starts, r.columns, r.values));
  KraitCall(status);
  PetscFunctionReturn(0);
}

/* The `user` of a callback. */
typedef struct action {
  KSP ksp;
  Mat a; /* null for the PC */
  Vec x, y;
} action;

/* The copies serve any device on either side. */
static PetscErrorCode copy_and_apply(const action *self, const kr_array *x, const kr_array *y) {
  PetscScalar *to = NULL;
  const PetscScalar *from = NULL;
  PetscFunctionBegin;
  PetscCall(VecGetArrayWrite(self->x, &to));
  KraitCall(kr_array_copy(x, (kr_array[]){kr_petsc_vector(to, (PetscInt)x->shape[0])}));
  PetscCall(VecRestoreArrayWrite(self->x, &to));
  PetscCall(self->a ? KSP_MatMult(self->ksp, self->a, self->x, self->y)
                    : KSP_PCApply(self->ksp, self->x, self->y));
  PetscCall(VecGetArrayRead(self->y, &from));
  KraitCall(kr_array_copy((kr_array[]){kr_petsc_vector(from, (PetscInt)y->shape[0])}, y));
  PetscCall(VecRestoreArrayRead(self->y, &from));
  PetscFunctionReturn(0);
}

static kr_status apply(void *user, const kr_array *x, const kr_array *y) {
  return copy_and_apply(user, x, y) ? kr_set_error(KR_CALLBACK_ERROR, "PETSc's product failed")
                                    : KR_OK;
}

static void destroy_action(void *user) {
  action *self = user;
  (void)VecDestroy(&self->x);
  (void)VecDestroy(&self->y);
  (void)PetscFree(self);
}

PetscErrorCode kr_petsc_wrap(kr_context *context, KSP ksp, Mat a, PetscBool is_pc,
                             kr_operator **out) {
  action *self = NULL;
  PetscInt length = 0;
  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(a, &length, NULL));
  PetscCall(PetscNew(&self));
  *self = (action){.ksp = ksp, .a = is_pc ? NULL : a};
  PetscCall(MatCreateVecs(a, &self->x, &self->y));
  KraitCall(
      kr_operator_callback(context, scalar_type(), length, length, KR_GENERAL, apply, self, out));
  KraitCall(kr_operator_set_destructor(*out, destroy_action));
  PetscFunctionReturn(0);
}

PetscErrorCode kr_petsc_probe(kr_operator *op, PetscBool is_pc) {
  kr_defects defects;
  PetscFunctionBegin;
  KraitCall(kr_operator_set_traits(op, 0));
  KraitCall(kr_operator_set_symmetry(op, KR_HERMITIAN));
  const kr_status status = kr_operator_check(op, &defects);
  if (status == KR_INVALID_ARGUMENT) {
    KraitCall(kr_operator_set_symmetry(op, KR_GENERAL));
    KraitCall(kr_operator_set_traits(
        op, is_pc && defects.linearity > defects.tolerance ? KR_VARYING : 0));
  } else {
    KraitCall(status);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode kr_petsc_columns(MatNullSpace space, PetscInt rows, kr_array *out,
                                kr_buffer **owner) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec *vectors = NULL;
  PetscFunctionBegin;
  PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  const int64_t shape[] = {rows, count + (has_constant ? 1 : 0)};
  const kr_array one = kr_array_scalar(&(double){1}, KR_F64);
  KraitCall(kr_array_full(NULL, scalar_type(), 2, shape, KR_FORTRAN_ORDER, &one, out, owner));
  for (PetscInt k = 0; k < count; k++) {
    const PetscScalar *values = NULL;
    PetscCall(VecGetArrayRead(vectors[k], &values));
    PetscCall(PetscArraycpy((PetscScalar *)out->data + (int64_t)k * rows, values, rows));
    PetscCall(VecRestoreArrayRead(vectors[k], &values));
  }
  PetscFunctionReturn(0);
}
