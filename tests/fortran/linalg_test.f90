module linalg_tests
  use checks
  use krait_linalg
  implicit none

  type(kr_array) :: kept(16)
  integer :: kept_count = 0

contains

  ! A copy on the test's device, which lasts until `release`.
  type(kr_array) function here(array)
    type(kr_array), intent(in) :: array

    kept_count = kept_count + 1
    call upload(array, kept(kept_count), context)
    here = view(kept(kept_count))
  end function

  subroutine release
    call destroy(kept)
    kept_count = 0
  end subroutine

  logical function holds(array, expected)
    type(kr_array), intent(in) :: array
    real(real64), intent(in) :: expected(:)
    type(kr_array) :: copy
    real(real64) :: values(size(expected))

    call upload(array, copy, kr_context())
    call download(flattened(copy), values)
    holds = all(abs(values - expected) < 1e-12)
    call destroy(copy)
  end function

  subroutine factors_multiply_back()
    complex(real64) :: a(4, 3), h(3, 3), q(4, 4), r(4, 3), l(3, 3), u(4, 3), vh(3, 3), p(3, 4)
    complex(real64) :: x(3), b(4)
    real(real64) :: s(3)
    integer(int64), target :: rank

    a = complex_matrix(4, 3, 1)
    h = matmul(conjg(transpose(a)), a)
    call cholesky(h, l)
    call expect(all(abs(matmul(l, conjg(transpose(l))) - h) < 1e-13) .and. abs(l(1, 2)) <= 0, 'L')
    call qr(a, q, r)
    call expect(all(abs(matmul(q, r) - a) < 1e-13) .and. abs(r(2, 1)) <= 0, 'complete QR')
    call qr(a, r=l)
    call expect(all(abs(l - r(:3, :)) < 1e-13), 'R alone')
    call eigh(h, s, l)
    call expect(all(abs(matmul(h, l) - l*spread(s, 1, 3)) < 1e-12), 'eigenpairs')
    call svd(a, s, u, vh)
    call expect(all(abs(matmul(u*spread(s, 1, 4), vh) - a) < 1e-13), 'the SVD')
    call pinv(a, p)
    call expect(all(abs(matmul(a, matmul(p, a)) - a) < 1e-12), 'the pseudoinverse')
    b = [1, 2, 3, 4]
    call lstsq(a, b, x, rank=view(rank))
    call expect(rank == 3 .and. all(abs(matmul(b - matmul(a, x), conjg(a))) < 1e-12), 'least squares')
  end subroutine

  subroutine a_batch_is_factored_on_its_device()
    real(real64), target :: a(3, 3, 2), b(3), x(3, 2)
    type(kr_array) :: there

    a = reshape(numbers(size(a), 1), shape(a))
    b = [1, 2, 3]
    x = 0
    there = here(view(x))
    call lu_solve(here(view(a)), here(view(b)), there)
    call download(there, x)
    call expect(all(abs(matmul(a(:, :, 2), x(:, 2)) - b) < 1e-10), 'one b for all')
    call release()
  end subroutine

  subroutine transforms_take_the_first_dimensions()
    real(real64) :: x(4, 2), back(4, 2)
    complex(real64) :: half(3, 2), z(4, 2)

    x = reshape([1, 2, 3, 4, 0, 1, 0, 0], shape(x))
    call convolve(x, reshape([1d0, -1d0], [2, 1]), back(:3, :), KR_CONVOLVE_VALID)
    call expect(all(abs(back(:3, :) - (x(2:, :) - x(:3, :))) < 1e-14), 'a convolution')
    call rfft(x, half, dims=1, stat=stat)
    if (stat == KR_UNSUPPORTED) return ! there is no FFTW
    call expect(all(abs(half(:, 1) - [(10, 0), (-2, 2), (-2, 0)]) < 1e-14), 'each column')
    call irfft(half, back, dims=1)
    call expect(all(abs(back - x) < 1e-14), 'its inverse')
    call fft(cmplx(x, kind=real64), z)
    call expect(abs(z(1, 2) - 9) + abs(z(2, 1) - (-2, 1)) < 1e-14, 'both dimensions')
    call ifft((z), z)
    call expect(all(abs(z - x) < 1e-14), 'their inverse')
  end subroutine

  subroutine products_agree_with_the_intrinsics()
    real(real64), target :: p(2, 3), q(3, 2), t(4, 4, 2), zeros(6, 6) = 0
    type(kr_array) :: a, b, c, wide, stacked
    type(kr_matrices) :: some(3)
    type(kr_prepared) :: plan

    p = reshape(numbers(6, 1), [2, 3])
    q = reshape(numbers(6, 2), [3, 2])
    a = here(view(p))
    b = here(view(q))
    c = here(view(zeros(:2, :2)))
    wide = here(view(zeros))
    call matrix_product(a, b, c)
    call expect(holds(c, [matmul(p, q)]), 'a product')
    call matmul_chain([b, a], c, 'TT')
    call expect(holds(c, [transpose(matmul(p, q))]), 'a chain')
    call tensordot(a, b, [2], [1], c)
    call expect(holds(c, [matmul(p, q)]), 'tensordot')
    call dot(b, b, section_at(c, 2, 1))
    call expect(holds(section_at(c, 2, 1), sum(q**2, 1)), 'dots of columns')
    call outer(flattened(a), flattened(b), wide)
    call expect(holds(wide, [spread([p], 2, 6)*spread([q], 1, 6)]), 'an outer product')
    call kron(a, b, wide)
    call expect(holds(subscripted(wide, '3:, 4:'), [p(2, 3)*q]), 'a block of kron')

    call prepare_gemm(plan, a, b, c, alpha=2)
    call run_prepared(plan)
    call expect(holds(c, [2*matmul(p, q)]) .and. plan%multiply_adds >= 12, 'a prepared gemm')
    call prepare_einsum(plan, 'ij,jk->ki', [a, b], c)
    p = -p
    call bind_prepared(plan, [here(view(p)), b], c)
    call run_prepared(plan)
    call expect(holds(c, [transpose(matmul(p, q))]), 'a prepared einsum, bound anew')
    call prepare_matmul_chain(plan, [a, b], c)
    call run_prepared(plan)
    call prepare_geam(plan, c, c, c, beta=2)
    call run_prepared(plan)
    call expect(holds(c, [-3*matmul(p, q)]), 'a prepared chain and sum')

    t = reshape(numbers(size(t), 3), shape(t))
    stacked = here(view(t))
    call select_matrices(some(1), stacked, reshape([2, 1, 2], [3, 1]), 2, 3)
    call select_matrices(some(2), stacked, reshape([1, 3, 1], [3, 1]), 3, 2)
    call select_matrices(some(3), c, reshape([1, 1], [2, 1]), 2, 2)
    call gemm(some(1), some(2), some(3))
    call prepare_gemm(plan, some(1), some(2), some(3), beta=1)
    call run_prepared(plan)
    call expect(holds(c, [2*matmul(t(2:3, :3, 2), t(:3, 3:, 1))]), 'selected matrices')
    call select_matrices(some(1), stacked, reshape([4, 1, 1], [3, 1]), 2, 2, stat, errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'the matrix at (4, 1, 1) reaches outside')
    call destroy(plan)
    call destroy(some)
    call release()
  end subroutine

  subroutine reductions_and_selections_go_in_array_element_order()
    real(real64), target :: x(2, 3), zeros(6) = 0
    integer(int64), target :: picks(3), at, subscripts(2, 2) = 0
    type(kr_array) :: a, three, six, mask, found
    integer :: position

    picks = [6, 1, 6]
    x = reshape([3, 1, 0, 9, 5, 2], shape(x))
    a = here(view(x))
    three = here(view(zeros(:3)))
    six = here(view(zeros))
    call reduce_array(KR_SUM, a, three, dims=[1])
    call expect(holds(three, sum(x, 1)), 'sum')
    call reduce_array(KR_ARGMAX, a, view(at))
    call expect(at == 4, 'argmax')
    call accumulate(KR_SUM, a, six)
    call expect(holds(six, [real(real64) :: 3, 4, 4, 13, 18, 20]), 'a running total')

    call make_array(mask, [2, 3], .true., context)
    call evaluate('x > 2', [view(a, 'x')], mask)
    call reduce_array(KR_SUM, a, three, [1], mask)
    call expect(holds(three, sum(x, 1, x > 2)), 'with a mask')
    call extract(a, mask, three)
    call expect(holds(three, pack(x, x > 2)), 'extract')
    call place(view(zeros(1)), mask, a)
    call expect(holds(a, [merge(0d0, x, x > 2)]), 'place')
    found = here(view(subscripts))
    call nonzero(a, found)
    call expect(holds(found, [2d0, 1d0, 2d0, 3d0]), 'nonzero')
    call isin(a, here(view(x(:, 3))), mask)
    call expect(holds(mask, [real(real64) :: 0, 0, 0, 0, 0, 1]), 'isin')

    call take(here(view(x)), here(view(picks)), three)
    call expect(holds(three, [2d0, 3d0, 2d0]), 'take')
    call put(view(zeros(1)), here(view(picks)), six)
    call scatter_add(three, here(view(picks)), six)
    call expect(holds(six, [real(real64) :: 3, 4, 4, 13, 18, 4]), 'put and scatter_add')
    picks(2) = 0
    call take(six, here(view(picks)), three, stat=stat, errmsg=errmsg)
    call expect_error(KR_INVALID_ARGUMENT, 'from 0 to 6; they must be from 1 to 6')
    call evaluate('1 / (x - 2)', [view(a, 'x')], a)
    call find_nonfinite(a, position)
    call expect(position == 6, 'the first infinity')
    call destroy(mask)
    call release()
  end subroutine

  subroutine arrays_are_made_and_viewed()
    type(kr_array) :: a, b, grid(2)
    type(kr_random) :: stream
    character(:), allocatable :: text
    real(real64), target :: spread_of

    call make_arange(a, 1, 7, context=context)
    call format_array(transposed(reshaped(a, [2, 3])), text)
    call expect(index(text, '[[1, 2],') == 1, text)
    call expect(holds(diagonal_of(reshaped(a, [2, 3]), 1), [3d0, 6d0]), 'a diagonal')
    call expect(all(shape_of(transposed(expanded(a, 1), [2, 1])) == [6, 1]), 'a new dimension')
    call expect(all(shape_of(squeezed(expanded(a, 2))) == [6]), 'squeezed')
    call make_linspace(a, 0d0, 1, 3, context)
    call expect(holds(broadcast_to(a, [3, 2]), [0d0, 0.5d0, 1d0, 0d0, 0.5d0, 1d0]), 'broadcast')
    grid = meshgrid([a, section_of(a, 1, 2, 3)])
    call expect(holds(grid(2), [0.5d0, 0.5d0, 0.5d0, 1d0, 1d0, 1d0]), 'meshgrid')
    call make_zeros(b, [2, 3], 0d0, context)
    call stack([a, a], 1, b)
    call expect(holds(b, [0d0, 0d0, 0.5d0, 0.5d0, 1d0, 1d0]), 'stack')
    call concatenate([a, a], 1, flattened(b))
    call expect(holds(b, [0d0, 0.5d0, 1d0, 0d0, 0.5d0, 1d0]), 'concatenate')

    call make_eye(a, 2, 0d0, cols=3, offset=1, context=context)
    call expect(holds(a, [real(real64) :: 0, 0, 1, 0, 0, 1]), 'eye')
    call make_mgrid(a, [0d0, 5d0], [1d0, 6d0], [2, 2], context)
    call expect(holds(section_at(a, 1, 2), [5d0, 5d0, 6d0, 6d0]), 'mgrid')
    call make_full(a, [2], (1d0, 2d0), context)
    call expect(holds(reinterpreted(a, 0d0), [1d0, 2d0, 1d0, 2d0]), 'the same bytes')
    call expect(holds(real_part(a), [1d0, 1d0]), 'the real part')
    call expect(holds(imaginary_part(a), [2d0, 2d0]), 'the imaginary part')

    call make_array(a, [10000], 0d0, context)
    stream%seed = 5
    call fill_normal(stream, a, deviation=3)
    call evaluate('sqrt(mean(a**2))', [view(a, 'a')], spread_of)
    call expect(abs(spread_of - 3) < 0.1 .and. stream%position == 10000, 'normal numbers')
    call fill_uniform(stream, a, 2, 4)
    call reduce_array(KR_MEAN, a, view(spread_of))
    call expect(abs(spread_of - 3) < 0.05, 'uniform numbers')
    call destroy(a)
    call destroy(b)
  end subroutine

  subroutine subtract(operands)
    type(kr_array), intent(in) :: operands(:)

    call evaluate('a - b', [view(operands(1), 'a'), view(operands(2), 'b')], operands(3))
  end subroutine

  subroutine add_up(operands)
    type(kr_array), intent(in) :: operands(:)

    call reduce_array(KR_SUM, operands(1), operands(2))
  end subroutine

  subroutine ufuncs_come_from_names_expressions_and_procedures()
    real(real64), target :: x(3) = [5, 2, 1], y(3), m(3, 3), total
    type(kr_ufunc) :: f
    type(kr_gufunc) :: g

    call make_ufunc(f, 'a + 10 * b', ['a', 'b'])
    call ufunc_outer(f, view(x), view(x), view(m))
    call expect(abs(m(1, 2) - 25) <= 0, 'an outer table')
    call make_ufunc(f, [KR_F64, KR_F64, KR_F64], subtract)
    call call_ufunc(f, [view(x), view(x(3))], view(y))
    call expect(all(abs(y - [4, 1, 0]) <= 0), 'a procedure')
    call make_ufunc(f, 'subtract')
    call accumulate(f, view(x), view(y))
    call reduce_array(f, view(x), view(total))
    call expect(all(abs(y - [5, 3, 2]) <= 0) .and. abs(total - 2) <= 0, 'a built-in one')
    call make_gufunc(g, '(n)->()', [KR_F64, KR_F64], add_up)
    call call_gufunc(g, [view(m)], [view(y)])
    call expect(all(abs(y - sum(m, 2)) <= 0), 'a gufunc')
    call destroy(f)
    call destroy(g)
  end subroutine

  subroutine cuda_source_needs_a_gpu()
    real(real64), target :: x(2) = [1, 2]
    type(kr_array) :: there
    type(kr_kernel) :: kernel
    type(kr_gufunc) :: g

    call make_kernel(kernel, '__global__ void f(double *x) { x[threadIdx.x] *= 3; }', 'f', context, &
                     stat)
    call expect((stat == KR_OK) .eqv. is_on_gpu(), 'it compiles only there')
    if (stat /= KR_OK) return
    there = here(view(x))
    call launch(kernel, [1], [2], [there])
    call make_gufunc(g, '()->()', [KR_F64, KR_F64], '__device__ void g(kr_view<const double, 0> '// &
                     'a, kr_view<double, 0> b) { b() = a() + 1; }', 'g', context)
    call call_gufunc(g, [there], [there])
    call expect(holds(there, [4d0, 7d0]), 'the kernel and the gufunc')
    call destroy(kernel)
    call destroy(g)
    call release()
    call trim_context(context)
  end subroutine
end module

program linalg_test
  use linalg_tests
  implicit none

  call on_cpu('factors_multiply_back', &
    factors_multiply_back)
  call on_each_device('a_batch_is_factored_on_its_device', &
    a_batch_is_factored_on_its_device)
  call on_cpu('transforms_take_the_first_dimensions', &
    transforms_take_the_first_dimensions)
  call on_each_device('products_agree_with_the_intrinsics', &
    products_agree_with_the_intrinsics)
  call on_each_device('reductions_and_selections_go_in_array_element_order', &
    reductions_and_selections_go_in_array_element_order)
  call on_each_device('arrays_are_made_and_viewed', &
    arrays_are_made_and_viewed)
  call on_cpu('ufuncs_come_from_names_expressions_and_procedures', &
    ufuncs_come_from_names_expressions_and_procedures)
  call on_each_device('cuda_source_needs_a_gpu', &
    cuda_source_needs_a_gpu)
  call finish()
end program
