! Many small systems at once. The last subscript of each array counts the members.
module krait_batches
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_matrices
  use krait_numbers
  use krait_options
  use krait_reports
  implicit none
  private
  public :: solve_batch, solve_csr_batch

  interface solve_batch
    module procedure dense_batch_of_arrays
  end interface
  interface solve_csr_batch
    module procedure csr_batch_of_arrays
  end interface

contains

  integer function check_shapes(a, b, x) result(status)
    type(c_sparse), intent(in) :: a
    type(kr_array), intent(in) :: b, x

    status = KR_OK
    associate (extents => [a%rows, a%values%shape(1)])
      if (.not. (conforms(b, extents) .and. conforms(x, extents))) then
        status = refusal('b and x must have the shape '//trim(shape_text(extents))// &
                         ', with a column for each member')
      end if
    end associate
  end function

  ! The members are dense if `a` has no format.
  subroutine run(caller, a, b, x, status, &
                 rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
    character(*), intent(in) :: caller
    type(c_sparse), intent(in) :: a
    type(kr_array), intent(in) :: b, x
    integer, intent(inout) :: status
    class(*), intent(in), optional :: rtol, max_iterations
    character(*), intent(in), optional :: method, options
    class(*), intent(in), optional :: guess
    type(kr_member_report), allocatable, intent(out), optional :: members(:)
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_member_report), allocatable :: each(:)
    type(c_report) :: outcome
    character(:), allocatable :: text

    call write_options(text, rtol, max_iterations=max_iterations, method=method, guess=guess, &
                       options=options)
    if (status == KR_OK) status = check_types('number rtol, number max_iterations, logical guess', rtol, max_iterations, guess)
    allocate (each(a%values%shape(1)))
    if (status == KR_OK .and. a%format == 0) then
      status = kr_solve_batch(a%values, reversed(b%c), reversed(x%c), text, each, outcome)
    else if (status == KR_OK) then
      status = kr_solve_sparse_batch(a, reversed(b%c), reversed(x%c), text, each, outcome)
      call name_indices(KR_CSR, status)
    end if

    if (present(members)) allocate (members(size(each)))
    if (status <= KR_NOT_SOLVED) then
      if (present(members)) call translate(each, members)
      if (present(report)) call translate(outcome, c_null_ptr, report)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call conclude(caller, status, stat, errmsg)
  end subroutine

  subroutine dense_batch_of_arrays(a, b, x, &
      rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
    type(kr_array), intent(in) :: a, b, x
    class(*), intent(in), optional :: rtol, max_iterations
    character(*), intent(in), optional :: method, options
    class(*), intent(in), optional :: guess
    type(kr_member_report), allocatable, intent(out), optional :: members(:)
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrices
    integer :: status

    matrices = c_sparse(rows=a%c%shape(1), values=as_batch(a%c, 2))
    status = check_shapes(matrices, b, x)
    if (a%c%ndim /= 3 .or. a%c%shape(1) /= a%c%shape(2)) then
      status = refusal('a must have the shape (n, n, count)')
    end if
    call run('solve_batch', matrices, b, x, status, &
             rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
  end subroutine

  subroutine csr_batch_of_arrays(starts, indices, values, b, x, symmetry, one_triangle, &
      rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
    type(kr_array), intent(in) :: starts, indices, values, b, x
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: one_triangle
    class(*), intent(in), optional :: rtol, max_iterations
    character(*), intent(in), optional :: method, options
    class(*), intent(in), optional :: guess
    type(kr_member_report), allocatable, intent(out), optional :: members(:)
    type(kr_report), intent(out), optional :: report
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrices
    integer :: status

    matrices = sparse_of(KR_CSR, spread(element_count(starts) - 1, 1, 2), &
                         [starts, used_part(indices, starts), used_part(values, starts)], &
                         symmetry, one_triangle)
    matrices%values = reversed(matrices%values)
    status = check_types('integer symmetry, logical one_triangle', symmetry, one_triangle)
    if (status == KR_OK) status = check_shapes(matrices, b, x)
    if (values%c%ndim /= 2) then
      status = refusal('values must have the shape (entries, count)')
    end if
    call run('solve_csr_batch', matrices, b, x, status, &
             rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
  end subroutine
end module
