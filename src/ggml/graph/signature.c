#include "ggml/graph/signature.h"

#include "ggml/graph/lower.h"
#include "ggml/ops/table.h"

#include <stdlib.h>
#include <string.h>

/* Type, buffer, shape, operation, parameters, flags, operands and address. */
enum { TELLING_BYTES = offsetof(struct ggml_tensor, name) };

static uint64_t number_of(const struct ggml_cgraph *graph)
{
#if PLUGIN_GGML_NUMBERS_GRAPHS
    return graph->uid;
#else
    (void)graph;
    return 0;
#endif
}

bool plugin_has_number_of(const plugin_signature *signature, const struct ggml_cgraph *graph)
{
    return signature->number != 0 && signature->number == number_of(graph);
}

static void append(plugin_signature *signature, const void *bytes, size_t size)
{
    if (signature->bytes)
        memcpy(signature->bytes + signature->size, bytes, size);
    signature->size += size;
}

static void append_nodes(plugin_signature *signature, const struct ggml_cgraph *graph)
{
    for (int i = 0; i < graph->n_nodes; i++) {
        const struct ggml_tensor *node = graph->nodes[i];
        append(signature, &(int){plugin_readers(graph, node)}, sizeof(int));
        append(signature, node, TELLING_BYTES);
        for (size_t s = 0; s < GGML_MAX_SRC && plugin_has_work(node); s++)
            if (node->src[s])
                append(signature, node->src[s], TELLING_BYTES);
    }
}

plugin_signature plugin_signature_of(const struct ggml_cgraph *graph)
{
    plugin_signature measured = {0};
    append_nodes(&measured, graph);
    plugin_signature signature = {.number = number_of(graph), .bytes = malloc(measured.size + 1)};
    append_nodes(&signature, graph);
    return signature;
}

bool plugin_signatures_match(const plugin_signature *a, const plugin_signature *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}
