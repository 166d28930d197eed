#include "ggml/graph/compile.h"

#include "ggml/graph/fusions.h"
#include "ggml/ops/table.h"

/* A driver may allow a kernel a smaller work-group than it allows the device. */
static void emit_alone(plugin_builder *builder, const struct ggml_tensor *node)
{
    size_t before = builder->plans.count;
    builder->origin = ggml_op_desc(node);
    if (plugin_keeps_x_precise(node))
        builder->numerics = CLINEAR_FAST;
    plugin_emit(builder, node);
    while (builder->error.status == CLINEAR_BUILD_FAILED && builder->limits.lanes > 1) {
        plugin_plans_cut(&builder->plans, before);
        builder->error.status = CLINEAR_OK;
        builder->limits.most_lanes = builder->limits.lanes /= 2;
        plugin_emit(builder, node);
    }
    builder->limits = builder->device->limits;
    builder->numerics = builder->device->numerics;
}

clinear_status plugin_compile(plugin_device *device, const struct ggml_cgraph *graph,
                              plugin_plans *plans)
{
    plugin_builder builder = {
        .device = device, .limits = device->limits, .numerics = device->numerics};
    size_t done_ahead = 0;
    for (int i = 0; i < graph->n_nodes && builder.error.status == CLINEAR_OK; i++) {
        const struct ggml_tensor *node = graph->nodes[i];
        if (!plugin_has_work(node))
            continue;
        if (done_ahead == 0) {
            plugin_window window = plugin_window_at(device, graph, i);
            done_ahead = plugin_fuse(&builder, &window);
        }
        if (done_ahead > 0)
            done_ahead--;
        else
            emit_alone(&builder, node);
    }
    if (builder.error.status != CLINEAR_OK)
        PLUGIN_LOG(ERROR, "cannot run %s, which CLINEAR_DISABLE can turn off: %s", builder.origin,
                   builder.error.message);
    *plans = builder.plans;
    return builder.error.status;
}
