/* What hybrid models have in place of attention: a short convolution, and a recurrence. */
#include "ggml/ops/ops.h"

enum { MOST_STATE_WIDTH = 256 };

static bool has_float_operands(const struct ggml_tensor *node, size_t count)
{
    bool has = plugin_has_float_rows(node);
    for (size_t i = 0; i < count; i++)
        has &= plugin_has_float_rows(node->src[i]);
    return has;
}

/* Cells are as long as `cell`. */
static bool is_cell_of(plugin_tensor cell, plugin_tensor cache)
{
    return plugin_value_of(cell) == plugin_value_of(cache) && cell->view_offs >= cache->view_offs &&
           (cell->view_offs - cache->view_offs) % ggml_nbytes(cell) == 0;
}

/* ---- The convolution ------------------------------------------------------------------------- */

bool plugin_supports_convolution(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return has_float_operands(node, 2);
}

void plugin_lower_convolution(plugin_program *program, plugin_step step)
{
    step.kind = PLUGIN_CONVOLUTION;
    plugin_append(program, &step);
}

/* A lane reads its channel of a cell before it writes that of any. */
bool plugin_convolution_in_place(const plugin_step *step, size_t write, size_t read)
{
    plugin_tensor cache = step->reads.convolution.cache;
    return write == 1 && &step->reads.all[read] == &step->reads.convolution.cache &&
           is_cell_of(step->writes[1], cache);
}

static void emit_slide(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor x = step->reads.convolution.x, taps = step->reads.convolution.taps,
                  bias = step->reads.convolution.bias, cache = step->reads.convolution.cache,
                  cells = step->reads.convolution.cells, out = step->writes[0];
    const int64_t sizes[] = {taps->ne[0] - 1, taps->ne[1], 1, 1};
    struct ggml_tensor past = plugin_packed_in(cache, 0, sizes),
                       kept = plugin_packed_in(step->writes[1], 0, sizes);
    cln_slide is = {.x = plugin_describe(x),
                    .taps = plugin_describe(taps),
                    .bias = plugin_describe(bias),
                    .past = plugin_describe(&past),
                    .kept = plugin_describe(&kept),
                    .out = plugin_describe(out),
                    .cells = {plugin_describe(cells), (unsigned)cache->ne[1]}};
    plugin_add_launch(
        builder,
        &(plugin_launch){plugin_choose(builder, (cln_job){CLN_SLIDE, .m = is.out.size[0]}),
                         PLUGIN_TENSORS(x, taps, bias, cells, cache, out), PLUGIN_ARGUMENTS(is)});
}

void plugin_emit_convolution(plugin_builder *builder, const plugin_step *step)
{
    if (step->reads.convolution.cache) {
        emit_slide(builder, step);
        return;
    }
    plugin_tensor x = step->reads.convolution.x, taps = step->reads.convolution.taps,
                  bias = step->reads.convolution.bias, out = step->writes[0];
    cln_convolution is = {.x = plugin_describe(x),
                          .taps = plugin_describe(taps),
                          .bias = plugin_describe(bias),
                          .out = plugin_describe(out),
                          .activates = step->is.activates};
    const cln_job job = {CLN_CONVOLUTION, .m = (uint64_t)(out->ne[0] * out->ne[2]) *
                                               cln_div_up(is.out.size[1], CLN_CONVOLVED_EACH)};
    plugin_add_launch(builder,
                      &(plugin_launch){plugin_choose(builder, job),
                                       PLUGIN_TENSORS(x, taps, bias, out), PLUGIN_ARGUMENTS(is)});
}

/* ---- The scan and the delta net -------------------------------------------------------------- */

static bool is_delta_net(const struct ggml_tensor *node)
{
    return plugin_op_of(node) == PLUGIN_GATED_DELTA_NET;
}

static plugin_recurrence_reads reads_of(const struct ggml_tensor *node)
{
    struct ggml_tensor *const *from = node->src;
    if (is_delta_net(node))
        return (plugin_recurrence_reads){from[0], from[1], from[2],
                                         from[3], from[4], .state = from[5]};
    return (plugin_recurrence_reads){from[5],         from[4],          from[1],         from[2],
                                     .rate = from[3], .state = from[0], .cells = from[6]};
}

/* The result holds the outputs, and then the states after the last tokens, the latest first. */
struct ggml_tensor plugin_last_states_of(const plugin_step *recurrence)
{
    const plugin_recurrence_reads *of = &recurrence->reads.recurrence;
    const int64_t *sizes = of->value->ne;
    return plugin_packed_in(recurrence->writes[0],
                            (size_t)ggml_nelements(of->value) * sizeof(float),
                            (int64_t[]){of->key->ne[0], sizes[0], sizes[1], sizes[3]});
}

static int64_t snapshots_of(const plugin_recurrence_reads *of, const struct ggml_tensor *result)
{
    const int64_t *sizes = of->value->ne;
    return (ggml_nelements(result) - ggml_nelements(of->value)) /
           MAX(of->key->ne[0] * sizes[0] * sizes[1] * sizes[3], 1);
}

/* Releases that do not give the count of snapshots as a parameter keep them in another order. */
bool plugin_supports_recurrence(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    plugin_recurrence_reads is = reads_of(node);
    const struct ggml_tensor *wide = is.rate ? is.rate : is.gate;
    return has_float_operands(node, 6) && is.key->ne[0] <= MOST_STATE_WIDTH &&
           ggml_is_contiguous(is.state) && plugin_has_quads(is.query) && plugin_has_quads(is.key) &&
           plugin_has_quads(is.state) && ggml_nelements(is.value) % 4 == 0 &&
           (wide->ne[0] == 1 || plugin_has_quads(wide)) &&
           snapshots_of(&is, node) == MAX(ggml_get_op_params_i32(node, 0), 1);
}

/* A scan's gate lacks the first side that a delta net's has. */
void plugin_lower_recurrence(plugin_program *program, plugin_step step)
{
    plugin_recurrence_reads *reads = &step.reads.recurrence;
    step.kind = PLUGIN_RECURRENCE;
    *reads = reads_of(step.node);
    const int64_t *sizes = reads->value->ne;
    if (!(step.is.recurrence.corrects = is_delta_net(step.node)))
        reads->gate =
            plugin_keep(program, plugin_packed_in(reads->gate, 0,
                                                  (int64_t[]){1, sizes[1], sizes[2], sizes[3]}));
    plugin_append(program, &step);
}

/* A lane reads its row of a state before it keeps it. One sequence could overwrite another's. */
bool plugin_recurrence_in_place(const plugin_step *step, size_t write, size_t read)
{
    const plugin_recurrence_reads *of = &step->reads.recurrence;
    return write == 1 && &step->reads.all[read] == &of->state && of->value->ne[3] == 1 &&
           is_cell_of(step->writes[1], of->state);
}

/* Each lane also adds up its row's parts, for a few dot products. */
static uint64_t token_work(const plugin_kernel *kernel)
{
    uint64_t rows = kernel->needs.rows, lanes = cln_lanes(&kernel->chosen);
    return 8 * rows * kernel->job.k + 2 * lanes * (lanes / rows);
}

void plugin_emit_recurrence(plugin_builder *builder, const plugin_step *step)
{
    const plugin_recurrence_reads *of = &step->reads.recurrence;
    plugin_tensor result = step->writes[0], kept = step->writes[1];
    struct ggml_tensor states = plugin_last_states_of(step),
                       out = plugin_packed_in(result, 0, of->value->ne),
                       state = plugin_packed_in(of->state, 0, states.ne);
    cln_recurrence is = {
        .rows = (unsigned)ggml_nrows(&states),
        .snapshots = (unsigned)snapshots_of(of, result),
        .query = plugin_describe(of->query),
        .key = plugin_describe(of->key),
        .value = plugin_describe(of->value),
        .gate = plugin_describe(of->gate),
        .strength = plugin_describe(of->strength),
        .rate = plugin_describe(of->rate),
        .bias = plugin_describe(of->bias),
        .state = plugin_describe(&state),
        .cells = {plugin_describe(of->cells), (unsigned)(ggml_nbytes(of->state) / states.nb[3])},
        .out = plugin_describe(&out),
        .states = plugin_describe(&states),
        .added_square = step->is.recurrence.added_square,
        .least_length = step->is.recurrence.least_length,
    };
    if (kept) {
        struct ggml_tensor as_states = plugin_packed_in(kept, 0, states.ne);
        is.kept = plugin_describe(&as_states);
    }
    bool corrects = step->is.recurrence.corrects, raw = step->is.recurrence.is_raw;
    if (raw) /* a vector, where a scan's rates are a matrix */
        is.rate.stride[1] = is.rate.stride[0];
    const cln_details details = {
        .corrects = corrects, .raw = raw, .wide_decay = (corrects ? is.gate : is.rate).size[0] > 1};
    plugin_kernel kernel = plugin_choose(
        builder, (cln_job){CLN_RECURRENCE, .m = is.rows, .k = is.key.size[0], .of = details});
    plugin_add_launch(
        builder, &(plugin_launch){
                     kernel,
                     PLUGIN_TENSORS(of->query, of->key, of->value, of->gate, of->strength, of->rate,
                                    of->bias, of->state, of->cells, result, kept),
                     PLUGIN_ARGUMENTS(is), .group_work = token_work(&kernel) * is.value.size[2]});
}

/* ---- RWKV's time mix, and gated linear attention --------------------------------------------- */

typedef struct {
    plugin_tensor query, key, value, decay, bonus, probe, refill, state;
} time_mix;

static time_mix time_mix_of(const struct ggml_tensor *node)
{
    struct ggml_tensor *const *from = node->src;
    if (plugin_op_of(node) == PLUGIN_RWKV_WKV7)
        return (time_mix){from[0], from[2], from[3], from[1], NULL, from[4], from[5], from[6]};
    if (plugin_op_of(node) == PLUGIN_RWKV_WKV6)
        return (time_mix){from[2], from[0], from[1], from[4], from[3], .state = from[5]};
    return (time_mix){from[2], from[0], from[1], from[3], .state = from[4]};
}

/* ggml has made sure that all are packed. */
bool plugin_supports_time_mix(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    bool suits = node->src[0]->ne[0] <= MOST_STATE_WIDTH && node->src[0]->ne[0] % 4 == 0;
    for (size_t i = 0; i < GGML_MAX_SRC && node->src[i]; i++)
        suits &=
            node->src[i]->type == GGML_TYPE_F32 && node->src[i]->view_offs % CLN_WIDEST_LOAD == 0;
    return suits;
}

static cln_tensor describe_packed(plugin_tensor tensor, size_t offset, const int64_t *sizes)
{
    if (!tensor)
        return plugin_describe(NULL);
    struct ggml_tensor view = plugin_packed_in(tensor, offset, sizes);
    return plugin_describe(&view);
}

void plugin_emit_time_mix(plugin_builder *builder, const struct ggml_tensor *node)
{
    const time_mix of = time_mix_of(node);
    const int64_t width = of.key->ne[0], heads = of.key->ne[1], sequences = of.state->ne[1],
                  tokens[] = {width, heads, of.key->ne[2] / sequences, sequences},
                  states[] = {width, width, heads, sequences};
    cln_time_mix is = {
        .rows = (unsigned)(width * heads * sequences),
        .query = describe_packed(of.query, 0, tokens),
        .key = describe_packed(of.key, 0, tokens),
        .value = describe_packed(of.value, 0, tokens),
        .decay = describe_packed(of.decay, 0, tokens),
        .bonus = describe_packed(of.bonus, 0, (int64_t[]){width, heads, 1, 1}),
        .probe = describe_packed(of.probe, 0, tokens),
        .refill = describe_packed(of.refill, 0, tokens),
        .state = describe_packed(of.state, 0, states),
        .out = describe_packed(node, 0, tokens),
        .states = describe_packed(node, ggml_nbytes(of.key), states),
        .scale =
            plugin_op_of(node) == PLUGIN_GATED_LINEAR_ATTN ? ggml_get_op_params_f32(node, 0) : 1,
    };
    if (!of.probe) { /* the older ones keep their states transposed */
        is.state.stride[0] = is.states.stride[0] = is.state.stride[1];
        is.state.stride[1] = is.states.stride[1] = sizeof(float);
    }
    plugin_kernel kernel =
        plugin_choose(builder, (cln_job){CLN_TIME_MIX, .m = is.rows, .k = (uint64_t)width,
                                         .of = {.corrects = of.probe, .has_bonus = of.bonus}});
    plugin_add_launch(
        builder, &(plugin_launch){kernel,
                                  PLUGIN_TENSORS(of.query, of.key, of.value, of.decay, of.bonus,
                                                 of.probe, of.refill, of.state, node),
                                  PLUGIN_ARGUMENTS(is),
                                  .group_work = token_work(&kernel) * is.value.size[2]});
}
