#include "cases/heads.h"

#include "base/sizes.h"
#include "cases/graph_cases.h"
#include "kernels/attention.h"

#include <math.h>

enum { MIXED = 32 };

/* Q stays where it is, V is not rotated, and only a small case has biases. */
static void add_chain(cln_case *own, cln_heads_case *of, size_t which, cln_array *to)
{
    const cln_details *details = &own->work.job.of;
    uint64_t width = to->is.size[0], count = to->is.size[1], tokens = of->positions->count;
    cln_chain_arrays *arrays = &of->chains[which];
    arrays->from = CLN_INPUT(own, CLINEAR_F32, width, count, tokens);
    arrays->bias = CLN_INPUT(own, CLINEAR_F32, width, count);
    arrays->weight = CLN_INPUT(own, CLINEAR_F32, width);
    arrays->to = to;
    of->is->chains[which] = (cln_chain){
        .flags = (cln_is_small(own) ? CLN_ADDS_BIAS : 0U) |
                 (details->norms && which < 2 ? CLN_NORMS | CLN_WEIGHS : 0U) |
                 (which < 2 ? CLN_ROTATES : 0U) | (which > 0 ? CLN_SCATTERS : 0U),
        .from = arrays->from->is,
        .to = to->is,
        .bias = arrays->bias->is.offset,
        .weight = arrays->weight->is.offset,
        .cells = of->cells->is.offset,
        .mixer = of->mixer->is.offset,
        .cell_stride = sizeof(cl_uint),
        .mixer_width = details->staged && width % MIXED == 0 && own->work.turn ? MIXED : 0,
        .epsilon = 0.1F,
        .scale = which ? 1 : 0.5F};
}

cln_heads_case cln_add_chains(cln_case *own, cln_heads *is, cln_array *const to[CLN_CHAINS])
{
    cln_heads_case of = {.is = is};
    of.positions = CLN_INPUT(own, CLN_INDICES, to[0]->is.size[2]);
    of.cells = CLN_INPUT(own, CLN_INDICES, to[0]->is.size[2]);
    of.mixer = CLN_INPUT(own, CLINEAR_F32, MIXED, MIXED);
    is->rope = (cln_rope){own->work.turn ? CLN_HALVES : CLN_NEIGHBOURS,
                          .width = (unsigned)cln_min(to[0]->is.size[0], to[1]->is.size[0]),
                          .positions = of.positions->is.offset,
                          .log2_ratio = -0.1F,
                          .frequency_scale = 1,
                          .magnitude = 1};
    for (size_t which = 0; which < CLN_CHAINS; which++)
        add_chain(own, &of, which, to[which]);
    return of;
}

static void rotate(const cln_rope *rope, double position, double *head)
{
    for (size_t pair = 0, pairs = rope->width / 2; pair < pairs; pair++) {
        double *a = &head[rope->pairing == CLN_HALVES ? pair : 2 * pair],
               *b = a + (rope->pairing == CLN_HALVES ? pairs : 1);
        double angle = position * exp2((double)pair * rope->log2_ratio), first = *a;
        *a = first * cos(angle) - *b * sin(angle);
        *b = first * sin(angle) + *b * cos(angle);
    }
}

static void pass_through(const cln_heads_case *of, size_t which, uint64_t head, uint64_t token)
{
    const cln_chain *stages = &of->is->chains[which];
    const cln_chain_arrays *arrays = &of->chains[which];
    size_t width = stages->from.size[0];
    double values[CLN_WIDEST_HEAD] = {0}, squares = 0;
    for (size_t i = 0; i < width; i++) {
        values[i] = cln_row(arrays->from, head, token)[i] + cln_row(arrays->bias, head, 0)[i];
        squares += values[i] * values[i];
    }
    for (size_t i = 0; stages->flags & CLN_NORMS && i < width; i++)
        values[i] *= arrays->weight->values[i] / sqrt(squares / (double)width + stages->epsilon);
    if (stages->flags & CLN_ROTATES)
        rotate(&of->is->rope, of->positions->values[token], values);
    float *to = cln_row(arrays->to, head,
                        stages->flags & CLN_SCATTERS ? (uint64_t)of->cells->values[token] : token);
    for (size_t i = 0; i < width; i++) {
        double value = stages->mixer_width ? 0 : values[i];
        for (size_t j = 0; j < stages->mixer_width; j++)
            value += cln_row(of->mixer, i % MIXED, 0)[j] * values[i / MIXED * MIXED + j];
        to[i] = (float)value * stages->scale;
    }
}

void cln_run_chains(cln_case *own, const cln_heads_case *of, uint64_t first_cell)
{
    uint64_t tokens = of->positions->count;
    cln_shuffle(own, of->positions, 0, tokens, 7);
    cln_shuffle(own, of->cells, 0, tokens, 1);
    for (uint64_t token = 0; token < tokens; token++)
        cln_put(of->cells, token, (float)(first_cell + ((const uint32_t *)of->cells->host)[token]));
    for (size_t which = 0; cln_is_small(own) && which < CLN_CHAINS; which++)
        for (uint64_t row = 0; row < of->chains[which].from->is.size[1] * tokens; row++)
            pass_through(of, which, row / tokens, row % tokens);
}

clinear_status cln_make_heads(cln_case *own, clinear_error *error)
{
    enum { WIDTH = 160, HEADS = 4, TOKENS = 3 };
    cln_job *job = &own->work.job;
    bool small = cln_is_small(own);
    uint64_t width = small && !job->of.staged ? WIDTH : job->k,
             tokens = small ? TOKENS : own->work.tokens;
    cln_array *to[CLN_CHAINS];
    for (size_t which = 0; which < CLN_CHAINS; which++) {
        clinear_type type = job->of.encoded[which] ? job->of.encoded[which]
                            : which                ? CLINEAR_F16
                                                   : CLINEAR_F32;
        to[which] =
            CLN_OUTPUT(own, type, width - width % cln_format_of(type)->info.block_values,
                       small ? HEADS : own->work.heads * (which ? 1 : job->of.ratio), tokens);
    }
    const cln_heads_case of = cln_add_chains(own, &own->is.heads, to);
    CLN_TRY(cln_case_fill(own, error));
    cln_run_chains(own, &of, 0);
    job->m = 0;
    for (size_t which = 0; which < CLN_CHAINS; which++) {
        cln_chain *chain = &own->is.heads.chains[which];
        uint64_t count = chain->from.size[1];
        chain->heads_each = job->of.staged ? 1
                            : small        ? 2
                                    : cln_heads_for_each_group(own->venue.profile, count, tokens);
        job->m += chain->groups = (unsigned)(count * tokens / chain->heads_each);
        if (small)
            cln_allow(to[which], CLN_F32_ERROR);
    }
    return CLINEAR_OK;
}
