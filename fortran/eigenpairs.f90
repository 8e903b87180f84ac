module krait_eigenpairs
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_monitors
  use krait_numbers
  use krait_operators
  use krait_options
  use krait_preconditioners
  use krait_reports
  use krait_vectors, opened_vectors => vectors
  implicit none
  private
  public :: eigs

  interface eigs
    module procedure eigs_to_arrays
  end interface

contains

  integer function make_eigensolver(solver, a, mass, which, target, rtol, max_iterations, method, &
                                    precond, options) result(status)
    type(c_ptr), intent(out) :: solver
    type(kr_operator), intent(in) :: a
    type(kr_operator), intent(in), optional :: mass
    character(*), intent(in), optional :: which, method, precond, options
    class(*), intent(in), optional :: target, rtol, max_iterations
    character(:), allocatable :: words, text

    words = ''
    if (present(options)) words = options
    if (present(which)) words = words//' which='//which
    call add_number(words, 'target', target)
    call write_options(text, rtol, max_iterations=max_iterations, method=method, precond=precond, &
                       options=words)
    solver = c_null_ptr
    status = check_types('number target, number rtol, number max_iterations', target, rtol, max_iterations)
    if (.not. c_associated(a%handle)) status = refusal('the operator has not been made')
    if (present(mass)) then
      if (.not. c_associated(mass%handle)) status = refusal('the mass has not been made')
    end if
    status = kr_context_agree(context_of(a), status)
    if (status /= KR_OK) return
    status = kr_eigensolver_create(a%handle, operator_handle(mass), text, solver)
  end function

  integer function give_hints(solver, a, near_null, coordinates) result(status)
    type(c_ptr), intent(in) :: solver
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in), optional :: near_null, coordinates
    type(hints), target :: given

    status = open_hints(given, spaces_of(a), near_null, coordinates=coordinates)
    status = kr_context_agree(context_of(a), status)
    if (status == KR_OK) status = kr_eigensolver_set_hints(solver, given%c)
    call close_hints(given)
  end function

  recursive subroutine eigs_to_arrays(a, values, vectors, &
      mass, which, target, rtol, max_iterations, method, precond, &
      preconditioner, near_null, coordinates, monitor, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: values
    type(kr_array), intent(in), optional :: vectors
    type(kr_operator), intent(in), optional :: mass, preconditioner
    character(*), intent(in), optional :: which, method, precond, options
    class(*), intent(in), optional :: target, rtol, max_iterations
    type(kr_array), intent(in), optional :: near_null, coordinates
    procedure(monitoring), optional :: monitor
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: solver
    type(space) :: spaces(2)
    type(opened_vectors) :: sought
    type(c_array), allocatable :: if_wanted
    type(watcher), target :: watching
    type(c_report) :: outcome
    integer :: status

    spaces = spaces_of(a)
    status = make_eigensolver(solver, a, mass, which, target, rtol, max_iterations, method, &
                              precond, options)
    if (status == KR_OK) status = give_hints(solver, a, near_null, coordinates)
    if (status == KR_OK) status = kr_eigensolver_set_preconditioner(solver, &
                                                                    operator_handle(preconditioner))
    if (status == KR_OK .and. present(monitor)) then
      watching%monitor => monitor
      status = kr_eigensolver_set_monitor(solver, monitor_for_c(), c_loc(watching))
    end if
    if (status == KR_OK .and. present(vectors)) then
      status = open_vectors(vectors, 'vectors', spaces(1), .true., sought)
      if_wanted = sought%c
    end if
    status = kr_context_agree(context_of(a), status)

    if (status == KR_OK) then
      status = kr_eigensolver_solve(solver, values%c, if_wanted, outcome)
      if (present(report)) call translate(outcome, c_null_ptr, report)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call kr_eigensolver_destroy(solver)
    call close_vectors(sought, status, vectors)
    call conclude('eigs', status, stat, errmsg)
  end subroutine
end module
