! The parts of the C headers that the module uses. A type c_x is the struct kr_x.
module krait_c_api
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: KR_MAX_NDIM = 16

  enum, bind(c)
    enumerator :: KR_OK = 0, KR_NOT_SOLVED = 1, KR_INVALID_ARGUMENT = 2, KR_INVALID_FILE = 3
    enumerator :: KR_UNSUPPORTED = 4, KR_OUT_OF_MEMORY = 5, KR_DEVICE_ERROR = 6, KR_WRITE_ERROR = 7
    enumerator :: KR_CALLBACK_ERROR = 8, KR_NOT_FACTORED = 9

    enumerator :: KR_FAILED = 0, KR_CONVERGED = 1, KR_MAX_ITERATIONS = 2, KR_ACCURACY_LIMIT = 3
    enumerator :: KR_INCONSISTENT = 4, KR_INDEFINITE_PRECONDITIONER = 5, KR_NOT_FINITE = 6
    enumerator :: KR_STOPPED = 7, KR_LEAST_SQUARES = 8, KR_INDEFINITE_OPERATOR = 9
    enumerator :: KR_STAGNATED = 10, KR_BREAKDOWN = 11, KR_SOLVED_TO_ROUNDING = 12

    enumerator :: KR_BOOL = 1, KR_I8 = 2, KR_I16 = 3, KR_I32 = 4, KR_I64 = 5, KR_U8 = 6, KR_U16 = 7
    enumerator :: KR_U32 = 8, KR_U64 = 9, KR_F16 = 10, KR_F32 = 11, KR_F64 = 12, KR_C64 = 13
    enumerator :: KR_C128 = 14

    enumerator :: KR_C_ORDER = 0, KR_FORTRAN_ORDER = 1
    enumerator :: KR_GENERAL = 0, KR_SYMMETRIC = 1, KR_HERMITIAN = 2
    enumerator :: KR_POSITIVE_DEFINITE = 1, KR_TAKES_BLOCKS = 2, KR_VARYING = 4
    enumerator :: KR_CSR = 1, KR_CSC = 2, KR_COO = 3
    enumerator :: KR_DIRICHLET = 0, KR_NEUMANN = 1, KR_PERIODIC = 2
    enumerator :: KR_NO_TRANSPOSE = 0, KR_TRANSPOSE = 1, KR_ADJOINT = 2
    enumerator :: KR_INTERLEAVED = 0, KR_STACKED = 1
  end enum

  type, bind(c) :: c_complex
    real(c_double) :: re, im
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr, context = c_null_ptr
    integer(c_int) :: dtype = 0, ndim = 0
    integer(c_int64_t) :: shape(KR_MAX_NDIM) = 0, strides(KR_MAX_NDIM) = 0, reserved(5) = 0
  end type

  type, bind(c) :: c_sparse
    integer(c_int) :: format = 0, symmetry = 0, one_triangle = 0, index_base = 0
    integer(c_int64_t) :: rows = 0, cols = 0
    type(c_array) :: row_index = c_array(), col_index = c_array(), values = c_array()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: c_file_info
    integer(c_int64_t) :: rows, cols
    integer(c_int) :: dtype, is_dense
    type(c_ptr) :: comment, warning, rhs
    integer(c_int64_t) :: first_row, total_rows, reserved(8)
  end type

  type, bind(c) :: c_stencil
    integer(c_int) :: ndim = 0, symmetry = 0
    integer(c_int64_t) :: shape(3) = 0
    integer(c_int) :: boundary(2, 3) = 0
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: offsets = c_null_ptr
    type(c_array) :: coefficients = c_array()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: c_operator_info
    integer(c_int64_t) :: rows = 0, cols = 0, nonzeros = 0
    integer(c_int) :: dtype = 0, symmetry = 0, traits = 0, reserved(21) = 0
    type(c_ptr) :: context = c_null_ptr
  end type

  type, bind(c) :: c_hints
    type(c_ptr) :: near_null = c_null_ptr, fields = c_null_ptr
    type(c_ptr) :: first_inverse = c_null_ptr, schur_inverse = c_null_ptr
    type(c_ptr) :: coordinates = c_null_ptr
    integer(c_int64_t) :: reserved(11) = 0
  end type

  type, bind(c) :: c_preconditioner_info
    character(kind=c_char) :: name(32)
    integer(c_int64_t) :: entries, bytes, levels
    integer(c_int) :: is_complete, has_inertia
    integer(c_int64_t) :: positive, negative, zero, perturbed
    real(c_double) :: diagonal_shift, drop_tolerance, fill
    integer(c_int64_t) :: reserved(17)
  end type

  type, bind(c) :: c_attempt
    character(kind=c_char) :: method(32), reason(256)
    integer(c_int64_t) :: iterations
    real(c_double) :: residual, setup_seconds
    type(c_preconditioner_info) :: precond
    integer(c_int) :: is_stale, is_single, reserved(48)
  end type

  type, bind(c) :: c_report
    integer(c_int) :: outcome, restarts
    integer(c_int64_t) :: iterations
    real(c_double) :: residual, residual_norm, setup_seconds, solve_seconds
    character(kind=c_char) :: method(32), precond(32), message(384)
    integer(c_int64_t) :: columns, solved_columns
    real(c_double) :: normal_residual, removed
    real(c_double) :: norm_estimate, condition_estimate, preconditioned_condition_estimate
    integer(c_int64_t) :: attempts
    real(c_double) :: error_estimate
    character(kind=c_char) :: unused_hints(64)
    integer(c_int64_t) :: products, is_proved, reserved(47)
  end type

  type, bind(c) :: c_member_report
    integer(c_int) :: outcome, method
    integer(c_int64_t) :: iterations
    real(c_double) :: residual, error_estimate
    integer(c_int64_t) :: reserved(2)
  end type

  type, bind(c) :: c_progress
    integer(c_int64_t) :: iteration, max_iterations
    real(c_double) :: residual, tolerance
    integer(c_int64_t) :: column, is_setting_up, reserved(10)
  end type

  abstract interface
    integer(c_int) function kr_apply_fn(user, x, y) bind(c)
      import
      type(c_ptr), value :: user
      type(c_array), intent(in) :: x, y
    end function

    integer(c_int) function kr_monitor_fn(user, progress) bind(c)
      import
      type(c_ptr), value :: user
      type(c_progress), intent(in) :: progress
    end function

    subroutine kr_scalar_fn(user, lambda, value) bind(c)
      import
      type(c_ptr), value :: user
      real(c_double), value :: lambda
      type(c_complex), intent(out) :: value
    end subroutine
  end interface

  interface
    type(c_ptr) function kr_last_error() bind(c)
      import
    end function

    integer(c_int) function kr_set_error(status, message) bind(c)
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: message(*)
    end function

    type(c_ptr) function kr_version() bind(c)
      import
    end function

    integer(c_int) function kr_context_create(device, out) bind(c)
      import
      character(kind=c_char), intent(in) :: device(*)
      type(c_ptr), intent(out) :: out
    end function

    subroutine kr_context_destroy(context) bind(c)
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function kr_context_set_threads(context, threads) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: threads
    end function

    integer(c_int) function kr_context_set_stream(context, stream) bind(c)
      import
      type(c_ptr), value :: context, stream
    end function

    type(c_ptr) function kr_context_stream(context) bind(c)
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function kr_context_synchronize(context) bind(c)
      import
      type(c_ptr), value :: context
    end function

    type(c_ptr) function kr_context_device(context) bind(c)
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function kr_context_agree(context, status) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: status
    end function

    integer(c_int) function kr_mpi_context_create_fortran(comm, device, out) bind(c)
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: device(*)
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_mpi_operator_sparse(context, rows, own_cols, out) bind(c)
      import
      type(c_ptr), value :: context
      type(c_sparse), intent(in) :: rows
      integer(c_int64_t), value :: own_cols
      type(c_ptr), intent(out) :: out
    end function

    subroutine kr_buffer_destroy(buffer) bind(c)
      import
      type(c_ptr), value :: buffer
    end subroutine

    integer(c_int) function kr_array_wrap_fortran(context, data, dtype, ndim, shape, out) bind(c)
      import
      type(c_ptr), value :: context, data
      integer(c_int), value :: dtype, ndim
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_array), intent(out) :: out
    end function

    integer(c_int) function kr_array_empty(context, dtype, ndim, shape, order, out, owner) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: dtype, ndim, order
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_array), intent(out) :: out
      type(c_ptr), intent(out) :: owner
    end function

    integer(c_int) function kr_array_assign(from, to) bind(c)
      import
      type(c_array), intent(in) :: from, to
    end function

    integer(c_int) function kr_array_convert(from, context, dtype, order, out, owner) bind(c)
      import
      type(c_array), intent(in) :: from
      type(c_ptr), value :: context
      integer(c_int), value :: dtype, order
      type(c_array), intent(out) :: out
      type(c_ptr), intent(out) :: owner
    end function

    integer(c_int) function kr_array_reshape(array, ndim, shape, order, out) bind(c)
      import
      type(c_array), intent(in) :: array
      integer(c_int), value :: ndim, order
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_array), intent(out) :: out
    end function

    integer(c_int) function kr_array_slice(array, axis, start, stop, step, out) bind(c)
      import
      type(c_array), intent(in) :: array
      integer(c_int), value :: axis
      integer(c_int64_t), value :: start, stop, step
      type(c_array), intent(out) :: out
    end function

    integer(c_int) function kr_array_at(array, axis, index, out) bind(c)
      import
      type(c_array), intent(in) :: array
      integer(c_int), value :: axis
      integer(c_int64_t), value :: index
      type(c_array), intent(out) :: out
    end function

    integer(c_int) function kr_array_write(array, path, comment) bind(c)
      import
      type(c_array), intent(in) :: array
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), value :: comment
    end function

    integer(c_int) function kr_file_read(path, options, out) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*), options(*)
      type(c_ptr), intent(out) :: out
    end function

    subroutine kr_file_destroy(file) bind(c)
      import
      type(c_ptr), value :: file
    end subroutine

    integer(c_int) function kr_file_describe(file, out) bind(c)
      import
      type(c_ptr), value :: file
      type(c_file_info), intent(out) :: out
    end function

    integer(c_int) function kr_file_sparse(file, out) bind(c)
      import
      type(c_ptr), value :: file
      type(c_sparse), intent(out) :: out
    end function

    integer(c_int) function kr_file_array(file, out) bind(c)
      import
      type(c_ptr), value :: file
      type(c_array), intent(out) :: out
    end function

    integer(c_int) function kr_gemm(alpha, op_a, a, op_b, b, beta, c) bind(c)
      import
      type(c_complex), value :: alpha, beta
      integer(c_int), value :: op_a, op_b
      type(c_array), intent(in) :: a, b, c
    end function

    integer(c_int) function kr_gemm_sum(alpha, op_a, a, op_b, b, beta, c) bind(c)
      import
      type(c_complex), value :: alpha, beta
      integer(c_int), value :: op_a, op_b
      type(c_array), intent(in) :: a, b, c
    end function

    integer(c_int) function kr_geam(alpha, op_a, a, beta, op_b, b, c) bind(c)
      import
      type(c_complex), value :: alpha, beta
      integer(c_int), value :: op_a, op_b
      type(c_array), intent(in) :: a, b, c
    end function

    integer(c_int) function kr_einsum(subscripts, count, operands, out) bind(c)
      import
      character(kind=c_char), intent(in) :: subscripts(*)
      integer(c_int), value :: count
      type(c_array), intent(in) :: operands(*), out
    end function

    integer(c_int) function kr_eval(expression, count, names, operands, out) bind(c)
      import
      character(kind=c_char), intent(in) :: expression(*)
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: names(*)
      type(c_array), intent(in) :: operands(*), out
    end function

    integer(c_int) function kr_operator_callback(context, dtype, rows, cols, symmetry, apply, &
        user, out) bind(c)
      import
      type(c_ptr), value :: context, user
      integer(c_int), value :: dtype, symmetry
      integer(c_int64_t), value :: rows, cols
      type(c_funptr), value :: apply
      type(c_ptr), intent(out) :: out
    end function

    subroutine kr_operator_destroy(op) bind(c)
      import
      type(c_ptr), value :: op
    end subroutine

    integer(c_int) function kr_operator_set_adjoint(op, adjoint) bind(c)
      import
      type(c_ptr), value :: op
      type(c_funptr), value :: adjoint
    end function

    integer(c_int) function kr_operator_set_destructor(op, destroy) bind(c)
      import
      type(c_ptr), value :: op
      type(c_funptr), value :: destroy
    end function

    integer(c_int) function kr_operator_set_traits(op, traits) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int), value :: traits
    end function

    integer(c_int) function kr_operator_set_symmetry(op, symmetry) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int), value :: symmetry
    end function

    integer(c_int) function kr_operator_expression_in_order(context, dtype, ndim, shape, order, &
        symmetry, expression, count, names, operands, out) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: dtype, ndim, order, symmetry, count
      integer(c_int64_t), intent(in) :: shape(*)
      character(kind=c_char), intent(in) :: expression(*)
      type(c_ptr), intent(in) :: names(*)
      type(c_array), intent(in) :: operands(*)
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_set_operand(op, name, values) bind(c)
      import
      type(c_ptr), value :: op
      character(kind=c_char), intent(in) :: name(*)
      type(c_array), intent(in) :: values
    end function

    integer(c_int) function kr_operator_set_diagonal(op, diagonal) bind(c)
      import
      type(c_ptr), value :: op
      type(c_array), intent(in) :: diagonal
    end function

    integer(c_int) function kr_operator_set_grid(op, ndim, shape, reach) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int), value :: ndim
      integer(c_int64_t), intent(in) :: shape(*), reach(*)
    end function

    integer(c_int) function kr_operator_set_pattern(op, pattern) bind(c)
      import
      type(c_ptr), value :: op
      type(c_sparse), intent(in) :: pattern
    end function

    integer(c_int) function kr_operator_set_values(op, values) bind(c)
      import
      type(c_ptr), value :: op
      type(c_array), intent(in) :: values
    end function

    integer(c_int) function kr_operator_apply(op, x, y) bind(c)
      import
      type(c_ptr), value :: op
      type(c_array), intent(in) :: x, y
    end function

    integer(c_int) function kr_operator_apply_adjoint(op, x, y) bind(c)
      import
      type(c_ptr), value :: op
      type(c_array), intent(in) :: x, y
    end function

    integer(c_int) function kr_operator_apply_transpose(op, x, y) bind(c)
      import
      type(c_ptr), value :: op
      type(c_array), intent(in) :: x, y
    end function

    integer(c_int) function kr_operator_check_symmetry(op, symmetry) bind(c)
      import
      type(c_ptr), value :: op
      integer(c_int), value :: symmetry
    end function

    integer(c_int) function kr_operator_check(op, defects) bind(c)
      import
      type(c_ptr), value :: op, defects
    end function

    integer(c_int) function kr_operator_describe(op, out) bind(c)
      import
      type(c_ptr), value :: op
      type(c_operator_info), intent(out) :: out
    end function

    integer(c_int) function kr_operator_sparse(context, matrix, out) bind(c)
      import
      type(c_ptr), value :: context
      type(c_sparse), intent(in) :: matrix
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_stencil(context, stencil, out) bind(c)
      import
      type(c_ptr), value :: context
      type(c_stencil), intent(in) :: stencil
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_dense(context, matrix, symmetry, out) bind(c)
      import
      type(c_ptr), value :: context
      type(c_array), intent(in) :: matrix
      integer(c_int), value :: symmetry
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_identity(context, dtype, n, out) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: dtype
      integer(c_int64_t), value :: n
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_diagonal(context, values, out) bind(c)
      import
      type(c_ptr), value :: context
      type(c_array), intent(in) :: values
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_scale(factor, a, out) bind(c)
      import
      type(c_complex), value :: factor
      type(c_ptr), value :: a
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_shift(a, shift, out) bind(c)
      import
      type(c_ptr), value :: a
      type(c_complex), value :: shift
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_sum(count, factors, terms, out) bind(c)
      import
      integer(c_int), value :: count
      type(c_complex), intent(in) :: factors(*)
      type(c_ptr), intent(in) :: terms(*)
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_product(count, factors, out) bind(c)
      import
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: factors(*)
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_adjoint(a, out) bind(c)
      import
      type(c_ptr), value :: a
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_block_matrix(rows, cols, blocks, out) bind(c)
      import
      integer(c_int), value :: rows, cols
      type(c_ptr), intent(in) :: blocks(*)
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_block_diagonal(count, blocks, fields, out) bind(c)
      import
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: blocks(*)
      type(c_ptr), value :: fields
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_real_embedding(a, layout, out) bind(c)
      import
      type(c_ptr), value :: a
      integer(c_int), value :: layout
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_inner_solve(solver, out) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_operator_preconditioner(a, options, hints, out) bind(c)
      import
      type(c_ptr), value :: a
      character(kind=c_char), intent(in) :: options(*)
      type(c_hints), intent(in) :: hints
      type(c_ptr), intent(out) :: out
    end function

    integer(c_int) function kr_preconditioner_refresh(m) bind(c)
      import
      type(c_ptr), value :: m
    end function

    integer(c_int) function kr_preconditioner_describe(m, out) bind(c)
      import
      type(c_ptr), value :: m
      type(c_preconditioner_info), intent(out) :: out
    end function

    integer(c_int) function kr_preconditioner_perturbed_rows(m, out) bind(c)
      import
      type(c_ptr), value :: m
      type(c_array), intent(out) :: out
    end function

    integer(c_int) function kr_solver_create(a, options, out) bind(c)
      import
      type(c_ptr), value :: a
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: out
    end function

    subroutine kr_solver_destroy(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end subroutine

    integer(c_int) function kr_solver_set_options(solver, options) bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function kr_solver_set_preconditioner(solver, m) bind(c)
      import
      type(c_ptr), value :: solver, m
    end function

    integer(c_int) function kr_solver_set_hints(solver, hints) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_hints), intent(in) :: hints
    end function

    integer(c_int) function kr_solver_set_null_space(solver, vectors) bind(c)
      import
      type(c_ptr), value :: solver, vectors
    end function

    integer(c_int) function kr_solver_set_projection(solver, vectors) bind(c)
      import
      type(c_ptr), value :: solver, vectors
    end function

    integer(c_int) function kr_solver_set_deflation(solver, vectors) bind(c)
      import
      type(c_ptr), value :: solver, vectors
    end function

    integer(c_int) function kr_solver_set_monitor(solver, monitor, user) bind(c)
      import
      type(c_ptr), value :: solver, user
      type(c_funptr), value :: monitor
    end function

    integer(c_int) function kr_solver_solve(solver, b, x, report) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_array), intent(in) :: b, x
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_solver_solve_shifts(solver, count, shifts, b, x, report) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: count
      type(c_complex), intent(in) :: shifts(*)
      type(c_array), intent(in) :: b, x
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_solver_get_report(solver, column, report) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: column
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_solver_get_attempt(solver, index, out) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: index
      type(c_attempt), intent(out) :: out
    end function

    integer(c_int) function kr_eigensolver_create(a, mass, options, out) bind(c)
      import
      type(c_ptr), value :: a, mass
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: out
    end function

    subroutine kr_eigensolver_destroy(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end subroutine

    integer(c_int) function kr_eigensolver_set_preconditioner(solver, m) bind(c)
      import
      type(c_ptr), value :: solver, m
    end function

    integer(c_int) function kr_eigensolver_set_hints(solver, hints) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_hints), intent(in) :: hints
    end function

    integer(c_int) function kr_eigensolver_set_monitor(solver, monitor, user) bind(c)
      import
      type(c_ptr), value :: solver, user
      type(c_funptr), value :: monitor
    end function

    integer(c_int) function kr_eigensolver_solve(solver, values, vectors, report) bind(c)
      import
      type(c_ptr), value :: solver, vectors
      type(c_array), intent(in) :: values
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_operator_apply_exp(a, t, b, x, options, report) bind(c)
      import
      type(c_ptr), value :: a
      type(c_complex), value :: t
      type(c_array), intent(in) :: b, x
      character(kind=c_char), intent(in) :: options(*)
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_operator_apply_sqrt(a, b, x, options, report) bind(c)
      import
      type(c_ptr), value :: a
      type(c_array), intent(in) :: b, x
      character(kind=c_char), intent(in) :: options(*)
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_operator_apply_inverse_sqrt(a, b, x, options, report) bind(c)
      import
      type(c_ptr), value :: a
      type(c_array), intent(in) :: b, x
      character(kind=c_char), intent(in) :: options(*)
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_operator_apply_function(a, f, user, b, x, options, report) bind(c)
      import
      type(c_ptr), value :: a, user
      type(c_funptr), value :: f
      type(c_array), intent(in) :: b, x
      character(kind=c_char), intent(in) :: options(*)
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_operator_resolvent(a, b, count, z, options, values, report) bind(c)
      import
      type(c_ptr), value :: a
      type(c_array), intent(in) :: b
      integer(c_int64_t), value :: count
      type(c_complex), intent(in) :: z(*)
      character(kind=c_char), intent(in) :: options(*)
      type(c_complex), intent(inout) :: values(*)
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_solve_batch(a, b, x, options, members, report) bind(c)
      import
      type(c_array), intent(in) :: a, b, x
      character(kind=c_char), intent(in) :: options(*)
      type(c_member_report), intent(out) :: members(*)
      type(c_report), intent(out) :: report
    end function

    integer(c_int) function kr_solve_sparse_batch(a, b, x, options, members, report) bind(c)
      import
      type(c_sparse), intent(in) :: a
      type(c_array), intent(in) :: b, x
      character(kind=c_char), intent(in) :: options(*)
      type(c_member_report), intent(out) :: members(*)
      type(c_report), intent(out) :: report
    end function
  end interface
end module
