#include "ggml/graph/fusions.h"

#include "base/text.h"
#include "ggml/settings.h"

static const char all_fusions[] = "fusion";

static const struct {
    const char *name;
    plugin_op first;
    plugin_fuse_fn *fuse;
} fusions[] = {
    {"projections", PLUGIN_MUL_MAT, plugin_fuse_projections},
    {"gate", PLUGIN_MUL_MAT, plugin_fuse_gate},
    {"gate", PLUGIN_MUL_MAT_ID, plugin_fuse_gate},
    {"additions", PLUGIN_MUL_MAT, plugin_fuse_additions},
    {"heads", PLUGIN_RMS_NORM, plugin_fuse_heads},
    {"heads", PLUGIN_ROPE, plugin_fuse_heads},
    {"gated_norm", PLUGIN_RMS_NORM, plugin_fuse_gated_norm},
    {"weighted_norm", PLUGIN_RMS_NORM, plugin_fuse_norm},
    {"weighted_norm", PLUGIN_NORM, plugin_fuse_norm},
    {"gating", PLUGIN_UNARY, plugin_fuse_gating},
    {"convolution", PLUGIN_SSM_CONV, plugin_fuse_convolution},
    {"convolution", PLUGIN_GET_ROWS, plugin_fuse_slide},
    {"recurrence", PLUGIN_GET_ROWS, plugin_fuse_picked_delta_net},
    {"recurrence", PLUGIN_L2_NORM, plugin_fuse_delta_net},
    {"recurrence", PLUGIN_RMS_NORM, plugin_fuse_delta_net},
    {"recurrence", PLUGIN_GATED_DELTA_NET, plugin_fuse_keeping},
    {"recurrence", PLUGIN_SSM_SCAN, plugin_fuse_keeping},
};

enum { FUSION_COUNT = sizeof fusions / sizeof *fusions };

/* A fusion may still be refused: by a compiler, or by the library, which finds the overlaps among a
 * product's operands. */
size_t plugin_fuse(plugin_builder *builder, const plugin_window *window)
{
    if (window->count < 2 || plugin_is_disabled(all_fusions))
        return 0;
    for (size_t i = 0, before = builder->plans.count; i < FUSION_COUNT; i++) {
        if (fusions[i].first != plugin_op_of(window->nodes[0]) ||
            plugin_is_disabled(fusions[i].name))
            continue;
        plugin_window own = *window;
        plugin_take(&own, own.nodes[0]);
        builder->origin = fusions[i].name;
        if (fusions[i].fuse(builder, &own) && !plugin_take_back(builder, before))
            return plugin_taken_count(&own);
    }
    return 0;
}

bool plugin_is_fusion_name(const char *name)
{
    for (size_t i = 0; i < FUSION_COUNT; i++)
        if (cln_same_name(name, fusions[i].name))
            return true;
    return cln_same_name(name, all_fusions);
}
