#include "op/source.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *folder, *name, *text;
} files[] = {
#include "src/op/sources.inc"
};

static void add_file(cln_source *source, const char *folder, const char *name)
{
    for (size_t i = 0; i < CLN_COUNT(files); i++)
        if (strcmp(files[i].folder, folder) == 0 && cln_same_name(files[i].name, name))
            source->parts[source->part_count++] = files[i].text;
}

static void add_files(cln_source *source, const cln_variant *variant)
{
    add_file(source, "cl", "launch");
    add_file(source, "cl", "prelude");
    add_file(source, "cl", "words");
    if (cln_is_quantized(variant->format))
        add_file(source, "cl", "quants");
    add_file(source, "cl/format", variant->format->info.name);
    add_file(source, "cl", "slice");
    add_file(source, "cl", "product");
    add_file(source, "cl", "output");
    add_file(source, "cl", "reduce");
    add_file(source, "cl/kernel", variant->kernel.strategy->name);
    add_file(source, "cl", "main");
}

static void print_constants(FILE *out, const cln_variant *variant)
{
    const cln_parameters *is = &variant->kernel.is;
    uint32_t slice = cln_slice(&variant->kernel, variant->format);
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
        {"SIMD", variant->kernel.strategy->simd},
        {"SLICE", slice},
        {"WORDS", slice / cln_values_per_word(variant->format)},
        {"BLOCK_VALUES", variant->format->info.block_values},
        {"BLOCK_BYTES", variant->format->info.block_bytes},
        {"W_ALIGN", variant->w_align},
        {"W_STEP", variant->w_step},
        {"W_RAGGED", variant->w_ragged},
        {"W_TRANSPOSED", variant->w_transposed},
        {"X_TYPE", variant->x_type},
        {"X_ALIGNED", variant->x_aligned},
        {"X_TRANSPOSED", variant->x_transposed},
        {"Y_TYPE", variant->y_type},
        {"EXACT", variant->numerics == CLINEAR_EXACT},
        {"F64_SUMS", variant->numerics == CLINEAR_F64_SUMS},
        {"EPILOGUE", variant->epilogue},
        {"CONTROLLED", variant->controlled},
        {"ACTIVATION", variant->activation},
    };
    for (size_t i = 0; i < CLN_COUNT(constants); i++)
        fprintf(out, "#define %s %u\n", constants[i].name, constants[i].value);
}

clinear_status cln_source_write(const cln_variant *variant, cln_source *source, char **text,
                                clinear_error *error)
{
    char kernel[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(&variant->kernel, kernel);
    size_t size;
    *text = NULL;
    FILE *out = open_memstream(text, &size);
    if (!out)
        return CLN_NO_MEMORY(error);

    /* The title is a string of its own, and then opens the program. The caller's expression comes
     * before all our names, so that it can neither see nor meet them. */
    int title_size = fprintf(out, "%s %s%c", variant->format->info.name, kernel, '\0');
    fprintf(out, "/* %s %s */\n", variant->format->info.name, kernel);
    fprintf(out,
            "float caller_expression(float value, uint row, uint column) { return (\n#line 1 "
            "\"expression\"\n%s\n); }\n",
            variant->expression ? variant->expression : "value");
    print_constants(out, variant);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed || !*text) {
        free(*text);
        return CLN_NO_MEMORY(error);
    }

    *source = (cln_source){.title = *text,
                           .parts = {*text + title_size},
                           .part_count = 1,
                           .entry = "product",
                           .group_size = cln_lanes(&variant->kernel)};
    add_files(source, variant);
    return CLINEAR_OK;
}
