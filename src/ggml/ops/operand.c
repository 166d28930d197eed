#include "ggml/ops/operand.h"

bool plugin_suits_as_operand(const plugin_device *device, const struct ggml_tensor *tensor)
{
    return plugin_can_decode(tensor->type) && plugin_has_packed_rows(tensor) &&
           (tensor->ne[1] == 1 || tensor->nb[1] >= ggml_row_size(tensor->type, tensor->ne[0])) &&
           plugin_rows_lie_whole(device, tensor) &&
           ggml_nbytes(tensor) / device->part_bytes + 2 <= PLUGIN_MOST_CHUNKS;
}

clinear_operand plugin_operand_of(const struct ggml_tensor *tensor, size_t offset,
                                  plugin_chunks *chunks)
{
    if (!tensor)
        return (clinear_operand){0};
    clinear_operand operand = {.chunks = chunks->at,
                               .row_stride = tensor->nb[1],
                               .batch_stride = tensor->nb[2],
                               .type = tensor->type};
    for (; offset < ggml_nbytes(tensor); offset += (size_t)chunks->at[operand.chunk_count++].length)
        chunks->at[operand.chunk_count] = plugin_chunk_at(tensor, offset);
    return operand;
}

/* Its rows may go with those of y, with the products of a batch, or with the experts. */
static clinear_operand side_of(const plugin_step *step, size_t side,
                               plugin_description *description)
{
    plugin_tensor tensor = step->reads.product.sides[side];
    cln_spread *spread = &description->fused.sides[side];
    *spread = tensor && plugin_meet(tensor, step->writes[0]) ? CLN_Y_ITSELF
                                                             : step->is.product.sides[side];
    if (!tensor || *spread == CLN_Y_ITSELF)
        return (clinear_operand){0};
    clinear_operand operand = plugin_operand_of(tensor, 0, &description->chunks[CLN_BIAS + side]);
    operand.batch_stride = operand.row_stride;
    operand.flags = *spread == CLN_ONE_ROW ? CLINEAR_SHARED : 0;
    return operand;
}

void plugin_describe_product(const plugin_step *step, plugin_tensor w, plugin_tensor y,
                             const size_t offsets[3], plugin_description *description)
{
    const plugin_product_reads *reads = &step->reads.product;
    const plugin_product *is = &step->is.product;
    plugin_chunks *chunks = description->chunks;
    description->fused =
        (cln_fused){.ending = is->ending.output_count ? &is->ending : NULL,
                    .vector = plugin_operand_of(is->sums_picks ? reads->addend : reads->norm, 0,
                                                &chunks[CLN_VECTOR]),
                    .epsilon = is->epsilon,
                    .sums_batch = is->sums_picks};
    description->desc = (clinear_plan_desc){
        .size = sizeof description->desc,
        .n = (uint64_t)w->ne[1],
        .k = (uint64_t)w->ne[0],
        .w = plugin_operand_of(w, offsets[0], &chunks[CLN_W]),
        .x = plugin_operand_of(reads->x, offsets[1], &chunks[CLN_X]),
        .y = plugin_operand_of(y, offsets[2], &chunks[CLN_Y]),
        .gate = plugin_operand_of(is->is_gated ? reads->w[1] : NULL, offsets[0], &chunks[CLN_GATE]),
        .bias = side_of(step, 0, description),
        .residual = side_of(step, 1, description),
        .expert_count = reads->ids ? (uint32_t)w->ne[2] : 0,
    };
}
