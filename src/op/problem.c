#include "op/problem.h"

#include "base/descriptor.h"
#include "base/sizes.h"
#include "kernels/window.h"
#include "op/operand.h"
#include "op/overlap.h"

#include <inttypes.h>
#include <stdlib.h>

/* Kernels count the bytes of a row in 32 bits. */
enum { MAX_SIDE = 1 << 28, MOST_OWN_SCRATCH = 64 << 20, SCRATCH_ALIGNMENT = 16 };

static bool is_given(const clinear_operand *operand)
{
    return operand->buffer || operand->chunks || operand->chunk_count;
}

static bool is_wide_float(clinear_type type)
{
    return type == CLINEAR_F32 || type == CLINEAR_F16 || type == CLINEAR_BF16;
}

static clinear_status check_additions(const clinear_plan_desc *desc, clinear_error *error)
{
    if (!desc->rows != !desc->x_rows || !desc->rows != !desc->y_rows)
        return CLN_INVALID(error, "rows, x_rows and y_rows must be set together");
    if (desc->rows && desc->x.flags & CLINEAR_TRANSPOSED)
        return CLN_UNSUPPORTED(error, "rows cannot be picked from a transposed x");
    if (desc->scratch.buffer && desc->scratch.offset % SCRATCH_ALIGNMENT)
        return CLN_INVALID(error, "the scratch's offset must be a multiple of %d",
                           SCRATCH_ALIGNMENT);
    if (!is_given(&desc->gate))
        return CLINEAR_OK;
    if (desc->gate.type != desc->w.type || (desc->gate.flags | desc->w.flags) & CLINEAR_TRANSPOSED)
        return CLN_UNSUPPORTED(error, "gate must have w's type, and neither may be transposed");
    if (desc->beta != 0 || desc->y.type != CLINEAR_F32)
        return CLN_UNSUPPORTED(error, "a gate needs a beta of 0 and an F32 y");
    return CLINEAR_OK;
}

static clinear_status check_options(const cln_device *device, const clinear_plan_desc *desc,
                                    bool is_ours, clinear_error *error)
{
    const cln_numerics *numerics = cln_numerics_get(desc->numerics);
    if (!numerics || (numerics->is_invariant && !is_ours))
        return CLN_INVALID(error, "numerics %d is unknown", (int)desc->numerics);
    if ((unsigned)desc->activation > CLINEAR_SILU)
        return CLN_INVALID(error, "activation %d is unknown", (int)desc->activation);
    if (numerics->f64_sums && !device->properties.info.has_f64)
        return CLN_UNSUPPORTED(error, "%s has no f64 arithmetic", device->properties.info.name);
    if (numerics->in_order && !device->properties.rounds_exactly)
        return CLN_UNSUPPORTED(
            error, "%s does not round each result to the nearest f32, as exact numerics must",
            device->properties.info.name);
    if (numerics->in_order && (desc->activation > CLINEAR_RELU || desc->expression))
        return CLN_UNSUPPORTED(
            error,
            "exact numerics allow no GELU, SiLU or expression: their bits differ between devices");
    if (!desc->experts != !desc->expert_count)
        return CLN_INVALID(error, "experts and expert_count must be set together");
    CLN_TRY(check_additions(desc, error));
    cln_kernel kernel;
    return desc->kernel ? cln_kernel_parse(desc->kernel, &kernel, error) : CLINEAR_OK;
}

static cln_outline outline_of_side(const cln_problem *problem, size_t side, const cln_outline *y)
{
    const char *name = side ? "residual" : "bias";
    cln_spread usual = side ? CLN_LIKE_Y : CLN_ONE_ROW;
    switch (problem->fused.ending ? problem->fused.sides[side] : usual) {
    case CLN_ROW_FOR_EACH_EXPERT:
        return (cln_outline){name, CLN_EXPERT, CLN_ONE, CLN_N};
    case CLN_ONE_COLUMN:
        return (cln_outline){name, y->stack_axis, y->row_axis, CLN_ONE};
    case CLN_LIKE_Y:
        return (cln_outline){name, y->stack_axis, y->row_axis, CLN_N};
    default:
        return (cln_outline){name, CLN_BATCH, CLN_ONE, CLN_N};
    }
}

static clinear_status read_operands(const cln_device *device, cln_problem *problem, cln_names names,
                                    clinear_error *error)
{
    const clinear_plan_desc *desc = &problem->desc;
    bool writes = !cln_is_empty(problem), sums = writes && desc->k > 0 && problem->alpha != 0;
    /* Control words are as wide as floats, which is all that matters here. */
    const clinear_operand condition = {
        .buffer = desc->condition, .offset = desc->condition_offset, .flags = CLINEAR_SHARED};
    const clinear_operand experts = {.buffer = desc->experts, .offset = desc->experts_offset};
    const clinear_operand rows = {.buffer = desc->rows, .offset = desc->rows_offset};
    const clinear_operand scratch = {.buffer = desc->scratch.buffer,
                                     .offset = desc->scratch.offset};
    const cln_axis stack = desc->rows ? CLN_ONE : CLN_BATCH,
                   w_stack = desc->experts ? CLN_EXPERT : CLN_BATCH;
    const cln_axis x_row = desc->rows ? CLN_X_ROW : CLN_M, y_row = desc->rows ? CLN_Y_ROW : CLN_M;
    const cln_outline y = {names.y, stack, y_row, CLN_N};
    const cln_fused *fused = &problem->fused;
    const cln_outline x = cln_window_sides(&fused->window)
                              ? (cln_outline){names.x, CLN_BATCH, CLN_ONE, CLN_PIXELS}
                              : (cln_outline){names.x, stack, x_row, CLN_K};
    const struct {
        cln_outline outline;
        const clinear_operand *given;
        bool used;
    } roles[CLN_ROLES] = {
        [CLN_X] = {x, &desc->x, sums},
        [CLN_W] = {{names.w, w_stack, CLN_N, CLN_K}, &desc->w, sums},
        [CLN_Y] = {fused->sums_batch ? (cln_outline){names.y, CLN_ONE, CLN_M, CLN_N} : y, &desc->y,
                   writes},
        [CLN_BIAS] = {outline_of_side(problem, 0, &y), &desc->bias,
                      writes && is_given(&desc->bias)},
        [CLN_RESIDUAL] = {outline_of_side(problem, 1, &y), &desc->residual,
                          writes && is_given(&desc->residual)},
        [CLN_CONDITION] = {{"condition", CLN_BATCH, CLN_ONE, CLN_ONE},
                           &condition,
                           writes && desc->condition},
        [CLN_EXPERTS] = {{"experts", CLN_BATCH, CLN_ONE, CLN_ONE},
                         &experts,
                         writes && desc->experts},
        [CLN_GATE] = {{"gate", w_stack, CLN_N, CLN_K},
                      problem->gated ? &desc->gate : &desc->w,
                      sums && problem->gated},
        [CLN_VECTOR] = {{"vector", CLN_ONE, CLN_ONE, fused->sums_batch ? CLN_N : CLN_K},
                        &fused->vector,
                        sums && is_given(&fused->vector)},
        [CLN_ROWS] = {{"rows", CLN_BATCH, CLN_M, CLN_TWO}, &rows, writes && desc->rows},
        [CLN_SCRATCH] = {{"scratch", CLN_ONE, CLN_ONE, CLN_SPARE},
                         &scratch,
                         sums && scratch.buffer && problem->scratch_bytes},
    };

    for (cln_role role = 0; role < CLN_ROLES; role++) {
        cln_operand *operand = &problem->operands[role];
        const clinear_type_info *type = clinear_type_get(roles[role].given->type);
        if (role != CLN_W && role != CLN_GATE && type && !is_wide_float(type->type))
            return CLN_UNSUPPORTED(error, "%s must be F32, F16 or BF16, not %s",
                                   roles[role].outline.name, type->name);
        CLN_TRY(cln_operand_lay_out(operand, &roles[role].outline, roles[role].given,
                                    &problem->whole, error));
    }
    for (cln_axis axis = 0; axis < CLN_AXES; axis++)
        if (problem->whole.end[axis] > MAX_SIDE)
            return CLN_UNSUPPORTED(error, "m, n, k and the batch may each be at most %d", MAX_SIDE);
    for (cln_role role = 0; role < CLN_ROLES; role++) {
        cl_mem_flags forbidden = role == CLN_Y || role == CLN_SCRATCH ? CL_MEM_READ_ONLY : 0;
        if (role != CLN_Y || desc->beta != 0 || problem->gated)
            forbidden |= CL_MEM_WRITE_ONLY;
        if (roles[role].used)
            CLN_TRY(cln_operand_locate(&problem->operands[role], roles[role].given, &problem->whole,
                                       device->cl, forbidden, error));
    }
    const cln_piece *spare = problem->operands[CLN_SCRATCH].pieces;
    if (spare && spare->facts.origin % SCRATCH_ALIGNMENT)
        return CLN_INVALID(error, "the scratch's address must be a multiple of %d",
                           SCRATCH_ALIGNMENT);
    if (!sums) /* an empty sum is 0, even times an infinite alpha */
        problem->whole.end[CLN_K] = 0, problem->alpha = 1;
    return writes ? cln_check_overlaps(problem, error) : CLINEAR_OK;
}

static uint64_t pixels_of(const cln_problem *problem)
{
    const cln_window *window = &problem->fused.window;
    if (!cln_window_sides(window))
        return 1;
    return cln_window_reach(window, problem->desc.k) /
               cln_format_of(problem->desc.x.type)->info.block_bytes +
           1;
}

clinear_status cln_problem_read(const cln_device *device, const clinear_plan_desc *desc,
                                const cln_fused *fused, cln_names names, cln_problem *problem,
                                clinear_error *error)
{
    *problem = (cln_problem){.fused = fused ? *fused : (cln_fused){0}};
    clinear_plan_desc *own = &problem->desc;
    CLN_TRY(cln_read_descriptor(own, sizeof *own, desc,
                                CLN_SIZE_THROUGH(clinear_plan_desc, experts_offset), error));
    if (own->expression && !*own->expression)
        own->expression = NULL;
    if (own->kernel && !*own->kernel)
        own->kernel = NULL;
    CLN_TRY(check_options(device, own, fused != NULL, error));
    problem->numerics = cln_numerics_get(own->numerics);
    problem->gated = is_given(&own->gate);
    problem->alpha = own->alpha ? *own->alpha : 1;
    problem->scratch_bytes =
        own->scratch.buffer
            ? cln_min(own->scratch.length, MAX_SIDE) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT
            : cln_min(device->properties.info.max_allocation_bytes, MOST_OWN_SCRATCH);
    problem->whole = (cln_box){.end = {
                                   [CLN_BATCH] = cln_max(own->batch, 1),
                                   [CLN_EXPERT] = cln_max(own->expert_count, 1),
                                   [CLN_M] = own->m,
                                   [CLN_X_ROW] = cln_max(own->x_rows, 1),
                                   [CLN_Y_ROW] = cln_max(own->y_rows, 1),
                                   [CLN_N] = own->n,
                                   [CLN_K] = own->k,
                                   [CLN_SPARE] = cln_max(problem->scratch_bytes / sizeof(float), 1),
                                   [CLN_PIXELS] = pixels_of(problem),
                                   [CLN_ONE] = 1,
                                   [CLN_TWO] = 2,
                               }};
    return read_operands(device, problem, names, error);
}

void cln_problem_free(cln_problem *problem)
{
    for (cln_role role = 0; role < CLN_ROLES; role++)
        free(problem->operands[role].pieces);
}
