#include "op/source.h"

#include "../cl/product/launch.h"
#include "kernels/rounding.h"

/* ---- Products -------------------------------------------------------------------------------- */

void cln_generalize(cln_variant *variant)
{
    const cln_strategy *strategy = variant->kernel.strategy;
    if (!strategy->packer || !strategy->norms || variant->job.x_transposed ||
        variant->job.window_sides)
        return;
    variant->job.normed = variant->may_lack_norm = true;
    if (!variant->epilogue)
        variant->ending = &cln_one_addition, variant->sides[0] = CLN_LIKE_Y;
    variant->epilogue = true;
}

/* Each buffer costs the host time at every launch, even if it is NULL. Helpers use the scratch. */
static bool takes_rare_buffers(const cln_variant *variant)
{
    return variant->picks_rows || *variant->kernel.strategy->helpers || variant->w_ragged ||
           variant->job.format->book;
}

static cl_uint buffer_count(const cln_variant *variant)
{
    return takes_rare_buffers(variant) ? CLN_PRODUCT_BUFFERS
           : variant->controlled       ? CLN_ROWS
                                       : CLN_CONDITION;
}

static bool reads_an_image(const cln_variant *variant)
{
    return variant->job.branches.of[CLN_IMAGES] && variant->kernel.strategy->packer == &cln_level;
}

/* A bit for each side that has a row for each expert. */
static unsigned sides_by_expert(const cln_variant *variant)
{
    return (variant->sides[0] == CLN_ROW_FOR_EACH_EXPERT ? 1U : 0U) |
           (variant->sides[1] == CLN_ROW_FOR_EACH_EXPERT ? 2U : 0U);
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
        {"WHOLE_SLICES", variant->whole_slices},
        {"W_ALIGN", variant->w_align},
        {"W_STRIDE", variant->w_stride},
        {"W_TIGHT", variant->w_tight},
        {"W_RAGGED", variant->w_ragged},
        {"W_TRANSPOSED", job->w_transposed},
        {"X_TYPE", variant->x_type},
        {"X_ALIGNED", variant->x_aligned},
        {"X_TRANSPOSED", job->x_transposed},
        {"WINDOW_SIDES", job->window_sides},
        {"Y_TYPE", variant->y_type},
        {"IN_ORDER", job->numerics->in_order},
        {"INVARIANT", job->numerics->is_invariant},
        {"F64_SUMS", job->numerics->f64_sums},
        {"EPILOGUE", variant->epilogue},
        {"SIDES",
         variant->ending ? (uint64_t)variant->ending->input_count - CLN_FIRST_SIDE : CLN_SIDES},
        {"NARROW_SIDES", variant->narrow_sides},
        {"SIDES_BY_EXPERT", sides_by_expert(variant)},
        {"NORMED", job->normed},
        {"MAY_LACK_NORM", variant->may_lack_norm},
        {"LAYERS", cln_layers(job)},
        {"GATED", variant->gated},
        {"PICKS_ROWS", variant->picks_rows},
        {"CONTROLLED", variant->controlled},
        {"RARE_BUFFERS", takes_rare_buffers(variant)},
        {"ACTIVATION", variant->activation},
    };
    cln_text_define_parameters(text, &kernel->is);
    for (size_t i = 0; i < CLN_COUNT(constants); i++)
        cln_text_define(text, constants[i].name, constants[i].value);
    if (variant->ending)
        cln_write_ending(variant->ending, text);
    /* Widening is exact, and on a GPU always pays. */
    const cln_branches exact = {.of[CLN_WIDENING] =
                                    kernel->strategy->simd ? NULL : job->branches.of[CLN_WIDENING]};
    cln_branches rounding = job->branches;
    if (!reads_an_image(variant))
        rounding.of[CLN_IMAGES] = NULL;
    cln_text_define_branches(text, cln_rounds(kernel) ? &rounding : &exact);
}

void cln_write_product(const cln_variant *variant, cln_text *text)
{
    const cln_strategy *strategy = variant->kernel.strategy;
    const char *type = variant->job.format->info.name;
    bool unfolds = variant->job.window_sides;
    cln_text_begin(text, "product", cln_lanes(&variant->kernel), "%s",
                   cln_title_of(&variant->kernel, &variant->job).text);
    text->source.layers = (size_t)cln_layers(&variant->job);
    text->source.buffer_count = buffer_count(variant);
    text->source.values_size = unfolds ? sizeof(cln_launch) : offsetof(cln_launch, window);
    text->source.image_at = reads_an_image(variant) ? CLN_SCRATCH : 0;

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
        {"primitive", "images", true},
        {"primitive", "lookup", true},
        {"primitive", "sums", variant->job.normed && rounds},
        {"primitive", clinear_primitive_at(cln_primitive_of(&variant->kernel)), rounds},
        {"decode", "words", true},
        {"decode", "quants", quantized},
        {"decode", "codebooks", quantized},
        {"format", type, true},
        {"decode", "slices", true},
        {"product", "launch", true},
        {"product", "operands", true},
        {"base", "window", unfolds},
        {"product", unfolds ? "unfolded" : "matrix", true},
        {"product", "output", true},
        {"product", "partials", true},
        {"product", staged ? "stage" : "rows", true},
        {"product", "rounding", rounds},
        {"product", strategy->helpers[0], strategy->helpers[0]},
        {"product", strategy->helpers[1], strategy->helpers[1]},
        {"strategy", strategy->name, true},
        {"product", "entry", true},
    };
    for (size_t i = 0; i < CLN_COUNT(files); i++)
        if (files[i].is_wanted)
            cln_text_include(text, files[i].folder, files[i].name);
}

/* ---- Probes ---------------------------------------------------------------------------------- */

void cln_write_probe(const cln_branches *probed, bool bfloats, cln_text *text)
{
    const cln_branch *last = NULL;
    size_t count = 0;
    bool is_collective = false;
    for (cln_primitive i = 0; i < CLN_PRIMITIVES; i++)
        if (probed->of[i])
            last = probed->of[i], count++, is_collective |= cln_is_collective(i);
    uint32_t lanes = is_collective ? CLN_PROBE_LANES : 1;
    if (count == 1)
        cln_text_begin(text, "probe", lanes, "probe of %s's %s", last->name,
                       clinear_primitive_at(last->primitive));
    else
        cln_text_begin(text, "probe", lanes, "probe of %zu primitives", count);
    text->source.image_at = probed->of[CLN_IMAGES] != NULL;
    text->source.buffer_count = text->source.image_at ? 3 : 1;
    text->source.values_size = sizeof(cl_uint);
    text->source.may_fail = true;
    for (cln_primitive i = 0; i < CLN_PRIMITIVES; i++)
        if (probed->of[i])
            cln_text_print(text, "#define probes_%s 1\n", clinear_primitive_at(i));
    cln_text_define(text, "WORDS", 8);
    cln_text_define(text, "BFLOAT_PAIRS", bfloats);
    cln_text_define_branches(text, probed);
    for (size_t i = 0; i < CLN_PRIMITIVES; i++)
        cln_text_include(text, "primitive", clinear_primitive_at(i));
    cln_text_include(text, "probe", "primitive");
}

void cln_write_rounding_probe(cln_text *text)
{
    cln_text_begin(text, "probe", 1, "probe of rounding");
    text->source.buffer_count = 1;
    text->source.values_size = sizeof(cl_uint);
    cln_text_define(text, "WORDS", 1);
    cln_text_define(text, "INVARIANT", true);
    cln_text_include(text, "probe", "rounding");
}

void cln_write_pace(const cln_branch *branch, uint32_t lanes, cln_text *text)
{
    const char *primitive = branch ? clinear_primitive_at(branch->primitive) : "f32";
    cln_text_begin(text, "pace", lanes, "pace of %s", primitive);
    text->source.buffer_count = 1;
    text->source.values_size = sizeof(cl_uint2);
    text->source.may_fail = true;
    cln_text_print(text, "#define times_%s 1\n", primitive);
    cln_text_define(text, "WORDS", 1);
    cln_text_define(text, "CHAINS", CLN_PACE_CHAINS);
    cln_text_define(text, "UNROLL", CLN_PACE_STEPS / CLN_PACE_CHAINS);
    if (branch) {
        const cln_branches alone = cln_branch_alone(branch);
        cln_text_define_branches(text, &alone);
        cln_text_include(text, "primitive", primitive);
    }
    cln_text_include(text, "probe", "pace");
}
