/* The names that a mistyped one most resembles. */
#ifndef CLN_NEAREST_H
#define CLN_NEAREST_H

#include <stddef.h>

enum { CLN_NEAREST_NAMES = 3 };

/* Starts with `wanted` set and the rest zero. */
typedef struct cln_nearest {
    const char *wanted;
    struct cln_candidate {
        const char *name;
        size_t distance;
    } best[CLN_NEAREST_NAMES]; /* nearest first; of equals, the one considered first */
} cln_nearest;

void cln_nearest_consider(cln_nearest *nearest, const char *name);

/* Writes "'a', 'b' or 'c'", or as much of it as fits. */
void cln_nearest_list(const cln_nearest *nearest, char *out, size_t capacity);

#endif
