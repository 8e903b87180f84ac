! C's strings as Fortran's, and its messages in Fortran's terms.
!
! No function of this module or the others returns a string of deferred length, since gfortran keeps
! that length in a static variable, which threads would share.
module krait_messages
  use krait_c_api
  implicit none
  private
  public :: take_text, take_string, substitute, respell_message, reorder_shapes

  ! What C's messages advise, and its name here.
  character(*), parameter :: spellings(*) = [character(64) :: &
    'kr_operator_set_adjoint=adjoint or has_adjoint', 'kr_operator_set_grid=set_callback_grid', &
    'kr_operator_set_pattern=set_callback_pattern', 'kr_operator_set_operand=set_operand', &
    'kr_operator_set_symmetry=set_claims', 'kr_operator_preconditioner=make_preconditioner', &
    'kr_operator_sum=make_sum', 'kr_operator_product=make_product', &
    'kr_operator_reverse=make_reverse', 'kr_solver_solve_reverse=solve_reverse', &
    'kr_context_create=make_context', 'kr_array_convert=upload', 'kr_array_copy=upload', &
    'kr_array_new_axis=expanded', 'kr_matmul=matrix_product', 'kr_eval=evaluate', &
    'kr_lstsq=lstsq', 'kr_take=take', 'kr_extract=extract', ' (index_base is 1)=', &
    ' and index_base 1=', ' is null= has not been made']

contains

  subroutine take_text(chars, text)
    character(kind=c_char), intent(in) :: chars(*)
    character(:), allocatable, intent(out) :: text
    integer :: length

    length = 0
    do while (chars(length + 1) /= c_null_char)
      length = length + 1
    end do
    allocate (character(length) :: text)
    do length = 1, len(text)
      text(length:length) = chars(length)
    end do
  end subroutine

  subroutine take_string(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer, contiguous :: chars(:)

    call c_f_pointer(address, chars, [huge(0_c_int)])
    call take_text(chars, text)
  end subroutine

  ! `new` does not hold `old`.
  subroutine substitute(text, old, new)
    character(:), allocatable, intent(inout) :: text
    character(*), intent(in) :: old, new

    do while (index(text, old) > 0)
      text = text(:index(text, old) - 1)//new//text(index(text, old) + len(old):)
    end do
  end subroutine

  ! It also drops the names of C's calls from the front.
  subroutine respell_message(text)
    character(:), allocatable, intent(inout) :: text
    integer :: k, middle

    do while (index(text, 'kr_') == 1 .and. index(text, ': ') == scan(text, ' .') - 1)
      text = text(index(text, ': ') + 2:)
    end do
    do k = 1, size(spellings)
      middle = index(spellings(k), '=')
      call substitute(text, spellings(k) (:middle - 1), trim(spellings(k) (middle + 1:)))
    end do
  end subroutine

  ! Rewrites each list of numbers in parentheses, for arrays whose first `core` dimensions went last
  ! and whose others were reversed.
  subroutine reorder_shapes(text, core)
    character(*), intent(inout) :: text
    integer, intent(in) :: core
    character(:), allocatable :: rest, kept, turned
    integer :: first, last, taken, comma

    do first = 2, len(text)
      last = first + verify(text(first:), '0123456789, ') - 2
      if (text(first - 1:first - 1) /= '(' .or. last < first) cycle
      if (text(last + 1:last + 1) /= ')') cycle
      rest = ', '//text(first:last)
      kept = ''
      turned = ''
      do taken = 1, KR_MAX_NDIM
        comma = index(rest, ',', back=.true.)
        if (comma == 0) exit
        if (taken <= core) kept = rest(comma:)//kept
        if (taken > core) turned = turned//rest(comma:)
        rest = rest(:comma - 1)
      end do
      kept = kept//turned
      text(first:last) = kept(3:)
    end do
  end subroutine
end module
