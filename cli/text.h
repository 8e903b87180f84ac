/* Numbers as people like to read them. */
#ifndef KRAIT_CLI_TEXT_H
#define KRAIT_CLI_TEXT_H

#include <stdint.h>

typedef struct text {
  char s[32];
} text;

text grouped(int64_t count);   /* "1,234,567" */
text duration(double seconds); /* "12 ms" */

#endif
