! Reports, with Fortran's strings and logicals. The C headers explain each component.
module krait_reports
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use krait_c_api
  use krait_messages
  implicit none
  private
  public :: translate, report_refusal, outcome_name

  type, public :: kr_preconditioner_info
    character(:), allocatable :: name
    integer(int64) :: entries = 0, bytes = 0, levels = 0
    logical :: is_complete = .false., has_inertia = .false.
    integer(int64) :: positive = 0, negative = 0, zero = 0, perturbed = 0
    real(real64) :: diagonal_shift = 0, drop_tolerance = 0, fill = 0
  end type

  type, public :: kr_attempt
    character(:), allocatable :: method, reason
    integer(int64) :: iterations = 0
    real(real64) :: residual = 0, setup_seconds = 0
    type(kr_preconditioner_info) :: precond
    logical :: is_stale = .false., is_single = .false.
  end type

  type, public :: kr_report
    logical :: solved = .false.
    integer :: outcome = KR_FAILED, restarts = 0
    integer(int64) :: iterations = 0, columns = 0, solved_columns = 0
    real(real64) :: residual = 0, residual_norm = 0, normal_residual = 0, removed = 0
    real(real64) :: setup_seconds = 0, solve_seconds = 0
    real(real64) :: norm_estimate = 0, condition_estimate = 0, preconditioned_condition_estimate = 0
    character(:), allocatable :: method, precond, message
    type(kr_attempt), allocatable :: attempts(:)
    real(real64) :: error_estimate = 0
    character(:), allocatable :: unused_hints
    integer(int64) :: products = 0
    logical :: is_proved = .false.
  end type

  type, public :: kr_member_report
    logical :: solved = .false.
    integer :: outcome = KR_FAILED
    character(8) :: method = ''
    integer(int64) :: iterations = 0
    real(real64) :: residual = 0, error_estimate = 0
  end type

  type, public :: kr_progress
    integer(int64) :: iteration = 0, max_iterations = 0
    real(real64) :: residual = 0, tolerance = 0
    integer(int64) :: column = 1 ! from 1
    logical :: is_setting_up = .false.
  end type

  interface translate
    module procedure translate_info, translate_attempt, translate_report, translate_member
  end interface

contains

  subroutine translate_info(c, info)
    type(c_preconditioner_info), intent(in) :: c
    type(kr_preconditioner_info), intent(out) :: info

    call take_text(c%name, info%name)
    info%is_complete = c%is_complete /= 0
    info%has_inertia = c%has_inertia /= 0
    info%entries = c%entries
    info%bytes = c%bytes
    info%levels = c%levels
    info%positive = c%positive
    info%negative = c%negative
    info%zero = c%zero
    info%perturbed = c%perturbed
    info%diagonal_shift = c%diagonal_shift
    info%drop_tolerance = c%drop_tolerance
    info%fill = c%fill
  end subroutine

  subroutine translate_attempt(c, attempt)
    type(c_attempt), intent(in) :: c
    type(kr_attempt), intent(out) :: attempt

    call take_text(c%method, attempt%method)
    call take_text(c%reason, attempt%reason)
    call respell_message(attempt%reason)
    call translate_info(c%precond, attempt%precond)
    attempt%is_stale = c%is_stale /= 0
    attempt%is_single = c%is_single /= 0
    attempt%iterations = c%iterations
    attempt%residual = c%residual
    attempt%setup_seconds = c%setup_seconds
  end subroutine

  character(32) function outcome_name(outcome)
    class(*), intent(in) :: outcome
    character(:), allocatable :: text

    call take_string(kr_outcome_name(outcome), text)
    outcome_name = text
  end function

  pure logical function is_solved(outcome)
    integer(c_int), intent(in) :: outcome

    is_solved = any(outcome == [KR_CONVERGED, KR_LEAST_SQUARES, KR_SOLVED_TO_ROUNDING])
  end function

  elemental subroutine translate_member(c, member)
    type(c_member_report), intent(in) :: c
    type(kr_member_report), intent(out) :: member
    character(8), parameter :: methods(0:4) = [character(8) :: '', 'cg', 'minres', &
                                               'bicgstab', 'solve']

    member = kr_member_report(is_solved(c%outcome), c%outcome, methods(c%method), c%iterations, &
                              c%residual, c%error_estimate)
  end subroutine

  ! `solver` is null for a call that makes no attempts.
  subroutine translate_report(c, solver, report)
    type(c_report), intent(in) :: c
    type(c_ptr), intent(in) :: solver
    type(kr_report), intent(out) :: report
    type(c_attempt) :: attempt
    integer(int64) :: k

    call take_text(c%method, report%method)
    call take_text(c%precond, report%precond)
    call take_text(c%message, report%message)
    call respell_message(report%message)
    call take_text(c%unused_hints, report%unused_hints)
    report%solved = is_solved(c%outcome)
    report%outcome = c%outcome
    report%restarts = c%restarts
    report%iterations = c%iterations
    report%products = c%products
    report%is_proved = c%is_proved /= 0
    report%columns = c%columns
    report%solved_columns = c%solved_columns
    report%residual = c%residual
    report%residual_norm = c%residual_norm
    report%error_estimate = c%error_estimate
    report%normal_residual = c%normal_residual
    report%removed = c%removed
    report%setup_seconds = c%setup_seconds
    report%solve_seconds = c%solve_seconds
    report%norm_estimate = c%norm_estimate
    report%condition_estimate = c%condition_estimate
    report%preconditioned_condition_estimate = c%preconditioned_condition_estimate

    allocate (report%attempts(c%attempts))
    do k = 1, c%attempts
      if (kr_solver_get_attempt(solver, k - 1, attempt) == KR_OK) then
        call translate_attempt(attempt, report%attempts(k))
      end if
    end do
  end subroutine

  ! For a call that was refused before it reached C.
  subroutine report_refusal(report)
    type(kr_report), intent(out) :: report

    report%residual = ieee_value(report%residual, ieee_quiet_nan)
    report%residual_norm = report%residual
    report%error_estimate = report%residual
    report%unused_hints = ''
    report%method = ''
    report%precond = ''
    call take_string(kr_last_error(), report%message)
    call respell_message(report%message)
    allocate (report%attempts(0))
  end subroutine
end module
