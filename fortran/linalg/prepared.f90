! Products that are planned once, and run many times. Each refers to its arrays.
module krait_prepared
  use krait_contractions
  use krait_core
  implicit none
  private
  public :: prepare_gemm, prepare_geam, prepare_matmul_chain, prepare_einsum
  public :: run_prepared, bind_prepared, destroy

  ! The public components are those of C's kr_prepared_info.
  type, public :: kr_prepared
    type(c_ptr) :: handle = c_null_ptr
    integer :: contractions = 0, gemms = 0, copies = 0
    real(real64) :: multiply_adds = 0
    integer(int64) :: workspace_bytes = 0
    integer, private :: core = 2, result_core = 2 ! as for as_batch
  end type

  interface prepare_gemm
    module procedure gemm_of_arrays, gemm_of_selected
  end interface
  interface destroy
    module procedure destroy_prepared
  end interface

contains

  ! A failure leaves the old product as it was.
  subroutine keep(caller, prepared, made, status, stat, errmsg)
    character(*), intent(in) :: caller
    type(kr_prepared), intent(inout) :: prepared
    type(kr_prepared), intent(in) :: made
    integer, value :: status
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_prepared_info) :: info

    if (status == KR_OK) status = kr_prepared_describe(made%handle, info)
    if (status == KR_OK) then
      call destroy(prepared)
      prepared = kr_prepared(made%handle, info%contractions, info%gemms, info%copies, &
                             info%multiply_adds, info%workspace_bytes, made%core, made%result_core)
    end if
    call conclude(caller, in_fortran_order(made%core, status), stat, errmsg)
  end subroutine

  subroutine gemm_of_arrays(prepared, a, b, c, transa, transb, alpha, beta, sum_batch, stat, errmsg)
    type(kr_prepared), intent(inout) :: prepared
    type(kr_array), intent(in) :: a, b, c
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta, sum_batch
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(kr_gemm_prepare), pointer :: prepare
    type(kr_prepared) :: made
    integer :: status

    prepare => kr_gemm_prepare
    if (is_set(sum_batch)) prepare => kr_gemm_sum_prepare
    made%result_core = count([a%c%ndim, b%c%ndim] > 1)
    status = check_terms(transa, transb, alpha, beta, sum_batch)
    if (status == KR_OK) then
      status = prepare(number_or(1, alpha), transposition(transa), as_batch(a%c, 2), &
                       transposition(transb), as_batch(b%c, 2), number_or(0, beta), &
                       as_batch(c%c, made%result_core), made%handle)
    end if
    call keep('prepare_gemm', prepared, made, status, stat, errmsg)
  end subroutine

  subroutine gemm_of_selected(prepared, a, b, c, transa, transb, alpha, beta, stat, errmsg)
    type(kr_prepared), intent(inout) :: prepared
    type(kr_matrices), intent(in) :: a, b, c
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_prepared) :: made
    integer :: status

    status = check_terms(transa, transb, alpha, beta)
    if (status == KR_OK) then
      status = kr_gemm_pointers_prepare(number_or(1, alpha), transposition(transa), a%c, &
                                        transposition(transb), b%c, number_or(0, beta), c%c, &
                                        made%handle)
    end if
    call keep('prepare_gemm', prepared, made, status, stat, errmsg)
  end subroutine

  subroutine prepare_geam(prepared, a, b, c, transa, transb, alpha, beta, stat, errmsg)
    type(kr_prepared), intent(inout) :: prepared
    type(kr_array), intent(in) :: a, b, c
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_prepared) :: made
    integer :: status

    status = check_terms(transa, transb, alpha, beta)
    if (status == KR_OK) then
      status = kr_geam_prepare(number_or(1, alpha), transposition(transa), as_batch(a%c, 2), &
                               number_or(1, beta), transposition(transb), as_batch(b%c, 2), &
                               as_batch(c%c, 2), made%handle)
    end if
    call keep('prepare_geam', prepared, made, status, stat, errmsg)
  end subroutine

  subroutine prepare_matmul_chain(prepared, factors, out, trans, stat, errmsg)
    type(kr_prepared), intent(inout) :: prepared
    type(kr_array), intent(in) :: factors(:), out
    character(*), intent(in), optional :: trans
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: ops(size(factors))
    type(c_array) :: arrays(size(factors)), result
    type(kr_prepared) :: made
    integer :: status

    status = open_chain(factors, out, trans, ops, arrays, result)
    made%result_core = 2 - count(arrays%ndim == 1)
    if (status == KR_OK) then
      status = kr_matmul_chain_prepare(size(factors), ops, arrays, result, made%handle)
    end if
    call keep('prepare_matmul_chain', prepared, made, status, stat, errmsg)
  end subroutine

  subroutine prepare_einsum(prepared, subscripts, operands, out, stat, errmsg)
    type(kr_prepared), intent(inout) :: prepared
    character(*), intent(in) :: subscripts
    type(kr_array), intent(in) :: operands(:), out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_prepared) :: made
    integer :: status

    made%core = KR_MAX_NDIM
    made%result_core = KR_MAX_NDIM
    status = kr_einsum_prepare(trim(subscripts)//c_null_char, size(operands), [operands%c], out%c, &
                               made%handle)
    call keep('prepare_einsum', prepared, made, status, stat, errmsg)
  end subroutine

  subroutine run_prepared(prepared, stat, errmsg)
    type(kr_prepared), intent(in) :: prepared
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('run_prepared', kr_prepared_run(prepared%handle), stat, errmsg)
  end subroutine

  subroutine bind_prepared(prepared, operands, out, stat, errmsg)
    type(kr_prepared), intent(in) :: prepared
    type(kr_array), intent(in) :: operands(:), out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: k, status

    status = kr_prepared_bind(prepared%handle, size(operands), &
                              [(as_batch(operands(k)%c, prepared%core), k=1, size(operands))], &
                              as_batch(out%c, prepared%result_core))
    call conclude('bind_prepared', in_fortran_order(prepared%core, status), stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_prepared(prepared)
    type(kr_prepared), intent(inout) :: prepared

    call kr_prepared_destroy(prepared%handle)
    prepared = kr_prepared()
  end subroutine
end module
