/* For each fusion, a graph that it matches, and near misses: graphs that differ in one thing, and
 * that the fusion would get wrong. */
#ifndef TESTS_MOTIFS_H
#define TESTS_MOTIFS_H

#include "ggml/graphs.h"

/* Variant 0 is the match. Its first result is what the fusion leaves. */
typedef struct {
    graph_writer *write;
    int variants;
    size_t launches; /* of the match */
    int alike;       /* 0, or how many of the first variants fuse as well */
} motif;

extern const motif *const motifs[];
extern const int motif_count;

extern const motif raw_attention; /* one of them */

#endif
