#include "ggml/fuse/fuse.h"

#include "base/text.h"
#include "ggml/fuse/rules.h"
#include "ggml/settings.h"

/* Each pass goes over the whole program. Patterns come first, while their nodes are still apart. */
static plugin_rule *const passes[][8] = {
    {plugin_lengthen_chain, plugin_begin_choice, plugin_score_choice, plugin_weigh_choice},
    {plugin_end_convolution, plugin_slide_convolution, plugin_make_net_raw, plugin_pick_states,
     plugin_keep_states, plugin_unfold_into_product, plugin_list_picks},
    {plugin_move_only_row, plugin_merge_elementwise},
    {plugin_end_product, plugin_sum_picks},
    {plugin_merge_to_one_result},
    {plugin_join_products},
    {plugin_join_chains, plugin_norm_into_product},
    {plugin_merge_formulas},
    {plugin_take_raw_heads},
};

static const char *const names[] = {"fusion",    "additions",      "attention",   "convolution",
                                    "experts",   "gate",           "gated_norm",  "gating",
                                    "heads",     "normed_product", "projections", "recurrence",
                                    "unfolding", "weighted_norm"};

bool plugin_is_fusion_name(const char *name)
{
    for (size_t i = 0; i < CLN_COUNT(names); i++)
        if (cln_same_name(name, names[i]))
            return true;
    return false;
}

static void apply_rules(plugin_program *program, plugin_rule *const *rules, plugin_step *step)
{
    for (plugin_rule *const *rule = rules; *rule && plugin_place_of(step)->may_fuse;) {
        plugin_step *fused = (*rule)(program, step);
        step = fused ? fused : step;
        rule = fused ? rules : rule + 1;
    }
}

void plugin_fuse(plugin_program *program)
{
    for (size_t pass = 0; pass < CLN_COUNT(passes) && !plugin_is_disabled("fusion"); pass++)
        for (size_t i = 0; i < program->count; i++)
            if (program->places[i].step.kind != PLUGIN_GONE)
                apply_rules(program, passes[pass], &program->places[i].step);
}

/* ---- For the rules --------------------------------------------------------------------------- */

plugin_step *plugin_propose(plugin_program *program, plugin_fusion *fusion, const char *name)
{
    /* The kernel that chooses experts has sums of its own. */
    bool changes_bits = plugin_is_exact(program->device) && fusion->step.kind == PLUGIN_CHOICE;
    fusion->step.origin = name;
    return changes_bits || plugin_is_disabled(name) ? NULL : plugin_apply(program, fusion);
}

plugin_step *plugin_before(const plugin_program *program, const plugin_step *step,
                           const plugin_step *last, plugin_step_kind kind)
{
    enum { REACH = 48 };
    for (plugin_place *place = plugin_place_of(last);
         place > program->places && plugin_place_of(step) - place < REACH;)
        if ((--place)->step.kind == kind)
            return &place->step;
    return NULL;
}

plugin_step *plugin_writer_of(const plugin_program *program, const plugin_step *reader,
                              plugin_tensor operand)
{
    if (!reader || !operand || !plugin_value_of(operand)->is_written)
        return NULL;
    const plugin_value *value = plugin_value_of(operand);
    for (plugin_place *place = plugin_place_of(reader); place > &program->places[value->first];) {
        plugin_step *step = &(--place)->step;
        for (size_t i = 0; i < plugin_write_count(step); i++)
            if (plugin_value_of(step->writes[i]) == value && plugin_meet(step->writes[i], operand))
                return place->may_fuse ? step : NULL;
    }
    return NULL;
}

plugin_step *plugin_maker_of(const plugin_program *program, const plugin_step *reader,
                             plugin_tensor operand, plugin_step_kind kind)
{
    plugin_step *step = plugin_writer_of(program, reader, operand);
    for (size_t i = 0; step && step->kind == kind && i < PLUGIN_MOST_WRITES; i++)
        if (plugin_are_same(step->writes[i], operand))
            return step;
    return NULL;
}

plugin_step *plugin_take_maker(const plugin_program *program, plugin_fusion *fusion,
                               const plugin_step *reader, plugin_tensor operand, plugin_op op)
{
    plugin_step *step = plugin_writer_of(program, reader, operand);
    if (!plugin_does(step, op) || !plugin_are_same(step->node, operand))
        return NULL;
    plugin_add_member(fusion, step);
    return step;
}

bool plugin_does(const plugin_step *step, plugin_op op)
{
    return step && step->node && plugin_op_of(step->node) == op &&
           step->node->type == GGML_TYPE_F32;
}

bool plugin_does_unary(const plugin_step *step, enum ggml_unary_op op)
{
    return plugin_does(step, PLUGIN_UNARY) && ggml_get_unary_op(step->node) == op;
}
