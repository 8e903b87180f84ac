/* The methods and the preconditioners that options can name. A row X(NAME, name) gives the choice
   "name" and the constant KR_METHOD_NAME or KR_PRECOND_NAME. It needs a kr_name_method or a
   kr_name_precond, which says what the kind can do and what it costs. */
#ifndef KRAIT_SOLVERS_OPTIONS_KINDS_H
#define KRAIT_SOLVERS_OPTIONS_KINDS_H

// clang-format off
/* "auto" takes the first that suits the system. */
#define KR_METHODS(X)       \
  X(MINRES, minres)         \
  X(MINRES_QLP, minres_qlp) \
  X(CG, cg)                 \
  X(SQMR, sqmr)             \
  X(IDR, idr)               \
  X(GMRES, gmres)           \
  X(FGMRES, fgmres)         \
  X(BICGSTAB, bicgstab)     \
  X(LSMR, lsmr)

/* "auto" compares those that have a forecast. */
#define KR_PRECONDS(X)          \
  X(NONE, none)                 \
  X(JACOBI, jacobi)             \
  X(EQUILIBRATE, equilibrate)   \
  X(MATCHING, matching)         \
  X(BLOCK_JACOBI, block_jacobi) \
  X(CHEBYSHEV, chebyshev)       \
  X(IC0, ic0)                   \
  X(IC, ic)                     \
  X(ILU0, ilu0)                 \
  X(ILUT, ilut)                 \
  X(LU, lu)                     \
  X(ILDL, ildl)                 \
  X(LDL, ldl)                   \
  X(AMG, amg)                   \
  X(SADDLE, saddle)             \
  X(CIRCULANT, circulant)       \
  X(NYSTROM, nystrom)
// clang-format on

#define KR_METHOD_CONSTANT(NAME, name) KR_METHOD_##NAME,
#define KR_PRECOND_CONSTANT(NAME, name) KR_PRECOND_##NAME,
enum { KR_METHOD_AUTO, KR_METHODS(KR_METHOD_CONSTANT) KR_METHOD_COUNT };
enum { KR_PRECOND_AUTO, KR_PRECONDS(KR_PRECOND_CONSTANT) KR_PRECOND_COUNT };

#endif
