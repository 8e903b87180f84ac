! Products, contractions and expressions. A matrix has the first two dimensions, a batch the rest.
module krait_products
  use krait_arrays
  use krait_c_api
  use krait_errors
  use krait_numbers
  implicit none
  private
  public :: gemm, geam, einsum, evaluate, transposition, name_operands, check_terms

  ! An expression's operands, as C takes them. `names` point into `texts`.
  type, public :: named_operands
    character(33), allocatable :: texts(:)
    type(c_ptr), allocatable :: names(:)
    type(c_array), allocatable :: arrays(:)
  end type

  interface gemm
    module procedure gemm_arrays
  end interface
  interface geam
    module procedure geam_arrays
  end interface
  interface einsum
    module procedure einsum_arrays
  end interface
  interface evaluate
    module procedure eval_arrays
  end interface

contains

  ! It is -1 for a letter that BLAS lacks.
  pure integer function transposition(letter)
    character, intent(in), optional :: letter

    transposition = KR_NO_TRANSPOSE
    if (present(letter)) transposition = max(index('NTC', letter), index('ntc', letter)) - 1
  end function

  integer function check_terms(transa, transb, alpha, beta, sum_batch) result(status)
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta, sum_batch

    status = check_types('number alpha, number beta, logical sum_batch', alpha, beta, sum_batch)
    if (min(transposition(transa), transposition(transb)) < 0) then
      status = refusal("transa and transb must each be 'N', 'T' or 'C'")
    end if
  end function

  subroutine gemm_arrays(a, b, c, transa, transb, alpha, beta, sum_batch, stat, errmsg)
    type(kr_array), intent(in) :: a, b, c
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    class(*), intent(in), optional :: sum_batch
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(kr_gemm), pointer :: multiply
    integer :: status

    multiply => kr_gemm
    if (is_set(sum_batch)) multiply => kr_gemm_sum
    status = check_terms(transa, transb, alpha, beta, sum_batch)
    if (status == KR_OK) then
      status = multiply(number_or(1, alpha), transposition(transa), as_batch(a%c, 2), &
                        transposition(transb), as_batch(b%c, 2), number_or(0, beta), &
                        as_batch(c%c, count([a%c%ndim, b%c%ndim] > 1)))
    end if
    call conclude('gemm', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine geam_arrays(a, b, c, transa, transb, alpha, beta, stat, errmsg)
    type(kr_array), intent(in) :: a, b, c
    character, intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: status

    status = check_terms(transa, transb, alpha, beta)
    if (status == KR_OK) then
      status = kr_geam(number_or(1, alpha), transposition(transa), as_batch(a%c, 2), &
                       number_or(1, beta), transposition(transb), as_batch(b%c, 2), as_batch(c%c, 2))
    end if
    call conclude('geam', in_fortran_order(2, status), stat, errmsg)
  end subroutine

  subroutine einsum_arrays(subscripts, operands, out, stat, errmsg)
    character(*), intent(in) :: subscripts
    type(kr_array), intent(in) :: operands(:), out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array) :: arrays(size(operands))

    arrays = operands%c
    call conclude('einsum', kr_einsum(trim(subscripts)//c_null_char, size(arrays), arrays, out%c), stat, &
                  errmsg)
  end subroutine

  integer function name_operands(operands, out) result(status)
    type(kr_array), intent(in), optional :: operands(:)
    type(named_operands), intent(out), target :: out
    integer :: count, k

    count = 0
    if (present(operands)) count = size(operands)
    allocate (out%texts(count), out%names(count), out%arrays(count))
    status = KR_OK
    do k = 1, count
      if (operands(k)%name == '') &
        status = refusal("each operand needs a name, as in view(u, 'u')")
      out%texts(k) = trim(operands(k)%name)//c_null_char
      out%names(k) = c_loc(out%texts(k) (1:1))
      out%arrays(k) = operands(k)%c
    end do
  end function

  subroutine eval_arrays(expression, operands, out, stat, errmsg)
    character(*), intent(in) :: expression
    type(kr_array), intent(in) :: operands(:), out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(named_operands), target :: named
    integer :: status

    status = name_operands(operands, named)
    if (status == KR_OK) status = kr_eval(trim(expression)//c_null_char, size(operands), &
                                          named%names, named%arrays, out%c)
    call conclude('evaluate', status, stat, errmsg)
  end subroutine
end module
