! The module krait_mpi, against the serial module. With more than one rank, the first has no rows.
module line_of_points
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use checks
  use krait_mpi
  use mpi
  implicit none

  integer, parameter :: n = 30
  integer :: rank, ranks, first, last
  logical :: should_fail = .false.

  type, extends(kr_real_double_action) :: gathering
    real(real64) :: a(n, n)
  contains
    procedure :: apply => gather_and_multiply
  end type

contains

  function whole_of(own) result(whole)
    real(real64), intent(in) :: own(:)
    real(real64) :: whole(n)
    integer :: error

    whole = 0
    whole(first:last) = own
    call MPI_Allreduce(MPI_IN_PLACE, whole, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end function

  subroutine gather_and_multiply(self, x, y)
    class(gathering), intent(inout) :: self
    real(real64), intent(in) :: x(:)
    real(real64), intent(out) :: y(:)
    real(real64) :: whole(n)

    whole = whole_of(x)
    y = matmul(self%a(first:last, :), whole)
    if (should_fail .and. rank == ranks - 1) call self%fail('the mesh has no cells')
  end subroutine

  function indefinite() result(a)
    real(real64) :: a(n, n)
    integer :: k

    a = 0
    do k = 1, n
      a(k, k) = merge(4, -4, k < 20)
      a(k, modulo(k + 10, n) + 1) = 1
      a(modulo(k + 10, n) + 1, k) = 1
    end do
  end function

  subroutine expect_serial_answer(op, what)
    type(kr_operator), intent(in) :: op
    character(*), intent(in) :: what
    type(kr_operator) :: whole
    real(real64) :: b(n, 2), x(n, 2), own(first:last, 2), image(first:last, 2)

    b = reshape(numbers(2*n, 1), [n, 2])
    call make_dense(whole, indefinite())
    call solve(whole, b, x, rtol=1e-12_real64)
    call solve(op, b(first:last, :), own, rtol=1e-12_real64)
    call expect(all(abs(whole_of(own(:, 2)) - x(:, 2)) < 1e-10_real64), what//' with two columns')
    call apply(op, own, image)
    call expect(all(abs(image - b(first:last, :)) < 1e-10_real64), what//' applied to them')
    call solve(op, b(first:last, 1), own(:, 1), rtol=1e-12_real64, options='reductions=overlapped')
    call expect(all(abs(matmul(indefinite(), whole_of(own(:, 1))) - b(:, 1)) < 1e-10_real64), what)
    call destroy(whole)
  end subroutine

  subroutine matrices_give_the_serial_answer()
    real(real64) :: a(n, n)
    integer :: starts(n + 1), rows(n*n), columns(n*n), i, j, count
    real(real64) :: values(n*n)
    type(kr_operator) :: op

    a = indefinite()
    count = 0
    starts(1) = 1
    do i = first, last
      do j = 1, n
        if (abs(a(i, j)) < 0.5_real64) cycle
        count = count + 1
        rows(count) = i - first + 1
        columns(count) = j
        values(count) = a(i, j)
      end do
      starts(i - first + 2) = count + 1
    end do
    call make_mpi_csr(op, starts(:last - first + 2), columns, values, n, context)
    call expect_serial_answer(op, 'CSR')
    call make_mpi_coo(op, int(rows(:count), int64), int(columns(:count), int64), values(:count), &
                      last - first + 1, n, context)
    call expect_serial_answer(op, 'COO')
    call make_mpi_csr(op, starts(:last - first + 2), columns, values, n + 1, context, stat=stat, &
                      errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'the matrix has 31 columns')
    call destroy(op)
  end subroutine

  subroutine a_callback_gives_the_serial_answer_and_its_errors_reach_all()
    type(gathering), target :: action
    type(kr_operator) :: op
    real(real64) :: b(n), x(n + 1)

    action%a = indefinite()
    call make_callback(op, action, last - first + 1, symmetry=KR_SYMMETRIC, context=context)
    call expect_serial_answer(op, 'a callback')
    b = 1
    should_fail = .true.
    call solve(op, b(first:last), x(first:last), stat=stat, errmsg=errmsg)
    call expect_error(KR_CALLBACK_ERROR, 'the mesh has no cells')
    should_fail = .false.
    call solve(op, b(first:last), x(first:merge(last + 1, last, last == n)), stat=stat, &
               errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'but the operator needs')
    call apply(op, x(first:merge(last + 1, last, last == n)), b(first:last), stat=stat, &
               errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'but the operator needs')
    call destroy(op)
  end subroutine

  subroutine requests_give_the_serial_answer()
    type(kr_operator) :: op
    type(kr_solver) :: solver
    type(kr_request) :: request
    real(real64) :: a(n, n), b(n), x(first:last), whole(n)

    a = indefinite()
    b = matmul(a, numbers(n, 1))
    call make_reverse(op, size(x), 0.0_real64, symmetry=KR_SYMMETRIC, context=context)
    call make_solver(solver, op, rtol=1e-12_real64)
    do
      call solve_reverse(solver, b(first:last), x, request)
      if (request%kind == KR_REQUEST_NONE) exit
      whole = whole_of(request%dx)
      request%dy = matmul(a(first:last, :), whole)
    end do
    call expect(all(abs(whole_of(x) - numbers(n, 1)) < 1e-10_real64), 'x')
    call destroy(solver)
    call destroy(op)
  end subroutine

  subroutine files_are_divided_and_rows_may_be_moved()
    type(kr_operator) :: op
    type(kr_partition) :: partition
    type(kr_array) :: read
    real(real64), target :: a(n, n), b(n), x(first:last)
    real(real64), allocatable, target :: moved(:), found(:)
    integer :: i, j

    a = indefinite()
    call write_mpi_array(view(a(first:last, :)), scratch_file('a.mtx'), context)
    call read_mpi_operator(op, scratch_file('a.mtx'), context, size(x))
    call expect_serial_answer(op, 'a file')
    call read_mpi_array(read, scratch_file('a.mtx'), context, size(x))
    call expect(all(shape_of(read) == [size(x), n]), "an array's share")

    b = matmul(a, numbers(n, 1))
    call make_mpi_coo(op, [((i, i=1, size(x)), j=1, n)], [((j, i=1, size(x)), j=1, n)], &
                      [a(first:last, :)], size(x), n, context, partition=partition)
    allocate (moved(op%rows), found(op%rows))
    call move_rows(partition, view(b(first:last)), view(moved))
    call solve(op, moved, found, rtol=1e-12_real64)
    call move_rows(partition, view(found), view(x), back=.true.)
    call expect(all(abs(whole_of(x) - numbers(n, 1)) < 1e-10_real64), 'x in the given order')
    call destroy(partition)
    call destroy(read)
    call destroy(op)
  end subroutine
end module

program over_ranks
  use line_of_points
  implicit none
  integer :: error, provided, sharers

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  sharers = max(1, ranks - 1)
  first = 1 + n*max(0, rank - 1)/sharers
  last = merge(n, n*rank/sharers, ranks == 1)
  is_quiet = rank > 0

  call make_mpi_context(context, MPI_COMM_WORLD)
  call on_cpu('matrices_give_the_serial_answer', matrices_give_the_serial_answer)
  call on_cpu('a_callback_gives_the_serial_answer_and_its_errors_reach_all', &
              a_callback_gives_the_serial_answer_and_its_errors_reach_all)
  call on_cpu('requests_give_the_serial_answer', requests_give_the_serial_answer)
  call on_cpu('files_are_divided_and_rows_may_be_moved', files_are_divided_and_rows_may_be_moved)
  call destroy(context)
  call MPI_Finalize(error)
  call finish()
end program
