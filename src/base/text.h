/* Text from files and drivers, made safe to show. */
#ifndef CLN_TEXT_H
#define CLN_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Bytes in the character at `text`; 0 at a control character, at broken UTF-8 and at the end. */
size_t cln_printable_length(const char *text);

/* Copies as much of `text` as fits, with each unprintable byte as \xNN. */
void cln_escape(char *out, size_t capacity, const char *text);

/* These ignore the case of ASCII letters in every locale: in Turkish, strcasecmp tells I from i. */
int cln_lower(char letter);
bool cln_same_name(const char *a, const char *b);
bool cln_name_holds(const char *name, const char *part);

#endif
