module errors_tests
  use checks
  use krait_linalg
  implicit none

contains

  subroutine expect_refusal(start)
    character(*), intent(in) :: start

    call expect(index(errmsg, start) == 1 .and. index(errmsg, 'kr_') == 0, trim(errmsg))
    call expect_error(KR_INVALID_ARGUMENT, start)
  end subroutine

  subroutine they_name_the_call_and_the_argument()
    type(kr_operator) :: a, none
    type(kr_solver) :: solver
    type(kr_report) :: report
    real(real64) :: x(2, 3)

    call make_diagonal(a, [1d0, 2d0])
    call solve(a, [1d0, 1d0], x(:, 1), report, stat=stat, errmsg=errmsg)
    call expect_refusal('solve: rtol must be a number; pass optional arguments by keyword')
    call solve(a, [1d0, 1d0], x(:, 1), rtol=-1, report=report, stat=stat, errmsg=errmsg)
    call expect(index(report%message, 'rtol') == 1, report%message)
    call expect_refusal('solve: rtol')
    call solve(none, [1d0, 1d0], x(:, 1), stat=stat, errmsg=errmsg)
    call expect_refusal('solve: the operator has not been made')
    call make_coo(a, [1], [1], [1d0], 1, 1, KR_GENERAL, context, stat=stat, errmsg=errmsg)
    call expect_refusal('make_coo: one_triangle must be a logical')

    call make_solver(solver, a)
    call solve_shifts(solver, [1d0, 2d0, 3d0], [1d0, 1d0, 1d0], x, stat=stat, errmsg=errmsg)
    call expect_refusal('solve_shifts: b has 3 elements, but needs 2')
    call solve_shifts(solver, [1d0, 2d0], [1d0, 1d0], x, stat=stat, errmsg=errmsg)
    call expect_refusal('solve_shifts: x has 6 elements, but needs 2 for each of the 2 shifts')
    call destroy(solver)
    call destroy(a)
  end subroutine

  subroutine they_count_from_one()
    type(kr_operator) :: a, b
    type(kr_solver) :: solver
    type(kr_report) :: report
    real(real64), target :: m(2, 2, 3), x(2, 3), y(4, 5)

    call make_csr(a, [1, 2, 3], [1, 7], [1d0, 1d0], stat=stat, errmsg=errmsg)
    call expect(errmsg == 'make_csr: indices(2) is 7, outside 1 to 2', trim(errmsg))
    call make_csc(a, [1, 3, 2, 3], [1, 1], [1d0, 1d0], stat=stat, errmsg=errmsg)
    call expect_refusal('make_csc: starts(3) is 2, after 3')

    call make_diagonal(a, [1d0, 2d0])
    call make_diagonal(b, [1d0])
    call make_product(b, [a, a, b], stat, errmsg)
    call expect_refusal('make_product: factor 2 is 2x2 and factor 3 is 1x1')
    call make_solver(solver, a)
    call set_null_space(solver, reshape([1d0, 0d0, 0d0, 0d0], [2, 2]), stat, errmsg)
    call expect_refusal('set_null_space: vector 2 is zero')
    call einsum('ij,jk->ik', [view(x), view(y)], y, stat, errmsg)
    call expect(index(errmsg, '3 long in operand 1') > 0, trim(errmsg))

    m = spread(reshape([1, 0, 0, 1], [2, 2]), 3, 3)
    m(:, 2, 3) = 0
    x = 1
    call solve_batch(m, x, y(:2, :3), report=report, stat=stat)
    call expect(index(report%message, 'number 3 (counting from 1)') > 0, report%message)
    call lu_solve(m, x, y(:2, :3), stat, errmsg)
    call expect(failed_member() == 3, 'the member')
    call expect_error(KR_NOT_FACTORED, 'member (3) of the batch is singular, with no pivot for column 2')
    call destroy(solver)
    call destroy(a)
    call destroy(b)
  end subroutine

  subroutine they_give_shapes_as_they_were_declared()
    real(real64) :: a(2, 3, 5), c(2, 2, 5)
    complex(real64) :: x(4, 6), y(4, 5)

    a = 0
    x = 0
    call gemm(a, a, c, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, '(2, 3, 5)')
    call convolve(x, x(:1, :1), y, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, '(4, 5)')
  end subroutine
end module

program errors_test
  use errors_tests
  implicit none

  call on_cpu('they_name_the_call_and_the_argument', &
    they_name_the_call_and_the_argument)
  call on_cpu('they_count_from_one', &
    they_count_from_one)
  call on_cpu('they_give_shapes_as_they_were_declared', &
    they_give_shapes_as_they_were_declared)
  call finish()
end program
