! Krait's preconditioners as operators, and the hints for them.
module krait_preconditioners
  use, intrinsic :: iso_fortran_env, only: int32
  use krait_algebra
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_operators
  use krait_options
  use krait_reports
  use krait_vectors
  implicit none
  private
  public :: make_preconditioner, refresh_preconditioner, describe_preconditioner, open_hints, &
            close_hints

  ! `c` points into the rest.
  type, public :: hints
    type(c_hints) :: c
    type(vectors) :: near_null
    type(kr_array) :: fields
    type(c_array) :: coordinates
  end type

contains

  integer function open_hints(out, of, near_null, fields, first_inverse, schur_inverse, &
                              coordinates) result(status)
    type(hints), intent(out), target :: out
    type(space), intent(in) :: of(2)
    type(kr_array), intent(in), optional :: near_null, coordinates
    class(*), intent(in), optional :: fields(:)
    type(kr_operator), intent(in), optional :: first_inverse, schur_inverse

    out%c%first_inverse = operator_handle(first_inverse)
    out%c%schur_inverse = operator_handle(schur_inverse)
    if (present(coordinates)) then
      out%coordinates = reversed(coordinates%c)
      out%c%coordinates = c_loc(out%coordinates)
    end if
    status = fields_for_c(fields, 2, out%fields)
    if (present(fields)) out%c%fields = c_loc(out%fields%c)
    if (status /= KR_OK .or. .not. present(near_null)) return
    status = open_vectors(near_null, 'near_null', of(1), .true., out%near_null)
    out%c%near_null = c_loc(out%near_null%c)
  end function

  subroutine close_hints(opened)
    type(hints), intent(inout) :: opened

    call destroy(opened%near_null%copy)
    call destroy(opened%fields)
  end subroutine

  recursive subroutine make_preconditioner(m, a, options, near_null, fields, first_inverse, &
                                           schur_inverse, stat, errmsg, coordinates)
    type(kr_operator), intent(inout) :: m
    type(kr_operator), intent(in) :: a
    character(*), intent(in) :: options
    type(kr_array), intent(in), optional :: near_null, coordinates
    class(*), intent(in), optional :: fields(:)
    type(kr_operator), intent(in), optional :: first_inverse, schur_inverse
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(hints), target :: given
    type(kr_operator) :: made
    integer :: status

    status = open_hints(given, spaces_of(a), near_null, fields, first_inverse, schur_inverse, &
                        coordinates)
    status = kr_context_agree(context_of(a), status)
    if (status == KR_OK) then
      call write_options(text, options=options)
      status = kr_operator_preconditioner(a%handle, text, given%c, made%handle)
    end if
    call close_hints(given)
    call install('make_preconditioner', m, made, status, stat, errmsg)
  end subroutine

  recursive subroutine refresh_preconditioner(m, stat, errmsg)
    type(kr_operator), intent(in) :: m
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('refresh_preconditioner', kr_preconditioner_refresh(m%handle), stat, errmsg)
  end subroutine

  subroutine describe_preconditioner(m, info, perturbed_rows, stat, errmsg)
    type(kr_operator), intent(in) :: m
    type(kr_preconditioner_info), intent(out) :: info
    integer, allocatable, intent(out), optional :: perturbed_rows(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_preconditioner_info) :: described
    type(c_array) :: array
    integer(int32), pointer :: rows(:)
    integer :: status

    status = kr_preconditioner_describe(m%handle, described)
    if (status == KR_OK) status = kr_preconditioner_perturbed_rows(m%handle, array)
    if (status == KR_OK) call translate(described, info)
    if (status == KR_OK .and. present(perturbed_rows)) then
      allocate (perturbed_rows(info%perturbed))
      if (info%perturbed > 0) then
        call c_f_pointer(array%data, rows, [info%perturbed])
        perturbed_rows(:) = rows + 1
      end if
    end if
    call conclude('describe_preconditioner', status, stat, errmsg)
  end subroutine
end module
