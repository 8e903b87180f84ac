! All that works on kr_arrays, for the modules that pass native arrays on to it.
module krait_core
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use krait_actions
  use krait_algebra
  use krait_arrays
  use krait_batches
  use krait_c_api
  use krait_contexts
  use krait_eigenpairs
  use krait_errors
  use krait_functions
  use krait_grids
  use krait_matrices
  use krait_matrix_free
  use krait_messages
  use krait_monitors
  use krait_numbers
  use krait_operators
  use krait_preconditioners
  use krait_products
  use krait_reports
  use krait_reverse
  use krait_solvers
  use krait_solving
  implicit none
end module
