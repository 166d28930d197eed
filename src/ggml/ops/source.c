#include "ggml/ops/source.h"

#include "base/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *folder, *name, *text;
} files[] = {
#include "src/ggml/sources.inc"
};

static void add_part(plugin_source *source, const char *part)
{
    assert(source->part_count < PLUGIN_MOST_PARTS);
    source->parts[source->part_count++] = part;
}

/* What is printed in a row makes one part. */
void plugin_source_print(plugin_source *source, const char *format, ...)
{
    if (source->text_size == 0 || source->text[source->text_size - 1] == '\0')
        add_part(source, source->text + source->text_size);
    va_list arguments;
    va_start(arguments, format);
    source->text_size +=
        (size_t)vsnprintf(source->text + source->text_size, sizeof source->text - source->text_size,
                          format, arguments);
    va_end(arguments);
    assert(source->text_size + 1 < sizeof source->text);
}

void plugin_source_define(plugin_source *source, const char *name, uint32_t value)
{
    plugin_source_print(source, "#define %s %u\n", name, value);
}

void plugin_source_include(plugin_source *source, const char *folder, const char *name)
{
    const char *text = "#error a file is missing from graph_sources\n";
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (strcmp(files[i].folder, folder) == 0 && cln_same_name(files[i].name, name))
            text = files[i].text;
    source->text[source->text_size++] = '\0';
    add_part(source, text);
}

void plugin_source_begin(plugin_source *source, const char *entry, uint32_t lanes,
                         const char *title, ...)
{
    source->entry = entry;
    source->lanes = lanes;
    source->part_count = source->text_size = 0;
    va_list arguments;
    va_start(arguments, title);
    vsnprintf(source->title, sizeof source->title, title, arguments);
    va_end(arguments);

    /* A decoder gives slices of eight. */
    plugin_source_print(source,
                        "/* %s */\n#define LANES %u\n#define SLICE 8\n#define WORDS 2\n#define "
                        "SIMD 0\n#define IN_ORDER 0\n",
                        source->title, lanes);
    static const char *const base[] = {"facts", "prelude",     "vectors",
                                       "f16",   "activations", "reduce"};
    for (size_t i = 0; i < sizeof base / sizeof *base; i++)
        plugin_source_include(source, "cl/base", base[i]);
    plugin_source_include(source, "cl/graph", "arguments");
    plugin_source_include(source, "cl/graph", "tensors");
}

void plugin_source_end(plugin_source *source)
{
    plugin_source_include(source, "cl/graph", source->entry);
}

void plugin_source_add_primitive(plugin_source *source, const char *name, const char *branch)
{
    plugin_source_print(source, "#define %s_by_%s 1\n", name, branch);
    plugin_source_include(source, "cl/primitive", name);
}

/* Readers share these, so they get a block that promises no more than the worst aligned. */
static void add_decoding(plugin_source *source, size_t count, const clinear_type *types)
{
    uint32_t alignment = 2;
    for (size_t i = 0; i < count; i++)
        if (clinear_type_get(types[i])->block_bytes % 2)
            alignment = 1;
    plugin_source_print(source,
                        "#define BLOCK_VALUES 32\n#define BLOCK_BYTES W_ALIGN\n#define W_ALIGN "
                        "%u\n#define W_RAGGED 0\n",
                        alignment);
    plugin_source_include(source, "cl/primitive", "halves");
    plugin_source_include(source, "cl/primitive", "lookup");
    plugin_source_include(source, "cl/decode", "words");
    plugin_source_include(source, "cl/decode", "quants");
    plugin_source_include(source, "cl/decode", "codebooks");
}

void plugin_source_add_readers(plugin_source *source, size_t count, const char *const *names,
                               const clinear_type *types)
{
    add_decoding(source, count, types);
    plugin_source_print(source, "#define Packed READER(Packed)\n#define fetch "
                                "READER(fetch)\n#define decode READER(decode)\n");
    for (size_t i = 0; i < count; i++) {
        const clinear_type_info *type = clinear_type_get(types[i]);
        plugin_source_print(source, "#define READER(name) %s_##name\n", names[i]);
        plugin_source_define(source, "READER_TYPE", type->type);
        plugin_source_define(source, "READER_VALUES", type->block_values);
        plugin_source_define(source, "READER_BYTES", type->block_bytes);
        if (type->block_values > 1)
            plugin_source_include(source, "cl/format", type->name);
        plugin_source_include(source, "cl/graph", "reader");
    }
}
