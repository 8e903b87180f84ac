! The reusable solver, and its settings.
module krait_solvers
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_monitors
  use krait_numbers
  use krait_operators
  use krait_options
  use krait_preconditioners
  use krait_vectors
  implicit none
  private
  public :: make_solver, set_options, set_hints, set_null_space, set_monitor, make_inner_solve
  public :: set_projection, set_deflation, destroy

  type, public :: kr_solver
    type(c_ptr) :: handle = c_null_ptr
    type(space) :: spaces(2) = space() ! of x and of b
    type(c_ptr) :: context = c_null_ptr ! whose ranks must all learn of a refusal here
    type(watcher), pointer, private :: watching => null()
  end type

  interface set_null_space
    module procedure null_space_from_array
  end interface
  interface set_projection
    module procedure projection_from_array
  end interface
  interface set_deflation
    module procedure deflation_from_array
  end interface
  interface destroy
    module procedure destroy_solver
  end interface

contains

  subroutine make_solver(solver, a, rtol, atol, max_iterations, method, precond, shift, guess, &
                         pinv, preconditioner, options, stat, errmsg)
    type(kr_solver), intent(inout) :: solver
    type(kr_operator), intent(in) :: a
    class(*), intent(in), optional :: rtol, atol, max_iterations, shift
    character(*), intent(in), optional :: method, precond, options
    class(*), intent(in), optional :: guess, pinv
    type(kr_operator), intent(in), optional :: preconditioner
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_solver) :: made
    integer :: status

    status = kr_solver_create(a%handle, c_null_char, made%handle)
    if (status == KR_OK) then
      made%spaces = spaces_of(a)
      made%context = context_of(a)
      call set_options(made, rtol, atol, max_iterations, method, precond, shift, guess, pinv, &
                       preconditioner, options, status)
    end if
    if (status == KR_OK) then
      call destroy(solver)
      solver = made
    else
      call destroy(made)
    end if
    call conclude('make_solver', status, stat, errmsg)
  end subroutine

  ! Changes only the options that are present.
  subroutine set_options(solver, rtol, atol, max_iterations, method, precond, shift, guess, pinv, &
                         preconditioner, options, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    class(*), intent(in), optional :: rtol, atol, max_iterations, shift
    character(*), intent(in), optional :: method, precond, options
    class(*), intent(in), optional :: guess, pinv
    type(kr_operator), intent(in), optional :: preconditioner
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    integer :: status

    call write_options(text, rtol, atol, max_iterations, method, precond, shift, guess, pinv, &
                       options)
    status = check_types('number rtol, number atol, number max_iterations, number shift, '// &
                         'logical guess, logical pinv', rtol, atol, max_iterations, shift, guess, pinv)
    if (status == KR_OK) status = kr_solver_set_options(solver%handle, text)
    status = kr_context_agree(solver%context, status)
    if (status == KR_OK .and. present(preconditioner)) then
      status = kr_solver_set_preconditioner(solver%handle, preconditioner%handle)
    end if
    call conclude('set_options', status, stat, errmsg)
  end subroutine

  ! It replaces all earlier hints.
  subroutine set_hints(solver, near_null, fields, first_inverse, schur_inverse, stat, errmsg, &
                       coordinates)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in), optional :: near_null, coordinates
    class(*), intent(in), optional :: fields(:)
    type(kr_operator), intent(in), optional :: first_inverse, schur_inverse
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(hints), target :: given
    integer :: status

    status = open_hints(given, solver%spaces, near_null, fields, first_inverse, schur_inverse, &
                        coordinates)
    status = kr_context_agree(solver%context, status)
    if (status == KR_OK) status = kr_solver_set_hints(solver%handle, given%c)
    call close_hints(given)
    call conclude('set_hints', status, stat, errmsg)
  end subroutine

  ! With no basis it takes the subspace away.
  subroutine set_subspace(caller, set, solver, basis, stat, errmsg)
    character(*), intent(in) :: caller
    procedure(kr_solver_set_null_space) :: set
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in), optional :: basis
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(vectors) :: opened
    integer :: status

    status = KR_OK
    if (present(basis)) status = open_vectors(basis, 'basis', solver%spaces(1), .false., opened)
    status = kr_context_agree(solver%context, status)
    if (status == KR_OK .and. present(basis)) status = set(solver%handle, opened%c)
    if (status == KR_OK .and. .not. present(basis)) status = set(solver%handle)
    call close_vectors(opened, status)
    call conclude(caller, status, stat, errmsg)
  end subroutine

  subroutine null_space_from_array(solver, basis, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in), optional :: basis
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call set_subspace('set_null_space', kr_solver_set_null_space, solver, basis, stat, errmsg)
  end subroutine

  subroutine projection_from_array(solver, basis, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in), optional :: basis
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call set_subspace('set_projection', kr_solver_set_projection, solver, basis, stat, errmsg)
  end subroutine

  subroutine deflation_from_array(solver, basis, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in), optional :: basis
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call set_subspace('set_deflation', kr_solver_set_deflation, solver, basis, stat, errmsg)
  end subroutine

  ! With no monitor it takes the present one away.
  subroutine set_monitor(solver, monitor, stat, errmsg)
    type(kr_solver), intent(inout) :: solver
    procedure(monitoring), optional :: monitor
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_solver_set_monitor(solver%handle, c_null_funptr, c_null_ptr)
    if (status == KR_OK .and. associated(solver%watching)) deallocate (solver%watching)
    if (status == KR_OK .and. present(monitor)) then
      allocate (solver%watching)
      solver%watching%monitor => monitor
      status = kr_solver_set_monitor(solver%handle, monitor_for_c(), c_loc(solver%watching))
    end if
    call conclude('set_monitor', status, stat, errmsg)
  end subroutine

  subroutine make_inner_solve(op, solver, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_solver), intent(in) :: solver
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_inner_solve(solver%handle, made%handle)
    call install('make_inner_solve', op, made, status, stat, errmsg)
  end subroutine

  ! An inner solve may keep C's solver alive, and must then not call the monitor.
  impure elemental subroutine destroy_solver(solver)
    type(kr_solver), intent(inout) :: solver
    integer :: ignored

    if (associated(solver%watching)) call set_monitor(solver, stat=ignored)
    call kr_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
    solver%context = c_null_ptr
  end subroutine
end module
