/* Shapes and types are few, since each may cost a program. A statement makes one random choice, so
 * that a seed means the same with every compiler. */
#include "ggml/random_graph.h"

#include "ggml/rig.h"

typedef struct ggml_tensor tensor;
typedef tensor *binary_op(struct ggml_context *, tensor *, tensor *);

enum {
    HEAD = 32,
    WIDTH = 64,
    CELLS = 32,
    EXPERTS = 4,
    USED = 2,
    MOST_MOTIFS = 4,
    MOST_POOLED = 512
};

static test_graph *graph;
static struct ggml_context *nodes;
static random_state choices;
static int64_t tokens;
static tensor *pool[MOST_POOLED]; /* all activations so far, each [WIDTH, tokens] */
static size_t pooled;
static tensor *positions, *cells;

static size_t below(size_t limit)
{
    return (size_t)random_below(&choices, limit);
}

static bool one_in(size_t n)
{
    return below(n) == 0;
}

/* ---- Operands -------------------------------------------------------------------------------- */

/* Now and then an input, whose place the allocator gives away after its last use. */
static tensor *leaf(enum ggml_type type, int64_t length, int64_t rows, int64_t count)
{
    bool is_input = one_in(5);
    tensor *made = ggml_new_tensor_3d(is_input ? nodes : graph->weights, type, length, rows, count);
    if (is_input)
        ggml_set_input(made);
    return add_source(graph, made);
}

/* Now and then a node where a leaf is usual. */
static tensor *floats(int64_t length, int64_t rows, int64_t count)
{
    tensor *made = leaf(GGML_TYPE_F32, length, rows, count);
    return one_in(8) ? ggml_cont(nodes, made) : made;
}

static tensor *any_activation(void)
{
    size_t reach = one_in(2) ? pooled : (pooled + 3) / 4;
    return pool[pooled - 1 - below(reach)];
}

static tensor *with_rows_picked(tensor *x)
{
    return ggml_get_rows(nodes, x,
                         as_indices(graph, leaf(GGML_TYPE_I32, x->ne[1], 1, 1), (int)x->ne[1]));
}

/* Every intermediate passes through here. */
static tensor *step(tensor *x)
{
    if (ggml_nelements(x) == WIDTH * tokens)
        pool[pooled++] = x->ne[0] == WIDTH ? x : ggml_reshape_2d(nodes, x, WIDTH, tokens);
    if (one_in(3)) /* or else it is put off until a reader needs it, which reorders the nodes */
        add_step(graph, x);
    switch (below(40)) {
    case 0:
        return add_result(graph, x);
    case 1:
        return add_result(graph, ggml_cont(nodes, x)), x;
    case 2:
        return add_result(graph,
                          ggml_cont(nodes, ggml_view_1d(nodes, x, ggml_nelements(x) / 2, 0))),
               x;
    case 3:
        return ggml_reshape(nodes, x, x);
    case 4:
        return ggml_scale_inplace(nodes, x, 0.5F);
    case 5:
        return only_for_cpu(graph, x, one_in(2));
    case 6:
        return ggml_is_matrix(x) ? with_rows_picked(x) : x;
    default:
        return x;
    }
}

/* The same values, now and then with gaps between their rows. */
static tensor *maybe_strided(tensor *x)
{
    if (!one_in(10))
        return x;
    tensor *wide = ggml_concat(nodes, any_activation(), x, 0);
    return ggml_view_2d(nodes, wide, WIDTH, tokens, wide->nb[1], WIDTH * sizeof(float));
}

static tensor *packed(tensor *x)
{
    return ggml_is_contiguous(x) ? x : ggml_cont(nodes, x);
}

static tensor *combine(binary_op *usual, binary_op *in_place, tensor *a, tensor *b)
{
    if (ggml_are_same_shape(a, b) && ggml_is_contiguous(b) && one_in(4))
        return step(usual(nodes, b, a));
    return step((one_in(8) ? in_place : usual)(nodes, a, b));
}

static tensor *plus(tensor *a, tensor *b)
{
    return combine(ggml_add, ggml_add_inplace, a, b);
}

static tensor *times(tensor *a, tensor *b)
{
    return combine(ggml_mul, ggml_mul_inplace, a, b);
}

static tensor *product(tensor *x)
{
    return step(ggml_mul_mat(nodes, floats(WIDTH, WIDTH, 1), x));
}

/* Without `up`, of the halves of `gate`. */
static tensor *glu(tensor *gate, tensor *up)
{
    bool swapped = one_in(3);
    return step(up ? ggml_swiglu_split(nodes, swapped ? up : gate, swapped ? gate : up)
                   : ggml_glu(nodes, gate, GGML_GLU_OP_SWIGLU, swapped));
}

/* ---- Motifs ---------------------------------------------------------------------------------- */

static tensor *norm(tensor *x)
{
    x = step(ggml_rms_norm(nodes, x, 1e-2F));
    x = times(x, one_in(6) ? any_activation() : floats(WIDTH, 1, 1));
    if (one_in(5))
        return times(x, step(ggml_silu(nodes, product(any_activation()))));
    return one_in(3) ? plus(x, one_in(2) ? any_activation() : floats(WIDTH, 1, 1)) : x;
}

static void store(tensor *x)
{
    tensor *cache = add_weights(graph, GGML_TYPE_F32, WIDTH, CELLS);
    if (one_in(6)) /* a reader that must come before the write */
        add_result(graph, ggml_get_rows(nodes, cache, positions));
    add_result(graph, ggml_set_rows(nodes, cache, x, cells));
}

static tensor *heads_of(tensor *x, bool rotates)
{
    x = product(one_in(10) ? any_activation() : x);
    if (one_in(4))
        x = plus(x, one_in(4) ? any_activation() : floats(WIDTH, 1, 1));
    x = ggml_reshape_3d(nodes, x, HEAD, WIDTH / HEAD, tokens);
    if (one_in(3)) {
        x = step(ggml_rms_norm(nodes, x, 1e-2F));
        x = times(x, floats(HEAD, 1, 1));
    }
    if (rotates) {
        int rotated = one_in(8) ? HEAD / 2 : HEAD;
        x = step((one_in(8) ? ggml_rope_inplace : ggml_rope)(nodes, x, positions, rotated, 0));
    }
    return ggml_reshape_2d(nodes, one_in(6) ? step(ggml_scale(nodes, x, 0.5F)) : x, WIDTH, tokens);
}

static tensor *attention_inputs(tensor *x)
{
    tensor *parts[3] = {NULL};
    size_t count = 2 + below(2);
    for (size_t i = 0; i < count; i++)
        parts[i] = heads_of(x, i < 2 || one_in(4));
    if (!one_in(4))
        add_step(graph, parts[0]);
    for (size_t i = 1; i < count; i++)
        one_in(5) ? (void)add_result(graph, parts[i]) : store(parts[i]);
    if (tokens >= 8 && one_in(2)) /* an activation as weights */
        add_result(graph, ggml_mul_mat(nodes, parts[0], x));
    return parts[0];
}

static tensor *by_heads(tensor *x)
{
    return ggml_permute(nodes, ggml_reshape_3d(nodes, x, HEAD, WIDTH / HEAD, x->ne[1]), 0, 2, 1, 3);
}

/* The CPU adds its result up in F16, so no later motif reads that. */
static tensor *attention(tensor *x)
{
    tensor *q = heads_of(x, true), *caches[2], *stores[2];
    for (size_t i = 0; i < 2; i++) {
        caches[i] = add_weights(graph, GGML_TYPE_F16, WIDTH, CELLS);
        stores[i] = ggml_set_rows(nodes, caches[i], heads_of(x, i == 0 || one_in(8)), cells);
    }
    for (size_t i = 0; i < 2; i++)
        if (!one_in(10)) /* or else attention sees the cache as it was */
            add_step(graph, stores[i]);
    add_result(graph, ggml_flash_attn_ext(nodes, by_heads(q), by_heads(caches[0]),
                                          by_heads(caches[1]), NULL, 1.0F / HEAD, 0, 0));
    add_result(graph, stores[0]), add_result(graph, stores[1]);
    graph->tolerance = 1e-2;
    return packed(x);
}

static tensor *feed_forward(tensor *x)
{
    if (one_in(4))
        return glu(step(ggml_mul_mat(nodes, floats(WIDTH, (int64_t)2 * WIDTH, 1), x)), NULL);
    tensor *gate = product(x), *up = product(one_in(10) ? any_activation() : x);
    return one_in(4) ? times(step(ggml_silu(nodes, gate)), up) : glu(gate, up);
}

static tensor *projection(tensor *x)
{
    tensor *y = product(x);
    if (one_in(2))
        y = plus(y, floats(one_in(8) ? 1 : WIDTH, 1, 1));
    return plus(y, one_in(2) ? x : any_activation());
}

static tensor *in_rows_of(tensor *x, int64_t length)
{
    return ggml_reshape_2d(nodes, packed(x), length, WIDTH * tokens / length);
}

/* No sum cancels, and no row comes out nearly constant: either would magnify rounding. */
static tensor *any_term(tensor *a, tensor *b)
{
    switch (below(8)) {
    case 0:
        return step(ggml_rms_norm(nodes, a, 1e-2F));
    case 1:
        return step(ggml_soft_max(nodes, ggml_l2_norm(nodes, a, 0)));
    case 2:
        return plus(a, step(ggml_mean(nodes, ggml_sqr(nodes, b))));
    case 3:
        return times(a, floats(a->ne[0], 1, 1));
    case 4:
        return step(ggml_cont(nodes, ggml_transpose(nodes, a)));
    case 5:
        return plus(a, b);
    default:
        return times(a, b);
    }
}

/* Work on two products of one x, in rows whose length keeps changing. */
static tensor *formulas(tensor *x)
{
    enum { MOST_TERMS = 4 };
    const int64_t lengths[] = {WIDTH, WIDTH, HEAD, WIDTH * tokens};
    tensor *y = product(x), *twin = product(x);
    for (size_t left = 1 + below(MOST_TERMS); left > 0; left--) {
        int64_t length = lengths[below(COUNT(lengths))];
        tensor *other = one_in(2) ? twin : any_activation();
        y = any_term(in_rows_of(y, length), in_rows_of(other, length));
    }
    return in_rows_of(y, WIDTH);
}

static tensor *routed(tensor *x, tensor *ids)
{
    return step(ggml_mul_mat_id(nodes, floats(WIDTH, WIDTH, EXPERTS), x, ids));
}

/* Rows of length 1 keep the scores apart. */
static tensor *choose(tensor *x, tensor **weights)
{
    tensor *scores =
        step(ggml_mul_mat(nodes, floats(WIDTH, EXPERTS, 1), ggml_l2_norm(nodes, x, 0)));
    scores = step(one_in(3) ? ggml_sigmoid(nodes, scores) : ggml_soft_max(nodes, scores));
    tensor *ids =
        ggml_argsort_top_k(nodes, one_in(4) ? plus(scores, floats(EXPERTS, 1, 1)) : scores, USED);
    tensor *picked =
        step(ggml_get_rows(nodes, ggml_reshape_3d(nodes, scores, 1, EXPERTS, tokens), ids));
    picked = ggml_reshape_2d(nodes, picked, USED, tokens);
    if (one_in(2))
        picked = step(ggml_div(nodes, picked,
                               step(ggml_clamp(nodes, ggml_sum_rows(nodes, picked), 0.6F, 9))));
    *weights = ggml_reshape_3d(nodes, picked, 1, USED, tokens);
    return ids;
}

/* They may be the start of a table as large as a result, so that its place fits one. */
static tensor *given_ids(void)
{
    tensor *ids = as_indices(
        graph, add_input(graph, GGML_TYPE_I32, one_in(2) ? USED : USED * WIDTH, tokens), EXPERTS);
    return ggml_view_2d(nodes, ids, USED, tokens, ids->nb[1], 0);
}

static tensor *experts(tensor *x)
{
    tensor *weights = NULL, *ids = one_in(4) ? given_ids() : choose(x, &weights);
    x = ggml_reshape_3d(nodes, packed(x), WIDTH, 1, tokens);
    tensor *gate = routed(x, ids), *y = glu(gate, routed(x, ids));
    if (one_in(2))
        y = routed(y, ids);
    if (weights)
        y = times(y, weights);
    return step(ggml_add(nodes, ggml_view_2d(nodes, y, WIDTH, tokens, y->nb[2], 0),
                         ggml_view_2d(nodes, y, WIDTH, tokens, y->nb[2], y->nb[1])));
}

/* Each token is a channel of a square image. */
static tensor *convolution(tensor *x)
{
    enum { SIDE = 8, TAPS = 3 };
    x = ggml_reshape_3d(nodes, packed(x), SIDE, SIDE, tokens);
    if (one_in(2))
        x = step(ggml_group_norm(nodes, x, 2, 1e-2F));
    tensor *taps = floats(tokens * TAPS * TAPS, tokens, 1),
           *unfolded = ggml_im2col(nodes, ggml_reshape_4d(nodes, taps, TAPS, TAPS, tokens, tokens),
                                   x, 1, 1, 1, 1, 1, 1, true, GGML_TYPE_F32);
    return step(
        ggml_mul_mat(nodes, ggml_reshape_2d(nodes, step(unfolded), taps->ne[0], WIDTH), taps));
}

void write_random_graph(test_graph *into, int seed)
{
    static tensor *(*const motifs[])(tensor *) = {norm,         attention_inputs, attention,
                                                  feed_forward, projection,       formulas,
                                                  experts,      convolution};
    graph = into, nodes = into->nodes, choices = (random_state){(uint64_t)seed}, pooled = 0;
    tokens = (int64_t[TOKEN_COUNTS]){1, 1, 2, 8, 20}[seed % TOKEN_COUNTS];
    positions = as_indices(graph, leaf(GGML_TYPE_I32, tokens, 1, 1), CELLS);
    cells = as_indices(graph, leaf(GGML_TYPE_I64, tokens, 1, 1), CELLS);
    tensor *x = step(add_input(graph, GGML_TYPE_F32, WIDTH, tokens));
    for (size_t left = 1 + below(MOST_MOTIFS); left > 0; left--) {
        x = maybe_strided(one_in(6) ? any_activation() : x);
        x = motifs[below(COUNT(motifs))](x);
    }
    add_result(graph, x);
}
