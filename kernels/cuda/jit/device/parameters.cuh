// Has the compiler describe a kernel's parameters, through any typedefs, macros and templates. The
// mangled name of kr_probe<kr_parameters<decltype(&kernel)>::kr_list> spells a number for each:
// 32 times its size, 16 for a pointer, and its kr_dtype or 0. For a pointer they are its target's.

template <class Type, class = void>
constexpr int kr_size_code = 0;  // void, or a type that is incomplete
template <class Type>
constexpr int kr_size_code<Type, decltype(void(sizeof(Type)))> = 32 * int(sizeof(Type));
template <>
constexpr int kr_size_code<void> = 0;

template <class Type>
constexpr int kr_dtype_code = 0;
template <class Type>
constexpr int kr_dtype_code<Type *> = KR_CODE_u64;

#define KR_DEFINE_CODE(type, suffix) \
  template <>                        \
  constexpr int kr_dtype_code<type> = KR_CODE_##suffix;

KR_DEFINE_CODE(bool, b8)
KR_DEFINE_CODE(char, i8)
KR_DEFINE_CODE(signed char, i8)
KR_DEFINE_CODE(short, i16)
KR_DEFINE_CODE(int, i32)
KR_DEFINE_CODE(long, i64)
KR_DEFINE_CODE(long long, i64)
KR_DEFINE_CODE(unsigned char, u8)
KR_DEFINE_CODE(unsigned short, u16)
KR_DEFINE_CODE(unsigned, u32)
KR_DEFINE_CODE(unsigned long, u64)
KR_DEFINE_CODE(unsigned long long, u64)
KR_DEFINE_CODE(float, f32)
KR_DEFINE_CODE(double, f64)

template <class Type>
constexpr int kr_code = kr_size_code<Type> + kr_dtype_code<Type>;
template <class Type>
constexpr int kr_code<Type *> = 16 + kr_size_code<Type> + kr_dtype_code<Type>;
template <class Type>
constexpr int kr_code<const Type *> = kr_code<Type *>;
template <class Type>
constexpr int kr_code<volatile Type *> = kr_code<Type *>;
template <class Type>
constexpr int kr_code<const volatile Type *> = kr_code<Type *>;

template <class Type>
constexpr int kr_code<const Type &> = kr_code<Type>;

template <int...>
struct kr_codes {};

template <class Kernel>
struct kr_parameters;
template <class... Parameter>
struct kr_parameters<void (*)(Parameter...)> {
  using kr_list = kr_codes<kr_code<Parameter>...>;
};

template <class Type>
constexpr bool kr_is_writable = false;
template <class Type>
constexpr bool kr_is_writable<Type &> = true;
template <class Type>
constexpr bool kr_is_writable<const Type &> = false;

// The same for a __device__ function, with its result last.
template <class Function>
struct kr_signature;
template <class Result, class... Parameter>
struct kr_signature<Result (*)(Parameter...)> {
  static_assert(!(kr_is_writable<Parameter> || ...), "a row function's references must be const");
  using kr_list = kr_codes<kr_code<Parameter>..., kr_code<Result>>;
};

template <class Codes>
__global__ void kr_probe() {
}
