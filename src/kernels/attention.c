#include "kernels/attention.h"

#include "base/sizes.h"
#include "kernels/rounding.h"

enum { SEEN_BYTES = 2 * CLN_SEEN_BITS / 8, ERRAND_WORDS = 5, MOST_SUMS = 128, RAW_BUFFERS = 4 };

/* ---- Raw heads ------------------------------------------------------------------------------- */

/* The lanes that share a row, of which there is one for each query, key and value; 0 if too few. */
static uint64_t row_lanes_of(const cln_kernel *kernel, const cln_job *job, uint64_t band)
{
    return cln_lanes(kernel) / cln_power_of_two_from(band + (uint64_t)2 * job->of.raw_tokens);
}

static const char *objection_to_raw(const cln_kernel *kernel, const cln_job *job, uint64_t band)
{
    return job->of.raw_tokens && !row_lanes_of(kernel, job, band)
               ? "it has too few lanes for raw heads"
               : NULL;
}

static uint64_t raw_bytes(const cln_kernel *kernel, const cln_job *job, uint64_t band)
{
    uint64_t tokens = job->of.raw_tokens,
             words = (band + 4 * tokens) * cln_max(job->k, job->n) + 2 * tokens + cln_lanes(kernel);
    return tokens ? cln_round_up(sizeof(float) * words, CLN_WIDEST_LOAD) : 0;
}

/* ---- Programs -------------------------------------------------------------------------------- */

/* After the strategy's own constants. */
static void write_attention(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    cln_needs needs = kernel->strategy->needs(kernel, job);
    cln_text_define(text, "LOCAL_BYTES", needs.local_bytes);
    cln_text_define(text, "BAND", needs.rows);
    cln_text_define(text, "TILE", needs.step);
    cln_text_define(text, "KEY_WIDTH", job->k);
    cln_text_define(text, "VALUE_WIDTH", job->n);
    cln_text_define(text, "CAPPED", job->of.capped);
    cln_text_define(text, "RAW_TOKENS", job->of.raw_tokens);
    cln_text_define(text, "ROW_LANES", row_lanes_of(kernel, job, needs.rows));
    cln_include_shared(text);
    if (cln_rounds(kernel))
        cln_text_include(text, "primitive", "tiles");
    cln_include_readers(text, 2, (const char *[]){"key", "value"},
                        (const cln_format *[]){job->format, job->of.second});
    cln_include_for_graph(text, "attention");
    if (job->of.raw_tokens) {
        text->source.buffer_count += RAW_BUFFERS;
        text->source.values_size = sizeof(cln_raw_attention);
        cln_include_for_graph(text, "rope");
    }
    cln_include_for_graph(text, job->of.raw_tokens ? "raw_heads" : "ready_heads");
}

void cln_write_merge(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel, (void)job;
    cln_text_define(text, "CAPPED", false);
    cln_text_define(text, "RAW_TOKENS", 0);
    cln_include_for_graph(text, "attention");
}

/* ---- attend_split ---------------------------------------------------------------------------- */

typedef struct {
    uint64_t columns, rows, each;
} split_shape;

/* A lane keeps eight values of a query and eight sums for each row and turn. */
static split_shape split_shape_of(const cln_kernel *kernel, const cln_job *job)
{
    enum { MOST_COLUMNS = 64 };
    uint64_t eights = cln_max(job->k, job->n) / 8, ratio = job->of.ratio;
    uint64_t columns =
        cln_min(cln_power_of_two_from(eights), cln_min(cln_lanes(kernel), MOST_COLUMNS));
    uint64_t turns = cln_div_up(eights, columns), most_rows = cln_div_up(kernel->is.m_each, turns);
    return (split_shape){columns, cln_div_up(ratio, cln_div_up(ratio, most_rows)),
                         cln_div_up(kernel->is.n_each, turns)};
}

const char *cln_split_objection(const cln_kernel *kernel, const cln_job *job)
{
    if (8 * cln_max(kernel->is.m_each, kernel->is.n_each) > MOST_SUMS)
        return cln_too_large;
    return cln_line_objection(kernel, job)
               ? cln_unsound
               : objection_to_raw(kernel, job, split_shape_of(kernel, job).rows);
}

cln_needs cln_split_needs(const cln_kernel *kernel, const cln_job *job)
{
    split_shape is = split_shape_of(kernel, job);
    uint64_t lanes = cln_lanes(kernel), teams = lanes / is.columns,
             scores = teams * is.each * is.rows;
    uint64_t floats = cln_max(is.columns * (scores + 1) + scores, 8 * lanes + 2 * teams);
    return (cln_needs){.local_bytes = sizeof(float) * (cln_round_up(floats, 8) +
                                                       cln_round_up(ERRAND_WORDS * is.rows, 8)) +
                                      raw_bytes(kernel, job, is.rows),
                       .rows = is.rows,
                       .step = teams * is.each};
}

void cln_write_split(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    split_shape is = split_shape_of(kernel, job);
    cln_text_define(text, "COLUMNS", is.columns);
    cln_text_define(text, "EACH", is.each);
    cln_text_define(text, "MOST_AT_ONCE", (uint64_t)2 * kernel->is.m_each * kernel->is.n_each);
    write_attention(kernel, job, text);
}

/* ---- attend_tiled ---------------------------------------------------------------------------- */

/* A lane stages whole eights, and keeps a sum for each of its queries and values. */
const char *cln_tiled_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (is->m_lanes < 2 || is->m_lanes > 2 * is->n_lanes || is->n_lanes < 2 || is->k_lanes != 1 ||
        (is->m_each != 2 && is->m_each != 4) || is->n_each != 4 || is->depth < 8 ||
        is->depth > 8 * cln_lanes(kernel) ||
        is->unroll > cln_min(is->depth, (uint64_t)4 * is->n_lanes) ||
        !cln_is_power_of_two((uint64_t)cln_lanes(kernel) * is->depth * is->unroll))
        return cln_unsound;
    return is->m_each * job->n / is->n_lanes > MOST_SUMS ? cln_too_large : NULL;
}

cln_needs cln_tiled_needs(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    const cln_parameters *is = &kernel->is;
    uint64_t band = cln_tile_m(kernel), tile = cln_tile_n(kernel), skews = is->depth / 4;
    uint64_t first = is->depth * (band + tile) + skews * (is->m_each + 4);
    uint64_t staged = cln_max(cln_max(first, tile * tile), band * is->n_lanes);
    return (cln_needs){.local_bytes =
                           sizeof(float) * (staged + (tile + ERRAND_WORDS) * band + 8) + SEEN_BYTES,
                       .rows = band,
                       .step = tile};
}

void cln_write_tiled(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    write_attention(kernel, job, text);
    cln_include_for_graph(text, "bands");
}

/* ---- attend_crews and attend_staged -------------------------------------------------------- */

enum { CREW = 32, CREW_SIDE = 16 };

static bool makes_pairs(const cln_format *format)
{
    return format->info.type == CLINEAR_F16 || cln_is_quantized(format);
}

static const char *objection_to_tiles(const cln_job *job)
{
    enum { MOST_WIDTH = 256 };
    if (!makes_pairs(job->format) || !makes_pairs(job->of.second))
        return "it is for caches of F16, or quantized ones";
    return cln_max(job->k, job->n) > MOST_WIDTH ? cln_too_large : NULL;
}

static void write_for_tiles(const cln_kernel *kernel, const cln_job *job, uint64_t crew_cells,
                            cln_text *text)
{
    cln_text_define(text, "BFLOAT_PAIRS", false);
    cln_text_define(text, "CREW_CELLS", crew_cells);
    cln_text_define(text, "DECODES_KEYS", cln_is_quantized(job->format));
    cln_text_define_branches(text, &(cln_branches){.of[CLN_TILES] = job->branches.of[CLN_TILES]});
    write_attention(kernel, job, text);
    cln_include_for_graph(text, "bands");
    cln_include_for_graph(text, "crews");
}

const char *cln_crews_objection(const cln_kernel *kernel, const cln_job *job)
{
    enum { MOST_CREWS = 16 };
    uint32_t lanes = kernel->is.k_lanes;
    if (cln_line_objection(kernel, job) || lanes < CREW || lanes > MOST_CREWS * CREW)
        return cln_unsound;
    const char *objection = objection_to_tiles(job);
    return objection ? objection : objection_to_raw(kernel, job, CREW_SIDE / 2);
}

cln_needs cln_crews_needs(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t crew_bytes = sizeof(float) * 8 * (job->n > 64 ? 134 : 70);
    uint64_t crews = cln_lanes(kernel) / CREW;
    return (cln_needs){.local_bytes = crews * crew_bytes + sizeof(cl_uint) +
                                      cln_exchange_bytes(kernel, job) +
                                      raw_bytes(kernel, job, CREW_SIDE / 2),
                       .rows = CREW_SIDE / 2,
                       .step = CREW_SIDE * crews};
}

void cln_write_crews(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    cln_text_define(text, "MOST_AT_ONCE", CREW_SIDE);
    write_for_tiles(kernel, job, CREW_SIDE, text);
}

const char *cln_staged_objection(const cln_kernel *kernel, const cln_job *job)
{
    const cln_parameters *is = &kernel->is;
    if (is->n_lanes != 1 || is->k_lanes != CREW ||
        !cln_is_power_of_two((uint64_t)is->m_lanes * is->n_each) || is->n_each < CREW_SIDE)
        return cln_unsound;
    return is->m_each * cln_max(job->n, is->n_each) / 2 > MOST_SUMS ? cln_too_large
                                                                    : objection_to_tiles(job);
}

cln_needs cln_staged_needs(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t cell_bytes = sizeof(cl_half) * (cln_round_up(job->k, 32) + cln_round_up(job->n, 64));
    return (cln_needs){.local_bytes =
                           cln_round_up(kernel->is.n_each * cell_bytes + SEEN_BYTES +
                                            sizeof(cl_uint) + cln_exchange_bytes(kernel, job),
                                        CLN_WIDEST_LOAD),
                       .rows = CREW_SIDE * cln_tile_m(kernel),
                       .step = kernel->is.n_each};
}

void cln_write_staged(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    write_for_tiles(kernel, job, kernel->is.n_each, text);
}

/* ---- blend ----------------------------------------------------------------------------------- */

/* The teams' tallies are added with no carry. */
const char *cln_blend_objection(const cln_kernel *kernel, const cln_job *job)
{
    enum { MOST_HEADS = 8, MOST_TEAMS = 256 };
    const cln_parameters *is = &kernel->is;
    if (!job->numerics->is_invariant)
        return "it is for invariant numerics";
    return is->m_lanes != 1 || is->n_each != 1 || is->m_each > MOST_HEADS ||
                   is->k_lanes > MOST_TEAMS
               ? cln_unsound
               : NULL;
}

cln_needs cln_blend_needs(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    return (cln_needs){.local_bytes = 8 * sizeof(cl_int2) * cln_lanes(kernel), .rows = 1};
}

void cln_write_blend(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel;
    cln_include_readers(text, 1, (const char *[]){"value"}, &job->format);
}

uint64_t cln_blend_groups(const cln_kernel *kernel, const cln_blending *is)
{
    return cln_div_up(is->v.size[0], (uint64_t)8 * kernel->is.n_lanes) *
           cln_div_up(is->ratio, kernel->is.m_each) * is->v.size[2] * is->weights.size[1];
}

/* ---- Splits ---------------------------------------------------------------------------------- */

/* The work-groups that cover the queries of one head of k. Those of attend_split stay within a
 * token. */
static uint64_t bands_of(const cln_kernel *kernel, uint64_t queries, const cln_attention *is)
{
    uint64_t tokens = is->q.size[1];
    return kernel->strategy->needs == cln_split_needs ? tokens * cln_div_up(is->ratio, queries)
                                                      : cln_div_up(tokens * is->ratio, queries);
}

/* Of one work-group: so much that neither a watchdog nor a driver that cuts loops short steps in.
 */
static uint64_t most_work(const cln_kernel *kernel, const cln_profile *profile)
{
    enum { LONGEST_GROUP = 4 }; /* times a compute unit's share of a launch */
    return cln_min(LONGEST_GROUP * cln_launch_work(profile) / profile->compute_units,
                   cln_mul(cln_lane_work(profile), cln_lanes(kernel)));
}

cln_splitting cln_split_cells(const cln_kernel *kernel, const cln_job *job,
                              const cln_profile *profile, uint64_t spare_bytes, cln_attention *is)
{
    enum {
        LEAST_COUNTED_WIDTHS = 128, /* a narrow head takes a lane nearly as many turns */
        QUERIES_FOR_A_CELL = 8 /* whose parts take as long to merge as a split takes for a cell */
    };
    const cln_needs needs = kernel->strategy->needs(kernel, job);
    is->bands = (unsigned)bands_of(kernel, needs.rows, is);
    uint64_t cells = cln_max(is->k.size[1], 1),
             bands = (uint64_t)is->bands * is->k.size[2] * is->q.size[3],
             queries = (uint64_t)is->q.size[1] * is->q.size[2] * is->q.size[3],
             cell_work = needs.rows * cln_max(job->k + job->n, LEAST_COUNTED_WIDTHS);

    uint64_t least =
                 cln_div_up(cells, cln_max(most_work(kernel, profile) / cell_work / needs.step, 1) *
                                       needs.step),
             most =
                 cln_max(spare_bytes / (queries * (job->n + CLN_PART_EXTRAS) * sizeof(float)), 1),
             wanted = cells > CLN_MOST_UNSPLIT_CELLS
                          ? kernel->is.fill * profile->compute_units / bands
                          : 1;
    wanted = cln_max(cln_min(wanted, cells * QUERIES_FOR_A_CELL / queries), 1);
    is->split_cells = (unsigned)cln_round_up(
        cln_div_up(cells, cln_min(cln_max(wanted, least), most)), needs.step);
    is->splits = (unsigned)cln_div_up(cells, is->split_cells);
    return (cln_splitting){bands * is->splits, cell_work * is->split_cells, least > most};
}
