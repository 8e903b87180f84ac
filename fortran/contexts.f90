! Contexts: a device, with its threads or its stream.
module krait_contexts
  use krait_c_api
  use krait_errors
  use krait_messages
  use krait_numbers
  implicit none
  private
  public :: make_context, synchronize, stream_of, destroy, handle_of, install_context
  public :: trim_context, set_allocator, describe_device

  ! Its default value is the CPU with OpenMP's threads.
  type, public :: kr_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface destroy
    module procedure destroy_context
  end interface

contains

  type(c_ptr) function handle_of(context)
    type(kr_context), intent(in), optional :: context

    handle_of = c_null_ptr
    if (present(context)) handle_of = context%handle
  end function

  subroutine make_context(context, device, threads, stream, stat, errmsg)
    type(kr_context), intent(inout) :: context
    character(*), intent(in) :: device
    class(*), intent(in), optional :: threads
    type(c_ptr), intent(in), optional :: stream
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer :: status

    status = kr_context_create(trim(device)//c_null_char, made)
    call install_context('make_context', context, made, status, threads, stream, stat, errmsg)
  end subroutine

  ! Ends a call that makes a context. A failure leaves the old one as it was.
  subroutine install_context(caller, context, made, status, threads, stream, stat, errmsg)
    character(*), intent(in) :: caller
    type(kr_context), intent(inout) :: context
    type(c_ptr), intent(in) :: made
    integer, value :: status
    class(*), intent(in), optional :: threads
    type(c_ptr), intent(in), optional :: stream
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == KR_OK) then
      status = check_types('integer threads', threads)
      if (present(threads) .and. status == KR_OK) status = kr_context_set_threads(made, threads)
      if (present(stream) .and. status == KR_OK) status = kr_context_set_stream(made, stream)
      status = kr_context_agree(made, status)
      call kr_context_destroy(merge(context%handle, made, status == KR_OK))
    end if
    if (status == KR_OK) context%handle = made
    call conclude(caller, status, stat, errmsg)
  end subroutine

  subroutine synchronize(context, stat, errmsg)
    type(kr_context), intent(in) :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('synchronize', kr_context_synchronize(context%handle), stat, errmsg)
  end subroutine

  type(c_ptr) function stream_of(context)
    type(kr_context), intent(in) :: context

    stream_of = kr_context_stream(context%handle)
  end function

  subroutine trim_context(context)
    type(kr_context), intent(in) :: context

    call kr_context_trim(context%handle)
  end subroutine

  ! The functions are C's kr_allocate_fn and kr_release_fn.
  subroutine set_allocator(context, allocate, release, user, stat, errmsg)
    type(kr_context), intent(in) :: context
    type(c_funptr), intent(in) :: allocate, release
    type(c_ptr), intent(in) :: user
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('set_allocator', &
                  kr_context_set_allocator(context%handle, allocate, release, user), stat, errmsg)
  end subroutine

  subroutine describe_device(device, description, stat, errmsg)
    character(*), intent(in) :: device
    character(*), intent(out) :: description
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char) :: chars(len(description) + 1)
    character(:), allocatable :: text
    integer :: status

    chars = c_null_char
    status = kr_device_describe(trim(device)//c_null_char, size(chars), chars)
    call take_text(chars, text)
    description = text
    call conclude('describe_device', status, stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_context(context)
    type(kr_context), intent(inout) :: context

    call kr_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine
end module
