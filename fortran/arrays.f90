! Arrays on any device. Their axes are in Fortran's order, with strides that say so to C.
module krait_arrays
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_messages
  use krait_numbers
  implicit none
  private
  public :: make_array, wrap_array, read_array, write_array, view, reshaped, section_of, shape_of
  public :: upload, download, destroy, corner, array_at, element_count, conforms, shape_text
  public :: read_file, copy_contents, replace, reversed, as_batch, extents_of
  public :: check_dim, check_dims, axis_in_reverse, as_columns

  type, public :: kr_array
    type(c_array) :: c = c_array()
    type(c_ptr) :: owner = c_null_ptr ! of its memory, unless it is a view
    character(32) :: name = ''        ! in an expression
  end type

  interface view
    module procedure view_of_array
  end interface
  interface upload
    module procedure upload_array
  end interface
  interface download
    module procedure download_array
  end interface
  interface destroy
    module procedure destroy_array
  end interface

contains

  ! The subscripts of the first element's neighbour along an axis or, for axis 0, its own.
  pure function corner(axis, extents)
    integer, intent(in) :: axis
    integer(int64), intent(in) :: extents(:)
    integer(int64) :: corner(size(extents))

    corner = 1
    if (axis > 0) corner(axis) = min(2_int64, extents(axis))
  end function

  ! The view of a native array, from the addresses of those elements.
  type(kr_array) function array_at(corners, extents, dtype, name) result(array)
    type(c_ptr), intent(in) :: corners(0:)
    integer(int64), intent(in) :: extents(:)
    integer, intent(in) :: dtype
    character(*), intent(in), optional :: name
    integer :: axis

    array%c = c_array(corners(0), dtype=narrow(dtype), ndim=narrow(size(extents)))
    array%c%shape(:size(extents)) = extents
    do axis = 1, size(extents)
      array%c%strides(axis) = transfer(corners(axis), 0_int64) - transfer(corners(0), 0_int64)
    end do
    if (present(name)) array%name = name
  end function

  type(kr_array) function view_of_array(x, name) result(array)
    type(kr_array), intent(in) :: x
    character(*), intent(in), optional :: name

    array = kr_array(x%c, name=x%name)
    if (present(name)) array%name = name
  end function

  pure function shape_of(array)
    type(kr_array), intent(in) :: array
    integer :: shape_of(array%c%ndim)

    shape_of = int(array%c%shape(:array%c%ndim))
  end function

  pure function extents_of(array)
    type(kr_array), intent(in) :: array
    integer(int64) :: extents_of(array%c%ndim)

    extents_of = array%c%shape(:array%c%ndim)
  end function

  ! The first `core` dimensions go last, and the others are reversed, since C's batches come first
  ! and broadcast from their last axis.
  pure type(c_array) function as_batch(array, core)
    type(c_array), intent(in) :: array
    integer, intent(in) :: core
    integer :: n

    n = array%ndim
    as_batch = array
    if (n <= core) return
    as_batch%shape(:n) = [array%shape(n:core + 1:-1), array%shape(:core)]
    as_batch%strides(:n) = [array%strides(n:core + 1:-1), array%strides(:core)]
  end function

  ! C order on the result is array element order on the array.
  pure type(c_array) function reversed(array)
    type(c_array), intent(in) :: array

    reversed = as_batch(array, 0)
  end function

  integer function check_dim(name, dim, rank) result(status)
    character(*), intent(in) :: name
    class(*), intent(in) :: dim, rank
    character(80) :: message

    status = check_types('integer '//name, dim)
    if (status /= KR_OK .or. (whole(dim) >= 1 .and. whole(dim) <= whole(rank))) return
    write (message, '(2a, i0, a, i0)') name, ' is ', whole(dim), '; it must be from 1 to ', whole(rank)
    status = refusal(message)
  end function

  integer function check_dims(name, dims, rank) result(status)
    character(*), intent(in) :: name
    integer(int64), intent(in) :: dims(:)
    class(*), intent(in) :: rank
    integer :: k

    status = KR_OK
    do k = 1, size(dims)
      if (status == KR_OK) status = check_dim('an element of '//name, dims(k), rank)
      if (any(dims(:k - 1) == dims(k))) status = refusal(name//' has a dimension twice')
    end do
  end function

  ! C's axis of the reversed array that is its dimension `dim` or, without that, all its elements.
  integer function axis_in_reverse(array, dim, axis) result(status)
    type(kr_array), intent(in) :: array
    class(*), intent(in), optional :: dim
    integer, intent(out) :: axis

    status = KR_OK
    axis = ibset(0_c_int, bit_size(0_c_int) - 1) ! KR_FLAT
    if (present(dim)) status = check_dim('dim', dim, array%c%ndim)
    if (present(dim) .and. status == KR_OK) axis = array%c%ndim - narrow(dim)
  end function

  ! Each vector along the first dimension as a matrix of one column.
  pure type(kr_array) function as_columns(array)
    type(kr_array), intent(in) :: array

    as_columns = array
    as_columns%c%ndim = array%c%ndim + 1_c_int
    as_columns%c%shape(2:) = [1_int64, array%c%shape(2:KR_MAX_NDIM - 1)]
    as_columns%c%strides(2:) = [0_int64, array%c%strides(2:KR_MAX_NDIM - 1)]
  end function

  pure integer(int64) function element_count(array)
    type(kr_array), intent(in) :: array

    element_count = product(array%c%shape(:array%c%ndim))
  end function

  pure logical function conforms(array, extents)
    type(kr_array), intent(in) :: array
    integer(int64), intent(in) :: extents(:)

    conforms = array%c%ndim == size(extents)
    if (conforms) conforms = all(array%c%shape(:size(extents)) == extents)
  end function

  ! As in "(3, 4)". The length allows for KR_MAX_NDIM extents of 19 digits.
  character(340) function shape_text(extents)
    integer(int64), intent(in) :: extents(:)

    write (shape_text, '("(", *(i0, :, ", "))') extents
    shape_text = trim(shape_text)//')'
  end function

  type(kr_array) function reshaped(array, shape, stat, errmsg)
    type(kr_array), intent(in) :: array
    class(*), intent(in) :: shape(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    reshaped%name = array%name
    call conclude('reshaped', kr_array_reshape(array%c, size(shape), integers(shape), KR_FORTRAN_ORDER, &
                                   reshaped%c), stat, errmsg)
  end function

  ! The subscript first:last:stride in the dimension `dim`.
  type(kr_array) function section_of(array, dim, first, last, stride, stat, errmsg)
    type(kr_array), intent(in) :: array
    class(*), intent(in) :: dim, first, last
    class(*), intent(in), optional :: stride
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: axis, step, count, ends(2)
    integer :: status

    step = integer_or(1, stride)
    status = check_types('integer first, integer last, integer stride', first, last, stride)
    if (status == KR_OK) status = check_dim('dim', dim, array%c%ndim)
    if (step == 0) status = refusal('the stride is 0')
    if (status /= KR_OK) then
      call conclude('section_of', status, stat, errmsg)
      return
    end if

    axis = whole(dim)
    count = max(0_int64, (whole(last) - whole(first) + step)/step)
    ends = whole(first) + [0_int64, (count - 1)*step]
    section_of = view(array)
    section_of%c%shape(axis) = count
    if (count > 0 .and. any(ends < 1 .or. ends > array%c%shape(axis))) then
      status = refusal('it reaches past the bounds of the array, which count from 1')
    else if (count > 0) then
      status = kr_array_slice(array%c, axis - 1, ends(1) - 1, ends(1), 1, section_of%c)
      section_of%c%shape(axis) = count
      section_of%c%strides(axis) = step*array%c%strides(axis)
    end if
    call conclude('section_of', status, stat, errmsg)
  end function

  ! A failure leaves the old array as it was.
  subroutine replace(caller, array, made, status, stat, errmsg)
    character(*), intent(in) :: caller
    type(kr_array), intent(inout) :: array
    type(kr_array), intent(in) :: made
    integer, intent(in) :: status
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == KR_OK) then
      call destroy(array)
      array = made
    end if
    call conclude(caller, status, stat, errmsg)
  end subroutine

  subroutine make_array(array, shape, mold, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    class(*), intent(in) :: shape(:)
    class(*), intent(in) :: mold
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = check_types('mold mold', mold)
    if (status == KR_OK) status = kr_array_empty(handle_of(context), dtype_of(mold), size(shape), integers(shape), &
                            KR_FORTRAN_ORDER, made%c, made%owner)
    call replace('make_array', array, made, status, stat, errmsg)
  end subroutine

  ! For memory from CUDA Fortran, OpenACC or OpenMP.
  subroutine wrap_array(array, address, shape, mold, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    type(c_ptr), intent(in) :: address
    class(*), intent(in) :: shape(:)
    class(*), intent(in) :: mold
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = check_types('mold mold', mold)
    if (status == KR_OK) status = kr_array_wrap_fortran(handle_of(context), address, dtype_of(mold), size(shape), &
                                   integers(shape), made%c)
    call replace('wrap_array', array, made, status, stat, errmsg)
  end subroutine

  ! With a context, it allocates a copy of x there. Without one, it fills the existing array.
  subroutine upload_array(x, array, context, stat, errmsg)
    type(kr_array), intent(in) :: x
    type(kr_array), intent(inout) :: array
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    if (present(context)) then
      status = kr_array_convert(x%c, context%handle, x%c%dtype, KR_FORTRAN_ORDER, made%c, &
                                made%owner)
      call replace('upload', array, made, status, stat, errmsg)
    else if (array%c%dtype == 0) then
      call conclude('upload', refusal('give the context on which to make the array'), stat, errmsg)
    else
      call conclude('upload', assignment(x, array), stat, errmsg)
    end if
  end subroutine

  subroutine download_array(array, x, stat, errmsg)
    type(kr_array), intent(in) :: array, x
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('download', assignment(array, x), stat, errmsg)
  end subroutine

  integer function assignment(from, to) result(status)
    type(kr_array), intent(in) :: from, to

    if (from%c%dtype == 0) then
      status = refusal('the array has not been made, or has been destroyed')
    else if (from%c%ndim > 0 .and. .not. conforms(from, extents_of(to))) then
      status = refusal('an array of shape '//trim(shape_text(extents_of(from)))// &
                       ' cannot be copied to '//shape_text(extents_of(to)))
    else
      status = kr_array_assign(from%c, to%c)
    end if
  end function

  integer function read_file(path, options, file, info, warning) result(status)
    character(*), intent(in) :: path
    character(*), intent(in), optional :: options
    type(c_ptr), intent(out) :: file
    type(c_file_info), intent(out) :: info
    character(*), intent(out), optional :: warning
    character(:), allocatable :: text

    if (present(options)) then
      status = kr_file_read(trim(path)//c_null_char, trim(options)//c_null_char, file)
    else
      status = kr_file_read(trim(path)//c_null_char, out=file)
    end if
    if (status == KR_OK) status = kr_file_describe(file, info)
    if (present(warning)) warning = ''
    if (status /= KR_OK .or. .not. present(warning)) return
    call take_string(info%warning, text)
    warning = text
  end function

  ! A file with one column gives rank 1.
  integer function copy_contents(file, context, array) result(status)
    type(c_ptr), intent(in) :: file
    type(kr_context), intent(in), optional :: context
    type(kr_array), intent(inout) :: array
    type(kr_array) :: made
    type(c_array) :: contents

    status = kr_file_array(file, contents)
    if (contents%shape(2) == 1) contents%ndim = 1
    if (status == KR_OK) status = kr_array_convert(contents, handle_of(context), contents%dtype, &
                                                   KR_FORTRAN_ORDER, made%c, made%owner)
    if (status /= KR_OK) return
    call destroy(array)
    array = made
  end function

  subroutine read_array(array, path, options, context, warning, stat, errmsg)
    type(kr_array), intent(inout) :: array
    character(*), intent(in) :: path
    character(*), intent(in), optional :: options
    type(kr_context), intent(in), optional :: context
    character(*), intent(out), optional :: warning
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_file_info) :: info
    type(c_ptr) :: file
    integer :: status

    status = read_file(path, options, file, info, warning)
    if (status == KR_OK) status = copy_contents(file, context, array)
    call kr_file_destroy(file)
    call conclude('read_array', status, stat, errmsg)
  end subroutine

  subroutine write_array(array, path, stat, errmsg)
    type(kr_array), intent(in) :: array
    character(*), intent(in) :: path
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('write_array', kr_array_write(array%c, trim(path)//c_null_char), stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_array(array)
    type(kr_array), intent(inout) :: array

    call kr_buffer_destroy(array%owner)
    array = kr_array()
  end subroutine
end module
