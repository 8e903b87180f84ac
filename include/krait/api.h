/* Linkage of the public functions. */
#ifndef KRAIT_API_H
#define KRAIT_API_H

#ifdef __GNUC__
#define KR_VISIBLE __attribute__((visibility("default")))
#else
#define KR_VISIBLE
#endif

#ifdef __cplusplus
#define KR_API extern "C" KR_VISIBLE
#else
#define KR_API KR_VISIBLE
#endif

#endif
