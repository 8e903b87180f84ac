#include "kernels/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[KR_MESSAGE_BYTES];
static _Thread_local uint64_t error_count;
static _Thread_local bool from_callback;
static _Thread_local int message_origin;

void kr_record_error(const char *format, ...) {
  char message[KR_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  memcpy(last_error, message, strlen(message) + 1);
  error_count++;
  from_callback = false;
}

uint64_t kr_error_count(void) {
  return error_count;
}

kr_status kr_explain_callback(const char *what, uint64_t errors_before, kr_status status) {
  if (status != KR_OK && error_count == errors_before) {
    kr_record_error("%s returned status %d, with no message", what, (int)status);
  }
  from_callback = status != KR_OK;
  return status;
}

bool kr_callback_failed(void) {
  return from_callback;
}

void kr_save_error(kr_status status, kr_saved_error *out) {
  out->status = status;
  out->from_callback = from_callback;
  memcpy(out->message, last_error, sizeof last_error);
}

kr_status kr_restore_error(const kr_saved_error *saved) {
  kr_record_error("%s", saved->message);
  from_callback = saved->from_callback;
  return saved->status;
}

const char *kr_last_error(void) {
  return last_error;
}

kr_status kr_set_error(kr_status status, const char *message) {
  return KR_FAIL(status, "%s", message ? message : "");
}

int kr_set_message_origin(int origin) {
  const int old = message_origin;
  message_origin = origin != 0;
  return old;
}

int kr_origin(void) {
  return message_origin;
}
