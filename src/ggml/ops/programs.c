#include "ggml/ops/programs.h"

#include <sys/param.h>

static const char *name_of(clinear_type type)
{
    return clinear_type_get(type)->name;
}

static bool is_quantized(clinear_type type)
{
    return clinear_type_get(type)->block_values > 1;
}

void plugin_write_map(plugin_source *source, const plugin_limits *limits, const char *expression)
{
    plugin_source_begin(source, "map", limits->lanes, "map %s", expression);
    plugin_source_print(source, "#define EXPRESSION %s\n", expression);
    plugin_source_end(source);
}

void plugin_write_norm(plugin_source *source, const plugin_limits *limits, uint32_t kind)
{
    static const char *const titles[] = {[CLN_RMS_NORM] = "rms",
                                         [CLN_GATED_NORM] = "gated",
                                         [CLN_CENTRED_NORM] = "centred",
                                         [CLN_L2_NORM] = "l2",
                                         [CLN_ROW_SUM] = "sum"};
    plugin_source_begin(source, "norm", limits->lanes, "norm %s", titles[kind]);
    plugin_source_define(source, "KIND", kind);
    plugin_source_end(source);
}

void plugin_write_plain(plugin_source *source, const plugin_limits *limits, const char *entry)
{
    plugin_source_begin(source, entry, limits->lanes, "%s", entry);
    plugin_source_end(source);
}

/* Plain types are arguments, so one program serves them all. */
uint32_t plugin_write_copy(plugin_source *source, const plugin_limits *limits, clinear_type from,
                           clinear_type to)
{
    uint32_t unit = is_quantized(from) ? 8 : clinear_type_get(to)->block_values;
    plugin_source_begin(source, "copy", limits->lanes, "copy %s to %s",
                        is_quantized(from) ? name_of(from) : "plain",
                        is_quantized(to) ? name_of(to) : "plain");
    plugin_source_define(source, "UNIT", unit);
    plugin_source_define(source, "DECODES", is_quantized(from));
    plugin_source_define(source, "ENCODED", is_quantized(to) ? to : CLINEAR_F32);
    if (unit > 1) {
        plugin_source_add_readers(source, is_quantized(from), (const char *[]){"source"}, &from);
        plugin_source_include(source, "cl/graph", "encode");
    }
    plugin_source_end(source);
    return unit;
}

/* ---- Heads ----------------------------------------------------------------------------------- */

enum { USUAL_HEAD_WIDTH = 128, MOST_STAGED_WIDTH = 512 };

uint32_t plugin_most_staged(const plugin_limits *limits)
{
    return (uint32_t)MIN((limits->local_bytes / sizeof(float) - limits->lanes) / 2,
                         MOST_STAGED_WIDTH);
}

void plugin_write_heads(plugin_source *source, const plugin_limits *limits,
                        const plugin_heads_kind *kind)
{
    uint32_t lanes = plugin_lanes_for(kind->staged_width ? USUAL_HEAD_WIDTH : USUAL_HEAD_WIDTH / 2,
                                      limits->lanes);
    plugin_source_begin(source, "heads", lanes, "heads%s%s", kind->norms ? ", normed" : "",
                        kind->staged_width ? ", staged" : "");
    plugin_source_define(source, "HAS_NORMS", kind->norms);
    plugin_source_define(source, "STAGED_WIDTH", kind->staged_width);
    for (size_t i = 0; i < CLN_CHAINS; i++)
        plugin_source_print(source, "#define ENCODED_%zu %u\n", i, kind->encoded[i]);
    if (kind->staged_width) {
        plugin_source_add_readers(source, 0, NULL, NULL);
        plugin_source_include(source, "cl/graph", "encode");
    }
    plugin_source_end(source);
}

/* ---- Attention ------------------------------------------------------------------------------- */

static void begin_attention(plugin_source *source, const char *entry, uint32_t lanes,
                            size_t local_bytes, const char *tiles,
                            const plugin_attention_kind *kind)
{
    plugin_source_begin(source, entry, lanes, "%s %s %u, %s %u", entry, name_of(kind->key_type),
                        kind->key_width, name_of(kind->value_type), kind->value_width);
    if (tiles) {
        plugin_source_print(source, "#define BFLOAT_PAIRS 0\n");
        plugin_source_add_primitive(source, "tiles", tiles);
    }
    plugin_source_define(source, "LOCAL_BYTES", (uint32_t)local_bytes);
    plugin_source_define(source, "KEY_WIDTH", kind->key_width);
    plugin_source_define(source, "VALUE_WIDTH", kind->value_width);
    plugin_source_define(source, "CAPPED", kind->capped);
    plugin_source_add_readers(source, 2, (const char *[]){"key", "value"},
                              (const clinear_type[]){kind->key_type, kind->value_type});
    plugin_source_include(source, "cl/graph", "attention");
}

typedef struct {
    uint32_t lanes, columns, rows, each;
} split_shape;

/* A lane keeps eight values of a query and eight sums for each row and turn. */
static split_shape split_shape_of(uint32_t lanes, bool roomy, const plugin_attention_kind *kind)
{
    size_t eights = (size_t)MAX(kind->key_width, kind->value_width) / 8;
    uint32_t columns = plugin_lanes_for(eights, (uint32_t)MIN(lanes, 64));
    size_t turns = plugin_div_up(eights, columns), most_rows = plugin_div_up(roomy ? 4 : 2, turns);
    size_t each = roomy ? 4 : is_quantized(kind->key_type) ? 1 : 2;
    return (split_shape){
        lanes, columns, (uint32_t)plugin_div_up(kind->ratio, plugin_div_up(kind->ratio, most_rows)),
        (uint32_t)plugin_div_up(each, turns)};
}

static size_t split_local_bytes(split_shape is)
{
    size_t teams = is.lanes / is.columns, scores = teams * is.each * is.rows;
    size_t floats = (size_t)MAX(is.columns * (scores + 1) + scores,
                                (size_t)8 * is.lanes + (is.rows + 1) * teams);
    return plugin_div_up(floats, 8) * sizeof(cl_float8);
}

plugin_attention_tile plugin_write_attend_split(plugin_source *source, const plugin_limits *limits,
                                                const plugin_attention_kind *kind)
{
    split_shape is = split_shape_of(limits->lanes, limits->roomy, kind);
    while (is.lanes > 1 && split_local_bytes(is) > limits->local_bytes)
        is = split_shape_of(is.lanes / 2, limits->roomy, kind);
    begin_attention(source, "attend_split", is.lanes, split_local_bytes(is), NULL, kind);
    plugin_source_define(source, "COLUMNS", is.columns);
    plugin_source_define(source, "ROWS", is.rows);
    plugin_source_define(source, "EACH", is.each);
    plugin_source_end(source);
    return (plugin_attention_tile){is.rows, is.lanes / is.columns * is.each};
}

static plugin_attention_tile end_bands(plugin_source *source, plugin_attention_tile tile)
{
    plugin_source_define(source, "BAND", tile.queries);
    plugin_source_define(source, "TILE", tile.cells);
    plugin_source_include(source, "cl/graph", "bands");
    plugin_source_end(source);
    return tile;
}

static size_t tiled_local_bytes(size_t side)
{
    size_t staged = 2 * (2 * side * side + side / 2), weights = 4 * side * side;
    return (staged + weights + side * side + 1) * sizeof(cl_float4) + CLN_SEEN_BITS / 8;
}

/* A lane keeps four sums for each value of a row that falls to it. */
plugin_attention_tile plugin_write_attend_tiled(plugin_source *source, const plugin_limits *limits,
                                                const plugin_attention_kind *kind)
{
    enum { LEAST_SIDE = 4, MOST_SIDE = 16, USUAL_SUMS = 64, ROOMY_SUMS = 128 };
    uint32_t side = MOST_SIDE;
    while (side >= LEAST_SIDE &&
           (side * side > limits->most_lanes || tiled_local_bytes(side) > limits->local_bytes))
        side /= 2;
    if (side < LEAST_SIDE ||
        4 * kind->value_width / side > (limits->roomy ? ROOMY_SUMS : USUAL_SUMS))
        return (plugin_attention_tile){0};
    begin_attention(source, "attend_tiled", side * side, tiled_local_bytes(side), NULL, kind);
    plugin_source_define(source, "SIDE", side);
    plugin_source_define(source, "UNROLL", limits->roomy ? 8 : 2);
    return end_bands(source, (plugin_attention_tile){4 * side, 4 * side});
}

static bool makes_pairs(clinear_type type)
{
    return type == CLINEAR_F16 || is_quantized(type);
}

plugin_attention_tile plugin_write_attend_crews(plugin_source *source, const plugin_limits *limits,
                                                const plugin_attention_kind *kind, bool few_queries)
{
    enum { CREW = 32, SIDE = 16, MOST_WIDTH = 256, CREW_BYTES = 4 * (8 * 70 + 6 * CREW) };
    uint32_t crews = few_queries ? 8 : 4, cell_crews = few_queries ? crews : 1;
    size_t local_bytes = (size_t)crews * CREW_BYTES + CLN_SEEN_BITS / 8 + sizeof(cl_uint);
    if (!limits->tiles || crews * CREW > limits->lanes || local_bytes > limits->local_bytes ||
        !makes_pairs(kind->key_type) || !makes_pairs(kind->value_type) ||
        MAX(kind->key_width, kind->value_width) > MOST_WIDTH)
        return (plugin_attention_tile){0};
    begin_attention(source, "attend_crews", crews * CREW, local_bytes, limits->tiles, kind);
    plugin_source_define(source, "CELL_CREWS", cell_crews);
    plugin_source_define(source, "DECODES_KEYS", is_quantized(kind->key_type));
    return end_bands(source, (plugin_attention_tile){SIDE * crews / cell_crews, SIDE * cell_crews});
}

void plugin_write_attend_merge(plugin_source *source, const plugin_limits *limits)
{
    plugin_source_begin(source, "attend_merge",
                        plugin_lanes_for(USUAL_HEAD_WIDTH / 2, limits->lanes), "attend_merge");
    plugin_source_define(source, "CAPPED", false);
    plugin_source_include(source, "cl/graph", "attention");
    plugin_source_end(source);
}

/* ---- Recurrences ----------------------------------------------------------------------------- */

uint32_t plugin_write_recur(plugin_source *source, const plugin_limits *limits,
                            const plugin_recurrence_kind *kind)
{
    enum { LANE_BYTES = sizeof(float) * 2 * 5, ROOMY_EACH = 16, USUAL_EACH = 4 };
    uint32_t lanes = plugin_lanes_for(limits->lanes, limits->local_bytes / LANE_BYTES);
    uint32_t parts = plugin_lanes_for(
        plugin_div_up(kind->width, limits->roomy ? ROOMY_EACH : USUAL_EACH), lanes);
    plugin_source_begin(source, "recur", lanes, "%s %u%s%s", kind->corrects ? "delta net" : "scan",
                        kind->width, kind->raw ? ", raw" : "",
                        kind->wide_decay ? ", wide decay" : "");
    plugin_source_define(source, "WIDTH", kind->width);
    plugin_source_define(source, "PARTS", parts);
    plugin_source_define(source, "CORRECTS", kind->corrects);
    plugin_source_define(source, "RAW", kind->raw);
    plugin_source_define(source, "WIDE_DECAY", kind->wide_decay);
    plugin_source_end(source);
    return lanes / parts;
}
