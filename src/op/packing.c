#include "op/packing.h"

#include "base/sizes.h"
#include "kernels/rounding.h"

#include <string.h>

static bool packs_bfloats(const cln_variant *product)
{
    return product->kernel.strategy->packer == &cln_pack && product->job.format->passes_f16;
}

/* Without all that concerns w and y, so that products of one x come out alike. */
static cln_packing packing_of(const cln_variant *product, const cln_launch *launch,
                              const cl_mem *buffers)
{
    return (cln_packing){
        .buffers = {[CLN_X] = buffers[CLN_X],
                    [CLN_VECTOR] = buffers[CLN_VECTOR],
                    [CLN_CONDITION] = buffers[CLN_CONDITION],
                    [CLN_EXPERTS] = buffers[CLN_EXPERTS],
                    [CLN_ROWS] = buffers[CLN_ROWS],
                    [CLN_SCRATCH] = buffers[CLN_SCRATCH]},
        .launch = {.m = launch->m,
                   .k = launch->k,
                   .flags = launch->flags & (CLN_HAS_CONDITION | CLN_HAS_EXPERTS | CLN_HAS_VECTOR),
                   .x = launch->x,
                   .rows = launch->rows,
                   .experts = launch->experts,
                   .x_rows = launch->x_rows,
                   .epsilon = launch->epsilon,
                   .vector_offset = launch->vector_offset,
                   .condition_offset = launch->condition_offset,
                   .experts_offset = launch->experts_offset,
                   .scratch_offset = launch->scratch_offset,
                   .first_row = product->job.window_sides ? launch->first_row : 0,
                   .window = launch->window},
        .batch = (uint32_t)product->job.batch,
        .x_type = product->x_type,
        .packer = product->kernel.strategy->packer,
        .bytes = product->kernel.is.bytes,
        .bfloats = packs_bfloats(product),
    };
}

static bool are_alike(const cln_packing *a, const cln_packing *b)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are what matters */
    return memcmp(&a->launch, &b->launch, sizeof a->launch) == 0 &&
           memcmp((const void *)a->buffers, (const void *)b->buffers, sizeof a->buffers) == 0 &&
           a->batch == b->batch && a->x_type == b->x_type && a->packer == b->packer &&
           a->bytes == b->bytes && a->bfloats == b->bfloats;
}

cln_variant cln_packing_variant(const cln_variant *product, uint64_t group_size)
{
    cln_variant variant = {.kernel =
                               cln_packing_kernel(&product->kernel, &product->job, group_size),
                           .job = product->job,
                           .x_type = product->x_type,
                           .controlled = true,
                           .picks_rows = product->picks_rows,
                           .x_aligned = product->x_aligned,
                           .w_align = CLN_WIDEST_LOAD,
                           .may_lack_norm = product->may_lack_norm};
    variant.job.format = cln_format_of(packs_bfloats(product) ? CLINEAR_BF16 : CLINEAR_F16);
    return variant;
}

clinear_status cln_packing_add(cln_commands *commands, uint64_t group_size,
                               const cln_variant *product, const cln_launch *launch,
                               const cl_mem *buffers, cln_packing *packed, clinear_error *error)
{
    cln_packing wanted = packing_of(product, launch, buffers);
    if (are_alike(&wanted, packed))
        return CLINEAR_OK;
    *packed = wanted;

    cln_variant variant = cln_packing_variant(product, group_size);
    cln_arguments arguments = {.values = &wanted.launch};
    memcpy((void *)arguments.buffers, (void *)wanted.buffers, sizeof wanted.buffers);
    cln_text text;
    cln_write_product(&variant, &text);
    const size_t groups[3] = {(size_t)cln_div_up(launch->m, cln_tile_m(&variant.kernel)),
                              (size_t)cln_packing_stretches(&variant.kernel, launch->k),
                              wanted.batch};
    return cln_commands_add_launch(commands, &text.source, &arguments, groups, error);
}
