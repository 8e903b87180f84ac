#include "cli/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void json_key(json_object *object, const char *key) {
  printf("%s\"%s\": ", object->members++ ? ", " : "{", key);
}

void json_text(json_object *object, const char *key, const char *value) {
  json_key(object, key);
  putchar('"');
  for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
    if (*c < ' ' || *c == '"' || *c == '\\') {
      printf("\\u%04x", *c);
    } else {
      putchar(*c);
    }
  }
  putchar('"');
}

void json_integer(json_object *object, const char *key, int64_t value) {
  json_key(object, key);
  printf("%" PRId64, value);
}

void json_real(json_object *object, const char *key, double value) {
  json_key(object, key);
  if (isfinite(value)) {
    printf("%.17g", value);
  } else {
    printf("null");
  }
}

void json_close(json_object *object) {
  printf(object->members ? "}" : "{}");
}
