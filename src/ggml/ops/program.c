#include "ggml/ops/program.h"

#include <stdlib.h>
#include <string.h>

void plugin_program_free(plugin_program *program)
{
    for (plugin_value *value; (value = program->newest); free(value))
        program->newest = value->older;
    free(program->places);
}

/* ---- Steps ----------------------------------------------------------------------------------- */

size_t plugin_list_tensors(const plugin_step *step, plugin_tensor list[PLUGIN_MOST_TENSORS])
{
    size_t count = 0;
    for (size_t i = 0; i < PLUGIN_MOST_READS; i++)
        if (step->reads.all[i])
            list[count++] = step->reads.all[i];
    for (size_t i = 0; i < plugin_write_count(step); i++)
        list[count++] = step->writes[i];
    return count;
}

void plugin_replace(plugin_program *program, plugin_step *step, const plugin_step *other)
{
    plugin_tensor tensors[PLUGIN_MOST_TENSORS];
    size_t place = (size_t)(plugin_place_of(step) - program->places);
    for (size_t i = plugin_list_tensors(step, tensors); i-- > 0;)
        plugin_value_of(tensors[i])->accesses--;
    *step = other ? *other : (plugin_step){.kind = PLUGIN_GONE};
    for (size_t i = plugin_list_tensors(step, tensors); i-- > 0;) {
        plugin_value *value = plugin_value_of(tensors[i]);
        value->accesses++;
        value->first = MIN(value->first, place), value->last = MAX(value->last, place);
    }
    for (size_t i = 0; i < plugin_write_count(step); i++)
        plugin_value_of(step->writes[i])->is_written = true;
}

plugin_step *plugin_append(plugin_program *program, const plugin_step *step)
{
    plugin_step *last = &program->places[program->count++].step;
    plugin_replace(program, last, step);
    return last;
}

/* ---- Tensors --------------------------------------------------------------------------------- */

struct ggml_tensor *plugin_keep(plugin_program *program, struct ggml_tensor tensor)
{
    plugin_value *value = malloc(sizeof *value);
    if (!value) {
        program->is_out_of_memory = true;
        program->spare.tensor = tensor;
        return &program->spare.tensor;
    }
    *value = (plugin_value){tensor, program->newest, .first = SIZE_MAX};
    program->newest = value;
    return &value->tensor;
}

plugin_value *plugin_new_value(plugin_program *program, enum ggml_type type, int64_t length,
                               int64_t rows)
{
    plugin_value *value = plugin_value_of(
        plugin_keep(program, plugin_scratch_rows(program->device, type, length, rows)));
    value->is_moved = true;
    return value;
}

struct ggml_tensor *plugin_derive(plugin_program *program, plugin_tensor tensor, size_t offset)
{
    return plugin_keep(program, plugin_view_of(tensor, offset));
}

plugin_tensor plugin_laid_in(plugin_program *program, plugin_tensor room, plugin_tensor like)
{
    for (size_t offset = 0, length; offset + ggml_nbytes(like) <= ggml_nbytes(room);
         offset = GGML_PAD(offset + length, (size_t)PLUGIN_ALIGNMENT)) {
        if ((length = (size_t)plugin_chunk_at(room, offset).length) < ggml_nbytes(like))
            continue;
        struct ggml_tensor *laid = plugin_derive(program, room, offset);
        laid->type = like->type;
        memcpy(laid->ne, like->ne, sizeof laid->ne), memcpy(laid->nb, like->nb, sizeof laid->nb);
        return laid;
    }
    return NULL;
}

static bool has_size(plugin_tensor tensor, const int64_t *size)
{
    return memcmp(tensor->ne, size, sizeof tensor->ne) == 0;
}

/* Sides that keep their sizes may have gaps, if they come after all that change. */
plugin_tensor plugin_reshaped(plugin_program *program, plugin_tensor tensor,
                              const int64_t size[GGML_MAX_DIMS])
{
    if (has_size(tensor, size))
        return tensor;
    if (size[0] % ggml_blck_size(tensor->type))
        return NULL;
    struct ggml_tensor changing = *tensor, view = plugin_view_of(tensor, 0);
    size_t sides = GGML_MAX_DIMS;
    for (; tensor->ne[sides - 1] == size[sides - 1]; sides--)
        changing.ne[sides - 1] = 1;
    view.ne[0] = size[0], view.nb[0] = ggml_type_size(view.type);
    for (size_t side = 1; side < sides; side++) {
        view.ne[side] = size[side];
        view.nb[side] = side > 1 ? view.nb[side - 1] * (size_t)size[side - 1]
                                 : ggml_row_size(view.type, size[0]);
    }
    return ggml_is_contiguous(&changing) && ggml_nelements(&view) == ggml_nelements(tensor)
               ? plugin_keep(program, view)
               : NULL;
}

bool plugin_keeps_to_rows(plugin_tensor view)
{
    size_t row = plugin_owner_of(view)->nb[1], end = view->view_offs % row + sizeof(float);
    for (size_t side = 0; side < GGML_MAX_DIMS; side++)
        end +=
            side == 0 || view->nb[side] % row ? (size_t)(view->ne[side] - 1) * view->nb[side] : 0;
    return end <= row;
}

/* The stride of a side of 1 means nothing. */
static bool have_one_layout(plugin_tensor a, plugin_tensor b)
{
    bool alike = a->type == b->type && has_size(a, b->ne);
    for (size_t side = 0; side < GGML_MAX_DIMS; side++)
        alike &= a->ne[side] == 1 || a->nb[side] == b->nb[side];
    return alike;
}

bool plugin_are_same(plugin_tensor a, plugin_tensor b)
{
    if (!a || !b || plugin_value_of(a) != plugin_value_of(b) || a->data != b->data)
        return a == b;
    return have_one_layout(a, b) ||
           (a->type == b->type && ggml_is_contiguous(a) && ggml_is_contiguous(b) &&
            ggml_nelements(a) == ggml_nelements(b));
}

static bool overlap(plugin_tensor a, plugin_tensor b)
{
    return (uintptr_t)a->data < (uintptr_t)b->data + ggml_nbytes(b) &&
           (uintptr_t)b->data < (uintptr_t)a->data + ggml_nbytes(a);
}

static bool share_a_buffer(const plugin_value *a, const plugin_value *b)
{
    return !a->is_moved && !b->is_moved && a->tensor.buffer == b->tensor.buffer;
}

/* Values that cross one border share its bridge in ways that their views' addresses do not tell. */
bool plugin_meet(plugin_tensor a, plugin_tensor b)
{
    if (!a || !b)
        return false;
    const plugin_value *of_a = plugin_value_of(a), *of_b = plugin_value_of(b);
    return of_a == of_b ? overlap(a, b)
                        : share_a_buffer(of_a, of_b) && overlap(&of_a->tensor, &of_b->tensor);
}

bool plugin_lie_alike(plugin_tensor a, plugin_tensor b)
{
    if (!plugin_meet(a, b) || !have_one_layout(a, b))
        return false;
    clinear_chunk of_a = plugin_chunk_at(a, 0), of_b = plugin_chunk_at(b, 0);
    return of_a.buffer == of_b.buffer && of_a.offset == of_b.offset;
}
