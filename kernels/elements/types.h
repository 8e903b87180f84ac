/* The types of elements. This folder is C for the CPU's loops, and is also embedded in the CUDA
   plug-in, where NVRTC compiles it as C++. Neither fuses a multiply with an add, so both devices
   round arithmetic alike. */
#ifndef KRAIT_KERNELS_ELEMENTS_TYPES_H
#define KRAIT_KERNELS_ELEMENTS_TYPES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define KR_ELEMENT static inline

#define KR_PASTE_(a, b) a##b
#define KR_PASTE(a, b) KR_PASTE_(a, b)

/* A product that is never fused with an addition. GCC 12 contracts complex products into FMAs when
   it vectorises them, whatever its options say, and then an element's result would depend on its
   place in a loop. */
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__CUDA_ARCH__)
#define KR_TIMES(a, b) __builtin_assoc_barrier((a) * (b))
#else
#define KR_TIMES(a, b) ((a) * (b))
#endif

/* A type-neutral source is included with KR_T set to one of the suffixes below. It calls the type
   T, and its functions F(name), which is kr_name_f64 for float64. */
#define T KR_PASTE(kr_, KR_T)
#define F(name) KR_PASTE(kr_##name##_, KR_T)

typedef uint8_t kr_b8; /* anything but 0 is true */
typedef int8_t kr_i8;
typedef int16_t kr_i16;
typedef int32_t kr_i32;
typedef int64_t kr_i64;
typedef uint8_t kr_u8;
typedef uint16_t kr_u16;
typedef uint32_t kr_u32;
typedef uint64_t kr_u64;
typedef uint16_t kr_f16; /* its bits */
typedef float kr_f32;
typedef double kr_f64;

typedef struct kr_c64 {
  float re, im;
} kr_c64;

typedef struct kr_c128 {
  double re, im;
} kr_c128;

#define KR_PI 3.14159265358979323846
#define KR_LN2 0.69314718055994530942
#define KR_LN10 2.30258509299404568402

KR_ELEMENT uint64_t kr_bits_of(double x) {
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

KR_ELEMENT double kr_with_bits(uint64_t bits) {
  double x = 0;
  memcpy(&x, &bits, sizeof x);
  return x;
}

#define KR_INFINITY kr_with_bits(0x7ff0000000000000)
#define KR_NAN kr_with_bits(0x7ff8000000000000)

#endif
