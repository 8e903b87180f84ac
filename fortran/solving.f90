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
  public :: solve, solve_shifts, get_report, open_system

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

  integer function check_shifts(of, shifts, b, x) result(status)
    type(space), intent(in) :: of(2)
    integer, intent(in) :: shifts
    type(kr_array), intent(in) :: b, x
    character(200) :: message

    status = KR_OK
    if (all(element_count(b) /= of(2)%length*[1, shifts])) then
      write (message, '(a, 3(i0, a))') 'b has ', element_count(b), ' elements, but needs ', &
        of(2)%length, ', or that many for each of the ', shifts, ' shifts'
      status = refusal(message)
    else if (element_count(x) /= of(1)%length*shifts) then
      write (message, '(a, 3(i0, a))') 'x has ', element_count(x), ' elements, but needs ', &
        of(1)%length, ' for each of the ', shifts, ' shifts'
      status = refusal(message)
    end if
  end function

  ! Views b and x as C's vectors.
  integer function open_system(solver, b, x, given, sought, shifts) result(status)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in) :: b, x
    type(vectors), intent(out) :: given, sought
    complex(real64), intent(in), optional :: shifts(:)

    status = KR_OK
    if (present(shifts)) status = check_shifts(solver%spaces, size(shifts), b, x)
    if (.not. c_associated(solver%handle)) status = refusal('the solver has not been made')
    if (status == KR_OK) status = open_vectors(b, 'b', solver%spaces(2), .false., given)
    if (status == KR_OK) status = open_vectors(x, 'x', solver%spaces(1), .false., sought)
    if (status == KR_OK .and. b%c%ndim == x%c%ndim .and. &
        element_count(b) == element_count(x) .and. .not. conforms(b, extents_of(x))) then
      status = refusal('b has the shape '//trim(shape_text(extents_of(b)))//', but x has '// &
                       shape_text(extents_of(x)))
    end if
  end function

  recursive integer function run(solver, b, x, shifts, report) result(status)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in) :: b, x
    complex(real64), intent(in), optional :: shifts(:)
    type(kr_report), intent(out), optional :: report
    type(vectors) :: given, sought

    status = kr_context_agree(solver%context, open_system(solver, b, x, given, sought, shifts))
    if (status == KR_OK) then
      status = call_solver(solver, given%c, sought%c, shifts, report)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call close_vectors(given, status)
    call close_vectors(sought, status, x)
  end function

  recursive subroutine solve_again(solver, b, x, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in) :: b, x
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('solve', run(solver, b, x, report=report), stat, errmsg)
  end subroutine

  recursive subroutine solve_complex_shifts(solver, shifts, b, x, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    complex(real64), intent(in) :: shifts(:)
    type(kr_array), intent(in) :: b, x
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('solve_shifts', run(solver, b, x, shifts, report), stat, errmsg)
  end subroutine

  recursive subroutine solve_once(a, b, x, rtol, atol, max_iterations, method, precond, shift, &
                                  guess, pinv, preconditioner, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: b, x
    class(*), intent(in), optional :: rtol, atol, max_iterations, shift
    character(*), intent(in), optional :: method, precond, options
    class(*), intent(in), optional :: guess, pinv
    type(kr_operator), intent(in), optional :: preconditioner
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_solver) :: solver
    integer :: status

    call make_solver(solver, a, rtol, atol, max_iterations, method, precond, shift, guess, pinv, &
                     preconditioner, options, status)
    if (status == KR_OK) then
      status = run(solver, b, x, report=report)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call destroy(solver)
    call conclude('solve', status, stat, errmsg)
  end subroutine

  ! On one right-hand side or shift of the last solve.
  subroutine get_report(solver, column, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    class(*), intent(in) :: column
    type(kr_report), intent(out) :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_report) :: outcome
    integer :: status

    status = KR_INVALID_ARGUMENT
    if (whole(column) >= 1) status = kr_solver_get_report(solver%handle, whole(column) - 1, outcome)
    if (status /= KR_OK) &
      status = refusal('the last solve had no such column; they count from 1')
    if (status == KR_OK) then
      call translate(outcome, solver%handle, report)
    else
      call report_refusal(report)
    end if
    call conclude('get_report', status, stat, errmsg)
  end subroutine
end module
