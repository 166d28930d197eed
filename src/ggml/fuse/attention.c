/* Attention for a few tokens takes its heads raw, and stores the new keys and values itself. */
#include "ggml/fuse/rules.h"

/* Attention has tokens or cells where a chain has heads. */
static struct ggml_tensor as_a_chain_has(plugin_tensor tensor)
{
    struct ggml_tensor swapped = plugin_view_of(tensor, 0);
    swapped.ne[1] = tensor->ne[2], swapped.nb[1] = tensor->nb[2];
    swapped.ne[2] = tensor->ne[1], swapped.nb[2] = tensor->nb[1];
    return swapped;
}

/* Whether each row that attention reads is that same head in some cell of the cache. */
static bool views_cells(plugin_tensor read, plugin_tensor cache)
{
    size_t cell_bytes = cache->nb[2];
    return read->type == cache->type && read->nb[1] == cell_bytes &&
           (read->ne[2] == 1 || read->nb[2] == cache->nb[1]) &&
           (read->ne[3] == 1 || read->nb[3] % cell_bytes == 0) &&
           read->view_offs % cell_bytes == cache->view_offs % cell_bytes;
}

/* The index of the first chain whose result attention reads there; or CLN_CHAINS. */
static size_t chain_behind(const plugin_step *heads, plugin_tensor operand)
{
    size_t i = 0;
    while (i < CLN_CHAINS && !(plugin_value_of(heads->writes[i]) == plugin_value_of(operand) &&
                               plugin_meet(heads->writes[i], operand)))
        i++;
    return i;
}

/* Puts the chain behind the node's `which`-th operand in that place. A store alone has cut its
 * rows in any way. */
static bool take_chain(plugin_program *program, plugin_step *raw, const plugin_step *heads,
                       size_t which)
{
    plugin_tensor node = raw->is.heads.attention, operand = node->src[which];
    size_t i = chain_behind(heads, operand);
    if (i == CLN_CHAINS)
        return false;
    plugin_chain_reads *reads = &raw->reads.heads.chains[which];
    plugin_tensor to = heads->writes[i];
    const int64_t size[] = {operand->ne[0], operand->ne[2], node->ne[2] * node->ne[3], 1};
    *reads = heads->reads.heads.chains[i];
    raw->is.heads.chains[which] = heads->is.heads.chains[i];
    if (reads->mixer || reads->from->type != GGML_TYPE_F32 ||
        !plugin_has_packed_rows(reads->from) || !reads->cells != (which == 0) ||
        reads->from->ne[2] != size[2] ||
        (heads->is.heads.chains[i].stages & PLUGIN_BY_HEADS && reads->from->ne[0] != size[0]) ||
        !(reads->from = plugin_reshaped(program, reads->from, size)))
        return false;
    if (which == 0) {
        const struct ggml_tensor q = as_a_chain_has(operand);
        return plugin_are_same(&q, to);
    }
    raw->writes[which] = plugin_reshaped(program, to, (int64_t[]){size[0], size[1], to->ne[2], 1});
    return raw->writes[which] && views_cells(operand, raw->writes[which]);
}

/* Whether the kernel finds them all in one buffer, whatever a later fusion moves. */
static bool lie_together(const plugin_tensor *tensors, size_t count)
{
    plugin_tensor first = NULL;
    for (size_t i = 0; i < count; i++) {
        first = first ? first : tensors[i];
        if (tensors[i] && (plugin_value_of(tensors[i])->is_written ||
                           !plugin_share_allocation(first, tensors[i])))
            return false;
    }
    return true;
}

plugin_step *plugin_take_raw_heads(plugin_program *program, plugin_step *step)
{
    if (step->kind != PLUGIN_NODE || !plugin_does(step, PLUGIN_FLASH_ATTN_EXT))
        return NULL;
    plugin_tensor node = step->node, *from = (plugin_tensor *)node->src;
    plugin_step *heads = plugin_writer_of(program, step, from[0]);
    if (!heads || heads->kind != PLUGIN_HEADS || plugin_write_count(heads) != CLN_CHAINS ||
        !plugin_would_take_raw(program->device, node))
        return NULL;
    plugin_fusion fusion = {*heads, .members = {heads, step}};
    plugin_step *raw = &fusion.step;
    raw->kind = PLUGIN_RAW_ATTENTION, raw->is.heads.attention = raw->writes[0] = node;
    raw->reads.heads.k = from[1], raw->reads.heads.v = from[2];
    raw->reads.heads.mask = from[3], raw->reads.heads.sinks = from[4];
    for (size_t which = 0; which < CLN_CHAINS; which++)
        if (!take_chain(program, raw, heads, which))
            return NULL;
    const plugin_chain_reads *of = raw->reads.heads.chains;
    const plugin_tensor constants[] = {of[0].bias,   of[0].weight, of[1].bias,
                                       of[1].weight, of[2].bias,   of[2].weight},
                        cells[] = {of[1].cells, of[2].cells};
    return lie_together(constants, CLN_COUNT(constants)) && lie_together(cells, CLN_COUNT(cells))
               ? plugin_propose(program, &fusion, "attention")
               : NULL;
}
