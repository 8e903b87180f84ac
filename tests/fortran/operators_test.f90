module operators_tests
  use checks
  implicit none

  type, extends(kr_complex_double_action) :: dense_action
    complex(real64) :: matrix(3, 3)
    integer :: calls = 0, fails_at = 0
  contains
    procedure :: apply => multiply
  end type

  type, extends(kr_array_action) :: weighted
    type(kr_array) :: weights
  contains
    procedure :: apply => weigh
  end type

contains

  ! Whether the operator, on the test's device, is that matrix.
  logical function acts_as(op, matrix, trans)
    type(kr_operator), intent(in) :: op
    complex(real64), intent(in) :: matrix(:, :)
    character, intent(in), optional :: trans
    complex(real64) :: x(size(matrix, 2), 2), y(size(matrix, 1), 2)
    type(kr_array) :: from, to

    x = complex_matrix(size(x, 1), 2, 9)
    call upload(x, from, context)
    call make_array(to, shape(y), x(1, 1), context)
    call apply(op, from, to, trans)
    call download(to, y)
    acts_as = all(abs(y - matmul(matrix, x)) < 1e-12)
    call destroy(from)
    call destroy(to)
  end function

  subroutine sparse_arrays_count_from_one()
    real(real64), parameter :: values(4) = [1, 2, 3, 4]
    complex(real64), parameter :: wide(2, 3) = reshape([1, 0, 0, 3, 2, 4], [2, 3])
    type(kr_operator) :: a

    call make_csr(a, [1, 3, 5], [1, 3, 2, 3, 0, 0], [values, values], cols=3, context=context)
    call expect(acts_as(a, wide) .and. a%rows == 2 .and. a%cols == 3, 'CSR')
    call make_csc(a, int([1, 3, 5], int64), int([1, 3, 2, 3], int64), values, rows=3_int64, &
                  context=context)
    call expect(acts_as(a, transpose(wide)), 'CSC')
    call make_coo(a, [1, 1, 2, 2], [1, 3, 2, 3], values, 2, 3, context=context)
    call expect(acts_as(a, transpose(wide), 'T'), 'COO')
    call set_values(a, 2*values)
    call make_csr(a, [0, 2, 4], [0, 2, 1, 2], values, cols=3, stat=stat, errmsg=errmsg)
    call expect(stat == KR_INVALID_ARGUMENT, 'arrays that count from 0 are refused')
    call expect(acts_as(a, 2*wide), 'new values, and the old operator after a failure')

    call make_coo(a, [1, 2], [1, 1], [complex(real64) :: 5, (0, 1)], 2, symmetry=KR_HERMITIAN, &
                  one_triangle=.true., context=context)
    call expect(acts_as(a, reshape([complex(real64) :: 5, (0, 1), (0, -1), 0], [2, 2])), &
                'a triangle')
    call make_coo(a, [1, 2], [1, 1], values(:2), 2, symmetry=KR_SYMMETRIC, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'give one_triangle')
    call read_operator(a, 'examples/laplacian.mtx', context=context)
    call expect(a%rows == 256, 'a file')
    call destroy(a)
  end subroutine

  subroutine a_file_that_fortran_wrote_gives_its_matrix_and_b()
    type(kr_operator) :: a
    type(kr_array) :: rhs
    real(real64) :: b(2)
    character(200) :: warning
    integer :: unit

    open (newunit=unit, file=scratch_file('a.rsa'), status='replace')
    write (unit, '(a/5i14/a3,11x,4i14)') 'Both triangles', 4, 1, 1, 1, 1, 'RSA', 2, 2, 3, 0
    write (unit, '(2a16,2a20/a3,11x,2i14)') '(80I1)', '(80I1)', '(1P,4D14.7)', '(4E13.6)', &
      'F  ', 1, 0
    write (unit, '(80i1)') 1, 3, 4
    write (unit, '(80i1)') 1, 2, 1
    write (unit, '(1p,4d14.7)') -4d0, -0.5d0, -0.5d0
    write (unit, '(4e13.6)') -1d-120, -3d0
    close (unit)
    call read_operator(a, scratch_file('a.rsa'), rhs=rhs, warning=warning)
    call download(rhs, b)
    call expect(acts_as(a, reshape([complex(real64) :: -4, -0.5, -0.5, 0], [2, 2])), 'the matrix')
    call expect(all(abs(b - [-1d-120, -3d0]) <= 0), 'b')
    call expect(index(warning, 'both triangles') > 0, 'the warning')
    call read_operator(a, 'examples/laplacian.mtx', rhs=rhs, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'no right-hand side')
    call destroy(a)
    call destroy(rhs)
  end subroutine

  subroutine a_stencil_has_the_grid_in_array_element_order()
    real(real64), target :: weights(5, 3, 2)
    real(real64) :: u(0:6, 0:4), v(0:6, 0:4)
    type(kr_operator) :: a

    u = reshape(numbers(size(u), 1), shape(u))
    weights = 0
    call make_stencil(a, [5, 3], reshape([1, 0, 0, -1], [2, 2]), view(weights), &
                      reshape([KR_DIRICHLET, KR_NEUMANN, KR_PERIODIC, KR_PERIODIC], [2, 2]))
    weights = reshape(numbers(size(weights), 2), shape(weights))
    call set_values(a, weights)
    v = 7
    call apply(a, u(1:5, 1:3), v(1:5, 1:3))
    u(6, :) = u(5, :)
    u(:, 0) = u(:, 3)
    v(1:5, 1:3) = v(1:5, 1:3) + 7 - weights(:, :, 1)*u(2:6, 1:3) - weights(:, :, 2)*u(1:5, 0:2)
    call expect(all(abs(v - 7) < 1e-14), 'the product, with the ghost cells left alone')

    call apply(a, u(1:3, 0:4), v(1:3, 0:4), stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'x has the shape (3, 5), but the grid is (5, 3)')
    call make_stencil(a, [3, 5], reshape([1, 0, 0, -1], [2, 2]), view(weights), stat=stat, &
                      errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'the shape (2) or (3, 5, 2)')
    call make_stencil(a, [5, 3], reshape([1, 0, 0], [3, 1]), [1.0], stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, '(d, count)')
    call destroy(a)
  end subroutine

  subroutine the_algebra_is_that_of_the_matrices()
    complex(real64) :: p(3, 3), q(2, 3), whole(5, 5)
    type(kr_operator) :: a, b, b_h, c, d

    p = complex_matrix(3, 3, 1)
    q = complex_matrix(2, 3, 2)
    call make_dense(a, p, context)
    call make_dense(b, q, context)
    call make_adjoint(b_h, b)
    call make_product(c, [b_h, b, a])
    call make_sum(d, a, c, alpha=2, beta=(0, 1))
    call expect(acts_as(d, 2*p + (0, 1)*matmul(conjg(transpose(q)), matmul(q, p))), 'a sum')

    whole = 0
    whole(:3, :3) = p
    whole(4:, :3) = q
    whole(:3, 4:) = 0.5*conjg(transpose(q))
    call make_scaled(c, 0.5, b_h)
    call make_block_matrix(d, reshape([a, b, c, KR_NO_OPERATOR], [2, 2]))
    call expect(acts_as(d, conjg(transpose(whole)), 'C'), 'blocks, in their places')

    whole = 0
    whole([1, 3, 5], [1, 3, 5]) = p
    whole(2, 2) = -2
    whole(4, 4) = -2
    call make_identity(b, 2, 0.0_real64, context)
    call make_shifted(c, b, 3)
    call make_block_diagonal(d, [a, c], [1, 2, 1, 2, 1])
    call expect(acts_as(d, whole), 'fields')
    call make_block_diagonal(d, [a, c], [0, 1, 0, 1, 0], stat, errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'from 1 to 2')

    call make_diagonal(c, [(1.0_real64, 2.0_real64)], context)
    call make_real_embedding(d, c, KR_STACKED)
    call expect(acts_as(d, reshape([complex(real64) :: 1, 2, -2, 1], [2, 2])), 'an embedding')
    call destroy(a)
    call destroy(b)
    call destroy(b_h)
    call destroy(c)
    call destroy(d)
  end subroutine

  subroutine differences(x, y)
    real(real32), intent(in) :: x(:)
    real(real32), intent(out) :: y(:)

    y = x(2:) - x(:size(y))
  end subroutine

  subroutine differences_adjoint(x, y)
    real(real32), intent(in) :: x(:)
    real(real32), intent(out) :: y(:)

    y = [0.0, x] - [x, 0.0]
  end subroutine

  subroutine a_procedure_may_be_rectangular_and_have_an_adjoint()
    type(kr_operator) :: a
    real(real32) :: x(3)

    call make_callback(a, differences, 2, 0.0, cols=3, adjoint=differences_adjoint)
    call check_operator(a)
    call solve(a, [1.0, 1.0], x)
    call expect(all(abs(x - [-1, 0, 1]) < 1e-4), 'the shortest solution')
    call make_callback(a, differences, -2, 0.0, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, '-2')
    call destroy(a)
  end subroutine

  subroutine multiply(self, x, y)
    class(dense_action), intent(inout) :: self
    complex(real64), intent(in) :: x(:)
    complex(real64), intent(out) :: y(:)

    self%calls = self%calls + 1
    if (self%calls == self%fails_at) call self%fail('the mesh has no cells')
    y = matmul(self%matrix, x)
  end subroutine

  subroutine a_type_keeps_its_data_and_can_fail()
    type(dense_action), target :: action
    type(kr_operator) :: a
    complex(real64) :: x(3), b(3)

    action%matrix = complex_matrix(3, 3, 1)
    call make_callback(a, action, 3)
    action%matrix = complex_matrix(3, 3, 2)
    call expect(acts_as(a, action%matrix) .and. action%calls == 2, 'it is the object itself')

    b = 1
    action%fails_at = 4
    call solve(a, b, x, stat=stat, errmsg=errmsg)
    call expect_error(KR_CALLBACK_ERROR, 'the mesh has no cells')
    call solve(a, b, x, rtol=1e-12)
    call expect(all(abs(matmul(action%matrix, x) - b) < 1e-11), 'the failure does not linger')

    call set_claims(a, symmetry=KR_HERMITIAN)
    call check_operator(a, stat, errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'not Hermitian')
    call make_callback(a, action, 3, has_adjoint=.true.)
    call apply(a, b, x, 'C', stat, errmsg)
    call expect_error(KR_CALLBACK_ERROR, 'does not override apply_adjoint')
    call destroy(a)
  end subroutine

  subroutine weigh(self, x, y)
    class(weighted), intent(inout) :: self
    type(kr_array), intent(in) :: x, y

    call evaluate('w * x + sum(x)', [view(self%weights, 'w'), view(x, 'x')], y)
  end subroutine

  subroutine a_type_can_act_on_device_arrays()
    type(weighted), target :: action
    type(kr_operator) :: a
    type(kr_array) :: b, x
    real(real64) :: found(3)

    call upload([real(real64) :: 1, 2, 3], action%weights, context)
    call upload([real(real64) :: 7, 10, 15], b, context)
    call make_array(x, [3], 0.0_real64, context)
    call make_callback(a, action, 3, 0.0_real64, symmetry=KR_SYMMETRIC, context=context)
    call solve(a, b, x, rtol=1e-12)
    call download(x, found)
    call expect(all(abs(found - [1, 2, 3]) < 1e-10), 'the solution')
    call destroy(a)
    call destroy(b)
    call destroy(x)
    call destroy(action%weights)
  end subroutine

  subroutine an_expression_has_its_axes_in_the_order_of_the_dimensions()
    real(real64), target :: k(4, 3), u(4, 3), f(4, 3), found(4, 3)
    type(kr_operator) :: a

    k = 1
    u = reshape(numbers(12, 2), [4, 3])
    call make_expression(a, '5 * x - k * roll(x, 1, axis=0) - pad(x, 1)[1:-1, 2:]', [4, 3], &
                         0.0_real64, [view(k, 'k')], context)
    k = reshape(numbers(12, 1), [4, 3])
    call set_operand(a, view(k, 'k'))
    f = 5*u - k*cshift(u, -1, dim=1) - eoshift(u, 1, dim=2)
    call solve(a, f, found, precond='lu')
    call expect(all(abs(found - u) < 1e-12), 'the solution')
    call make_expression(a, 'x * x', [2], 0.0_real64, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'not linear')
    call destroy(a)
  end subroutine

  ! On a grid of 6 x 2, it reaches along the first dimension alone.
  subroutine lean_on_the_next(x, y)
    real(real64), intent(in) :: x(:)
    real(real64), intent(out) :: y(:)

    y = 2*x - pack(eoshift(reshape(x, [6, 2]), 1, dim=1), .true.)
  end subroutine

  subroutine a_callback_can_tell_its_grid_pattern_or_diagonal()
    real(real64), target :: u(12), f(12), found(12), twos(6, 2) = 2
    integer, target :: starts(13), indices(24)
    type(kr_operator) :: a
    type(kr_report) :: report
    integer :: k

    u = numbers(12, 1)
    call lean_on_the_next(u, f)
    starts = [(2*k - 1, k=1, 13)]
    indices = [(k, modulo(k, 12) + 1, k=1, 12)]
    do k = 1, 3
      call make_callback(a, lean_on_the_next, 12, mold=0.0_real64)
      if (k == 1) call set_callback_diagonal(a, view(twos))
      if (k == 2) call set_callback_grid(a, [6, 2], [1, 0])
      if (k == 3) call set_callback_pattern(a, view(starts), view(indices))
      call solve(a, f, found, precond=trim(merge('jacobi', 'lu    ', k == 1)), report=report)
      call expect(all(abs(found - u) < 1e-7) .and. (k == 1 .or. report%iterations <= 2), 'solved')
    end do
    call set_callback_grid(a, [6, 2], [0, 1], stat, errmsg)
    call expect_error(KR_INVALID_ARGUMENT, "outside the stencil's reach")
    call destroy(a)
  end subroutine

  subroutine vectors_are_projected_out_or_deflated()
    real(real64) :: first(3) = [1, 0, 0], x(3)
    type(kr_operator) :: a
    type(kr_solver) :: solver

    call make_dense(a, reshape([real(real64) :: 4, 1, 0, 1, 2, 0, 0, 0, 5], [3, 3]))
    call make_solver(solver, a)
    call set_deflation(solver, first)
    call solve(solver, [real(real64) :: 6, 5, 15], x)
    call expect(all(abs(x - [1, 2, 3]) < 1e-7), 'deflated')
    call set_deflation(solver)
    call set_projection(solver, first)
    call solve(solver, [real(real64) :: 6, 5, 15], x)
    call expect(all(abs(x - [0.0, 2.5, 3.0]) < 1e-7), 'projected')
    call destroy(solver)
    call destroy(a)
  end subroutine
end module

program operators_test
  use operators_tests
  implicit none

  call on_each_device('sparse_arrays_count_from_one', &
    sparse_arrays_count_from_one)
  call on_cpu('a_file_that_fortran_wrote_gives_its_matrix_and_b', &
    a_file_that_fortran_wrote_gives_its_matrix_and_b)
  call on_cpu('a_stencil_has_the_grid_in_array_element_order', &
    a_stencil_has_the_grid_in_array_element_order)
  call on_each_device('the_algebra_is_that_of_the_matrices', &
    the_algebra_is_that_of_the_matrices)
  call on_cpu('a_procedure_may_be_rectangular_and_have_an_adjoint', &
    a_procedure_may_be_rectangular_and_have_an_adjoint)
  call on_cpu('a_type_keeps_its_data_and_can_fail', &
    a_type_keeps_its_data_and_can_fail)
  call on_each_device('a_type_can_act_on_device_arrays', &
    a_type_can_act_on_device_arrays)
  call on_each_device('an_expression_has_its_axes_in_the_order_of_the_dimensions', &
    an_expression_has_its_axes_in_the_order_of_the_dimensions)
  call on_cpu('a_callback_can_tell_its_grid_pattern_or_diagonal', &
    a_callback_can_tell_its_grid_pattern_or_diagonal)
  call on_cpu('vectors_are_projected_out_or_deflated', &
    vectors_are_projected_out_or_deflated)
  call finish()
end program
