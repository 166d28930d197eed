/* Values are laid from the end of the scratch downwards, which leaves its start to each step. */
#include "ggml/graph/place.h"

/* The value that takes room for this tensor, or NULL if ggml has placed it. */
static plugin_value *tenant_of(plugin_tensor tensor)
{
    plugin_value *value = plugin_value_of(tensor);
    return value->host ? value->host : value->is_moved ? value : NULL;
}

static void find_lives(const plugin_program *program)
{
    for (plugin_value *value = program->newest; value; value = value->older)
        value->first = SIZE_MAX;
    for (size_t at = 0; at < program->count; at++) {
        plugin_tensor tensors[PLUGIN_MOST_TENSORS];
        for (size_t i = plugin_list_tensors(&program->places[at].step, tensors); i-- > 0;) {
            plugin_value *value = tenant_of(tensors[i]);
            if (value)
                value->first = MIN(value->first, at), value->last = at;
        }
    }
}

/* Into the highest gap that is large enough. The list is in falling order. */
static bool settle(plugin_value **alive, size_t end, plugin_value *value)
{
    size_t size = GGML_PAD(ggml_nbytes(&value->tensor), (size_t)PLUGIN_ALIGNMENT);
    for (; *alive && end - ((*alive)->offset + ggml_nbytes(&(*alive)->tensor)) < size;
         alive = &(*alive)->next_placed)
        end = (*alive)->offset;
    if (end < size)
        return false;
    value->offset = end - size, value->next_placed = *alive, *alive = value;
    value->is_placed = true;
    return true;
}

static bool settle_all(plugin_program *program)
{
    plugin_value *alive = NULL;
    size_t end = program->device->scratch_bytes;
    for (size_t at = 0; at < program->count; at++) {
        plugin_place *place = &program->places[at];
        plugin_tensor tensors[PLUGIN_MOST_TENSORS];
        for (size_t i = plugin_list_tensors(&place->step, tensors); i-- > 0;) {
            plugin_value *value = tenant_of(tensors[i]);
            if (value && !value->is_placed && !settle(&alive, end, value))
                return false;
        }
        place->spare_bytes = end;
        for (plugin_value **link = &alive, *value; (value = *link);) {
            place->spare_bytes = value->offset;
            if (value->last == at)
                *link = value->next_placed;
            else
                link = &value->next_placed;
        }
    }
    return true;
}

/* A guest's rows are as far apart as its host's, and it becomes a view of that. */
static void relocate(const plugin_device *device, struct ggml_tensor *tensor)
{
    const plugin_value *value = plugin_value_of(tensor), *host = value->host;
    if (host) {
        size_t row = value->tensor.nb[1], pitch = host->tensor.nb[1];
        for (size_t side = 1; side < GGML_MAX_DIMS; side++)
            if (tensor->nb[side] % row == 0)
                tensor->nb[side] = tensor->nb[side] / row * pitch;
        tensor->view_offs =
            value->offset_in_row + tensor->view_offs / row * pitch + tensor->view_offs % row;
        tensor->view_src = (struct ggml_tensor *)&host->tensor;
    }
    tensor->buffer = device->scratch;
    tensor->data = plugin_memory_base() + (host ? host : value)->offset + tensor->view_offs;
}

/* Views go first, since they look at their owners as those were. */
bool plugin_place_values(plugin_program *program)
{
    find_lives(program);
    if (!settle_all(program))
        return false;
    for (plugin_value *at = program->newest; at; at = at->older)
        if (at->tensor.view_src && tenant_of(&at->tensor))
            relocate(program->device, &at->tensor);
    for (plugin_value *at = program->newest; at; at = at->older)
        if (at->is_moved)
            relocate(program->device, &at->tensor);
    return true;
}
