! Keyword arguments as a string of options.
module krait_options
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use krait_c_api
  use krait_messages
  use krait_numbers
  implicit none
  private
  public :: write_options, add_number

contains

  ! With enough digits to be read back exactly.
  character(26) function numeral(value, format)
    real(real64), intent(in) :: value
    character(*), intent(in) :: format

    write (numeral, format) value
    numeral = adjustl(numeral)
  end function

  subroutine add_number(text, name, given)
    character(:), allocatable, intent(inout) :: text
    character(*), intent(in) :: name
    class(*), intent(in), optional :: given
    type(c_complex) :: number

    if (.not. present(given)) return
    number = number_or(0, given)
    text = text//' '//name//'='//trim(numeral(number%re, '(es26.16e3)'))
    if (.not. abs(number%im) <= 0) text = text//trim(numeral(number%im, '(sp, es26.16e3)'))//'i'
  end subroutine

  ! A whole number may be given as a real one, such as 1e4.
  subroutine add_count(text, name, given)
    character(:), allocatable, intent(inout) :: text
    character(*), intent(in) :: name
    class(*), intent(in), optional :: given
    real(real64), parameter :: endless = 1e18_real64 ! as good as any more, and it fits in int64
    character(20) :: digits
    type(c_complex) :: number
    real(real64) :: count

    if (.not. present(given)) return
    number = number_or(0, given)
    count = number%re
    if (count >= endless) count = endless
    if (count > -endless .and. abs(mod(count, 1.0_real64)) <= 0) then
      write (digits, '(i0)') int(count, int64)
      text = text//' '//name//'='//trim(digits)
    else
      call add_number(text, name, given)
    end if
  end subroutine

  ! Converts Fortran's spelling, as in "METHOD=GMRES, restart= 50, rtol=1d-9", to the one that C
  ! reads.
  subroutine respell(text)
    character(:), allocatable, intent(inout) :: text
    integer, parameter :: to_lower = iachar('a') - iachar('A')
    integer :: k

    do k = 1, len(text)
      if (lge(text(k:k), 'A') .and. lle(text(k:k), 'Z')) then
        text(k:k) = achar(iachar(text(k:k)) + to_lower)
      end if
    end do
    do k = 2, len(text) - 1
      if (text(k:k) == 'd' .and. scan(text(k - 1:k - 1), '0123456789.') == 1) text(k:k) = 'e'
    end do
    call substitute(text, '= ', '=')
    call substitute(text, ' =', '=')
    call substitute(text, '.true.', 'true')
    call substitute(text, '.false.', 'false')
  end subroutine

  subroutine add_flag(text, name, given)
    character(:), allocatable, intent(inout) :: text
    character(*), intent(in) :: name
    class(*), intent(in), optional :: given

    if (present(given)) text = text//' '//name//'='//trim(merge('true ', 'false', is_set(given)))
  end subroutine

  ! Builds a null-terminated option string. The keywords come last, and so override `options`.
  subroutine write_options(text, rtol, atol, max_iterations, method, precond, shift, guess, pinv, &
                           options)
    character(:), allocatable, intent(out) :: text
    class(*), intent(in), optional :: rtol, atol, max_iterations, shift
    character(*), intent(in), optional :: method, precond, options
    class(*), intent(in), optional :: guess, pinv

    text = ''
    if (present(options)) text = trim(options)
    if (present(method)) text = text//' method='//trim(method)
    if (present(precond)) text = text//' precond='//trim(precond)
    call respell(text)
    call add_count(text, 'max_iterations', max_iterations)
    call add_number(text, 'rtol', rtol)
    call add_number(text, 'atol', atol)
    call add_number(text, 'shift', shift)
    call add_flag(text, 'guess', guess)
    call add_flag(text, 'pinv', pinv)
    text = text//c_null_char
  end subroutine
end module
