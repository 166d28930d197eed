#include "op/route.h"

#include "base/sizes.h"
#include "op/operand.h"

#include <inttypes.h>

/* No cut has an index of 0, so that stands for none. */
typedef struct {
    cln_axis axis;
    uint64_t index;
} cut;

/* x may be cut in the middle of a block of w. That block is then set apart. */
static cut cut_at_blocks(const cln_problem *problem, const cln_box *box)
{
    uint64_t block = problem->operands[CLN_W].format->info.block_values;
    uint64_t begin = box->begin[CLN_K], end = box->end[CLN_K];
    uint64_t index = begin % block ? cln_round_up(begin, block) : end / block * block;
    return (cut){CLN_K, index > begin && index < end ? index : 0};
}

/* The box needs `excess` more bytes than its piece has. Cutting its outermost axis sets apart all
 * that fits or, if nothing does, the one matrix or line in which the piece ends. */
static cut cut_to_fit(const cln_operand *operand, const cln_box *box, uint64_t excess)
{
    cut best = {0};
    for (cln_axis axis = 0; axis < CLN_AXES; axis++) {
        uint64_t unit = axis == operand->value_axis ? operand->format->info.block_values : 1;
        uint64_t count = cln_extent(box, axis) / unit, stride = operand->stride[axis];
        if (count < 2 || stride == 0 || (best.index && stride <= operand->stride[best.axis]))
            continue;
        uint64_t fitting = count - cln_min(cln_div_up(excess, stride), count - 1);
        best = (cut){axis, box->begin[axis] + fitting * unit};
    }
    return best;
}

static clinear_status find_cut(const cln_problem *problem, const cln_box *box, cut *found,
                               clinear_error *error)
{
    *found = cut_at_blocks(problem, box);
    for (cln_role role = 0; role < CLN_ROLES && !found->index; role++) {
        const cln_operand *operand = &problem->operands[role];
        if (operand->piece_count < 2)
            continue;
        const cln_piece *piece = cln_operand_piece(operand, cln_operand_begin(operand, box));
        uint64_t end = cln_operand_end(operand, box);
        if (end <= piece->end)
            continue;
        *found = cut_to_fit(operand, box, end - piece->end);
        if (!found->index)
            return CLN_INVALID(
                error, "a chunk of %s ends inside one %s %s, after %" PRIu64 " bytes in all",
                operand->name, operand->format->info.name,
                cln_is_quantized(operand->format) ? "block" : "value", piece->end);
    }
    return CLINEAR_OK;
}

/* The parts of a cut sum meet in y, which therefore has to hold them unharmed. */
static clinear_status check_cut_sum(const cln_problem *problem, clinear_error *error)
{
    const cln_operand *y = &problem->operands[CLN_Y];
    const char *what = "a chunk of x or w ends inside a sum, which";
    if (!problem->numerics->may_cut_sums)
        return CLN_UNSUPPORTED(error, "%s only fast numerics allow, and rounded ones", what);
    if (problem->gated)
        return CLN_UNSUPPORTED(error, "%s a gate does not allow", what);
    if (y->format->info.type != CLINEAR_F32)
        return CLN_UNSUPPORTED(error, "%s needs an F32 y", what);
    for (size_t i = 0; i < y->piece_count; i++)
        if (y->pieces[i].facts.flags & CL_MEM_WRITE_ONLY)
            return CLN_UNSUPPORTED(error, "%s needs a y that kernels may read", what);
    return CLINEAR_OK;
}

static clinear_status route_box(const cln_problem *problem, cln_box box, cln_box_fn *visit,
                                void *data, clinear_error *error)
{
    for (;;) {
        cut next;
        CLN_TRY(find_cut(problem, &box, &next, error));
        if (!next.index)
            return visit(data, &box, error);
        if (next.axis == CLN_K)
            CLN_TRY(check_cut_sum(problem, error));
        cln_box before = box;
        before.end[next.axis] = box.begin[next.axis] = next.index;
        CLN_TRY(route_box(problem, before, visit, data, error));
    }
}

clinear_status cln_route(const cln_problem *problem, cln_box_fn *visit, void *data,
                         clinear_error *error)
{
    return cln_is_empty(problem) ? CLINEAR_OK
                                 : route_box(problem, problem->whole, visit, data, error);
}
