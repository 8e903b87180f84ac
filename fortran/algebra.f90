! Operators made of others.
module krait_algebra
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_numbers
  use krait_operators
  implicit none
  private
  public :: make_identity, make_scaled, make_shifted, make_sum, make_product, make_adjoint
  public :: make_block_matrix, make_block_diagonal, make_real_embedding, fields_for_c

contains

  subroutine make_identity(op, n, mold, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    class(*), intent(in) :: n, mold
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_context_agree(handle_of(context), check_types('integer n, mold mold', n, mold))
    if (status == KR_OK) status = kr_operator_identity(handle_of(context), dtype_of(mold), n, made%handle)
    call install('make_identity', op, made, status, stat, errmsg)
  end subroutine

  subroutine make_scaled(op, factor, a, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    class(*), intent(in) :: factor
    type(kr_operator), intent(in) :: a
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = check_types('number factor', factor)
    if (status == KR_OK) status = kr_operator_scale(number_or(1, factor), a%handle, made%handle)
    call install('make_scaled', op, made, status, stat, errmsg)
  end subroutine

  ! a - shift I
  subroutine make_shifted(op, a, shift, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: a
    class(*), intent(in) :: shift
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = check_types('number shift', shift)
    if (status == KR_OK) status = kr_operator_shift(a%handle, number_or(0, shift), made%handle)
    call install('make_shifted', op, made, status, stat, errmsg)
  end subroutine

  ! alpha a + beta b
  subroutine make_sum(op, a, b, alpha, beta, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: a, b
    class(*), intent(in), optional :: alpha, beta
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = check_types('number alpha, number beta', alpha, beta)
    if (status == KR_OK) status = kr_operator_sum(2, [number_or(1, alpha), number_or(1, beta)], &
                                                  [a%handle, b%handle], made%handle)
    call install('make_sum', op, made, status, stat, errmsg)
  end subroutine

  ! The last factor acts first.
  subroutine make_product(op, factors, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: factors(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_product(size(factors), [factors%handle], made%handle)
    call install('make_product', op, made, status, stat, errmsg)
  end subroutine

  subroutine make_adjoint(op, a, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: a
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_adjoint(a%handle, made%handle)
    call install('make_adjoint', op, made, status, stat, errmsg)
  end subroutine

  subroutine make_block_matrix(op, blocks, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: blocks(:, :)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: by_rows(size(blocks, 2), size(blocks, 1))
    type(kr_operator) :: made
    integer :: row, status

    do row = 1, size(blocks, 1)
      by_rows(:, row) = blocks(row, :)%handle
    end do
    status = kr_operator_block_matrix(size(blocks, 1), size(blocks, 2), by_rows, made%handle)
    call install('make_block_matrix', op, made, status, stat, errmsg)
  end subroutine

  ! C counts fields from 0. It leaves `array` empty if there are none.
  integer function fields_for_c(fields, count, array) result(status)
    class(*), intent(in), optional :: fields(:)
    integer, intent(in) :: count
    type(kr_array), intent(out) :: array
    integer(int32), pointer :: values(:)
    character(80) :: message

    status = KR_OK
    if (.not. present(fields)) return
    if (any(integers(fields) < 1 .or. integers(fields) > count)) then
      write (message, '(a, i0)') 'the fields must be from 1 to ', count
      status = refusal(message)
      return
    end if
    call make_array(array, [size(fields)], 0_int32, stat=status)
    if (status /= KR_OK .or. size(fields) == 0) return
    call c_f_pointer(array%c%data, values, [size(fields)])
    values = int(integers(fields) - 1, int32)
  end function

  subroutine make_block_diagonal(op, blocks, fields, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: blocks(:)
    class(*), intent(in), optional :: fields(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: array
    type(c_array), allocatable :: if_given
    type(kr_operator) :: made
    integer :: status

    status = fields_for_c(fields, size(blocks), array)
    if (size(blocks) > 0) status = kr_context_agree(context_of(blocks(1)), status)
    if (present(fields)) if_given = array%c
    if (status == KR_OK) then
      status = kr_operator_block_diagonal(size(blocks), [blocks%handle], if_given, made%handle)
    end if
    call destroy(array)
    call install('make_block_diagonal', op, made, status, stat, errmsg)
  end subroutine

  subroutine make_real_embedding(op, a, layout, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(in) :: a
    class(*), intent(in) :: layout
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_real_embedding(a%handle, layout, made%handle)
    call install('make_real_embedding', op, made, status, stat, errmsg)
  end subroutine
end module
