! Reductions and running totals. C gets the axes in reverse, so that it goes in array element order.
module krait_reductions
  use krait_core
  use krait_ufuncs
  implicit none
  private
  public :: reduce_array, accumulate, find_nonfinite

contains

  ! `how` is a constant such as KR_SUM, or a kr_ufunc.
  recursive subroutine reduce_array(how, x, out, dims, mask, stat, errmsg)
    class(*), intent(in) :: how
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dims(:)
    type(kr_array), intent(in), optional :: mask
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array), target :: turned_mask
    type(c_over) :: over
    integer :: status

    status = KR_OK
    if (present(dims)) then
      status = check_dims('dims', integers(dims), x%c%ndim)
      if (size(dims) == 0) status = refusal('dims is empty; leave it out to reduce over all')
      if (status == KR_OK) over%count = narrow(size(dims))
      if (status == KR_OK) over%axes(:size(dims)) = int(x%c%ndim - integers(dims), c_int)
    end if
    if (present(mask)) turned_mask = reversed(mask%c)
    if (present(mask)) over%mask = c_loc(turned_mask)
    over%keepdims = narrow(merge(1, 0, out%c%ndim == x%c%ndim))
    if (status == KR_OK) then
      select type (how)
      type is (kr_ufunc)
        status = kr_ufunc_reduce(how%handle, reversed(x%c), over, reversed(out%c))
      class default
        status = kr_reduce(how, reversed(x%c), over, reversed(out%c))
      end select
    end if
    if (status == KR_OK .and. any(whole(how) == [KR_ARGMIN, KR_ARGMAX])) then
      call evaluate('i + 1', [view(out, 'i')], out, status)
    end if
    call conclude('reduce_array', in_fortran_order(0, status), stat, errmsg)
  end subroutine

  ! Without `dim`, over all the elements.
  recursive subroutine accumulate(how, x, out, dim, stat, errmsg)
    class(*), intent(in) :: how
    type(kr_array), intent(in) :: x, out
    class(*), intent(in), optional :: dim
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: axis, status

    status = axis_in_reverse(x, dim, axis)
    if (status == KR_OK) then
      select type (how)
      type is (kr_ufunc)
        status = kr_ufunc_accumulate(how%handle, reversed(x%c), axis, reversed(out%c))
      class default
        status = kr_accumulate(how, reversed(x%c), axis, reversed(out%c))
      end select
    end if
    call conclude('accumulate', in_fortran_order(0, status), stat, errmsg)
  end subroutine

  ! The position of the first NaN or infinity in array element order, or 0.
  subroutine find_nonfinite(x, position, stat, errmsg)
    type(kr_array), intent(in) :: x
    class(*), intent(inout) :: position
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: found
    integer :: status

    found = -1
    status = kr_find_nonfinite(reversed(x%c), found)
    if (.not. set_integer(position, found + 1)) status = refusal('position must be an integer')
    call conclude('find_nonfinite', status, stat, errmsg)
  end subroutine
end module
