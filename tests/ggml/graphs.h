/* Small graphs, written once and run on a device as llama.cpp would: ggml's allocator places them.
 */
#ifndef TESTS_GRAPHS_H
#define TESTS_GRAPHS_H

#include "support/random.h"

#include <ggml-alloc.h>
#include <ggml-backend.h>

enum { MOST_SOURCES = 32, MOST_RESULTS = 4 };

typedef struct {
    struct ggml_context *nodes, *weights;
    struct ggml_cgraph *graph;
    struct ggml_tensor *sources[MOST_SOURCES], *results[MOST_RESULTS];
    size_t source_count, result_count;

    ggml_backend_t backend;
    ggml_backend_buffer_t buffer;
    ggml_gallocr_t allocator;
} test_graph;

typedef void graph_writer(test_graph *graph, int variant);

/* Each gets random values. Integers count upwards, in steps of 3. */
struct ggml_tensor *add_weights(test_graph *graph, enum ggml_type type, int64_t k, int64_t n);
struct ggml_tensor *add_input(test_graph *graph, enum ggml_type type, int64_t k, int64_t n);

/* Its nodes run before those of later calls. */
struct ggml_tensor *add_step(test_graph *graph, struct ggml_tensor *node);
void add_result(test_graph *graph, struct ggml_tensor *node);

/* False if memory runs out. The graph must be closed even then. */
bool open_graph(test_graph *graph, ggml_backend_dev_t device, graph_writer *write, int variant);
void close_graph(test_graph *graph);

/* With new values for each seed. */
enum ggml_status run_graph(test_graph *graph, uint64_t seed);

/* Runs both, and compares their results. */
void assert_graphs_agree(test_graph *ours, test_graph *oracle, uint64_t seed);

/* Holds the graph against ggml's CPU backend, and returns the launches of one run. */
size_t assert_runs_right(ggml_backend_dev_t device, graph_writer *write, int variant);

/* A decoding llama layer with experts, for so many tokens. */
graph_writer write_layer;

#endif
