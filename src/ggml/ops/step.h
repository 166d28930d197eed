/* A step is work that is emitted as a whole: one node of ggml's at first, and more once it is
 * fused. All that it reads and writes is listed, so that passes need not know what it does. */
#ifndef PLUGIN_STEP_H
#define PLUGIN_STEP_H

#include "kernels/formula.h"
#include "op/problem.h"

#include <ggml.h>

/* A tensor of the program's own: see program.h. NULL where it is optional. */
typedef const struct ggml_tensor *plugin_tensor;

typedef enum {
    PLUGIN_GONE,   /* into another step */
    PLUGIN_DETOUR, /* a node that the CPU runs */
    PLUGIN_NODE,   /* one that has a kernel to itself */
    PLUGIN_FORMULA,
    PLUGIN_PRODUCT,
    PLUGIN_UNFOLDED_PRODUCT, /* a convolution of images */
    PLUGIN_HEADS,
    PLUGIN_RAW_ATTENTION, /* which does the chains of Q, K and V; its result is in place of Q */
    PLUGIN_SORTING,
    PLUGIN_INVARIANT_ATTENTION,
    PLUGIN_CHOICE,   /* of experts */
    PLUGIN_GROUPING, /* of tokens by expert */
    PLUGIN_CONVOLUTION,
    PLUGIN_RECURRENCE
} plugin_step_kind;

enum { PLUGIN_MOST_READS = 21, PLUGIN_MOST_WRITES = 4 };

/* Each w has its own y, but for a gate, which is the second w. With ids, they are stacks of
 * experts. */
typedef struct {
    plugin_tensor w[PLUGIN_MOST_WRITES], x, ids, table;
    plugin_tensor norm; /* the weights of an RMS norm that x goes through */
    plugin_tensor sides[CLN_SIDES];
    plugin_tensor addend; /* of a sum over the picks */
} plugin_product_reads;

typedef struct {
    cln_formula ending; /* without an output if there is none */
    cln_spread sides[CLN_SIDES];
    bool is_gated;
    bool sums_picks; /* of one token, so that y is one row */
    float epsilon;
} plugin_product;

/* The images of a batch lie `image_stride` bytes apart. */
typedef struct {
    cln_window window;
    size_t images, image_stride;
} plugin_unfolding;

/* The stages that heads go through, in this order. See cl/graph/heads.cl. */
enum {
    PLUGIN_BIASED = 1 << 0,
    PLUGIN_NORMED = 1 << 1,
    PLUGIN_WEIGHED = 1 << 2,
    PLUGIN_ROTATED = 1 << 3,
    PLUGIN_SCALED = 1 << 4,
    PLUGIN_MIXED = 1 << 5,
    PLUGIN_STORED = 1 << 6,
    PLUGIN_BY_HEADS = PLUGIN_NORMED | PLUGIN_WEIGHED | PLUGIN_ROTATED /* others take any width */
};

/* `from` and the chain's result are [width, heads, tokens, sequences], but a cache has cells for
 * tokens. All chains have `from` in one buffer, and the mixer too. */
typedef struct {
    plugin_tensor from, bias, weight, mixer, cells;
} plugin_chain_reads;

typedef struct {
    unsigned stages;
    float epsilon, scale;
} plugin_chain;

/* In the terms of cl/graph/recur.cl. It writes its node, and may keep the last states elsewhere
 * too. */
typedef struct {
    plugin_tensor query, key, value, gate, strength, rate, bias, state, cells;
} plugin_recurrence_reads;

typedef struct plugin_step {
    plugin_step_kind kind;
    const char *origin; /* the operation or the fusion */
    plugin_tensor node; /* NULL once it is fused */
    union {
        plugin_tensor all[PLUGIN_MOST_READS]; /* a node's operands, or a formula's inputs */
        plugin_product_reads product;
        struct {
            plugin_tensor taps,
                image; /* the first is a matrix; it writes [places, channels, images] */
        } unfolded;
        struct {
            plugin_tensor positions, factors;
            plugin_chain_reads chains[CLN_CHAINS];
            plugin_tensor k, v, mask, sinks; /* of raw attention */
        } heads;
        struct {
            plugin_tensor logits,
                bias; /* it writes the sorted ids, the weights, and maybe a table */
        } choice;
        struct {
            plugin_tensor x, taps, bias;
            plugin_tensor cache,
                cells; /* one token may find its past there, and then also writes there */
        } convolution;
        plugin_recurrence_reads recurrence;
    } reads;
    plugin_tensor writes[PLUGIN_MOST_WRITES];
    union {
        struct {
            cln_formula terms; /* of its ports, only the pickers are set */
            int64_t size[GGML_MAX_DIMS];
        } formula;
        plugin_product product;
        plugin_unfolding unfolding;
        struct {
            plugin_tensor rope; /* a node, for its parameters */
            plugin_chain chains[CLN_CHAINS];
            plugin_tensor attention; /* likewise */
        } heads;
        cln_choice_of_experts choice; /* but for its tensors */
        cln_grouping grouping;        /* likewise */
        bool activates;               /* a convolution */
        struct {
            bool corrects, is_raw;
            float added_square, least_length; /* in the norms of raw queries and keys */
        } recurrence;
    } is;
} plugin_step;

_Static_assert(sizeof((plugin_step){0}.reads) == sizeof(plugin_tensor[PLUGIN_MOST_READS]),
               "a read that is not in `all` escapes the check for hazards");

static inline size_t plugin_write_count(const plugin_step *step)
{
    size_t count = 0;
    while (count < PLUGIN_MOST_WRITES && step->writes[count])
        count++;
    return count;
}

#endif
