/* Fusions of what happens to attention's heads. A chain follows a result from reader to reader, for
 * as long as each is the next stage that cl/graph/heads.cl has. */
#include "ggml/graph/fusions.h"

#include <string.h>

enum { USUAL_WIDTH = 128, MOST_MIXED_TOKENS = 16 }; /* a product mixes more of them sooner */

typedef struct {
    plugin_window *window;
    int64_t most_staged; /* of a head's values */
    plugin_chain chains[CLN_CHAINS];
    size_t count;
    const struct ggml_tensor *rope, *mixer; /* of any chain so far */

    plugin_chain *chain;              /* the one being followed */
    const struct ggml_tensor *result; /* its last node */
    bool has_heads;                   /* a node has told their width */
} follower;

static int64_t token_length(const plugin_chain *chain)
{
    return chain->from.ne[0] * chain->from.ne[1];
}

/* Cuts each token's values, which are packed, into heads. */
static void cut_into_heads(struct ggml_tensor *tensor, int64_t length, int64_t width)
{
    tensor->ne[0] = width, tensor->ne[1] = length / width;
    tensor->nb[1] = ggml_row_size(tensor->type, width);
}

/* Rows of tokens, as [width, heads, tokens]. */
static struct ggml_tensor as_heads(struct ggml_tensor rows, int64_t width)
{
    rows.ne[2] = rows.ne[1], rows.nb[2] = rows.nb[1];
    cut_into_heads(&rows, rows.ne[0], width);
    return rows;
}

static bool adopt_heads(follower *at, const struct ggml_tensor *node)
{
    struct ggml_tensor *from = &at->chain->from;
    if (!at->has_heads && node->ne[0] * node->ne[1] == token_length(at->chain) &&
        node->ne[0] % 2 == 0) {
        cut_into_heads(from, token_length(at->chain), node->ne[0]);
        at->has_heads = true;
    }
    return ggml_are_same_shape(from, node);
}

static const struct ggml_tensor *reader(const follower *at, plugin_op op,
                                        const struct ggml_tensor **other)
{
    const struct ggml_tensor *node = plugin_sole_reader(at->window, at->result, op, other);
    return node && at->result->type == GGML_TYPE_F32 &&
                   (op == PLUGIN_SET_ROWS || ggml_is_contiguous(node))
               ? node
               : NULL;
}

static const struct ggml_tensor *take(follower *at, const struct ggml_tensor *node)
{
    plugin_take(at->window, node);
    return at->result = node;
}

/* ---- The stages ------------------------------------------------------------------------------ */

static void follow_bias(follower *at)
{
    const struct ggml_tensor *bias, *node = reader(at, PLUGIN_ADD, &bias);
    if (node && bias == node->src[1] && plugin_is_float_vector(bias, token_length(at->chain)))
        at->chain->bias = bias, take(at, node);
}

static void follow_norm(follower *at)
{
    const struct ggml_tensor *node = reader(at, PLUGIN_RMS_NORM, NULL);
    if (node && adopt_heads(at, node))
        at->chain->norm = take(at, node);
}

static void follow_weight(follower *at)
{
    const struct ggml_tensor *weight, *node = reader(at, PLUGIN_MUL, &weight);
    if (node && at->has_heads && weight == node->src[1] &&
        plugin_is_float_vector(weight, at->chain->from.ne[0]))
        at->chain->weight = weight, take(at, node);
}

static bool rotate_alike(const struct ggml_tensor *a, const struct ggml_tensor *b)
{
    return a->src[1] == b->src[1] && a->src[2] == b->src[2] &&
           memcmp(a->op_params, b->op_params, sizeof a->op_params) == 0;
}

static void follow_rope(follower *at)
{
    const struct ggml_tensor *node = reader(at, PLUGIN_ROPE, NULL);
    if (node && (!at->rope || rotate_alike(at->rope, node)) && adopt_heads(at, node))
        at->rope = at->chain->rope = take(at, node);
}

static void follow_scale(follower *at)
{
    const struct ggml_tensor *node = reader(at, PLUGIN_SCALE, NULL);
    if (node && ggml_get_op_params_f32(node, 1) == 0)
        at->chain->scale = ggml_get_op_params_f32(take(at, node), 0);
}

static bool can_stage(const follower *at, int64_t unit)
{
    int64_t width = at->chain->from.ne[0];
    return width % unit == 0 && width <= at->most_staged;
}

/* llama.cpp mixes the heads of a quantized cache with a Hadamard matrix. */
static void follow_mixer(follower *at)
{
    const struct ggml_tensor *mixer, *node = reader(at, PLUGIN_MUL_MAT, &mixer);
    if (node && mixer == node->src[0] && mixer->type == GGML_TYPE_F32 &&
        ggml_is_contiguous(mixer) && !mixer->view_src && ggml_is_matrix(mixer) &&
        mixer->ne[0] == mixer->ne[1] && mixer->ne[0] % 4 == 0 && can_stage(at, mixer->ne[0]) &&
        at->chain->from.ne[2] <= MOST_MIXED_TOKENS &&
        (!at->mixer || plugin_chunk_at(at->mixer, 0).buffer == plugin_chunk_at(mixer, 0).buffer))
        at->mixer = at->chain->mixer = mixer, take(at, node);
}

static bool follow_store(follower *at)
{
    const struct ggml_tensor *cells, *node = reader(at, PLUGIN_SET_ROWS, &cells);
    const struct ggml_tensor *from = &at->chain->from;
    if (!node || cells != node->src[1] || !ggml_is_matrix(node) ||
        node->ne[0] != token_length(at->chain) || from->ne[3] != 1 ||
        (ggml_is_quantized(node->type) && !can_stage(at, ggml_blck_size(node->type))))
        return false;
    at->chain->cells = cells;
    at->chain->to = as_heads(*take(at, node), from->ne[0]);
    return true;
}

/* From the stage after a norm on. Without a store, the heads go where the last result would. */
static void follow_to_end(follower *at)
{
    if (!at->chain->rope) {
        follow_weight(at);
        follow_rope(at);
    }
    follow_scale(at);
    follow_mixer(at);
    if (follow_store(at))
        return;
    struct ggml_tensor *to = &at->chain->to;
    *to = *at->result;
    if (ggml_are_same_shape(to, &at->chain->from))
        return;
    memcpy(to->ne, at->chain->from.ne, sizeof to->ne);
    for (size_t side = 1; side < GGML_MAX_DIMS; side++)
        to->nb[side] = to->nb[side - 1] * (size_t)to->ne[side - 1];
}

/* ---- The fusions ----------------------------------------------------------------------------- */

static void begin_chain(follower *at, struct ggml_tensor from, const struct ggml_tensor *node)
{
    at->chain = &at->chains[at->count++];
    *at->chain = (plugin_chain){.from = from, .scale = 1};
    take(at, node);
}

/* Nothing that is written may be read, by any chain. */
static bool is_safe(const follower *at)
{
    for (const plugin_chain *writer = at->chains; writer < at->chains + at->count; writer++) {
        for (const plugin_chain *chain = at->chains; chain < at->chains + at->count; chain++) {
            const struct ggml_tensor *read[] = {chain->bias,
                                                chain->weight,
                                                chain->mixer,
                                                chain->cells,
                                                chain->rope ? chain->rope->src[1] : NULL,
                                                chain->rope ? chain->rope->src[2] : NULL,
                                                chain == writer ? NULL : &chain->to};
            for (size_t i = 0; i < sizeof read / sizeof *read; i++)
                if (plugin_overlap(&writer->to, read[i]))
                    return false;
            if (plugin_overlap(&writer->to, &chain->from) &&
                (writer->cells || !plugin_coincide(&writer->to, &chain->from)))
                return false;
        }
    }
    return true;
}

/* If one chain is staged, all are. */
static bool fits_local_memory(const follower *at)
{
    bool staged = false, too_wide = false;
    for (const plugin_chain *chain = at->chains; chain < at->chains + at->count; chain++) {
        staged |= plugin_is_staged(chain);
        too_wide |= chain->from.ne[0] > at->most_staged;
    }
    return !(staged && too_wide);
}

/* One chain, from a norm or a rotation. */
bool plugin_fuse_heads(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *node = window->nodes[0];
    follower at = {.window = window,
                   .most_staged = (int64_t)cln_most_staged(&builder->profile),
                   .has_heads = true};
    begin_chain(&at, *node->src[0], node);
    *(plugin_op_of(node) == PLUGIN_ROPE ? &at.chain->rope : &at.chain->norm) = node;
    follow_to_end(&at);
    if (!(at.chain->rope || at.chain->cells) || node->ne[0] % 2 || plugin_taken_count(window) < 2 ||
        !is_safe(&at))
        return false;
    plugin_emit_chains(builder, at.chains, at.count);
    return true;
}

static bool is_projection_of(const struct ggml_tensor *node, const struct ggml_tensor *x)
{
    return plugin_op_of(node) == PLUGIN_MUL_MAT && node->src[1] == x && ggml_is_matrix(node) &&
           ggml_is_contiguous(node->src[0]) && node->ne[0] % 2 == 0;
}

/* In the order of their weights. Returns their count. */
static size_t find_projections(const plugin_window *window, const struct ggml_tensor **found)
{
    size_t count = 0;
    for (size_t i = 0; i < window->count && count < CLN_CHAINS; i++) {
        const struct ggml_tensor *node = window->nodes[i];
        if (!is_projection_of(node, window->nodes[0]->src[1]))
            continue;
        size_t at = count++;
        for (; at > 0 && (uintptr_t)found[at - 1]->src[0]->data > (uintptr_t)node->src[0]->data;
             at--)
            found[at] = found[at - 1];
        found[at] = node;
    }
    return count;
}

/* All products run first, so no chain may be what one of them reads. x's place is free by then. */
static bool feeds_a_product(const follower *at, const struct ggml_tensor **products)
{
    for (const plugin_chain *chain = at->chains; chain < at->chains + at->count; chain++)
        for (size_t i = 0; i < at->count; i++)
            if (plugin_overlap(&chain->to, products[i]->src[0]) ||
                plugin_owner_of(&chain->to) == plugin_owner_of(products[i]->src[1]))
                return true;
    return false;
}

/* Q, K and V go to the scratch, since ggml may have given two of them one place. */
bool plugin_fuse_projections(plugin_builder *builder, plugin_window *window)
{
    const struct ggml_tensor *nodes[CLN_CHAINS];
    if (!is_projection_of(window->nodes[0], window->nodes[0]->src[1]))
        return false;
    size_t count = find_projections(window, nodes);
    int64_t columns = 0, column = 0;
    for (size_t i = 0; i < count; i++)
        columns += nodes[i]->ne[0];
    struct ggml_tensor results =
        plugin_scratch_rows(builder->device, GGML_TYPE_F32, columns, window->nodes[0]->ne[1]);
    if (count < 2 || ggml_nbytes(&results) > builder->device->scratch_bytes)
        return false;

    follower at = {.window = window, .most_staged = (int64_t)cln_most_staged(&builder->profile)};
    bool stores = false;
    for (size_t i = 0; i < count; column += nodes[i++]->ne[0]) {
        int64_t length = nodes[i]->ne[0];
        begin_chain(&at,
                    as_heads(plugin_columns_of(&results, column, length),
                             MIN(length & -length, USUAL_WIDTH)),
                    nodes[i]);
        at.has_heads = false;
        follow_bias(&at);
        follow_norm(&at);
        follow_to_end(&at);
        stores |= at.chain->cells != NULL;
    }
    if (!(at.rope || stores) || plugin_taken_count(window) == 0 || !is_safe(&at) ||
        feeds_a_product(&at, nodes) || !fits_local_memory(&at))
        return false;
    plugin_emit_side_by_side(builder, nodes, count, &results);
    plugin_emit_chains(builder, at.chains, at.count);
    return true;
}
