! Operators from the user's own code.
module krait_actions
  use krait_arrays
  use krait_c_api
  use krait_contexts
  use krait_errors
  use krait_messages
  use krait_numbers
  use krait_operators
  implicit none
  private
  public :: make_callback, connect

  character(*), parameter, public :: lacks_adjoint = &
    'has_adjoint was given, but the type does not override apply_adjoint'

  ! The base of kr_array_action and of the action type for each kind of native vector.
  type, abstract, public :: kr_action
    character(:), allocatable, private :: failure
  contains
    procedure(acting), deferred :: act_on
    procedure :: fail
  end type

  ! Its vectors are kr_arrays, and so may lie on a GPU.
  type, abstract, extends(kr_action), public :: kr_array_action
  contains
    procedure(applying), deferred :: apply
    procedure :: apply_adjoint
    procedure :: act_on
  end type

  ! The callback's `user` pointer, since C cannot hold a polymorphic pointer.
  type :: link
    class(kr_action), pointer :: action => null()
    logical :: owns_action = .false.
  end type

  abstract interface
    subroutine acting(self, x, y, is_adjoint)
      import
      class(kr_action), intent(inout) :: self
      type(c_array), intent(in) :: x, y
      logical, intent(in) :: is_adjoint
    end subroutine

    subroutine applying(self, x, y)
      import
      class(kr_array_action), intent(inout) :: self
      type(kr_array), intent(in) :: x, y
    end subroutine
  end interface

  interface make_callback
    module procedure from_array_action
  end interface

contains

  ! Ends the call in progress with this message, once the action has returned.
  subroutine fail(self, message)
    class(kr_action), intent(inout) :: self
    character(*), intent(in) :: message

    self%failure = trim(message)
  end subroutine

  subroutine apply_adjoint(self, x, y)
    class(kr_array_action), intent(inout) :: self
    type(kr_array), intent(in) :: x, y

    call self%fail(lacks_adjoint)
  end subroutine

  recursive subroutine act_on(self, x, y, is_adjoint)
    class(kr_array_action), intent(inout) :: self
    type(c_array), intent(in) :: x, y
    logical, intent(in) :: is_adjoint

    if (is_adjoint) then
      call self%apply_adjoint(kr_array(x), kr_array(y))
    else
      call self%apply(kr_array(x), kr_array(y))
    end if
  end subroutine

  recursive integer function run(user, x, y, is_adjoint) result(status)
    type(c_ptr), intent(in) :: user
    type(c_array), intent(in) :: x, y
    logical, intent(in) :: is_adjoint
    type(link), pointer :: to

    call c_f_pointer(user, to)
    call to%action%act_on(x, y, is_adjoint)
    status = KR_OK
    if (allocated(to%action%failure)) then
      status = kr_set_error(KR_CALLBACK_ERROR, to%action%failure//c_null_char)
      deallocate (to%action%failure)
    end if
  end function

  recursive integer(c_int) function run_forward(user, x, y) bind(c, name='') result(status)
    type(c_ptr), value :: user
    type(c_array), intent(in) :: x, y

    status = narrow(run(user, x, y, .false.))
  end function

  recursive integer(c_int) function run_adjoint(user, x, y) bind(c, name='') result(status)
    type(c_ptr), value :: user
    type(c_array), intent(in) :: x, y

    status = narrow(run(user, x, y, .true.))
  end function

  subroutine release(user) bind(c, name='')
    type(c_ptr), value :: user
    type(link), pointer :: to

    call c_f_pointer(user, to)
    if (to%owns_action) deallocate (to%action)
    deallocate (to)
  end subroutine

  ! With `owns_action`, the operator deallocates the action, even if it cannot be made.
  subroutine connect(op, action, mold, rows, cols, symmetry, has_adjoint, takes_blocks, context, &
                     is_native, owns_action, stat, errmsg)
    type(kr_operator), intent(inout) :: op
    class(kr_action), intent(inout), target :: action
    class(*), intent(in) :: mold, rows
    class(*), intent(in), optional :: cols
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: has_adjoint, takes_blocks
    type(kr_context), intent(in), optional :: context
    logical, intent(in) :: is_native, owns_action
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(run_forward), pointer :: forward, adjoint
    character(:), allocatable :: device
    type(link), pointer :: to
    type(kr_operator) :: made
    integer :: status

    allocate (to)
    to%action => action
    to%owns_action = owns_action
    forward => run_forward
    adjoint => run_adjoint
    status = check_types('integer rows, mold mold, integer cols, integer symmetry, '// &
                         'logical has_adjoint, logical takes_blocks', rows, mold, cols, symmetry, &
                         has_adjoint, takes_blocks)
    call take_string(kr_context_device(handle_of(context)), device)
    if (is_native .and. device /= 'cpu') then
      status = refusal('native arrays are on the CPU; for '//device//', extend kr_array_action')
    end if
    status = kr_context_agree(handle_of(context), status)
    if (status == KR_OK) then
      status = kr_operator_callback(handle_of(context), dtype_of(mold), rows, &
                                    integer_or(rows, cols), integer_or(KR_GENERAL, symmetry), &
                                    c_funloc(forward), c_loc(to), made%handle)
    end if
    if (status == KR_OK) status = kr_operator_set_destructor(made%handle, c_funloc(release))
    if (status /= KR_OK) call release(c_loc(to))
    if (status == KR_OK .and. is_set(has_adjoint)) then
      status = kr_operator_set_adjoint(made%handle, c_funloc(adjoint))
    end if
    if (status == KR_OK .and. is_set(takes_blocks)) then
      status = kr_operator_set_traits(made%handle, KR_TAKES_BLOCKS)
    end if
    call install('make_callback', op, made, status, stat, errmsg)
  end subroutine

  subroutine from_array_action(op, action, rows, mold, cols, symmetry, has_adjoint, context, stat, &
                               errmsg, takes_blocks)
    type(kr_operator), intent(inout) :: op
    class(kr_array_action), intent(inout), target :: action
    class(*), intent(in) :: rows, mold
    class(*), intent(in), optional :: cols
    class(*), intent(in), optional :: symmetry
    class(*), intent(in), optional :: has_adjoint, takes_blocks
    type(kr_context), intent(in), optional :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call connect(op, action, mold, rows, cols, symmetry, has_adjoint, takes_blocks, context, &
                 is_native=.false., owns_action=.false., stat=stat, errmsg=errmsg)
  end subroutine
end module
