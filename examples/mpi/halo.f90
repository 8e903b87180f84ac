! A Helmholtz problem on a grid that is cut into strips, one for each rank. The operator exchanges
! its own halo, and Krait adds the sums.
module strips
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  implicit none
  integer, parameter :: nx = 64, ny = 16 ! of a strip
  integer :: below, above                ! the neighbours, or MPI_PROC_NULL at a wall

contains

  subroutine helmholtz(x, y)
    real(real64), intent(in) :: x(:)
    real(real64), intent(out) :: y(:)
    real(real64) :: u(0:nx + 1, 0:ny + 1)

    u = 0
    u(1:nx, 1:ny) = reshape(x, [nx, ny])
    call MPI_Sendrecv(u(1:nx, ny), nx, MPI_REAL8, above, 0, u(1:nx, 0), nx, MPI_REAL8, below, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(u(1:nx, 1), nx, MPI_REAL8, below, 1, u(1:nx, ny + 1), nx, MPI_REAL8, above, &
                      1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    y = reshape(3.9_real64*u(1:nx, 1:ny) - u(:nx - 1, 1:ny) - u(2:, 1:ny) - u(1:nx, :ny - 1) - &
                u(1:nx, 2:), [nx*ny])
  end subroutine
end module

program halo
  use krait_mpi
  use strips
  implicit none

  real(real64) :: exact(nx*ny), source(nx*ny), field(nx*ny)
  type(kr_context) :: context
  type(kr_operator) :: a
  type(kr_report) :: report
  integer :: provided, rank, ranks, k

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  below = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  above = merge(rank + 1, MPI_PROC_NULL, rank + 1 < ranks)
  exact = [(sin(0.01_real64*(rank*nx*ny + k)), k=1, nx*ny)]
  call helmholtz(exact, source)

  call make_mpi_context(context, MPI_COMM_WORLD%MPI_VAL)
  call make_callback(a, helmholtz, nx*ny, mold=0.0_real64, symmetry=KR_SYMMETRIC, context=context)
  call solve(a, source, field, rtol=1e-10, report=report)
  if (rank == 0) print '(a)', report%message

  call destroy(a)
  call destroy(context)
  call MPI_Finalize()
  if (.not. all(abs(field - exact) < 1e-5_real64)) error stop 'the answer is wrong'
end program
