#include "ggml/ops/builder.h"

#include "cases/vetting.h"
#include "op/context.h"
#include "op/plan.h"
#include "op/product_case.h"

#include <assert.h>
#include <stdlib.h>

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

cln_job plugin_job_on(const plugin_device *device, cln_job job)
{
    job.numerics = cln_numerics_get(device->numerics);
    job.branches = device->branches;
    return cln_filled_in(job);
}

plugin_kernel plugin_choose(plugin_builder *builder, cln_job job)
{
    clinear_context *context = builder->device->context;
    plugin_kernel kernel = {.job = plugin_job_on(builder->device, job)};
    cln_venue venue = cln_venue_of(context);
    venue.profile = &builder->profile;
    clinear_error error;
    if (cln_choose_sound(&venue, &kernel.job, context->wishes, &kernel.chosen, &error) !=
            CLINEAR_OK &&
        builder->error.status == CLINEAR_OK)
        builder->error = error;
    assert(kernel.chosen.strategy);
    kernel.needs = kernel.chosen.strategy->needs(&kernel.chosen, &kernel.job);
    return kernel;
}

void plugin_add_launch(plugin_builder *builder, const plugin_launch *launch)
{
    cln_dispatch dispatch = {&launch->kernel.chosen, &launch->kernel.job,
                             .first_group = launch->first_group, .groups = launch->groups,
                             .group_work = launch->group_work};
    for (size_t i = 0; i < launch->tensor_count; i++)
        if (launch->tensors[i])
            dispatch.buffers[i] = plugin_chunk_at(launch->tensors[i], 0).buffer;
    clinear_plan **plan = next_plan(builder);
    if (plan)
        cln_plan_dispatch(builder->device->context, &builder->profile, &dispatch, plan,
                          &builder->error);
}

/* Outside formulas, integers are only ever moved, which they can be as floats. */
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

struct ggml_tensor plugin_packed_in(const struct ggml_tensor *tensor, size_t offset,
                                    const int64_t sizes[GGML_MAX_DIMS])
{
    struct ggml_tensor view = plugin_view_of(tensor, offset);
    for (size_t side = 0, stride = ggml_type_size(view.type); side < GGML_MAX_DIMS; side++) {
        view.ne[side] = sizes[side], view.nb[side] = stride;
        stride = side ? stride * (size_t)sizes[side] : ggml_row_size(view.type, sizes[0]);
    }
    return view;
}
