/* Raising errors and passing them up. */
#ifndef KRAIT_KERNELS_BASE_ERROR_H
#define KRAIT_KERNELS_BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#include "krait/error.h"

/* Sets this thread's last error. The arguments may include kr_last_error(). */
void kr_record_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* How many errors this thread has recorded. It tells whether a callback left a message. */
uint64_t kr_error_count(void);

/* Whether the last error is a callback's, which must reach the caller unchanged. */
bool kr_callback_failed(void);

/* The number that messages give the first operand, member or element: 0 or 1. */
int kr_origin(void);

/* Enough for a path of PATH_MAX bytes and an explanation. */
enum { KR_MESSAGE_BYTES = 4096 + 512 };

typedef struct kr_saved_error {
  kr_status status;
  bool from_callback;
  char message[KR_MESSAGE_BYTES];
} kr_saved_error;

/* Save this thread's last error, and restore it. kr_restore_error returns the saved status. */
void kr_save_error(kr_status status, kr_saved_error *out);
kr_status kr_restore_error(const kr_saved_error *saved);

/* Records a message, and has the value `status`. */
#define KR_FAIL(status, ...) (kr_record_error(__VA_ARGS__), (kr_status)(status))

/* Returns from the enclosing function if `call` fails. */
#define KR_TRY(call)                     \
  do {                                   \
    const kr_status kr_status_ = (call); \
    if (kr_status_ != KR_OK) {           \
      return kr_status_;                 \
    }                                    \
  } while (0)

/* Refuses the enclosing call, with a message, unless `condition` holds. */
#define KR_REQUIRE(condition, ...)                      \
  do {                                                  \
    if (!(condition)) {                                 \
      return KR_FAIL(KR_INVALID_ARGUMENT, __VA_ARGS__); \
    }                                                   \
  } while (0)

/* Returns `status`. A failure's message gets "prefix: " in front, unless a callback wrote it. */
static inline kr_status kr_prefix_error(const char *prefix, kr_status status) {
  if (status != KR_OK && !kr_callback_failed()) {
    kr_record_error("%s: %s", prefix, kr_last_error());
  }
  return status;
}

/* Returns a callback's `status`; `errors_before` is kr_error_count() from before the call. A
   failure keeps the function's own message, or gets one if it left none. */
kr_status kr_explain_callback(const char *what, uint64_t errors_before, kr_status status);

#endif
