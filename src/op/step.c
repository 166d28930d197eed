#include "op/step.h"

#include "../cl/launch.h"
#include "base/sizes.h"
#include "device/driver.h"
#include "op/operand.h"
#include "op/source.h"

#include <stdlib.h>

enum { WORD_BYTES = 4, WIDEST_LOAD = 16 };

/* Where a box finds one operand. All zero if it has none. */
typedef struct {
    const cln_piece *piece;
    uint64_t begin, end; /* offsets in the buffer */
    uint32_t alignment;  /* of every line, up to WIDEST_LOAD */
} place;

static place place_of(const cln_operand *operand, const cln_box *box)
{
    if (operand->piece_count == 0)
        return (place){.alignment = WIDEST_LOAD};
    uint64_t position = cln_operand_begin(operand, box);
    const cln_piece *piece = cln_operand_piece(operand, position);
    uint64_t begin = piece->offset + position - piece->begin;

    /* A driver may or may not copy host memory, so both addresses count. */
    uint64_t bits = WIDEST_LOAD | begin | piece->facts.origin;
    if (cln_extent(box, operand->line_axis) > 1)
        bits |= operand->step[operand->line_axis];
    if (cln_extent(box, operand->stack_axis) > 1)
        bits |= operand->step[operand->stack_axis];
    return (place){piece, begin, begin + cln_operand_end(operand, box) - position,
                   (uint32_t)(bits & -bits)};
}

/* ---- What is fixed in the program ------------------------------------------------------------ */

/* Three cases, for few programs: all that the format can use, whole words, or nothing. */
static uint32_t useful_alignment(const cln_format *format, const cln_kernel *kernel,
                                 uint32_t alignment)
{
    if (!kernel->strategy->wide_loads)
        alignment = (uint32_t)cln_min(alignment, WORD_BYTES);
    uint32_t bytes = format->info.block_bytes | WIDEST_LOAD;
    uint32_t best =
        cln_is_quantized(format) ? (uint32_t)cln_max(bytes & -bytes, WORD_BYTES) : WIDEST_LOAD;
    return alignment >= best ? best : alignment >= WORD_BYTES ? WORD_BYTES : 1;
}

static bool is_ragged(const place *w)
{
    return w->piece && cln_round_up(w->end, WORD_BYTES) > w->piece->facts.size;
}

static cln_variant variant_of(const cln_problem *problem, const cln_box *box,
                              const cln_kernel *kernel, const place *places)
{
    const clinear_plan_desc *desc = &problem->desc;
    const cln_operand *x = &problem->operands[CLN_X], *w = &problem->operands[CLN_W];
    return (cln_variant){
        .kernel = *kernel,
        .format = w->format,
        .x_type = desc->x.type,
        .y_type = desc->y.type,
        .numerics = desc->numerics,
        .activation = desc->activation,
        .expression = desc->expression,
        .epilogue = problem->alpha != 1 || desc->beta != 0 || desc->activation ||
                    desc->expression || cln_has(problem, CLN_BIAS) ||
                    cln_has(problem, CLN_RESIDUAL) || box->begin[CLN_K] > 0,
        /* Only a matvec is short enough to deserve a program without these. */
        .controlled = desc->batch > 1 || desc->condition || desc->experts || cln_tile_m(kernel) > 1,
        .x_transposed = x->value_axis != CLN_K,
        .w_transposed = w->value_axis != CLN_K,
        .x_aligned = kernel->strategy->wide_loads && places[CLN_X].alignment == WIDEST_LOAD,
        .w_align = useful_alignment(w->format, kernel, places[CLN_W].alignment),
        .w_step = kernel->is.fixed && cln_is_quantized(w->format) &&
                          cln_extent(box, CLN_N) >= cln_tile_n(kernel)
                      ? (uint32_t)w->step[CLN_N]
                      : 0,
        .w_ragged = is_ragged(&places[CLN_W]),
    };
}

/* ---- What is passed to each launch ----------------------------------------------------------- */

static cln_wide wide(uint64_t count)
{
    return (cln_wide){(uint32_t)count, (uint32_t)(count >> 32)};
}

static cln_view view_of(const cln_problem *problem, const place *places, cln_role role,
                        cln_axis rows, cln_axis columns)
{
    const cln_operand *operand = &problem->operands[role];
    if (!places[role].piece)
        return (cln_view){{0, 0}, {0, 0}, 0, 0};
    return (cln_view){wide(places[role].begin), wide(operand->step[operand->stack_axis]),
                      (uint32_t)operand->step[rows], (uint32_t)operand->step[columns]};
}

static uint32_t flags_of(const cln_problem *problem, const cln_box *box)
{
    return (box->end[CLN_K] == problem->whole.end[CLN_K] ? CLN_ENDS_SUM : 0U) |
           (cln_has(problem, CLN_BIAS) ? CLN_HAS_BIAS : 0U) |
           (cln_has(problem, CLN_RESIDUAL) ? CLN_HAS_RESIDUAL : 0U) |
           (cln_has(problem, CLN_CONDITION) ? CLN_HAS_CONDITION : 0U) |
           (cln_has(problem, CLN_EXPERTS) ? CLN_HAS_EXPERTS : 0U);
}

static cln_launch launch_of(const cln_problem *problem, const cln_box *box, const place *places)
{
    return (cln_launch){
        .m = (uint32_t)cln_extent(box, CLN_M),
        .n = (uint32_t)cln_extent(box, CLN_N),
        .k = (uint32_t)cln_extent(box, CLN_K),
        .flags = flags_of(problem, box),
        .x = view_of(problem, places, CLN_X, CLN_M, CLN_K),
        .w = view_of(problem, places, CLN_W, CLN_N, CLN_K),
        .y = view_of(problem, places, CLN_Y, CLN_M, CLN_N),
        .bias = view_of(problem, places, CLN_BIAS, CLN_M, CLN_N),
        .residual = view_of(problem, places, CLN_RESIDUAL, CLN_M, CLN_N),
        .skipped =
            (uint32_t)(box->begin[CLN_K] % problem->operands[CLN_W].format->info.block_values),
        .first_row = (uint32_t)box->begin[CLN_M],
        .first_column = (uint32_t)box->begin[CLN_N],
        .first_expert = (uint32_t)box->begin[CLN_EXPERT],
        .expert_count = (uint32_t)cln_extent(box, CLN_EXPERT),
        .bias_type = problem->desc.bias.type,
        .residual_type = problem->desc.residual.type,
        .alpha = problem->alpha,
        .beta = box->begin[CLN_K] > 0 ? 1 : problem->desc.beta,
        .condition_offset = wide(places[CLN_CONDITION].begin),
        .experts_offset = wide(places[CLN_EXPERTS].begin),
        .ragged_offset = wide(places[CLN_W].end),
    };
}

static cl_int set_arguments(cl_kernel kernel, const cln_step *step, const cln_launch *launch)
{
    cl_int code = clSetKernelArg(kernel, CLN_ROLES + 1, sizeof *launch, launch);
    for (cl_uint i = 0; i <= CLN_ROLES && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, i, sizeof(cl_mem),
                              i < CLN_ROLES ? &step->buffers[i] : &step->ragged_copy);
    return code;
}

static cl_int set_idle_arguments(cl_kernel kernel)
{
    return set_arguments(kernel, &(cln_step){0}, &(cln_launch){0});
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static clinear_status borrow_kernel(cln_step *step, clinear_context *context,
                                    const cln_variant *variant, clinear_error *error)
{
    cln_source source;
    char *text;
    CLN_TRY(cln_source_write(variant, &source, &text, error));
    source.set_idle_arguments = set_idle_arguments;
    clinear_status status = cln_programs_borrow(&context->programs, &source, &step->loan, error);
    free(text);
    return status;
}

static clinear_status hold_buffers(cln_step *step, const cln_device *device, const place *places,
                                   clinear_error *error)
{
    for (cln_role role = 0; role < CLN_ROLES; role++) {
        if (!places[role].piece)
            continue;
        CLN_TRY(
            cln_driver(clRetainMemObject(places[role].piece->buffer), "retain a buffer", error));
        step->buffers[role] = places[role].piece->buffer;
    }
    const place *w = &places[CLN_W];
    if (!is_ragged(w))
        return CLINEAR_OK;
    step->ragged_bytes = w->end % WORD_BYTES;
    step->ragged_offset = w->end - step->ragged_bytes;
    return cln_buffer_create(device, CL_MEM_READ_ONLY, WORD_BYTES, NULL, &step->ragged_copy, error);
}

clinear_status cln_step_init(cln_step *step, clinear_context *context, const cln_problem *problem,
                             const cln_box *box, const cln_kernel *kernel, clinear_error *error)
{
    place places[CLN_ROLES];
    for (cln_role role = 0; role < CLN_ROLES; role++)
        places[role] = place_of(&problem->operands[role], box);
    cln_variant variant = variant_of(problem, box, kernel, places);
    cln_launch launch = launch_of(problem, box, places);
    *step = (cln_step){
        .group = {cln_lanes(kernel), 1, 1},
        .grid = {cln_div_up(launch.m, cln_tile_m(kernel)) * cln_lanes(kernel),
                 cln_div_up(launch.n, cln_tile_n(kernel)), cln_extent(box, CLN_BATCH)},
    };

    CLN_TRY(borrow_kernel(step, context, &variant, error));
    clinear_status status = hold_buffers(step, &context->device, places, error);
    if (status == CLINEAR_OK)
        status = cln_driver(set_arguments(step->loan->kernel, step, &launch),
                            "set a kernel's arguments", error);
    if (status != CLINEAR_OK)
        cln_step_free(step, context);
    return status;
}

void cln_step_free(cln_step *step, clinear_context *context)
{
    for (cln_role role = 0; role < CLN_ROLES; role++)
        if (step->buffers[role])
            clReleaseMemObject(step->buffers[role]);
    if (step->ragged_copy)
        clReleaseMemObject(step->ragged_copy);
    cln_programs_return(&context->programs, step->loan);
}

cl_int cln_step_enqueue(const cln_step *step, cl_command_queue queue, cl_uint wait_count,
                        const cl_event *wait_list, cl_event *event)
{
    cl_kernel kernel = step->loan->kernel;
    if (!step->ragged_copy)
        return clEnqueueNDRangeKernel(queue, kernel, 3, NULL, step->grid, step->group, wait_count,
                                      wait_list, event);

    cl_event copied;
    cl_int code =
        clEnqueueCopyBuffer(queue, step->buffers[CLN_W], step->ragged_copy, step->ragged_offset, 0,
                            step->ragged_bytes, wait_count, wait_list, &copied);
    if (code != CL_SUCCESS)
        return code;
    code =
        clEnqueueNDRangeKernel(queue, kernel, 3, NULL, step->grid, step->group, 1, &copied, event);
    clReleaseEvent(copied);
    return code;
}
