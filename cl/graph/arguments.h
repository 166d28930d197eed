/* What the plug-in tells each kernel of a graph. Both sides compile this file, after base/facts.h.
 *
 * Shapes are arguments, so that no program is built for one. Each struct opens with the index of
 * the launch's first work-group, and means no work when it is all zeros. */
#ifndef CLN_ARGUMENTS_H
#define CLN_ARGUMENTS_H

/* Four sides, the contiguous one first, as in ggml. A tensor that is absent has a size of 0. */
typedef struct {
    cln_wide offset;
    unsigned int type;
    unsigned int size[4];
    unsigned int stride[4]; /* in bytes; the first is a block's */
} cln_tensor;

/* Indices that stand in for a tensor's second coordinate. One that is past `limit` is skipped. */
typedef struct {
    cln_tensor indices;
    unsigned int limit;
} cln_picks;

enum { CLN_MOST_OUTPUTS = 2, CLN_MOST_PORTS = CLN_MOST_INPUTS + CLN_MOST_OUTPUTS };

/* A port has a stride of 0 along a side of 1. */
typedef struct {
    unsigned int first_group, size[4];
    unsigned int log2_row_lanes, stretches; /* how rows without sums are shared out */
    float parameters[2 * CLN_MOST_TERMS];
    cln_tensor ports[CLN_MOST_PORTS];
} cln_formula_arguments;

typedef struct {
    unsigned int first_group, count; /* of units */
    cln_tensor from, to;
    cln_picks rows;
    unsigned int scatters; /* the rows are those of `to`, not of `from` */
} cln_copy;

/* What lies past the edges of `a`; and which values of each matrix become zeros. */
enum { CLN_ZEROS, CLN_WRAPS, CLN_MIRRORS };
enum { CLN_BELOW = 1 << 0, CLN_DIAGONAL = 1 << 1, CLN_ABOVE = 1 << 2 };

/* The tensors have one type, of any kind, and their sizes count its blocks. */
typedef struct {
    unsigned int first_group, count;
    cln_tensor a, b, out;
    unsigned int a_corner[4], b_corner[4]; /* rusticl gets the size of a nested array wrong */
    unsigned int block_bytes, edge, drops;
} cln_join;

/* ALiBi: how much of the mask each head takes. */
typedef struct {
    float log2_base; /* 0 for all of it */
    unsigned int regular_heads;
} cln_slopes;

typedef struct {
    unsigned int first_group;
    cln_tensor x, mask, sinks, out;
    cln_slopes slopes;
    float scale, softcap; /* only invariant numerics have the second */
} cln_softmax;

/* A row in sorted runs. Each stands for `span` of its values, and keeps only its first entries. */
typedef struct {
    cln_wide offset;
    unsigned int count, span, kept;
} cln_runs;

/* One pass. The first has a span of 1, and reads x. The last makes one run, and writes `out`. */
typedef struct {
    unsigned int first_group, count, first_row;
    cln_tensor x, out;
    cln_runs from, to;
    unsigned int descending, last_wins; /* a tie */
} cln_argsort;

typedef struct {
    unsigned int first_group;
    cln_tensor x, out;
} cln_accumulation;

/* With times, each row has the cosines and then the sines of one, at frequencies 2^(step * i). */
typedef struct {
    unsigned int first_group, count;
    cln_tensor times, out;
    unsigned int frequencies;
    float start, step;
} cln_ramp;

enum {
    CLN_ADDS_BIAS = 1 << 0,
    CLN_NORMS = 1 << 1,
    CLN_WEIGHS = 1 << 2,
    CLN_ROTATES = 1 << 3,
    CLN_SCATTERS = 1 << 4
};

/* What happens to the heads of Q, K or V. Both tensors are [width, heads, tokens, sequences], but
 * a cache has cells for tokens. */
typedef struct {
    unsigned int flags, groups, heads_each;
    cln_tensor from, to;
    cln_wide bias, weight, cells, mixer;
    unsigned int cell_stride, mixer_width; /* 0 without a mixer */
    float epsilon, scale;
} cln_chain;

/* In the last, frequencies begin anew with each section. */
enum { CLN_NEIGHBOURS, CLN_HALVES, CLN_SECTIONS, CLN_INTERLEAVED_SECTIONS, CLN_SEPARATE_SECTIONS };

typedef struct {
    unsigned int pairing, has_factors;
    unsigned int first_pair, width; /* of the values that rotate */
    unsigned int sections[4];
    cln_wide positions, factors;
    float log2_ratio; /* of one pair's frequency to the last one's */
    float frequency_scale, magnitude;
    float extrapolation, ramp_start, ramp_slope; /* YaRN */
} cln_rope;

enum { CLN_CHAINS = 3 };

typedef struct {
    unsigned int first_group;
    cln_rope rope;
    cln_chain chains[CLN_CHAINS];
} cln_heads;

enum { CLN_SEEN_BITS = 1024 }; /* that tell which tiles of a split the mask leaves in view */

/* q is [width, tokens, heads, sequences], and k and v are [width, cells, fewer heads, sequences].
 * With more than one split, `out` gets each query's part from each: its values, its highest score
 * and its sum of weights. */
typedef struct {
    unsigned int first_group;
    cln_tensor q, k, v, mask, sinks, out;
    cln_slopes slopes;
    float scale, softcap;
    unsigned int ratio; /* of q's heads to k's */
    unsigned int bands; /* of queries, for each head of k */
    unsigned int splits, split_cells;
} cln_attention;

/* Attention that takes its heads raw, and does their chains itself. The first chain is that of q,
 * which is stored nowhere. */
typedef struct {
    cln_attention attention;
    cln_heads heads;
} cln_raw_attention;

enum { CLN_PART_EXTRAS = 4 }; /* of which two keep the rows aligned */

/* Weights are [cells, tokens, heads], v is [width, cells, fewer heads], and out [width, heads,
 * tokens].
 */
typedef struct {
    unsigned int first_group, ratio;
    cln_tensor weights, v, out;
} cln_blending;

enum { CLN_AS_THEY_ARE, CLN_BY_SOFTMAX, CLN_BY_LOGISTIC, CLN_BY_SHARE };

/* Logits and ids are [experts, tokens], and weights are a packed [picks, tokens]. */
typedef struct {
    unsigned int first_group;
    cln_tensor logits, bias, ids;
    cln_wide weights;
    unsigned int picks, scoring, weighing;
    float least_sum, most_sum, scale;
    cln_wide table;     /* as that of cln_grouping, with a tile of one row for each pick */
    unsigned int tiles; /* 0 for no table */
} cln_choice_of_experts;

/* The table holds an expert for each tile. Then come a row of x and one of y for each row of each
 * tile: first for an x with a row for each pick, and then for one with a row for each token. */
typedef struct {
    unsigned int first_group;
    cln_tensor ids;
    cln_wide table;
    unsigned int experts, tiles, tile_rows;
} cln_grouping;

enum { CLN_CONVOLVED_EACH = 8 };

/* x is [tokens and those before, channels, sequences], and out [channels, tokens, sequences]. */
typedef struct {
    unsigned int first_group;
    cln_tensor x, taps, bias, out;
    unsigned int activates;
} cln_convolution;

#define CLN_MOST_SLID 4 /* taps */

/* x is [1, channels]. `past` and `kept` are [taps - 1, channels] in one buffer, and the first has
 * cells for its third side. */
typedef struct {
    unsigned int first_group;
    cln_tensor x, taps, bias, past, kept, out;
    cln_picks cells;
} cln_slide;

/* States are [width, rows, heads, sequences], rates [1 or width, heads], and all else
 * [values, heads, tokens, sequences]. `states` is in the buffer of `out`, and has further sequences
 * for each earlier snapshot. The last states also go to `kept`. */
typedef struct {
    unsigned int first_group, rows, snapshots;
    cln_tensor query, key, value, gate, strength, rate, bias, state, out, states, kept;
    cln_picks cells;                  /* of `state`, for each sequence */
    float added_square, least_length; /* in the norms of raw queries and keys */
} cln_recurrence;

/* States are [width, rows, heads, sequences], a bonus is [width, heads], and all else [values,
 * heads, tokens, sequences]. `states` is in the buffer of `out`. */
typedef struct {
    unsigned int first_group, rows;
    cln_tensor query, key, value, decay, bonus, probe, refill, state, out, states;
    float scale;
} cln_time_mix;

/* ---- Images, which are [x, y, channels, batch] ----------------------------------------------- */

/* `out` is packed, and has the unfolded rows from `first_row` on. */
typedef struct {
    unsigned int first_group, count, first_row, places, length;
    cln_tensor image, out; /* of the first, only the outermost stride counts */
    cln_window window;
} cln_unfolding;

enum { CLN_BY_TAPS, CLN_BY_MAXIMUM, CLN_BY_MEAN, CLN_BY_MEAN_INSIDE };

/* Taps are [x, y, channels]. */
typedef struct {
    unsigned int first_group, count;
    cln_tensor image, taps, out;
    cln_window window;
    unsigned int pooling;
} cln_sweep;

enum { CLN_SPLAT_EACH = 4 };

/* Taps are [x, y, channels of out, channels of the image]. Without an image, there are `places`
 * pixels of 1, and each has taps of its own. */
typedef struct {
    unsigned int first_group, count;
    cln_tensor image, taps, out;
    unsigned int step, padding, places, place_stride;
} cln_splat;

enum { CLN_NEAREST, CLN_LINEAR, CLN_CUBIC, CLN_SMOOTH };

typedef struct {
    unsigned int first_group, count;
    cln_tensor image, out;
    unsigned int filter;
    float scales[4], centre; /* of a pixel: 0.5, or 0 where the corners are to meet */
} cln_resampling;

#endif
