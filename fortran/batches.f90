! Many small systems at once. The last subscript of each array counts the members.
module krait_batches
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_matrices
  use krait_numbers
  use krait_options
  use krait_reports
  use krait_vectors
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

  integer function check_shapes(name, a, b, x) result(status)
    character(*), intent(in) :: name
    type(c_sparse), intent(in) :: a
    type(kr_array), intent(in) :: b, x

    status = KR_OK
    associate (extents => [a%rows, a%values%shape(1)])
      if (.not. (conforms(b, extents) .and. conforms(x, extents))) then
        status = refusal(name//': b and x must have the shape '//trim(shape_text(extents))// &
                         ', with a column for each member')
      end if
    end associate
  end function

  ! The members are dense if `a` has no format.
  subroutine run(a, b, x, status, &
                 rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
    type(c_sparse), intent(in) :: a
    type(kr_array), intent(in) :: b, x
    integer, intent(inout) :: status
    class(*), intent(in), optional :: rtol, max_iterations
    character(*), intent(in), optional :: method, options
    logical, intent(in), optional :: guess
    type(kr_member_report), allocatable, intent(out), optional :: members(:)
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_member_report), allocatable :: each(:)
    type(c_report) :: outcome
    character(:), allocatable :: text

    call write_options(text, rtol, max_iterations=max_iterations, method=method, guess=guess, &
                       options=options)
    if (status == KR_OK) status = check_scalars(rtol, max_iterations)
    allocate (each(a%values%shape(1)))
    if (status == KR_OK .and. a%format == 0) then
      status = kr_solve_batch(a%values, reversed(b%c), reversed(x%c), text, each, outcome)
    else if (status == KR_OK) then
      status = kr_solve_sparse_batch(a, reversed(b%c), reversed(x%c), text, each, outcome)
    end if

    if (present(members)) allocate (members(size(each)))
    if (status <= KR_NOT_SOLVED) then
      if (present(members)) call translate(each, members)
      if (present(report)) call translate(outcome, c_null_ptr, report)
    else if (present(report)) then
      call report_refusal(report)
    end if
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine dense_batch_of_arrays(a, b, x, &
      rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
    type(kr_array), intent(in) :: a, b, x
    class(*), intent(in), optional :: rtol, max_iterations
    character(*), intent(in), optional :: method, options
    logical, intent(in), optional :: guess
    type(kr_member_report), allocatable, intent(out), optional :: members(:)
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrices
    integer :: status

    matrices = c_sparse(rows=a%c%shape(1), values=a%c)
    matrices%values%shape(:3) = a%c%shape([3, 1, 2])
    matrices%values%strides(:3) = a%c%strides([3, 1, 2])
    status = check_shapes('solve_batch', matrices, b, x)
    if (a%c%ndim /= 3 .or. a%c%shape(1) /= a%c%shape(2)) then
      status = refusal('solve_batch: a must have the shape (n, n, count)')
    end if
    call run(matrices, b, x, status, &
             rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
  end subroutine

  subroutine csr_batch_of_arrays(starts, indices, values, b, x, symmetry, one_triangle, &
      rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
    type(kr_array), intent(in) :: starts, indices, values, b, x
    integer, intent(in), optional :: symmetry
    logical, intent(in), optional :: one_triangle
    class(*), intent(in), optional :: rtol, max_iterations
    character(*), intent(in), optional :: method, options
    logical, intent(in), optional :: guess
    type(kr_member_report), allocatable, intent(out), optional :: members(:)
    type(kr_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_array) :: used_indices, used_values
    type(c_sparse) :: matrices
    integer :: status

    used_indices = used_part(indices, starts)
    used_values = used_part(values, starts)
    matrices = c_sparse(KR_CSR, symmetry_or_general(symmetry), merge(1, 0, is_set(one_triangle)), &
                        index_base=1, rows=element_count(starts) - 1, &
                        cols=element_count(starts) - 1, row_index=starts%c, &
                        col_index=used_indices%c, values=reversed(used_values%c))
    status = check_shapes('solve_csr_batch', matrices, b, x)
    if (values%c%ndim /= 2) then
      status = refusal('solve_csr_batch: values must have the shape (entries, count)')
    end if
    call run(matrices, b, x, status, &
             rtol, max_iterations, method, guess, options, members, report, stat, errmsg)
  end subroutine
end module
