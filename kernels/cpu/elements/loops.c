/* The table KR_ELEMENT_LOOPS, for the dtype with the suffix KR_SUFFIX and of the kind KR_IS_... */
#include "kernels/cpu/elements/loops.h"

#include "kernels/elements/elements.h"

#define KR_T KR_SUFFIX

/* IF_HAS(flags...)(text) is the text if a row of operations.h has this dtype's flag. */
#if defined(KR_IS_BOOLEAN)
#define IF_HAS(b, i, r, c) IF_##b
#elif defined(KR_IS_INTEGER)
#define IF_HAS(b, i, r, c) IF_##i
#elif defined(KR_IS_REAL)
#define IF_HAS(b, i, r, c) IF_##r
#elif defined(KR_IS_COMPLEX)
#define IF_HAS(b, i, r, c) IF_##c
#else
#define IF_HAS(b, i, r, c) IF_0
#endif
#define IF_0(...)
#define IF_1(...) __VA_ARGS__

/* Elements are independent, so the compiler need not emit an aliasing check and a fallback. */
#ifdef __clang__
#define EACH(i, n) for (int64_t i = 0; i < (n); i++) /* NOLINT(bugprone-macro-parentheses) */
#else
#define EACH(i, n) _Pragma("GCC ivdep") for (int64_t i = 0; i < (n); i++)
#endif

#include "kernels/cpu/elements/casts.inc"
#include "kernels/cpu/elements/functions.inc"
#include "kernels/cpu/elements/moves.inc"
#include "kernels/cpu/elements/reducers.inc"

const kr_element_loops KR_ELEMENT_LOOPS = {
    .functions =
        {[KR_OP_UNIFORM] = UNIFORM_LOOP, [KR_OP_NORMAL] = NORMAL_LOOP, KR_FUNCTIONS(LIST_FUNCTION)},
    .running = {KR_FUNCTIONS(LIST_RUNNING)},
    .casts = {KR_DTYPES(LIST_CAST)},
    .reducers = {KR_REDUCERS(LIST_REDUCER)},
    .load = load,
    .store = store,
    .load_at = load_at,
    .store_at = store_at,
    .add_at = add_at,
};
