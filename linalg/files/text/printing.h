/* Numbers as text for files, at many times the speed of printf. */
#ifndef KRAIT_LINALG_FILES_TEXT_PRINTING_H
#define KRAIT_LINALG_FILES_TEXT_PRINTING_H

#include "kernels/base/dtype.h"

/* Each function writes at most this many bytes, perhaps with no null, and returns their end. */
enum { KR_NUMBER_BYTES = 32 };

char *kr_print_whole(char *to, uint64_t number);

/* The text of kr_format_real. kr_prepare_decimals must have been called. */
char *kr_print_real(char *to, double value, kr_dtype dtype);

#endif
