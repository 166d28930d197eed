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

/* Each list ends in a motif without a writer. */
extern const motif motifs_of_attention[], motifs_of_products[], motifs_of_formulas[],
    motifs_of_experts[], motifs_of_heads[], motifs_of_hybrids[];

/* These go through all the lists. NULL past the last. */
const motif *motif_at(int index);
int motif_count(void);

#endif
