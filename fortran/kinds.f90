! Integers and logicals of any kind, so that one build of the module serves programs whose default
! kinds differ, as under -fdefault-integer-8.
module krait_kinds
  use, intrinsic :: iso_c_binding, only: c_bool, c_int
  use, intrinsic :: iso_fortran_env, only: int32, int64
  implicit none
  private
  public :: is_integer, whole, narrow, integer_or, integers, set_integer, is_logical, is_set

  ! It stands for what is no integer. No argument takes it.
  integer(int64), parameter :: not_an_integer = -huge(0_int64)

  interface integers
    module procedure vector_of_integers, matrix_of_integers
  end interface

contains

  pure integer(int64) function whole(given)
    class(*), intent(in) :: given

    select type (given)
    type is (integer(int32))
      whole = int(given, int64)
    type is (integer(int64))
      whole = given
    class default
      whole = not_an_integer
    end select
  end function

  pure logical function is_integer(given)
    class(*), intent(in) :: given

    is_integer = whole(given) /= not_an_integer
  end function

  ! It saturates, so that C refuses what does not fit.
  pure integer(c_int) function narrow(given)
    class(*), intent(in) :: given
    integer(int64), parameter :: most = int(huge(0_c_int), int64)

    narrow = int(max(-most - 1, min(most, whole(given))), c_int)
  end function

  pure integer(int64) function integer_or(fallback, given)
    class(*), intent(in) :: fallback
    class(*), intent(in), optional :: given

    integer_or = whole(fallback)
    if (present(given)) integer_or = whole(given)
  end function

  pure function vector_of_integers(given) result(values)
    class(*), intent(in) :: given(:)
    integer(int64) :: values(size(given))

    select type (given)
    type is (integer(int32))
      values = int(given, int64)
    type is (integer(int64))
      values = given
    class default
      values = not_an_integer
    end select
  end function

  pure function matrix_of_integers(given) result(values)
    class(*), intent(in) :: given(:, :)
    integer(int64) :: values(size(given, 1), size(given, 2))

    select type (given)
    type is (integer(int32))
      values = int(given, int64)
    type is (integer(int64))
      values = given
    class default
      values = not_an_integer
    end select
  end function

  ! It says whether the variable is an integer.
  logical function set_integer(variable, value)
    class(*), intent(inout) :: variable
    class(*), intent(in) :: value

    set_integer = .true.
    select type (variable)
    type is (integer(int32))
      variable = narrow(value)
    type is (integer(int64))
      variable = whole(value)
    class default
      set_integer = .false.
    end select
  end function

  ! 1 or 0, or -1 for what is no logical.
  pure integer function truth(given)
    class(*), intent(in) :: given

    select type (given)
    type is (logical(c_bool))
      truth = merge(1, 0, given)
    type is (logical(int32))
      truth = merge(1, 0, given)
    type is (logical(int64))
      truth = merge(1, 0, given)
    class default
      truth = -1
    end select
  end function

  pure logical function is_logical(given)
    class(*), intent(in) :: given

    is_logical = truth(given) >= 0
  end function

  pure logical function is_set(flag)
    class(*), intent(in), optional :: flag

    is_set = .false.
    if (present(flag)) is_set = truth(flag) == 1
  end function
end module
