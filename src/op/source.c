#include "op/source.h"

#include "../cl/product/launch.h"

/* ---- Products -------------------------------------------------------------------------------- */

/* Each buffer costs the host time at every launch, even if it is NULL. */
static bool takes_rare_buffers(const cln_variant *variant)
{
    return variant->picks_rows || variant->kernel.strategy->primitive == CLN_TILES ||
           variant->w_ragged || variant->job.format->book;
}

static cl_uint buffer_count(const cln_variant *variant)
{
    return takes_rare_buffers(variant) ? CLN_PRODUCT_BUFFERS
           : variant->controlled       ? CLN_ROWS
                                       : CLN_CONDITION;
}

static void define_variant(cln_text *text, const cln_variant *variant)
{
    const cln_kernel *kernel = &variant->kernel;
    const cln_job *job = &variant->job;
    uint32_t slice = cln_slice(kernel, job->format);
    const struct {
        const char *name;
        uint64_t value;
    } constants[] = {
        {"LOCAL_BYTES", kernel->strategy->needs(kernel, job).local_bytes},
        {"SIMD", kernel->strategy->simd},
        {"STAGED", cln_stages_weights(kernel, job)},
        {"ROUNDS", cln_rounds(kernel)},
        {"BFLOAT_PAIRS", job->format->passes_f16},
        {"SLICE", slice},
        {"WORDS", slice / cln_values_per_word(job->format)},
        {"BLOCK_VALUES", job->format->info.block_values},
        {"BLOCK_BYTES", job->format->info.block_bytes},
        {"BOOK_WORDS", cln_codebook_bytes(job->format->book) / CLN_WORD_BYTES},
        {"BOOK_STAGED", variant->stages_book},
        {"W_ALIGN", variant->w_align},
        {"W_STRIDE", variant->w_stride},
        {"W_TIGHT", variant->w_tight},
        {"W_RAGGED", variant->w_ragged},
        {"W_TRANSPOSED", job->w_transposed},
        {"X_TYPE", variant->x_type},
        {"X_ALIGNED", variant->x_aligned},
        {"X_TRANSPOSED", job->x_transposed},
        {"Y_TYPE", variant->y_type},
        {"IN_ORDER", job->numerics->in_order},
        {"F64_SUMS", job->numerics->f64_sums},
        {"EPILOGUE", variant->epilogue},
        {"GATED", variant->gated},
        {"PICKS_ROWS", variant->picks_rows},
        {"CONTROLLED", variant->controlled},
        {"RARE_BUFFERS", takes_rare_buffers(variant)},
        {"ACTIVATION", variant->activation},
    };
    cln_text_define_parameters(text, &kernel->is);
    for (size_t i = 0; i < CLN_COUNT(constants); i++)
        cln_text_define(text, constants[i].name, constants[i].value);
    if (cln_rounds(kernel))
        cln_text_define_branches(text, &job->branches);
}

void cln_write_product(const cln_variant *variant, cln_text *text)
{
    const cln_strategy *strategy = variant->kernel.strategy;
    const char *type = variant->job.format->info.name;
    char kernel[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(&variant->kernel, kernel);
    cln_text_begin(text, "product", cln_lanes(&variant->kernel), "%s %s", type, kernel);
    text->source.buffer_count = buffer_count(variant);
    text->source.values_size = sizeof(cln_launch);

    /* The caller's expression comes before all our names, so that it can neither see nor meet them.
     */
    cln_text_quote(text, "float caller_expression(float value, uint row, uint column) { return (\n"
                         "#line 1 \"expression\"\n");
    cln_text_quote(text, variant->expression ? variant->expression : "value");
    cln_text_quote(text, "\n); }\n");
    define_variant(text, variant);

    bool quantized = cln_is_quantized(variant->job.format), rounds = cln_rounds(&variant->kernel);
    bool staged = cln_stages_weights(&variant->kernel, &variant->job);
    const struct {
        const char *folder, *name;
        bool is_wanted;
    } files[] = {
        {"primitive", "halves", true},
        {"primitive", "lookup", true},
        {"primitive", clinear_primitive_at(strategy->primitive), rounds},
        {"decode", "words", true},
        {"decode", "quants", quantized},
        {"decode", "codebooks", quantized},
        {"format", type, true},
        {"decode", "slices", true},
        {"product", "launch", true},
        {"product", "operands", true},
        {"product", "output", true},
        {"product", "partials", true},
        {"product", staged ? "stage" : "rows", true},
        {"product", "feed", strategy->packs},
        {"product", "rounding", rounds},
        {"product", "pairs", strategy->primitive == CLN_TILES},
        {"strategy", strategy->name, true},
        {"product", "entry", true},
    };
    for (size_t i = 0; i < CLN_COUNT(files); i++)
        if (files[i].is_wanted)
            cln_text_include(text, files[i].folder, files[i].name);
}

/* ---- Probes ---------------------------------------------------------------------------------- */

void cln_write_probe(const cln_branch *branch, bool bfloats, cln_text *text)
{
    const char *primitive = clinear_primitive_at(branch->primitive);
    cln_text_begin(text, "probe", branch->primitive == CLN_TILES ? CLN_PROBE_LANES : 1,
                   "probe of %s's %s", branch->name, primitive);
    text->source.buffer_count = 1;
    text->source.values_size = sizeof(cl_uint);
    text->source.may_fail = true;
    cln_text_print(text, "#define probes_%s 1\n", primitive);
    cln_text_define(text, "WORDS", 8);
    cln_text_define(text, "BFLOAT_PAIRS", bfloats);
    cln_branches alone = {{NULL}};
    alone.of[branch->primitive] = branch;
    cln_text_define_branches(text, &alone);
    for (size_t i = 0; i < CLN_PRIMITIVES; i++)
        cln_text_include(text, "primitive", clinear_primitive_at(i));
    cln_text_include(text, "probe", "primitive");
}
