/* Printing JSON objects on standard output, each on one line. */
#ifndef KRAIT_CLI_JSON_H
#define KRAIT_CLI_JSON_H

#include <stdint.h>

/* It starts zeroed, and its first member opens it. */
typedef struct json_object {
  int members;
} json_object;

void json_key(json_object *object, const char *key); /* the caller prints its value */
void json_text(json_object *object, const char *key, const char *value);
void json_integer(json_object *object, const char *key, int64_t value);
void json_number(double value); /* null unless it is finite */
void json_real(json_object *object, const char *key, double value);
void json_close(json_object *object);

#endif
