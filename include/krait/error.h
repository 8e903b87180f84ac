/* Statuses and their messages. */
#ifndef KRAIT_ERROR_H
#define KRAIT_ERROR_H

#include "krait/api.h"

typedef enum kr_status {
  KR_OK = 0,
  KR_NOT_SOLVED = 1,       /* a solve ran and fell short; its report says why */
  KR_INVALID_ARGUMENT = 2, /* the call cannot work as it stands */
  KR_INVALID_FILE = 3,     /* an input file is missing, unreadable or malformed */
  KR_UNSUPPORTED = 4,      /* the request is sound, but beyond Krait's limits */
  KR_OUT_OF_MEMORY = 5,
  KR_DEVICE_ERROR = 6,   /* a GPU is absent, or failed */
  KR_WRITE_ERROR = 7,    /* an output file could not be written */
  KR_CALLBACK_ERROR = 8, /* for callbacks to return; Krait itself never raises it */
  KR_NOT_FACTORED = 9    /* a factorisation met a singular, indefinite or non-finite matrix */
} kr_status;

/* This thread's last failure in words, or "" if there has been none. Success does not clear it.
   The text is valid until the thread's next failure. */
KR_API const char *kr_last_error(void);

/* Copies `message` into this thread's last error and returns `status`. For callbacks:
     return kr_set_error(KR_CALLBACK_ERROR, "the mesh has no cells");
   The call that ran the callback returns that status, with that message. */
KR_API kr_status kr_set_error(kr_status status, const char *message);

/* Has this thread's messages count positions, such as those of operands and members, from `origin`,
   and returns the origin that they had, which is 0 at first. It is for the bindings of languages
   that count from 1. Rows and columns of matrices always do, and arguments never. */
KR_API int kr_set_message_origin(int origin);

#endif
