/* What the sources of the strategies that round assume and use. */
#include "kernels/rounding.h"

#include "../cl/base/facts.h"
#include "../cl/product/launch.h"
#include "base/sizes.h"

enum {
    RUN = 16,
    RUN_FACTOR_BYTES = 8,
    MAX_SUMS = 128,
    MAX_WORDS_IN_FLIGHT = 256,
    MAX_TILE_M = 256,
    LEVELS = 32,
    PACKING_LANES = 256,
    LEVELLING_LANES = 64
};

/* ---- dots ------------------------------------------------------------------------------------ */

const char *cln_dots_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (!cln_is_quantized(job->format))
        return "it is for quantized weights";
    uint64_t block = job->format->info.block_values, depth = cln_min(is->depth, block);
    if (is->m_lanes != 1 || is->slice < RUN || !cln_is_power_of_two(is->slice) ||
        !cln_is_power_of_two(depth) || depth < is->slice || is->k_lanes * depth % block != 0 ||
        (uint64_t)is->n_lanes * RUN % (depth * is->unroll) != 0)
        return cln_unsound;
    return is->m_each * is->n_each > MAX_SUMS || is->m_each > 8 ||
                   depth / 4 * is->n_each * is->unroll > MAX_WORDS_IN_FLIGHT
               ? cln_too_large
               : NULL;
}

cln_needs cln_dots_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t rounded =
        cln_round_up((uint64_t)cln_lanes(kernel) * (RUN * is->bytes + RUN_FACTOR_BYTES), 16) *
        is->m_each;
    uint64_t depth = cln_min(is->depth, job->format->info.block_values);
    return (cln_needs){
        .local_bytes = cln_max(rounded, cln_round_up(cln_partials_bytes(kernel, job), 16)),
        .private_bytes = sizeof(float) * ((uint64_t)is->m_each * (is->n_each + 2 * RUN) +
                                          depth * is->n_each * is->unroll),
        .loop_turns = 2 * job->k / is->k_lanes / RUN,
        .step = is->k_lanes * depth,
    };
}

/* ---- Packers --------------------------------------------------------------------------------- */

/* Of a slice. */
static uint64_t level_bytes(const cln_kernel *kernel)
{
    return (uint64_t)CLN_LEVEL_CELLS(kernel->is.bytes) * CLN_WIDEST_LOAD;
}

static cln_needs packer_needs(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t words =
        (kernel->strategy == &cln_pack ? 2U : 0U) + (job->normed ? cln_lanes(kernel) : 0);
    return (cln_needs){.local_bytes = sizeof(cl_uint) * words};
}

const cln_strategy cln_pack = {
    "pack",      "lanes=1x1x1",        .rounds = true, .primitive = CLN_TILES, .helpers = {"pairs"},
    .slice = 16, .needs = packer_needs};
const cln_strategy cln_level = {
    "level",     "lanes=1x1x1,bytes=1", .rounds = true, .primitive = CLN_DOT, .helpers = {"levels"},
    .slice = 16, .needs = packer_needs};

static const cln_strategy gather = {
    "gather",    "lanes=1x1x1",        .rounds = true, .primitive = CLN_TILES, .helpers = {"pairs"},
    .slice = 16, .needs = packer_needs};

cln_kernel cln_packing_kernel(const cln_kernel *kernel, const cln_job *job, uint64_t group_size)
{
    bool makes_pairs = kernel->strategy->packer == &cln_pack,
         gathers = makes_pairs && job->window_sides;
    cln_kernel packer = cln_plain_kernel(gathers ? &gather : kernel->strategy->packer);
    uint32_t lanes = (uint32_t)cln_min(cln_power_of_two_from(group_size + 1) / 2,
                                       makes_pairs ? PACKING_LANES : LEVELLING_LANES);
    packer.is.m_lanes = gathers && lanes >= CLN_STRIP_ROWS ? CLN_STRIP_ROWS : 1;
    packer.is.k_lanes = lanes / packer.is.m_lanes;
    packer.is.bytes = kernel->is.bytes;
    return packer;
}

uint64_t cln_packing_stretches(const cln_kernel *packer, uint64_t k)
{
    return packer->strategy == &gather
               ? cln_div_up(cln_round_up(k, CLN_STRIP_STEP), (uint64_t)RUN * packer->is.k_lanes)
               : 1;
}

/* With room for a tile to read past the last row. */
uint64_t cln_packed_bytes(const cln_kernel *kernel, uint64_t batch, uint64_t rows, uint64_t k)
{
    uint64_t own = kernel->strategy->packer == &cln_pack
                       ? cln_mul(batch * cln_div_up(rows, CLN_STRIP_ROWS), CLN_STRIP_BYTES(k))
                       : cln_mul(batch * rows, k / LEVELS * level_bytes(kernel));
    return cln_add(own, (uint64_t)MAX_TILE_M * CLN_STRIP_STEP * sizeof(cl_half));
}

static const char *scratch_objection(const cln_kernel *kernel, const cln_job *job)
{
    return cln_packed_bytes(kernel, 1, cln_tile_m(kernel), job->k) > job->scratch_bytes
               ? "one of its tiles of x is larger than the scratch"
               : NULL;
}

/* ---- crew ------------------------------------------------------------------------------------ */

uint64_t cln_exchange_bytes(const cln_kernel *kernel, const cln_job *job)
{
    const cln_branch *tiles = job->branches.of[CLN_TILES];
    return sizeof(cl_uint) * (tiles && tiles->ability ? 1 : 6 * cln_lanes(kernel));
}

static uint64_t stage_cells(const cln_kernel *kernel, const cln_job *job)
{
    const clinear_type_info *type = &job->format->info;
    uint64_t bytes = (uint64_t)kernel->is.depth / type->block_values * type->block_bytes;
    return cln_stages_weights(kernel, job)
               ? cln_tile_n(kernel) * CLN_STAGE_PITCH(bytes, type->block_bytes)
               : 1;
}

static uint64_t cells_in_flight(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t of_w = cln_stages_weights(kernel, job) ? stage_cells(kernel, job) / cln_lanes(kernel)
                                                    : (uint64_t)4 * is->n_each * is->unroll;
    return of_w + (uint64_t)is->m_each * is->unroll;
}

const char *cln_crew_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (job->format->info.type == CLINEAR_F32 || job->w_transposed)
        return "it is for untransposed weights of 16 bits or fewer";
    if (is->adjacent > cln_lanes(kernel) || is->m_lanes % 4 || is->n_lanes % 8 || is->m_each % 2 ||
        8 * is->m_each * is->unroll % is->n_lanes != 0 || is->n_each % 2 ||
        is->depth % job->format->info.block_values ||
        is->depth % (CLN_STRIP_STEP * is->k_lanes * is->unroll) ||
        cln_max(cln_tile_m(kernel), cln_tile_n(kernel)) > cln_lanes(kernel))
        return cln_unsound;
    if (is->m_each * is->n_each > MAX_SUMS || cln_tile_m(kernel) > MAX_TILE_M ||
        4 * cells_in_flight(kernel, job) > MAX_WORDS_IN_FLIGHT)
        return cln_too_large;
    return scratch_objection(kernel, job);
}

cln_needs cln_crew_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    uint64_t parts = (uint64_t)is->k_lanes * 2 * is->m_lanes * (cln_tile_n(kernel) + 4);
    uint64_t x_cells = is->n_lanes > 8 ? cln_tile_m(kernel) * 8 * is->k_lanes * is->unroll : 0;
    x_cells *= CLN_X_STAGES(cln_stages_weights(kernel, job), x_cells);
    uint64_t rows = cln_tile_m(kernel) + cln_div_up(cln_tile_m(kernel), 32);
    uint64_t products = job->k / RUN / is->k_lanes * is->m_each * is->n_each / 4;
    return (cln_needs){
        .local_bytes =
            cln_round_up(4 * (cln_max(4 * (stage_cells(kernel, job) + x_cells), parts) + rows) +
                             cln_exchange_bytes(kernel, job),
                         16),
        .private_bytes = sizeof(float) * (is->m_each * is->n_each + MAX_WORDS_IN_FLIGHT),
        .loop_turns = 10 * products + cln_tile_m(kernel) * job->k / RUN * 2,
        .step = (uint64_t)CLN_STRIP_STEP * is->k_lanes * is->unroll,
    };
}

/* ---- patch and quilt ------------------------------------------------------------------------- */

const char *cln_patch_objection(const cln_kernel *kernel, const cln_job *job)
{
    enum { MOST_ROWS_OF_W = 8 };
    const cln_parameters *is = &kernel->is;
    if (!cln_is_quantized(job->format))
        return "it is for quantized weights";
    if (is->k_lanes != 1 || is->n_lanes % is->adjacent)
        return cln_unsound;
    if (is->m_each * is->n_each > MAX_SUMS || is->n_each > MOST_ROWS_OF_W ||
        cln_tile_m(kernel) > MAX_TILE_M)
        return cln_too_large;
    return scratch_objection(kernel, job);
}

cln_needs cln_patch_needs(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    return (cln_needs){.private_bytes = sizeof(float) * is->m_each * is->n_each +
                                        2 * level_bytes(kernel) * (is->n_each + 1),
                       .loop_turns = 3 * job->k / LEVELS + is->m_each};
}

static uint64_t staged_level_bytes(const cln_kernel *kernel)
{
    uint64_t slices = kernel->is.depth / LEVELS;
    return slices * (cln_tile_m(kernel) + cln_tile_n(kernel) + 8 / slices) * level_bytes(kernel);
}

const char *cln_quilt_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (is->depth % LEVELS || is->buffers > 1)
        return cln_unsound;
    return staged_level_bytes(kernel) / cln_lanes(kernel) > sizeof(cl_uint) * MAX_WORDS_IN_FLIGHT
               ? cln_too_large
               : cln_patch_objection(kernel, job);
}

cln_needs cln_quilt_needs(const cln_kernel *kernel, const cln_job *job)
{
    cln_needs needs = cln_patch_needs(kernel, job);
    needs.local_bytes = staged_level_bytes(kernel);
    needs.private_bytes += 2 * needs.local_bytes / cln_lanes(kernel);
    return needs;
}
