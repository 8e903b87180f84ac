// C's complex numbers, for the steps that host and device share. It goes inside a struct that
// defines REALS.
#define KR_STEP_FN static __device__ __forceinline__

using kr_number = cuda::std::complex<double>;

KR_STEP_FN double creal(kr_number z) {
  return z.real();
}

KR_STEP_FN double cimag(kr_number z) {
  return REALS == 2 ? z.imag() : 0;
}

KR_STEP_FN double cabs(kr_number z) {
  return kr_abs({creal(z), cimag(z)});
}

KR_STEP_FN kr_number kr_number_of(kr_complex z) {
  return {z.re, REALS == 2 ? z.im : 0};
}
