/* Motifs of a layer with experts: their choice, their products and their sum. */
#include "ggml/motifs/parts.h"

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

const motif motifs_of_experts[] = {
    {write_choice, CHOICES, .launches = 1},
    {write_mixture, MIXTURES, .launches = 5},
    {write_few_picks, LISTINGS, .launches = 3},
    {write_sum_of_picks, SUMS, .launches = 2},
    {NULL},
};
