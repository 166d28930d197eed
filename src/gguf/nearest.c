#include "gguf/nearest.h"

#include "base/sizes.h"
#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Bounds the quadratic step. ggml's own names are shorter than this. */
enum { COMPARED_BYTES = 64 };

static bool same_letter(char a, char b)
{
    return cln_lower(a) == cln_lower(b);
}

/* Levenshtein's distance, one row of its table at a time. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_BYTES), b_length = strnlen(b, COMPARED_BYTES);
    uint64_t row[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        uint64_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            uint64_t replaced = diagonal + !same_letter(a[i], b[j]);
            diagonal = row[j + 1];
            row[j + 1] = cln_min(replaced, cln_min(row[j], row[j + 1]) + 1);
        }
    }
    return (size_t)row[b_length];
}

/* A name that only lacks its end, most often ".weight", counts as one slip. */
static size_t distance(const char *wanted, const char *name)
{
    while (*wanted && same_letter(*wanted, *name)) {
        wanted++;
        name++;
    }
    return *wanted ? edit_distance(wanted, name) : *name != '\0';
}

void cln_nearest_consider(cln_nearest *nearest, const char *name)
{
    struct cln_candidate candidate = {name, distance(nearest->wanted, name)};
    struct cln_candidate *best = nearest->best;
    size_t rank = 0;
    while (rank < CLN_NEAREST_NAMES && best[rank].name && best[rank].distance <= candidate.distance)
        rank++;
    if (rank == CLN_NEAREST_NAMES)
        return;
    memmove(best + rank + 1, best + rank, (CLN_NEAREST_NAMES - rank - 1) * sizeof *best);
    best[rank] = candidate;
}

void cln_nearest_list(const cln_nearest *nearest, char *out, size_t capacity)
{
    size_t used = 0;
    for (size_t i = 0; i < CLN_NEAREST_NAMES && nearest->best[i].name && used < capacity; i++) {
        bool last = i + 1 == CLN_NEAREST_NAMES || !nearest->best[i + 1].name;
        const char *joint = i == 0 ? "" : last ? " or " : ", ";
        used +=
            (size_t)snprintf(out + used, capacity - used, "%s'%s'", joint, nearest->best[i].name);
    }
}
