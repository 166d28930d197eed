/* The motif of attention that takes its heads raw: a layer from its products to its caches. */
#include "ggml/motifs/parts.h"

enum {
    THREE_TOKENS = 1,
    TWO_SEQUENCES,
    V_IN_ANOTHER_CELL,
    NOTHING_ROTATES_K,
    PART_ROTATES,
    NORMED_V,
    CELLS_OUT_OF_VIEW,
    SWAPPED_CACHES,
    LONG_CACHE, /* from here on, there are more launches */
    FIVE_TOKENS,
    VIEW_ASKEW,
    CACHE_OF_F32,
    ATTENDS_FIRST,
    COMPUTED_BIAS,
    RAW_ATTENTIONS
};

static tensor *raw_heads(test_graph *graph, tensor *x, int64_t count, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *bias = floats(graph, HEAD * count, 1);
    x = ggml_add(nodes, times_weights(graph, x, HEAD * count),
                 variant == COMPUTED_BIAS ? add_step(graph, ggml_neg(nodes, bias)) : bias);
    return ggml_reshape_3d(nodes, x, HEAD, count, x->ne[1]);
}

static tensor *normed_and_rotated(test_graph *graph, tensor *x, tensor *positions, int variant)
{
    x = ggml_mul(graph->nodes, normed(graph, x), floats(graph, HEAD, 1));
    return ggml_rope(graph->nodes, x, positions, variant == PART_ROTATES ? HEAD / 2 : HEAD,
                     variant == THREE_TOKENS ? 0 : GGML_ROPE_TYPE_NEOX);
}

/* Each sequence has its own part of the cache, and a token may land in another's. */
static tensor *as_attention_views(test_graph *graph, tensor *cache, int64_t sequences, int variant)
{
    int64_t cells = cache->ne[1] / sequences;
    size_t cell = cache->nb[1], head = cell / HEADS,
           offset = variant == VIEW_ASKEW          ? head
                    : variant == CELLS_OUT_OF_VIEW ? cell * (CELLS - 2)
                                                   : 0;
    return ggml_view_4d(graph->nodes, cache, HEAD, offset ? 2 : cells, HEADS, sequences, cell, head,
                        cell * (size_t)cells, offset);
}

static void write_raw_attention(test_graph *graph, int variant)
{
    enum { RATIO = 3, MANY_CELLS = 300 };
    struct ggml_context *nodes = graph->nodes;
    int64_t sequences = variant == TWO_SEQUENCES ? 2 : 1, tokens = variant == THREE_TOKENS ? 3
                                                                   : variant == FIVE_TOKENS
                                                                       ? 5
                                                                       : sequences * sequences;
    int count = variant == LONG_CACHE ? MANY_CELLS : CELLS;
    enum ggml_type type = variant == CACHE_OF_F32 ? GGML_TYPE_F32 : GGML_TYPE_F16;
    tensor *x = lasting_input(graph, WIDTH, tokens), *positions = indices(graph, tokens, 1, 100),
           *cells = indices(graph, tokens, 1, count),
           *caches[] = {add_weights(graph, type, WIDTH, count),
                        add_weights(graph, type, WIDTH, count)};
    tensor *q = normed_and_rotated(graph, raw_heads(graph, x, (int64_t)RATIO * HEADS, 0), positions,
                                   variant),
           *k = raw_heads(graph, x, HEADS, variant), *v = raw_heads(graph, x, HEADS, 0);
    add_step(graph, q = ggml_scale(nodes, q, 2));
    add_step(graph, v = variant == NORMED_V ? normed(graph, v) : v);
    add_step(graph, k = variant == NOTHING_ROTATES_K
                            ? k
                            : normed_and_rotated(graph, k, positions, variant));
    q = ggml_permute(nodes,
                     ggml_reshape_4d(nodes, q, HEAD, q->ne[1], tokens / sequences, sequences), 0, 2,
                     1, 3);
    tensor *out = ggml_flash_attn_ext(
        nodes, q, as_attention_views(graph, caches[variant == SWAPPED_CACHES], sequences, variant),
        as_attention_views(graph, caches[variant != SWAPPED_CACHES], sequences, variant), NULL,
        0.25F, 0, 0);
    tensor *stores[] = {
        ggml_set_rows(nodes, caches[0], ggml_reshape_2d(nodes, k, WIDTH, tokens), cells),
        ggml_set_rows(nodes, caches[1], ggml_reshape_2d(nodes, v, WIDTH, tokens),
                      variant == V_IN_ANOTHER_CELL ? indices(graph, 1, 1, count) : cells)};
    if (variant != ATTENDS_FIRST)
        add_step(graph, stores[0]), add_step(graph, stores[1]);
    add_result(graph, out), add_result(graph, stores[0]), add_result(graph, stores[1]);
    graph->tolerance = 1e-2; /* the CPU adds the values up in F16 */
}

const motif motifs_of_attention[] = {
    {write_raw_attention, RAW_ATTENTIONS, .launches = 4, .alike = LONG_CACHE},
    {NULL},
};
