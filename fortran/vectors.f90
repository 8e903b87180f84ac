! An array of any rank as an operator's vector, in array element order; or as several, one for each
! value of its last subscript.
module krait_vectors
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arrays
  use krait_c_api
  use krait_errors
  implicit none
  private
  public :: open_vectors, close_vectors

  ! The domain or the range of an operator.
  type, public :: space
    integer(int64) :: length = 0
    integer :: axes = 0 ! of a stencil's grid
    integer(int64) :: grid(3) = 0
  end type

  type, public :: vectors
    type(c_array) :: c
    type(kr_array) :: copy ! only if the strides allow no view
  end type

contains

  integer function flatten(array, extents, out) result(status)
    type(c_array), intent(in) :: array
    integer(int64), intent(in) :: extents(:)
    type(vectors), intent(inout) :: out

    status = kr_array_reshape(array, size(extents), extents, KR_FORTRAN_ORDER, out%c)
    if (status == KR_OK) return
    status = kr_array_convert(array, array%context, array%dtype, KR_FORTRAN_ORDER, out%copy%c, &
                              out%copy%owner)
    if (status /= KR_OK) return
    status = kr_array_reshape(out%copy%c, size(extents), extents, KR_FORTRAN_ORDER, out%c)
  end function

  ! Whether it has as many dimensions and points as the grid, but not its shape.
  pure logical function is_misshapen(array, of)
    type(kr_array), intent(in) :: array
    type(space), intent(in) :: of

    associate (extents => array%c%shape(:of%axes))
      is_misshapen = product(extents) == of%length .and. any(extents /= of%grid(:of%axes)) .and. &
                     array%c%shape(1) /= of%length
    end associate
  end function

  ! Views an array as vectors for C. Several become the columns of a matrix; a single one keeps its
  ! rank unless `must_be_flat`.
  integer function open_vectors(array, name, of, must_be_flat, out) result(status)
    type(kr_array), intent(in) :: array
    character(*), intent(in) :: name
    type(space), intent(in) :: of
    logical, intent(in) :: must_be_flat
    type(vectors), intent(out) :: out
    character(200) :: message
    integer(int64) :: length, last

    length = of%length
    last = array%c%shape(max(int(array%c%ndim), 1))
    if (array%c%dtype == 0) then
      status = refusal(name//' has not been made, or has been destroyed')
    else if (is_misshapen(array, of)) then
      status = refusal(name//' has the shape '//trim(shape_text(array%c%shape(:array%c%ndim)))// &
                       ', but the grid is '//shape_text(of%grid(:of%axes)))
    else if (length == 0 .and. element_count(array) == 0 .and. array%c%ndim > 1 .and. &
             last > 0) then ! on a rank with no rows they may be several
      status = flatten(array%c, [length, last], out)
    else if (element_count(array) == length .and. .not. must_be_flat) then
      out%c = reversed(array%c)
      status = KR_OK
    else if (element_count(array) == length) then
      status = flatten(array%c, [length], out)
    else if (array%c%ndim > 1 .and. element_count(array) == length*last) then
      status = flatten(array%c, [length, last], out)
    else
      write (message, '(2a, i0, a, i0, a)') name, ' has ', element_count(array), &
        ' elements, but the operator needs ', length, ', or that many for each last subscript'
      status = refusal(message)
    end if
  end function

  ! Frees any temporary copy, after copying it back to `array` if that is present. It does so even
  ! after a failure, whose status is kept.
  subroutine close_vectors(opened, status, array)
    type(vectors), intent(inout) :: opened
    integer, intent(inout) :: status
    type(kr_array), intent(in), optional :: array
    integer :: copying

    if (present(array) .and. c_associated(opened%copy%owner)) then
      copying = kr_array_assign(opened%copy%c, array%c)
      if (copying /= KR_OK) status = copying
    end if
    call destroy(opened%copy)
  end subroutine
end module
