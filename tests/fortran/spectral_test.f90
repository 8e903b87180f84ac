module spectral_tests
  use checks
  implicit none

  real(real64), parameter :: pi = acos(-1.0_real64)
  integer :: sightings = 0

contains

  subroutine make_laplacian(a, nx, ny)
    type(kr_operator), intent(inout) :: a
    integer, intent(in) :: nx, ny

    call make_stencil(a, [nx, ny], reshape([0, 0, 1, 0, -1, 0, 0, 1, 0, -1], [2, 5]), &
                      [real(real64) :: 4, -1, -1, -1, -1], context=context)
  end subroutine

  subroutine count_and_halt(progress, halt)
    type(kr_progress), intent(in) :: progress
    logical, intent(inout) :: halt

    sightings = sightings + 1
    halt = progress%iteration > 0
  end subroutine

  subroutine eigenvectors_have_the_shape_of_the_grid()
    type(kr_operator) :: a, m
    type(kr_report) :: report
    real(real64) :: values(2), modes(0:9, 0:13, 2), lowest(8, 12)
    integer :: i, j

    call make_laplacian(a, 8, 12)
    modes = 7
    call eigs(a, values, modes(1:8, 1:12, :), report=report)
    call expect(all(abs(values - (4 - 2*cos(pi/9) - 2*cos([1, 2]*pi/13))) < 1e-12), 'the values')
    lowest = reshape([((sin(i*pi/9)*sin(j*pi/13), i=1, 8), j=1, 12)], [8, 12])
    call expect(maxval(abs(abs(modes(1:8, 1:12, 1)) - lowest/norm2(lowest))) < 1e-7, 'the mode')
    call expect(all(abs(modes(0, :, :) - 7) <= 0) .and. report%products > 0, 'the halo stays')

    call make_preconditioner(m, a, 'precond=ldl')
    call eigs(a, values(:1), lowest, preconditioner=m, report=report)
    call expect(report%solved .and. report%precond == 'user', 'a preconditioner')
    call eigs(a, values, monitor=count_and_halt, method='lobpcg', stat=stat, errmsg=errmsg)
    call expect_error(KR_NOT_SOLVED, 'monitor')
    call expect(sightings > 0, 'the monitor is called')
    call eigs(a, values, modes, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'eigs: vectors has 280 elements')
    call destroy(a)
    call destroy(m)
  end subroutine

  subroutine a_mass_and_a_target_are_taken_in_single_precision()
    type(kr_operator) :: a, mass
    type(kr_report) :: report
    real(real32) :: values(2)
    complex(real32) :: vectors(4, 2)

    call make_diagonal(a, [complex(real32) :: 2, 4, 6, 8], context)
    call make_diagonal(mass, [2.0, 2.0, 2.0, 2.0], context)
    call eigs(a, values, vectors, mass=mass, target=2.6, report=report)
    call expect(all(abs(values - [2, 3]) < 1e-5) .and. report%is_proved, 'the nearest')
    call expect(abs(abs(vectors(3, 2)) - sqrt(0.5)) < 1e-5, 'the length of a vector')
    call eigs(a, values, which='HIGHEST')
    call expect(all(abs(values - [6, 8]) < 1e-4), 'the highest')
    call destroy(mass)
    call eigs(a, values, mass=mass, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'the mass has not been made')
    call destroy(a)
  end subroutine

  complex(real64) function logarithm(lambda)
    real(real64), intent(in) :: lambda

    logarithm = log(lambda)
  end function

  subroutine functions_act_on_each_eigenvalue()
    real(real64), parameter :: d(2, 2) = reshape([1, 4, 9, 16], [2, 2])
    complex(real64), parameter :: z(2) = [(0, 0), (4, 1)]
    type(kr_operator) :: a
    real(real64) :: b(2, 2), x(2, 2)
    complex(real64) :: state(4), values(2)

    call make_diagonal(a, reshape(d, [4]), context)
    b = reshape(numbers(4, 1), [2, 2])
    call apply_sqrt(a, b, x)
    call expect(all(abs(x - sqrt(d)*b) < 1e-12), 'the square root')
    call apply_inverse_sqrt(a, b, x, rtol=1e-10)
    call expect(all(abs(x - b/sqrt(d)) < 1e-12), 'its inverse')
    call apply_function(a, logarithm, b, x)
    call expect(all(abs(x - log(d)*b) < 1e-12), 'the logarithm')
    call apply_exp(a, (0, -2), [complex(real64) :: b], state)
    call expect(all(abs(state - [exp((0, -2)*d)*b]) < 1e-12), 'an evolution')
    call resolvent(a, b, z, values)
    call expect(all(abs(values - [sum(b**2/(d - z(1))), sum(b**2/(d - z(2)))]) < 1e-12), &
                'the resolvent')
    call apply_exp(a, 'soon', b, x, stat=stat, errmsg=errmsg)
    call expect(stat == KR_INVALID_ARGUMENT, 'a time that is no number')
    call resolvent(a, b, z, values(:1), stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'an element for each of z')
    call destroy(a)
  end subroutine

  ! The members are [[2, 1], [0, 4]], zero, and twice the first.
  subroutine members_have_their_own_outcomes()
    real(real64), target :: values(3, 3), b(2, 3), x(2, 3)
    integer, target :: starts(3) = [1, 3, 4], indices(3) = [1, 2, 2]
    real(real64) :: a(2, 2, 3)
    type(kr_member_report), allocatable :: members(:)
    type(kr_array) :: on_device
    integer :: form

    a = reshape([2, 0, 1, 4, 0, 0, 0, 0, 4, 0, 2, 8], shape(a))
    values = reshape([2, 1, 4, 0, 0, 0, 4, 2, 8], shape(values))
    b = spread([4, 8], 2, 3)
    call upload(values, on_device, context)
    do form = 1, 3
      x = -1
      if (form == 1) call solve_batch(a, b, x, members=members, stat=stat, errmsg=errmsg)
      if (form == 2) call solve_csr_batch(starts, indices, values, b, x, members=members, &
                                          stat=stat, errmsg=errmsg)
      if (form == 3) call solve_csr_batch(view(starts), view(indices), on_device, view(b), &
                                          view(x), members=members, stat=stat, errmsg=errmsg)
      call expect_error(KR_NOT_SOLVED, '2 of 3')
      call expect(all(members%solved .eqv. [.true., .false., .true.]), 'the outcomes')
      call expect(members(1)%method == 'bicgstab', 'the method')
      call expect(all(abs([x(:, 1), x(:, 3)] - [1.0, 2.0, 0.5, 1.0]) < 1e-12), 'the solutions')
    end do
    call solve_batch(a, b(:, :2), x, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'a column for each member')
    call destroy(on_device)
  end subroutine
end module

program spectral_test
  use spectral_tests
  implicit none

  call on_each_device('eigenvectors_have_the_shape_of_the_grid', &
                      eigenvectors_have_the_shape_of_the_grid)
  call on_each_device('a_mass_and_a_target_are_taken_in_single_precision', &
                      a_mass_and_a_target_are_taken_in_single_precision)
  call on_each_device('functions_act_on_each_eigenvalue', functions_act_on_each_eigenvalue)
  call on_each_device('members_have_their_own_outcomes', members_have_their_own_outcomes)
  call finish()
end program
