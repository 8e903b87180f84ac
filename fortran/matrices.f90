! Operators from arrays and files.
module krait_matrices
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_numbers
  use krait_operators
  use krait_vectors
  implicit none
  private
  public :: make_csr, make_csc, make_coo, make_dense, make_diagonal, make_stencil, read_operator
  public :: used_part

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
  interface make_stencil
    module procedure stencil_from_array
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

  subroutine make_sparse(op, format, extents, arrays, symmetry, one_triangle, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    integer, intent(in) :: format
    integer(int64), intent(in) :: extents(2)
    type(kr_array), intent(in) :: arrays(3)
    integer, intent(in), optional :: symmetry
    logical, intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrix
    type(kr_operator) :: made
    integer :: status

    matrix = c_sparse(format, symmetry_or_general(symmetry), merge(1, 0, is_set(one_triangle)), &
                      index_base=1, rows=extents(1), cols=extents(2), row_index=arrays(1)%c, &
                      col_index=arrays(2)%c, values=arrays(3)%c)
    status = kr_operator_sparse(handle_of(context), matrix, made%handle)
    if (status == KR_OK) status = check_declared_symmetry(made, matrix)
    call install(op, made, status, stat, errmsg)
  end subroutine

  ! Work arrays are often longer than the entries that their `starts` count.
  type(kr_array) function used_part(array, starts) result(part)
    type(kr_array), intent(in) :: array, starts
    integer(int64), target :: past
    type(c_array) :: last

    part = array
    if (kr_array_at(starts%c, 0, -1_int64, last) /= KR_OK) return
    if (kr_array_assign(last, c_array(c_loc(past), dtype=KR_I64)) /= KR_OK) return
    if (past >= 1) part%c%shape(1) = min(array%c%shape(1), past - 1)
  end function

  ! It is square unless `cols` is given.
  subroutine csr_from_arrays(op, starts, indices, values, cols, symmetry, one_triangle, context, &
                             stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: starts, indices, values
    class(*), intent(in), optional :: cols
    integer, intent(in), optional :: symmetry
    logical, intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: rows

    rows = element_count(starts) - 1
    call make_sparse(op, KR_CSR, [rows, integer_or(rows, cols)], &
                     [starts, used_part(indices, starts), used_part(values, starts)], &
                     symmetry, one_triangle, context, stat, errmsg)
  end subroutine

  subroutine csc_from_arrays(op, starts, indices, values, rows, symmetry, one_triangle, context, &
                             stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: starts, indices, values
    class(*), intent(in), optional :: rows
    integer, intent(in), optional :: symmetry
    logical, intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: cols

    cols = element_count(starts) - 1
    call make_sparse(op, KR_CSC, [integer_or(cols, rows), cols], &
                     [used_part(indices, starts), starts, used_part(values, starts)], &
                     symmetry, one_triangle, context, stat, errmsg)
  end subroutine

  subroutine coo_from_arrays(op, row_index, col_index, values, rows, cols, symmetry, one_triangle, &
                             context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: row_index, col_index, values
    class(*), intent(in) :: rows
    class(*), intent(in), optional :: cols
    integer, intent(in), optional :: symmetry
    logical, intent(in), optional :: one_triangle
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: height

    height = integer_or(0_int64, rows)
    call make_sparse(op, KR_COO, [height, integer_or(height, cols)], &
                     [row_index, col_index, values], symmetry, one_triangle, context, stat, errmsg)
  end subroutine

  subroutine read_operator(op, path, options, context, rhs, warning, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: path
    character(*), intent(in), optional :: options
    type(kr_context), intent(in), optional :: context
    type(kr_array), intent(inout), optional :: rhs
    character(*), intent(out), optional :: warning
    integer, intent(out), optional :: stat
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
    call install(op, made, status, stat, errmsg)
  end subroutine

  subroutine dense_from_array(op, matrix, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: matrix
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_dense(handle_of(context), matrix%c, KR_GENERAL, made%handle)
    call install(op, made, status, stat, errmsg)
  end subroutine

  subroutine diagonal_from_array(op, values, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: values
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_diagonal(handle_of(context), values%c, made%handle)
    call install(op, made, status, stat, errmsg)
  end subroutine

  logical function fits_grid(axes, offsets, boundary)
    integer, intent(in) :: axes, offsets(:, :)
    integer, intent(in), optional :: boundary(:, :)

    fits_grid = axes >= 1 .and. axes <= 3 .and. size(offsets, 1) == axes .and. size(offsets) > 0
    if (present(boundary)) fits_grid = fits_grid .and. all(shape(boundary) == [2, axes])
  end function

  ! The coefficients have the shape (count), or (grid..., count).
  subroutine stencil_from_array(op, grid, offsets, coefficients, boundary, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    integer, intent(in) :: grid(:), offsets(:, :)
    type(kr_array), intent(in) :: coefficients
    integer, intent(in), optional :: boundary(:, :)
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int), target :: turned(size(offsets, 1), size(offsets, 2))
    type(c_stencil) :: stencil
    type(kr_operator) :: made
    integer(int64) :: each_point(size(grid) + 1)
    integer :: axes, status

    axes = size(grid)
    each_point = int([grid, size(offsets, 2)], int64)
    status = KR_OK
    if (.not. fits_grid(axes, offsets, boundary)) then
      status = refusal('make_stencil: for a grid of d = 1, 2 or 3 dimensions, the offsets '// &
                       'have the shape (d, count), and the boundary (2, d)')
    else if (.not. (conforms(coefficients, each_point) .or. &
                    conforms(coefficients, each_point(axes + 1:)))) then
      status = refusal('make_stencil: the coefficients must have the shape '// &
                       trim(shape_text(each_point(axes + 1:)))//' or '//shape_text(each_point))
    end if
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      turned = offsets(axes:1:-1, :)
      stencil = c_stencil(axes, count=size(offsets, 2, int64), offsets=c_loc(turned), &
                          coefficients=reversed(coefficients%c))
      stencil%shape(:axes) = int(grid(axes:1:-1), int64)
      if (present(boundary)) stencil%boundary(:, :axes) = boundary(:, axes:1:-1)
      status = kr_operator_stencil(handle_of(context), stencil, made%handle)
    end if
    if (status == KR_OK) call set_grid(made, grid)
    call install(op, made, status, stat, errmsg)
  end subroutine
end module
