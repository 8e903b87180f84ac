! Arrays on any device. Their axes are in Fortran's order, with strides that say so to C.
module krait_arrays
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_numbers
  implicit none
  private
  public :: make_array, wrap_array, read_array, write_array, view, reshaped, section_of, shape_of
  public :: upload, download, destroy, corner, array_at, element_count, conforms, shape_text
  public :: read_file, copy_contents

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

    array%c = c_array(corners(0), dtype=dtype, ndim=size(extents))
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
    integer, intent(in) :: shape(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    reshaped%name = array%name
    call conclude(kr_array_reshape(array%c, size(shape), int(shape, int64), KR_FORTRAN_ORDER, &
                                   reshaped%c), stat, errmsg)
  end function

  ! The subscript first:last:stride in the dimension `dim`.
  type(kr_array) function section_of(array, dim, first, last, stride, stat, errmsg)
    type(kr_array), intent(in) :: array
    integer, intent(in) :: dim, first, last
    integer, intent(in), optional :: stride
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: step, count, ends(2)
    integer :: status

    step = integer_or(1_int64, stride)
    if (dim < 1 .or. dim > array%c%ndim .or. step == 0) then
      call conclude(refusal('section_of: the array lacks that dim, or the stride is 0'), stat, &
                    errmsg)
      return
    end if

    count = max(0_int64, (last - first + step)/step)
    ends = [first + 0_int64, first + (count - 1)*step]
    section_of = view(array)
    section_of%c%shape(dim) = count
    status = KR_OK
    if (count > 0 .and. any(ends < 1 .or. ends > array%c%shape(dim))) then
      status = refusal('section_of: it reaches past the bounds of the array, which count from 1')
    else if (count > 0) then
      status = kr_array_slice(array%c, dim - 1, ends(1) - 1, ends(1), 1_int64, section_of%c)
      section_of%c%shape(dim) = count
      section_of%c%strides(dim) = step*array%c%strides(dim)
    end if
    call conclude(status, stat, errmsg)
  end function

  ! A failure leaves the old array as it was.
  subroutine replace(array, made, status, stat, errmsg)
    type(kr_array), intent(inout) :: array
    type(kr_array), intent(in) :: made
    integer, intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == KR_OK) then
      call destroy(array)
      array = made
    end if
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine make_array(array, shape, mold, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    integer, intent(in) :: shape(:)
    class(*), intent(in) :: mold
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = kr_array_empty(handle_of(context), dtype_of(mold), size(shape), int(shape, int64), &
                            KR_FORTRAN_ORDER, made%c, made%owner)
    call replace(array, made, status, stat, errmsg)
  end subroutine

  ! For memory from CUDA Fortran, OpenACC or OpenMP.
  subroutine wrap_array(array, address, shape, mold, context, stat, errmsg)
    type(kr_array), intent(inout) :: array
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: shape(:)
    class(*), intent(in) :: mold
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    status = kr_array_wrap_fortran(handle_of(context), address, dtype_of(mold), size(shape), &
                                   int(shape, int64), made%c)
    call replace(array, made, status, stat, errmsg)
  end subroutine

  ! With a context, it allocates a copy of x there. Without one, it fills the existing array.
  subroutine upload_array(x, array, context, stat, errmsg)
    type(kr_array), intent(in) :: x
    type(kr_array), intent(inout) :: array
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: made
    integer :: status

    if (present(context)) then
      status = kr_array_convert(x%c, context%handle, x%c%dtype, KR_FORTRAN_ORDER, made%c, &
                                made%owner)
      call replace(array, made, status, stat, errmsg)
    else if (array%c%dtype == 0) then
      call conclude(refusal('upload: give the context on which to make the array'), stat, errmsg)
    else
      call download_array(x, array, stat, errmsg)
    end if
  end subroutine

  subroutine download_array(array, x, stat, errmsg)
    type(kr_array), intent(in) :: array, x
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (array%c%dtype == 0) then
      call conclude(refusal('the array has not been made, or has been destroyed'), stat, errmsg)
    else if (array%c%ndim > 0 .and. .not. conforms(array, x%c%shape(:x%c%ndim))) then
      call conclude(refusal('an array of shape '//trim(shape_text(array%c%shape(:array%c%ndim)))// &
                            ' cannot be copied to '//shape_text(x%c%shape(:x%c%ndim))), stat, &
                            errmsg)
    else
      call conclude(kr_array_assign(array%c, x%c), stat, errmsg)
    end if
  end subroutine

  integer function read_file(path, options, file, info, warning) result(status)
    character(*), intent(in) :: path
    character(*), intent(in), optional :: options
    type(c_ptr), intent(out) :: file
    type(c_file_info), intent(out) :: info
    character(*), intent(out), optional :: warning
    character(:), allocatable :: text

    text = ''
    if (present(options)) text = trim(options)
    status = kr_file_read(trim(path)//c_null_char, text//c_null_char, file)
    if (status == KR_OK) status = kr_file_describe(file, info)
    text = ''
    if (status == KR_OK) call take_string(info%warning, text)
    if (present(warning)) warning = text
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
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_file_info) :: info
    type(c_ptr) :: file
    integer :: status

    status = read_file(path, options, file, info, warning)
    if (status == KR_OK) status = copy_contents(file, context, array)
    call kr_file_destroy(file)
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine write_array(array, path, stat, errmsg)
    type(kr_array), intent(in) :: array
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(kr_array_write(array%c, trim(path)//c_null_char, c_null_ptr), stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_array(array)
    type(kr_array), intent(inout) :: array

    call kr_buffer_destroy(array%owner)
    array = kr_array()
  end subroutine
end module
