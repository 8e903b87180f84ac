! What all operators share.
module krait_operators
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_products
  use krait_vectors
  implicit none
  private
  public :: apply, set_values, set_claims, check_operator, destroy, install, operator_handle
  public :: context_of, spaces_of, set_grid

  type, public :: kr_operator
    type(c_ptr) :: handle = c_null_ptr
    integer(int64) :: rows = 0, cols = 0
    type(space), private :: grid = space()
    type(c_ptr), private :: context = c_null_ptr
  end type

  ! A zero block, or no preconditioner.
  type(kr_operator), parameter, public :: KR_NO_OPERATOR = kr_operator()

  interface apply
    module procedure apply_to_arrays
  end interface
  interface set_values
    module procedure set_values_from_array
  end interface
  interface destroy
    module procedure destroy_operator
  end interface

contains

  ! Ends a call that makes an operator. A failure leaves the old one as it was.
  subroutine install(op, made, status, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(inout) :: made
    integer, intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_operator_info) :: info

    if (status == KR_OK) then
      if (kr_operator_describe(made%handle, info) == KR_OK) then
        made%rows = info%rows
        made%cols = info%cols
        made%context = info%context
      end if
      call destroy(op)
      op = made
    else
      call destroy(made)
    end if
    call conclude(status, stat, errmsg)
  end subroutine

  type(c_ptr) function operator_handle(op)
    type(kr_operator), intent(in), optional :: op

    operator_handle = c_null_ptr
    if (present(op)) operator_handle = op%handle
  end function

  type(c_ptr) function context_of(op)
    type(kr_operator), intent(in) :: op

    context_of = op%context
  end function

  subroutine set_grid(op, grid)
    type(kr_operator), intent(inout) :: op
    integer, intent(in) :: grid(:)

    op%grid%axes = size(grid)
    op%grid%grid(:size(grid)) = int(grid, int64)
  end subroutine

  ! The spaces of x and of y in y = A x.
  pure function spaces_of(op) result(spaces)
    type(kr_operator), intent(in) :: op
    type(space) :: spaces(2)

    spaces = op%grid
    spaces%length = [op%cols, op%rows]
  end function

  recursive subroutine apply_to_arrays(op, x, y, trans, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: x, y
    character, intent(in), optional :: trans
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(kr_operator_apply), pointer :: act
    type(vectors) :: from, to
    type(space) :: spaces(2)
    integer :: status

    act => kr_operator_apply
    if (transposition(trans) == KR_TRANSPOSE) act => kr_operator_apply_transpose
    if (transposition(trans) == KR_ADJOINT) act => kr_operator_apply_adjoint
    spaces = spaces_of(op)
    if (transposition(trans) /= KR_NO_TRANSPOSE) spaces = spaces([2, 1])

    status = KR_OK
    if (transposition(trans) < 0) status = refusal("apply: trans must be 'N', 'T' or 'C'")
    if (.not. c_associated(op%handle)) status = refusal('apply: the operator has not been made')
    if (status == KR_OK) status = open_vectors(x, 'apply: x', spaces(1), .true., from)
    if (status == KR_OK) status = open_vectors(y, 'apply: y', spaces(2), .true., to)
    if (status == KR_OK) then
      status = act(op%handle, from%c, to%c)
    else ! the other ranks of an MPI context learn of it in their call
      status = kr_context_agree(op%context, status)
    end if
    call close_vectors(from, status)
    call close_vectors(to, status, y)
    call conclude(status, stat, errmsg)
  end subroutine

  ! C has a stencil's axes in reverse.
  subroutine set_values_from_array(op, values, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: values
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(kr_operator_set_values(op%handle, &
                                         merge(reversed(values%c), values%c, op%grid%axes > 0)), &
                  stat, errmsg)
  end subroutine

  ! Changes only the properties that are present.
  subroutine set_claims(op, symmetry, positive_definite, varying, stat, errmsg)
    type(kr_operator), intent(in) :: op
    integer, intent(in), optional :: symmetry
    logical, intent(in), optional :: positive_definite, varying
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_operator_info) :: info
    integer :: status

    status = kr_operator_describe(op%handle, info)
    call set_trait(KR_POSITIVE_DEFINITE, positive_definite)
    call set_trait(KR_VARYING, varying)
    if (status == KR_OK .and. present(symmetry)) &
      status = kr_operator_set_symmetry(op%handle, symmetry)
    if (status == KR_OK) status = kr_operator_set_traits(op%handle, info%traits)
    call conclude(status, stat, errmsg)
  contains
    subroutine set_trait(trait, holds)
      integer, intent(in) :: trait
      logical, intent(in), optional :: holds

      if (present(holds)) info%traits = ior(iand(info%traits, not(trait)), merge(trait, 0, holds))
    end subroutine
  end subroutine

  recursive subroutine check_operator(op, stat, errmsg)
    type(kr_operator), intent(in) :: op
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(kr_operator_check(op%handle, c_null_ptr), stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_operator(op)
    type(kr_operator), intent(inout) :: op

    call kr_operator_destroy(op%handle)
    op = KR_NO_OPERATOR
  end subroutine
end module
