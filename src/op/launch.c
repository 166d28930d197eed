#include "op/launch.h"

#include "../cl/base/facts.h"
#include "../cl/product/launch.h"
#include "base/sizes.h"
#include "kernels/rounding.h"
#include "kernels/window.h"
#include "op/books.h"
#include "op/operand.h"
#include "op/product_case.h"

_Static_assert((int)CLN_PRODUCT_BUFFERS <= CLN_MAX_BUFFERS, "a command holds them all");

/* Where a box finds one operand. All zero if it has none. */
typedef struct {
    const cln_piece *piece;
    uint64_t begin, end; /* offsets in the buffer */
    uint32_t alignment;  /* of every line, up to CLN_WIDEST_LOAD */
} site;

static site site_of(const cln_operand *operand, const cln_box *box)
{
    if (operand->piece_count == 0)
        return (site){.alignment = CLN_WIDEST_LOAD};
    uint64_t position = cln_operand_begin(operand, box);
    const cln_piece *piece = cln_operand_piece(operand, position);
    uint64_t begin = piece->offset + position - piece->begin;

    /* A driver may or may not copy host memory, so both addresses count. */
    uint64_t bits = CLN_WIDEST_LOAD | begin | piece->facts.origin;
    if (cln_extent(box, operand->line_axis) > 1)
        bits |= operand->stride[operand->line_axis];
    if (cln_extent(box, operand->stack_axis) > 1)
        bits |= operand->stride[operand->stack_axis];
    return (site){piece, begin, begin + cln_operand_end(operand, box) - position,
                  (uint32_t)(bits & -bits)};
}

/* ---- What is fixed in the program ------------------------------------------------------------ */

/* Three cases, for few programs: all that the format can use, whole words, or nothing. */
static uint32_t useful_alignment(const cln_format *format, const cln_kernel *kernel,
                                 uint64_t alignment)
{
    if (!kernel->strategy->wide_loads)
        alignment = cln_min(alignment, CLN_WORD_BYTES);
    uint32_t of_blocks = CLN_BLOCK_ALIGNMENT(format->info.block_bytes | CLN_WIDEST_LOAD);
    uint32_t best =
        cln_is_quantized(format) ? (uint32_t)cln_max(of_blocks, CLN_WORD_BYTES) : CLN_WIDEST_LOAD;
    return alignment >= best ? best : alignment >= CLN_WORD_BYTES ? CLN_WORD_BYTES : 1;
}

static bool is_ragged(const site *w)
{
    return w->piece && cln_round_up(w->end, CLN_WORD_BYTES) > w->piece->facts.size;
}

static bool is_tight(const site *w)
{
    if (!w->piece)
        return false;
    uint64_t origin = w->piece->facts.origin;
    return origin % CLN_WIDEST_LOAD || cln_round_up(w->end, CLN_WIDEST_LOAD) > w->piece->facts.size;
}

cln_job cln_job_of(const cln_problem *problem, const cln_box *box)
{
    return (cln_job){
        .format = problem->operands[CLN_W].format,
        .m = cln_extent(box, CLN_M),
        .n = cln_extent(box, CLN_N),
        .k = cln_extent(box, CLN_K),
        .batch = cln_extent(box, CLN_BATCH),
        .numerics = problem->numerics,
        .x_transposed = problem->operands[CLN_X].value_axis != CLN_K,
        .w_transposed = problem->operands[CLN_W].value_axis != CLN_K,
        .normed = cln_has(problem, CLN_VECTOR) && !problem->fused.sums_batch,
        .sums_batch = problem->fused.sums_batch,
        .window_sides = cln_window_sides(&problem->fused.window),
        .branches = problem->branches,
        .scratch_bytes = problem->scratch_bytes,
    };
}

cln_traits cln_traits_of(const cln_problem *problem, const cln_box *box)
{
    return (cln_traits){.x_alignment = site_of(&problem->operands[CLN_X], box).alignment,
                        .w_alignment =
                            cln_min(site_of(&problem->operands[CLN_W], box).alignment,
                                    site_of(&problem->operands[CLN_GATE], box).alignment),
                        .least_n = cln_extent(box, CLN_N),
                        .continues_sums = box->begin[CLN_K] > 0};
}

cln_traits cln_common_traits(cln_traits a, cln_traits b)
{
    return (cln_traits){cln_min(a.x_alignment, b.x_alignment),
                        cln_min(a.w_alignment, b.w_alignment), cln_min(a.least_n, b.least_n),
                        a.continues_sums || b.continues_sums};
}

static bool has_one_row_stride(const cln_problem *problem)
{
    return problem->operands[CLN_GATE].stride[CLN_N] == problem->operands[CLN_W].stride[CLN_N];
}

static bool gates_in_one_launch(const cln_problem *problem, const cln_kernel *kernel,
                                const site *sites)
{
    return problem->gated && kernel->strategy->gates && kernel->is.n_each % 2 == 0 &&
           (kernel->is.k_lanes > 1 || kernel->strategy->packer) && has_one_row_stride(problem) &&
           !is_ragged(&sites[CLN_W]) && !is_ragged(&sites[CLN_GATE]);
}

static cln_variant variant_of(const cln_problem *problem, const cln_box *box,
                              const cln_kernel *kernel, cln_traits traits)
{
    const clinear_plan_desc *desc = &problem->desc;
    const cln_operand *w = &problem->operands[CLN_W];
    bool fixed = kernel->is.fixed && has_one_row_stride(problem) && cln_is_quantized(w->format) &&
                 traits.least_n >= cln_tile_n(kernel);
    return (cln_variant){
        .kernel = *kernel,
        .job = cln_job_of(problem, box),
        .x_type = desc->x.type,
        .y_type = desc->y.type,
        .activation = desc->activation,
        .expression = desc->expression,
        .ending = problem->fused.ending,
        .sides = {problem->fused.sides[0], problem->fused.sides[1]},
        .epilogue = problem->alpha != 1 || desc->beta != 0 || desc->activation ||
                    desc->expression || problem->fused.ending || problem->gated ||
                    cln_has(problem, CLN_BIAS) || cln_has(problem, CLN_RESIDUAL) ||
                    traits.continues_sums,
        /* Only a matvec is short enough to deserve a program without these. */
        .controlled = desc->batch > 1 || desc->condition || desc->experts || cln_tile_m(kernel) > 1,
        .has_gate = problem->gated,
        .picks_rows = desc->rows != NULL,
        .narrow_sides = desc->bias.type != CLINEAR_F32 || desc->residual.type != CLINEAR_F32,
        .whole_slices = kernel->strategy->packer == &cln_pack && !cln_is_quantized(w->format) &&
                        cln_extent(box, CLN_K) % kernel->strategy->slice == 0,
        .x_aligned = kernel->strategy->wide_loads && traits.x_alignment == CLN_WIDEST_LOAD &&
                     !cln_window_sides(&problem->fused.window),
        .w_align = useful_alignment(w->format, kernel, traits.w_alignment),
        .w_stride = fixed ? (uint32_t)w->stride[CLN_N] : 0,
    };
}

/* ---- What is passed to each launch ----------------------------------------------------------- */

static uint64_t stride_along(const cln_operand *operand, cln_axis axis)
{
    return axis == CLN_ONE ? 0 : operand->stride[axis];
}

static cln_view view_of(const cln_problem *problem, const site *sites, cln_role role)
{
    const cln_operand *operand = &problem->operands[role];
    if (!sites[role].piece)
        return (cln_view){{0, 0}, {0, 0}, 0, 0};
    return (cln_view){cln_halves(sites[role].begin),
                      cln_halves(stride_along(operand, operand->stack_axis)),
                      (uint32_t)stride_along(operand, operand->row_axis),
                      (uint32_t)stride_along(operand, operand->column_axis)};
}

static cln_range range_of(const cln_box *box, cln_axis axis)
{
    return (cln_range){(uint32_t)box->begin[axis], (uint32_t)cln_extent(box, axis)};
}

static uint32_t flags_of(const cln_problem *problem, const cln_box *box)
{
    return (box->end[CLN_K] == problem->whole.end[CLN_K] ? CLN_ENDS_SUM : 0U) |
           (cln_has(problem, CLN_BIAS) ? CLN_HAS_BIAS : 0U) |
           (cln_has(problem, CLN_RESIDUAL) ? CLN_HAS_RESIDUAL : 0U) |
           (problem->fused.sides[0] == CLN_Y_ITSELF ? CLN_SIDE_IS_Y : 0U) |
           (problem->fused.sides[1] == CLN_Y_ITSELF ? CLN_SIDE_IS_Y << 1 : 0U) |
           (cln_has(problem, CLN_VECTOR) ? CLN_HAS_VECTOR : 0U) |
           (cln_has(problem, CLN_CONDITION) ? CLN_HAS_CONDITION : 0U) |
           (cln_has(problem, CLN_EXPERTS) ? CLN_HAS_EXPERTS : 0U);
}

static cln_launch launch_of(const cln_problem *problem, const cln_box *box, const site *sites)
{
    return (cln_launch){
        .m = (uint32_t)cln_extent(box, CLN_M),
        .n = (uint32_t)cln_extent(box, CLN_N),
        .k = (uint32_t)cln_extent(box, CLN_K),
        .flags = flags_of(problem, box),
        .x = view_of(problem, sites, CLN_X),
        .w = view_of(problem, sites, CLN_W),
        .y = view_of(problem, sites, CLN_Y),
        .bias = view_of(problem, sites, CLN_BIAS),
        .residual = view_of(problem, sites, CLN_RESIDUAL),
        .gate = view_of(problem, sites, CLN_GATE),
        .rows = view_of(problem, sites, CLN_ROWS),
        .skipped =
            (uint32_t)(box->begin[CLN_K] % problem->operands[CLN_W].format->info.block_values),
        .first_row = (uint32_t)box->begin[CLN_M],
        .first_column = (uint32_t)box->begin[CLN_N],
        .experts = range_of(box, CLN_EXPERT),
        .x_rows = range_of(box, CLN_X_ROW),
        .y_rows = range_of(box, CLN_Y_ROW),
        .bias_type = problem->desc.bias.type,
        .residual_type = problem->desc.residual.type,
        .alpha = problem->alpha,
        .beta = box->begin[CLN_K] > 0 ? 1 : problem->desc.beta,
        .epsilon = problem->fused.epsilon,
        .vector_offset = cln_halves(sites[CLN_VECTOR].begin),
        .condition_offset = cln_halves(sites[CLN_CONDITION].begin),
        .experts_offset = cln_halves(sites[CLN_EXPERTS].begin),
        .scratch_offset = cln_halves(sites[CLN_SCRATCH].begin),
        .window = problem->fused.window,
    };
}

/* ---- Commands -------------------------------------------------------------------------------- */

/* Where w's buffer ends inside a word that is needed, that word's bytes are copied out first. The
 * commands then own `copy`. */
static clinear_status copy_ragged_word(cln_commands *commands, const site *w, cl_mem *copy,
                                       clinear_error *error)
{
    CLN_TRY(cln_buffer_create(commands->programs->device, CL_MEM_READ_ONLY, CLN_WORD_BYTES, NULL,
                              copy, error));
    size_t bytes = w->end % CLN_WORD_BYTES;
    clinear_status status = cln_commands_add_copy(commands, w->piece->buffer,
                                                  (size_t)w->end - bytes, bytes, *copy, error);
    clReleaseMemObject(*copy);
    return status;
}

/* No case can have a caller's expression, or weights that end as awkwardly. */
static clinear_status vet(clinear_plan *plan, const cln_variant *variant, const cln_source *source,
                          clinear_error *error)
{
    cln_verdict verdict = CLN_UNTRIED;
    if (!plan->is_forced && !variant->expression && !variant->w_ragged && !variant->w_tight &&
        variant->job.k > 0)
        CLN_TRY(cln_programs_vet(&plan->context->programs, source, plan->commands.wishes,
                                 cln_prove_product, &(cln_product_proof){plan->context, variant},
                                 &verdict, error));
    return verdict == CLN_WRONG
               ? CLN_FAIL(error, CLINEAR_BUILD_FAILED, "%s is wrong on this driver", source->title)
               : CLINEAR_OK;
}

/* `w` is what the kernel is to take for w. */
static clinear_status add(clinear_plan *plan, cln_variant variant, cln_launch launch,
                          const site *sites, const site *w, clinear_error *error)
{
    cln_commands *commands = &plan->commands;
    cln_arguments arguments = {.values = &launch};
    for (cln_role role = 0; role < CLN_ROLES; role++) {
        const cln_piece *piece = role == CLN_W ? w->piece : sites[role].piece;
        arguments.buffers[role] = piece ? piece->buffer : NULL;
    }
    variant.w_tight = cln_stages_weights(&variant.kernel, &variant.job) &&
                      (is_tight(&sites[CLN_W]) || is_tight(&sites[CLN_GATE]));
    variant.w_ragged = is_ragged(w);
    cln_text text;
    cln_write_product(&variant, &text);
    CLN_TRY(vet(plan, &variant, &text.source, error));
    if (variant.kernel.strategy->packer) {
        if (plan->scratch)
            arguments.buffers[CLN_SCRATCH] = plan->scratch;
        CLN_TRY(cln_packing_add(commands, plan->context->profile.group_size, &variant, &launch,
                                arguments.buffers, &plan->packed, error));
    } else {
        plan->packed = (cln_packing){0}; /* its y may be the x that was packed */
    }
    CLN_TRY(cln_codebook_buffer(plan->context, variant.job.format->book,
                                &arguments.buffers[CLN_CODEBOOK], error));
    launch.ragged_offset = cln_halves(w->end);
    if (variant.w_ragged)
        CLN_TRY(copy_ragged_word(commands, w, &arguments.buffers[CLN_RAGGED_COPY], error));

    uint64_t tile_columns = cln_tile_n(&variant.kernel) / (variant.gated ? 2 : 1);
    const size_t groups[3] = {(size_t)cln_div_up(launch.m, cln_tile_m(&variant.kernel)),
                              (size_t)cln_div_up(launch.n, tile_columns),
                              (size_t)(variant.job.batch / cln_layers(&variant.job))};
    arguments.work =
        cln_mul(groups[0] * cln_tile_m(&variant.kernel) * variant.job.batch,
                cln_mul(groups[1] * cln_tile_n(&variant.kernel),
                        (uint64_t)launch.k * cln_slowness(&variant.kernel, &variant.job)));
    return cln_commands_add_launch(commands, &text.source, &arguments, groups, error);
}

static void find_sites(const cln_problem *problem, const cln_box *box, site sites[CLN_ROLES])
{
    for (cln_role role = 0; role < CLN_ROLES; role++)
        sites[role] = site_of(&problem->operands[role], box);
}

static clinear_status add_with_gate(clinear_plan *plan, const cln_problem *problem,
                                    const cln_box *box, cln_variant variant, const site *sites,
                                    clinear_error *error)
{
    cln_launch launch = launch_of(problem, box, sites);
    if (problem->fused.ending)
        cln_list_parameters(problem->fused.ending, launch.parameters);
    if (variant.has_gate && !variant.gated) {
        cln_launch first = launch;
        first.w = launch.gate;
        first.flags |= CLN_LEAVES_GATE;
        CLN_TRY(add(plan, variant, first, sites, &sites[CLN_GATE], error));
        launch.flags |= CLN_FINDS_GATE;
    }
    return add(plan, variant, launch, sites, &sites[CLN_W], error);
}

clinear_status cln_launch_add(clinear_plan *plan, const cln_problem *problem, const cln_box *box,
                              const cln_kernel *kernel, cln_traits shared, clinear_error *error)
{
    site sites[CLN_ROLES];
    find_sites(problem, box, sites);
    cln_variant variant =
        variant_of(problem, box, kernel, cln_common_traits(shared, cln_traits_of(problem, box)));
    variant.stages_book = cln_stages_book(kernel, &variant.job, &plan->context->profile);
    variant.gated = gates_in_one_launch(problem, kernel, sites);
    cln_generalize(&variant);
    return add_with_gate(plan, problem, box, variant, sites, error);
}

clinear_status cln_launch_add_as(clinear_plan *plan, const cln_problem *problem,
                                 cln_variant variant, clinear_error *error)
{
    site sites[CLN_ROLES];
    find_sites(problem, &problem->whole, sites);
    variant.job.batch = problem->whole.end[CLN_BATCH];
    return add_with_gate(plan, problem, &problem->whole, variant, sites, error);
}
