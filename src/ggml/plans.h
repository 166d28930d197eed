/* Plans, kept from one token to the next. */
#ifndef PLUGIN_PLANS_H
#define PLUGIN_PLANS_H

#include <clinear.h>

#include <stdbool.h>

/* All that tells one plan from another. It has no padding, so it can be compared as bytes. */
typedef struct {
    cl_mem w;
    uint64_t w_offset;
    uint64_t m, n, k;
    uint64_t first_row; /* of x and of y, in their buffers */
    clinear_type type;

    /* For one token's experts: `batch` products, each with a pick from `expert_count`. */
    uint32_t batch, expert_count;
    uint32_t x_flags;
} plugin_product;

enum { PLUGIN_SLOT_BITS = 12 }; /* a model has some hundreds of weights */

typedef struct {
    plugin_product product;
    clinear_plan *plan;
} plugin_slot;

/* A product has one slot, and evicts what it finds there: a plan costs only microseconds. */
typedef struct {
    clinear_context *context;
    cl_mem x, y, experts; /* borrowed, and the same for every plan */
    plugin_slot slots[1 << PLUGIN_SLOT_BITS];
} plugin_plans;

/* The plan lasts until the next call. NULL on failure. */
const clinear_plan *plugin_plans_get(plugin_plans *plans, const plugin_product *product);

void plugin_plans_free(plugin_plans *plans);

#endif
