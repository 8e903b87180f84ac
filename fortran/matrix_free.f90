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
  public :: make_expression, set_operand
  public :: set_callback_diagonal, set_callback_grid, set_callback_pattern

contains

  ! x has the shape of the grid, and the type of `mold`.
  subroutine make_expression(op, expression, grid, mold, operands, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: expression
    integer, intent(in) :: grid(:)
    class(*), intent(in) :: mold
    type(kr_array), intent(in), optional :: operands(:)
    type(kr_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(named_operands), target :: named
    type(kr_operator) :: made
    integer :: status

    status = kr_context_agree(handle_of(context), name_operands('make_expression', operands, named))
    if (status == KR_OK) then
      status = kr_operator_expression_in_order(handle_of(context), dtype_of(mold), size(grid), &
                                               int(grid, int64), KR_FORTRAN_ORDER, KR_GENERAL, &
                                               trim(expression)//c_null_char, size(named%arrays), &
                                               named%names, named%arrays, made%handle)
    end if
    if (status == KR_OK .and. size(grid) <= 3) call set_grid(made, grid)
    call install(op, made, status, stat, errmsg)
  end subroutine

  ! The view's name says which operand it replaces.
  subroutine set_operand(op, operand, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: operand
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(kr_operator_set_operand(op%handle, trim(operand%name)//c_null_char, operand%c), &
                  stat, errmsg)
  end subroutine

  subroutine set_callback_diagonal(op, diagonal, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: diagonal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(vectors) :: opened
    type(space) :: spaces(2)
    integer :: status

    spaces = spaces_of(op)
    status = open_vectors(diagonal, 'the diagonal', spaces(1), .true., opened)
    status = kr_context_agree(context_of(op), status)
    if (status == KR_OK) status = kr_operator_set_diagonal(op%handle, opened%c)
    call close_vectors(opened, status)
    call conclude(status, stat, errmsg)
  end subroutine

  ! C has the axes in reverse.
  recursive subroutine set_callback_grid(op, grid, reach, stat, errmsg)
    type(kr_operator), intent(in) :: op
    integer, intent(in) :: grid(:), reach(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: axes, status

    axes = size(grid)
    if (size(reach) == axes) then
      status = kr_operator_set_grid(op%handle, axes, int(grid(axes:1:-1), int64), &
                                    int(reach(axes:1:-1), int64))
    else
      status = refusal('set_callback_grid: the reach needs an element for each dimension')
    end if
    call conclude(status, stat, errmsg)
  end subroutine

  ! In CSR form, from 1.
  recursive subroutine set_callback_pattern(op, starts, indices, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: starts, indices
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: used

    used = used_part(indices, starts)
    call conclude(kr_operator_set_pattern(op%handle, &
                                          c_sparse(KR_CSR, KR_GENERAL, 0, index_base=1, &
                                                   rows=op%rows, cols=op%cols, row_index=starts%c, &
                                                   col_index=used%c, values=used%c)), stat, errmsg)
  end subroutine
end module
