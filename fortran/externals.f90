! Callbacks in the style of Fortran 77.
!
! A subroutine with x(:) is passed the address of a descriptor, and one with x(n) or x(*) that of the
! elements. gfortran lets an `external` of the second kind stand where the first is declared, and
! nothing tells them apart before they run. So the first call gets copies of the descriptors, each
! at the start of a buffer as long as its vector. The first kind follows them, and has then done its
! work. The second overwrites y's buffer, harmlessly, and is passed the elements from then on.
module krait_externals
  use, intrinsic :: iso_fortran_env, only: int64
  use krait_c_api
  implicit none
  private
  public :: prober

  integer, parameter, public :: NOT_KNOWN = 0, AS_DECLARED = 1, BY_ADDRESS = 2

  ! More than any compiler's descriptor of one dimension has.
  integer, parameter :: descriptor_words = 16

  abstract interface
    subroutine taking_addresses(x, y) bind(c)
      import
      type(c_ptr), value :: x, y
    end subroutine
  end interface

  ! `transfer` makes these from the types that hold the same pointer with another interface.
  type, public :: plain_address
    procedure(taking_addresses), pointer, nopass :: run => null()
  end type
  type, public :: prober_address
    procedure(probe), pointer, nopass :: run => null()
  end type

  type, public :: trial
    type(plain_address) :: callee
    type(c_array) :: x, y
    integer :: passing = NOT_KNOWN
    logical :: is_done = .false.
  end type

contains

  integer(int64) function bytes_of(vector)
    type(c_array), intent(in) :: vector

    bytes_of = vector%shape(1)*kr_dtype_bytes(vector%dtype)
  end function

  type(prober_address) function prober()
    prober%run => probe
  end function

  ! It is called as if it had x(:) and y(:), and so sees their descriptors.
  recursive subroutine probe(x, y, t)
    integer(int64), intent(in), target :: x(*), y(*)
    type(trial), intent(inout) :: t
    integer(int64), allocatable, target :: x_buffer(:), y_buffer(:)
    integer(int64) :: before(descriptor_words)

    t%passing = AS_DECLARED
    if (c_associated(c_loc(y), t%y%data)) return ! this compiler passes the elements to both kinds

    allocate (x_buffer(descriptor_words + bytes_of(t%x)/8), source=0_int64)
    allocate (y_buffer(descriptor_words + bytes_of(t%y)/8), source=0_int64)
    before = y(:descriptor_words)
    x_buffer(:descriptor_words) = x(:descriptor_words)
    y_buffer(:descriptor_words) = before
    call t%callee%run(c_loc(x_buffer), c_loc(y_buffer))
    t%is_done = all(y_buffer(:descriptor_words) == before)
    if (.not. t%is_done) t%passing = BY_ADDRESS
  end subroutine
end module
