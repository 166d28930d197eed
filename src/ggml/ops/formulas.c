/* Operations that an expression says, value by value, perhaps with a sum along the row. */
#include "ggml/ops/ops.h"

#include <string.h>

bool plugin_supports_formula(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return cln_operator_named(ggml_op_desc(node)) != CLN_OPERATOR_COUNT &&
           (ggml_is_empty(node) || !ggml_is_empty(node->src[0])) && plugin_is_plain(node->type) &&
           plugin_is_plain(node->src[0]->type) &&
           (!node->src[1] || plugin_is_plain(node->src[1]->type));
}

/* The sums of its rows wait in the scratch. */
bool plugin_supports_sum(const plugin_device *device, const struct ggml_tensor *node)
{
    return plugin_is_plain(node->type) && !ggml_is_empty(node->src[0]) &&
           (size_t)ggml_nrows(node->src[0]) * sizeof(float) <= plugin_room_for_a_step(device);
}

bool plugin_supports_group_norm(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return plugin_is_plain(node->type) && ggml_is_contiguous(node->src[0]) &&
           ggml_get_op_params_i32(node, 0) > 0;
}

bool plugin_supports_patching(const plugin_device *device, const struct ggml_tensor *node)
{
    (void)device;
    return (node->type == GGML_TYPE_F32 || node->type == GGML_TYPE_I32) &&
           node->src[1]->type == node->type && ggml_is_contiguous(node->src[0]);
}

bool plugin_supports_repeat(const plugin_device *device, const struct ggml_tensor *node)
{
    return plugin_supports_formula(device, node) || plugin_supports_join(device, node);
}

/* ---- Lowering -------------------------------------------------------------------------------- */

static plugin_tensor half_of(plugin_program *program, plugin_tensor both, bool second)
{
    struct ggml_tensor *half =
        plugin_derive(program, both, second ? (size_t)both->ne[0] / 2 * both->nb[0] : 0);
    half->ne[0] /= 2;
    return half;
}

/* One for each row. */
static plugin_tensor as_column(plugin_program *program, plugin_tensor ids)
{
    struct ggml_tensor *column = plugin_derive(program, ids, 0);
    for (size_t side = GGML_MAX_DIMS - 1; side > 0; side--)
        column->ne[side] = ids->ne[side - 1], column->nb[side] = ids->nb[side - 1];
    column->ne[0] = 1;
    return column;
}

static void complete_formula(plugin_step *step, plugin_tensor shape)
{
    cln_formula *terms = &step->is.formula.terms;
    step->kind = PLUGIN_FORMULA;
    memcpy(step->is.formula.size, shape->ne, sizeof shape->ne);
    while (step->reads.all[terms->input_count])
        terms->input_count++;
    terms->output_count = 1;
    terms->results[0] = terms->term_count ? (uint8_t)(CLN_FIRST_TERM + terms->term_count - 1) : 0;
}

static void append_formula(plugin_program *program, plugin_step *step, plugin_tensor shape)
{
    complete_formula(step, shape);
    plugin_append(program, step);
}

/* A GLU's first parameters say which it is, and whether it swaps its halves. A group norm's counts
 * its groups. */
static void add_term(cln_formula *terms, cln_operator_id does, plugin_tensor node, uint8_t a,
                     uint8_t b)
{
    uint32_t first = plugin_op_of(node) == PLUGIN_GLU ? 2 : plugin_op_of(node) == PLUGIN_GROUP_NORM;
    terms->terms[terms->term_count++] = (cln_term){does, a, b, ggml_get_op_params_f32(node, first),
                                                   ggml_get_op_params_f32(node, first + 1)};
}

static void add_terms(cln_formula *terms, cln_operator_id does, plugin_tensor node, uint8_t a,
                      uint8_t b)
{
    enum { SLOPE_BELOW = 1, SLOPE_ABOVE, SLOPE, MOST_EXPONENT };
    if (does == CLN_TERM_XIELU) {
        terms->terms[0] =
            (cln_term){CLN_TERM_XIELU_BELOW, a, a, ggml_get_op_params_f32(node, SLOPE_BELOW),
                       ggml_get_op_params_f32(node, MOST_EXPONENT)};
        terms->terms[1] =
            (cln_term){does, a, CLN_FIRST_TERM, ggml_get_op_params_f32(node, SLOPE_ABOVE),
                       ggml_get_op_params_f32(node, SLOPE)};
        terms->term_count = 2;
        return;
    }
    add_term(terms, does, node, a, b);
    if (does == CLN_TERM_NORM)
        add_term(terms, CLN_TERM_RMS_NORM, node, CLN_FIRST_TERM, CLN_FIRST_TERM);
}

/* A part of a node's work. `b` may be NULL. */
static void append_part(plugin_program *program, plugin_step step, cln_operator_id does,
                        plugin_tensor a, plugin_tensor b, plugin_tensor out)
{
    step.reads.all[0] = a, step.reads.all[1] = b, step.writes[0] = out;
    add_terms(&step.is.formula.terms, does, step.node, 0, b != NULL);
    append_formula(program, &step, a);
}

void plugin_lower_formula(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node, *inputs = step.reads.all;
    cln_formula *terms = &step.is.formula.terms;
    plugin_op op = plugin_op_of(node);
    uint8_t a = op == PLUGIN_ADD_ID;
    if (op == PLUGIN_GLU && !inputs[1]) {
        bool swapped = ggml_get_op_params_i32(node, 1);
        inputs[0] = half_of(program, node->src[0], swapped);
        inputs[1] = half_of(program, node->src[0], !swapped);
    } else if (op == PLUGIN_ADD_ID) {
        inputs[0] = as_column(program, node->src[2]), inputs[1] = node->src[0],
        inputs[2] = node->src[1];
        terms->ports[2].picker = 1;
    }
    add_terms(terms, cln_operator_named(ggml_op_desc(node)), node, a, inputs[a + 1] ? a + 1 : a);
    append_formula(program, &step, cln_sum_count(terms) ? node->src[0] : node);
}

void plugin_lower_repeat(plugin_program *program, plugin_step step)
{
    if (plugin_is_plain(step.node->type))
        plugin_lower_formula(program, step);
    else
        plugin_append(program, &step);
}

static plugin_tensor packed_as(plugin_program *program, plugin_tensor tensor, const int64_t *sizes)
{
    return plugin_keep(program, plugin_packed_in(tensor, 0, sizes));
}

void plugin_lower_sum(plugin_program *program, plugin_step step)
{
    plugin_tensor x = step.node->src[0];
    if (ggml_nrows(x) > 1) {
        plugin_tensor sums = &plugin_new_value(program, GGML_TYPE_F32, ggml_nrows(x), 1)->tensor;
        append_part(program, step, CLN_TERM_SUM_ROWS, x, NULL,
                    packed_as(program, sums, (int64_t[]){1, x->ne[1], x->ne[2], x->ne[3]}));
        x = sums;
    }
    append_part(program, step, CLN_TERM_SUM_ROWS, x, NULL, step.node);
}

/* So many groups of `each` channels, from the channel `first` on, as rows. */
static plugin_tensor as_groups(plugin_program *program, plugin_tensor image, int64_t first,
                               int64_t each, int64_t groups)
{
    const int64_t pixels = image->ne[0] * image->ne[1];
    struct ggml_tensor rows = plugin_packed_in(image, ggml_row_size(image->type, first * pixels),
                                               (int64_t[]){pixels * each, groups, image->ne[3], 1});
    rows.nb[2] = ggml_row_size(image->type, pixels * image->ne[2]);
    return plugin_keep(program, rows);
}

/* The last group may be smaller. */
void plugin_lower_group_norm(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node;
    int64_t channels = node->ne[2], most = (channels - 1) / ggml_get_op_params_i32(node, 0) + 1;
    for (int64_t first = 0, each, groups; first < channels; first += each * groups) {
        each = MIN(most, channels - first), groups = (channels - first) / each;
        append_part(program, step, CLN_TERM_NORM,
                    as_groups(program, node->src[0], first, each, groups), NULL,
                    as_groups(program, node, first, each, groups));
    }
}

plugin_step plugin_step_to_move(const char *origin, plugin_tensor from, plugin_tensor to)
{
    plugin_step step = {.origin = origin, .reads.all = {from}, .writes = {to}};
    complete_formula(&step, to);
    return step;
}

void plugin_lower_move(plugin_program *program, const char *origin, plugin_tensor from,
                       plugin_tensor to)
{
    const plugin_step step = plugin_step_to_move(origin, from, to);
    plugin_append(program, &step);
}

/* Integers are moved as floats, since a formula would convert them. */
static struct ggml_tensor *as_floats(plugin_program *program, plugin_tensor tensor, size_t offset)
{
    struct ggml_tensor *floats = plugin_derive(program, tensor, offset);
    floats->type = GGML_TYPE_F32;
    return floats;
}

/* The parameters of ACC and SET are three strides and an offset. */
static plugin_tensor patch_of(plugin_program *program, plugin_tensor node)
{
    struct ggml_tensor *patch = as_floats(program, node, plugin_parameter(node, GGML_MAX_DIMS - 1));
    memcpy(patch->ne, node->src[1]->ne, sizeof patch->ne);
    for (size_t side = 1; side < GGML_MAX_DIMS; side++)
        patch->nb[side] = plugin_parameter(node, side - 1);
    return patch;
}

void plugin_lower_patching(plugin_program *program, plugin_step step)
{
    plugin_tensor node = step.node, patch = patch_of(program, node);
    if (!node->view_src)
        plugin_lower_move(program, step.origin, as_floats(program, node->src[0], 0),
                          as_floats(program, node, 0));
    if (ggml_is_empty(patch))
        return;
    if (plugin_op_of(node) == PLUGIN_ACC)
        append_part(program, step, CLN_TERM_ADD, patch, node->src[1], patch);
    else
        plugin_lower_move(program, step.origin, as_floats(program, node->src[1], 0), patch);
}

/* A copy has no terms. It goes in index order, so one side must be able to take the other's shape.
 */
void plugin_lower_copy(plugin_program *program, plugin_step step)
{
    plugin_tensor from = step.node->src[0], to = step.node;
    if ((plugin_is_plain(from->type) && plugin_is_plain(to->type)) ||
        plugin_converts_integers(step.node)) {
        if ((to = plugin_reshaped(program, to, from->ne)) ||
            (from = plugin_reshaped(program, from, (to = step.node)->ne))) {
            step.reads.all[0] = from, step.writes[0] = to;
            append_formula(program, &step, to);
            return;
        }
    }
    plugin_append(program, &step);
}

void plugin_lower_blanking(plugin_program *program, const char *origin, plugin_tensor rows,
                           plugin_tensor ids)
{
    plugin_step step = {
        .origin = origin, .reads.all = {rows, as_column(program, ids)}, .writes = {rows}};
    step.is.formula.terms = (cln_formula){.term_count = 1, .terms = {{CLN_TERM_BLANKING, .b = 1}}};
    append_formula(program, &step, rows);
}
