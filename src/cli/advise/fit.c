#include "cli/advise/fit.h"

#include "base/sizes.h"
#include "cli/model/workload.h"

static uint64_t cache_bytes(const cli_model *model, const cli_fit *fit)
{
    enum { BLOCK = 32, F16_BLOCK_BYTES = 64, Q8_0_BLOCK_BYTES = 34 };
    uint64_t values = cln_mul(model->attention_layers * model->cache_heads,
                              cln_mul(model->key_width + model->value_width, fit->context));
    return cln_add(cln_mul(values / BLOCK, fit->shrinks_cache ? Q8_0_BLOCK_BYTES : F16_BLOCK_BYTES),
                   model->recurrent_layers * model->state_rows * model->state_width *
                       sizeof(float));
}

/* llama.cpp sets aside a whole batch of logits, or of a layer's widest results. */
static uint64_t working_bytes(const cli_model *model, const cli_fit *fit)
{
    enum { WIDEST = 12, SCRATCH_BYTES = 64 << 20 };
    uint64_t floats = cln_max(model->vocabulary, WIDEST * model->width + fit->context);
    return cln_add(cln_mul(floats, CLI_BATCH_TOKENS * sizeof(float)), SCRATCH_BYTES);
}

static uint64_t whole_bytes(const cli_model *model, const cli_fit *fit)
{
    return cln_add(cln_add(model->bytes, cache_bytes(model, fit)), working_bytes(model, fit));
}

static uint64_t device_bytes(const cli_model *model, const cli_fit *fit)
{
    uint64_t left = model->embedding_bytes + (fit->leaves_experts ? model->expert_bytes : 0);
    return whole_bytes(model, fit) - cln_min(left, model->bytes);
}

/* Q8_0 has blocks of 32. */
static bool can_shrink_cache(const cli_model *model)
{
    return model->attention_layers && model->key_width % 32 == 0 && model->value_width % 32 == 0;
}

static void fit_machine(const cli_model *model, cli_room room, cli_fit *fit)
{
    enum { SHORTEST_CONTEXT = 512 };
    uint64_t all = room.host + (room.is_shared ? 0 : room.device);
    fit->shrinks_cache = whole_bytes(model, fit) > all && can_shrink_cache(model);
    while (whole_bytes(model, fit) > all && fit->context >= (uint64_t)2 * SHORTEST_CONTEXT)
        fit->context /= 2;
}

/* A smaller cache costs least. Then come the experts, of which a token reads few. */
cli_fit cli_fit_model(const cli_model *model, uint64_t context, cli_room room)
{
    cli_fit fit = {context, .layers = room.device ? CLI_ALL_LAYERS : 0};
    uint64_t asked_bytes = whole_bytes(model, &fit);
    fit_machine(model, room, &fit);
    fit.whole_bytes = asked_bytes;
    for (int saving = 0; room.device && saving < 4; saving++) {
        cli_fit less = fit;
        less.shrinks_cache |= saving % 2 && can_shrink_cache(model);
        less.leaves_experts = saving / 2 && model->expert_bytes;
        if (device_bytes(model, &less) <= room.device)
            return less;
    }
    uint64_t working = working_bytes(model, &fit);
    fit.leaves_experts = room.device && model->expert_bytes;
    uint64_t each = (device_bytes(model, &fit) - working) / cln_max(model->layers, 1) + 1;
    fit.layers = room.device > working ? (room.device - working) / each : 0;
    fit.leaves_experts &= fit.layers > 0;
    return fit;
}
