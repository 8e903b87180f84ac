/* A pass by the functions of LIBRARY, whose names start with PREFIX. */

#define FFTW(name) KR_JOIN(PREFIX, name)
#define FUNCTIONS(X) \
  X(plan_guru64_dft) X(plan_guru64_dft_r2c) X(plan_guru64_dft_c2r) X(execute) X(destroy_plan)
#define POINTER_TO(name) __typeof__(FFTW(name)) *name; /* NOLINT(bugprone-macro-parentheses) */
#define NAME_OF(function) KR_TEXT_OF(function)
#define AND_FOUND(name) &&(FFTW(api).name = dlsym(library, NAME_OF(FFTW(name))))

static struct {
  FUNCTIONS(POINTER_TO)
  atomic_bool is_open;
} FFTW(api);

static kr_status FFTW(open)(void) {
  if (!FFTW(api).is_open) {
    pthread_mutex_lock(&planner);
    void *library = kr_open_apart(LIBRARY);
    FFTW(api).is_open = FFTW(api).is_open || (library FUNCTIONS(AND_FOUND));
    pthread_mutex_unlock(&planner);
  }
  return FFTW(api).is_open ? KR_OK
                           : KR_FAIL(KR_UNSUPPORTED, "Fourier transforms need FFTW: %s", dlerror());
}

/* FFTW_ESTIMATE makes the plan independent of timings, and does not touch the arrays. */
static FFTW(plan) FFTW(plan_for)(const pass *p) {
  const int batch_rank = p->ndim - p->rank;
  const fftw_iodim64 *axes = p->axes + batch_rank;
  void *from = p->from;
  void *to = p->to;
  switch (p->transform) {
    case KR_RFFT:
      return FFTW(api).plan_guru64_dft_r2c(p->rank, axes, batch_rank, p->axes, from, to,
                                           FFTW_ESTIMATE);
    case KR_IRFFT:
      return FFTW(api).plan_guru64_dft_c2r(p->rank, axes, batch_rank, p->axes, from, to,
                                           FFTW_ESTIMATE);
    default:
      return FFTW(api).plan_guru64_dft(p->rank, axes, batch_rank, p->axes, from, to,
                                       p->transform == KR_FFT ? FFTW_FORWARD : FFTW_BACKWARD,
                                       FFTW_ESTIMATE);
  }
}

static bool FFTW(run)(const pass *p) {
  pthread_mutex_lock(&planner);
  FFTW(plan) plan = FFTW(plan_for)(p);
  pthread_mutex_unlock(&planner);
  if (!plan) {
    return false;
  }
  FFTW(api).execute(plan);
  pthread_mutex_lock(&planner);
  FFTW(api).destroy_plan(plan);
  pthread_mutex_unlock(&planner);
  return true;
}

#undef PREFIX
#undef LIBRARY
