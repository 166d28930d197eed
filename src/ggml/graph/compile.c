/* The four passes in turn, of which the last is here: steps become plans. */
#include "ggml/graph/compile.h"

#include "ggml/fuse/fuse.h"
#include "ggml/graph/exact.h"
#include "ggml/graph/lower.h"
#include "ggml/graph/place.h"
#include "ggml/ops/table.h"
#include "op/context.h"

#include <stdlib.h>

/* A driver may allow a kernel a smaller work-group than it allows the device. */
static void emit_in_any_group(plugin_builder *builder, const plugin_step *step)
{
    size_t before = builder->plans.count;
    builder->profile = builder->device->context->profile;
    builder->numerics =
        step->node && plugin_keeps_x_precise(step->node) && !plugin_is_exact(builder->device)
            ? CLINEAR_FAST
            : builder->device->numerics;
    plugin_emit(builder, step);
    while (builder->error.status == CLINEAR_BUILD_FAILED && builder->profile.group_size > 1) {
        plugin_take_back(builder, before);
        builder->profile.group_size /= 2;
        plugin_emit(builder, step);
    }
}

/* A fused step falls apart into its nodes, and a node goes to the CPU. */
static void demote(const plugin_builder *builder, const plugin_program *program,
                   const plugin_place *failed, plugin_treatment *treatments)
{
    for (const plugin_place *place = program->places; place < program->places + program->count;
         place++) {
        const plugin_place *heir = place;
        while (heir->heir)
            heir = heir->heir;
        if (heir == failed)
            treatments[place->node] = failed->is_fused ? PLUGIN_ALONE : PLUGIN_ON_THE_CPU;
    }
    if (!failed->is_fused && plugin_is_exact(builder->device))
        PLUGIN_TELL("%s: %s", builder->origin, builder->error.message);
    else if (!failed->is_fused && !atomic_exchange(&builder->device->has_fallen_back, true))
        PLUGIN_TELL("%s falls back on the CPU for %s, which is slow: %s", builder->device->name,
                    builder->origin, builder->error.message);
}

/* False if a node was demoted. */
static bool emit_steps(plugin_builder *builder, const plugin_program *program,
                       plugin_treatment *treatments)
{
    bool is_whole = true;
    for (size_t i = 0; i < program->count && builder->error.status == CLINEAR_OK; i++) {
        const plugin_place *place = &program->places[i];
        builder->origin = place->step.origin;
        builder->spare_bytes = place->spare_bytes;
        if (place->step.kind == PLUGIN_DETOUR)
            plugin_add_detour(builder, place->node);
        else if (place->step.kind != PLUGIN_GONE)
            emit_in_any_group(builder, &place->step);
        if (plugin_take_back(builder, 0))
            demote(builder, program, place, treatments), is_whole = false;
    }
    return is_whole;
}

static void compile(plugin_builder *builder, const struct ggml_cgraph *graph,
                    plugin_treatment *treatments)
{
    size_t most_moved_bytes = builder->device->scratch_bytes;
    for (bool is_done = false; !is_done && builder->error.status == CLINEAR_OK;) {
        plugin_program program = {builder->device, .most_moved_bytes = most_moved_bytes};
        plugin_plans_cut(&builder->plans, 0);
        plugin_lower(&program, graph, treatments);
        if (most_moved_bytes > 0)
            plugin_fuse(&program);
        if (program.is_out_of_memory)
            builder->error = (clinear_error){CLINEAR_OUT_OF_MEMORY, "out of memory"};
        else if (plugin_place_values(&program))
            is_done = emit_steps(builder, &program, treatments);
        else
            most_moved_bytes /= 2;
        plugin_program_free(&program);
    }
}

/* The first try builds nothing, and so finds all programs that are missing. */
static void compile_and_build(plugin_builder *builder, const struct ggml_cgraph *graph,
                              plugin_treatment *treatments)
{
    clinear_context *context = builder->device->context;
    cln_wish *missing = NULL;
    context->wishes = &missing;
    compile(builder, graph, treatments);
    context->wishes = NULL;
    if (missing) {
        cln_programs_grant(&context->programs, missing);
        compile(builder, graph, treatments);
    }
}

clinear_status plugin_compile(plugin_device *device, const struct ggml_cgraph *graph,
                              plugin_plans *plans)
{
    plugin_builder builder = {.device = device, .origin = "a graph"};
    if (plugin_is_exact(device) && !plugin_can_be_exact(device, graph))
        return CLINEAR_UNSUPPORTED;
    plugin_treatment *treatments = calloc((size_t)graph->n_nodes + 1, sizeof *treatments);
    if (!plugin_allocated(treatments))
        return CLINEAR_OUT_OF_MEMORY;
    compile_and_build(&builder, graph, treatments);
    free(treatments);
    *plans = builder.plans;
    for (int i = 0; i < graph->n_nodes; i++)
        plans->have_outputs |=
            graph->nodes[i]->flags & GGML_TENSOR_FLAG_OUTPUT && !ggml_is_empty(graph->nodes[i]);
    if (builder.error.status != CLINEAR_OK) {
        PLUGIN_LOG(ERROR, "cannot run %s, which CLINEAR_DISABLE can turn off: %s", builder.origin,
                   builder.error.message);
        return builder.error.status;
    }
    for (const plugin_plan *plan = plans->at; plan < plans->at + plans->count; plan++) {
        if (!plan->plan && plugin_is_exact(device))
            return plugin_refuse_inexact(graph->nodes[plan->node], "it would run on the CPU"),
                   CLINEAR_UNSUPPORTED;
        if (!plan->plan)
            PLUGIN_LOG(DEBUG, "%s of %s takes a detour over the CPU", plan->origin,
                       graph->nodes[plan->node]->name);
    }
    return CLINEAR_OK;
}
