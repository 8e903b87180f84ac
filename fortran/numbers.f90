! Scalar arguments, which may be of any type and kind that makes sense.
module krait_numbers
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64, real128
  use krait_c_api
  use krait_errors
  implicit none
  private
  public :: check_types, dtype_of, number_or, real_or

  ! The kind of 1d0 under -fdefault-real-8, where the compiler has it.
  integer, parameter :: widest = merge(real128, real64, real128 > 0)

contains

  ! It is 0, which C refuses, for any other type.
  integer function dtype_of(mold)
    class(*), intent(in) :: mold

    select type (mold)
    type is (integer(int32))
      dtype_of = KR_I32
    type is (integer(int64))
      dtype_of = KR_I64
    type is (real(real32))
      dtype_of = KR_F32
    type is (real(real64))
      dtype_of = KR_F64
    type is (complex(real32))
      dtype_of = KR_C64
    type is (complex(real64))
      dtype_of = KR_C128
    class default
      dtype_of = merge(KR_BOOL, 0, is_logical(mold))
    end select
  end function

  logical function is_number(given, number)
    class(*), intent(in) :: given
    type(c_complex), intent(out) :: number

    is_number = .true.
    select type (given)
    type is (real(real32))
      number%re = real(given, real64)
    type is (real(real64))
      number%re = given
    type is (complex(real32))
      number = c_complex(real(given, real64), real(aimag(given), real64))
    type is (complex(real64))
      number = c_complex(real(given, real64), aimag(given))
    class default
      select type (given)
      type is (real(widest))
        number%re = real(given, real64)
      type is (complex(widest))
        number = c_complex(real(given, real64), real(aimag(given), real64))
      class default
        is_number = is_integer(given)
        number%re = real(whole(given), real64)
      end select
    end select
  end function

  ! It is a NaN for what is no number.
  type(c_complex) function number_or(fallback, given) result(number)
    integer, intent(in) :: fallback
    class(*), intent(in), optional :: given

    number = c_complex(real(fallback, real64), 0.0_real64)
    if (.not. present(given)) return
    if (.not. is_number(given, number)) number%re = ieee_value(number%re, ieee_quiet_nan)
  end function

  ! It is a NaN for what is not real.
  real(real64) function real_or(fallback, given)
    integer, intent(in) :: fallback
    class(*), intent(in), optional :: given
    type(c_complex) :: number

    number = number_or(fallback, given)
    real_or = number%re
    if (abs(number%im) > 0) real_or = ieee_value(real_or, ieee_quiet_nan)
  end function

  ! `declarations` has a type and a name for each argument, as in 'number rtol, logical guess'. The
  ! other types are 'integer' and 'mold'.
  integer function check_types(declarations, a, b, c, d, e, f) result(status)
    character(*), intent(in) :: declarations
    class(*), intent(in), optional :: a, b, c, d, e, f
    integer :: first

    status = KR_OK
    first = 1
    call check_next(a)
    call check_next(b)
    call check_next(c)
    call check_next(d)
    call check_next(e)
    call check_next(f)
  contains
    subroutine check_next(given)
      class(*), intent(in), optional :: given
      integer :: last

      last = first + index(declarations(min(first, len(declarations)):)//',', ',') - 2
      if (present(given) .and. status == KR_OK) status = check_type(declarations(first:last), given)
      first = last + 3
    end subroutine
  end function

  integer function check_type(declaration, given) result(status)
    character(*), intent(in) :: declaration
    class(*), intent(in) :: given
    character(*), parameter :: advice = '; pass optional arguments by keyword, as in report=report'
    type(c_complex) :: ignored

    status = KR_OK
    associate (type => declaration(:index(declaration, ' ') - 1), &
               name => declaration(index(declaration, ' ') + 1:))
      if (type == 'number') then
        if (.not. is_number(given, ignored)) status = refusal(name//' must be a number'//advice)
      else if (type == 'integer' .and. .not. is_integer(given)) then
        status = refusal(name//' must be an integer'//advice)
      else if (type == 'logical' .and. .not. is_logical(given)) then
        status = refusal(name//' must be a logical'//advice)
      else if (type == 'mold' .and. dtype_of(given) == 0) then
        status = refusal(name//' must be a number of 32 or 64 bits, such as 0.0_real64')
      end if
    end associate
  end function
end module
