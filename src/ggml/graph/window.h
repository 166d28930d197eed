/* The next few nodes that have work, and which of them a fusion has taken. */
#ifndef PLUGIN_WINDOW_H
#define PLUGIN_WINDOW_H

#include "ggml/ops/ops.h"

enum { PLUGIN_WINDOW_NODES = 24 };

typedef struct {
    const struct ggml_cgraph *graph;
    const struct ggml_tensor *nodes[PLUGIN_WINDOW_NODES];
    size_t count;
    uint32_t taken; /* a bit for each node */
} plugin_window;

bool plugin_has_work(const struct ggml_tensor *node);

/* In the whole graph, of which ours may be a part. -1 for an output, or where ggml has no count. */
int plugin_readers(const struct ggml_cgraph *graph, const struct ggml_tensor *tensor);

/* From the graph's node `first` on. It ends before one that has work and is not `fusable`. */
plugin_window plugin_window_at(const struct ggml_cgraph *graph, const bool *fusable, int first);

/* The node with this operation that alone reads the result, as it is or reshaped, so that the
 * result need not be stored. `other`, if given, gets the operand that is not the result. */
const struct ggml_tensor *plugin_sole_reader(const plugin_window *window,
                                             const struct ggml_tensor *result, plugin_op op,
                                             const struct ggml_tensor **other);

/* Whether the operand is the result, as it is or reshaped. */
bool plugin_is_reshaped(const struct ggml_tensor *operand, const struct ggml_tensor *result);

/* Whether the operand is the result, and nothing else reads that. */
bool plugin_is_only_for(const plugin_window *window, const struct ggml_tensor *result,
                        const struct ggml_tensor *operand);

/* After those that are taken; NULL at the end. */
const struct ggml_tensor *plugin_next_node(const plugin_window *window);

void plugin_take(plugin_window *window, const struct ggml_tensor *node);

/* Each takes the next node and returns it, or returns NULL. The second wants one that alone reads
 * the result, which may be NULL. */
const struct ggml_tensor *plugin_take_next(plugin_window *window, plugin_op op);
const struct ggml_tensor *plugin_take_reader(plugin_window *window,
                                             const struct ggml_tensor *result, plugin_op op,
                                             const struct ggml_tensor **other);

/* How many are taken, or 0 if one was passed over: no node may change its turn. */
size_t plugin_taken_count(const plugin_window *window);

/* Whether a lane that stores a value of `out` cannot harm another lane's read of `in`. */
bool plugin_may_write(const struct ggml_tensor *out, const struct ggml_tensor *in);

/* NULL is not. */
bool plugin_is_unary(const struct ggml_tensor *node, enum ggml_unary_op op);
bool plugin_is_float_vector(const struct ggml_tensor *tensor, int64_t length);

/* Whether a GET_ROWS copies one cell of a cache of f32, which could be read where it is instead. */
bool plugin_picks_one_state(const struct ggml_tensor *node);

#endif
