#include "kernels/text.h"

#include "base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *folder, *name, *text;
} files[] = {
#include "src/kernels/sources.inc"
};

/* Every plan looks some twenty up, so the first letter, in lower case, rules most files out. */
static const char *text_of(const char *folder, const char *name)
{
    for (size_t i = 0; i < CLN_COUNT(files); i++)
        if (*files[i].name == (*name | ' ') && cln_same_name(files[i].name, name) &&
            strcmp(files[i].folder + strlen("cl/"), folder) == 0)
            return files[i].text;
    return "#error a file is missing from kernel_sources\n";
}

void cln_text_quote(cln_text *text, const char *quoted)
{
    assert(text->source.part_count < CLN_MOST_PARTS);
    text->parts[text->source.part_count++] = quoted;
    text->source.telling_parts += !text->has_files;
    text->printed_size += text->is_printing; /* past its NUL */
    text->is_printing = false;
}

/* What is printed in a row makes one part. */
static char *room_for(cln_text *text, size_t size)
{
    assert(text->printed_size + size < sizeof text->printed);
    char *at = text->printed + text->printed_size;
    if (!text->is_printing)
        cln_text_quote(text, at);
    text->is_printing = true;
    return at;
}

void cln_text_print(cln_text *text, const char *format, ...)
{
    enum { MOST_PRINTED = 512 };
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room_for(text, MOST_PRINTED), MOST_PRINTED, format, arguments);
    va_end(arguments);
    assert(length < MOST_PRINTED);
    text->printed_size += (size_t)length;
}

/* Nearly all are one digit, and every plan has dozens, so printf is avoided. */
void cln_text_define(cln_text *text, const char *name, uint64_t value)
{
    enum { LONGEST_LINE = 64 };
    char *end = stpcpy(stpcpy(room_for(text, LONGEST_LINE), "#define "), name);
    if (value < 10)
        end = stpcpy(end, (char[]){' ', (char)('0' + value), '\n', '\0'});
    else
        end += sprintf(end, " %" PRIu64 "\n", value);
    text->printed_size = (size_t)(end - text->printed);
}

void cln_text_begin(cln_text *text, const char *entry, uint32_t lanes, const char *title, ...)
{
    va_list arguments;
    va_start(arguments, title);
    vsnprintf(text->title, sizeof text->title, title, arguments);
    va_end(arguments);
    text->source = (cln_source){text->title, text->parts, .entry = entry, .group_size = lanes};
    text->printed_size = 0;
    text->is_printing = text->has_files = false;
    cln_text_print(text, "/* %s */\n", text->title);
}

void cln_text_define_parameters(cln_text *text, const cln_parameters *is)
{
    cln_text_define(text, "M_LANES", is->m_lanes);
    cln_text_define(text, "N_LANES", is->n_lanes);
    cln_text_define(text, "K_LANES", is->k_lanes);
    cln_text_define(text, "M_EACH", is->m_each);
    cln_text_define(text, "N_EACH", is->n_each);
    cln_text_define(text, "DEPTH", is->depth);
    cln_text_define(text, "ADJACENT", is->adjacent);
    cln_text_define(text, "UNROLL", is->unroll);
    cln_text_define(text, "BUFFERS", is->buffers);
    cln_text_define(text, "BYTES", is->bytes);
}

void cln_text_define_branches(cln_text *text, const cln_branches *chosen)
{
    for (cln_primitive primitive = 0; primitive < CLN_PRIMITIVES; primitive++)
        if (chosen->of[primitive])
            cln_text_print(text, "#define %s_by_%s 1\n", clinear_primitive_at(primitive),
                           chosen->of[primitive]->name);
}

void cln_text_include(cln_text *text, const char *folder, const char *name)
{
    static const char *const base[] = {"facts", "prelude",   "vectors",
                                       "f16",   "invariant", "activations"};
    if (!text->has_files) {
        cln_text_define(text, "LANES", text->source.group_size);
        text->has_files = true;
        for (size_t i = 0; i < CLN_COUNT(base); i++)
            cln_text_quote(text, text_of("base", base[i]));
    }
    cln_text_quote(text, text_of(folder, name));
}
