/* Attention, and the merging of its parts. */
#include "kernels/attention.h"
#include "base/sizes.h"
#include "cases/graph_cases.h"
#include "cases/heads.h"

#include <math.h>

/* ---- Attention ------------------------------------------------------------------------------- */

/* Keys, values and queries lie token by token, and attention sees them head by head. */
static cln_tensor by_heads(const cln_array *array)
{
    cln_tensor is = array->is;
    is.size[1] = array->is.size[2], is.stride[1] = array->is.stride[2];
    is.size[2] = array->is.size[1], is.stride[2] = array->is.stride[1];
    return is;
}

typedef struct {
    cln_array *q, *k, *v, *mask, *sinks, *out;
} attention;

enum { FEW_CELLS = 75, MORE_CELLS = CLN_MOST_UNSPLIT_CELLS + 45 };

static void attend(const cln_attention *is, const attention *of, uint64_t head, uint64_t token)
{
    float weights[MORE_CELLS], *out = cln_row(of->out, head, token);
    const float *query = cln_row(of->q, head, token);
    uint64_t cells = is->k.size[1];
    for (uint64_t cell = 0; cell < cells; cell++) {
        const float *key = cln_row(of->k, head / is->ratio, cell);
        double score = 0;
        for (size_t i = 0; i < is->k.size[0]; i++)
            score += (double)query[i] * key[i];
        score = is->softcap != 0 ? is->softcap * tanh(score * is->scale) : score * is->scale;
        weights[cell] = (float)score + cln_row(of->mask, token, 0)[cell];
    }
    cln_softmax_of(weights, cells, of->sinks ? of->sinks->values[head] : -INFINITY);
    for (uint64_t cell = 0; cell < cells; cell++) {
        const float *value = cln_row(of->v, head / is->ratio, cell);
        for (size_t i = 0; i < is->v.size[0]; i++)
            out[i] += weights[cell] * value[i];
    }
}

/* A token sees no later one. */
static void mask_causally(cln_array *mask, uint64_t cells, uint64_t tokens)
{
    for (uint64_t token = 0; token < tokens; token++)
        for (uint64_t cell = cells - tokens + token + 1; cell < cells; cell++)
            cln_put(mask, token * cells + cell, -INFINITY);
}

/* An array is either read or checked. So in the second small case, the new cells go elsewhere. */
static cln_heads_case add_raw_heads(cln_case *own, const attention *of)
{
    cln_array *to[CLN_CHAINS] = {of->q, of->k, of->v};
    for (size_t which = 1; own->work.turn && which < CLN_CHAINS; which++)
        to[which] = CLN_OUTPUT(own, CLINEAR_F16, to[which]->is.size[0], to[which]->is.size[1],
                               of->q->is.size[2]);
    return cln_add_chains(own, &own->is.raw.heads, to);
}

clinear_status cln_make_attention(cln_case *own, clinear_error *error)
{
    enum { QUERIES = 70, A_PROMPT = 16, SMALL_SPLITS = 4, SPARE_BYTES = 32 << 20 };
    const cln_job *job = &own->work.job;
    uint64_t ratio = job->of.ratio, tokens = own->work.tokens, heads = own->work.heads,
             cells = own->work.cells;
    if (cln_is_small(own)) {
        tokens = job->of.raw_tokens  ? cln_min(job->of.raw_tokens, 3)
                 : job->m < A_PROMPT ? 2
                                     : cln_div_up(QUERIES, ratio);
        heads = own->work.turn || ratio > QUERIES ? 1 : 2;
        cells = own->work.turn ? MORE_CELLS : FEW_CELLS;
    }
    uint64_t part_words = (job->n + CLN_PART_EXTRAS) * heads * ratio * tokens;
    CLN_INPUT(own, CLN_INDICES,
              cln_is_small(own) ? SMALL_SPLITS * part_words : SPARE_BYTES / sizeof(float));
    attention of = {0};
    of.q = CLN_INPUT(own, CLINEAR_F32, job->k, heads * ratio, tokens);
    of.k = CLN_INPUT(own, job->format->info.type, job->k, heads, cells);
    of.v = CLN_INPUT(own, job->of.second->info.type, job->n, heads, cells);
    of.mask = CLN_INPUT(own, CLINEAR_F16, cells, tokens);
    of.sinks = own->work.turn ? CLN_INPUT(own, CLINEAR_F32, heads * ratio) : NULL;
    of.out = CLN_OUTPUT(own, CLINEAR_F32, job->n, heads * ratio, tokens);
    const cln_heads_case raw = job->of.raw_tokens ? add_raw_heads(own, &of) : (cln_heads_case){0};
    CLN_TRY(cln_case_fill(own, error));
    mask_causally(of.mask, cells, tokens);
    if (raw.is)
        cln_run_chains(own, &raw, own->work.turn ? 0 : cells - tokens);
    for (size_t which = 1; raw.is && own->work.turn && which < CLN_CHAINS; which++)
        cln_allow(raw.chains[which].to, CLN_F32_ERROR);

    const float scale = 4 / sqrtf((float)job->k), softcap = job->of.capped ? 2 : 0;
    own->is.attention =
        (cln_attention){.q = by_heads(of.q),
                        .k = by_heads(of.k),
                        .v = by_heads(of.v),
                        .mask = of.mask->is,
                        .sinks = of.sinks ? of.sinks->is : (cln_tensor){.size = {0}},
                        .out = of.out->is,
                        .scale = scale,
                        .softcap = softcap,
                        .ratio = (unsigned)ratio};
    for (uint64_t query = 0; cln_is_small(own) && query < heads * ratio * tokens; query++)
        attend(&own->is.attention, &of, query / tokens, query % tokens);
    cln_allow(of.out, job->numerics->may_round || raw.is ? 10 * CLN_F32_ERROR : CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* A part is its values, its highest score in units of log 2, and its sum of weights. */
clinear_status cln_make_merging(cln_case *own, clinear_error *error)
{
    enum { SPLITS = 19, WIDTH = 40, HEADS = 7 };
    bool small = cln_is_small(own);
    uint64_t width = small ? WIDTH : own->work.job.m / own->work.heads,
             heads = small ? HEADS : own->work.heads;
    cln_array *parts = CLN_INPUT(own, CLINEAR_F32, width + CLN_PART_EXTRAS, SPLITS, heads),
              *out = CLN_OUTPUT(own, CLINEAR_F32, width, heads);
    CLN_TRY(cln_case_fill(own, error));
    for (uint64_t part = 0; part < SPLITS * heads; part++)
        cln_put(parts, part * (width + CLN_PART_EXTRAS) + width + 1, (float)(1 + part % 5));
    own->work.job.m = width * heads;
    own->is.attention = (cln_attention){.q.size = {1, 1, (unsigned)heads, 1},
                                        .v.size = {(unsigned)width},
                                        .out = out->is,
                                        .splits = SPLITS};
    for (uint64_t i = 0; small && i < out->count; i++) {
        double value = 0, sum = 0;
        for (uint64_t split = 0; split < SPLITS; split++) {
            const float *part = cln_row(parts, split, i / width);
            value += exp2f(part[width]) * part[i % width],
                sum += exp2f(part[width]) * part[width + 1];
        }
        out->values[i] = (float)(value / sum);
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* ---- Blending -------------------------------------------------------------------------------- */

/* Every third cell has no weight. */
clinear_status cln_make_blending(cln_case *own, clinear_error *error)
{
    enum { WIDTH = 96, CELLS = 300, TOKENS = 2, SHARED = 2, RATIO = 3, ALL_HEADS = SHARED * RATIO };
    cln_array *weights = CLN_INPUT(own, CLINEAR_F32, CELLS, TOKENS, ALL_HEADS),
              *v = CLN_INPUT(own, own->work.job.format->info.type, WIDTH, CELLS, SHARED),
              *out = CLN_OUTPUT(own, CLINEAR_F32, WIDTH, ALL_HEADS, TOKENS);
    CLN_TRY(cln_case_fill(own, error));
    for (uint64_t i = 0; i < weights->count; i++)
        cln_put(weights, i, i % 3 ? fabsf(weights->values[i]) / CELLS : 0);
    own->is.blending = (cln_blending){.ratio = RATIO, weights->is, v->is, out->is};
    for (uint64_t i = 0; i < out->count; i++) {
        uint64_t head = i / WIDTH % ALL_HEADS;
        for (uint64_t cell = 0; cell < CELLS; cell++)
            out->values[i] += cln_row(weights, i / WIDTH / ALL_HEADS, head)[cell] *
                              cln_row(v, cell, head / RATIO)[i % WIDTH];
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}
