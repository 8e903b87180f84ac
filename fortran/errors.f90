! From C's statuses and messages to Fortran's stat and errmsg.
module krait_errors
  use, intrinsic :: iso_fortran_env, only: error_unit
  use krait_c_api
  use krait_messages
  implicit none
  private
  public :: conclude, refusal, rename_in_error, in_fortran_order, krait_version

contains

  character(16) function krait_version()
    character(:), allocatable :: text

    call take_string(kr_version(), text)
    krait_version = text
  end function

  integer function refusal(message)
    character(*), intent(in) :: message

    refusal = kr_set_error(KR_INVALID_ARGUMENT, trim(message)//c_null_char)
  end function

  ! For an array that C knows by another name. Its subscript gets parentheses.
  subroutine rename_in_error(status, old, new)
    integer, intent(inout) :: status
    character(*), intent(in) :: old, new
    character(:), allocatable :: message

    if (status /= KR_INVALID_ARGUMENT) return
    call take_string(kr_last_error(), message)
    if (index(message, old//'[') > 0) then
      call substitute(message, old//'[', old//'(')
      call substitute(message, '] is', ') is')
    end if
    if (old /= new) call substitute(message, old, new)
    status = refusal(message)
  end subroutine

  ! For a call that gave C its arrays as batches of `core` dimensions; with 0, reversed.
  integer function in_fortran_order(core, status)
    integer, intent(in) :: core, status
    character(:), allocatable :: message

    in_fortran_order = status
    if (status /= KR_INVALID_ARGUMENT) return
    call take_string(kr_last_error(), message)
    call reorder_shapes(message, core)
    in_fortran_order = refusal(message)
  end function

  ! As with allocate, a failure ends the program unless the caller has given stat.
  subroutine conclude(caller, status, stat, errmsg)
    character(*), intent(in) :: caller
    integer, intent(in) :: status
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: message

    if (present(stat)) then
      if (.not. set_integer(stat, status)) call stop_with(caller//': stat must be an integer')
    end if
    if (status == KR_OK) return

    call take_string(kr_last_error(), message)
    if (status /= KR_CALLBACK_ERROR) then
      call respell_message(message)
      message = caller//': '//message
    end if
    if (present(errmsg)) errmsg = message
    if (.not. present(stat)) call stop_with(message)
  end subroutine

  subroutine stop_with(message)
    character(*), intent(in) :: message

    write (error_unit, '(2a)') 'krait: ', message
    flush (error_unit)
    error stop 1
  end subroutine
end module
