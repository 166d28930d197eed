/* Cases of a model's size, for operations whose small ones have odd shapes. Each takes the form
 * that models use most, for about as many lanes as its job has. */
#include "base/sizes.h"
#include "cases/graph_cases.h"
#include "cases/images.h"
#include "kernels/window.h"

#include <math.h>

enum { SIDE = 64, PIXELS = SIDE * SIDE };

static const cln_taps usual_taps = {3, 3, 1};

/* More lanes than this would only take more time and memory. */
static uint64_t channels_for(const cln_case *own, uint64_t lanes_for_each)
{
    enum { MOST_LANES = 1 << 22 };
    return cln_div_up(cln_min(own->work.job.m, MOST_LANES), lanes_for_each);
}

static unsigned take_lanes(cln_case *own, uint64_t count)
{
    own->share = (double)count / (double)own->work.job.m;
    own->work.job.m = count;
    return (unsigned)count;
}

/* ---- Images ---------------------------------------------------------------------------------- */

clinear_status cln_make_lifesize_unfolding(cln_case *own, clinear_error *error)
{
    const cln_window window = cln_lifesize_window(usual_taps, PIXELS, CLINEAR_F32);
    uint64_t taps = cln_window_taps(&window), length = taps * channels_for(own, taps * PIXELS);
    cln_array *image = cln_case_add(own, cln_images_for(&window, CLINEAR_F32, length, 1)),
              *out = CLN_OUTPUT(own, CLINEAR_F16, length, PIXELS);
    own->is.unfolding = (cln_unfolding){.count = take_lanes(own, out->count),
                                        .places = PIXELS,
                                        (unsigned)length,
                                        image->is,
                                        out->is,
                                        window};
    return cln_case_fill(own, error);
}

/* A depthwise convolution. */
clinear_status cln_make_lifesize_sweep(cln_case *own, clinear_error *error)
{
    uint64_t channels = channels_for(own, PIXELS);
    cln_array *image = CLN_INPUT(own, CLINEAR_F32, SIDE, SIDE, channels),
              *taps = CLN_INPUT(own, CLINEAR_F16, usual_taps.across, usual_taps.down, channels),
              *out = CLN_OUTPUT(own, CLINEAR_F32, SIDE, SIDE, channels);
    own->is.sweep = (cln_sweep){.count = take_lanes(own, out->count),
                                image->is,
                                taps->is,
                                out->is,
                                cln_lifesize_window(usual_taps, PIXELS, CLINEAR_F32),
                                CLN_BY_TAPS};
    return cln_case_fill(own, error);
}

/* It doubles each side. */
clinear_status cln_make_lifesize_splat(cln_case *own, clinear_error *error)
{
    enum { STEP = 2, INPUTS = 64 };
    uint64_t channels = CLN_SPLAT_EACH * channels_for(own, PIXELS);
    cln_array *image = CLN_INPUT(own, CLINEAR_F32, SIDE / STEP, SIDE / STEP, INPUTS),
              *taps = CLN_INPUT(own, CLINEAR_F16, STEP, STEP, channels, INPUTS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, SIDE, SIDE, channels);
    own->is.splat = (cln_splat){.count = take_lanes(own, out->count / CLN_SPLAT_EACH),
                                image->is,
                                taps->is,
                                out->is,
                                STEP,
                                .places = SIDE / STEP};
    return cln_case_fill(own, error);
}

clinear_status cln_make_lifesize_resampling(cln_case *own, clinear_error *error)
{
    enum { SCALE = 2 };
    uint64_t channels = channels_for(own, PIXELS);
    cln_array *image = CLN_INPUT(own, CLINEAR_F32, SIDE / SCALE, SIDE / SCALE, channels),
              *out = CLN_OUTPUT(own, CLINEAR_F32, SIDE, SIDE, channels);
    own->is.resampling = (cln_resampling){.count = take_lanes(own, out->count),
                                          image->is,
                                          out->is,
                                          CLN_NEAREST,
                                          {SCALE, SCALE, 1, 1},
                                          .centre = 0.5F};
    return cln_case_fill(own, error);
}

/* The channels of two images. */
clinear_status cln_make_lifesize_join(cln_case *own, clinear_error *error)
{
    uint64_t channels = channels_for(own, (uint64_t)2 * PIXELS);
    cln_array *a = CLN_INPUT(own, CLINEAR_F32, SIDE, SIDE, channels),
              *b = CLN_INPUT(own, CLINEAR_F32, SIDE, SIDE, channels),
              *out = CLN_OUTPUT(own, CLINEAR_F32, SIDE, SIDE, 2 * channels);
    own->is.join = (cln_join){.count = take_lanes(own, out->count),
                              a->is,
                              b->is,
                              out->is,
                              .b_corner = {0, 0, (unsigned)channels},
                              .block_bytes = sizeof(float)};
    return cln_case_fill(own, error);
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* The waves of one time. */
clinear_status cln_make_lifesize_ramp(cln_case *own, clinear_error *error)
{
    enum { LONGEST_PERIOD = 10000 };
    uint64_t frequencies = channels_for(own, 2);
    cln_array *time = CLN_INPUT(own, CLINEAR_F32, 1),
              *out = CLN_OUTPUT(own, CLINEAR_F32, 2 * frequencies);
    own->is.ramp = (cln_ramp){.count = take_lanes(own, out->count),
                              time->is,
                              out->is,
                              (unsigned)frequencies,
                              .step = -log2f(LONGEST_PERIOD) / (float)frequencies};
    return cln_case_fill(own, error);
}

clinear_status cln_make_lifesize_accumulation(cln_case *own, clinear_error *error)
{
    const cln_job *job = &own->work.job;
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, job->k, job->m),
              *out = CLN_OUTPUT(own, CLINEAR_F32, job->k, job->m);
    own->is.accumulation = (cln_accumulation){.x = x->is, out->is};
    return cln_case_fill(own, error);
}

/* The first pass of a sampler's TOP_K, which takes most of its time. */
clinear_status cln_make_lifesize_sorting(cln_case *own, clinear_error *error)
{
    enum { SPAN = 64, KEPT = 40 };
    uint64_t count = cln_max(channels_for(own, SPAN), 2);
    cln_array *x = CLN_INPUT(own, CLINEAR_F32, count * SPAN),
              *runs = CLN_OUTPUT(own, CLN_INDICES, 2, KEPT, count);
    own->is.argsort = (cln_argsort){.count = take_lanes(own, x->count),
                                    .x = x->is,
                                    .from = {.count = (unsigned)x->count, 1, 1},
                                    {runs->is.offset, (unsigned)count, SPAN, KEPT},
                                    .descending = true};
    return cln_case_fill(own, error);
}

/* All cells weigh the same. */
clinear_status cln_make_lifesize_blending(cln_case *own, clinear_error *error)
{
    const cln_work *work = &own->work;
    uint64_t tokens = work->job.m, all_heads = work->heads * work->job.of.ratio;
    cln_array *weights = CLN_INPUT(own, CLINEAR_F32, work->cells, tokens, all_heads),
              *v = CLN_INPUT(own, work->job.format->info.type, work->width, work->cells,
                             work->heads),
              *out = CLN_OUTPUT(own, CLINEAR_F32, work->width, all_heads, tokens);
    CLN_TRY(cln_case_fill(own, error));
    for (uint64_t i = 0; i < weights->count; i++)
        cln_put(weights, i, 1 / (float)work->cells);
    own->is.blending = (cln_blending){.ratio = work->job.of.ratio, weights->is, v->is, out->is};
    return CLINEAR_OK;
}
