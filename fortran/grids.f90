! Operators on grids and tensors, which a vector holds in array element order. C reads a vector in
! the other order, so it is given every axis in reverse.
module krait_grids
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_numbers
  use krait_operators
  implicit none
  private
  public :: make_stencil, make_convolution, make_einsum, make_kron, make_kron_sum, make_dense_blocks

  interface make_stencil
    module procedure stencil_from_array
  end interface

contains

  pure function backward(values)
    integer(int64), intent(in) :: values(:)
    integer(int64) :: backward(size(values))

    backward = values(size(values):1:-1)
  end function

  integer function check_stencil(grid, offsets, coefficients, boundary) result(status)
    integer(int64), intent(in) :: grid(:), offsets(:, :), boundary(:, :)
    type(kr_array), intent(in) :: coefficients
    integer(int64) :: each_point(size(grid) + 1)
    integer :: axes

    axes = size(grid)
    each_point = [grid, size(offsets, 2, int64)]
    status = KR_OK
    if (axes < 1 .or. axes > 3 .or. size(offsets, 1) /= axes .or. size(offsets) == 0 .or. &
        any(shape(boundary) /= [2, axes])) then
      status = refusal('for a grid of d = 1, 2 or 3 dimensions, the offsets have the shape '// &
                       '(d, count), and the boundary (2, d)')
    else if (any(grid(:axes - 1) < 1) .or. grid(axes) < 0) then ! a rank may have no layers
      status = refusal('the grid is '//trim(shape_text(grid))//'; each extent must be at least 1')
    else if (any(boundary < KR_DIRICHLET .or. boundary > KR_PERIODIC)) then
      status = refusal('each boundary must be KR_DIRICHLET, KR_NEUMANN or KR_PERIODIC')
    else if (any(count(boundary == KR_PERIODIC, 1) == 1)) then
      status = refusal('the boundary makes a dimension periodic at one end only')
    else if (.not. (conforms(coefficients, each_point) .or. &
                    conforms(coefficients, each_point(axes + 1:)))) then
      status = refusal('the coefficients must have the shape '// &
                       trim(shape_text(each_point(axes + 1:)))//' or '//shape_text(each_point))
    end if
  end function

  ! The coefficients have the shape (count), or (grid..., count).
  subroutine stencil_from_array(op, grid, offsets, coefficients, boundary, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    class(*), intent(in) :: grid(:), offsets(:, :)
    type(kr_array), intent(in) :: coefficients
    class(*), intent(in), optional :: boundary(:, :)
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64), parameter :: most = int(huge(0_c_int), int64)
    integer(c_int), target :: turned(size(offsets, 1), size(offsets, 2))
    integer(int64), allocatable :: ends(:, :)
    type(c_stencil) :: stencil
    type(kr_operator) :: made
    integer :: axes, status

    axes = size(grid)
    allocate (ends(2, axes), source=int(KR_DIRICHLET, int64))
    if (present(boundary)) ends = integers(boundary)
    status = check_stencil(integers(grid), integers(offsets), coefficients, ends)
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      turned(axes:1:-1, :) = int(max(-most, min(most, integers(offsets))), c_int)
      stencil = c_stencil(narrow(axes), count=size(offsets, 2, int64), offsets=c_loc(turned), &
                          coefficients=reversed(coefficients%c))
      stencil%shape(:axes) = backward(integers(grid))
      stencil%boundary(:, :axes) = int(ends(:, axes:1:-1), c_int)
      status = kr_operator_stencil(handle_of(context), stencil, made%handle)
    end if
    call set_grid(made, integers(grid))
    call install('make_stencil', op, made, status, stat, errmsg)
  end subroutine

  ! The mode is KR_CONVOLVE_SAME by default, which keeps the operator square.
  subroutine make_convolution(op, kernel, grid, mode, route, symmetry, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: kernel
    class(*), intent(in) :: grid(:)
    class(*), intent(in), optional :: mode, route, symmetry
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer(int64) :: how
    integer :: status

    how = integer_or(KR_CONVOLVE_SAME, mode)
    status = kr_operator_convolution(handle_of(context), reversed(kernel%c), how, &
                                     integer_or(KR_ROUTE_AUTO, route), size(grid), &
                                     backward(integers(grid)), integer_or(KR_GENERAL, symmetry), &
                                     made%handle)
    if (how == KR_CONVOLVE_SAME .or. how == KR_CONVOLVE_PERIODIC) call set_grid(made, integers(grid))
    call install('make_convolution', op, made, in_fortran_order(0, status), stat, errmsg)
  end subroutine

  subroutine reverse_term(term)
    character(*), intent(inout) :: term
    character(len(term)) :: given
    integer :: k

    given = term
    do k = 1, len(term)
      term(k:k) = given(len(term) + 1 - k:len(term) + 1 - k)
    end do
  end subroutine

  ! The last term before the arrow is x's.
  subroutine make_einsum(op, subscripts, operands, grid, symmetry, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: subscripts
    type(kr_array), intent(in) :: operands(:)
    class(*), intent(in) :: grid(:)
    class(*), intent(in), optional :: symmetry
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(len(subscripts)) :: turned
    type(kr_operator) :: made
    integer :: arrow, status

    turned = subscripts
    arrow = index(turned, '->')
    status = KR_OK
    if (arrow == 0) status = refusal("the subscripts need the result's, after '->'")
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      call reverse_term(turned(index(turned, ',', back=.true.) + 1:arrow - 1))
      call reverse_term(turned(arrow + 2:))
      status = kr_operator_einsum(handle_of(context), turned//c_null_char, size(operands), &
                                  [operands%c], size(grid), backward(integers(grid)), &
                                  integer_or(KR_GENERAL, symmetry), made%handle)
    end if
    made%core = KR_MAX_NDIM
    call install('make_einsum', op, made, status, stat, errmsg)
  end subroutine

  ! The matrix kron(factors(1), kron(factors(2), ...)).
  subroutine make_kron(op, factors, symmetry, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: factors(:)
    class(*), intent(in), optional :: symmetry
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = kr_operator_kron(handle_of(context), size(factors), [factors%c], &
                              integer_or(KR_GENERAL, symmetry), made%handle)
    made%core = 2
    call install('make_kron', op, made, status, stat, errmsg)
  end subroutine

  ! terms(k) acts along dimension k.
  subroutine make_kron_sum(op, terms, symmetry, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: terms(:)
    class(*), intent(in), optional :: symmetry
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(80) :: message
    type(kr_operator) :: made
    integer :: k, status

    status = KR_OK
    do k = size(terms), 1, -1
      if (conforms(terms(k), terms(k)%c%shape([1, 1])) .and. terms(k)%c%dtype == terms(1)%c%dtype) cycle
      write (message, '(a, i0, a)') 'terms(', k, ') must be a square matrix, of the type of terms(1)'
      status = refusal(message)
    end do
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      status = kr_operator_kron_sum(handle_of(context), size(terms), [terms(size(terms):1:-1)%c], &
                                    integer_or(KR_GENERAL, symmetry), made%handle)
    end if
    made%core = 2
    call set_grid(made, [(terms(k)%c%shape(1), k=1, size(terms))])
    call install('make_kron_sum', op, made, status, stat, errmsg)
  end subroutine

  ! The block-diagonal matrix of blocks(rows, cols, count).
  subroutine make_dense_blocks(op, blocks, context, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_array), intent(in) :: blocks
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    integer :: status

    status = KR_OK
    if (blocks%c%ndim /= 3) status = refusal('blocks must have the shape (rows, cols, count)')
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      status = kr_operator_dense_blocks(handle_of(context), as_batch(blocks%c, 2), KR_GENERAL, &
                                        made%handle)
    end if
    made%core = 2
    call install('make_dense_blocks', op, made, status, stat, errmsg)
  end subroutine
end module
