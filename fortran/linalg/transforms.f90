! Fourier transforms and convolutions over the first dimensions. Any others are a batch's.
module krait_transforms
  use krait_core
  implicit none
  private
  public :: fft, ifft, rfft, irfft, convolve

  interface fft
    module procedure fft_arrays
  end interface
  interface ifft
    module procedure ifft_arrays
  end interface
  interface rfft
    module procedure rfft_arrays
  end interface
  interface irfft
    module procedure irfft_arrays
  end interface
  interface convolve
    module procedure convolve_arrays
  end interface

contains

  integer function transform(which, x, out, dims) result(status)
    integer, intent(in) :: which
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dims

    status = KR_OK
    if (present(dims)) status = check_dim('dims', dims, min(3, int(x%c%ndim)))
    if (.not. present(dims) .and. x%c%ndim > 3) then
      status = refusal('x has more than 3 dimensions; dims must say how many to transform')
    end if
    if (status /= KR_OK) return
    status = kr_fft(which, integer_or(x%c%ndim, dims), reversed(x%c), reversed(out%c))
    status = in_fortran_order(0, status)
  end function

  subroutine fft_arrays(x, out, dims, stat, errmsg)
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dims
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('fft', transform(KR_FFT_FORWARD, x, out, dims), stat, errmsg)
  end subroutine

  subroutine ifft_arrays(x, out, dims, stat, errmsg)
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dims
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('ifft', transform(KR_IFFT, x, out, dims), stat, errmsg)
  end subroutine

  subroutine rfft_arrays(x, out, dims, stat, errmsg)
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dims
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('rfft', transform(KR_RFFT, x, out, dims), stat, errmsg)
  end subroutine

  subroutine irfft_arrays(x, out, dims, stat, errmsg)
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dims
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('irfft', transform(KR_IRFFT, x, out, dims), stat, errmsg)
  end subroutine

  subroutine convolve_arrays(x, kernel, out, mode, route, stat, errmsg)
    type(kr_array), intent(in) :: x, kernel, out
    class(*), intent(in), optional :: mode, route
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_convolve(reversed(x%c), reversed(kernel%c), integer_or(KR_CONVOLVE_SAME, mode), &
                         integer_or(KR_ROUTE_AUTO, route), reversed(out%c))
    call conclude('convolve', in_fortran_order(0, status), stat, errmsg)
  end subroutine
end module
