! Reverse communication.
module krait_reverse
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_messages
  use krait_numbers
  use krait_operators
  use krait_reports
  use krait_solvers
  use krait_solving
  use krait_vectors
  implicit none
  private
  public :: make_reverse, solve_reverse

  ! On the CPU, the pair of pointers of the operator's type, named as in BLAS, points to x and y.
  type, public :: kr_request
    integer :: kind = KR_REQUEST_NONE
    type(kr_array) :: x = kr_array(), y = kr_array()
    real(real32), pointer, contiguous :: sx(:) => null(), sy(:) => null()
    real(real64), pointer, contiguous :: dx(:) => null(), dy(:) => null()
    complex(real32), pointer, contiguous :: cx(:) => null(), cy(:) => null()
    complex(real64), pointer, contiguous :: zx(:) => null(), zy(:) => null()
    type(c_ptr), private :: op = c_null_ptr
  contains
    procedure :: is_for
  end type

  interface solve_reverse
    module procedure reverse_on_arrays
  end interface

contains

  subroutine make_reverse(op, rows, mold, cols, symmetry, has_adjoint, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    class(*), intent(in) :: rows, mold
    class(*), intent(in), optional :: cols, symmetry, has_adjoint
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = check_types('integer rows, mold mold, integer cols, integer symmetry, '// &
                         'logical has_adjoint', rows, mold, cols, symmetry, has_adjoint)
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      status = kr_operator_reverse(handle_of(context), dtype_of(mold), rows, &
                                   integer_or(rows, cols), integer_or(KR_GENERAL, symmetry), &
                                   merge(1, 0, is_set(has_adjoint)), made%handle)
    end if
    call install('make_reverse', op, made, status, stat, errmsg)
  end subroutine

  logical function is_for(self, op)
    class(kr_request), intent(in) :: self
    type(kr_operator), intent(in) :: op

    is_for = c_associated(self%op, op%handle)
  end function

  subroutine take_request(c, request)
    type(c_request), intent(in) :: c
    type(kr_request), intent(out) :: request
    character(:), allocatable :: device

    request%kind = c%kind
    request%op = c%op
    request%x%c = c%x
    request%y%c = c%y
    call take_string(kr_context_device(c%x%context), device)
    if (device /= 'cpu') return
    select case (int(c%x%dtype))
    case (KR_F32)
      call c_f_pointer(c%x%data, request%sx, c%x%shape(:1))
      call c_f_pointer(c%y%data, request%sy, c%y%shape(:1))
    case (KR_F64)
      call c_f_pointer(c%x%data, request%dx, c%x%shape(:1))
      call c_f_pointer(c%y%data, request%dy, c%y%shape(:1))
    case (KR_C64)
      call c_f_pointer(c%x%data, request%cx, c%x%shape(:1))
      call c_f_pointer(c%y%data, request%cy, c%y%shape(:1))
    case (KR_C128)
      call c_f_pointer(c%x%data, request%zx, c%x%shape(:1))
      call c_f_pointer(c%y%data, request%zy, c%y%shape(:1))
    end select
  end subroutine

  recursive subroutine reverse_on_arrays(solver, b, x, request, report, stat, errmsg)
    type(kr_solver), intent(in) :: solver
    type(kr_array), intent(in) :: b, x
    type(kr_request), intent(inout) :: request
    type(kr_report), intent(inout), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(vectors) :: given, sought
    type(c_request) :: next
    type(c_report) :: outcome
    integer :: status

    status = open_system(solver, b, x, given, sought)
    if (request%kind == KR_REQUEST_NONE) status = kr_context_agree(solver%context, status)
    if (status == KR_OK) then
      next%kind = narrow(request%kind)
      status = kr_solver_solve_reverse(solver%handle, given%c, sought%c, next, outcome)
      if (present(report) .and. next%kind == KR_REQUEST_NONE) then
        call translate(outcome, solver%handle, report)
      end if
    else if (present(report)) then
      call report_refusal(report)
    end if
    call take_request(next, request)
    call close_vectors(given, status)
    call close_vectors(sought, status, x)
    call conclude('solve_reverse', status, stat, errmsg)
  end subroutine
end module
