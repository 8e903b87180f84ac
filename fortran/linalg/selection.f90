! Selecting elements by a mask, or by indices that count from 1.
module krait_selection
  use krait_core
  implicit none
  private
  public :: extract, place, nonzero, take, put, scatter_add, isin

contains

  ! As pack. The mask has the shape of x, or of its last dimensions.
  subroutine extract(x, mask, out, stat, errmsg)
    type(kr_array), intent(in) :: x, mask, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_extract(reversed(x%c), reversed(mask%c), reversed(out%c))
    call conclude('extract', in_fortran_order(0, status), stat, errmsg)
  end subroutine

  subroutine place(values, mask, x, stat, errmsg)
    type(kr_array), intent(in) :: values, mask, x
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_place(reversed(values%c), reversed(mask%c), reversed(x%c))
    call conclude('place', in_fortran_order(0, status), stat, errmsg)
  end subroutine

  ! out(:, k) gets the subscripts of the k-th element that is not zero.
  subroutine nonzero(x, out, stat, errmsg)
    type(kr_array), intent(in) :: x, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array) :: last_first
    integer :: status

    status = kr_array_index(out%c, '::-1'//c_null_char, last_first)
    if (status == KR_OK) status = kr_nonzero(reversed(x%c), last_first)
    if (status == KR_OK) call evaluate('i + 1', [view(out, 'i')], out, status)
    call conclude('nonzero', status, stat, errmsg)
  end subroutine

  ! C would take an index of 0 for the last.
  integer function check_indices(indices, length) result(status)
    type(kr_array), intent(in) :: indices
    integer(int64), intent(in) :: length
    integer(int64), target :: ends(2)
    character(120) :: message

    status = KR_OK
    if (element_count(indices) == 0) return
    status = kr_reduce(KR_MIN, indices%c, out=kr_array_scalar(c_loc(ends(1)), KR_I64))
    if (status == KR_OK) status = kr_reduce(KR_MAX, indices%c, out=kr_array_scalar(c_loc(ends(2)), KR_I64))
    if (status /= KR_OK .or. (ends(1) >= 1 .and. ends(2) <= length)) return
    write (message, '(3(a, i0))') 'the indices run from ', ends(1), ' to ', ends(2), &
      '; they must be from 1 to ', length
    status = refusal(message)
  end function

  ! `action` is kr_take, kr_put or kr_scatter_add, and `indexed` is one of `from` and `to`.
  integer function by_indices(action, from, indices, to, indexed, dim, bounds) result(status)
    procedure(kr_put) :: action
    type(kr_array), intent(in) :: from, indices, to, indexed
    class(*), intent(in), optional :: dim, bounds
    type(kr_array) :: offsets
    integer(int64) :: length
    integer :: axis, n

    n = indices%c%ndim
    status = axis_in_reverse(indexed, dim, axis)
    if (indices%c%dtype < KR_I8 .or. indices%c%dtype > KR_U64) then
      status = refusal('the indices must be integers')
    end if
    if (status /= KR_OK) return
    length = element_count(indexed)
    if (present(dim)) length = indexed%c%shape(whole(dim))
    if (integer_or(KR_BOUNDS_CHECK, bounds) == KR_BOUNDS_CHECK) status = check_indices(indices, length)
    if (status == KR_OK) then
      call make_array(offsets, indices%c%shape(:n), 0_int64, kr_context(indices%c%context), status)
    end if
    if (status == KR_OK) call evaluate('int64(i) - 1', [view(indices, 'i')], offsets, status)
    if (status == KR_OK) then
      status = in_fortran_order(0, action(reversed(from%c), reversed(offsets%c), axis, &
                                          integer_or(KR_BOUNDS_CHECK, bounds), reversed(to%c)))
    end if
    call destroy(offsets)
  end function

  subroutine take(x, indices, out, dim, bounds, stat, errmsg)
    type(kr_array), intent(in) :: x, indices, out
    class(*), intent(in), optional :: dim, bounds
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('take', by_indices(kr_take, x, indices, out, x, dim, bounds), stat, errmsg)
  end subroutine

  subroutine put(values, indices, x, dim, bounds, stat, errmsg)
    type(kr_array), intent(in) :: values, indices, x
    class(*), intent(in), optional :: dim, bounds
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('put', by_indices(kr_put, values, indices, x, x, dim, bounds), stat, errmsg)
  end subroutine

  subroutine scatter_add(values, indices, x, dim, bounds, stat, errmsg)
    type(kr_array), intent(in) :: values, indices, x
    class(*), intent(in), optional :: dim, bounds
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('scatter_add', by_indices(kr_scatter_add, values, indices, x, x, dim, bounds), &
                  stat, errmsg)
  end subroutine

  subroutine isin(x, set, out, stat, errmsg)
    type(kr_array), intent(in) :: x, set, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('isin', kr_isin(x%c, set%c, out%c), stat, errmsg)
  end subroutine
end module
