/* The programs of a graph, each with the parameters that suit a device. Nothing here knows ggml, so
 * offline compilers get the same text. */
#ifndef PLUGIN_PROGRAMS_H
#define PLUGIN_PROGRAMS_H

#include "../cl/base/facts.h"
#include "../cl/graph/arguments.h"
#include "ggml/ops/limits.h"
#include "ggml/ops/source.h"

void plugin_write_map(plugin_source *source, const plugin_limits *limits, const char *expression);
void plugin_write_norm(plugin_source *source, const plugin_limits *limits, uint32_t kind);

/* Of the kernels that have no constants: softmax, argsort, routing, join, convolve and slide. */
void plugin_write_plain(plugin_source *source, const plugin_limits *limits, const char *entry);

/* At most one type is quantized. Returns the values that a lane moves. */
uint32_t plugin_write_copy(plugin_source *source, const plugin_limits *limits, clinear_type from,
                           clinear_type to);

typedef struct {
    bool norms;
    uint32_t staged_width;            /* 0 unless a head is mixed or encoded */
    clinear_type encoded[CLN_CHAINS]; /* F32 for a chain whose values are stored one by one */
} plugin_heads_kind;

void plugin_write_heads(plugin_source *source, const plugin_limits *limits,
                        const plugin_heads_kind *kind);

/* The widest head that can be staged. */
uint32_t plugin_most_staged(const plugin_limits *limits);

typedef struct {
    clinear_type key_type, value_type;
    uint32_t key_width, value_width;
    uint32_t ratio; /* of q's heads to k's */
    bool capped;
} plugin_attention_kind;

/* What a work-group takes at a time. */
typedef struct {
    uint32_t queries, cells;
} plugin_attention_tile;

plugin_attention_tile plugin_write_attend_split(plugin_source *source, const plugin_limits *limits,
                                                const plugin_attention_kind *kind);

/* These two give a tile of no queries if they do not suit the device or the kind. */
plugin_attention_tile plugin_write_attend_crews(plugin_source *source, const plugin_limits *limits,
                                                const plugin_attention_kind *kind,
                                                bool few_queries);
plugin_attention_tile plugin_write_attend_tiled(plugin_source *source, const plugin_limits *limits,
                                                const plugin_attention_kind *kind);
void plugin_write_attend_merge(plugin_source *source, const plugin_limits *limits);

typedef struct {
    uint32_t width;
    bool corrects, raw, wide_decay;
} plugin_recurrence_kind;

/* Returns the rows of states that a work-group takes. */
uint32_t plugin_write_recur(plugin_source *source, const plugin_limits *limits,
                            const plugin_recurrence_kind *kind);

#endif
