/* Work on whole rows: softmax, running sums and sorting, and the routing of tokens to experts. */
#include "base/sizes.h"
#include "cases/graph_cases.h"
#include "cases/terms.h"

#include <math.h>
#include <string.h>

enum { ROWS = 3 };

void cln_softmax_of(float *scores, uint64_t count, double sink)
{
    double sum = exp(sink);
    for (uint64_t i = 0; i < count; i++)
        sum += expf(scores[i]);
    for (uint64_t i = 0; i < count; i++)
        scores[i] = (float)(expf(scores[i]) / sum);
}

clinear_status cln_make_softmax(cln_case *own, clinear_error *error)
{
    enum { SHORT_ROW = 45, LONG_ROW = 2100 };
    uint64_t length = own->work.turn ? LONG_ROW : SHORT_ROW;
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, length, ROWS),
              *mask = CLN_INPUT(own, own->work.turn ? CLINEAR_F16 : CLINEAR_F32, length, ROWS),
              *sink = CLN_INPUT(own, CLINEAR_F32, 1),
              *out = CLN_OUTPUT(own, CLINEAR_F32, length, ROWS);
    CLN_TRY(cln_case_fill(own, error));
    cln_put(mask, 1, -INFINITY);
    own->work.job.m = ROWS;
    own->is.softmax =
        (cln_softmax){.x = x->is, .mask = mask->is, .sinks = sink->is, .out = out->is, .scale = 2};
    for (uint64_t i = 0; i < out->count; i++)
        out->values[i] = 2 * x->values[i] + mask->values[i];
    for (uint64_t row = 0; row < ROWS; row++)
        cln_softmax_of(cln_row(out, row, 0), length, *sink->values);
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* The keys all differ. */
static void sort(const float *keys, uint64_t count, bool descending, float *order)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t rank = 0;
        for (uint64_t other = 0; other < count; other++)
            rank += descending ? keys[other] > keys[i] : keys[other] < keys[i];
        order[rank] = (float)i;
    }
}

enum { SORTED = 70, SPAN = 16, RUNS = 5, KEPT = 9 };

static cln_runs runs_in(const cln_array *array, unsigned span, unsigned kept)
{
    return (cln_runs){array->is.offset, (unsigned)cln_div_up(SORTED, span), span, kept};
}

/* The values are whole numbers from 0 on, whose bits serve as their keys. The last run is short. */
static void put_runs(const cln_array *x, cln_array *runs)
{
    for (uint64_t i = 0; i < (uint64_t)ROWS * RUNS; i++) {
        uint64_t first = i % RUNS * SPAN, count = cln_min(SPAN, SORTED - first);
        const float *values = cln_row(x, i / RUNS, 0) + first;
        float order[SPAN];
        sort(values, count, false, order);
        for (uint64_t place = 0; place < KEPT; place++) {
            int32_t key = 0;
            if (place < count)
                memcpy(&key, &values[(size_t)order[place]], sizeof key);
            const float entry[] = {(float)key, place < count ? (float)first + order[place] : 0};
            for (uint64_t part = 0, at = 2 * (i * KEPT + place); part < 2; part++)
                if (runs->sketch.is_output)
                    runs->values[at + part] = place < count ? entry[part] : NAN;
                else
                    cln_put(runs, at + part, entry[part]);
        }
    }
}

/* In one pass, up and down; and then the first and the last pass of two, which keep only a few. */
clinear_status cln_make_sorting(cln_case *own, clinear_error *error)
{
    enum { UP, DOWN, FIRST_PASS, LAST_PASS };
    unsigned turn = own->work.turn, kept = turn < FIRST_PASS ? SORTED : KEPT;
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, SORTED, ROWS),
              *runs = cln_case_add(own, (cln_sketch){CLN_INDICES,
                                                     {2, KEPT, RUNS, ROWS},
                                                     .is_output = turn == FIRST_PASS}),
              *out = cln_case_add(
                  own, (cln_sketch){CLN_INDICES, {kept, ROWS}, .is_output = turn != FIRST_PASS});
    CLN_TRY(cln_case_fill(own, error));
    cln_shuffle(own, x, 0, x->count, turn == DOWN ? -1 : 1);
    cln_argsort *is = &own->is.argsort;
    *is = (cln_argsort){.x = x->is,
                        out->is,
                        turn == LAST_PASS ? runs_in(runs, SPAN, KEPT) : runs_in(runs, 1, 1),
                        turn == FIRST_PASS ? runs_in(runs, SPAN, KEPT)
                                           : runs_in(runs, RUNS * SPAN, kept),
                        .descending = turn == DOWN};
    own->work.job.m = is->count = ROWS * is->from.count * is->from.kept;
    if (turn >= FIRST_PASS)
        put_runs(x, runs);
    for (uint64_t row = 0; row < ROWS; row++) {
        float order[SORTED];
        sort(cln_row(x, row, 0), SORTED, turn == DOWN, order);
        memcpy(cln_row(out, row, 0), order, kept * sizeof *order);
    }
    return CLINEAR_OK;
}

clinear_status cln_make_accumulation(cln_case *own, clinear_error *error)
{
    enum { LENGTH = 700 };
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, LENGTH, ROWS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, LENGTH, ROWS);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = ROWS;
    own->is.accumulation = (cln_accumulation){.x = x->is, out->is};
    for (uint64_t i = 0; i < out->count; i++)
        out->values[i] = x->values[i] + (i % LENGTH ? out->values[i - 1] : 0);
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* A range, and then waves. */
clinear_status cln_make_ramp(cln_case *own, clinear_error *error)
{
    enum { FREQUENCIES = 40, LENGTH = 2 * FREQUENCIES + 1 };
    cln_array *times = CLN_INPUT(own, CLINEAR_F32, ROWS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, LENGTH, ROWS);
    CLN_TRY(cln_case_fill(own, error));
    cln_shuffle(own, times, 0, ROWS, 50);
    own->work.job.m = out->count;
    own->is.ramp = (cln_ramp){.count = (unsigned)out->count,
                              own->work.turn ? times->is : (cln_tensor){.size = {0}},
                              out->is,
                              FREQUENCIES,
                              .start = 3,
                              .step = -0.25F};
    for (uint64_t i = 0; i < out->count; i++) {
        uint64_t at = i % LENGTH;
        double angle = times->values[i / LENGTH] * exp2((double)(at % FREQUENCIES) / -4);
        out->values[i] = (float)(!own->work.turn    ? 3 - (double)at / 4
                                 : at < FREQUENCIES ? cos(angle)
                                 : at < LENGTH - 1  ? sin(angle)
                                                    : 0);
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* ---- Experts --------------------------------------------------------------------------------- */

/* `scores` begin as the logits. A bias outweighs any score, so that no two keys are close. */
static void choose(const cln_choice_of_experts *is, float *scores, const float *bias, float *ids,
                   float *weights)
{
    uint64_t experts = is->logits.size[0];
    sort(is->bias.size[0] ? bias : scores, experts, true, ids);
    if (is->scoring == CLN_BY_SOFTMAX)
        cln_softmax_of(scores, experts, -INFINITY);
    float sum = 0;
    for (size_t i = 0; i < is->picks; i++) {
        float score = scores[(size_t)ids[i]];
        sum += weights[i] = is->scoring == CLN_BY_LOGISTIC ? (float)cln_logistic(score) : score;
    }
    if (is->weighing == CLN_BY_SOFTMAX)
        cln_softmax_of(weights, is->picks, -INFINITY);
    for (size_t i = 0; i < is->picks; i++)
        weights[i] *= is->scale / (is->weighing == CLN_BY_SHARE ? sum : 1);
}

static void list_picks(const cln_choice_of_experts *is, const cln_array *ids, cln_array *table)
{
    float *for_picks = table->values + is->tiles, *for_tokens = for_picks + (size_t)2 * is->tiles;
    for (size_t pick = 0; pick < is->tiles; pick++) {
        size_t token = pick / is->picks;
        table->values[pick] = cln_row(ids, token, 0)[pick % is->picks];
        for_picks[2 * pick] = for_picks[2 * pick + 1] = for_tokens[2 * pick + 1] = (float)pick;
        for_tokens[2 * pick] = (float)token;
    }
}

clinear_status cln_make_choosing(cln_case *own, clinear_error *error)
{
    enum { PICKS = 6 };
    static const unsigned ways[][2] = {{CLN_BY_SOFTMAX, CLN_BY_SHARE},
                                       {CLN_BY_LOGISTIC, CLN_AS_THEY_ARE},
                                       {CLN_AS_THEY_ARE, CLN_BY_SOFTMAX}};
    const unsigned *way = ways[own->work.turn];
    uint64_t experts = own->work.job.k, tokens = cln_is_small(own) ? ROWS : own->work.tokens,
             picks = cln_min(experts, PICKS);
    cln_array *logits = CLN_INPUT(own, CLINEAR_F32, experts, tokens),
              *bias = CLN_INPUT(own, CLINEAR_F32, experts),
              *ids = CLN_OUTPUT(own, CLN_INDICES, experts, tokens),
              *weights = CLN_OUTPUT(own, CLINEAR_F32, picks, tokens),
              *table = CLN_OUTPUT(own, CLN_INDICES, 5 * picks * tokens);
    CLN_TRY(cln_case_fill(own, error));
    cln_shuffle(own, bias, 0, experts, 2);
    own->work.job.m = tokens;
    own->is.choice =
        (cln_choice_of_experts){.logits = logits->is,
                                way[0] == CLN_BY_LOGISTIC ? bias->is : (cln_tensor){.size = {0}},
                                ids->is,
                                weights->is.offset,
                                (unsigned)picks,
                                way[0],
                                way[1],
                                -INFINITY,
                                INFINITY,
                                .scale = 2,
                                table->is.offset,
                                (unsigned)(picks * tokens)};
    for (uint64_t token = 0; token < tokens; token++) {
        cln_shuffle(own, logits, token * experts, experts, 4 / (float)experts);
        if (cln_is_small(own))
            choose(&own->is.choice, cln_row(logits, token, 0), bias->values, cln_row(ids, token, 0),
                   cln_row(weights, token, 0));
    }
    list_picks(&own->is.choice, ids, table);
    cln_allow(weights, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* The table is as cl/graph/arguments.h describes it. Rows of tiles that are left over may hold
 * anything. */
static void group(const cln_grouping *is, const float *ids, float *table)
{
    size_t rows = (size_t)is->tiles * is->tile_rows, row = 0, each = is->ids.size[0];
    float *for_picks = table + is->tiles, *for_tokens = for_picks + 2 * rows;
    for (size_t i = 0; i < is->tiles + 4 * rows; i++)
        table[i] = i < is->tiles ? -1 : NAN;
    for (unsigned expert = 0; expert < is->experts; expert++) {
        for (size_t pick = 0; pick < each * is->ids.size[1]; pick++) {
            if ((unsigned)ids[pick] != expert)
                continue;
            size_t token = pick / each;
            table[row / is->tile_rows] = (float)expert;
            for_picks[2 * row] = for_picks[2 * row + 1] = for_tokens[2 * row + 1] = (float)pick;
            for_tokens[2 * row++] = (float)token;
        }
        for (; row % is->tile_rows; row++)
            for_picks[2 * row] = for_picks[2 * row + 1] = for_tokens[2 * row] =
                for_tokens[2 * row + 1] = -1;
    }
}

clinear_status cln_make_grouping(cln_case *own, clinear_error *error)
{
    enum { EXPERTS = 70, PICKS = 3, TOKENS = 101 };
    cln_grouping *is = &own->is.grouping;
    *is = cln_grouping_for((uint64_t)PICKS * TOKENS, EXPERTS);
    cln_array *ids = CLN_INPUT(own, CLN_INDICES, PICKS, TOKENS),
              *table =
                  CLN_OUTPUT(own, CLN_INDICES, is->tiles + (uint64_t)4 * is->tiles * is->tile_rows);
    CLN_TRY(cln_case_fill(own, error));
    for (uint64_t i = 0; i < ids->count;
         i++) /* which leaves some experts out, and gives others many */
        cln_put(ids, i, (float)(i * i % EXPERTS));
    own->work.job.m = EXPERTS;
    is->ids = ids->is, is->table = table->is.offset;
    group(is, ids->values, table->values);
    return CLINEAR_OK;
}
