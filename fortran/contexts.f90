! Contexts: a device, with its threads or its stream.
module krait_contexts
  use krait_c_api
  use krait_errors
  implicit none
  private
  public :: make_context, synchronize, stream_of, destroy, handle_of, install_context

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
    integer, intent(in), optional :: threads
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer :: status

    status = kr_context_create(trim(device)//c_null_char, made)
    call install_context(context, made, status, threads, stream, stat, errmsg)
  end subroutine

  ! Ends a call that makes a context. A failure leaves the old one as it was.
  subroutine install_context(context, made, status, threads, stream, stat, errmsg)
    type(kr_context), intent(inout) :: context
    type(c_ptr), intent(in) :: made
    integer, value :: status
    integer, intent(in), optional :: threads
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == KR_OK) then
      if (present(threads)) status = kr_context_set_threads(made, threads)
      if (present(stream) .and. status == KR_OK) status = kr_context_set_stream(made, stream)
      status = kr_context_agree(made, status)
      call kr_context_destroy(merge(context%handle, made, status == KR_OK))
    end if
    if (status == KR_OK) context%handle = made
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine synchronize(context, stat, errmsg)
    type(kr_context), intent(in) :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(kr_context_synchronize(context%handle), stat, errmsg)
  end subroutine

  type(c_ptr) function stream_of(context)
    type(kr_context), intent(in) :: context

    stream_of = kr_context_stream(context%handle)
  end function

  impure elemental subroutine destroy_context(context)
    type(kr_context), intent(inout) :: context

    call kr_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine
end module
