/* A formula as a launch: its tensors become ports. */
#include "ggml/ops/ops.h"

bool plugin_formula_in_place(const plugin_step *step, size_t write, size_t read)
{
    plugin_tensor out = step->writes[write];
    return plugin_lie_alike(out, step->reads.all[read]) && out->ne[0] == step->is.formula.size[0] &&
           !step->is.formula.terms.ports[read].picker;
}

/* Ports share a buffer if they have one owner, so that a program does not depend on placement. */
static void describe_ports(const plugin_step *step, cln_formula *terms, cln_formula_arguments *is,
                           plugin_tensor *buffers)
{
    plugin_tensor tensors[PLUGIN_MOST_TENSORS];
    for (size_t i = 0, count = plugin_list_tensors(step, tensors); i < count; i++) {
        cln_port *port = &terms->ports[i];
        cln_tensor *described = &is->ports[i];
        while (buffers[port->buffer] &&
               (plugin_value_of(buffers[port->buffer]) != plugin_value_of(tensors[i]) ||
                !plugin_share_allocation(buffers[port->buffer], tensors[i])))
            port->buffer++;
        buffers[port->buffer] = tensors[i];
        *described = plugin_describe(tensors[i]);
        port->type = tensors[i]->type;
        port->is_narrow = i >= terms->input_count && described->size[0] < is->size[0];
        for (size_t side = 0; side < GGML_MAX_DIMS; side++) {
            if (described->size[side] == 1)
                described->stride[side] = 0;
            else if (!port->picker || side != 1)
                port->repeats |= described->size[side] != is->size[side];
        }
    }
}

/* Longer rows fill the work-groups better. */
static void join_rows(const cln_formula *terms, cln_formula_arguments *is)
{
    for (size_t side = 1; side < GGML_MAX_DIMS; side++) {
        for (size_t i = 0; i < cln_port_count(terms); i++) {
            const unsigned *stride = is->ports[i].stride;
            if (terms->ports[i].repeats || terms->ports[i].picker || terms->ports[i].is_narrow ||
                (is->size[side] > 1 && stride[side] != (uint64_t)stride[0] * is->size[0]))
                return;
        }
        is->size[0] *= is->size[side], is->size[side] = 1;
    }
}

void plugin_emit_formula(plugin_builder *builder, const plugin_step *step)
{
    cln_formula terms = step->is.formula.terms;
    cln_formula_arguments is = {0};
    plugin_tensor buffers[CLN_MOST_PORTS] = {0};
    for (size_t side = 0; side < GGML_MAX_DIMS; side++)
        is.size[side] = (unsigned)step->is.formula.size[side];
    cln_list_parameters(&terms, is.parameters);
    describe_ports(step, &terms, &is, buffers);
    size_t sums = cln_sum_count(&terms);
    if (sums == 0)
        join_rows(&terms, &is);

    uint64_t rows = (uint64_t)is.size[1] * is.size[2] * is.size[3];
    plugin_kernel kernel =
        plugin_choose(builder, (cln_job){CLN_FORMULA, .m = rows, .k = sums ? is.size[0] : 1,
                                         .of.formula = &terms});
    plugin_add_launch(
        builder, &(plugin_launch){kernel, buffers, cln_buffer_count(&terms), PLUGIN_ARGUMENTS(is),
                                  .groups = cln_share_out_rows(&kernel.chosen, &kernel.job, &is),
                                  .group_work = sums * is.size[0]});
}
