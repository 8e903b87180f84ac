#include "solvers/options/settings.h"

#include <inttypes.h>

#include "kernels/base/error.h"
#include "linalg/text/options.h"

/* Far beyond any memory, but small enough that the size of GMRES's R cannot overflow. */
enum { MAX_RESTART = 1000000 };

#define OPTION(type, field, ...) \
  { {__VA_ARGS__}, KR_OPTION_##type, offsetof(kr_settings, field) }
#define CHOICE(NAME, name) "|" #name

/* The one table behind the option string, the command line's flags and its help. A row gives the
   type and the member, and then the name, the values, the default and the help. */
static const kr_option_field table[] = {
    OPTION(CHOICE, method, "method", "auto" KR_METHODS(CHOICE), "auto",
           "the Krylov method; auto goes by shape and symmetry"),
    OPTION(CHOICE, precond.kind, "precond", "auto" KR_PRECONDS(CHOICE), "auto",
           "the preconditioner; auto starts cheaply, and moves on when that will pay"),
    OPTION(TOLERANCE, rtol, "rtol", "R", "1e-8, or 1e-5 in single precision",
           "|b - A x| <= R |b|, also with every equation brought to unit size"),
    OPTION(TOLERANCE, atol, "atol", "T", "0", "a residual |b - A x| <= T is small enough too"),
    OPTION(TOLERANCE, error_tolerance, "error_tolerance", "E", "1000 times the relative tolerance",
           "the most that the estimated relative error in x may be"),
    OPTION(CHOICE, convergence, "convergence", "checked|residual", "checked",
           "residual tests only |b - A x|, as other solvers do, and rescales nothing"),
    OPTION(COUNT, max_iterations, "max_iterations", "N", "10 for each row, but from 1e5 to 1e6",
           "give up after N iterations"),
    OPTION(COMPLEX, shift, "shift", "S", "0",
           "solve (A - S I) x = b; S may be complex, as in 2-0.5i"),
    OPTION(CHOICE, pinv, "pinv", "false|true", "false",
           "give the shortest least-squares solution, for a singular A"),
    OPTION(TOLERANCE, damping, "damping", "L", "0", "minimise |b - A x|^2 + L^2 |x|^2"),
    OPTION(CHOICE, precision, "precision", "auto|double|single|mixed", "auto, which is A's",
           "mixed iterates in single precision, and refines and checks x in double"),
    OPTION(COUNT, restart, "restart", "N", "30", "the iterations after which GMRES restarts"),
    OPTION(CHOICE, guess, "guess", "false|true", "false", "start from the contents of x"),
    OPTION(COUNT, burst, "burst", "N", "0, for Krait's choice",
           "the most iterations that run before their progress is looked at"),
    OPTION(COUNT, check_interval, "check_interval", "N", "0, for growing intervals",
           "the most iterations between the checks that bring x up to date"),
    OPTION(TOLERANCE, monitor_interval, "monitor_interval", "SECONDS", "0, for each iteration",
           "the least time between two calls of a program's monitor"),
    OPTION(CHOICE, reductions, "reductions", "auto|two|one|overlapped", "auto",
           "the sums over MPI's ranks in an iteration of minres or cg"),
    OPTION(BYTES, memory_limit, "memory_limit", "BYTES", "for auto, 2G or 40 times the matrix",
           "for the preconditioner and its set-up, as in 500M or 8G"),
    OPTION(CHOICE, refresh, "refresh", "auto|always|never", "auto",
           "whether new values get a new preconditioner; auto is when that will pay"),
    OPTION(TOLERANCE, precond.drop_tolerance, "drop_tolerance", "T", "1e-3",
           "ic, ilut and ildl drop smaller entries, after scaling; 0 drops none"),
    OPTION(TOLERANCE, precond.fill, "fill", "F", "10, or no limit with a drop_tolerance of 0",
           "they keep at most F times the entries of A"),
    OPTION(CHOICE, precond.ordering, "ordering", "auto|natural|amd|dissection", "auto",
           "of elimination; auto is natural for ic0 and ilu0"),
    OPTION(CHOICE, precond.definite, "definite", "auto|false|true", "auto",
           "the positive definite form of ildl, ldl or block_jacobi; auto is for minres and cg"),
    OPTION(COUNT, precond.block_size, "block_size", "N", "8 for block_jacobi; amg finds it",
           "the rows of a block, or the unknowns at a node"),
    OPTION(COUNT, precond.degree, "degree", "N", "5 for chebyshev, 2 for amg",
           "the steps of Chebyshev's iteration"),
    OPTION(COUNT, precond.rank, "rank", "N", "1024, or what fits in memory",
           "the most vectors in nystrom's sketch"),
    OPTION(CHOICE, precond.schur, "schur", "auto|diagonal|full", "auto",
           "how much of C + B diag(F)^-1 B^H saddle uses"),
    OPTION(COUNT, precond.overlap, "overlap", "N", "1",
           "over MPI, the layers of its neighbours' rows in each rank's factors"),
    OPTION(CHOICE, precond.gather, "gather", "false|true", "false",
           "over MPI, factor the whole matrix on the first rank"),
    {.option = {.name = NULL}},
};

kr_settings kr_default_settings(kr_dtype dtype, int64_t rows) {
  /* Rounding can make even a small system take many times n iterations, which there cost little. */
  const int64_t iterations = kr_max(100000, kr_min(10 * rows, 1000000));
  return (kr_settings){.precond = {.drop_tolerance = -1, .overlap = 1},
                       .rtol = kr_is_single(dtype) ? 1e-5 : 1e-8,
                       .error_tolerance = -1,
                       .max_iterations = iterations,
                       .restart = 30};
}

kr_status kr_settings_parse(const char *options, kr_settings *settings) {
  kr_settings changed = *settings;
  changed.rtol = -1; /* which no option can give, so that a given rtol shows */
  KR_TRY(kr_parse_options(options, table, &changed));
  changed.is_rtol_given |= changed.rtol >= 0;
  changed.rtol = changed.rtol >= 0 ? changed.rtol : settings->rtol;
  KR_REQUIRE(changed.restart >= 1 && changed.restart <= MAX_RESTART,
             "restart is %" PRId64 "; it must be from 1 to %d", changed.restart, MAX_RESTART);
  KR_REQUIRE(changed.precond.fill == 0 || changed.precond.fill >= 1,
             "fill is %g; it must be at least 1", changed.precond.fill);
  *settings = changed;
  return KR_OK;
}

const kr_option *kr_option_at(int index) {
  const int count = (int)(sizeof table / sizeof *table) - 1;
  return index >= 0 && index < count ? &table[index].option : NULL;
}

kr_status kr_options_check(const char *options) {
  kr_settings settings = kr_default_settings(KR_F64, 0);
  return kr_prefix_error(__func__, kr_settings_parse(options, &settings));
}
