module grids_tests
  use checks
  implicit none

  type, extends(kr_real_double_action) :: scaling
    real(real64) :: factors(3) = [1, 2, 4]
    integer :: blocks = 0
  contains
    procedure :: apply => multiply
    procedure :: apply_to_block => multiply_block
  end type

contains

  subroutine multiply_block(self, x, y)
    class(scaling), intent(inout) :: self
    real(real64), intent(in) :: x(:, :)
    real(real64), intent(out) :: y(:, :)

    self%blocks = self%blocks + 1
    y = spread(self%factors, 2, size(x, 2))*x
  end subroutine

  subroutine multiply(self, x, y)
    class(scaling), intent(inout) :: self
    real(real64), intent(in) :: x(:)
    real(real64), intent(out) :: y(:)

    y = self%factors*x
  end subroutine

  subroutine a_callback_may_take_blocks_of_vectors()
    type(scaling), target :: action
    type(kr_operator) :: a
    real(real64) :: b(3, 4), x(3, 4)

    b = reshape(numbers(size(b), 1), shape(b))
    call make_callback(a, action, 3, symmetry=KR_SYMMETRIC, takes_blocks=.true.)
    call solve(a, b, x)
    call expect(action%blocks > 0, 'it gets blocks')
    call expect(all(abs(spread(action%factors, 2, 4)*x - b) < 1e-8), 'x')
    call destroy(a)
  end subroutine

  subroutine tensor_operators_read_vectors_in_array_element_order()
    real(real64), target :: p(3, 3), q(2, 2), u(3, 2), blocks(3, 3, 2)
    real(real64) :: y(3, 2)
    type(kr_operator) :: a

    p = reshape(numbers(9, 1), [3, 3])
    q = reshape(numbers(4, 2), [2, 2])
    u = reshape(numbers(6, 3), [3, 2])
    call make_kron(a, [view(q), view(p)], context=context)
    call apply_here(a, u, y)
    call expect(all(abs(y - matmul(p, matmul(u, transpose(q)))) < 1e-14), 'kron')
    call make_einsum(a, 'ia,jb,ab->ij', [view(p), view(q)], [3, 2], context=context)
    call apply_here(a, u, y)
    call expect(all(abs(y - matmul(p, matmul(u, transpose(q)))) < 1e-14), 'einsum')
    call make_kron_sum(a, [view(p), view(q)], context=context)
    call apply_here(a, u, y)
    call expect(all(abs(y - matmul(p, u) - matmul(u, transpose(q))) < 1e-14), 'a Kronecker sum')

    blocks = 1
    call make_dense_blocks(a, view(blocks), context)
    blocks = reshape(numbers(18, 4), shape(blocks))
    call set_values(a, blocks)
    call apply_here(a, u, y)
    call expect(all(abs(y(:, 2) - matmul(blocks(:, :, 2), u(:, 2))) < 1e-14), 'blocks')

    p = 0
    p(1, 2) = 1
    call make_convolution(a, view(p), [3, 2], KR_CONVOLVE_PERIODIC, context=context)
    call apply_here(a, u, y)
    call expect(all(abs(y - cshift(u, 1, 1)) < 1e-14), 'a convolution')
    call destroy(a)
  end subroutine

  subroutine apply_here(a, x, y)
    type(kr_operator), intent(in) :: a
    real(real64), intent(in) :: x(:, :)
    real(real64), intent(out) :: y(:, :)
    type(kr_array) :: there(2)

    call upload(x, there(1), context)
    call upload(x, there(2), context)
    call apply(a, there(1), there(2))
    call download(there(2), y)
    call destroy(there)
  end subroutine

  subroutine an_operator_shows_its_entries_and_its_spectrum()
    type(kr_operator) :: a
    type(kr_array) :: parts(3)
    type(kr_spectrum) :: spectrum
    integer :: starts(3), indices(4)

    call make_coo(a, [2, 1, 1], [2, 2, 1], [2d0, 1d0, 2d0], 2, symmetry=KR_SYMMETRIC, &
                  one_triangle=.true., context=context)
    call write_operator(a, scratch_file('a.mtx'))
    call read_operator(a, scratch_file('a.mtx'), context=context)
    call get_entries(a, parts(1), parts(2), parts(3))
    call download(parts(1), starts)
    call download(parts(2), indices)
    call expect(all(starts == [1, 3, 5]) .and. all(indices == [1, 2, 1, 2]), 'CSR from 1')
    call estimate_spectrum(a, spectrum)
    call expect(abs(spectrum%lowest - 1) + abs(spectrum%highest - 3) < 1e-8, 'the spectrum')
    call destroy(parts)
    call destroy(a)
  end subroutine

  subroutine a_row_function_needs_a_gpu()
    character(*), parameter :: source = &
      '__device__ double row(int64_t i, const double *x, double s) { return s * (i + 1) * x[i]; }'
    real(real64), target :: s = 2
    real(real64) :: x(2)
    type(kr_operator) :: a

    call make_row_function(a, source, 'row', 2, s, context, [view(s)], stat=stat, errmsg=errmsg)
    if (is_on_gpu()) then
      call solve(a, [2d0, 8d0], x)
      call expect(all(abs(x - [1, 2]) < 1e-8), 'x')
    else
      call expect(stat /= KR_OK .and. index(errmsg, 'make_row_function: ') == 1, errmsg)
    end if
    call destroy(a)
  end subroutine
end module

program grids_test
  use grids_tests
  implicit none

  call on_cpu('a_callback_may_take_blocks_of_vectors', &
    a_callback_may_take_blocks_of_vectors)
  call on_each_device('tensor_operators_read_vectors_in_array_element_order', &
    tensor_operators_read_vectors_in_array_element_order)
  call on_each_device('an_operator_shows_its_entries_and_its_spectrum', &
    an_operator_shows_its_entries_and_its_spectrum)
  call on_each_device('a_row_function_needs_a_gpu', &
    a_row_function_needs_a_gpu)
  call finish()
end program
