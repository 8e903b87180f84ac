! What all operators share.
module krait_operators
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_numbers
  use krait_products
  use krait_vectors
  implicit none
  private
  public :: apply, set_values, set_claims, check_operator, destroy, install, operator_handle
  public :: context_of, spaces_of, set_grid, estimate_spectrum

  type, public :: kr_operator
    type(c_ptr) :: handle = c_null_ptr
    integer(int64) :: rows = 0, cols = 0
    type(space), private :: grid = space()
    type(c_ptr), private :: context = c_null_ptr
    integer :: core = 0 ! of its values, as for as_batch
  end type

  type, public :: kr_spectrum
    real(real64) :: lowest = 0, highest = 0
    logical :: lowest_has_settled = .false., highest_has_settled = .false.
    integer(int64) :: iterations = 0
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
  subroutine install(caller, op, made, status, stat, errmsg)
    character(*), intent(in) :: caller
    type(kr_operator), intent(inout) :: op
    type(kr_operator), intent(inout) :: made
    integer, intent(in) :: status
    class(*), intent(inout), optional :: stat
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
    call conclude(caller, status, stat, errmsg)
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
    integer(int64), intent(in) :: grid(:)

    if (size(grid) > size(op%grid%grid)) return
    op%grid%axes = size(grid)
    op%grid%grid(:size(grid)) = grid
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
    class(*), intent(inout), optional :: stat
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
    if (transposition(trans) < 0) status = refusal("trans must be 'N', 'T' or 'C'")
    if (.not. c_associated(op%handle)) status = refusal('the operator has not been made')
    if (status == KR_OK) status = open_vectors(x, 'x', spaces(1), .true., from)
    if (status == KR_OK) status = open_vectors(y, 'y', spaces(2), .true., to)
    if (status == KR_OK) then
      status = act(op%handle, from%c, to%c)
    else ! the other ranks of an MPI context learn of it in their call
      status = kr_context_agree(op%context, status)
    end if
    call close_vectors(from, status)
    call close_vectors(to, status, y)
    call conclude('apply', status, stat, errmsg)
  end subroutine

  subroutine set_values_from_array(op, values, stat, errmsg)
    type(kr_operator), intent(in) :: op
    type(kr_array), intent(in) :: values
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('set_values', in_fortran_order(op%core, &
                  kr_operator_set_values(op%handle, as_batch(values%c, op%core))), stat, errmsg)
  end subroutine

  ! Changes only the properties that are present.
  subroutine set_claims(op, symmetry, positive_definite, varying, stat, errmsg)
    type(kr_operator), intent(in) :: op
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: positive_definite, varying
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_operator_info) :: info
    integer :: traits, status

    status = check_types('integer symmetry, logical positive_definite, logical varying', &
                         symmetry, positive_definite, varying)
    if (status == KR_OK) status = kr_operator_describe(op%handle, info)
    traits = info%traits
    call set_trait(KR_POSITIVE_DEFINITE, positive_definite)
    call set_trait(KR_VARYING, varying)
    if (status == KR_OK .and. present(symmetry)) &
      status = kr_operator_set_symmetry(op%handle, symmetry)
    if (status == KR_OK) status = kr_operator_set_traits(op%handle, traits)
    call conclude('set_claims', status, stat, errmsg)
  contains
    subroutine set_trait(trait, holds)
      integer, intent(in) :: trait
      class(*), intent(in), optional :: holds

      if (present(holds)) traits = ior(iand(traits, not(trait)), merge(trait, 0, is_set(holds)))
    end subroutine
  end subroutine

  recursive subroutine check_operator(op, stat, errmsg)
    type(kr_operator), intent(in) :: op
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('check_operator', kr_operator_check(op%handle), stat, errmsg)
  end subroutine

  recursive subroutine estimate_spectrum(a, spectrum, max_iterations, stat, errmsg)
    type(kr_operator), intent(in) :: a
    type(kr_spectrum), intent(out) :: spectrum
    class(*), intent(in), optional :: max_iterations
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer, parameter :: usual_iterations = 1000
    type(c_spectrum) :: c
    integer :: status

    status = check_types('integer max_iterations', max_iterations)
    if (status == KR_OK) then
      status = kr_operator_estimate_spectrum(a%handle, integer_or(usual_iterations, max_iterations), c)
    end if
    spectrum = kr_spectrum(c%lowest, c%highest, c%lowest_has_settled /= 0, &
                           c%highest_has_settled /= 0, c%iterations)
    call conclude('estimate_spectrum', status, stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_operator(op)
    type(kr_operator), intent(inout) :: op

    call kr_operator_destroy(op%handle)
    op = KR_NO_OPERATOR
  end subroutine
end module
