! Reverse communication: the solver returns whenever it wants a product or the preconditioner, so the
! program's own routines need no particular form.
program reverse
  use, intrinsic :: iso_fortran_env, only: real64
  use krait
  implicit none

  integer, parameter :: n = 1000
  real(real64) :: diagonal(n), b(n), x(n)
  type(kr_operator) :: a, m
  type(kr_solver) :: solver
  type(kr_request) :: request
  type(kr_report) :: report
  integer :: i

  diagonal = [(2 + real(i, real64), i=1, n)]
  call multiply(n, diagonal, spread(1.0_real64, 1, n), b)

  call make_reverse(a, n, mold=0.0_real64, symmetry=KR_SYMMETRIC)
  call make_reverse(m, n, mold=0.0_real64, symmetry=KR_SYMMETRIC)
  call make_solver(solver, a, preconditioner=m)
  do
    call solve_reverse(solver, b, x, request, report)
    if (request%kind == KR_REQUEST_NONE) exit
    if (request%kind == KR_REQUEST_PRODUCT) call multiply(n, diagonal, request%dx, request%dy)
    if (request%kind == KR_REQUEST_PRECONDITIONER) request%dy = request%dx/diagonal
  end do

  print '(a)', report%message
  call destroy(solver)
  call destroy(a)
  call destroy(m)
  if (maxval(abs(x - 1)) > 1e-5_real64) error stop 'x is wrong'

contains

  subroutine multiply(order, d, v, w)
    integer, intent(in) :: order
    real(real64), intent(in) :: d(order), v(order)
    real(real64), intent(out) :: w(order)

    w = d*v - eoshift(v, 1) - eoshift(v, -1)
  end subroutine
end program
