/* ARGSORT, TOP_K and ARGMAX, as passes of a merge sort. Its runs wait in the scratch. */
#include "ggml/ops/ops.h"

enum {
    MOST_IN_ONE_PASS = 1024, /* whose time grows with the square */
    FIRST_SPAN = 64,
    FAN = 16,
    ENTRY_BYTES = 8
};

static size_t kept_by(const struct ggml_tensor *node)
{
    return plugin_op_of(node) == PLUGIN_ARGMAX ? 1 : (size_t)node->ne[0];
}

static cln_runs runs_of(const struct ggml_tensor *node, uint64_t span)
{
    return (cln_runs){.count = (unsigned)cln_div_up((uint64_t)node->src[0]->ne[0], span),
                      (unsigned)span,
                      (unsigned)MIN(span, kept_by(node))};
}

static cln_runs runs_after(const struct ggml_tensor *node, cln_runs runs)
{
    uint64_t length = (uint64_t)node->src[0]->ne[0];
    return runs_of(node, runs.span > 1               ? (uint64_t)runs.span * MIN(FAN, runs.count)
                         : length > MOST_IN_ONE_PASS ? FIRST_SPAN
                                                     : length);
}

/* For a row's runs, after any pass but the last. */
static size_t room_for(const struct ggml_tensor *node)
{
    size_t most = 0;
    for (cln_runs runs = runs_of(node, 1); (runs = runs_after(node, runs)).count > 1;)
        most = MAX(most, (size_t)runs.count * runs.kept * ENTRY_BYTES);
    return most;
}

bool plugin_supports_sorting(const plugin_device *device, const struct ggml_tensor *node)
{
    return plugin_has_float_rows(node->src[0]) && !ggml_is_empty(node->src[0]) &&
           2 * room_for(node) <= plugin_room_for_a_step(device);
}

/* It also writes its runs: two halves that take turns, for as many rows as fit. */
void plugin_lower_sorting(plugin_program *program, plugin_step step)
{
    size_t room = room_for(step.node);
    step.kind = PLUGIN_SORTING;
    if (room) {
        int64_t rows = MIN((int64_t)(plugin_room_for_a_step(program->device) / 2 / room),
                           ggml_nrows(step.node->src[0]));
        step.writes[1] = &plugin_new_value(program, GGML_TYPE_I8, rows * (int64_t)room, 2)->tensor;
    }
    plugin_append(program, &step);
}

static void sort_rows(plugin_builder *builder, const plugin_step *step, cln_argsort is, size_t rows)
{
    plugin_tensor node = step->node, runs = step->writes[1];
    for (size_t pass = 0; pass == 0 || is.to.count > 1; pass++) {
        is.from = pass ? is.to : runs_of(node, 1);
        is.to = runs_after(node, is.from);
        if (runs)
            is.to.offset = cln_halves(plugin_chunk_at(runs, pass % 2 * runs->nb[1]).offset);
        is.count = (unsigned)(rows * is.from.count * is.from.kept);
        plugin_kernel kernel = plugin_choose(builder, (cln_job){CLN_SORTING, .m = is.count});
        uint64_t lane_work = (uint64_t)is.to.span / is.from.span * (pass ? FAN : 1);
        plugin_add_launch(builder,
                          &(plugin_launch){kernel, PLUGIN_TENSORS(node->src[0], runs, node),
                                           PLUGIN_ARGUMENTS(is),
                                           .group_work = kernel.needs.rows * lane_work});
    }
}

/* Of equal maxima, ggml's CPU takes the last. */
void plugin_emit_sorting(plugin_builder *builder, const plugin_step *step)
{
    plugin_tensor node = step->node, x = node->src[0], runs = step->writes[1];
    const struct ggml_tensor out = plugin_packed_in(
        node, 0, (int64_t[]){(int64_t)kept_by(node), x->ne[1], x->ne[2], x->ne[3]});
    cln_argsort is = {.x = plugin_describe(x),
                      .out = plugin_describe(&out),
                      .descending = plugin_op_of(node) != PLUGIN_ARGSORT ||
                                    ggml_get_op_params_i32(node, 0) == GGML_SORT_ORDER_DESC,
                      .last_wins = plugin_op_of(node) == PLUGIN_ARGMAX};
    size_t rows = (size_t)ggml_nrows(x),
           at_once = runs ? runs->nb[1] / MAX(room_for(node), 1) : rows;
    for (; is.first_row < rows; is.first_row += (unsigned)at_once)
        sort_rows(builder, step, is, MIN(at_once, rows - is.first_row));
}
