/* Small graphs, written once and run on a device as llama.cpp would: ggml's allocator places them.
 */
#ifndef TESTS_GRAPHS_H
#define TESTS_GRAPHS_H

#include "support/random.h"

#include <ggml-alloc.h>
#include <ggml-backend.h>

enum { MOST_SOURCES = 128, MOST_RESULTS = 128 };

typedef struct {
    struct ggml_context *nodes, *weights, *host_weights;
    struct ggml_cgraph *graph;
    struct ggml_tensor *sources[MOST_SOURCES], *results[MOST_RESULTS];
    int limits[MOST_SOURCES]; /* of indices */
    size_t source_count, result_count;

    int variant;

    /* For the writer to set. */
    bool is_scheduled; /* ggml's scheduler shares it between the device and the CPU */
    double tolerance;  /* for each row of a result, if the usual is too tight */

    ggml_backend_t backend, cpu;
    ggml_backend_buffer_t buffer, host_buffer;
    ggml_gallocr_t allocator;
    ggml_backend_sched_t scheduler;
} test_graph;

typedef void graph_writer(test_graph *graph, int variant);

/* Each gets random values. Integers count upwards, in steps of 3. */
struct ggml_tensor *add_source(test_graph *graph, struct ggml_tensor *tensor);
struct ggml_tensor *add_weights(test_graph *graph, enum ggml_type type, int64_t k, int64_t n);
struct ggml_tensor *add_input(test_graph *graph, enum ggml_type type, int64_t k, int64_t n);

/* The last source gets integers below `limit` instead, of which any `limit` neighbours differ. */
struct ggml_tensor *as_indices(test_graph *graph, struct ggml_tensor *last, int limit);

struct ggml_tensor *times_weights(test_graph *graph, struct ggml_tensor *x, int64_t n);

/* An operation that no device has: it halves x, or a copy of it. */
struct ggml_tensor *only_for_cpu(test_graph *graph, struct ggml_tensor *x, bool in_place);

/* Its nodes run before those of later calls. */
struct ggml_tensor *add_step(test_graph *graph, struct ggml_tensor *node);
struct ggml_tensor *add_result(test_graph *graph, struct ggml_tensor *node);

ggml_backend_dev_t cpu_device(void);

/* False if memory runs out. The graph must be closed even then. */
bool open_graph(test_graph *graph, ggml_backend_dev_t device, graph_writer *write, int variant);
void close_graph(test_graph *graph);

/* With new values for each seed. */
enum ggml_status run_graph(test_graph *graph, uint64_t seed);

/* Runs both, and compares their results. A failure names the variant. */
void assert_graphs_agree(test_graph *ours, test_graph *oracle, uint64_t seed);

/* Holds the graph against ggml's CPU backend, and returns the launches of one run. */
size_t assert_runs_right(ggml_backend_dev_t device, graph_writer *write, int variant);

/* A decoding llama layer with experts, for so many tokens. */
graph_writer write_layer;

#endif
