/* Fusions for the recurrent layers of hybrid models, whose many small nodes cost a launch each. */
#include "ggml/graph/convolutions.h"
#include "ggml/graph/fusions.h"

#include <math.h>
#include <string.h>

/* Takes the next node if it copies the last states to the cache. Where they are also read from
 * there, one sequence could overwrite another's. */
static void take_keeping(plugin_window *window, plugin_recurrence *of)
{
    const struct ggml_tensor *copy = plugin_next_node(window), states = plugin_last_states_of(of);
    if (!copy || plugin_op_of(copy) != PLUGIN_CPY || copy->type != GGML_TYPE_F32 ||
        !ggml_is_contiguous(copy) || !ggml_is_contiguous(copy->src[0]) ||
        copy->src[0]->view_src != of->node || copy->src[0]->data != states.data ||
        !plugin_has_quads(copy) || ggml_nbytes(copy) != ggml_nbytes(&states) ||
        copy->buffer == of->node->buffer || (states.ne[3] > 1 && plugin_overlap(copy, of->state)))
        return;
    plugin_take(window, of->kept = copy);
}

bool plugin_fuse_keeping(plugin_builder *builder, plugin_window *window)
{
    plugin_recurrence is = plugin_recurrence_of(window->nodes[0]);
    take_keeping(window, &is);
    if (is.kept)
        plugin_emit_recurred(builder, &is);
    return is.kept != NULL;
}

enum { MOST_RAW_TOKENS = 16 };

/* A delta net with the norms of its queries and keys, and the products that give its two gates. */
typedef struct {
    plugin_recurrence is;
    const struct ggml_tensor *products[2];
} delta_net;

/* Rows made of length 1: x / max(sqrt(x . x + added), least). */
typedef struct {
    const struct ggml_tensor *rows, *result; /* NULL if the nodes do something else */
    float added, least;
} unit_norm;

/* `first` is taken. Since ggml 1.0.0, llama.cpp scales an RMS norm in place of an L2 norm. */
static unit_norm take_unit_norm(plugin_window *window, const struct ggml_tensor *first)
{
    if (first && plugin_op_of(first) == PLUGIN_L2_NORM)
        return (unit_norm){first->src[0], first, .least = ggml_get_op_params_f32(first, 0)};
    if (!first || plugin_op_of(first) != PLUGIN_RMS_NORM)
        return (unit_norm){0};
    const struct ggml_tensor *scaled = plugin_take_reader(window, first, PLUGIN_SCALE, NULL);
    float width = (float)first->ne[0];
    if (!scaled || ggml_get_op_params_f32(scaled, 0) != 1.0F / sqrtf(width) ||
        ggml_get_op_params_f32(scaled, 1) != 0)
        return (unit_norm){0};
    return (unit_norm){first->src[0], scaled, .added = ggml_get_op_params_f32(first, 0) * width};
}

static unit_norm take_next_unit_norm(plugin_window *window)
{
    const struct ggml_tensor *first = plugin_next_node(window);
    plugin_take(window, first);
    return take_unit_norm(window, first);
}

/* Takes all that follows the norm of the queries. For a prompt, a raw net would cost more. */
static bool take_delta_net(const plugin_builder *builder, plugin_window *window, unit_norm queries,
                           delta_net *net)
{
    const struct ggml_tensor *bias = NULL, *rate = NULL;
    const unit_norm keys = take_next_unit_norm(window);
    const struct ggml_tensor *first = plugin_take_next(window, PLUGIN_MUL_MAT);
    const struct ggml_tensor *sum = plugin_take_reader(window, first, PLUGIN_ADD, &bias);
    const struct ggml_tensor *time = plugin_take_reader(window, sum, PLUGIN_UNARY, NULL);
    const struct ggml_tensor *decay = plugin_take_reader(window, time, PLUGIN_MUL, &rate);
    const struct ggml_tensor *second = plugin_take_next(window, PLUGIN_MUL_MAT);
    const struct ggml_tensor *strength = plugin_take_reader(window, second, PLUGIN_UNARY, NULL);
    const struct ggml_tensor *node = plugin_take_next(window, PLUGIN_GATED_DELTA_NET);
    if (!queries.result || !keys.result || !decay || !node ||
        !plugin_is_unary(time, GGML_UNARY_OP_SOFTPLUS) ||
        !plugin_is_unary(strength, GGML_UNARY_OP_SIGMOID))
        return false;
    const struct ggml_tensor *skipped[] = {queries.result, keys.result, NULL, decay, strength};
    for (size_t i = 0; i < sizeof skipped / sizeof *skipped; i++)
        if (skipped[i] && !plugin_is_only_for(window, skipped[i], node->src[i]))
            return false;

    *net = (delta_net){plugin_recurrence_of(node), {first, second}};
    plugin_recurrence *is = &net->is;
    is->query = queries.rows, is->key = keys.rows, is->rate = rate, is->bias = bias;
    is->added_square = keys.added, is->least_length = keys.least;
    int64_t heads = is->value->ne[1];
    const struct ggml_tensor *early[] = {is->query, is->key, rate, bias};
    for (size_t i = 0; i < sizeof early / sizeof *early; i++)
        if (plugin_overlap(node, early[i]) ||
            !(i < 2 ? ggml_are_same_shape(early[i], node->src[i]) && plugin_has_quads(early[i])
                    : plugin_is_float_vector(early[i], heads)))
            return false;
    return is->gate.ne[0] == 1 && first->ne[0] == heads && ggml_is_matrix(first) &&
           ggml_are_same_shape(first, second) && first->ne[1] <= MOST_RAW_TOKENS &&
           keys.added == queries.added && keys.least == queries.least &&
           2 * ggml_nbytes(first) <= builder->device->scratch_bytes;
}

/* The gates go to the scratch, since ggml may have given both one place. */
static void emit_delta_net(plugin_builder *builder, plugin_window *window, delta_net *net)
{
    const struct ggml_tensor *const *products = net->products;
    int64_t heads = products[0]->ne[0];
    struct ggml_tensor results =
        plugin_scratch_rows(builder->device, GGML_TYPE_F32, 2 * heads, products[0]->ne[1]);
    bool swapped = (uintptr_t)products[1]->src[0]->data < (uintptr_t)products[0]->src[0]->data;
    plugin_emit_side_by_side(builder,
                             (const struct ggml_tensor *[]){products[swapped], products[!swapped]},
                             2, &results);
    struct ggml_tensor *gates[] = {&net->is.gate, &net->is.strength};
    for (size_t i = 0; i < 2; i++) {
        struct ggml_tensor own =
            plugin_view_of(&results, (i != swapped) * (size_t)heads * sizeof(float));
        memcpy(own.ne, gates[i]->ne, sizeof own.ne);
        own.nb[1] = sizeof(float), own.nb[2] = results.nb[1],
        own.nb[3] = results.nb[1] * (size_t)own.ne[2];
        *gates[i] = own;
    }
    take_keeping(window, &net->is);
    plugin_emit_recurred(builder, &net->is);
}

bool plugin_fuse_delta_net(plugin_builder *builder, plugin_window *window)
{
    delta_net net;
    if (!take_delta_net(builder, window, take_unit_norm(window, window->nodes[0]), &net))
        return false;
    emit_delta_net(builder, window, &net);
    return true;
}

/* The same from the copy of the states on, which the net can read where they are. The
 * convolution's history may come before that. */
bool plugin_fuse_picked_delta_net(plugin_builder *builder, plugin_window *window)
{
    plugin_convolution before = {0};
    const struct ggml_tensor *states = plugin_take_history(builder, window, &before)
                                           ? plugin_take_next(window, PLUGIN_GET_ROWS)
                                           : window->nodes[0];
    delta_net net;
    if (!states || !plugin_picks_one_state(states) || !plugin_has_quads(states->src[0]) ||
        !plugin_take_convolution(window, plugin_take_next(window, PLUGIN_SSM_CONV), &before) ||
        !take_delta_net(builder, window, take_next_unit_norm(window), &net) ||
        !plugin_is_only_for(window, states, net.is.state))
        return false;
    net.is.state = states->src[0], net.is.cells = states->src[1];
    if (plugin_overlap(net.is.cells, before.out) || plugin_overlap(net.is.cells, net.is.node))
        return false;
    plugin_emit_convolved(builder, &before);
    emit_delta_net(builder, window, &net);
    return true;
}
