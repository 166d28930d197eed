/* Motifs of layers that carry a state from token to token. */
#include "ggml/motifs/parts.h"

#include <ggml-backend-impl.h>

#include <math.h>

enum {
    TWO_TAPS = 1,
    FIVE_TAPS,
    KEEPS_THE_OLDEST,
    KEEPS_ASKEW,
    AS_IN_MAMBA,
    SHARED_VIEW,
    SCALAR_BIAS,
    RELU_AFTER,
    SLIDES
};

/* Cell 1 of the cache is read. */
static void write_slide(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t taps = variant == TWO_TAPS    ? 2
                   : variant == FIVE_TAPS ? 5
                                          : 4,
            extra = variant == AS_IN_MAMBA ? 8 : 0;
    tensor *x = lasting_input(graph, WIDTH, 1), *cache = floats(graph, (taps - 1) * WIDTH, 3);
    tensor *past = ggml_get_rows(nodes, cache, add_weights(graph, GGML_TYPE_I32, 1, 1));
    tensor *product = times_weights(graph, x, WIDTH + extra);
    tensor *fresh =
        extra ? ggml_view_1d(nodes, product, WIDTH, (size_t)extra * sizeof(float)) : product;
    tensor *joined = ggml_concat(nodes, ggml_reshape_2d(nodes, past, taps - 1, WIDTH),
                                 ggml_transpose(nodes, fresh), 0);
    tensor *whole = variant == SHARED_VIEW ? ggml_reshape(nodes, joined, joined) : joined;
    tensor *kept = ggml_view_2d(nodes, whole, taps - 1, WIDTH, joined->nb[1],
                                variant == KEEPS_THE_OLDEST ? 0 : sizeof(float));
    size_t place = variant == KEEPS_ASKEW ? cache->nb[1] + 64 : (extra ? 2 : 1) * cache->nb[1];
    add_step(graph, ggml_cpy(nodes, kept, ggml_view_1d(nodes, cache, cache->ne[0], place)));
    tensor *sum = ggml_ssm_conv(nodes, joined, floats(graph, taps, WIDTH));
    if (extra || variant == SCALAR_BIAS)
        sum = ggml_add(nodes, sum, floats(graph, extra ? WIDTH : 1, 1));
    add_result(graph, (variant == RELU_AFTER ? ggml_relu : ggml_silu)(nodes, sum));
    add_result(graph, ggml_view_tensor(nodes, cache));
    if (extra)
        add_result(graph, product);
    if (variant == SHARED_VIEW)
        add_result(graph, ggml_sqr(nodes, whole));
}

enum {
    OTHER_EPSILON = 1,
    OTHER_LENGTH,
    SHIFTED,
    RELU_TIME,
    RELU_STRENGTH,
    SCALAR_RATE,
    KEEPS_THE_OUTPUTS,
    DELTA_NETS
};

static tensor *l2_norm(test_graph *graph, tensor *rows, int variant)
{
    return ggml_l2_norm(graph->nodes, rows, variant == OTHER_EPSILON ? 9 : 1e-6F);
}

/* With an epsilon that is large enough to tell. */
static tensor *scaled_rms_norm(test_graph *graph, tensor *rows, int variant)
{
    rows = ggml_rms_norm(graph->nodes, rows, variant == OTHER_EPSILON ? 9 : 0.25F);
    return ggml_scale_bias(graph->nodes, rows, variant == OTHER_LENGTH ? 1 : 1 / sqrtf(HEAD),
                           variant == SHIFTED ? 1 : 0);
}

static void write_delta_net(test_graph *graph, int variant,
                            tensor *norm(test_graph *, tensor *, int))
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = lasting_input(graph, WIDTH, 1), *heads[3];
    for (int i = 0; i < 3; i++) {
        heads[i] = lasting_input(graph, HEAD, HEADS);
        if (i < 2)
            heads[i] = add_step(graph, norm(graph, heads[i], i ? variant : 0));
    }
    tensor *time = ggml_add(nodes, times_weights(graph, x, HEADS), floats(graph, HEADS, 1));
    time = (variant == RELU_TIME ? ggml_relu : ggml_softplus)(nodes, time);
    tensor *decay = add_step(
        graph, ggml_mul(nodes, time, floats(graph, variant == SCALAR_RATE ? 1 : HEADS, 1)));
    tensor *strength = (variant == RELU_STRENGTH ? ggml_relu : ggml_sigmoid)(
        nodes, times_weights(graph, x, HEADS));
    decay = ggml_reshape_2d(nodes, decay, 1, HEADS),
    strength = ggml_reshape_2d(nodes, strength, 1, HEADS);
    tensor *cache = floats(graph, (int64_t)HEAD * WIDTH, 1),
           *state = ggml_reshape_3d(nodes, cache, HEAD, HEAD, HEADS);
#if GGML_BACKEND_API_VERSION < 3
    tensor *net = ggml_gated_delta_net(nodes, heads[0], heads[1], heads[2], decay, strength, state);
#else
    tensor *net =
        ggml_gated_delta_net(nodes, heads[0], heads[1], heads[2], decay, strength, state, 1);
#endif
    add_result(graph, net);
    size_t first = variant == KEEPS_THE_OUTPUTS ? 0 : WIDTH * sizeof(float);
    add_result(graph, ggml_cpy(nodes, ggml_view_1d(nodes, net, cache->ne[0], first), cache));
}

static void write_older_delta_net(test_graph *graph, int variant)
{
    write_delta_net(graph, variant, l2_norm);
}

static void write_newer_delta_net(test_graph *graph, int variant)
{
    write_delta_net(graph, variant, scaled_rms_norm);
}

const motif motifs_of_hybrids[] = {
    {write_slide, SLIDES, .launches = 2},
    {write_older_delta_net, OTHER_EPSILON + 1, .launches = 3},
    {write_newer_delta_net, DELTA_NETS, .launches = 3},
    {NULL},
};
