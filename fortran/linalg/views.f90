! Further views, which keep the array's name.
module krait_views
  use krait_core
  implicit none
  private
  public :: subscripted, section_at, expanded, squeezed, transposed, flattened, broadcast_to
  public :: diagonal_of, real_part, imaginary_part, reinterpreted, meshgrid

contains

  ! By NumPy's rules, as in '1:-1, ::2'.
  type(kr_array) function subscripted(array, subscript, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    character(*), intent(in) :: subscript
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    out%name = array%name
    call conclude('subscripted', kr_array_index(array%c, trim(subscript)//c_null_char, out%c), &
                  stat, errmsg)
  end function

  ! With one subscript fixed, and so one dimension fewer.
  type(kr_array) function section_at(array, dim, subscript, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(in) :: dim, subscript
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    out%name = array%name
    status = check_dim('dim', dim, array%c%ndim)
    if (status == KR_OK) status = check_dim('subscript', subscript, array%c%shape(whole(dim)))
    if (status == KR_OK) status = kr_array_at(array%c, whole(dim) - 1, whole(subscript) - 1, out%c)
    call conclude('section_at', status, stat, errmsg)
  end function

  ! With a new dimension `dim`, of extent 1.
  type(kr_array) function expanded(array, dim, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(in) :: dim
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    out%name = array%name
    status = check_dim('dim', dim, array%c%ndim + 1)
    if (status == KR_OK) status = kr_array_new_axis(array%c, whole(dim) - 1, out%c)
    call conclude('expanded', status, stat, errmsg)
  end function

  type(kr_array) function squeezed(array, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    out%name = array%name
    call conclude('squeezed', kr_array_squeeze(array%c, out%c), stat, errmsg)
  end function

  ! Dimension k is order(k) of the array. By default they are reversed.
  type(kr_array) function transposed(array, order, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(in), optional :: order(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int), allocatable :: axes(:)
    integer :: status

    out%name = array%name
    status = KR_OK
    if (present(order)) then
      status = check_dims('order', integers(order), array%c%ndim)
      if (size(order) /= array%c%ndim) status = refusal('order needs an element for each dimension')
      allocate (axes(size(order)))
      axes(:) = int(integers(order) - 1, c_int)
    end if
    if (status == KR_OK) status = kr_array_transpose(array%c, axes, out%c)
    call conclude('transposed', status, stat, errmsg)
  end function

  type(kr_array) function flattened(array, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    out%name = array%name
    call conclude('flattened', kr_array_ravel(array%c, KR_FORTRAN_ORDER, out%c), stat, errmsg)
  end function

  ! It is repeated along dimensions of extent 1, and along new ones at the end.
  type(kr_array) function broadcast_to(array, shape, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(in) :: shape(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: extents(size(shape))
    integer :: status

    out%name = array%name
    extents = integers(shape)
    status = kr_array_broadcast(reversed(array%c), size(shape), extents(size(shape):1:-1), out%c)
    out%c = reversed(out%c)
    call conclude('broadcast_to', in_fortran_order(0, status), stat, errmsg)
  end function

  ! Of the first two dimensions, as the first.
  type(kr_array) function diagonal_of(array, offset, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(in), optional :: offset
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    out%name = array%name
    status = check_types('integer offset', offset)
    if (array%c%ndim < 2) status = refusal('the array needs two dimensions or more')
    if (status == KR_OK) then
      status = kr_array_diagonal(as_batch(array%c, 2), integer_or(0, offset), -2, -1, out%c)
    end if
    out%c = reversed(out%c)
    call conclude('diagonal_of', status, stat, errmsg)
  end function

  type(kr_array) function real_part(array, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    out%name = array%name
    call conclude('real_part', kr_array_real(array%c, out%c), stat, errmsg)
  end function

  type(kr_array) function imaginary_part(array, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    out%name = array%name
    call conclude('imaginary_part', kr_array_imag(array%c, out%c), stat, errmsg)
  end function

  ! The same bytes as another type. If its size differs, the first extent changes.
  type(kr_array) function reinterpreted(array, mold, stat, errmsg) result(out)
    type(kr_array), intent(in) :: array
    class(*), intent(in) :: mold
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    out%name = array%name
    status = check_types('mold mold', mold)
    if (status == KR_OK) status = kr_array_reinterpret(reversed(array%c), dtype_of(mold), out%c)
    out%c = reversed(out%c)
    call conclude('reinterpreted', in_fortran_order(0, status), stat, errmsg)
  end function

  ! Vector k runs along dimension k of the grid that they span.
  function meshgrid(vectors, stat, errmsg) result(out)
    type(kr_array), intent(in) :: vectors(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: out(size(vectors))
    type(c_array) :: spread_out(size(vectors))

    call conclude('meshgrid', kr_array_meshgrid(size(vectors), [vectors%c], KR_MATRIX_INDEXING, &
                                                spread_out), stat, errmsg)
    out%c = spread_out
    out%name = vectors%name
  end function
end module
