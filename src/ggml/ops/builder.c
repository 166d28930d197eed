#include "ggml/ops/builder.h"

#include "kernels/choice.h"
#include "op/context.h"
#include "op/plan.h"

#include <stdlib.h>

enum { LEAST_LANE_WORK = 16 };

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
void plugin_add_product(plugin_builder *builder, const clinear_plan_desc *desc,
                        const cln_fused *fused)
{
    const plugin_device *device = builder->device;
    const plugin_plans *plans = &builder->plans;
    const plugin_memory *memory = (device->packing ? device->packing : device->scratch)->context;
    clinear_plan_desc own = *desc;
    own.numerics = builder->numerics;
    own.scratch = (clinear_chunk){memory->parts->buffer, 0, device->packing_bytes};
    own.follows = plans->count ? plans->at[plans->count - 1].plan : NULL;
    clinear_plan **plan = next_plan(builder);
    if (plan)
        cln_plan_fused(device->context, &own, fused, plan, &builder->error);
}

const cln_format *plugin_format_of(enum ggml_type type)
{
    const cln_format *format = NULL;
    cln_format_get(type, &format, NULL);
    return format;
}

/* Every operation has a kernel that needs one lane, and next to no local memory. */
plugin_kernel plugin_choose(const plugin_builder *builder, cln_job job)
{
    job.format = job.format ? job.format : plugin_format_of(GGML_TYPE_F32);
    job.n = MAX(job.n, 1), job.k = MAX(job.k, 1), job.batch = 1;
    job.numerics = cln_numerics_get(builder->device->numerics);
    job.branches = builder->device->branches;
    char tuned[CLN_KERNEL_NAME_SIZE];
    cln_choice choice = {
        &job, &builder->profile,
        .tuned = cln_preferences_find(&builder->device->context->preferences, &job, tuned)};
    plugin_kernel kernel = {.job = job};
    GGML_ASSERT(cln_choice_next(&choice, &kernel.chosen));
    kernel.needs = kernel.chosen.strategy->needs(&kernel.chosen, &job);
    return kernel;
}

void plugin_add_launch(plugin_builder *builder, const plugin_launch *launch)
{
    const plugin_kernel *kernel = &launch->kernel;
    const cln_profile *profile = &builder->profile;
    cln_text text;
    cln_write_graph_program(&kernel->chosen, &kernel->job, &text);
    text.source.buffer_count = (cl_uint)launch->tensor_count;
    text.source.values_size = launch->arguments_size;
    cln_arguments arguments = {.values = launch->first_group};
    for (size_t i = 0; i < launch->tensor_count; i++)
        if (launch->tensors[i])
            arguments.buffers[i] = plugin_chunk_at(launch->tensors[i], 0).buffer;

    uint64_t lanes = cln_lanes(&kernel->chosen),
             group_work = MAX(launch->group_work, LEAST_LANE_WORK * lanes);
    if (group_work / lanes > plugin_lane_work(profile) && builder->error.status == CLINEAR_OK)
        builder->error =
            (clinear_error){CLINEAR_UNSUPPORTED, "the driver would cut its loops short"};
    uint64_t groups =
        launch->groups ? launch->groups : cln_div_up(kernel->job.m, kernel->needs.rows);
    uint64_t at_once =
        MIN(MAX(plugin_launch_work(profile) / group_work, profile->compute_units), profile->groups);
    clinear_plan **plan;
    for (uint64_t first = 0; first < groups && (plan = next_plan(builder)); first += at_once) {
        *launch->first_group = (unsigned)first;
        size_t count = (size_t)MIN(at_once, groups - first);
        arguments.work = count * group_work;
        cln_plan_launch(builder->device->context, &text.source, &arguments, count, plan,
                        &builder->error);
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
    uint32_t regular_heads = (uint32_t)cln_power_of_two_from((uint64_t)heads + 1) / 2;
    return (cln_slopes){-MAX(max_bias, 0) / (float)regular_heads, regular_heads};
}
