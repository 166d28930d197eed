#include "ggml/ops/builder.h"

#include <stdlib.h>

enum { MOST_BUFFERS = 16, LEAST_LANE_WORK = 16 };

void plugin_plans_cut(plugin_plans *plans, size_t count)
{
    while (plans->count > count)
        clinear_plan_free(plans->at[--plans->count].plan);
}

bool plugin_take_back(plugin_builder *builder, size_t count)
{
    clinear_status status = builder->error.status;
    if (status != CLINEAR_INVALID_ARGUMENT && status != CLINEAR_UNSUPPORTED &&
        status != CLINEAR_BUILD_FAILED)
        return false;
    plugin_plans_cut(&builder->plans, count);
    builder->error.status = CLINEAR_OK;
    return true;
}

/* Where the next plan goes, or NULL after a failure. */
static clinear_plan **next_plan(plugin_builder *builder)
{
    plugin_plans *plans = &builder->plans;
    if (builder->error.status != CLINEAR_OK)
        return NULL;
    if (plans->count == plans->capacity) {
        plugin_plan *grown = realloc(plans->at, (2 * plans->capacity + 1) * sizeof *grown);
        if (!grown) {
            builder->error = (clinear_error){CLINEAR_OUT_OF_MEMORY, "out of memory"};
            return NULL;
        }
        plans->at = grown;
        plans->capacity = 2 * plans->capacity + 1;
    }
    plans->at[plans->count] = (plugin_plan){.origin = builder->origin};
    return &plans->at[plans->count++].plan;
}

void plugin_add_detour(plugin_builder *builder, int node)
{
    if (next_plan(builder))
        builder->plans.at[builder->plans.count - 1].node = node;
}

/* A plan never writes what it reads, so each may follow the one just before. */
void plugin_add_product(plugin_builder *builder, const clinear_plan_desc *desc)
{
    const plugin_device *device = builder->device;
    const plugin_plans *plans = &builder->plans;
    const struct ggml_tensor scratch = plugin_scratch_rows(device, GGML_TYPE_F32, 1, 1);
    clinear_plan_desc own = *desc;
    own.numerics = builder->numerics;
    own.scratch = (clinear_chunk){plugin_chunk_at(&scratch, 0).buffer, device->scratch_bytes,
                                  device->packing_bytes};
    own.follows = plans->count ? plans->at[plans->count - 1].plan : NULL;
    clinear_plan **plan = next_plan(builder);
    if (plan)
        clinear_plan_create(device->context, &own, plan, &builder->error);
}

void plugin_add_launch(plugin_builder *builder, const plugin_launch *launch)
{
    const plugin_source *source = launch->source;
    cl_mem buffers[MOST_BUFFERS];
    for (size_t i = 0; i < launch->tensor_count; i++)
        buffers[i] = launch->tensors[i] ? plugin_chunk_at(launch->tensors[i], 0).buffer : NULL;
    clinear_custom_desc desc = {
        .size = sizeof desc,
        .title = source->title,
        .sources = source->parts,
        .source_count = source->part_count,
        .entry = source->entry,
        .buffers = buffers,
        .buffer_count = launch->tensor_count,
        .value = launch->first_group,
        .value_size = launch->arguments_size,
        .group_size = source->lanes,
    };
    uint64_t group_work = MAX(launch->group_work, (uint64_t)LEAST_LANE_WORK * source->lanes);
    if (group_work / source->lanes > builder->limits.lane_work &&
        builder->error.status == CLINEAR_OK)
        builder->error =
            (clinear_error){CLINEAR_UNSUPPORTED, "the driver would cut its loops short"};
    size_t at_once =
        (size_t)MIN(MAX(builder->limits.work / group_work, builder->limits.compute_units),
                    builder->limits.groups);
    clinear_plan **plan;
    for (size_t first = 0; first < launch->groups && (plan = next_plan(builder));
         first += at_once) {
        *launch->first_group = (unsigned)first;
        desc.groups[0] = MIN(at_once, launch->groups - first);
        desc.work = desc.groups[0] * group_work;
        clinear_plan_create_custom(builder->device->context, &desc, plan, &builder->error);
    }
}

/* Integers are only ever moved, which they can be as floats. */
cln_tensor plugin_describe(const struct ggml_tensor *tensor)
{
    cln_tensor described = {0};
    if (!tensor)
        return described;
    described.offset = cln_halves(plugin_chunk_at(tensor, 0).offset);
    described.type = tensor->type == GGML_TYPE_I32 ? GGML_TYPE_F32 : tensor->type;
    for (size_t side = 0; side < GGML_MAX_DIMS; side++) {
        described.size[side] = (unsigned)tensor->ne[side];
        described.stride[side] = (unsigned)tensor->nb[side];
    }
    return described;
}

cln_slopes plugin_slopes_of(float max_bias, int64_t heads)
{
    uint32_t regular_heads = plugin_lanes_for((uint64_t)heads, (uint32_t)heads);
    return (cln_slopes){-MAX(max_bias, 0) / (float)regular_heads, regular_heads};
}
