#include "ggml/plans.h"

#include "ggml/report.h"

#include <string.h>

/* Fibonacci hashing of the fields that differ most. */
static size_t slot_of(const plugin_product *product)
{
    const uint64_t fields[] = {(uintptr_t)product->w, product->w_offset, product->m};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        hash = (hash ^ fields[i]) * 0x9e3779b97f4a7c15U;
    return hash >> (64 - PLUGIN_SLOT_BITS);
}

static bool create(const plugin_plans *plans, const plugin_product *product, clinear_plan **plan)
{
    const clinear_plan_desc desc = {
        .size = sizeof desc,
        .m = product->m,
        .n = product->n,
        .k = product->k,
        .batch = product->batch,
        .x = {.buffer = plans->x,
              .offset = product->first_row * product->k * sizeof(float),
              .flags = product->x_flags},
        .w = {.buffer = product->w, .offset = product->w_offset, .type = product->type},
        .y = {.buffer = plans->y, .offset = product->first_row * product->n * sizeof(float)},
        .experts = product->expert_count ? plans->experts : NULL,
        .expert_count = product->expert_count,
    };
    clinear_error error;
    return plugin_library_ok(clinear_plan_create(plans->context, &desc, plan, &error), &error);
}

/* A plan retains its w, so no later buffer can come to have the same handle. */
const clinear_plan *plugin_plans_get(plugin_plans *plans, const plugin_product *product)
{
    plugin_slot *slot = &plans->slots[slot_of(product)];
    if (slot->plan && memcmp(&slot->product, product, sizeof *product) == 0)
        return slot->plan;
    clinear_plan_free(slot->plan);
    slot->product = *product;
    return create(plans, product, &slot->plan) ? slot->plan : NULL;
}

void plugin_plans_free(plugin_plans *plans)
{
    for (size_t i = 0; i < sizeof plans->slots / sizeof *plans->slots; i++)
        clinear_plan_free(plans->slots[i].plan);
}
