! Functions of an operator.
module krait_functions
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_numbers
  use krait_operators
  use krait_options
  use krait_reports
  use krait_vectors
  implicit none
  private
  public :: apply_exp, apply_sqrt, apply_inverse_sqrt, apply_function, resolvent, scalar_function

  abstract interface
    complex(real64) function scalar_function(lambda)
      import
      real(real64), intent(in) :: lambda
    end function
  end interface

  type :: function_holder
    procedure(scalar_function), pointer, nopass :: f => null()
  end type

  ! The arguments and the results of a call to C.
  type :: request
    type(vectors) :: b, x
    character(:), allocatable :: options
    type(c_report) :: outcome
    integer :: status
    logical :: is_refused
  end type

  interface apply_exp
    module procedure exp_of_arrays
  end interface
  interface apply_sqrt
    module procedure sqrt_of_arrays
  end interface
  interface apply_inverse_sqrt
    module procedure inverse_sqrt_of_arrays
  end interface
  interface apply_function
    module procedure function_of_arrays
  end interface
  interface resolvent
    module procedure resolvent_of_arrays
  end interface

contains

  logical function opens(r, a, b, x, rtol, options, t)
    type(request), intent(out) :: r
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: b
    type(kr_array), intent(in), optional :: x
    class(*), intent(in), optional :: rtol, t
    character(*), intent(in), optional :: options
    type(space) :: spaces(2)

    spaces = spaces_of(a)
    call write_options(r%options, rtol, options=options)
    r%status = check_types('number rtol, number t', rtol, t)
    if (.not. c_associated(a%handle)) r%status = refusal('the operator has not been made')
    if (r%status == KR_OK) r%status = open_vectors(b, 'b', spaces(1), .true., r%b)
    if (r%status == KR_OK .and. present(x)) then
      r%status = open_vectors(x, 'x', spaces(1), .true., r%x)
    end if
    r%status = kr_context_agree(context_of(a), r%status)
    r%is_refused = r%status /= KR_OK
    opens = .not. r%is_refused
  end function

  subroutine finish(caller, r, x, report, stat, errmsg)
    character(*), intent(in) :: caller
    type(request), intent(inout) :: r
    type(kr_array), intent(in), optional :: x
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (present(report) .and. r%is_refused) call report_refusal(report)
    if (present(report) .and. .not. r%is_refused) call translate(r%outcome, c_null_ptr, report)
    call close_vectors(r%b, r%status)
    call close_vectors(r%x, r%status, x)
    call conclude(caller, r%status, stat, errmsg)
  end subroutine

  recursive subroutine call_function(user, lambda, value) bind(c, name='')
    type(c_ptr), value :: user
    real(c_double), value :: lambda
    type(c_complex), intent(out) :: value
    type(function_holder), pointer :: holder
    complex(real64) :: image

    call c_f_pointer(user, holder)
    image = holder%f(lambda)
    value = c_complex(real(image), aimag(image))
  end subroutine

  recursive subroutine exp_of_arrays(a, t, b, x, rtol, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    class(*), intent(in) :: t
    type(kr_array), intent(in) :: b, x
    class(*), intent(in), optional :: rtol
    character(*), intent(in), optional :: options
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(request) :: r

    if (opens(r, a, b, x, rtol, options, t)) then
      r%status = kr_operator_apply_exp(a%handle, number_or(0, t), r%b%c, r%x%c, r%options, &
                                       r%outcome)
    end if
    call finish('apply_exp', r, x, report, stat, errmsg)
  end subroutine

  recursive subroutine sqrt_of_arrays(a, b, x, rtol, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: b, x
    class(*), intent(in), optional :: rtol
    character(*), intent(in), optional :: options
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(request) :: r

    if (opens(r, a, b, x, rtol, options)) then
      r%status = kr_operator_apply_sqrt(a%handle, r%b%c, r%x%c, r%options, r%outcome)
    end if
    call finish('apply_sqrt', r, x, report, stat, errmsg)
  end subroutine

  recursive subroutine inverse_sqrt_of_arrays(a, b, x, rtol, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: b, x
    class(*), intent(in), optional :: rtol
    character(*), intent(in), optional :: options
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(request) :: r

    if (opens(r, a, b, x, rtol, options)) then
      r%status = kr_operator_apply_inverse_sqrt(a%handle, r%b%c, r%x%c, r%options, r%outcome)
    end if
    call finish('apply_inverse_sqrt', r, x, report, stat, errmsg)
  end subroutine

  recursive subroutine function_of_arrays(a, f, b, x, rtol, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    procedure(scalar_function) :: f
    type(kr_array), intent(in) :: b, x
    class(*), intent(in), optional :: rtol
    character(*), intent(in), optional :: options
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(function_holder), target :: holder
    procedure(call_function), pointer :: for_c
    type(request) :: r

    if (opens(r, a, b, x, rtol, options)) then
      holder%f => f
      for_c => call_function
      r%status = kr_operator_apply_function(a%handle, c_funloc(for_c), c_loc(holder), r%b%c, &
                                            r%x%c, r%options, r%outcome)
    end if
    call finish('apply_function', r, x, report, stat, errmsg)
  end subroutine

  recursive subroutine resolvent_of_arrays(a, b, z, values, rtol, options, report, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_array), intent(in) :: b
    complex(real64), intent(in) :: z(:)
    complex(real64), intent(inout) :: values(:)
    class(*), intent(in), optional :: rtol
    character(*), intent(in), optional :: options
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_complex), allocatable :: found(:)
    type(request) :: r
    integer :: k

    if (size(values) /= size(z)) then
      r%status = refusal('values must have an element for each of z')
      r%is_refused = .true.
    else if (opens(r, a, b, rtol=rtol, options=options)) then
      allocate (found(size(z)))
      r%status = kr_operator_resolvent(a%handle, r%b%c, size(z, kind=int64), &
                                       [(number_or(0, z(k)), k=1, size(z))], r%options, found, &
                                       r%outcome)
      if (r%status <= KR_NOT_SOLVED) values = cmplx(found%re, found%im, real64)
    end if
    call finish('resolvent', r, report=report, stat=stat, errmsg=errmsg)
  end subroutine
end module
