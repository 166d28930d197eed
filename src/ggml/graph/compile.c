#include "ggml/graph/compile.h"

#include "ggml/graph/fusions.h"
#include "ggml/ops/table.h"
#include "op/context.h"

#include <stdlib.h>

/* ggml's RPC server places tensors without telling us. */
static bool is_in_reach(const plugin_device *device, const struct ggml_tensor *tensor)
{
    return plugin_holds(device, tensor) && plugin_memory_settle(tensor);
}

static bool runs_on(const plugin_device *device, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i] && !is_in_reach(device, node->src[i]))
            return false;
    return is_in_reach(device, node) && plugin_has_kernel_for(device, node);
}

/* A driver may allow a kernel a smaller work-group than it allows the device. */
static void emit_in_any_group(plugin_builder *builder, const struct ggml_tensor *node)
{
    size_t before = builder->plans.count;
    if (plugin_keeps_x_precise(node))
        builder->numerics = CLINEAR_FAST;
    plugin_emit(builder, node);
    while (builder->error.status == CLINEAR_BUILD_FAILED && builder->profile.group_size > 1) {
        plugin_take_back(builder, before);
        builder->profile.group_size /= 2;
        plugin_emit(builder, node);
    }
    builder->profile = builder->device->context->profile;
    builder->numerics = builder->device->numerics;
}

static void emit_alone(plugin_builder *builder, const struct ggml_tensor *node, int index)
{
    plugin_device *device = builder->device;
    size_t before = builder->plans.count;
    builder->origin = ggml_op_desc(node);
    if (runs_on(device, node)) {
        emit_in_any_group(builder, node);
        if (!plugin_take_back(builder, before))
            return;
        if (!atomic_exchange(&device->has_fallen_back, true))
            PLUGIN_TELL("%s falls back on the CPU for %s, which is slow: %s", device->name,
                        builder->origin, builder->error.message);
    }
    PLUGIN_LOG(DEBUG, "%s of %s takes a detour over the CPU", builder->origin, node->name);
    plugin_add_detour(builder, index);
}

static void emit_nodes(plugin_builder *builder, const struct ggml_cgraph *graph,
                       const bool *fusable)
{
    size_t done_ahead = 0;
    for (int i = 0; i < graph->n_nodes && builder->error.status == CLINEAR_OK; i++) {
        if (!plugin_has_work(graph->nodes[i]))
            continue;
        if (done_ahead == 0) {
            plugin_window window = plugin_window_at(graph, fusable, i);
            done_ahead = plugin_fuse(builder, &window);
        }
        if (done_ahead > 0)
            done_ahead--;
        else
            emit_alone(builder, graph->nodes[i], i);
    }
}

clinear_status plugin_compile(plugin_device *device, const struct ggml_cgraph *graph,
                              plugin_plans *plans)
{
    plugin_builder builder = {
        .device = device, .profile = device->context->profile, .numerics = device->numerics};
    bool *fusable = calloc((size_t)graph->n_nodes + 1, sizeof *fusable);
    if (!plugin_allocated(fusable))
        return CLINEAR_OUT_OF_MEMORY;
    for (int i = 0; i < graph->n_nodes; i++) {
        const struct ggml_tensor *node = graph->nodes[i];
        fusable[i] = plugin_has_work(node) && runs_on(device, node) &&
                     plugin_all_lie_whole(device, node) && !plugin_keeps_x_precise(node);
        builder.plans.have_outputs |= node->flags & GGML_TENSOR_FLAG_OUTPUT && !ggml_is_empty(node);
    }
    emit_nodes(&builder, graph, fusable);
    free(fusable);
    if (builder.error.status != CLINEAR_OK)
        PLUGIN_LOG(ERROR, "cannot run %s, which CLINEAR_DISABLE can turn off: %s", builder.origin,
                   builder.error.message);
    *plans = builder.plans;
    return builder.error.status;
}
