! Operators from arrays and files.
module krait_matrices
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_messages
  use krait_numbers
  use krait_operators
  use krait_products
  implicit none
  private
  public :: make_csr, make_csc, make_coo, make_dense, make_diagonal, read_operator
  public :: get_entries, write_operator, used_part, sparse_of, name_indices

  interface make_csr
    module procedure csr_from_arrays
  end interface
  interface make_csc
    module procedure csc_from_arrays
  end interface
  interface make_coo
    module procedure coo_from_arrays
  end interface
  interface make_dense
    module procedure dense_from_array
  end interface
  interface make_diagonal
    module procedure diagonal_from_array
  end interface

contains

  ! Verifies the declared symmetry. The error mentions one_triangle, since in other libraries a
  ! symmetry implies that only one triangle is given.
  integer function check_declared_symmetry(op, matrix) result(status)
    type(kr_operator), intent(in) :: op
    type(c_sparse), intent(in) :: matrix
    character(:), allocatable :: reason

    status = kr_operator_check_symmetry(op%handle, matrix%symmetry)
    if (status /= KR_INVALID_ARGUMENT .or. matrix%one_triangle /= 0) return
    call take_string(kr_last_error(), reason)
    status = refusal(reason//'; for one triangle, give one_triangle=.true.')
  end function

  ! From 1. `arrays` are C's row_index, col_index and values.
  type(c_sparse) function sparse_of(format, extents, arrays, symmetry, one_triangle)
    integer, intent(in) :: format
    integer(int64), intent(in) :: extents(2)
    type(kr_array), intent(in) :: arrays(3)
    class(*), intent(in), optional :: symmetry, one_triangle

    sparse_of = c_sparse(narrow(format), narrow(integer_or(KR_GENERAL, symmetry)), &
                         narrow(merge(1, 0, is_set(one_triangle))), index_base=1_c_int, &
                         rows=extents(1), cols=extents(2), row_index=arrays(1)%c, &
                         col_index=arrays(2)%c, values=arrays(3)%c)
  end function

  subroutine name_indices(format, status)
    integer, intent(in) :: format
    integer, intent(inout) :: status
    character(9), parameter :: names(2, KR_CSR:KR_COO) = reshape([character(9) :: &
      'starts', 'indices', 'indices', 'starts', 'row_index', 'col_index'], [2, 3])

    call rename_in_error(status, 'row_index', trim(names(1, format)))
    call rename_in_error(status, 'col_index', trim(names(2, format)))
  end subroutine

  subroutine make_sparse(op, format, rows, cols, arrays, symmetry, one_triangle, context, stat, &
                         errmsg)
    type(kr_operator), intent(inout) :: op
    integer, intent(in) :: format
    class(*), intent(in), optional :: rows, cols ! either stands for the other
    type(kr_array), intent(in) :: arrays(3)
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrix
    type(kr_operator) :: made
    character(8), parameter :: callers(KR_CSR:KR_COO) = ['make_csr', 'make_csc', 'make_coo']
    integer(int64) :: order
    integer :: status

    order = integer_or(integer_or(0, cols), rows)
    matrix = sparse_of(format, [order, integer_or(order, cols)], arrays, symmetry, one_triangle)
    status = check_types('integer rows, integer cols, integer symmetry, logical one_triangle', &
                         rows, cols, symmetry, one_triangle)
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) status = kr_operator_sparse(handle_of(context), matrix, made%handle)
    if (status == KR_OK) status = check_declared_symmetry(made, matrix)
    call name_indices(format, status)
    call install(callers(format), op, made, status, stat, errmsg)
  end subroutine

  ! Work arrays are often longer than the entries that their `starts` count.
  type(kr_array) function used_part(array, starts) result(part)
    type(kr_array), intent(in) :: array, starts
    integer(int64), target :: past
    type(c_array) :: last

    part = array
    if (kr_array_at(starts%c, 0, -1_int64, last) /= KR_OK) return
    if (kr_array_assign(last, c_array(c_loc(past), dtype=narrow(KR_I64))) /= KR_OK) return
    if (past >= 1) part%c%shape(1) = min(array%c%shape(1), past - 1)
  end function

  ! It is square unless `cols` is given.
  subroutine csr_from_arrays(op, starts, indices, values, cols, symmetry, one_triangle, context, &
                             stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: starts, indices, values
    class(*), intent(in), optional :: cols
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_sparse(op, KR_CSR, element_count(starts) - 1, cols, &
                     [starts, used_part(indices, starts), used_part(values, starts)], &
                     symmetry, one_triangle, context, stat, errmsg)
  end subroutine

  subroutine csc_from_arrays(op, starts, indices, values, rows, symmetry, one_triangle, context, &
                             stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: starts, indices, values
    class(*), intent(in), optional :: rows
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_sparse(op, KR_CSC, rows, element_count(starts) - 1, &
                     [used_part(indices, starts), starts, used_part(values, starts)], &
                     symmetry, one_triangle, context, stat, errmsg)
  end subroutine

  subroutine coo_from_arrays(op, row_index, col_index, values, rows, cols, symmetry, one_triangle, &
                             context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: row_index, col_index, values
    class(*), intent(in) :: rows
    class(*), intent(in), optional :: cols
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_sparse(op, KR_COO, rows, cols, [row_index, col_index, values], symmetry, &
                     one_triangle, context, stat, errmsg)
  end subroutine

  subroutine read_operator(op, path, options, context, rhs, warning, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: path
    character(*), intent(in), optional :: options
    type(kr_context), intent(in), optional :: context
    type(kr_array), intent(inout), optional :: rhs
    character(*), intent(out), optional :: warning
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    type(c_file_info) :: info
    type(c_sparse) :: matrix
    type(c_ptr) :: file
    integer :: status

    status = read_file(path, options, file, info, warning)
    if (status == KR_OK .and. present(rhs)) then
      if (.not. c_associated(info%rhs)) status = refusal(trim(path)//': it has no right-hand side')
    end if
    if (status == KR_OK) status = kr_file_sparse(file, matrix)
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) status = kr_operator_sparse(handle_of(context), matrix, made%handle)
    if (status == KR_OK .and. present(rhs)) status = copy_contents(info%rhs, context, rhs)
    status = kr_context_agree(handle_of(context), status)
    call kr_file_destroy(file)
    call install('read_operator', op, made, status, stat, errmsg)
  end subroutine

  subroutine dense_from_array(op, matrix, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: matrix
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_dense(handle_of(context), matrix%c, KR_GENERAL, made%handle)
    made%core = 2
    call install('make_dense', op, made, status, stat, errmsg)
  end subroutine

  subroutine diagonal_from_array(op, values, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: values
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_diagonal(handle_of(context), values%c, made%handle)
    call install('make_diagonal', op, made, status, stat, errmsg)
  end subroutine

  ! Copies of a sparse operator's entries on its device, in CSR form from 1.
  subroutine get_entries(op, starts, indices, values, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(inout) :: starts, indices, values
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_context) :: context
    type(c_sparse) :: matrix
    integer :: status

    context%handle = context_of(op)
    status = kr_operator_get_entries(op%handle, matrix)
    if (status == KR_OK) call upload(kr_array(matrix%row_index), starts, context, status)
    if (status == KR_OK) call upload(kr_array(matrix%col_index), indices, context, status)
    if (status == KR_OK) call upload(kr_array(matrix%values), values, context, status)
    if (status == KR_OK) call evaluate('i + 1', [view(starts, 'i')], starts, status)
    if (status == KR_OK) call evaluate('i + 1', [view(indices, 'i')], indices, status)
    call conclude('get_entries', status, stat, errmsg)
  end subroutine

  subroutine write_operator(op, path, stat, errmsg)
    type(kr_operator), intent(in) :: op
    character(*), intent(in) :: path
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrix
    integer :: status

    status = kr_operator_get_entries(op%handle, matrix)
    if (status == KR_OK) status = kr_sparse_write(matrix, trim(path)//c_null_char)
    call conclude('write_operator', status, stat, errmsg)
  end subroutine
end module
