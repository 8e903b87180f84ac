! Functions of elements and of small arrays, and CUDA kernels. Operands line up at their last
! dimensions, as in an expression.
module krait_ufuncs
  use krait_core
  implicit none
  private
  public :: make_ufunc, call_ufunc, ufunc_outer, make_gufunc, call_gufunc, make_kernel, launch
  public :: destroy

  ! It gets views of the inputs, and then of the outputs.
  abstract interface
    subroutine on_operands(operands)
      import
      type(kr_array), intent(in) :: operands(:)
    end subroutine
  end interface

  ! The `user` of a C function.
  type :: callee
    procedure(on_operands), pointer, nopass :: run => null()
    integer(c_int), allocatable :: dtypes(:)
  end type

  type, public :: kr_ufunc
    type(c_ptr) :: handle = c_null_ptr
    type(callee), pointer, private :: user => null()
  end type

  type, public :: kr_gufunc
    type(c_ptr) :: handle = c_null_ptr
    type(callee), pointer, private :: user => null()
  end type

  type, public :: kr_kernel
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface make_ufunc
    module procedure ufunc_from_text, ufunc_from_procedure
  end interface
  interface make_gufunc
    module procedure gufunc_from_procedure, gufunc_from_source
  end interface
  interface destroy
    module procedure destroy_ufunc, destroy_gufunc, destroy_kernel
  end interface

contains

  function new_callee(run, dtypes) result(user)
    procedure(on_operands) :: run
    class(*), intent(in) :: dtypes(:)
    type(callee), pointer :: user

    allocate (user)
    user%run => run
    user%dtypes = int(max(0_int64, min(integers(dtypes), int(KR_C128 + 1, int64))), c_int)
  end function

  recursive integer(c_int) function run_on_elements(user, length, inputs, out) bind(c, name='')
    type(c_ptr), value :: user, out
    integer(c_int64_t), value :: length
    type(c_ptr), intent(in) :: inputs(*)
    type(callee), pointer :: to
    integer :: k

    call c_f_pointer(user, to)
    associate (addresses => [inputs(:size(to%dtypes) - 1), out])
      call to%run([(kr_array(kr_array_vector(c_null_ptr, addresses(k), to%dtypes(k), length)), &
                    k=1, size(addresses))])
    end associate
    run_on_elements = narrow(KR_OK)
  end function

  recursive integer(c_int) function run_on_arrays(user, operands) bind(c, name='')
    type(c_ptr), value :: user
    type(c_array), intent(in) :: operands(*)
    type(callee), pointer :: to
    integer :: k

    call c_f_pointer(user, to)
    call to%run([(kr_array(operands(k)), k=1, size(to%dtypes))])
    run_on_arrays = narrow(KR_OK)
  end function

  subroutine keep_ufunc(ufunc, made, status, stat, errmsg)
    type(kr_ufunc), intent(inout) :: ufunc, made
    integer, intent(in) :: status
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == KR_OK) call destroy(ufunc)
    if (status == KR_OK) ufunc = made
    if (status /= KR_OK) call destroy(made)
    call conclude('make_ufunc', status, stat, errmsg)
  end subroutine

  ! An expression in `names` or, without them, the name of a built-in one.
  subroutine ufunc_from_text(ufunc, text, names, stat, errmsg)
    type(kr_ufunc), intent(inout) :: ufunc
    character(*), intent(in) :: text
    character(*), intent(in), optional :: names(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(named_operands), target :: named
    type(kr_ufunc) :: made
    integer :: k, status

    if (present(names)) then
      status = name_operands([(kr_array(name=names(k)), k=1, size(names))], named)
      if (status == KR_OK) status = kr_ufunc_from_expression(trim(text)//c_null_char, size(names), &
                                                             named%names, made%handle)
    else
      status = kr_ufunc_builtin(trim(text)//c_null_char, made%handle)
    end if
    call keep_ufunc(ufunc, made, status, stat, errmsg)
  end subroutine

  ! `dtypes` are the inputs', and then the result's.
  subroutine ufunc_from_procedure(ufunc, dtypes, run, stat, errmsg)
    type(kr_ufunc), intent(inout) :: ufunc
    class(*), intent(in) :: dtypes(:)
    procedure(on_operands) :: run
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(run_on_elements), pointer :: for_c
    type(kr_ufunc) :: made
    integer :: status

    for_c => run_on_elements
    made%user => new_callee(run, dtypes)
    if (size(dtypes) < 2) then
      status = refusal("dtypes must have those of the inputs, and then the result's")
    else
      status = kr_ufunc_from_function(size(dtypes) - 1, made%user%dtypes, &
                                      made%user%dtypes(size(dtypes)), c_funloc(for_c), &
                                      c_loc(made%user), made%handle)
    end if
    call keep_ufunc(ufunc, made, status, stat, errmsg)
  end subroutine

  recursive subroutine call_ufunc(ufunc, operands, out, stat, errmsg)
    type(kr_ufunc), intent(in) :: ufunc
    type(kr_array), intent(in) :: operands(:), out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('call_ufunc', kr_ufunc_call(ufunc%handle, size(operands), [operands%c], out%c), &
                  stat, errmsg)
  end subroutine

  recursive subroutine ufunc_outer(ufunc, a, b, out, stat, errmsg)
    type(kr_ufunc), intent(in) :: ufunc
    type(kr_array), intent(in) :: a, b, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('ufunc_outer', kr_ufunc_outer(ufunc%handle, a%c, b%c, out%c), stat, errmsg)
  end subroutine

  integer function check_count(signature, dtypes) result(status)
    character(*), intent(in) :: signature
    class(*), intent(in) :: dtypes(:)
    integer :: k

    status = KR_OK
    if (size(dtypes) /= count([(signature(k:k) == '(', k=1, len(signature))])) then
      status = refusal('dtypes must have an element for each operand of the signature')
    end if
  end function

  subroutine keep_gufunc(gufunc, made, status, stat, errmsg)
    type(kr_gufunc), intent(inout) :: gufunc, made
    integer, intent(in) :: status
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == KR_OK) call destroy(gufunc)
    if (status == KR_OK) gufunc = made
    if (status /= KR_OK) call destroy(made)
    call conclude('make_gufunc', status, stat, errmsg)
  end subroutine

  subroutine gufunc_from_procedure(gufunc, signature, dtypes, run, stat, errmsg)
    type(kr_gufunc), intent(inout) :: gufunc
    character(*), intent(in) :: signature
    class(*), intent(in) :: dtypes(:)
    procedure(on_operands) :: run
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(run_on_arrays), pointer :: for_c
    type(kr_gufunc) :: made
    integer :: status

    for_c => run_on_arrays
    made%user => new_callee(run, dtypes)
    status = check_count(signature, dtypes)
    if (status == KR_OK) then
      status = kr_gufunc_from_function(trim(signature)//c_null_char, made%user%dtypes, &
                                       c_funloc(for_c), c_loc(made%user), made%handle)
    end if
    call keep_gufunc(gufunc, made, status, stat, errmsg)
  end subroutine

  subroutine gufunc_from_source(gufunc, signature, dtypes, source, name, context, stat, errmsg)
    type(kr_gufunc), intent(inout) :: gufunc
    character(*), intent(in) :: signature, source, name
    class(*), intent(in) :: dtypes(:)
    type(kr_context), intent(in) :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_gufunc) :: made
    integer :: status

    status = check_count(signature, dtypes)
    if (status == KR_OK) then
      status = kr_gufunc_from_cuda(context%handle, trim(signature)//c_null_char, &
                                   int(integers(dtypes), c_int), source//c_null_char, &
                                   trim(name)//c_null_char, made%handle)
    end if
    call keep_gufunc(gufunc, made, status, stat, errmsg)
  end subroutine

  recursive subroutine call_gufunc(gufunc, inputs, outputs, stat, errmsg)
    type(kr_gufunc), intent(in) :: gufunc
    type(kr_array), intent(in) :: inputs(:), outputs(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude('call_gufunc', kr_gufunc_call(gufunc%handle, size(inputs), [inputs%c], &
                                                size(outputs), [outputs%c]), stat, errmsg)
  end subroutine

  subroutine make_kernel(kernel, source, name, context, stat, errmsg)
    type(kr_kernel), intent(inout) :: kernel
    character(*), intent(in) :: source, name
    type(kr_context), intent(in) :: context
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kr_kernel) :: made
    integer :: status

    status = kr_kernel_create(context%handle, source//c_null_char, trim(name)//c_null_char, &
                              made%handle)
    if (status == KR_OK) call destroy(kernel)
    if (status == KR_OK) kernel = made
    call conclude('make_kernel', status, stat, errmsg)
  end subroutine

  subroutine launch(kernel, blocks, threads, arguments, shared_bytes, stat, errmsg)
    type(kr_kernel), intent(in) :: kernel
    class(*), intent(in) :: blocks(:), threads(:)
    type(kr_array), intent(in) :: arguments(:)
    class(*), intent(in), optional :: shared_bytes
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_launch) :: sizes
    integer :: status

    if (max(size(blocks), size(threads)) > size(sizes%blocks)) then
      status = refusal('blocks and threads have at most 3 elements')
    else
      sizes%blocks(:size(blocks)) = integers(blocks)
      sizes%threads(:size(threads)) = integers(threads)
      sizes%shared_bytes = integer_or(0, shared_bytes)
      status = kr_kernel_launch(kernel%handle, sizes, size(arguments), [arguments%c])
    end if
    call conclude('launch', status, stat, errmsg)
  end subroutine

  impure elemental subroutine destroy_ufunc(ufunc)
    type(kr_ufunc), intent(inout) :: ufunc

    call kr_ufunc_destroy(ufunc%handle)
    if (associated(ufunc%user)) deallocate (ufunc%user)
    ufunc%handle = c_null_ptr
  end subroutine

  impure elemental subroutine destroy_gufunc(gufunc)
    type(kr_gufunc), intent(inout) :: gufunc

    call kr_gufunc_destroy(gufunc%handle)
    if (associated(gufunc%user)) deallocate (gufunc%user)
    gufunc%handle = c_null_ptr
  end subroutine

  impure elemental subroutine destroy_kernel(kernel)
    type(kr_kernel), intent(inout) :: kernel

    call kr_kernel_destroy(kernel%handle)
    kernel%handle = c_null_ptr
  end subroutine
end module
