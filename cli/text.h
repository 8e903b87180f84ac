/* Formats numbers for people, and escapes names so that they cannot send control codes to a
   terminal. */
#ifndef KRAIT_CLI_TEXT_H
#define KRAIT_CLI_TEXT_H

#include <krait/krait.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct text {
  char s[32];
} text;

text grouped(int64_t count);       /* "1,234,567" */
text duration(double seconds);     /* "12 ms" */
text complex_number(kr_complex z); /* "0.5", or "0.5+2i" */

/* Adds to a string in a buffer of `size` bytes. Returns false if the result had to be cut. */
bool append(char *string, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The bytes of the character of UTF-8 at `s`, or 0 if it is malformed or a control code. */
int printable_length(const char *s);

/* Prints one line, with each unprintable byte as \xNN. */
void print_plain(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
