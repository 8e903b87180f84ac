/* A transform by the functions whose names start with PREFIX. */

#define FFTW(name) KR_JOIN(PREFIX, name)

/* FFTW_ESTIMATE makes the plan independent of timings, and does not touch the arrays. */
static FFTW(plan) FFTW(plan_for)(const kr_fourier *f, const layout *l) {
  const fftw_iodim64 *axes = l->axes + l->batch_rank;
  void *from = f->from.data;
  void *to = f->to.data;
  switch (f->transform) {
    case KR_RFFT:
      return FFTW(plan_guru64_dft_r2c)(f->rank, axes, l->batch_rank, l->axes, from, to,
                                       FFTW_ESTIMATE);
    case KR_IRFFT:
      return FFTW(plan_guru64_dft_c2r)(f->rank, axes, l->batch_rank, l->axes, from, to,
                                       FFTW_ESTIMATE);
    default:
      return FFTW(plan_guru64_dft)(f->rank, axes, l->batch_rank, l->axes, from, to,
                                   f->transform == KR_FFT ? FFTW_FORWARD : FFTW_BACKWARD,
                                   FFTW_ESTIMATE);
  }
}

/* The program may use FFTW too, so its number of threads is put back. */
static bool FFTW(transform)(const kr_fourier *f, const layout *l, int threads) {
  pthread_mutex_lock(&planner);
  FFTW(init_threads)();
  const int before = FFTW(planner_nthreads)();
  FFTW(plan_with_nthreads)(threads);
  FFTW(plan) plan = FFTW(plan_for)(f, l);
  FFTW(plan_with_nthreads)(before);
  pthread_mutex_unlock(&planner);
  if (!plan) {
    return false;
  }
  FFTW(execute)(plan);
  pthread_mutex_lock(&planner);
  FFTW(destroy_plan)(plan);
  pthread_mutex_unlock(&planner);
  return true;
}

#undef PREFIX
