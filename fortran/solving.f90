module krait_solving
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_operators
  use krait_reports
  use krait_solvers
  use krait_vectors
  implicit none
  private
  public :: solve, solve_shifts, get_report

  interface solve
    module procedure solve_once, solve_again
  end interface
  interface solve_shifts
    module procedure solve_complex_shifts
  end interface

contains

  recursive integer function call_solver(solver, b, x, shifts, report) result(status)
    type(kr_solver), intent(in) :: solver
    type(c_array), intent(in) :: b, x
    complex(real64), intent(in), optional :: shifts(:)
    type(kr_report), intent(out), optional :: report
    type(c_report) :: outcome
    integer :: k

    if (present(shifts)) then
      status = kr_solver_solve_shifts(solver%handle, size(shifts, kind=int64), &
                                      [(c_complex(real(shifts(k)), aimag(shifts(k))), &
                                        k=1, size(shifts))], b, x, outcome)
    else
      status = kr_solver_solve(solver%handle, b, x, outcome)
    end if
    if (present(report)) call translate(outcome, solver%handle, report)
  end function

  recursive subroutine run(solver, b, x, shifts, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in) :: b, x
    complex(real64), intent(in), optional :: shifts(:)
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(vectors) :: given, sought
    integer :: status

    status = KR_OK
    if (.not. c_associated(solver%handle)) status = refusal('solve: the solver has not been made')
    if (status == KR_OK) status = open_vectors(b, 'solve: b', solver%spaces(2), .false., given)
    if (status == KR_OK) status = open_vectors(x, 'solve: x', solver%spaces(1), .false., sought)
    if (status == KR_OK .and. b%c%ndim == x%c%ndim .and. &
        element_count(b) == element_count(x) .and. &
        .not. conforms(b, x%c%shape(:x%c%ndim))) then
      status = refusal('solve: b has the shape '//trim(shape_text(b%c%shape(:b%c%ndim)))// &
                       ', but x has '//shape_text(x%c%shape(:x%c%ndim)))
    end if
    status = kr_context_agree(solver%context, status)
    if (status == KR_OK) then
      status = call_solver(solver, given%c, sought%c, shifts, report)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call close_vectors(given, status)
    call close_vectors(sought, status, x)
    call conclude(status, stat, errmsg)
  end subroutine

  recursive subroutine solve_again(solver, b, x, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in) :: b, x
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call run(solver, b, x, report=report, stat=stat, errmsg=errmsg)
  end subroutine

  recursive subroutine solve_complex_shifts(solver, shifts, b, x, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    complex(real64), intent(in) :: shifts(:)
    type(kr_array), intent(in) :: b, x
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call run(solver, b, x, shifts, report, stat, errmsg)
  end subroutine

  recursive subroutine solve_once(a, b, x, rtol, atol, max_iterations, method, precond, shift, &
                                  guess, pinv, preconditioner, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: b, x
    class(*), intent(in), optional :: rtol, atol, max_iterations, shift
    character(*), intent(in), optional :: method, precond, options
    logical, intent(in), optional :: guess, pinv
    type(kr_operator), intent(in), optional :: preconditioner
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_solver) :: solver
    integer :: status

    call make_solver(solver, a, rtol, atol, max_iterations, method, precond, shift, guess, pinv, &
                     preconditioner, options, status)
    if (status == KR_OK) then
      call run(solver, b, x, report=report, stat=status)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call destroy(solver)
    call conclude(status, stat, errmsg)
  end subroutine

  ! On one right-hand side or shift of the last solve.
  subroutine get_report(solver, column, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    integer, intent(in) :: column
    type(kr_report), intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_report) :: outcome
    integer :: status

    status = KR_INVALID_ARGUMENT
    if (column >= 1) status = kr_solver_get_report(solver%handle, column - 1_int64, outcome)
    if (status /= KR_OK) &
      status = refusal('get_report: the last solve had no such column; they count from 1')
    if (status == KR_OK) then
      call translate(outcome, solver%handle, report)
    else
      call report_refusal(report)
    end if
    call conclude(status, stat, errmsg)
  end subroutine
end module
