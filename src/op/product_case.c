#include "op/product_case.h"

#include "base/sizes.h"
#include "cases/images.h"
#include "cases/terms.h"
#include "kernels/rounding.h"
#include "op/launch.h"

#include <math.h>

/* The arrays, in their order. Those that the work lacks have one value. */
enum { X, W, GATE, Y, NORM, IDS, ROWS, ADDEND, FIRST_SIDE };

/* What the case has of the work. `n` may be less than the job's. */
typedef struct {
    uint64_t m, n, k, batch, experts, copies;
    uint64_t x_alignment, w_alignment; /* of their lines */
} sizes;

static const float epsilon = 0.1F;

static cln_sketch sketch_of(clinear_type type, bool transposed, uint64_t rows, const sizes *of,
                            uint64_t stack)
{
    return (cln_sketch){type,
                        .size = {transposed ? rows : of->k, transposed ? of->k : rows, stack}};
}

static void add_side(cln_case *own, const sizes *of, cln_spread spread)
{
    CLN_INPUT(own, CLINEAR_F32, spread == CLN_ONE_COLUMN || spread == CLN_UNUSED ? 1 : of->n,
              spread == CLN_ONE_ROW || spread == CLN_UNUSED ? 1
              : spread == CLN_ROW_FOR_EACH_EXPERT           ? of->experts
                                                            : of->m * of->batch);
}

static cln_window window_of(const cln_work *work)
{
    return work->taps.step ? cln_lifesize_window(work->taps, work->job.m, work->x_type)
                           : cln_small_window(work->job.window_sides, work->job.m, work->x_type);
}

/* Rows are picked so that each is read and written once. */
static clinear_status lay_out(cln_case *own, const sizes *of, clinear_error *error)
{
    const cln_work *work = &own->work;
    uint64_t rows = of->m * of->batch;
    cln_sketch x = sketch_of(work->x_type, work->job.x_transposed, of->m, of, of->batch),
               w = sketch_of(work->job.format->info.type, work->job.w_transposed, of->n, of,
                             of->experts ? of->experts : of->batch);
    x.row_alignment = of->x_alignment;
    if (work->job.window_sides) {
        const cln_window window = window_of(work);
        x = cln_images_for(&window, work->x_type, of->k, of->batch);
    }
    w.row_alignment = of->w_alignment, w.copies = of->copies;
    cln_case_add(own, x), cln_case_add(own, w);
    cln_case_add(own, work->has_gate ? w : (cln_sketch){.type = CLINEAR_F32});
    CLN_OUTPUT(own, work->y_type, of->n, rows / cln_layers(&work->job));
    CLN_INPUT(own, CLINEAR_F32, of->k);
    cln_array *ids = CLN_INPUT(own, CLN_INDICES, of->batch),
              *picks = CLN_INPUT(own, CLN_INDICES, 2, rows);
    CLN_INPUT(own, CLINEAR_F32, work->job.sums_batch ? of->n : 1);
    for (size_t side = 0; side < CLN_SIDES; side++)
        add_side(own, of, work->sides[side]);
    CLN_TRY(cln_case_fill(own, error));
    for (uint64_t item = 0; of->experts && item < of->batch; item++) {
        uint64_t expert = of->experts - 1 - item * of->experts / of->batch;
        cln_put(ids, item, (float)expert);
    }
    for (uint64_t row = 0; row < rows; row++)
        cln_put(picks, 2 * row, (float)(rows - 1 - row)),
            cln_put(picks, 2 * row + 1, (float)((row + 1) % rows));
    return CLINEAR_OK;
}

static clinear_operand operand_of(const cln_case *own, size_t which, uint64_t copy, uint32_t flags)
{
    const cln_array *array = &own->arrays[which];
    return (clinear_operand){own->buffer,
                             array->offset + copy * array->bytes,
                             .row_stride = array->is.stride[1],
                             .batch_stride = which <= GATE ? array->is.stride[2] : 0,
                             .type = array->is.type,
                             .flags = flags};
}

static clinear_operand side_of(const cln_case *own, size_t side)
{
    cln_spread spread = own->work.sides[side];
    return spread == CLN_UNUSED
               ? (clinear_operand){0}
               : operand_of(own, FIRST_SIDE + side, 0, spread == CLN_ONE_ROW ? CLINEAR_SHARED : 0);
}

/* Free the problem even if this fails. */
static clinear_status pose(const cln_case *own, const char *kernel, uint64_t copy,
                           cln_problem *problem, clinear_error *error)
{
    const cln_work *work = &own->work;
    const cln_array *arrays = own->arrays;
    uint64_t batch = arrays[IDS].count, rows = arrays[ROWS].is.size[1];
    clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = rows / batch,
        .n = arrays[Y].is.size[0],
        .k = arrays[NORM].count,
        .batch = batch,
        .x = operand_of(own, X, 0, work->job.x_transposed ? CLINEAR_TRANSPOSED : 0),
        .w = operand_of(own, W, copy, work->job.w_transposed ? CLINEAR_TRANSPOSED : 0),
        .y = operand_of(own, Y, 0, 0),
        .numerics = (clinear_numerics)(work->job.numerics - cln_numerics_get(0)),
        .kernel = kernel,
        .activation = work->activation,
        .bias = side_of(own, 0),
        .residual = side_of(own, 1),
        .scratch = {own->scratch, 0, work->job.scratch_bytes}};
    cln_fused fused = {work->ending, {work->sides[0], work->sides[1]}, .epsilon = epsilon};
    if (work->job.window_sides)
        fused.window = window_of(work), desc.x.flags = 0,
        desc.x.batch_stride = arrays[X].is.stride[3];
    if (work->taps.step) /* as the plug-in has it, since no answer depends on y's order */
        desc.y.flags = CLINEAR_TRANSPOSED, desc.y.row_stride = desc.m * arrays[Y].is.stride[0];
    if (work->has_gate)
        desc.gate = operand_of(own, GATE, copy, 0);
    if (work->job.normed)
        fused.vector = operand_of(own, NORM, 0, 0);
    if ((fused.sums_batch = work->job.sums_batch))
        fused.vector = operand_of(own, ADDEND, 0, 0);
    if (work->experts)
        desc.experts = own->buffer, desc.experts_offset = arrays[IDS].offset,
        desc.expert_count = arrays[W].is.size[2];
    if (work->picks_rows)
        desc.rows = own->buffer, desc.rows_offset = arrays[ROWS].offset,
        desc.x_rows = desc.y_rows = rows;
    return cln_problem_read(own->venue.programs->device, &desc, &fused, CLN_USUAL_NAMES, problem,
                            error);
}

static clinear_status upload(cln_case *own, clinear_error *error)
{
    CLN_TRY(cln_case_upload(own, error));
    return cln_buffer_create(own->venue.programs->device, CL_MEM_READ_WRITE,
                             cln_max(own->work.job.scratch_bytes, 1), NULL, &own->scratch, error);
}

/* ---- At a model's size ----------------------------------------------------------------------- */

/* Of a convolution's image and its result, in f32. */
static uint64_t image_bytes(cln_taps taps, const sizes *of)
{
    uint64_t pixels = cln_mul(of->k / taps.across / taps.down, (uint64_t)taps.step * taps.step);
    return cln_mul(cln_mul(of->m, cln_add(pixels, of->n)), sizeof(float));
}

/* A run should be short, and fit. Where memory sets the pace, copies of w keep the caches out of
 * it. */
static sizes sizes_for(const cln_case *own)
{
    enum {
        LAUNCHES = 8,
        LEAST_COLUMNS = 512,
        LEAST_PLACES = 1024,
        FEW_ROWS = 16,
        MOST_COPIES = 32,
        CACHED_BYTES = 192 << 20
    };
    const cln_job *job = &own->work.job;
    const clinear_device_info *device = &own->venue.programs->device->properties.info;
    sizes of = {job->m,
                job->n,
                job->k,
                job->batch,
                cln_min(own->work.experts, job->batch),
                .x_alignment = 1,
                .w_alignment = 1};
    uint64_t matrices = own->work.has_gate ? 2 : 1,
             room = cln_min(cln_min(device->max_allocation_bytes, device->memory_bytes) / 2,
                            CACHED_BYTES),
             row_bytes =
                 matrices * job->k / job->format->info.block_values * job->format->info.block_bytes;
    for (;;) {
        uint64_t bytes = cln_mul(cln_mul(of.n, row_bytes), of.experts ? of.experts : of.batch);
        bool is_long = cln_mul(cln_mul(of.m * of.batch, of.n * matrices), of.k) / LAUNCHES >
                       own->venue.profile->work;
        of.copies = job->m > FEW_ROWS ? 1 : cln_max(cln_min(room / bytes, MOST_COPIES), 1);
        if (of.batch > cln_layers(job) && (is_long || bytes > room))
            of.batch /= 2, of.experts = cln_div_up(of.experts, 2);
        else if (own->work.taps.step && of.m >= (uint64_t)2 * LEAST_PLACES &&
                 (is_long || image_bytes(own->work.taps, &of) > room))
            of.m /= 2;
        else if (of.n > 1 && (bytes > room || (is_long && of.n >= (uint64_t)2 * LEAST_COLUMNS)))
            of.n /= 2;
        else
            return of;
    }
}

clinear_status cln_product_case_make(cln_case *own, clinear_error *error)
{
    cln_job *job = &own->work.job;
    const sizes of = sizes_for(own);
    own->share = (double)(of.m * of.n * of.batch * of.copies) /
                 ((double)job->m * (double)(job->n * job->batch));
    job->m = of.m; /* which a window has as its places */
    CLN_TRY(lay_out(own, &of, error));
    return upload(own, error);
}

clinear_status cln_product_case_launch(cln_case *own, clinear_context *context,
                                       const cln_kernel *kernel, clinear_error *error)
{
    char name[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(kernel, name);
    clinear_status status = CLINEAR_OK;
    cln_commands_clear(&own->commands);
    clinear_plan plan = {context, .commands = own->commands};
    for (uint64_t copy = 0; copy < own->arrays[W].sketch.copies && status == CLINEAR_OK; copy++) {
        cln_problem problem;
        if ((status = pose(own, name, copy, &problem, error)) == CLINEAR_OK)
            status = cln_plan_fill(&plan, &problem, error);
        cln_problem_free(&problem);
    }
    own->commands = plan.commands;
    return status;
}

/* ---- Small, with an answer ------------------------------------------------------------------- */

/* A sum, and how far rounding may take it. */
typedef struct {
    double value, doubt;
} sum;

static float value_in(const cln_array *array, bool transposed, uint64_t item, uint64_t row,
                      uint64_t at)
{
    return transposed ? cln_row(array, at, item)[row] : cln_row(array, row, item)[at];
}

static float x_at(const cln_case *own, uint64_t item, uint64_t row, uint64_t at)
{
    if (!own->work.job.window_sides)
        return value_in(&own->arrays[X], own->work.job.x_transposed, item, row, at);
    const cln_window window = window_of(&own->work);
    float value = cln_unfolded_value(&window, &own->arrays[X], item, row, at);
    return isnan(value) ? 0 : value;
}

/* The bound on rounded numerics would pass a sum that lacks terms. This is about twenty standard
 * deviations of what 8-bit activations cost. */
static sum add_up(const cln_case *own, size_t matrix, uint64_t item, uint64_t row, uint64_t column)
{
    const cln_job *job = &own->work.job;
    const cln_array *arrays = own->arrays;
    uint64_t k = arrays[NORM].count, m = arrays[ROWS].is.size[1] / arrays[IDS].count;
    double value = 0, size = 0, squares = 0;
    for (uint64_t at = 0; at < k; at++) {
        double x = x_at(own, row / m, row % m, at),
               term = x * value_in(&arrays[matrix], job->w_transposed, item, column, at) *
                      (job->normed ? arrays[NORM].values[at] : 1);
        value += term, size += fabs(term), squares += x * x;
    }
    double factor = job->normed ? 1 / sqrt(squares / (double)k + epsilon) : 1;
    return (sum){value * factor,
                 size * factor * (1e-4 + (job->numerics->may_round ? 0.1 / sqrt((double)k) : 0))};
}

/* `inputs` are those of an ending. */
static double finish(const cln_work *work, cln_values inputs)
{
    const double *of = inputs.of;
    if (work->ending)
        return cln_evaluate(work->ending, &inputs, 1, 0), inputs.of[work->ending->results[0]];
    double biased = of[CLN_OWN_SUM] + of[CLN_FIRST_SIDE];
    return (work->has_gate ? cln_activate(of[CLN_GATE_SUM], work->activation) * biased
                           : cln_activate(biased, work->activation)) +
           of[CLN_FIRST_SIDE + 1];
}

static float side_at(const cln_case *own, size_t side, uint64_t expert, uint64_t row,
                     uint64_t column)
{
    const cln_array *array = &own->arrays[FIRST_SIDE + side];
    cln_spread spread = own->work.sides[side];
    return spread == CLN_UNUSED
               ? 0
               : cln_row(array,
                         spread == CLN_ROW_FOR_EACH_EXPERT ? expert : row % array->is.size[1],
                         0)[column % array->is.size[0]];
}

static uint64_t picked(const cln_case *own, uint64_t row, bool of_y)
{
    return own->work.picks_rows ? (uint64_t)cln_row(&own->arrays[ROWS], row, 0)[of_y] : row;
}

/* The result is tried at each corner of what its sums may be. */
static sum output_at(const cln_case *own, uint64_t row, uint64_t column)
{
    const cln_work *work = &own->work;
    const cln_array *arrays = own->arrays;
    uint64_t item = row / (arrays[ROWS].is.size[1] / arrays[IDS].count),
             x_row = picked(own, row, false), y_row = picked(own, row, true);
    item = work->experts ? (uint64_t)arrays[IDS].values[item] : item;
    const sum own_sum = add_up(own, W, item, x_row, column),
              gate = work->has_gate ? add_up(own, GATE, item, x_row, column) : (sum){0};
    cln_values inputs = {{own_sum.value, gate.value, side_at(own, 0, item, y_row, column),
                          side_at(own, 1, item, y_row, column)}};
    double value = finish(work, inputs), doubt = 0;
    for (int corner = 0; corner < 4; corner++) {
        inputs.of[CLN_OWN_SUM] = own_sum.value + (corner % 2 ? own_sum.doubt : -own_sum.doubt);
        inputs.of[CLN_GATE_SUM] = gate.value + (corner / 2 ? gate.doubt : -gate.doubt);
        double distance = fabs(finish(work, inputs) - value);
        doubt = distance <= doubt || isnan(doubt) ? doubt : distance;
    }
    return (sum){value, doubt};
}

static void answer(cln_case *own, uint64_t row, uint64_t column)
{
    cln_array *y = &own->arrays[Y];
    sum total = {own->work.job.sums_batch ? own->arrays[ADDEND].values[column] : 0, 0};
    for (uint64_t layer = 0; layer < cln_layers(&own->work.job); layer++) {
        const sum output = output_at(own, row + layer, column);
        total.value += output.value, total.doubt += output.doubt;
    }
    uint64_t at = picked(own, row, true) * y->is.size[0] + column;
    y->values[at] = fabs(total.value) + total.doubt < 6e4 ? (float)total.value : NAN;
    y->allowed[at] =
        (float)(total.doubt + (1e-4 + cln_rounding_of(y->is.type)) * (fabs(total.value) + 1));
}

/* A large tile has only a sample of its outputs worked out. */
static void answer_all(cln_case *own)
{
    const uint64_t multiplications = own->work.job.window_sides ? 1 << 18 : 1 << 21;
    cln_array *y = &own->arrays[Y];
    uint64_t n = y->is.size[0], step = y->count * own->arrays[NORM].count / multiplications + 1;
    for (uint64_t i = 0; i < y->count; i++)
        y->values[i] = NAN;
    for (uint64_t row = 0; row < y->is.size[1]; row++)
        for (uint64_t column = row % step; column < n; column += step)
            answer(own, row, column);
}

/* Without an ending, a program with an epilogue has a bias and a residual. */
static cln_work work_like(const cln_variant *variant)
{
    cln_work work = {variant->job,
                     .experts = variant->controlled,
                     .x_type = variant->x_type,
                     .y_type = variant->y_type,
                     .activation = variant->activation,
                     .ending = variant->ending,
                     .has_gate = variant->has_gate,
                     .picks_rows = variant->picks_rows};
    for (size_t side = 0; side < CLN_SIDES; side++)
        work.sides[side] = variant->sides[side] == CLN_Y_ITSELF ? CLN_LIKE_Y : variant->sides[side];
    if (variant->epilogue && !variant->ending)
        work.sides[0] = CLN_ONE_ROW, work.sides[1] = CLN_LIKE_Y;
    return work;
}

/* Each loop along k turns twice and a bit, and the last tile hangs over. */
static sizes sizes_like(const cln_variant *variant)
{
    enum { LEAST_STEP = 128, LONGEST_STEP = 1024, SLICE = 32, MOST_ROWS = 40 };
    const cln_kernel *kernel = &variant->kernel;
    const clinear_type_info *type = &variant->job.format->info;
    uint64_t step = cln_max(kernel->strategy->needs(kernel, &variant->job).step, kernel->is.depth),
             k = cln_round_up(2 * cln_min(cln_max(step, LEAST_STEP), LONGEST_STEP) + SLICE,
                              type->block_values),
             batch = cln_max(cln_layers(&variant->job),
                             variant->controlled && cln_tile_m(kernel) < MOST_ROWS ? 2 : 1);
    if (variant->w_stride)
        k = cln_min(k, (uint64_t)variant->w_stride / type->block_bytes * type->block_values);
    return (sizes){variant->job.sums_batch ? 1 : cln_max(cln_tile_m(kernel) - 1, 2),
                   cln_tile_n(kernel) + 1,
                   k,
                   batch,
                   variant->controlled ? batch : 0,
                   1,
                   variant->x_aligned ? CLN_WIDEST_LOAD : 1,
                   variant->w_stride ? variant->w_stride : variant->w_align};
}

static clinear_status prove(cln_case *own, const cln_product_proof *of, bool *is_right,
                            clinear_error *error)
{
    const cln_kernel *kernel = &of->variant->kernel;
    const sizes small = sizes_like(of->variant);
    cln_job *job = &own->work.job;
    job->m = small.m, job->n = small.n, job->k = small.k;
    job->scratch_bytes =
        kernel->strategy->packer
            ? cln_packed_bytes(kernel, small.batch, cln_max(cln_tile_m(kernel), small.m), small.k)
            : 0;
    const char *objection = cln_kernel_objection(kernel, job, own->venue.profile);
    if (objection)
        return CLN_UNSUPPORTED(error, "%s", objection);
    CLN_TRY(lay_out(own, &small, error));
    answer_all(own);
    CLN_TRY(upload(own, error));

    cln_problem problem;
    clinear_plan plan = {of->context, own->commands, .is_forced = true};
    clinear_status status = pose(own, NULL, 0, &problem, error);
    if (status == CLINEAR_OK)
        status = cln_launch_add_as(&plan, &problem, *of->variant, error);
    cln_problem_free(&problem);
    own->commands = plan.commands;
    return status == CLINEAR_OK ? cln_case_check(own, false, is_right, error) : status;
}

clinear_status cln_prove_product(const void *data, bool *is_right, clinear_error *error)
{
    const cln_product_proof *of = data;
    const cln_work work = work_like(of->variant);
    cln_case own;
    cln_case_begin(&own, cln_venue_of(of->context), &work);
    clinear_status status = prove(&own, of, is_right, error);
    cln_case_close(&own);
    return status;
}
