/* Random graphs, made of a transformer's motifs and of near misses of them. */
#ifndef TESTS_RANDOM_GRAPH_H
#define TESTS_RANDOM_GRAPH_H

#include "ggml/graphs.h"

/* Its variant is the seed. Those that are so many apart have as many tokens. */
graph_writer write_random_graph;
enum { TOKEN_COUNTS = 5 };

#endif
