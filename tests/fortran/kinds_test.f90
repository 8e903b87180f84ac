! It is compiled with -fdefault-integer-8 and -fdefault-real-8, and uses only default kinds.
module callbacks
  implicit none

contains

  subroutine halve(x, y)
    real, intent(in) :: x(:)
    real, intent(out) :: y(:)

    y = x/2
  end subroutine
end module

program kinds_test
  use callbacks
  use krait
  use krait_linalg
  implicit none

  type(kr_context) :: cpu
  type(kr_operator) :: a, m
  type(kr_solver) :: solver
  type(kr_report) :: report
  type(kr_array) :: array
  real, target :: x(2), u(3, 2), w(2), total(3)
  integer :: stat
  character(200) :: errmsg

  call check(storage_size(stat) == 64 .and. storage_size(x) == 64, 'the_default_kinds_are_wide')
  call make_context(cpu, 'cpu', threads=1, stat=stat)
  call make_csr(a, [1, 3, 4], [1, 2, 2], [4.0, 1.0, 3.0], symmetry=KR_SYMMETRIC, &
                one_triangle=.true., context=cpu)
  call make_callback(m, halve, 2, 0.0, symmetry=KR_SYMMETRIC)
  call set_claims(m, positive_definite=.true.)
  call make_solver(solver, a, rtol=1d-10, max_iterations=50, guess=.false., preconditioner=m)
  stat = -1
  call solve(solver, [6.0, 7.0], x, stat=stat)
  call get_report(solver, 1, report)
  call check(stat == KR_OK .and. report%solved .and. all(abs(x - [1, 2]) < 1e-9), 'a_system_is_solved')
  call solve(a, [6.0, 7.0, 8.0], x, stat=stat, errmsg=errmsg)
  call check(stat == KR_INVALID_ARGUMENT .and. index(errmsg, 'solve: b has 3') == 1, 'stat_is_set')

  call make_block_diagonal(m, [a], fields=[1, 1])
  call eigs(m, w, which='nearest', target=1d0)
  call check(abs(product(w) - 11) < 1e-7, 'eigenvalues_are_found')

  call make_stencil(a, [3, 2], reshape([0, 0, 1, 0], [2, 2]), [2.0, 1.0], &
                    reshape([KR_PERIODIC, KR_PERIODIC, KR_DIRICHLET, KR_DIRICHLET], [2, 2]))
  call solve(a, spread([3.0, 6.0], 1, 3), u)
  call reduce_array(KR_SUM, view(u), view(total), dims=[2])
  call check(all(abs(total - 3) < 1e-6), 'a_stencil_takes_wide_integers')

  call make_array(array, [3, 2], 0.0)
  call upload(u, array)
  call download(reshaped(section_of(array, 1, 3, 3), [2]), x)
  call check(all(abs(x - [1, 2]) < 1e-6) .and. all(shape_of(array) == [3, 2]), 'so_do_arrays')
  call make_array(array, [3], 0d0, stat=stat, errmsg=errmsg)
  call check(storage_size(0d0) == 64 .or. index(errmsg, 'mold must be a number of 32 or 64') > 0, &
             'a_quadruple_mold_is_refused')

  call destroy(array)
  call destroy(solver)
  call destroy(a)
  call destroy(m)
  call destroy(cpu)

contains

  subroutine check(holds, name)
    logical, intent(in) :: holds
    character(*), intent(in) :: name

    print '(2a)', trim(merge('ok -    ', 'not ok -', holds)), ' '//name
    if (.not. holds) error stop 1
  end subroutine
end program
