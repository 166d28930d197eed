/* What hybrid models have in place of attention: a short convolution, and a scan or a delta net. */
#include "ggml/ops/ops.h"

enum { MOST_STATE_WIDTH = 256 };

static bool has_float_operands(const struct ggml_tensor *node, size_t count)
{
    bool has = plugin_has_float_rows(node);
    for (size_t i = 0; i < count; i++)
        has &= plugin_has_float_rows(node->src[i]);
    return has;
}

static struct ggml_tensor packed_in(const struct ggml_tensor *tensor, size_t offset,
                                    const int64_t sizes[GGML_MAX_DIMS])
{
    struct ggml_tensor view = plugin_view_of(tensor, offset);
    for (size_t side = 0, stride = sizeof(float); side < GGML_MAX_DIMS; side++) {
        view.ne[side] = sizes[side], view.nb[side] = stride;
        stride *= (size_t)sizes[side];
    }
    return view;
}

/* ---- The convolution ------------------------------------------------------------------------- */

bool plugin_supports_convolution(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return has_float_operands(node, 2);
}

static void emit_convolve(plugin_builder *builder, const struct ggml_tensor *node,
                          const struct ggml_tensor *bias, bool activates,
                          const struct ggml_tensor *out)
{
    cln_convolution is = {.x = plugin_describe(node->src[0]),
                          .taps = plugin_describe(node->src[1]),
                          .bias = plugin_describe(bias),
                          .out = plugin_describe(out),
                          .activates = activates};
    const cln_job job = {CLN_CONVOLUTION, .m = (uint64_t)(out->ne[0] * out->ne[2]) *
                                               cln_div_up(is.out.size[1], CLN_CONVOLVED_EACH)};
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, job),
                                       PLUGIN_TENSORS(node->src[0], node->src[1], bias, out),
                                       PLUGIN_ARGUMENTS(is)});
}

static void emit_slide(plugin_builder *builder, const plugin_convolution *of)
{
    const struct ggml_tensor *cache = of->past->src[0], *cells = of->past->src[1],
                             *taps = of->node->src[1];
    struct ggml_tensor x = *of->joined->src[1], y = *of->product;
    if (of->in_scratch)
        x = plugin_in_scratch(builder->device, &x), y = plugin_in_scratch(builder->device, &y);
    plugin_emit_product(
        builder, &(plugin_product){.w = of->product->src[0], .x = of->product->src[1], .y = &y});

    const int64_t *sizes = of->joined->src[0]->ne;
    struct ggml_tensor past = packed_in(cache, 0, sizes), kept = packed_in(of->kept, 0, sizes);
    cln_slide is = {.x = plugin_describe(&x),
                    .taps = plugin_describe(taps),
                    .bias = plugin_describe(of->bias),
                    .past = plugin_describe(&past),
                    .kept = plugin_describe(&kept),
                    .out = plugin_describe(of->out),
                    .cells = {plugin_describe(cells), (unsigned)cache->ne[1]}};
    plugin_add_launch(
        builder, &(plugin_launch){plugin_choose(builder, (cln_job){CLN_SLIDE, .m = is.out.size[0]}),
                                  PLUGIN_TENSORS(&x, taps, of->bias, cells, cache, of->out),
                                  PLUGIN_ARGUMENTS(is)});
}

void plugin_emit_convolved(plugin_builder *builder, const plugin_convolution *of)
{
    if (of->past)
        emit_slide(builder, of);
    else
        emit_convolve(builder, of->node, of->bias, true, of->out);
}

void plugin_emit_convolution(plugin_builder *builder, const struct ggml_tensor *node)
{
    emit_convolve(builder, node, NULL, false, node);
}

/* ---- The scan and the delta net -------------------------------------------------------------- */

/* A scan's gate lacks the first side that a delta net's has. */
plugin_recurrence plugin_recurrence_of(const struct ggml_tensor *node)
{
    struct ggml_tensor *const *from = node->src;
    if (plugin_op_of(node) == PLUGIN_GATED_DELTA_NET)
        return (plugin_recurrence){node,
                                   from[0],
                                   from[1],
                                   from[2],
                                   .gate = *from[3],
                                   .strength = *from[4],
                                   .state = from[5]};
    const int64_t *sizes = from[1]->ne;
    return (plugin_recurrence){
        node,
        from[5],
        from[4],
        from[1],
        .gate = packed_in(from[2], 0, (int64_t[]){1, sizes[1], sizes[2], sizes[3]}),
        .strength = *from[2],
        .rate = from[3],
        .state = from[0],
        .cells = from[6]};
}

/* The result holds the outputs, and then the states after the last tokens, the latest first. */
struct ggml_tensor plugin_last_states_of(const plugin_recurrence *of)
{
    const int64_t *sizes = of->value->ne;
    return packed_in(of->node, (size_t)ggml_nelements(of->value) * sizeof(float),
                     (int64_t[]){of->key->ne[0], sizes[0], sizes[1], sizes[3]});
}

static int64_t snapshots_of(const plugin_recurrence *of)
{
    const int64_t *sizes = of->value->ne;
    return (ggml_nelements(of->node) - ggml_nelements(of->value)) /
           MAX(of->key->ne[0] * sizes[0] * sizes[1] * sizes[3], 1);
}

/* Releases that do not give the count of snapshots as a parameter keep them in another order. */
bool plugin_supports_recurrence(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    plugin_recurrence is = plugin_recurrence_of(node);
    const struct ggml_tensor *wide = is.rate ? is.rate : &is.gate;
    return has_float_operands(node, 6) && is.key->ne[0] <= MOST_STATE_WIDTH &&
           ggml_is_contiguous(is.state) && plugin_has_quads(is.query) && plugin_has_quads(is.key) &&
           plugin_has_quads(is.state) && ggml_nelements(is.value) % 4 == 0 &&
           (wide->ne[0] == 1 || plugin_has_quads(wide)) &&
           snapshots_of(&is) == MAX(ggml_get_op_params_i32(node, 0), 1);
}

void plugin_emit_recurred(plugin_builder *builder, const plugin_recurrence *of)
{
    struct ggml_tensor states = plugin_last_states_of(of),
                       out = packed_in(of->node, 0, of->value->ne),
                       state = packed_in(of->state, 0, states.ne);
    cln_recurrence is = {
        .rows = (unsigned)ggml_nrows(&states),
        .snapshots = (unsigned)snapshots_of(of),
        .query = plugin_describe(of->query),
        .key = plugin_describe(of->key),
        .value = plugin_describe(of->value),
        .gate = plugin_describe(&of->gate),
        .strength = plugin_describe(&of->strength),
        .rate = plugin_describe(of->rate),
        .bias = plugin_describe(of->bias),
        .state = plugin_describe(&state),
        .cells = {plugin_describe(of->cells), (unsigned)(ggml_nbytes(of->state) / states.nb[3])},
        .out = plugin_describe(&out),
        .states = plugin_describe(&states),
        .added_square = of->added_square,
        .least_length = of->least_length,
    };
    if (of->kept) {
        struct ggml_tensor kept = packed_in(of->kept, 0, states.ne);
        is.kept = plugin_describe(&kept);
    }
    bool corrects = plugin_op_of(of->node) == PLUGIN_GATED_DELTA_NET, raw = corrects && of->rate;
    if (raw) /* a vector, where a scan's rates are a matrix */
        is.rate.stride[1] = is.rate.stride[0];
    const cln_details details = {
        .corrects = corrects, .raw = raw, .wide_decay = (corrects ? is.gate : is.rate).size[0] > 1};
    plugin_kernel kernel = plugin_choose(
        builder, (cln_job){CLN_RECURRENCE, .m = is.rows, .k = is.key.size[0], .of = details});
    /* Each lane also adds up its row's parts, for a few dot products. */
    uint64_t rows = kernel.needs.rows, lanes = cln_lanes(&kernel.chosen),
             token_work = 8 * rows * kernel.job.k + 2 * lanes * (lanes / rows);
    plugin_add_launch(
        builder, &(plugin_launch){
                     kernel,
                     PLUGIN_TENSORS(of->query, of->key, of->value, &of->gate, &of->strength,
                                    of->rate, of->bias, of->state, of->cells, of->node, of->kept),
                     PLUGIN_ARGUMENTS(is), .group_work = token_work * is.value.size[2]});
}

void plugin_emit_recurrence(plugin_builder *builder, const struct ggml_tensor *node)
{
    plugin_recurrence is = plugin_recurrence_of(node);
    plugin_emit_recurred(builder, &is);
}
