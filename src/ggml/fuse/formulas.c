/* The general rule: a formula takes in the formulas that make its inputs. */
#include "ggml/fuse/rules.h"

#include <string.h>

enum { MOST_SUMS = 3 };

/* ---- Shapes ---------------------------------------------------------------------------------- */

static bool fills(plugin_tensor tensor, const int64_t *size, size_t first_side)
{
    return memcmp(tensor->ne + first_side, size + first_side,
                  (GGML_MAX_DIMS - first_side) * sizeof *size) == 0;
}

/* A row or a column that is repeated can stay so only if the rows keep their length. */
static bool reshape(plugin_program *program, plugin_tensor *tensor, const int64_t *old,
                    const int64_t *size)
{
    if (!*tensor || ggml_nelements(*tensor) == 1 ||
        (old[0] == size[0] && ggml_is_vector(*tensor) && !fills(*tensor, old, 0)))
        return true;
    bool is_column = old[0] == size[0] && (*tensor)->ne[0] == 1;
    return fills(*tensor, old, is_column) &&
           (*tensor = plugin_reshaped(
                program, *tensor, (int64_t[]){is_column ? 1 : size[0], size[1], size[2], size[3]}));
}

bool plugin_reshape_formula(plugin_program *program, plugin_step *formula,
                            const int64_t size[GGML_MAX_DIMS])
{
    int64_t *old = formula->is.formula.size;
    if (memcmp(old, size, sizeof formula->is.formula.size) == 0)
        return true;
    plugin_step reshaped = *formula;
    bool can = old[0] * old[1] * old[2] * old[3] == size[0] * size[1] * size[2] * size[3] &&
               (old[0] == size[0] || !cln_sum_count(&formula->is.formula.terms));
    for (size_t i = 0; can && i < CLN_MOST_INPUTS; i++)
        can = !formula->is.formula.terms.ports[i].picker &&
              reshape(program, &reshaped.reads.all[i], old, size);
    for (size_t i = 0; can && i < CLN_MOST_OUTPUTS; i++)
        can = reshape(program, &reshaped.writes[i], old, size);
    memcpy(reshaped.is.formula.size, size, sizeof formula->is.formula.size);
    if (can)
        *formula = reshaped;
    return can;
}

/* Work on a column can be repeated along each row. */
static bool share_rows(const plugin_step *a, const plugin_step *b)
{
    const int64_t *of_a = a->is.formula.size, *of_b = b->is.formula.size;
    const plugin_step *narrow = of_a[0] < of_b[0] ? a : b;
    return memcmp(of_a + 1, of_b + 1, (GGML_MAX_DIMS - 1) * sizeof *of_a) == 0 &&
           (of_a[0] == of_b[0] ||
            (narrow->is.formula.size[0] == 1 && !cln_sum_count(&narrow->is.formula.terms)));
}

/* Until the reader's input has the shape of the maker's result. */
static bool align(plugin_program *program, plugin_step *maker, plugin_step *reader, size_t input)
{
    size_t output = !plugin_are_same(maker->writes[0], reader->reads.all[input]);
    plugin_tensor *made = &maker->writes[output], *read = &reader->reads.all[input];
    if (!ggml_are_same_shape(*made, *read) && !plugin_reshape_formula(program, reader, (*made)->ne))
        plugin_reshape_formula(program, maker, (*read)->ne);
    return ggml_are_same_shape(*made, *read) && share_rows(maker, reader);
}

/* A tensor of one row has no other to pick. llama.cpp picks a token's outputs in its last layer,
 * which can then fuse as the others do. */
plugin_step *plugin_move_only_row(plugin_program *program, plugin_step *step)
{
    plugin_tensor from = plugin_does(step, PLUGIN_GET_ROWS) ? step->node->src[0] : NULL;
    if (!from || !plugin_is_plain(from->type) || !ggml_is_vector(from) ||
        !ggml_is_vector(step->node))
        return NULL;
    plugin_fusion fusion = {plugin_step_to_move(NULL, from, step->node), .members = {step}};
    return plugin_propose(program, &fusion, "gating");
}

/* ---- Merging --------------------------------------------------------------------------------- */

/* Returns which value of `merged` the input is, or -1 if there is no room for it. `values` has that
 * for the inputs before it. */
static int find_input(plugin_step *merged, const plugin_step *maker, const plugin_step *reader,
                      size_t input, const int *values)
{
    cln_formula *terms = &merged->is.formula.terms;
    plugin_tensor tensor = reader->reads.all[input];
    int picker = reader->is.formula.terms.ports[input].picker;
    picker = picker ? values[picker - 1] + 1 : 0;
    for (size_t i = 0; i < CLN_MOST_OUTPUTS && !picker; i++)
        if (plugin_is_just(maker->writes[i], tensor))
            return maker->is.formula.terms.results[i];
    for (int i = 0; i < terms->input_count; i++)
        if (plugin_is_just(merged->reads.all[i], tensor) && terms->ports[i].picker == picker)
            return i;
    if (terms->input_count == CLN_MOST_INPUTS)
        return -1;
    merged->reads.all[terms->input_count] = tensor;
    terms->ports[terms->input_count].picker = (uint8_t)picker;
    return terms->input_count++;
}

static bool add_output(plugin_step *merged, plugin_tensor tensor, int value)
{
    cln_formula *terms = &merged->is.formula.terms;
    for (size_t i = 0; i < terms->output_count; i++)
        if (plugin_is_just(merged->writes[i], tensor)) /* the reader has worked in place */
            return true;
    if (terms->output_count == CLN_MOST_OUTPUTS)
        return false;
    merged->writes[terms->output_count] = tensor;
    terms->results[terms->output_count++] = (uint8_t)value;
    return true;
}

/* A result of fewer bits than f32 would have to be rounded. */
static bool merge(plugin_fusion *fusion, const plugin_step *maker, const plugin_step *reader)
{
    const cln_formula *first = &maker->is.formula.terms, *second = &reader->is.formula.terms;
    plugin_step *merged = &fusion->step;
    cln_formula *terms = &merged->is.formula.terms;
    int values[CLN_FIRST_TERM + CLN_MOST_TERMS] = {0};
    *merged = *maker;
    merged->is.formula.size[0] = MAX(maker->is.formula.size[0], reader->is.formula.size[0]);
    bool can = first->term_count + second->term_count <= CLN_MOST_TERMS;
    for (size_t i = 0; can && i < second->input_count; i++)
        can = (values[i] = find_input(merged, maker, reader, i, values)) >= 0;
    for (size_t i = 0; can && i < second->term_count; i++) {
        cln_term term = second->terms[i];
        term.a = (uint8_t)values[term.a], term.b = (uint8_t)values[term.b];
        values[CLN_FIRST_TERM + i] = CLN_FIRST_TERM + terms->term_count;
        terms->terms[terms->term_count++] = term;
    }
    terms->output_count = 0;
    merged->writes[0] = merged->writes[1] = NULL;
    for (size_t i = 0; can && i < second->output_count; i++)
        can = add_output(merged, reader->writes[i], values[second->results[i]]);
    for (size_t i = 0; can && i < first->output_count; i++)
        can = maker->writes[i]->type == GGML_TYPE_F32 &&
              (plugin_is_inner(fusion, plugin_value_of(maker->writes[i])) ||
               add_output(merged, maker->writes[i], first->results[i]));
    return can;
}

static const char *name_for(const cln_formula *terms)
{
    bool is_gated = false;
    for (size_t i = 0; i < terms->term_count; i++)
        is_gated |= terms->terms[i].does == CLN_TERM_SILU;
    return !cln_sum_count(terms) ? "gating" : is_gated ? "gated_norm" : "weighted_norm";
}

static plugin_step *take_in_maker(plugin_program *program, plugin_step *step, size_t most_outputs,
                                  size_t most_sums)
{
    for (size_t i = 0; step->kind == PLUGIN_FORMULA && i < step->is.formula.terms.input_count;
         i++) {
        plugin_step *found = plugin_maker_of(program, step, step->reads.all[i], PLUGIN_FORMULA);
        if (!found || step->is.formula.terms.ports[i].picker)
            continue;
        plugin_fusion fusion = {.members = {found, step}};
        plugin_step maker = *found, reader = *step, *fused;
        const cln_formula *terms = &fusion.step.is.formula.terms;
        if (align(program, &maker, &reader, i) && merge(&fusion, &maker, &reader) &&
            terms->output_count <= most_outputs && cln_sum_count(terms) <= most_sums &&
            (fused = plugin_propose(program, &fusion, name_for(terms))))
            return fused;
    }
    return NULL;
}

/* Into what could still be a product's ending. */
plugin_step *plugin_merge_elementwise(plugin_program *program, plugin_step *step)
{
    return take_in_maker(program, step, 1, 0);
}

/* A norm stays apart from an input that others need too, since it may yet go into a product. */
plugin_step *plugin_merge_to_one_result(plugin_program *program, plugin_step *step)
{
    return take_in_maker(program, step, 1, MOST_SUMS);
}

plugin_step *plugin_merge_formulas(plugin_program *program, plugin_step *step)
{
    return take_in_maker(program, step, CLN_MOST_OUTPUTS, MOST_SUMS);
}
