module solving_tests
  use checks
  implicit none

  type(kr_operator) :: nested

contains

  ! diag(1, 2, ..., n), which shows the order of a vector's elements.
  subroutine make_ramp(a, n)
    type(kr_operator), intent(inout) :: a
    integer, intent(in) :: n

    call make_diagonal(a, ramp(n), context)
  end subroutine

  function ramp(n)
    integer, intent(in) :: n
    real(real64) :: ramp(n)
    integer :: k

    ramp = [(k, k=1, n)]
  end function

  subroutine make_laplacian(a, m, boundary)
    type(kr_operator), intent(inout) :: a
    integer, intent(in) :: m, boundary

    call make_stencil(a, [m, m], reshape([0, 0, 1, 0, -1, 0, 0, 1, 0, -1], [2, 5]), &
                      [real(real64) :: 4, -1, -1, -1, -1], spread([boundary, boundary], 1, 2), &
                      context)
  end subroutine

  subroutine each_type_is_solved()
    type(kr_operator) :: a
    real(real32) :: s(2)
    complex(real32) :: c(2)
    complex(real64) :: z(2)

    call make_coo(a, [1, 1, 2], [1, 2, 2], [2.0, 1.0, 4.0], 2, context=context)
    call solve(a, [4.0, 8.0], s)
    call solve(a, [(0.0, 4.0), (0.0, 8.0)], c)
    call expect(all(abs(s - [1, 2]) + abs(c - [(0, 1), (0, 2)]) < 1e-4), 'single precision')
    call solve(a, [complex(real64) :: 1, 1], z, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'precision')

    call make_ramp(a, 2)
    call solve(a, [complex(real64) :: 1, 1], z, shift=(0.5_real64, -1e-3_real64), rtol=1d-14)
    call expect(all(abs(z - 1/(ramp(2) - (0.5_real64, -1e-3_real64))) < 1e-13), 'a complex shift')
    call destroy(a)
  end subroutine

  subroutine sections_change_and_nothing_else_does()
    type :: cell
      real(real64) :: density = 3, pressure = 7
    end type
    type(kr_operator) :: a
    type(cell) :: cells(2, 3)
    real(real64) :: x(5), b(0:3, 0:4, 0:2), u(0:3, 0:4, 0:2)
    real(real64), dimension(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3) :: far, far_b

    x = 7
    call make_ramp(a, 3)
    call solve(a, [real(real64) :: 1, 4, 9], x(1:5:2), rtol=1e-12)
    call expect(all(abs(x - [1, 7, 2, 7, 3]) < 1e-10), 'a stride')

    b = 1
    u = 7
    call make_ramp(a, 6)
    call solve(a, b(1:2, 1:3, 1:1), u(1:2, 3:1:-1, 1:1), rtol=1e-12)
    call expect(all(abs(u(1:2, 3:1:-1, 1) - reshape(1/ramp(6), [2, 3])) < 1e-10), 'the order')
    call expect(count(abs(u - 7) > 0) == 6, 'the ghost cells')

    call solve(a, cells%density, cells%pressure, rtol=1e-12)
    call expect(all(abs(cells%pressure - reshape(3/ramp(6), [2, 3])) < 1e-10) .and. &
                all(abs(cells%density - 3) <= 0), 'a component')
    far_b = 1
    call solve(a, far_b, far, rtol=1e-12)
    call expect(all(abs(reshape(far, [6]) - 1/ramp(6)) < 1e-10), 'rank 15')

    call solve(a, x, x, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'b has 5 elements, but the operator needs 6')
    call solve(a, b(1:2, 1:3, 1), u(1:3, 1:2, 1), stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'b has the shape (2, 3), but x has (3, 2)')
    call make_ramp(a, 0)
    call solve(a, b(1:0, 1, 1), x(1:0))
    call destroy(a)
  end subroutine

  subroutine the_last_subscript_counts_right_hand_sides_or_shifts()
    type(kr_operator) :: a
    type(kr_solver) :: solver
    type(kr_report) :: report
    real(real64) :: b(0:3, 0:4, 2), u(0:3, 0:4, 2), v(6, 1)
    complex(real64) :: g(6, 2)

    b(:, :, 1) = 0
    b(:, :, 2) = 2
    u = 7
    call make_ramp(a, 6)
    call make_solver(solver, a, rtol=1e-12, precond='none')
    call solve(solver, b(1:2, 1:3, :), u(1:2, 1:3, :), report)
    call expect(all(abs(u(1:2, 1:3, :) - reshape([0*ramp(6), 2/ramp(6)], &
                                                 [2, 3, 2])) < 1e-10) .and. &
                count(abs(u - 7) > 0) == 12 .and. report%solved_columns == 2, 'two fields')
    call get_report(solver, 1, report)
    call expect(report%iterations == 0, 'the first has b = 0')

    call solve_shifts(solver, [-1.0_real64, -2.0_real64], b(1:2, 1:3, 2), u(1:2, 1:3, :))
    call expect(all(abs(u(1:2, 1:3, 2) - reshape(2/(ramp(6) + 2), [2, 3])) < 1e-10), 'real shifts')
    call solve_shifts(solver, [complex(real64) :: (0, 1), (3, 1)], ramp(6), g)
    call expect(all(abs(g(:, 2) - ramp(6)/(ramp(6) - (3, 1))) < 1e-10), 'complex shifts')
    call solve_shifts(solver, [-1.0_real64], ramp(6), v)
    call expect(all(abs(v(:, 1) - ramp(6)/(ramp(6) + 1)) < 1e-10), 'one shift')
    call destroy(solver)
    call destroy(a)
  end subroutine

  subroutine keywords_reach_the_solver_and_failures_are_reported()
    type(kr_operator) :: a
    type(kr_report) :: report
    real(real64) :: x(50)

    call make_ramp(a, 50)
    call solve(a, ramp(50), x, method='cg', precond='none', max_iterations=3, report=report, &
               stat=stat, errmsg=errmsg)
    call expect_error(KR_NOT_SOLVED, 'after 3 iterations')
    call expect(.not. report%solved .and. report%outcome == KR_MAX_ITERATIONS .and. &
                report%method == 'cg' .and. report%attempts(1)%precond%name == 'none', 'the report')
    call expect(abs(report%residual - norm2(ramp(50)*(1 - x))/norm2(ramp(50))) < 1e-12, &
                'its residual')

    x = 1
    errmsg = 'as it was'
    call solve(a, ramp(50), x, guess=.true., report=report, stat=stat, errmsg=errmsg)
    call expect(stat == KR_OK .and. errmsg == 'as it was' .and. report%iterations == 0, 'a guess')
    call solve(a, ramp(50), x, atol=1000, options='rtol=0', report=report)
    call expect(report%solved .and. report%iterations == 0, 'atol')

    call solve(a, ramp(50), x, options='rtoll=1', report=report, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'rtoll')
    call expect(.not. report%solved .and. index(report%message, 'rtoll') > 0, 'a refusal')
    call solve(a, ramp(50), x, rtol='small', stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'by keyword')
    call solve(a, ramp(50), x, max_iterations=1e3, method='GMRES', report=report, &
               options='restart=   50, RTOL = 1.d-12 guess=.false. precond=ildl memory_limit=1G')
    call expect(report%method == 'gmres' .and. report%residual < 1e-12, "Fortran's spellings")
    call destroy(a)
    call solve(a, ramp(50), x, stat=stat, errmsg=errmsg)
    call expect(stat == KR_INVALID_ARGUMENT, 'an operator that was destroyed')
  end subroutine

  subroutine fail_without_stat()
    type(kr_operator) :: a

    call read_operator(a, 'absent.mtx')
  end subroutine

  subroutine without_stat_a_failure_ends_the_program_with_its_message()
    character(1000) :: self
    integer :: unit

    call get_command_argument(0, self)
    call execute_command_line(trim(self)//' --fail 2>'//scratch_file('stderr'), exitstat=stat, &
                              cmdstat=unit) ! without which flang stops here
    open (newunit=unit, file=scratch_file('stderr'))
    read (unit, '(a)') errmsg
    close (unit, status='delete')
    call expect_error(1, 'absent.mtx')
  end subroutine

  subroutine singular_systems_have_their_shortest_solutions()
    type(kr_operator) :: a
    type(kr_solver) :: solver
    type(kr_report) :: report
    real(real64) :: x(3)

    call make_diagonal(a, [real(real64) :: 2, 0, -4], context)
    call solve(a, [real(real64) :: 2, 5, 8], x, pinv=.true., report=report)
    call expect(all(abs(x - [1, 0, -2]) < 1e-7) .and. report%outcome == KR_LEAST_SQUARES, 'pinv')

    call make_solver(solver, a)
    call set_null_space(solver, [real(real64) :: 0, 1, 0])
    call solve(solver, [real(real64) :: 2, 5, 8], x)
    call expect(all(abs(x - [1, 0, -2]) < 1e-7), 'a null space')
    call set_null_space(solver)
    call solve(solver, [real(real64) :: 2, 5, 8], x, report, stat)
    call expect(report%outcome == KR_INCONSISTENT, 'none any more')
    call destroy(solver)
    call destroy(a)
  end subroutine

  subroutine preconditioners_are_made_given_and_described()
    type(kr_operator) :: a, m
    type(kr_solver) :: inner, solver
    type(kr_report) :: report
    type(kr_preconditioner_info) :: info
    real(real64), target :: x(30, 30), ones(30, 30), points(2, 900)
    real(real64) :: y(3)
    integer, allocatable :: rows(:)
    integer :: k

    ones = 1
    call make_laplacian(a, 30, KR_DIRICHLET)
    call make_preconditioner(m, a, 'precond=amg', near_null=view(ones))
    call solve(a, ones, x, preconditioner=m, report=report)
    call expect(report%iterations < 15, 'multigrid')

    points = reshape([(real([mod(k, 30), k / 30], real64), k = 0, 899)], shape(points))
    call make_preconditioner(m, a, 'precond=amg', coordinates=view(points))
    call solve(a, ones, x, preconditioner=m, report=report)
    call expect(report%iterations < 15, 'multigrid with a column for each node')
    call make_preconditioner(m, a, 'precond=amg', coordinates=view(ones), stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'of 1 to 3 numbers')

    call make_solver(inner, a, max_iterations=5, precond='none')
    call make_inner_solve(m, inner)
    call destroy(inner)
    call solve(a, ones, x, preconditioner=m, report=report)
    call expect(report%method == 'fgmres', 'an inner solve')

    call make_diagonal(a, [real(real64) :: 2, 0, -4], context)
    call make_preconditioner(m, a, 'precond=ldl')
    call describe_preconditioner(m, info, rows)
    call expect(info%has_inertia .and. info%negative == 1 .and. all(rows == [2]), 'the inertia')
    call set_values(a, [real(real64) :: 2, -1, -4])
    call refresh_preconditioner(m)
    call describe_preconditioner(m, info, rows)
    call expect(info%negative == 2 .and. size(rows) == 0, 'a refresh')

    call make_coo(a, [1, 2, 3, 3], [1, 1, 2, 3], [real(real64) :: 2, 1, 1, 2], 3, &
                  symmetry=KR_SYMMETRIC, one_triangle=.true., context=context)
    call make_solver(solver, a, precond='saddle')
    call set_hints(solver, fields=[2, 1, 2])
    call solve(solver, ramp(3), y, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'has no diagonal')
    call set_hints(solver, fields=[1, 2, 1])
    call solve(solver, [real(real64) :: 4, 4, 8], y)
    call expect(all(abs(y - [1, 2, 3]) < 1e-6), 'fields')
    call destroy(solver)
    call destroy(m)
    call destroy(a)
  end subroutine

  subroutine halt_after_four(progress, halt)
    type(kr_progress), intent(in) :: progress
    logical, intent(inout) :: halt

    call expect(progress%column == 1, 'columns count from 1')
    halt = progress%iteration == 4
  end subroutine

  subroutine a_monitor_can_stop_a_solve()
    type(kr_operator) :: a
    type(kr_solver) :: solver
    type(kr_report) :: report
    real(real64) :: x(50)

    call make_ramp(a, 50)
    call make_solver(solver, a, precond='none')
    call set_monitor(solver, halt_after_four)
    call solve(solver, ramp(50), x, report, stat)
    call expect(report%outcome == KR_STOPPED .and. report%iterations == 4, 'it stopped')
    call set_monitor(solver)
    call set_options(solver, method='gmres')
    call solve(solver, ramp(50), x, report)
    call expect(report%method == 'gmres' .and. report%precond == 'none', 'other options stay')
    call set_monitor(solver, halt_after_four)
    call destroy(solver)
    call destroy(a)
  end subroutine

  subroutine the_report_estimates_the_error()
    type(kr_operator) :: a
    type(kr_report) :: report
    real(real64) :: x(400), error

    call make_ramp(a, 400)
    call solve(a, ramp(400), x, options='precond=none', report=report)
    error = norm2(x - 1)/norm2(x)
    call expect(report%error_estimate > error/10 .and. report%error_estimate < 10*error, 'its size')
    call solve(a, ramp(400), x, options='precond=none rtol=1e-3 error_tolerance=1e-9')
    call expect(norm2(x - 1)/norm2(x) < 1e-8, 'its tolerance')
    call destroy(a)
  end subroutine

  subroutine invert(x, y)
    real(real64), intent(in) :: x(:)
    real(real64), intent(out) :: y(:)

    call solve(nested, x, y, rtol=1e-14)
  end subroutine

  subroutine a_callback_may_solve()
    type(kr_operator) :: a
    real(real64) :: x(5)

    call make_ramp(nested, 5)
    call make_callback(a, invert, 5, 0.0_real64, symmetry=KR_SYMMETRIC)
    call solve(a, ramp(5), x, rtol=1e-12)
    call expect(all(abs(x - ramp(5)**2) < 1e-9), 'the inverse of the inverse')
    call destroy(a)
    call destroy(nested)
  end subroutine
end module

program solving_test
  use solving_tests
  implicit none

  if (command_argument_count() == 1) call get_command_argument(1, errmsg)
  if (errmsg == '--fail') call fail_without_stat()

  call on_each_device('each_type_is_solved', &
    each_type_is_solved)
  call on_each_device('sections_change_and_nothing_else_does', &
    sections_change_and_nothing_else_does)
  call on_each_device('the_last_subscript_counts_right_hand_sides_or_shifts', &
    the_last_subscript_counts_right_hand_sides_or_shifts)
  call on_each_device('keywords_reach_the_solver_and_failures_are_reported', &
    keywords_reach_the_solver_and_failures_are_reported)
  call on_cpu('without_stat_a_failure_ends_the_program_with_its_message', &
    without_stat_a_failure_ends_the_program_with_its_message)
  call on_each_device('singular_systems_have_their_shortest_solutions', &
    singular_systems_have_their_shortest_solutions)
  call on_each_device('preconditioners_are_made_given_and_described', &
    preconditioners_are_made_given_and_described)
  call on_each_device('the_report_estimates_the_error', &
    the_report_estimates_the_error)
  call on_cpu('a_monitor_can_stop_a_solve', &
    a_monitor_can_stop_a_solve)
  call on_cpu('a_callback_may_solve', &
    a_callback_may_solve)
  call finish()
end program
