/* PETSc's matrices and preconditioners as Krait's operators. */
#ifndef KRAIT_PETSC_OPERATORS_H
#define KRAIT_PETSC_OPERATORS_H

#include <krait/mpi.h>
#include <petsc/private/kspimpl.h>

/* As PetscCall, for a call of Krait's. */
#define KraitCall(call) \
  PetscCheck((call) == KR_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", kr_last_error())

kr_array kr_petsc_vector(const PetscScalar *values, PetscInt length);

/* Whether Krait takes the matrix's entries, rather than its products. */
PetscErrorCode kr_petsc_has_entries(Mat a, PetscBool *out);

/* Copies the entries of A or its transpose into a new `*op` or, if there is one, as its values. */
PetscErrorCode kr_petsc_copy_entries(kr_context *context, Mat a, PetscBool transposes,
                                     kr_operator **op);

/* A callback that applies the KSP's matrix, or its PC. It must not outlive the KSP. */
PetscErrorCode kr_petsc_wrap(kr_context *context, KSP ksp, Mat a, PetscBool is_pc,
                             kr_operator **out);

/* Finds by four products whether such a callback is Hermitian and, for a PC, whether it varies. */
PetscErrorCode kr_petsc_probe(kr_operator *op, PetscBool is_pc);

/* The vectors of a null space as columns, which last until `*owner` is destroyed. */
PetscErrorCode kr_petsc_columns(MatNullSpace space, PetscInt rows, kr_array *out,
                                kr_buffer **owner);

#endif
