#include "ggml/graph/lower.h"

#include "ggml/ops/table.h"

#include <stdlib.h>
#include <string.h>

int plugin_readers(const struct ggml_cgraph *graph, const struct ggml_tensor *tensor)
{
    const struct ggml_hash_set *known = &graph->visited_hash_set;
    size_t slot = graph->use_counts ? ggml_hash_find(known, tensor) : GGML_HASHSET_FULL;
    bool is_counted = slot != GGML_HASHSET_FULL && ggml_bitset_get(known->used, slot) &&
                      !(tensor->flags & GGML_TENSOR_FLAG_OUTPUT);
    return is_counted ? graph->use_counts[slot] : -1;
}

/* ---- Twins ----------------------------------------------------------------------------------- */

typedef struct {
    const struct ggml_tensor *original; /* NULL in a free entry */
    struct ggml_tensor *twin;
    int readers; /* among our nodes */
} entry;

typedef struct {
    plugin_program *program;
    entry *entries; /* a hash table that cannot fill up */
    size_t size;
} twins;

/* A twin has no operands until its node is met. */
static entry *entry_of(const twins *all, const struct ggml_tensor *original)
{
    size_t at = ggml_hash(original) % all->size;
    while (all->entries[at].original && all->entries[at].original != original)
        at = (at + 1) % all->size;
    entry *found = &all->entries[at];
    if (!found->original) {
        *found = (entry){original, plugin_keep(all->program, *original), 0};
        memset((void *)found->twin->src, 0, sizeof found->twin->src);
        if (original->view_src)
            found->twin->view_src = entry_of(all, original->view_src)->twin;
    }
    return found;
}

static size_t most_twins(const struct ggml_cgraph *graph)
{
    size_t tensors = (size_t)graph->n_nodes;
    for (int i = 0; i < graph->n_nodes; i++)
        for (size_t side = 0; side < GGML_MAX_SRC; side++)
            tensors += graph->nodes[i]->src[side] != NULL;
    return 2 * tensors; /* with their owners */
}

static void make_twins(const twins *all, const struct ggml_cgraph *graph)
{
    for (int i = 0; i < graph->n_nodes; i++) {
        const struct ggml_tensor *node = graph->nodes[i];
        struct ggml_tensor *twin = entry_of(all, node)->twin;
        for (size_t side = 0; side < GGML_MAX_SRC; side++) {
            entry *operand = node->src[side] ? entry_of(all, node->src[side]) : NULL;
            if (operand)
                twin->src[side] = operand->twin, operand->readers++;
        }
        if (!node->view_src)
            plugin_value_of(twin)->is_private = plugin_has_work(node);
    }
}

static void expose_operands(const struct ggml_tensor *node)
{
    for (size_t side = 0; side < GGML_MAX_SRC; side++)
        if (node->src[side])
            plugin_value_of(node->src[side])->is_private = false;
}

/* What no node reads is there for the program. llama-imatrix stops a graph after each product, and
 * then reads its operands. */
static void find_exposed(const twins *all, const struct ggml_cgraph *graph)
{
    for (const entry *at = all->entries; at < all->entries + all->size; at++)
        if (at->original &&
            (at->readers == 0 || at->readers != plugin_readers(graph, at->original)))
            plugin_value_of(at->twin)->is_private = false;
    plugin_tensor last = entry_of(all, graph->nodes[graph->n_nodes - 1])->twin;
    if (plugin_op_of(last) == PLUGIN_MUL_MAT || plugin_op_of(last) == PLUGIN_MUL_MAT_ID)
        expose_operands(last);
}

/* ---- Steps ----------------------------------------------------------------------------------- */

/* ggml's RPC server places tensors without telling us. */
static bool is_in_reach(const plugin_device *device, const struct ggml_tensor *tensor)
{
    return plugin_holds(device, tensor) && plugin_memory_settle(tensor);
}

static bool runs_on(const plugin_device *device, const struct ggml_tensor *node)
{
    for (size_t i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i] && !is_in_reach(device, node->src[i]))
            return false;
    return is_in_reach(device, node) && plugin_has_kernel_for(device, node);
}

/* A node that writes in place may name its target as an operand, which it does not read. */
static plugin_step step_for(plugin_tensor node)
{
    plugin_step step = {PLUGIN_NODE, ggml_op_desc(node), node, .writes = {node}};
    size_t target = plugin_op_of(node) == PLUGIN_CPY        ? 1
                    : plugin_op_of(node) == PLUGIN_SET_ROWS ? 2
                                                            : GGML_MAX_SRC;
    for (size_t side = 0; side < target; side++)
        step.reads.all[side] = node->src[side];
    return step;
}

static void lower_node(plugin_program *program, plugin_tensor node, int index,
                       plugin_treatment treatment)
{
    size_t first = program->count;
    plugin_step step = step_for(node);
    if (treatment == PLUGIN_ON_THE_CPU || !runs_on(program->device, node)) {
        step.kind = PLUGIN_DETOUR, treatment = PLUGIN_ON_THE_CPU;
        plugin_append(program, &step);
        plugin_value_of(node)->is_private = false;
        expose_operands(node);
    } else {
        plugin_lower_node(program, step);
    }
    for (plugin_place *place = &program->places[first]; place < program->places + program->count;
         place++) {
        place->node = index;
        place->may_fuse = treatment == PLUGIN_MAY_FUSE && plugin_may_fuse(program->device, node);
    }
}

void plugin_lower(plugin_program *program, const struct ggml_cgraph *graph,
                  const plugin_treatment *treatments)
{
    size_t steps = 0;
    for (int i = 0; i < graph->n_nodes; i++)
        steps += plugin_has_work(graph->nodes[i]) ? PLUGIN_MOST_STEPS : 0;
    if (steps == 0)
        return;
    twins all = {program, .size = most_twins(graph) + 1};
    all.entries = calloc(all.size, sizeof *all.entries);
    program->places = calloc(steps, sizeof *program->places);
    program->is_out_of_memory = !all.entries || !program->places;
    if (!program->is_out_of_memory)
        make_twins(&all, graph);
    if (!program->is_out_of_memory)
        find_exposed(&all, graph);
    for (int i = 0; i < graph->n_nodes && !program->is_out_of_memory; i++)
        if (plugin_has_work(graph->nodes[i]))
            lower_node(program, entry_of(&all, graph->nodes[i])->twin, i, treatments[i]);
    free(all.entries);
}
