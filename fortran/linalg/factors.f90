! Factorisations of dense matrices. A matrix has the first two dimensions, and a batch the rest.
module krait_factors
  use krait_core
  implicit none
  private
  public :: lu_solve, cholesky, qr, eigh, svd, lstsq, pinv, failed_member

  interface lu_solve
    module procedure lu_solve_arrays
  end interface
  interface cholesky
    module procedure cholesky_arrays
  end interface
  interface qr
    module procedure qr_arrays
  end interface
  interface eigh
    module procedure eigh_arrays
  end interface
  interface svd
    module procedure svd_arrays
  end interface
  interface lstsq
    module procedure lstsq_arrays
  end interface
  interface pinv
    module procedure pinv_arrays
  end interface

contains

  ! In array element order over the batch.
  integer(int64) function failed_member()
    failed_member = kr_failed_member() + 1
  end function

  ! `out` is allocated if the array is present.
  subroutine if_present(array, core, out)
    type(kr_array), intent(in), optional :: array
    integer, intent(in) :: core
    type(c_array), allocatable, intent(out) :: out

    if (present(array)) out = as_batch(array%c, core)
  end subroutine

  ! Whether a factor's dimension is longer than an economy factorisation's.
  logical function is_complete(a, factor, dim)
    type(kr_array), intent(in) :: a
    type(kr_array), intent(in), optional :: factor
    integer, intent(in) :: dim

    is_complete = .false.
    if (present(factor)) is_complete = factor%c%shape(dim) > minval(a%c%shape(:2))
  end function

  ! For a vector b, x has one dimension and then the batch's.
  type(c_array) function solutions(x, b)
    type(kr_array), intent(in) :: x, b

    solutions = as_batch(x%c, merge(1, 2, b%c%ndim == 1))
  end function

  subroutine lu_solve_arrays(a, b, x, stat, errmsg)
    type(kr_array), intent(in) :: a, b, x
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_lu_solve(as_batch(a%c, 2), as_batch(b%c, 2), solutions(x, b))
    call conclude('lu_solve', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine cholesky_arrays(a, l, stat, errmsg)
    type(kr_array), intent(in) :: a, l
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = kr_cholesky(as_batch(a%c, 2), as_batch(l%c, 2))
    call conclude('cholesky', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine qr_arrays(a, q, r, stat, errmsg)
    type(kr_array), intent(in) :: a, r
    type(kr_array), intent(in), optional :: q
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array), allocatable :: c_q
    integer :: status

    call if_present(q, 2, c_q)
    status = kr_qr(as_batch(a%c, 2), merge(KR_COMPLETE, KR_ECONOMY, is_complete(a, r, 1)), c_q, &
                   as_batch(r%c, 2))
    call conclude('qr', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine eigh_arrays(a, w, v, stat, errmsg)
    type(kr_array), intent(in) :: a, w
    type(kr_array), intent(in), optional :: v
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array), allocatable :: c_v
    integer :: status

    call if_present(v, 2, c_v)
    status = kr_eigh(as_batch(a%c, 2), as_batch(w%c, 1), c_v)
    call conclude('eigh', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine svd_arrays(a, s, u, vh, stat, errmsg)
    type(kr_array), intent(in) :: a, s
    type(kr_array), intent(in), optional :: u, vh
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array), allocatable :: c_u, c_vh
    integer :: status

    call if_present(u, 2, c_u)
    call if_present(vh, 2, c_vh)
    status = kr_svd(as_batch(a%c, 2), &
                    merge(KR_COMPLETE, KR_ECONOMY, any([is_complete(a, u, 2), is_complete(a, vh, 1)])), &
                    c_u, as_batch(s%c, 1), c_vh)
    call conclude('svd', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine lstsq_arrays(a, b, x, rcond, rank, stat, errmsg)
    type(kr_array), intent(in) :: a, b, x
    class(*), intent(in), optional :: rcond
    type(kr_array), intent(in), optional :: rank
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array), allocatable :: c_rank
    integer :: status

    call if_present(rank, 0, c_rank)
    status = check_types('number rcond', rcond)
    if (status == KR_OK) then
      status = kr_lstsq(as_batch(a%c, 2), as_batch(b%c, 2), real_or(-1, rcond), solutions(x, b), &
                        c_rank)
    end if
    call conclude('lstsq', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine pinv_arrays(a, out, rcond, stat, errmsg)
    type(kr_array), intent(in) :: a, out
    class(*), intent(in), optional :: rcond
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_types('number rcond', rcond)
    if (status == KR_OK) status = kr_pinv(as_batch(a%c, 2), real_or(-1, rcond), as_batch(out%c, 2))
    call conclude('pinv', in_fortran_order(2, status), stat, errmsg)
  end subroutine
end module
