#include "op/source.h"

#include "../cl/base/facts.h"
#include "../cl/product/launch.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *folder, *name, *text;
} files[] = {
#include "src/op/sources.inc"
};

/* Every plan looks some twenty up, so the first letter, in lower case, rules most files out. */
static const char *text_of(const char *folder, const char *name)
{
    for (size_t i = 0; i < CLN_COUNT(files); i++)
        if (*files[i].name == (*name | ' ') && cln_same_name(files[i].name, name) &&
            strcmp(files[i].folder, folder) == 0)
            return files[i].text;
    return "#error a file is missing from kernel_sources\n";
}

static const char *text_if(bool wanted, const char *folder, const char *name)
{
    return wanted ? text_of(folder, name) : "\n";
}

typedef struct {
    const char *name;
    unsigned value;
} constant;

/* Nearly all are one digit, and every plan prints them, so fprintf is avoided. */
static void print_constants(FILE *out, const constant *constants, size_t count)
{
    for (const constant *each = constants; each < constants + count; each++) {
        char line[64], *end = stpcpy(stpcpy(line, "#define "), each->name);
        if (each->value < 10)
            end = stpcpy(end, (char[]){' ', (char)('0' + each->value), '\n', '\0'});
        else
            end += sprintf(end, " %u\n", each->value);
        fwrite(line, 1, (size_t)(end - line), out);
    }
}

/* `out` has written the title, its NUL and the program's opening. `files_after` follow those that
 * every program has. */
static clinear_status finish(FILE *out, char *const *text, const char *const *files_after,
                             size_t count, cln_source *source, clinear_error *error)
{
    bool failed = ferror(out);
    failed |= fclose(out) != 0 || !*text;
    const char *opening[] = {
        failed ? NULL : *text + strlen(*text) + 1,
        text_of("cl/base", "facts"),
        text_of("cl/base", "prelude"),
        text_of("cl/base", "vectors"),
        text_of("cl/base", "f16"),
        text_of("cl/primitive", "halves"),
        text_of("cl/primitive", "lookup"),
    };
    const char **parts = failed ? NULL : calloc(CLN_COUNT(opening) + count, sizeof *parts);
    if (!parts) {
        free(*text);
        return CLN_NO_MEMORY(error);
    }
    memcpy((void *)parts, (void *)opening, sizeof opening);
    memcpy((void *)(parts + CLN_COUNT(opening)), (const void *)files_after, count * sizeof *parts);
    source->title = *text;
    source->parts = parts;
    source->part_count = (cl_uint)(CLN_COUNT(opening) + count);
    source->telling_parts = 1;
    return CLINEAR_OK;
}

void cln_source_free(cln_source *source)
{
    free((void *)source->title);
    free((void *)source->parts);
}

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

static void print_variant(FILE *out, const cln_variant *variant)
{
    const cln_kernel *kernel = &variant->kernel;
    const cln_job *job = &variant->job;
    uint32_t slice = cln_slice(kernel, job->format);
    const constant constants[] = {
        {"LANES", cln_lanes(kernel)},
        {"M_LANES", kernel->is.m_lanes},
        {"N_LANES", kernel->is.n_lanes},
        {"K_LANES", kernel->is.k_lanes},
        {"M_EACH", kernel->is.m_each},
        {"N_EACH", kernel->is.n_each},
        {"DEPTH", kernel->is.depth},
        {"ADJACENT", kernel->is.adjacent},
        {"UNROLL", kernel->is.unroll},
        {"BUFFERS", kernel->is.buffers},
        {"BYTES", kernel->is.bytes},
        {"LOCAL_BYTES", (unsigned)kernel->strategy->needs(kernel, job).local_bytes},
        {"SIMD", kernel->strategy->simd},
        {"STAGED", cln_stages_weights(kernel, job)},
        {"ROUNDS", cln_rounds(kernel)},
        {"BFLOAT_PAIRS", job->format->passes_f16},
        {"SLICE", slice},
        {"WORDS", slice / cln_values_per_word(job->format)},
        {"BLOCK_VALUES", job->format->info.block_values},
        {"BLOCK_BYTES", job->format->info.block_bytes},
        {"BOOK_WORDS", (unsigned)cln_codebook_bytes(job->format->book) / CLN_WORD_BYTES},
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
    print_constants(out, constants, CLN_COUNT(constants));
    if (cln_rounds(kernel))
        cln_print_branches(out, &job->branches);
}

clinear_status cln_source_write(const cln_variant *variant, cln_source *source,
                                clinear_error *error)
{
    const cln_strategy *strategy = variant->kernel.strategy;
    const char *type = variant->job.format->info.name;
    char kernel[CLN_KERNEL_NAME_SIZE], *text = NULL;
    cln_kernel_name(&variant->kernel, kernel);
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return CLN_NO_MEMORY(error);

    /* The caller's expression comes before all our names, so that it can neither see nor meet them.
     */
    fprintf(out, "%s %s%c/* %s %s */\n", type, kernel, '\0', type, kernel);
    fprintf(out,
            "float caller_expression(float value, uint row, uint column) { return (\n#line 1 "
            "\"expression\"\n%s\n); }\n",
            variant->expression ? variant->expression : "value");
    print_variant(out, variant);

    bool quantized = cln_is_quantized(variant->job.format), rounds = cln_rounds(&variant->kernel);
    bool staged = cln_stages_weights(&variant->kernel, &variant->job);
    const char *parts[] = {
        text_if(rounds, "cl/primitive", clinear_primitive_at(strategy->primitive)),
        text_of("cl/base", "activations"),
        text_of("cl/decode", "words"),
        text_if(quantized, "cl/decode", "quants"),
        text_if(quantized, "cl/decode", "codebooks"),
        text_of("cl/format", type),
        text_of("cl/decode", "slices"),
        text_of("cl/product", "launch"),
        text_of("cl/product", "operands"),
        text_of("cl/product", "output"),
        text_of("cl/product", "partials"),
        text_if(staged, "cl/product", "stage"),
        text_if(!staged, "cl/product", "rows"),
        text_if(strategy->packs, "cl/product", "feed"),
        text_if(rounds, "cl/product", "rounding"),
        text_if(strategy->primitive == CLN_TILES, "cl/product", "pairs"),
        text_of("cl/strategy", strategy->name),
        text_of("cl/product", "entry"),
    };
    *source = (cln_source){.entry = "product",
                           .group_size = cln_lanes(&variant->kernel),
                           .buffer_count = buffer_count(variant),
                           .values_size = sizeof(cln_launch)};
    return finish(out, &text, parts, CLN_COUNT(parts), source, error);
}

/* ---- Probes ---------------------------------------------------------------------------------- */

clinear_status cln_source_write_probe(const cln_branch *branch, bool bfloats, cln_source *source,
                                      clinear_error *error)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return CLN_NO_MEMORY(error);
    const char *primitive = clinear_primitive_at(branch->primitive);
    fprintf(out, "probe of %s's %s%c#define probes_%s 1\n", branch->name, primitive, '\0',
            primitive);
    unsigned lanes = branch->primitive == CLN_TILES ? CLN_PROBE_LANES : 1;
    const constant constants[] = {{"LANES", lanes}, {"WORDS", 8}, {"BFLOAT_PAIRS", bfloats}};
    print_constants(out, constants, CLN_COUNT(constants));
    cln_branches alone = {{NULL}};
    alone.of[branch->primitive] = branch;
    cln_print_branches(out, &alone);

    const char *parts[] = {text_of("cl/primitive", "dot"), text_of("cl/primitive", "tiles"),
                           text_of("cl/probe", "primitive")};
    *source = (cln_source){.entry = "probe",
                           .group_size = lanes,
                           .buffer_count = 1,
                           .values_size = sizeof(cl_uint),
                           .may_fail = true};
    return finish(out, &text, parts, CLN_COUNT(parts), source, error);
}
