#include "cli/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/text.h"

void json_key(json_object *object, const char *key) {
  printf("%s\"%s\": ", object->members++ ? ", " : "{", key);
}

void json_text(json_object *object, const char *key, const char *value) {
  json_key(object, key);
  putchar('"');
  for (const char *c = value; *c;) {
    const int length = *c == '"' || *c == '\\' ? 0 : printable_length(c);
    if (length > 0) {
      printf("%.*s", length, c);
    } else {
      printf("\\u%04x", (unsigned char)*c < 0x80 ? *c : 0xfffd); /* the replacement character */
    }
    c += length > 0 ? length : 1;
  }
  putchar('"');
}

void json_integer(json_object *object, const char *key, int64_t value) {
  json_key(object, key);
  printf("%" PRId64, value);
}

void json_number(double value) {
  if (isfinite(value)) {
    printf("%.17g", value);
  } else {
    printf("null");
  }
}

void json_real(json_object *object, const char *key, double value) {
  json_key(object, key);
  json_number(value);
}

void json_close(json_object *object) {
  printf(object->members ? "}" : "{}");
}
