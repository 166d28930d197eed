/* The convolutions and the recurrences of hybrid models. */
#include "base/sizes.h"
#include "cases/graph_cases.h"
#include "cases/terms.h"

#include <math.h>
#include <string.h>

enum { CHANNELS = 70, TAPS = CLN_MOST_SLID };

static double dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

clinear_status cln_make_convolution(cln_case *own, clinear_error *error)
{
    enum { TOKENS = CLN_CONVOLVED_EACH + 3 };
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, TOKENS + TAPS - 1, CHANNELS),
              *taps = CLN_INPUT(own, CLINEAR_F32, TAPS, CHANNELS),
              *bias = CLN_INPUT(own, CLINEAR_F32, CHANNELS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, CHANNELS, TOKENS);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = CHANNELS * cln_div_up(TOKENS, CLN_CONVOLVED_EACH);
    own->is.convolution =
        (cln_convolution){.x = x->is, taps->is, bias->is, out->is, .activates = true};
    for (uint64_t i = 0; i < out->count; i++) {
        uint64_t channel = i % CHANNELS;
        out->values[i] =
            (float)cln_activate(bias->values[channel] + dot(cln_row(x, channel, 0) + i / CHANNELS,
                                                            cln_row(taps, channel, 0), TAPS),
                                CLN_SILU);
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* The past lies in the second of two cells. */
clinear_status cln_make_slide(cln_case *own, clinear_error *error)
{
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, 1, CHANNELS),
              *taps = CLN_INPUT(own, CLINEAR_F32, TAPS, CHANNELS),
              *bias = CLN_INPUT(own, CLINEAR_F32, CHANNELS),
              *past = CLN_INPUT(own, CLINEAR_F32, TAPS - 1, CHANNELS, 2),
              *cell = CLN_INPUT(own, CLN_INDICES, 1),
              *kept = CLN_OUTPUT(own, CLINEAR_F32, TAPS - 1, CHANNELS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, CHANNELS);
    CLN_TRY(cln_case_fill(own, error));
    cln_put(cell, 0, 1);
    own->work.job.m = CHANNELS;
    own->is.slide =
        (cln_slide){.x = x->is, taps->is, bias->is, past->is, kept->is, out->is, {cell->is, 2}};
    for (uint64_t channel = 0; channel < CHANNELS; channel++) {
        float line[TAPS] = {[TAPS - 1] = x->values[channel]};
        memcpy(line, cln_row(past, channel, 1), (TAPS - 1) * sizeof *line);
        memcpy(cln_row(kept, channel, 0), line + 1, (TAPS - 1) * sizeof *line);
        out->values[channel] = (float)cln_activate(
            bias->values[channel] + dot(line, cln_row(taps, channel, 0), TAPS), CLN_SILU);
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* ---- Recurrences ----------------------------------------------------------------------------- */

typedef struct {
    cln_array *query, *key, *value, *gate, *strength, *rate, *bias, *state, *out, *states, *kept;
} recurrence;

static const float added_square = 0.5F;

static double unit_factor(const float *vector, size_t width, bool is_raw)
{
    return is_raw ? 1 / sqrt(dot(vector, vector, width) + added_square) : 1;
}

/* One row of a head's state, by the formula of cl/graph/recur.cl. */
static void advance(const cln_details *is, const recurrence *of, uint64_t at, uint64_t head,
                    uint64_t token)
{
    size_t width = of->key->is.size[0];
    const float *key = cln_row(of->key, head, token), *query = cln_row(of->query, head, token),
                *gate = cln_row(of->gate, head, token), *rate = cln_row(of->rate, head, 0);
    float *row = cln_row(of->states, at, head);
    bool has_rates = is->raw || !is->corrects;
    double time = cln_softplus(*gate + (is->raw ? of->bias->values[head] : 0)),
           change = cln_row(of->value, head, token)[at];
    for (size_t i = 0, wide = is->wide_decay; i < width; i++)
        row[i] *= (float)exp(has_rates ? time * rate[i * wide] : gate[i * wide]);

    double strength = *cln_row(of->strength, head, token),
           of_key = unit_factor(key, width, is->raw);
    change = is->corrects ? (change - dot(row, key, width) * of_key) *
                                (is->raw ? cln_logistic(strength) : strength)
                          : change * time;
    for (size_t i = 0; i < width; i++)
        row[i] += (float)(key[i] * of_key * change);
    cln_row(of->out, head, token)[at] =
        (float)(dot(row, query, width) * unit_factor(query, width, is->raw) /
                (is->corrects ? sqrt((double)width) : 1));
}

/* A model's states must not grow without bound, so there the gates and the strengths are small, and
 * decay. */
static void calm(const recurrence *of, const cln_details *is)
{
    for (uint64_t i = 0; i < of->rate->count; i++)
        cln_put(of->rate, i, -0.5F);
    for (uint64_t i = 0; is->corrects && !is->raw && i < of->gate->count; i++)
        cln_put(of->gate, i, -0.5F);
    for (uint64_t i = 0; i < of->strength->count; i++)
        cln_put(of->strength, i, 1 / (float)of->key->is.size[0]);
}

clinear_status cln_make_recurrence(cln_case *own, clinear_error *error)
{
    enum { ROWS = 21, HEADS = 2, TOKENS = 3 };
    cln_job *job = &own->work.job;
    bool small = cln_is_small(own);
    uint64_t width = job->k, heads = small ? HEADS : own->work.heads,
             rows = small ? ROWS : job->m / heads, tokens = small ? TOKENS : own->work.tokens,
             decays = job->of.wide_decay ? width : 1;
    recurrence of;
    of.query = CLN_INPUT(own, CLINEAR_F32, width, heads, tokens);
    of.key = CLN_INPUT(own, CLINEAR_F32, width, heads, tokens);
    of.value = CLN_INPUT(own, CLINEAR_F32, rows, heads, tokens);
    of.gate = CLN_INPUT(own, CLINEAR_F32, job->of.corrects ? decays : 1, heads, tokens);
    of.strength = CLN_INPUT(own, CLINEAR_F32, 1, heads, tokens);
    of.rate = CLN_INPUT(own, CLINEAR_F32, decays, heads);
    of.bias = CLN_INPUT(own, CLINEAR_F32, heads);
    of.state = CLN_INPUT(own, CLINEAR_F32, width, rows, heads);
    of.out = CLN_OUTPUT(own, CLINEAR_F32, rows, heads, tokens);
    of.states = CLN_OUTPUT(own, CLINEAR_F32, width, rows, heads);
    of.kept = CLN_OUTPUT(own, CLINEAR_F32, width, rows, heads);
    CLN_TRY(cln_case_fill(own, error));
    job->m = rows * heads;
    own->is.recurrence = (cln_recurrence){.rows = (unsigned)job->m,
                                          .snapshots = 1,
                                          of.query->is,
                                          of.key->is,
                                          of.value->is,
                                          of.gate->is,
                                          of.strength->is,
                                          of.rate->is,
                                          of.bias->is,
                                          of.state->is,
                                          of.out->is,
                                          of.states->is,
                                          of.kept->is,
                                          .cells.limit = 1,
                                          .added_square = added_square};
    if (!small)
        return calm(&of, &job->of), CLINEAR_OK;

    memcpy(of.states->values, of.state->values, (size_t)of.state->count * sizeof(float));
    for (uint64_t i = 0; i < of.out->count; i++)
        advance(&job->of, &of, i % ROWS, i / ROWS % HEADS, i / ROWS / HEADS);
    memcpy(of.kept->values, of.states->values, (size_t)of.state->count * sizeof(float));
    cln_allow(of.out, CLN_F32_ERROR), cln_allow(of.states, CLN_F32_ERROR),
        cln_allow(of.kept, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* ---- RWKV's time mix ------------------------------------------------------------------------- */

typedef struct {
    cln_array *query, *key, *value, *decay, *bonus, *probe, *refill, *state, *out, *states;
} time_mix;

/* One row of a head's state, by the formula of cl/graph/time_mix.cl. */
static void mix(const cln_details *is, const time_mix *of, uint64_t at, uint64_t head,
                uint64_t token)
{
    size_t width = of->key->is.size[0];
    float *row = cln_row(of->states, at, head);
    double probed = is->corrects ? dot(row, cln_row(of->probe, head, token), width) : 0, out = 0;
    for (size_t i = 0; i < width; i++) {
        double before = row[i], added = (double)cln_row(of->key, head, token)[i] *
                                        cln_row(of->value, head, token)[at];
        row[i] = (float)(before * cln_row(of->decay, head, token)[i] + added +
                         probed * cln_row(of->refill, head, token)[i]);
        out += (is->has_bonus ? before + added * cln_row(of->bonus, head, 0)[i] : row[i]) *
               cln_row(of->query, head, token)[i];
    }
    cln_row(of->out, head, token)[at] = (float)(out / 2);
}

/* Over a prompt, random decays and refills would let the states grow without bound. */
static void calm_mix(const time_mix *of)
{
    for (uint64_t i = 0; i < of->decay->count; i++)
        cln_put(of->decay, i, 0.5F), cln_put(of->refill, i, 1 / (float)of->state->count);
}

clinear_status cln_make_time_mix(cln_case *own, clinear_error *error)
{
    enum { ROWS = 21, HEADS = 2, TOKENS = 3 };
    bool small = cln_is_small(own);
    uint64_t width = own->work.job.k, heads = small ? HEADS : own->work.heads,
             rows = small ? ROWS : width, tokens = small ? TOKENS : own->work.tokens;
    time_mix of;
    cln_array **of_tokens[] = {&of.query, &of.key, &of.decay, &of.probe, &of.refill};
    for (size_t i = 0; i < CLN_COUNT(of_tokens); i++)
        *of_tokens[i] = CLN_INPUT(own, CLINEAR_F32, width, heads, tokens);
    of.value = CLN_INPUT(own, CLINEAR_F32, rows, heads, tokens);
    of.bonus = CLN_INPUT(own, CLINEAR_F32, width, heads);
    of.state = CLN_INPUT(own, CLINEAR_F32, width, rows, heads);
    of.out = CLN_OUTPUT(own, CLINEAR_F32, rows, heads, tokens);
    of.states = CLN_OUTPUT(own, CLINEAR_F32, width, rows, heads);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = rows * heads;
    own->is.time_mix = (cln_time_mix){.rows = (unsigned)own->work.job.m,
                                      of.query->is,
                                      of.key->is,
                                      of.value->is,
                                      of.decay->is,
                                      of.bonus->is,
                                      of.probe->is,
                                      of.refill->is,
                                      of.state->is,
                                      of.out->is,
                                      of.states->is,
                                      .scale = 0.5F};
    if (!small)
        return calm_mix(&of), CLINEAR_OK;

    memcpy(of.states->values, of.state->values, (size_t)of.state->count * sizeof(float));
    for (uint64_t i = 0; i < of.out->count; i++)
        mix(&own->work.job.of, &of, i % ROWS, i / ROWS % HEADS, i / ROWS / HEADS);
    cln_allow(of.out, CLN_F32_ERROR), cln_allow(of.states, CLN_F32_ERROR);
    return CLINEAR_OK;
}
