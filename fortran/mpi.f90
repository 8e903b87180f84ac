! Contexts, matrices and files over the ranks of a communicator. It needs none of MPI's modules.
module krait_ranks
  use krait_core
  use krait_mpi_c_api
  implicit none
  private
  public :: make_mpi_context, make_rows, move_rows, destroy
  public :: read_mpi_operator, read_mpi_array, write_mpi_array

  ! How a matrix's rows were moved among the ranks. By default they were not.
  type, public :: kr_partition
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface destroy
    module procedure destroy_partition
  end interface

contains

  ! With mpi_f08, the communicator is comm%MPI_VAL.
  subroutine make_mpi_context(context, comm, device, threads, stream, stat, errmsg)
    type(kr_context), intent(inout) :: context
    class(*), intent(in) :: comm
    character(*), intent(in), optional :: device
    class(*), intent(in), optional :: threads
    type(c_ptr), intent(in), optional :: stream
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer :: status

    if (.not. is_integer(comm)) then
      status = refusal('comm must be an integer; with mpi_f08, pass comm%MPI_VAL')
    else if (present(device)) then
      status = kr_mpi_context_create_fortran(comm, trim(device)//c_null_char, made)
    else
      status = kr_mpi_context_create_fortran(comm, 'cpu'//c_null_char, made)
    end if
    call install_context('make_mpi_context', context, made, status, threads, stream, stat, errmsg)
  end subroutine

  subroutine make_rows(op, context, format, rows, cols, arrays, own_cols, partition, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_context), intent(in) :: context
    integer, intent(in) :: format
    class(*), intent(in) :: rows, cols
    type(kr_array), intent(in) :: arrays(3)
    class(*), intent(in), optional :: own_cols
    type(kr_partition), intent(inout), optional :: partition
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sparse) :: matrix
    type(kr_operator) :: made
    type(kr_partition) :: moves
    integer :: status

    matrix = sparse_of(format, [whole(rows), whole(cols)], arrays)
    status = check_types('integer rows, integer cols, integer own_cols', rows, cols, own_cols)
    if (present(own_cols) .and. present(partition)) status = refusal('give own_cols or partition')
    status = kr_context_agree(context%handle, status)
    if (status == KR_OK .and. present(partition)) then
      status = kr_mpi_operator_partitioned(context%handle, matrix, 0, made%handle, moves%handle)
      if (status == KR_OK) call destroy(partition)
      if (status == KR_OK) partition = moves
    else if (status == KR_OK) then
      status = kr_mpi_operator_sparse(context%handle, matrix, integer_or(rows, own_cols), made%handle)
    end if
    call name_indices(format, status)
    call install(merge('make_mpi_csr', 'make_mpi_coo', format == KR_CSR), op, made, status, stat, &
                 errmsg)
  end subroutine

  ! From the order that was given to the operator's, or back. The first dimension counts the rows.
  subroutine move_rows(partition, from, to, back, stat, errmsg)
    type(kr_partition), intent(in) :: partition
    type(kr_array), intent(in) :: from, to
    class(*), intent(in), optional :: back
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_types('logical back', back)
    if (status == KR_OK .and. c_associated(partition%handle)) then
      status = kr_mpi_partition_move(partition%handle, merge(1, 0, is_set(back)), from%c, to%c)
    else if (status == KR_OK) then
      call download(from, to, status)
    end if
    call conclude('move_rows', status, stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_partition(partition)
    type(kr_partition), intent(inout) :: partition

    call kr_mpi_partition_destroy(partition%handle)
    partition%handle = c_null_ptr
  end subroutine

  integer function read_share(path, options, context, rows, file, info) result(status)
    character(*), intent(in) :: path
    character(*), intent(in), optional :: options
    type(kr_context), intent(in) :: context
    class(*), intent(in), optional :: rows
    type(c_ptr), intent(out) :: file
    type(c_file_info), intent(out) :: info
    character(:), allocatable :: text

    text = ''
    if (present(options)) text = trim(options)
    status = kr_mpi_file_read(context%handle, trim(path)//c_null_char, text//c_null_char, &
                              integer_or(KR_MPI_BALANCE, rows), file)
    if (status == KR_OK) status = kr_file_describe(file, info)
  end function

  ! Of a square matrix. By default the ranks get as many rows as balance the nonzeros.
  subroutine read_mpi_operator(op, path, context, rows, options, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    character(*), intent(in) :: path
    type(kr_context), intent(in) :: context
    class(*), intent(in), optional :: rows
    character(*), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_operator) :: made
    type(c_file_info) :: info
    type(c_sparse) :: matrix
    type(c_ptr) :: file
    integer :: status

    status = read_share(path, options, context, rows, file, info)
    if (status == KR_OK) status = kr_file_sparse(file, matrix)
    if (status == KR_OK .and. info%total_rows /= info%cols) then
      status = refusal(trim(path)//': the matrix is not square')
    end if
    status = kr_context_agree(context%handle, status)
    if (status == KR_OK) status = kr_mpi_operator_sparse(context%handle, matrix, info%rows, made%handle)
    call kr_file_destroy(file)
    call install('read_mpi_operator', op, made, status, stat, errmsg)
  end subroutine

  subroutine read_mpi_array(array, path, context, rows, options, stat, errmsg)
    type(kr_array), intent(inout) :: array
    character(*), intent(in) :: path
    type(kr_context), intent(in) :: context
    class(*), intent(in) :: rows
    character(*), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_file_info) :: info
    type(c_ptr) :: file
    integer :: status

    status = read_share(path, options, context, rows, file, info)
    if (status == KR_OK) status = copy_contents(file, context, array)
    call kr_file_destroy(file)
    call conclude('read_mpi_array', kr_context_agree(context%handle, status), stat, errmsg)
  end subroutine

  subroutine write_mpi_array(array, path, context, stat, errmsg)
    type(kr_array), intent(in) :: array
    character(*), intent(in) :: path
    type(kr_context), intent(in) :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('write_mpi_array', &
                  kr_mpi_array_write(context%handle, array%c, trim(path)//c_null_char), stat, errmsg)
  end subroutine
end module
