! Expressions as operators, and what a callback can tell of itself.
module krait_matrix_free
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_matrices
  use krait_numbers
  use krait_operators
  use krait_products
  use krait_vectors
  implicit none
  private
  public :: make_expression, make_row_function, set_operand
  public :: set_callback_diagonal, set_callback_grid, set_callback_pattern

contains

  ! x has the shape of the grid, and the type of `mold`.
  subroutine make_expression(op, expression, grid, mold, operands, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: expression
    class(*), intent(in) :: grid(:)
    class(*), intent(in) :: mold
    type(kr_array), intent(in), optional :: operands(:)
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(named_operands), target :: named
    type(kr_operator) :: made
    integer :: status

    status = check_types('mold mold', mold)
    if (status == KR_OK) status = name_operands(operands, named)
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      status = kr_operator_expression_in_order(handle_of(context), dtype_of(mold), size(grid), &
                                               integers(grid), KR_FORTRAN_ORDER, KR_GENERAL, &
                                               trim(expression)//c_null_char, size(named%arrays), &
                                               named%names, named%arrays, made%handle)
    end if
    if (status == KR_OK) call set_grid(made, integers(grid))
    call install('make_expression', op, made, status, stat, errmsg)
  end subroutine

  ! For a GPU. `source` is CUDA's, and the arrays among the arguments must outlive the operator.
  subroutine make_row_function(op, source, name, rows, mold, context, arguments, cols, symmetry, &
                               stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: source, name
    class(*), intent(in) :: rows, mold
    type(kr_context), intent(in) :: context
    type(kr_array), intent(in), optional :: arguments(:)
    class(*), intent(in), optional :: cols, symmetry
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array), allocatable :: arrays(:)
    type(kr_operator) :: made
    integer :: status

    allocate (arrays(0))
    if (present(arguments)) arrays = [arguments%c]
    status = check_types('integer rows, mold mold, integer cols, integer symmetry', rows, mold, &
                         cols, symmetry)
    if (status == KR_OK) then
      status = kr_operator_row_function(context%handle, dtype_of(mold), rows, &
                                        integer_or(rows, cols), integer_or(KR_GENERAL, symmetry), &
                                        source//c_null_char, trim(name)//c_null_char, &
                                        size(arrays), arrays, made%handle)
    end if
    call install('make_row_function', op, made, status, stat, errmsg)
  end subroutine

  ! The view's name says which operand it replaces.
  subroutine set_operand(op, operand, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: operand
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('set_operand', kr_operator_set_operand(op%handle, trim(operand%name)//c_null_char, operand%c), &
                  stat, errmsg)
  end subroutine

  subroutine set_callback_diagonal(op, diagonal, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: diagonal
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(vectors) :: opened
    type(space) :: spaces(2)
    integer :: status

    spaces = spaces_of(op)
    status = open_vectors(diagonal, 'the diagonal', spaces(1), .true., opened)
    status = kr_context_agree(context_of(op), status)
    if (status == KR_OK) status = kr_operator_set_diagonal(op%handle, opened%c)
    call close_vectors(opened, status)
    call conclude('set_callback_diagonal', status, stat, errmsg)
  end subroutine

  ! C has the axes in reverse.
  recursive subroutine set_callback_grid(op, grid, reach, stat, errmsg)
    type(kr_operator), intent(in) :: op
    class(*), intent(in) :: grid(:), reach(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: extents(size(grid)), reaches(size(reach))
    integer :: axes, status

    axes = size(grid)
    extents = integers(grid)
    reaches = integers(reach)
    if (size(reach) == axes) then
      status = in_fortran_order(0, kr_operator_set_grid(op%handle, axes, extents(axes:1:-1), &
                                                        reaches(axes:1:-1)))
    else
      status = refusal('the reach needs an element for each dimension')
    end if
    call conclude('set_callback_grid', status, stat, errmsg)
  end subroutine

  ! In CSR form, from 1.
  recursive subroutine set_callback_pattern(op, starts, indices, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: starts, indices
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: used
    integer :: status

    used = used_part(indices, starts)
    status = kr_operator_set_pattern(op%handle, &
                                     sparse_of(KR_CSR, [op%rows, op%cols], [starts, used, used]))
    call name_indices(KR_CSR, status)
    call conclude('set_callback_pattern', status, stat, errmsg)
  end subroutine
end module
