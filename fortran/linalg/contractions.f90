! Products besides gemm and einsum.
module krait_contractions
  use krait_core
  implicit none
  private
  public :: matrix_product, matmul_chain, dot, tensordot, outer, kron, open_chain
  public :: select_matrices, gemm, destroy

  ! Matrices of one shape, anywhere in an array.
  type, public :: kr_matrices
    type(c_matrices) :: c = c_matrices()
    type(c_ptr) :: owner = c_null_ptr
  end type

  interface gemm
    module procedure gemm_selected
  end interface
  interface destroy
    module procedure destroy_matrices
  end interface

contains

  ! Of any types, as matmul.
  subroutine matrix_product(a, b, out, stat, errmsg)
    type(kr_array), intent(in) :: a, b, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_matmul(as_batch(a%c, 2), as_batch(b%c, 2), &
                       as_batch(out%c, count([a%c%ndim, b%c%ndim] > 1)))
    call conclude('matrix_product', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  ! `trans` has a letter for each factor.
  integer function open_chain(factors, out, trans, ops, arrays, result) result(status)
    type(kr_array), intent(in) :: factors(:), out
    character(*), intent(in), optional :: trans
    integer(c_int), intent(out) :: ops(size(factors))
    type(c_array), intent(out) :: arrays(size(factors)), result
    integer :: k

    status = KR_OK
    ops = narrow(KR_NO_TRANSPOSE)
    if (present(trans)) then
      ops = [(narrow(transposition(trans(min(k, len(trans)):))), k=1, size(factors))]
      if (len(trans) /= size(factors) .or. any(ops < 0)) then
        status = refusal("trans must have 'N', 'T' or 'C' for each factor")
      end if
    end if
    arrays = [(as_batch(factors(k)%c, 2), k=1, size(factors))]
    result = as_batch(out%c, 2 - count(arrays%ndim == 1))
  end function

  subroutine matmul_chain(factors, out, trans, stat, errmsg)
    type(kr_array), intent(in) :: factors(:), out
    character(*), intent(in), optional :: trans
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: ops(size(factors))
    type(c_array) :: arrays(size(factors)), result
    integer :: status

    status = open_chain(factors, out, trans, ops, arrays, result)
    if (status == KR_OK) status = kr_matmul_chain(size(factors), ops, arrays, result)
    call conclude('matmul_chain', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  ! Along the first dimension. It conjugates x, as dot_product does, unless trans is 'T'.
  subroutine dot(x, y, out, trans, stat, errmsg)
    type(kr_array), intent(in) :: x, y, out
    character, intent(in), optional :: trans
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    if (transposition(trans) < 0) then
      status = refusal("trans must be 'T' or 'C'")
    else
      status = kr_dot(merge(transposition(trans), KR_ADJOINT, present(trans)), reversed(x%c), &
                      reversed(y%c), reversed(out%c))
    end if
    call conclude('dot', in_fortran_order(0, status), stat, errmsg)
  end subroutine

  subroutine tensordot(a, b, a_dims, b_dims, out, stat, errmsg)
    type(kr_array), intent(in) :: a, b, out
    class(*), intent(in) :: a_dims(:), b_dims(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_dims('a_dims', integers(a_dims), a%c%ndim)
    if (status == KR_OK) status = check_dims('b_dims', integers(b_dims), b%c%ndim)
    if (size(a_dims) /= size(b_dims)) status = refusal('a_dims and b_dims must have one size')
    if (status == KR_OK) then
      status = kr_tensordot(a%c, b%c, size(a_dims), int(integers(a_dims) - 1, c_int), &
                            int(integers(b_dims) - 1, c_int), out%c)
    end if
    call conclude('tensordot', status, stat, errmsg)
  end subroutine

  subroutine outer(a, b, out, stat, errmsg)
    type(kr_array), intent(in) :: a, b, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('outer', kr_outer(a%c, b%c, out%c), stat, errmsg)
  end subroutine

  subroutine kron(a, b, out, stat, errmsg)
    type(kr_array), intent(in) :: a, b, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('kron', kr_kron(a%c, b%c, out%c), stat, errmsg)
  end subroutine

  ! corners(:, k) has the subscripts in `stack` of the first element of matrix k.
  subroutine select_matrices(matrices, stack, corners, rows, cols, stat, errmsg)
    type(kr_matrices), intent(inout) :: matrices
    type(kr_array), intent(in) :: stack
    class(*), intent(in) :: corners(:, :), rows, cols
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64), target :: offsets(size(corners, 1), size(corners, 2))
    integer(int64) :: last(stack%c%ndim)
    type(c_array) :: on_host
    type(kr_array) :: table
    type(kr_matrices) :: made
    integer :: k, rank, status

    rank = stack%c%ndim
    offsets = integers(corners)
    status = check_types('integer rows, integer cols', rows, cols)
    if (rank < 2 .or. size(corners, 1) /= rank) then
      status = refusal('the stack needs two dimensions or more, and corners a row for each')
    end if
    do k = 1, size(corners, 2)
      if (status /= KR_OK) exit
      last = offsets(:, k) + [whole(rows) - 1, whole(cols) - 1, spread(0_int64, 1, rank - 2)]
      if (any(offsets(:, k) < 1 .or. last > extents_of(stack))) then
        status = refusal('the matrix at '//trim(shape_text(offsets(:, k)))// &
                         ' reaches outside the stack, of shape '//shape_text(extents_of(stack)))
      end if
      offsets(:, k) = [offsets(rank:3:-1, k), offsets(:2, k)] - 1
    end do
    if (status == KR_OK) then
      status = kr_array_wrap_fortran(c_null_ptr, c_loc(offsets), KR_I64, 2, shape(offsets, int64), &
                                     on_host)
    end if
    if (status == KR_OK) call upload(kr_array(on_host), table, kr_context(stack%c%context), status)
    if (status == KR_OK) then
      status = kr_matrices_select(as_batch(stack%c, 2), reversed(table%c), rows, cols, made%c, &
                                  made%owner)
    end if
    call destroy(table)
    if (status == KR_OK) call destroy(matrices)
    if (status == KR_OK) matrices = made
    call conclude('select_matrices', status, stat, errmsg)
  end subroutine

  subroutine gemm_selected(a, b, c, transa, transb, alpha, beta, stat, errmsg)
    type(kr_matrices), intent(in) :: a, b, c
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_terms(transa, transb, alpha, beta)
    if (status == KR_OK) then
      status = kr_gemm_pointers(number_or(1, alpha), transposition(transa), a%c, &
                                transposition(transb), b%c, number_or(0, beta), c%c)
    end if
    call conclude('gemm', status, stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_matrices(matrices)
    type(kr_matrices), intent(inout) :: matrices

    call kr_buffer_destroy(matrices%owner)
    matrices = kr_matrices()
  end subroutine
end module
