! Runs tests, and reports them in TAP.
module checks
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64, output_unit
  use krait
  implicit none

  type(kr_context) :: context ! that of the test which is running
  integer :: stat
  character(400) :: errmsg = ''
  logical :: is_quiet = .false. ! about tests that pass
  logical, private :: has_failed, any_has_failed = .false.

  abstract interface
    subroutine testing()
    end subroutine
  end interface

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) print '(2a)', '# not so: ', what
    has_failed = has_failed .or. .not. holds
  end subroutine

  ! After a call that was given this module's stat and errmsg.
  subroutine expect_error(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words

    call expect(stat == status .and. index(errmsg, words) > 0, '"'//words//'" in '//trim(errmsg))
    errmsg = ''
  end subroutine

  subroutine on_cpu(name, test)
    character(*), intent(in) :: name
    procedure(testing) :: test

    has_failed = .false.
    call test()
    if (has_failed) write (output_unit, '(a)', advance='no') 'not '
    if (has_failed .or. .not. is_quiet) print '(2a)', 'ok - ', name
    any_has_failed = any_has_failed .or. has_failed
  end subroutine

  subroutine on_each_device(name, test)
    character(*), intent(in) :: name
    procedure(testing) :: test
    integer :: length

    call on_cpu(name//'_on_cpu', test)
    call get_environment_variable('KRAIT_TEST_NEEDS_GPU', length=length)
    call make_context(context, 'cuda', stat=stat, errmsg=errmsg)
    if (stat == KR_OK) then
      call on_cpu(name//'_on_cuda', test)
    else if (length > 0) then
      error stop 'there is no GPU'
    else
      print '(4a)', 'ok - ', name, '_on_cuda # SKIP ', trim(errmsg)
    end if
    call destroy(context)
  end subroutine

  logical function is_on_gpu()
    use, intrinsic :: iso_c_binding, only: c_associated

    is_on_gpu = c_associated(stream_of(context))
  end function

  subroutine finish()
    if (any_has_failed) error stop 1
  end subroutine

  ! Numbers with no pattern, from -1 to 1.
  function numbers(count, seed)
    integer, intent(in) :: count, seed
    real(real64) :: numbers(count)
    integer :: k

    numbers = [(sin(real(k + 1000*seed, real64)**2), k=1, count)]
  end function

  function complex_matrix(rows, cols, seed)
    integer, intent(in) :: rows, cols, seed
    complex(real64) :: complex_matrix(rows, cols)

    complex_matrix = reshape(cmplx(numbers(rows*cols, seed), numbers(rows*cols, seed + 50), &
                                   real64), [rows, cols])
  end function

  function scratch_file(name)
    character(*), intent(in) :: name
    character(1000) :: scratch_file

    call get_environment_variable('TEST_TMPDIR', scratch_file)
    if (scratch_file == '') scratch_file = '.'
    scratch_file = trim(scratch_file)//'/'//name
  end function
end module
