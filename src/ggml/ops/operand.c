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
