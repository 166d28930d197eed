#include "ggml/motifs.h"

#include "ggml/motif_parts.h"

#include <ggml-backend-impl.h>

#include <math.h>

/* ---- Products -------------------------------------------------------------------------------- */

enum { OTHER_X = 1, OTHER_TYPE, OTHER_STRIDE, UP_FIRST, QUICK_GELU, HALVES, SWAPPED_HALVES, GATES };

static void write_gate(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = lasting_input(graph, WIDTH, TOKENS);
    if (variant >= HALVES) {
        add_result(graph, ggml_glu(nodes, times_weights(graph, x, (int64_t)2 * WIDTH),
                                   GGML_GLU_OP_SWIGLU, variant == SWAPPED_HALVES));
        return;
    }
    tensor *gate = times_weights(graph, x, WIDTH);
    tensor *w = add_weights(graph, variant == OTHER_TYPE ? GGML_TYPE_F16 : GGML_TYPE_F32,
                            variant == OTHER_STRIDE ? 2 * WIDTH : WIDTH, WIDTH);
    if (variant == OTHER_STRIDE)
        w = ggml_view_2d(nodes, w, WIDTH, WIDTH, w->nb[1], 0);
    tensor *up =
        ggml_mul_mat(nodes, w, variant == OTHER_X ? lasting_input(graph, WIDTH, TOKENS) : x);
    if (variant == UP_FIRST)
        add_step(graph, up);
    add_result(graph, ggml_glu_split(nodes, gate, up,
                                     variant == QUICK_GELU ? GGML_GLU_OP_GEGLU_QUICK
                                                           : GGML_GLU_OP_SWIGLU));
}

/* The second operand of an addition or a product with rows of WIDTH: one row, or near misses. */
enum { SCALAR = 1, HALF_A_ROW, SOME_ROWS, ALL_ROWS, MORE_ROWS, IN_F16, STRIDED, OPERANDS };

static tensor *combined(test_graph *graph, tensor *x, int variant, bool adds)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t rows = variant == SOME_ROWS   ? 2
                   : variant == ALL_ROWS  ? x->ne[1]
                   : variant == MORE_ROWS ? 2 * x->ne[1]
                                          : 1;
    int64_t length = variant == SCALAR ? 1 : variant == HALF_A_ROW ? WIDTH / 2 : WIDTH;
    tensor *other = variant == STRIDED  ? ggml_transpose(nodes, floats(graph, x->ne[1], WIDTH))
                    : variant == IN_F16 ? add_weights(graph, GGML_TYPE_F16, WIDTH, x->ne[1])
                                        : floats(graph, length, rows);
    bool leads =
        variant == MORE_ROWS || variant == IN_F16; /* and gives the result its shape and type */
    return (adds ? ggml_add : ggml_mul)(nodes, leads ? other : x, leads ? x : other);
}

static void write_additions(test_graph *graph, int variant)
{
    tensor *y = times_weights(graph, lasting_input(graph, WIDTH, 4), WIDTH);
    y = combined(graph, y, variant < OPERANDS ? variant : 0, true);
    add_result(graph,
               variant == IN_F16
                   ? y
                   : combined(graph, y, variant < OPERANDS ? ALL_ROWS : variant - OPERANDS, true));
}

enum { ONE_OF_SEVERAL = 1, ONLY_ROW_TWICE, OUTPUT_PICKS };

/* As in llama.cpp's last layer. */
static void write_picked_outputs(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int rows = variant == ONE_OF_SEVERAL ? 4 : 1;
    tensor *x = lasting_input(graph, WIDTH, rows);
    tensor *ids = indices(graph, variant == ONLY_ROW_TWICE ? 2 : 1, 1, rows);
    add_result(graph, ggml_add(nodes, ggml_get_rows(nodes, times_weights(graph, x, WIDTH), ids),
                               ggml_get_rows(nodes, x, ids)));
}

/* ---- Norms and activations ------------------------------------------------------------------- */

static void write_norm(test_graph *graph, int variant)
{
    tensor *y = combined(graph, normed(graph, lasting_input(graph, WIDTH, 4)),
                         variant < OPERANDS ? variant : 0, false);
    add_result(graph,
               variant == IN_F16
                   ? y
                   : combined(graph, y, variant < OPERANDS ? ALL_ROWS : variant - OPERANDS, true));
}

static void write_gating(test_graph *graph, int variant)
{
    add_result(graph, combined(graph, ggml_silu(graph->nodes, lasting_input(graph, WIDTH, 4)),
                               variant, false));
}

enum { RELU_GATE = 1, SHARED_GATE, OTHER_FACTOR, GATED_NORMS };

static void write_gated_norm(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t rows = variant == SHARED_GATE ? 1 : HEADS;
    tensor *norm =
        add_step(graph, ggml_mul(nodes, normed(graph, lasting_input(graph, WIDTH, HEADS)),
                                 floats(graph, WIDTH, 1)));
    tensor *gate = ggml_reshape_2d(
        nodes, times_weights(graph, lasting_input(graph, WIDTH, 1), WIDTH * rows), WIDTH, rows);
    gate = add_step(graph, (variant == RELU_GATE ? ggml_relu : ggml_silu)(nodes, gate));
    add_result(graph,
               ggml_mul(nodes, norm, variant == OTHER_FACTOR ? floats(graph, WIDTH, HEADS) : gate));
    if (variant == OTHER_FACTOR)
        add_result(graph, ggml_neg(nodes, gate));
}

enum {
    NORM_OF_HALVES = 1,
    WEIGHTS_FOR_EACH_TOKEN,
    ADDED_WEIGHTS,
    UNALIGNED_WEIGHTS,
    SEVERAL_NORMED_TOKENS,
    NORMED_PRODUCTS
};

static void write_normed_product(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t tokens = variant ? TOKENS : 1; /* for more, some kernels lack the registers */
    tensor *x = lasting_input(graph, WIDTH, tokens);
    tensor *weights = variant == UNALIGNED_WEIGHTS
                          ? ggml_view_1d(nodes, floats(graph, WIDTH + 1, 1), WIDTH, sizeof(float))
                          : floats(graph, WIDTH, variant == WEIGHTS_FOR_EACH_TOKEN ? tokens : 1);
    if (variant == NORM_OF_HALVES)
        x = ggml_reshape_3d(nodes, x, WIDTH / 2, 2, tokens);
    x = (variant == ADDED_WEIGHTS ? ggml_add : ggml_mul)(
        nodes, ggml_reshape_2d(nodes, normed(graph, x), WIDTH, tokens), weights);
    add_result(graph, ggml_silu(nodes, times_weights(graph, x, WIDTH)));
    add_result(graph, ggml_neg(nodes, times_weights(graph, x, HEAD)));
}

enum { SUM_OF_HALVES = 1, SUM_OF_ALL_ROWS, THROUGH_F16, TRANSPOSED, FORMULAS };

/* Three sums along a square's rows, a result that is needed on the way, and work on a column. */
static void write_formula(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x =
        ggml_add(nodes, normed(graph, lasting_input(graph, HEAD, HEAD)), floats(graph, HEAD, HEAD));
    tensor *squares = ggml_sqr(nodes, x);
    if (variant == THROUGH_F16) /* in which they are subnormal */
        squares =
            ggml_cast(nodes, ggml_cast(nodes, ggml_scale(nodes, squares, 1e-7F), GGML_TYPE_F16),
                      GGML_TYPE_F32);
    if (variant == SUM_OF_HALVES || variant == SUM_OF_ALL_ROWS)
        squares = variant == SUM_OF_HALVES
                      ? ggml_view_2d(nodes, squares, HEAD / 2, HEAD, squares->nb[1], 0)
                      : ggml_reshape_1d(nodes, squares, (int64_t)HEAD * HEAD);
    tensor *sums = ggml_scale_bias(nodes, ggml_sum_rows(nodes, squares),
                                   variant == THROUGH_F16 ? 1e7F : 0.1F, 1);
    if (variant == TRANSPOSED)
        sums = ggml_reshape_2d(nodes, sums, HEAD, 1);
    add_result(graph, ggml_l2_norm(nodes, ggml_add(nodes, x, sums), 1e-6F));
    add_result(graph, ggml_reshape(nodes, x, x));
}

/* ---- Experts --------------------------------------------------------------------------------- */

enum { PICKS = 2 };

static tensor *best_of(test_graph *graph, tensor *scores)
{
    return ggml_argsort_top_k(graph->nodes, scores, PICKS);
}

enum {
    BY_LOGISTIC = 1,
    BIASED_CHOICE,
    SOFTMAX_AFTER,
    UNCLAMPED,
    SCALED_SOFTMAX,
    OTHER_SCORES,
    THE_WORST,
    THE_LAST_BEST,
    SHARE_OF_ALL_TOKENS,
    SHIFTED_WEIGHTS,
    CHOICES
};

static void write_choice(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *logits = lasting_input(graph, WIDTH, TOKENS);
    tensor *scores =
        variant == BY_LOGISTIC || variant == BIASED_CHOICE ? ggml_sigmoid(nodes, logits)
        : variant == SOFTMAX_AFTER
            ? logits
            : ggml_soft_max_ext(nodes, logits, NULL, variant == SCALED_SOFTMAX ? 9 : 1, 0);
    tensor *keys = variant == BIASED_CHOICE  ? ggml_add(nodes, scores, floats(graph, WIDTH, 1))
                   : variant == OTHER_SCORES ? floats(graph, WIDTH, TOKENS)
                                             : scores;
    tensor *ids = ggml_argsort(nodes, keys,
                               variant == THE_WORST ? GGML_SORT_ORDER_ASC : GGML_SORT_ORDER_DESC);
    ids = ggml_view_2d(nodes, ids, PICKS, TOKENS, ids->nb[1],
                       variant == THE_LAST_BEST ? ids->nb[1] / 2 : 0);
    tensor *weights = ggml_get_rows(nodes, ggml_reshape_3d(nodes, scores, 1, WIDTH, TOKENS), ids);
    weights = variant == SHARE_OF_ALL_TOKENS
                  ? ggml_reshape_1d(nodes, weights, (int64_t)PICKS * TOKENS)
                  : ggml_reshape_2d(nodes, weights, PICKS, TOKENS);
    if (variant == SOFTMAX_AFTER) {
        weights = ggml_soft_max(nodes, weights);
    } else {
        tensor *sums = ggml_sum_rows(nodes, weights);
        weights = ggml_div(nodes, weights,
                           variant == UNCLAMPED ? sums : ggml_clamp(nodes, sums, 0.5F, 1));
    }
    add_result(graph, ggml_scale_bias(nodes, weights, 2.5F, variant == SHIFTED_WEIGHTS ? 1 : 0));
}

enum {
    ONE_TOKEN = 1,
    OTHER_IDS,
    BIAS_BY_OTHER_IDS,
    IDS_OF_THE_PROGRAM,
    WEIGHTS_BY_PLACE,
    MIXTURES
};

static tensor *biased_experts(test_graph *graph, tensor *x, tensor *ids, tensor *ids_of_bias)
{
    tensor *stack =
        add_source(graph, ggml_new_tensor_3d(graph->weights, GGML_TYPE_F32, WIDTH, WIDTH, EXPERTS));
    return ggml_add_id(graph->nodes, ggml_mul_mat_id(graph->nodes, stack, x, ids),
                       floats(graph, WIDTH, EXPERTS), ids_of_bias);
}

static void write_mixture(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t tokens = variant == ONE_TOKEN ? 1 : TOKENS;
    tensor *x = ggml_reshape_3d(nodes, lasting_input(graph, WIDTH, tokens), WIDTH, 1, tokens);
    tensor *ids = variant == IDS_OF_THE_PROGRAM ? indices(graph, PICKS, tokens, EXPERTS)
                                                : best_of(graph, floats(graph, EXPERTS, tokens));
    tensor *other = variant == OTHER_IDS || variant == BIAS_BY_OTHER_IDS
                        ? best_of(graph, floats(graph, EXPERTS, tokens))
                        : ids;
    tensor *gate = biased_experts(graph, x, ids, ids),
           *up = biased_experts(graph, x, variant == OTHER_IDS ? other : ids, other);
    tensor *y = biased_experts(graph, ggml_swiglu_oai(nodes, gate, up, 1.7F, 0.4F), ids, ids);
    tensor *weights = floats(graph, PICKS, variant == WEIGHTS_BY_PLACE ? 1 : tokens);
    y = ggml_mul(nodes, y, ggml_reshape_3d(nodes, weights, 1, PICKS, weights->ne[1]));
    add_result(graph, ggml_add(nodes, ggml_view_2d(nodes, y, WIDTH, tokens, y->nb[2], 0),
                               ggml_view_2d(nodes, y, WIDTH, tokens, y->nb[2], y->nb[1])));
}

enum { FEWER_PICKS_USED = 1, TILES_OF_FOUR, LISTINGS };

/* So many experts that tokens seldom share one. */
static void write_few_picks(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    int64_t experts = variant == TILES_OF_FOUR ? 4 : 16, used = variant == FEWER_PICKS_USED ? 2 : 3;
    tensor *scores = floats(graph, experts, TOKENS), *ids = ggml_argsort_top_k(nodes, scores, 3),
           *y = ggml_reshape_3d(nodes, lasting_input(graph, WIDTH, TOKENS), WIDTH, 1, TOKENS),
           *weights = add_step(
               graph,
               ggml_get_rows(nodes, ggml_reshape_3d(nodes, scores, 1, experts, TOKENS), ids));
    ids = ggml_view_2d(nodes, ids, used, TOKENS, ids->nb[1], 0);
    for (int i = 0; i < 2; i++)
        y = ggml_mul_mat_id(
            nodes,
            ggml_reshape_3d(nodes, floats(graph, WIDTH, WIDTH * experts), WIDTH, WIDTH, experts), y,
            ids);
    add_result(graph, y), add_result(graph, weights);
}

enum {
    NO_ADDEND = 1,
    UNWEIGHED,
    A_PICK_TWICE,
    A_PICK_SUBTRACTED,
    A_PICK_AS_ADDEND,
    ONE_VALUE_AS_ADDEND,
    TWO_ADDENDS,
    A_PICK_LEFT_OUT,
    SUMS
};

static void write_sum_of_picks(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *ids = ggml_argsort_top_k(nodes, floats(graph, EXPERTS, 1), EXPERTS),
           *y = biased_experts(graph, floats(graph, WIDTH, EXPERTS), ids, ids), *picks[EXPERTS];
    if (variant != UNWEIGHED)
        y = ggml_mul(nodes, y, floats(graph, 1, EXPERTS));
    for (size_t i = 0; i < EXPERTS; i++)
        picks[i] = ggml_view_1d(nodes, y, WIDTH, i * y->nb[1]);
    tensor *sum = (variant == A_PICK_SUBTRACTED ? ggml_sub : ggml_add)(nodes, picks[0], picks[1]);
    if (variant != A_PICK_LEFT_OUT)
        sum = ggml_add(nodes, sum, picks[variant == A_PICK_TWICE ? 1 : 2]);
    if (variant != NO_ADDEND)
        sum = ggml_add(nodes, sum,
                       variant == A_PICK_AS_ADDEND
                           ? picks[0]
                           : floats(graph, variant == ONE_VALUE_AS_ADDEND ? 1 : WIDTH, 1));
    add_result(graph, variant == TWO_ADDENDS ? ggml_add(nodes, sum, floats(graph, WIDTH, 1)) : sum);
}

/* ---- Heads ----------------------------------------------------------------------------------- */

enum {
    BIAS_FOR_EACH_TOKEN = 1,
    NORM_OF_ALL_HEADS,
    WEIGHT_FOR_EACH_HEAD,
    OTHER_POSITIONS,
    OTHER_PAIRING,
    SHIFTED_SCALE,
    MIXED,
    NARROWING_MIXER,
    CELL_FOR_EACH_HEAD,
    FEEDS_THE_NEXT,
    CHAINS
};

static tensor *rotated(test_graph *graph, tensor *x, tensor *positions, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    x = ggml_add(nodes, x, floats(graph, WIDTH, variant == BIAS_FOR_EACH_TOKEN ? TOKENS : 1));
    if (variant == NORM_OF_ALL_HEADS)
        x = ggml_reshape_3d(nodes, normed(graph, x), HEAD, HEADS, TOKENS);
    else
        x = normed(graph, ggml_reshape_3d(nodes, x, HEAD, HEADS, TOKENS));
    x = ggml_mul(nodes, x, floats(graph, HEAD, variant == WEIGHT_FOR_EACH_HEAD ? HEADS : 1));
    if (variant == OTHER_POSITIONS)
        positions = indices(graph, TOKENS, 1, 100);
    x = ggml_rope(nodes, x, positions, HEAD, variant == OTHER_PAIRING ? GGML_ROPE_TYPE_NEOX : 0);
    return ggml_scale_bias(nodes, x, 0.5F, variant == SHIFTED_SCALE ? 1 : 0);
}

static tensor *stored(test_graph *graph, tensor *x, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    if (variant == MIXED || variant == NARROWING_MIXER)
        x = ggml_mul_mat(nodes, floats(graph, HEAD, variant == MIXED ? HEAD : HEAD / 2), x);
    int64_t rows = variant == CELL_FOR_EACH_HEAD ? HEADS * TOKENS : TOKENS,
            length = ggml_nelements(x) / rows;
    tensor *cache = add_weights(graph, GGML_TYPE_F16, length, CELLS);
    return ggml_set_rows(nodes, cache, ggml_reshape_2d(nodes, x, length, rows),
                         indices(graph, rows, 1, CELLS));
}

static void write_projections(test_graph *graph, int variant)
{
    tensor *x = lasting_input(graph, WIDTH, TOKENS), *positions = indices(graph, TOKENS, 1, 100);
    tensor *q = add_result(graph, rotated(graph, times_weights(graph, x, WIDTH), positions, 0));
    if (variant == FEEDS_THE_NEXT)
        add_result(graph,
                   ggml_mul_mat(graph->nodes, ggml_reshape_2d(graph->nodes, q, WIDTH, TOKENS), x));
    else
        add_result(graph,
                   stored(graph, rotated(graph, times_weights(graph, x, WIDTH), positions, variant),
                          variant));
}

/* Joined products lie side by side, so that a row of one is not followed by its next. */
static void write_joined_factors(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = lasting_input(graph, WIDTH, TOKENS), *a = times_weights(graph, x, WIDTH),
           *b = times_weights(graph, x, WIDTH), *y = ggml_mul(nodes, a, b);
    add_result(graph,
               normed(graph, variant ? ggml_reshape_1d(nodes, y, (int64_t)WIDTH * TOKENS) : y));
    add_result(graph, y), add_result(graph, normed(graph, a)), add_result(graph, normed(graph, b));
}

static void write_heads(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *x = normed(
        graph, ggml_reshape_3d(nodes, lasting_input(graph, WIDTH, TOKENS), HEAD, HEADS, TOKENS));
    if (variant) /* the rotation has other heads than the norm */
        x = ggml_reshape_3d(nodes, x, WIDTH, 1, TOKENS);
    add_result(graph,
               ggml_rope(nodes, x, indices(graph, TOKENS, 1, 100), HEAD, GGML_ROPE_TYPE_NEOX));
}

/* ggml lays the result on x, which other lanes of the norm have read. */
static void write_heads_in_place(test_graph *graph, int variant)
{
    (void)variant;
    struct ggml_context *nodes = graph->nodes;
    tensor *x = add_source(graph, ggml_new_tensor_3d(nodes, GGML_TYPE_F32, HEAD, HEADS, TOKENS));
    ggml_set_input(x);
    add_result(graph, ggml_rope(nodes, normed(graph, x), indices(graph, TOKENS, 1, 100), HEAD, 0));
}

/* ---- Hybrids --------------------------------------------------------------------------------- */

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

/* ---- Images ---------------------------------------------------------------------------------- */

enum {
    TWO_IMAGES = 1,
    ALONG_A_LINE,
    AS_X,
    HALF_THE_ROWS,
    HALVED_ROWS,
    CHANGED_MEANWHILE,
    UNFOLDINGS
};

static void write_unfolding(test_graph *graph, int variant)
{
    enum { SIDE = 6, TAPS = 3, CHANNELS = 4, FILTERS = 5 };
    struct ggml_context *nodes = graph->nodes;
    int64_t images = variant == TWO_IMAGES ? 2 : 1, high = variant == ALONG_A_LINE ? 1 : TAPS;
    tensor *image = ggml_scale(nodes, lasting_input(graph, SIDE, images * SIDE * CHANNELS), 2),
           *taps = floats(graph, TAPS * high * CHANNELS, FILTERS);
    tensor *unfolded = add_step(
        graph, variant == ALONG_A_LINE
                   ? ggml_im2col(nodes, ggml_reshape_3d(nodes, taps, TAPS, CHANNELS, FILTERS),
                                 ggml_reshape_3d(nodes, image, SIDE, CHANNELS, SIDE), 2, 0, 1, 0, 1,
                                 0, false, GGML_TYPE_F32)
                   : ggml_im2col(nodes, ggml_reshape_4d(nodes, taps, TAPS, TAPS, CHANNELS, FILTERS),
                                 ggml_reshape_4d(nodes, image, SIDE, SIDE, CHANNELS, images), 1, 2,
                                 1, 2, 1, 2, true, GGML_TYPE_F32));
    if (variant == CHANGED_MEANWHILE)
        add_step(graph, ggml_neg_inplace(nodes, image));
    int64_t length = unfolded->ne[0] / (variant == HALVED_ROWS ? 2 : 1),
            rows = ggml_nelements(unfolded) / length / (variant == HALF_THE_ROWS ? 2 : 1);
    tensor *matrix = ggml_view_2d(nodes, unfolded, length, rows, (size_t)length * sizeof(float), 0),
           *other = variant == HALVED_ROWS ? floats(graph, length, FILTERS) : taps;
    tensor *product =
        variant == AS_X ? ggml_mul_mat(nodes, other, matrix) : ggml_mul_mat(nodes, matrix, other);
    add_result(graph, ggml_neg(nodes, product)); /* a last product would keep its operands */
}

/* ---- Patches --------------------------------------------------------------------------------- */

enum { SETS = 1, IN_PLACE = 2, READS_THE_PATCH = 4, PATCHES = 8 };

/* A copy, and then work on a part of it. */
static void write_patch(test_graph *graph, int variant)
{
    struct ggml_context *nodes = graph->nodes;
    tensor *whole = ggml_sqr(nodes, lasting_input(graph, WIDTH, CELLS)),
           *part = ggml_neg(nodes, floats(graph, HEAD, TOKENS));
    const size_t *strides = whole->nb, offset = strides[1] + sizeof(float);
    whole = (variant & SETS ? (variant & IN_PLACE ? ggml_set_inplace : ggml_set)
                            : (variant & IN_PLACE ? ggml_acc_inplace : ggml_acc))(
        nodes, whole, part, strides[1], strides[2], strides[3], offset);
    if (variant & READS_THE_PATCH)
        add_result(graph, ggml_scale(nodes,
                                     ggml_cont(nodes, ggml_view_2d(nodes, whole, HEAD, TOKENS,
                                                                   strides[1], offset)),
                                     2));
    add_result(graph, ggml_scale(nodes, whole, 3));
}

const motif *const motifs[] = {
    &raw_attention,
    &(const motif){write_gate, GATES, .launches = 1},
    &(const motif){write_additions, 2 * OPERANDS, .launches = 1},
    &(const motif){write_picked_outputs, OUTPUT_PICKS, .launches = 1},
    &(const motif){write_norm, 2 * OPERANDS, .launches = 1},
    &(const motif){write_gating, OPERANDS, .launches = 1},
    &(const motif){write_gated_norm, GATED_NORMS, .launches = 2},
    &(const motif){write_normed_product, NORMED_PRODUCTS, .launches = 2},
    &(const motif){write_formula, FORMULAS, .launches = 1},
    &(const motif){write_choice, CHOICES, .launches = 1},
    &(const motif){write_mixture, MIXTURES, .launches = 5},
    &(const motif){write_few_picks, LISTINGS, .launches = 3},
    &(const motif){write_sum_of_picks, SUMS, .launches = 2},
    &(const motif){write_projections, CHAINS, .launches = 3},
    &(const motif){write_joined_factors, 2, .launches = 4},
    &(const motif){write_heads, 2, .launches = 1},
    &(const motif){write_heads_in_place, 1, .launches = 1},
    &(const motif){write_unfolding, UNFOLDINGS, .launches = 3},
    &(const motif){write_patch, PATCHES, .launches = 3},
    &(const motif){write_slide, SLIDES, .launches = 2},
    &(const motif){write_older_delta_net, OTHER_EPSILON + 1, .launches = 3},
    &(const motif){write_newer_delta_net, DELTA_NETS, .launches = 3},
};

const int motif_count = sizeof motifs / sizeof(void *);
