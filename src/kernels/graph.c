#include "kernels/graph.h"

#include "base/sizes.h"
#include "kernels/formula.h"

enum { DECODED_TOGETHER = 8, MOST_STAGED_WIDTH = 512, MOST_RECURRENT_DOTS = 5 };

cln_job cln_filled_in(cln_job job)
{
    job.format = job.format ? job.format : cln_format_of(CLINEAR_F32);
    job.m += !job.m, job.n += !job.n, job.k += !job.k, job.batch += !job.batch;
    return job;
}

/* What the kernels of each operation take. A formula has buffers of its own. */
static const struct {
    const char *name;
    cl_uint buffer_count;
    size_t values_size;
} signatures[CLN_OPERATION_COUNT] = {
    [CLN_PRODUCT] = {.name = "product"},
    [CLN_ATTENTION] = {"attention", 6, sizeof(cln_attention)},
    [CLN_MERGING] = {"merging", 3, sizeof(cln_attention)},
    [CLN_BLENDING] = {"blending", 3, sizeof(cln_blending)},
    [CLN_HEADS] = {"heads", 4 + 4 * CLN_CHAINS, sizeof(cln_heads)},
    [CLN_FORMULA] = {"formula", 0, sizeof(cln_formula_arguments)},
    [CLN_SOFTMAX] = {"softmax", 4, sizeof(cln_softmax)},
    [CLN_SORTING] = {"sorting", 3, sizeof(cln_argsort)},
    [CLN_CHOOSING] = {"choosing", 5, sizeof(cln_choice_of_experts)},
    [CLN_GROUPING] = {"grouping", 2, sizeof(cln_grouping)},
    [CLN_COPY] = {"copy", 3, sizeof(cln_copy)},
    [CLN_JOIN] = {"join", 3, sizeof(cln_join)},
    [CLN_CONVOLUTION] = {"convolution", 4, sizeof(cln_convolution)},
    [CLN_SLIDE] = {"slide", 6, sizeof(cln_slide)},
    [CLN_RECURRENCE] = {"recurrence", 11, sizeof(cln_recurrence)},
    [CLN_TIME_MIX] = {"time mix", 9, sizeof(cln_time_mix)},
    [CLN_ACCUMULATION] = {"accumulation", 2, sizeof(cln_accumulation)},
    [CLN_RAMP] = {"ramp", 2, sizeof(cln_ramp)},
    [CLN_UNFOLDING] = {"unfolding", 2, sizeof(cln_unfolding)},
    [CLN_SWEEP] = {"sweep", 3, sizeof(cln_sweep)},
    [CLN_SPLAT] = {"splat", 3, sizeof(cln_splat)},
    [CLN_RESAMPLING] = {"resampling", 2, sizeof(cln_resampling)},
};

const char *cln_operation_name(cln_operation does)
{
    return signatures[does].name;
}

void cln_write_graph_program(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    const cln_strategy *strategy = kernel->strategy;
    cln_text_begin(text, strategy->name, cln_lanes(kernel), "%s", cln_title_of(kernel, job).text);
    text->source.buffer_count = job->does == CLN_FORMULA
                                    ? (cl_uint)cln_buffer_count(job->of.formula)
                                    : signatures[job->does].buffer_count;
    text->source.values_size = signatures[job->does].values_size;
    cln_text_define_parameters(text, &kernel->is);
    cln_text_define(text, "INVARIANT", job->numerics->is_invariant);
    cln_text_define(text, "SLICE", DECODED_TOGETHER);
    cln_text_define(text, "WORDS", DECODED_TOGETHER / CLN_WORD_BYTES);
    cln_text_define_branches(text, &(cln_branches){.of[CLN_SUMS] = job->branches.of[CLN_SUMS]});
    if (strategy->write)
        strategy->write(kernel, job, text);
    cln_include_for_graph(text, strategy->name);
}

void cln_include_shared(cln_text *text)
{
    if (text->has_files)
        return;
    cln_text_include(text, "primitive", "sums");
    cln_text_include(text, "graph", "arguments");
    cln_text_include(text, "graph", "tensors");
    cln_text_include(text, "graph", "totals");
}

void cln_include_for_graph(cln_text *text, const char *name)
{
    cln_include_shared(text);
    cln_text_include(text, "graph", name);
}

/* Readers share these, so they get a block that promises no more than the worst aligned. */
static void include_decoding(cln_text *text, size_t count, const cln_format *const *formats)
{
    uint32_t alignment = 2;
    for (size_t i = 0; i < count; i++)
        if (formats[i]->info.block_bytes % 2)
            alignment = 1;
    cln_include_shared(text);
    cln_text_print(text, "#define BLOCK_VALUES 32\n#define BLOCK_BYTES W_ALIGN\n");
    cln_text_define(text, "W_ALIGN", alignment);
    cln_text_define(text, "W_RAGGED", false);
    cln_text_include(text, "primitive", "halves");
    cln_text_include(text, "primitive", "lookup");
    cln_text_include(text, "decode", "words");
    cln_text_include(text, "decode", "quants");
    cln_text_include(text, "decode", "codebooks");
}

static void include_encoding(cln_text *text)
{
    cln_include_for_graph(text, "quotient");
    cln_include_for_graph(text, "encode");
}

void cln_include_readers(cln_text *text, size_t count, const char *const *names,
                         const cln_format *const *formats)
{
    include_decoding(text, count, formats);
    cln_text_print(text, "#define Packed READER(Packed)\n#define fetch READER(fetch)\n"
                         "#define decode READER(decode)\n");
    for (size_t i = 0; i < count; i++) {
        const clinear_type_info *type = &formats[i]->info;
        cln_text_print(text, "#define READER(name) %s_##name\n", names[i]);
        cln_text_define(text, "READER_TYPE", type->type);
        cln_text_define(text, "READER_VALUES", type->block_values);
        cln_text_define(text, "READER_BYTES", type->block_bytes);
        if (cln_is_quantized(formats[i]))
            cln_text_include(text, "format", type->name);
        cln_include_for_graph(text, "reader");
    }
}

/* ---- Kernels whose lanes lie in one line ----------------------------------------------------- */

const char *cln_line_objection(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    return cln_lanes(kernel) == kernel->is.k_lanes && cln_is_power_of_two(kernel->is.k_lanes)
               ? NULL
               : cln_unsound;
}

cln_needs cln_lane_for_each(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    return (cln_needs){.rows = cln_lanes(kernel)};
}

cln_needs cln_group_for_each(const cln_kernel *kernel, const cln_job *job)
{
    (void)job;
    return (cln_needs){.local_bytes = sizeof(float) * cln_lanes(kernel), .rows = 1};
}

/* Each expert has three words of local memory, beside one for each of at least a few lanes. */
uint64_t cln_most_experts(const cln_profile *profile)
{
    return cln_power_of_two_from(profile->local_bytes / sizeof(float) / 4 + 1) / 2;
}

/* Few sizes, since each has a program of its own. */
static uint32_t tile_rows_for(uint64_t picks, uint64_t experts)
{
    static const struct {
        size_t halves; /* of a pick, for each expert, at most */
        uint32_t rows;
    } sizes[] = {{1, 1}, {4, 4}, {20, 8}, {80, 32}};
    for (size_t i = 0; i < CLN_COUNT(sizes); i++)
        if (2 * picks <= sizes[i].halves * experts)
            return sizes[i].rows;
    return 64;
}

/* Each expert that is picked may leave one tile short. */
cln_grouping cln_grouping_for(uint64_t picks, uint64_t experts)
{
    uint32_t tile_rows = tile_rows_for(picks, experts);
    return (cln_grouping){
        .experts = (unsigned)experts,
        .tiles = (unsigned)((picks + cln_min(experts, picks) * (tile_rows - 1)) / tile_rows),
        .tile_rows = tile_rows};
}

cln_needs cln_choose_needs(const cln_kernel *kernel, const cln_job *job)
{
    return (cln_needs){.local_bytes =
                           sizeof(float) * (cln_lanes(kernel) + 3 * cln_power_of_two_from(job->k)),
                       .rows = 1};
}

void cln_write_sorting(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel;
    cln_text_define(text, "WIDTH", cln_power_of_two_from(job->k));
    cln_include_for_graph(text, "order");
}

uint32_t cln_copied_together(const cln_format *from, const cln_format *to)
{
    return cln_is_quantized(from) ? DECODED_TOGETHER : to->info.block_values;
}

void cln_write_copy(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel;
    const cln_format *from = job->format, *to = job->of.second;
    cln_text_define(text, "UNIT", cln_copied_together(from, to));
    cln_text_define(text, "DECODES", cln_is_quantized(from));
    cln_text_define(text, "ENCODED", to->info.type);
    if (cln_copied_together(from, to) > 1)
        cln_include_readers(text, cln_is_quantized(from), (const char *[]){"source"}, &from);
    if (cln_is_quantized(to))
        include_encoding(text);
}

/* A head is staged twice, beside a sum for each of at least a few lanes. */
uint64_t cln_most_staged(const cln_profile *profile)
{
    enum { FEW_LANES = 16 };
    return cln_min((profile->local_bytes / sizeof(float) - FEW_LANES) / 2, MOST_STAGED_WIDTH);
}

/* As many as still leave each compute unit some work-groups. */
unsigned cln_heads_for_each_group(const cln_profile *profile, uint64_t heads, uint64_t tokens)
{
    enum { MOST = 8, GROUPS_FOR_EACH_UNIT = 4 };
    uint64_t each = cln_min(heads * tokens / (GROUPS_FOR_EACH_UNIT * profile->compute_units), MOST);
    while (each > 1 && heads % each)
        each--;
    return (unsigned)cln_max(each, 1);
}

cln_needs cln_heads_needs(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t staged = job->of.staged ? 2 * job->k : 1;
    return (cln_needs){.local_bytes = sizeof(float) * (cln_sum_parts(kernel, job) + staged),
                       .rows = 1};
}

void cln_write_heads(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel;
    cln_text_define(text, "HAS_NORMS", job->of.norms);
    cln_text_define(text, "STAGED_WIDTH", job->of.staged ? job->k : 0);
    for (size_t i = 0; i < CLN_CHAINS; i++)
        cln_text_print(text, "#define ENCODED_%zu %u\n", i, job->of.encoded[i]);
    cln_include_for_graph(text, "rope");
    if (job->of.staged) {
        cln_include_readers(text, 0, NULL, NULL);
        include_encoding(text);
    }
}

/* The lanes that share a row of a state. */
static uint64_t parts_of(const cln_kernel *kernel, const cln_job *job)
{
    return cln_min(cln_power_of_two_from(cln_div_up(job->k, kernel->is.depth)), cln_lanes(kernel));
}

const char *cln_recur_objection(const cln_kernel *kernel, const cln_job *job)
{
    return cln_is_power_of_two(kernel->is.depth) ? cln_line_objection(kernel, job) : cln_unsound;
}

cln_needs cln_recur_needs(const cln_kernel *kernel, const cln_job *job)
{
    return (cln_needs){.local_bytes = sizeof(float) * 2 * MOST_RECURRENT_DOTS * cln_lanes(kernel),
                       .rows = cln_lanes(kernel) / parts_of(kernel, job)};
}

static void write_state(const cln_kernel *kernel, const cln_job *job, uint64_t dots, cln_text *text)
{
    cln_text_define(text, "WIDTH", job->k);
    cln_text_define(text, "PARTS", parts_of(kernel, job));
    cln_text_define(text, "CORRECTS", job->of.corrects);
    cln_text_define(text, "DOTS", dots);
    cln_include_for_graph(text, "state");
}

void cln_write_recur(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    cln_text_define(text, "RAW", job->of.raw);
    cln_text_define(text, "WIDE_DECAY", job->of.wide_decay);
    write_state(kernel, job, job->of.raw ? MOST_RECURRENT_DOTS : job->of.corrects ? 3 : 1, text);
}

void cln_write_time_mix(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    cln_text_define(text, "BONUS", job->of.has_bonus);
    write_state(kernel, job, job->of.corrects ? 3 : 1, text);
}

void cln_write_unfold(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel;
    cln_text_define(text, "WINDOW_SIDES", job->window_sides);
    cln_include_shared(text);
    cln_text_include(text, "base", "window");
}

void cln_write_resample(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    (void)kernel, (void)job;
    cln_include_for_graph(text, "quotient");
}
