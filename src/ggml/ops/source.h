/* The text of a program: constants and the embedded files, in order. */
#ifndef PLUGIN_SOURCE_H
#define PLUGIN_SOURCE_H

#include <clinear.h>

#include <stdbool.h>

enum { PLUGIN_MOST_PARTS = 40 };

/* It points into itself, and so cannot be copied. */
typedef struct {
    const char *entry;
    uint32_t lanes;
    char title[96];
    const char *parts[PLUGIN_MOST_PARTS];
    size_t part_count;
    char text[2048];
    size_t text_size;
} plugin_source;

/* Opens with what every program has. The kernel `entry` is in the file of that name. */
__attribute__((format(printf, 4, 5))) void plugin_source_begin(plugin_source *source,
                                                               const char *entry, uint32_t lanes,
                                                               const char *title, ...);
void plugin_source_end(plugin_source *source);

__attribute__((format(printf, 2, 3))) void plugin_source_print(plugin_source *source,
                                                               const char *format, ...);
void plugin_source_define(plugin_source *source, const char *name, uint32_t value);
void plugin_source_include(plugin_source *source, const char *folder, const char *name);

/* `branch` is as clinear_context_primitive names it. */
void plugin_source_add_primitive(plugin_source *source, const char *name, const char *branch);

/* Defines NAME_fetch_eight and the rest of reader.cl for each name, and its type. */
void plugin_source_add_readers(plugin_source *source, size_t count, const char *const *names,
                               const clinear_type *types);

#endif
