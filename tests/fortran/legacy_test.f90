! What a program from Fortran 77 has: external subroutines, common blocks and no callbacks.

subroutine tridiagonal(x, y)
  implicit none
  integer :: n, calls
  common /sizes/ n, calls
  double precision :: x(n), y(n)

  calls = calls + 1
  y = 3*x - eoshift(x, 1) - eoshift(x, -1)
end subroutine

subroutine rotate(x, y)
  implicit none
  complex :: x(*), y(*)

  y(1) = (0, 2)*x(1)
end subroutine

subroutine rotate_back(x, y)
  implicit none
  complex :: x(*), y(*)

  y(1) = (0, -2)*x(1)
end subroutine

module legacy_tests
  use checks
  implicit none

  integer :: n, calls
  common /sizes/ n, calls

contains

  subroutine doubles(x, y)
    real(real64), intent(in) :: x(:)
    real(real64), intent(out) :: y(:)

    calls = calls + 1
    y = 2*x
  end subroutine

  subroutine external_subroutines_are_callbacks()
    external :: tridiagonal, rotate, rotate_back
    type(kr_operator) :: a
    real(real64) :: b(500), x(500)
    complex :: z(1)

    do n = 2, 500, 249
      call tridiagonal(numbers(n, 1), b)
      call make_callback(a, tridiagonal, n, 0d0, symmetry=KR_SYMMETRIC)
      call solve(a, b(:n), x(:n), rtol=1d-12)
      call expect(all(abs(x(:n) - numbers(n, 1)) < 1e-10), 'x(n)')
    end do

    call make_callback(a, rotate, 1, (0.0, 0.0), adjoint=rotate_back)
    call apply(a, [(1.0, 0.0)], z)
    call expect(abs(z(1) - (0, 2)) <= 0, 'x(*), from the first call on')
    call apply(a, [(1.0, 0.0)], z, 'C')
    call expect(abs(z(1) - (0, -2)) <= 0, 'its adjoint')

    calls = 0
    call make_callback(a, doubles, 2, 0d0)
    call apply(a, [1d0, 2d0], x(:2))
    call expect(calls == 1 .and. all(abs(x(:2) - [2, 4]) <= 0), 'x(:) is called once')
    call destroy(a)
  end subroutine

  subroutine the_solver_asks_for_products_and_the_preconditioner()
    type(kr_operator) :: a, m
    type(kr_solver) :: solver
    type(kr_request) :: request
    type(kr_report) :: report
    real(real64) :: b(100), x(200)
    integer :: divisions

    n = 100
    divisions = 0
    x = 7
    call tridiagonal(numbers(n, 2), b)
    call make_reverse(a, n, 0d0, symmetry=KR_SYMMETRIC)
    call make_reverse(m, n, 0d0, symmetry=KR_SYMMETRIC)
    call make_solver(solver, a, rtol=1d-12, preconditioner=m)
    do
      call solve_reverse(solver, b, x(::2), request, report)
      select case (request%kind)
      case (KR_REQUEST_PRODUCT)
        call tridiagonal(request%dx, request%dy)
      case (KR_REQUEST_PRECONDITIONER)
        call expect(request%is_for(m) .and. .not. request%is_for(a), 'it names the operator')
        request%dy = request%dx/3
        divisions = divisions + 1
      case default
        exit
      end select
    end do
    call expect(report%solved .and. divisions >= report%iterations, 'the report')
    call expect(all(abs(x(::2) - numbers(n, 2)) < 1e-10) .and. all(abs(x(2::2) - 7) <= 0), 'x')

    call solve_reverse(solver, b, x(:n), request)
    request%kind = KR_REQUEST_STOP
    call solve_reverse(solver, b, x(:n), request, stat=stat, errmsg=errmsg)
    call expect_error(KR_CALLBACK_ERROR, 'the caller stopped the solve')
    call solve(solver, b, x(:n), stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'only solve_reverse can apply an operator from make_reverse')
    call destroy(solver)
    call destroy(a)
    call destroy(m)
  end subroutine

  subroutine requests_may_be_for_complex_arrays_on_a_device()
    type(kr_operator) :: a
    type(kr_solver) :: solver
    type(kr_request) :: request
    complex(real64) :: x(3)

    call make_reverse(a, 3, x(1), has_adjoint=.true., context=context)
    call make_solver(solver, a, method='lsmr')
    do
      call solve_reverse(solver, [complex(real64) :: 1, 2, 3], x, request)
      if (request%kind == KR_REQUEST_NONE) exit
      call evaluate(merge(' 2j * x', '-2j * x', request%kind == KR_REQUEST_PRODUCT), &
                    [view(request%x, 'x')], request%y)
    end do
    call expect(all(abs(x - [1, 2, 3]/(0d0, 2d0)) < 1e-12), 'x')
    call destroy(solver)
    call destroy(a)
  end subroutine
end module

program legacy_test
  use legacy_tests
  implicit none

  call on_cpu('external_subroutines_are_callbacks', external_subroutines_are_callbacks)
  call on_cpu('the_solver_asks_for_products_and_the_preconditioner', &
    the_solver_asks_for_products_and_the_preconditioner)
  call on_each_device('requests_may_be_for_complex_arrays_on_a_device', &
    requests_may_be_for_complex_arrays_on_a_device)
  call finish()
end program
