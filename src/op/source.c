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

static const char *text_of(const char *folder, const char *name)
{
    for (size_t i = 0; i < CLN_COUNT(files); i++)
        if (strcmp(files[i].folder, folder) == 0 && cln_same_name(files[i].name, name))
            return files[i].text;
    return "#error a file is missing from kernel_sources\n";
}

static bool list_parts(cln_source *source, const cln_variant *variant, const char *opening)
{
    bool quantized = cln_is_quantized(variant->job.format);
    const char *parts[] = {
        opening,
        text_of("cl/base", "facts"),
        text_of("cl/base", "prelude"),
        text_of("cl/base", "vectors"),
        text_of("cl/base", "f16"),
        text_of("cl/base", "activations"),
        text_of("cl/decode", "words"),
        quantized ? text_of("cl/decode", "quants") : "\n",
        quantized ? text_of("cl/decode", "codebooks") : "\n",
        text_of("cl/format", variant->job.format->info.name),
        text_of("cl/decode", "slices"),
        text_of("cl/product", "launch"),
        text_of("cl/product", "operands"),
        text_of("cl/product", "output"),
        text_of("cl/product", "partials"),
        text_of("cl/strategy", variant->kernel.strategy->name),
        text_of("cl/product", "entry"),
    };
    void *copy = malloc(sizeof parts);
    source->parts = copy ? memcpy(copy, parts, sizeof parts) : NULL;
    source->part_count = CLN_COUNT(parts);
    return copy != NULL;
}

static void print_constants(FILE *out, const cln_variant *variant)
{
    const cln_parameters *is = &variant->kernel.is;
    uint32_t slice = cln_slice(&variant->kernel, variant->job.format);
    const struct {
        const char *name;
        unsigned value;
    } constants[] = {
        {"M_LANES", is->m_lanes},
        {"N_LANES", is->n_lanes},
        {"K_LANES", is->k_lanes},
        {"M_EACH", is->m_each},
        {"N_EACH", is->n_each},
        {"DEPTH", is->depth},
        {"ADJACENT", is->adjacent},
        {"UNROLL", is->unroll},
        {"BUFFERS", is->buffers},
        {"LOCAL_BYTES",
         (unsigned)variant->kernel.strategy->needs(&variant->kernel, &variant->job).local_bytes},
        {"SIMD", variant->kernel.strategy->simd},
        {"SLICE", slice},
        {"WORDS", slice / cln_values_per_word(variant->job.format)},
        {"BLOCK_VALUES", variant->job.format->info.block_values},
        {"BLOCK_BYTES", variant->job.format->info.block_bytes},
        {"W_ALIGN", variant->w_align},
        {"W_STRIDE", variant->w_stride},
        {"W_RAGGED", variant->w_ragged},
        {"W_TRANSPOSED", variant->job.w_transposed},
        {"X_TYPE", variant->x_type},
        {"X_ALIGNED", variant->x_aligned},
        {"X_TRANSPOSED", variant->job.x_transposed},
        {"Y_TYPE", variant->y_type},
        {"IN_ORDER", variant->job.numerics->in_order},
        {"F64_SUMS", variant->job.numerics->f64_sums},
        {"EPILOGUE", variant->epilogue},
        {"GATED", variant->gated},
        {"PICKS_ROWS", variant->picks_rows},
        {"CONTROLLED", variant->controlled},
        {"ACTIVATION", variant->activation},
    };
    for (size_t i = 0; i < CLN_COUNT(constants); i++)
        fprintf(out, "#define %s %u\n", constants[i].name, constants[i].value);
}

clinear_status cln_source_write(const cln_variant *variant, cln_source *source,
                                clinear_error *error)
{
    char kernel[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(&variant->kernel, kernel);
    size_t size;
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return CLN_NO_MEMORY(error);

    /* The title is a string of its own, and then opens the program. The caller's expression comes
     * before all our names, so that it can neither see nor meet them. */
    int title_size = fprintf(out, "%s %s%c", variant->job.format->info.name, kernel, '\0');
    fprintf(out, "/* %s %s */\n", variant->job.format->info.name, kernel);
    fprintf(out,
            "float caller_expression(float value, uint row, uint column) { return (\n#line 1 "
            "\"expression\"\n%s\n); }\n",
            variant->expression ? variant->expression : "value");
    print_constants(out, variant);
    bool failed = ferror(out);
    failed |= fclose(out) != 0 || !text;
    *source = (cln_source){.title = text,
                           .telling_parts = 1,
                           .entry = "product",
                           .group_size = cln_lanes(&variant->kernel),
                           .buffer_count = CLN_PRODUCT_BUFFERS,
                           .values_size = sizeof(cln_launch)};
    if (!failed && list_parts(source, variant, text + title_size))
        return CLINEAR_OK;
    free(text);
    return CLN_NO_MEMORY(error);
}

void cln_source_free(cln_source *source)
{
    free((void *)source->title);
    free((void *)source->parts);
}
