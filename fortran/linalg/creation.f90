! Arrays with contents.
module krait_creation
  use krait_core
  implicit none
  private
  public :: make_zeros, make_full, make_eye, make_arange, make_linspace, make_mgrid
  public :: fill_uniform, fill_normal, concatenate, stack, format_array

  type, public :: kr_random
    integer(int64) :: seed = 0, position = 0
  end type

contains

  subroutine make_zeros(array, shape, mold, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: shape(:), mold
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = check_types('mold mold', mold)
    if (status == KR_OK) then
      status = kr_array_zeros(handle_of(context), dtype_of(mold), size(shape), integers(shape), &
                              KR_FORTRAN_ORDER, made%c, made%owner)
    end if
    call replace('make_zeros', array, made, status, stat, errmsg)
  end subroutine

  subroutine make_full(array, shape, value, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: shape(:), value
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_complex), target :: number
    integer(int64), target :: whole_number
    type(c_array) :: scalar
    type(kr_array) :: made
    integer :: status

    number = number_or(0, value)
    whole_number = merge(whole(value), merge(1_int64, 0_int64, is_set(value)), is_integer(value))
    scalar = kr_array_scalar(c_loc(number), KR_C128)
    if (dtype_of(value) < KR_F16) scalar = kr_array_scalar(c_loc(whole_number), KR_I64)
    status = check_types('mold value', value)
    if (status == KR_OK) then
      status = kr_array_full(handle_of(context), dtype_of(value), size(shape), integers(shape), &
                             KR_FORTRAN_ORDER, scalar, made%c, made%owner)
    end if
    call replace('make_full', array, made, status, stat, errmsg)
  end subroutine

  subroutine make_eye(array, rows, mold, cols, offset, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: rows, mold
    class(*), intent(in), optional :: cols, offset
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = check_types('integer rows, mold mold, integer cols, integer offset', rows, mold, &
                         cols, offset)
    if (status == KR_OK) then
      status = kr_array_eye(handle_of(context), dtype_of(mold), rows, integer_or(rows, cols), &
                            integer_or(0, offset), KR_FORTRAN_ORDER, made%c, made%owner)
    end if
    call replace('make_eye', array, made, status, stat, errmsg)
  end subroutine

  ! It has the type of `start`, and ends short of `stop`.
  subroutine make_arange(array, start, stop, step, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: start, stop
    class(*), intent(in), optional :: step
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = check_types('mold start, number stop, number step', start, stop, step)
    if (status == KR_OK) then
      status = kr_array_arange(handle_of(context), dtype_of(start), real_or(0, start), &
                               real_or(0, stop), real_or(1, step), made%c, made%owner)
    end if
    call replace('make_arange', array, made, status, stat, errmsg)
  end subroutine

  ! It has the type of `start`, and ends at `stop`.
  subroutine make_linspace(array, start, stop, count, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: start, stop, count
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = check_types('mold start, number stop, integer count', start, stop, count)
    if (status == KR_OK) then
      status = kr_array_linspace(handle_of(context), dtype_of(start), real_or(0, start), &
                                 real_or(0, stop), count, made%c, made%owner)
    end if
    call replace('make_linspace', array, made, status, stat, errmsg)
  end subroutine

  ! array(k, i, j, ...) is coordinate k of the point (i, j, ...) of a grid from `starts` to `stops`.
  subroutine make_mgrid(array, starts, stops, grid, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: starts(:), stops(:), grid(:)
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_grid_axis) :: axes(size(grid))
    type(kr_array) :: made
    integer :: k, status

    if (size(grid) == 0 .or. size(starts) /= size(grid) .or. size(stops) /= size(grid)) then
      status = refusal('starts, stops and grid need an element for each dimension')
    else
      axes%count = integers(grid)
      do k = 1, size(grid)
        axes(k)%start = real_or(0, starts(k))
        axes(k)%stop = real_or(0, stops(k))
      end do
      status = kr_array_mgrid(handle_of(context), dtype_of(starts(1)), size(grid), axes, made%c, &
                              made%owner)
    end if
    call replace('make_mgrid', array, made, status, stat, errmsg)
  end subroutine

  ! The two parameters are 0 and 1 by default.
  integer function fill(draw, stream, out, first, second) result(status)
    procedure(kr_random_uniform) :: draw
    type(kr_random), intent(inout) :: stream
    type(kr_array), intent(in) :: out
    class(*), intent(in), optional :: first, second
    type(c_random) :: c

    c = c_random(stream%seed, stream%position)
    status = draw(c, real_or(0, first), real_or(1, second), reversed(out%c))
    stream%position = c%position
  end function

  subroutine fill_uniform(stream, out, low, high, stat, errmsg)
    type(kr_random), intent(inout) :: stream
    type(kr_array), intent(in) :: out
    class(*), intent(in), optional :: low, high
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('fill_uniform', fill(kr_random_uniform, stream, out, low, high), stat, errmsg)
  end subroutine

  subroutine fill_normal(stream, out, mean, deviation, stat, errmsg)
    type(kr_random), intent(inout) :: stream
    type(kr_array), intent(in) :: out
    class(*), intent(in), optional :: mean, deviation
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('fill_normal', fill(kr_random_normal, stream, out, mean, deviation), stat, errmsg)
  end subroutine

  subroutine concatenate(arrays, dim, out, stat, errmsg)
    type(kr_array), intent(in) :: arrays(:), out
    class(*), intent(in) :: dim
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_dim('dim', dim, out%c%ndim)
    if (status == KR_OK) status = kr_concatenate(size(arrays), [arrays%c], whole(dim) - 1, out%c)
    call conclude('concatenate', status, stat, errmsg)
  end subroutine

  ! Along a new dimension, which is `dim` of the result.
  subroutine stack(arrays, dim, out, stat, errmsg)
    type(kr_array), intent(in) :: arrays(:), out
    class(*), intent(in) :: dim
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_dim('dim', dim, out%c%ndim)
    if (status == KR_OK) status = kr_stack(size(arrays), [arrays%c], whole(dim) - 1, out%c)
    call conclude('stack', status, stat, errmsg)
  end subroutine

  ! In nested brackets, with a matrix by rows.
  subroutine format_array(array, text, stat, errmsg)
    type(kr_array), intent(in) :: array
    character(:), allocatable, intent(out) :: text
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), allocatable :: chars(:)
    integer(c_size_t) :: length
    integer :: status

    length = 0
    status = kr_array_format(array%c, 0, length=length)
    allocate (chars(length + 1), source=c_null_char)
    if (status == KR_OK) status = kr_array_format(array%c, size(chars), chars)
    call take_text(chars, text)
    call conclude('format_array', status, stat, errmsg)
  end subroutine
end module
