#include "cases/images.h"

#include "cases/graph_cases.h"
#include "kernels/window.h"

#include <math.h>

enum { CHANNELS = 5, IMAGES = 2, PLACES = 70 };

/* The last window hangs over the image by its padding. */
static cln_window_side side_of(unsigned taps, uint64_t places, unsigned step, unsigned spread,
                               unsigned padding, unsigned stride)
{
    unsigned size = (unsigned)(places - 1) * step + (taps - 1) * spread + 1 - 2 * padding;
    return (cln_window_side){
        cln_base_of(taps), cln_base_of(places), size, stride, step, spread, padding};
}

cln_window cln_small_window(uint32_t sides, uint64_t places, clinear_type type)
{
    enum { ACROSS = 7, DEEP = 2 };
    bool is_solid = sides == 3;
    cln_window is = {.x = side_of(3, ACROSS, 2, 1, 1, cln_format_of(type)->info.block_bytes)};
    is.y = side_of(2, cln_div_up(places, is_solid ? ACROSS * DEEP : ACROSS) + 2, 1, 3, 2,
                   is.x.size * is.x.stride);
    is.z = side_of(is_solid ? 2 : 1, is_solid ? DEEP : 1, 3, 2, is_solid, is.y.size * is.y.stride);
    is.channel_stride = is.z.size * is.z.stride;
    return is;
}

/* Patches lie side by side, and need no padding. */
cln_window cln_lifesize_window(cln_taps taps, uint64_t places, clinear_type type)
{
    uint64_t across = taps.down > 1 ? (uint64_t)sqrt((double)places) : places;
    bool pads = taps.step < taps.across;
    cln_window is = {.x = side_of(taps.across, across, taps.step, 1, pads ? taps.across / 2 : 0,
                                  cln_format_of(type)->info.block_bytes)};
    is.y = side_of(taps.down, cln_div_up(places, across), taps.step, 1, pads ? taps.down / 2 : 0,
                   is.x.size * is.x.stride);
    is.z = side_of(1, 1, 1, 1, 0, is.y.size * is.y.stride);
    is.channel_stride = is.z.stride;
    return is;
}

cln_sketch cln_images_for(const cln_window *window, clinear_type type, uint64_t length,
                          uint64_t count)
{
    return (cln_sketch){type, .size = {window->x.size, (uint64_t)window->y.size * window->z.size,
                                       cln_div_up(length, cln_window_taps(window)), count}};
}

static float pixel_at(const cln_array *images, uint64_t x, uint64_t y, uint64_t channel,
                      uint64_t image)
{
    return cln_row(images, y, image * images->is.size[2] + channel)[x];
}

float cln_unfolded_value(const cln_window *window, const cln_array *images, uint64_t image,
                         uint64_t row, uint64_t column)
{
    const cln_window_side *sides[] = {&window->x, &window->y, &window->z};
    uint64_t at[3];
    for (size_t i = 0; i < 3; i++) {
        const cln_window_side *side = sides[i];
        at[i] = row % side->places.count * side->step + column % side->taps.count * side->spread -
                side->padding;
        if (at[i] >= side->size)
            return NAN;
        row /= side->places.count, column /= side->taps.count;
    }
    return pixel_at(images, at[0], at[2] * window->y.size + at[1], column, image);
}

/* ---- Windows --------------------------------------------------------------------------------- */

/* All but the first row. */
clinear_status cln_make_unfolding(cln_case *own, clinear_error *error)
{
    const cln_window window = cln_small_window(own->work.job.window_sides, PLACES, CLINEAR_F32);
    uint64_t length = CHANNELS * cln_window_taps(&window), places = cln_window_places(&window);
    cln_array *images = cln_case_add(own, cln_images_for(&window, CLINEAR_F32, length, IMAGES)),
              *out = CLN_OUTPUT(own, CLINEAR_F16, length, IMAGES * places - 1);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = out->count;
    own->is.unfolding = (cln_unfolding){.count = (unsigned)out->count,
                                        .first_row = 1,
                                        (unsigned)places,
                                        (unsigned)length,
                                        images->is,
                                        out->is,
                                        window};
    for (uint64_t i = 0; i < out->count; i++) {
        uint64_t row = i / length + 1;
        float value = cln_unfolded_value(&window, images, row / places, row % places, i % length);
        out->values[i] = isnan(value) ? 0 : value;
    }
    cln_allow(out, 0);
    return CLINEAR_OK;
}

/* Each turn pools in another way. */
clinear_status cln_make_sweep(cln_case *own, clinear_error *error)
{
    const cln_window window = cln_small_window(2, PLACES, CLINEAR_F32);
    uint64_t count = cln_window_taps(&window), places = cln_window_places(&window);
    unsigned pooling = own->work.turn;
    cln_array *images =
                  cln_case_add(own, cln_images_for(&window, CLINEAR_F32, CHANNELS * count, IMAGES)),
              *taps =
                  CLN_INPUT(own, CLINEAR_F16, window.x.taps.count, window.y.taps.count, CHANNELS),
              *out = CLN_OUTPUT(own, CLINEAR_F32, window.x.places.count, window.y.places.count,
                                CHANNELS, IMAGES);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = out->count;
    own->is.sweep =
        (cln_sweep){.count = (unsigned)out->count, images->is, taps->is, out->is, window, pooling};
    for (uint64_t i = 0; i < out->count; i++) {
        double sum = 0, most = NAN, inside = 0;
        for (uint64_t first = i / places % CHANNELS * count, tap = first; tap < first + count;
             tap++) {
            double value =
                cln_unfolded_value(&window, images, i / places / CHANNELS, i % places, tap);
            if (!isnan(value))
                sum += value * (pooling == CLN_BY_TAPS ? taps->values[tap] : 1),
                    most = fmax(most, value), inside++;
        }
        const double results[] = {[CLN_BY_TAPS] = sum,
                                  [CLN_BY_MAXIMUM] = most,
                                  [CLN_BY_MEAN] = sum / (double)count,
                                  [CLN_BY_MEAN_INSIDE] = sum / fmax(inside, 1)};
        out->values[i] = (float)results[pooling];
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* The answer goes the other way: each pixel is spread. In the second turn there is no image, and
 * the last side of the taps counts places. */
clinear_status cln_make_splat(cln_case *own, clinear_error *error)
{
    enum { WIDE = 6, TAPS = 3, STEP = 2, PADDING = 1 };
    bool has_image = own->work.turn == 0;
    uint64_t high = has_image ? 4 : 1, inputs = has_image ? 3 : 1,
             tap_count = has_image ? TAPS * TAPS : TAPS;
    cln_array *image = CLN_INPUT(own, CLINEAR_F32, WIDE, high, inputs),
              *taps = CLN_INPUT(own, CLINEAR_F16, TAPS, tap_count / TAPS, CHANNELS,
                                has_image ? inputs : WIDE),
              *out = CLN_OUTPUT(own, CLINEAR_F32, (WIDE - 1) * STEP + TAPS - 2 * PADDING,
                                (high - 1) * STEP + tap_count / TAPS, CHANNELS);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = out->count / CHANNELS * cln_div_up(CHANNELS, CLN_SPLAT_EACH);
    cln_splat *is = &own->is.splat;
    *is = (cln_splat){.count = (unsigned)own->work.job.m,
                      image->is,
                      taps->is,
                      out->is,
                      STEP,
                      PADDING,
                      .places = WIDE};
    if (!has_image)
        is->image.size[0] = 0, is->taps.size[3] = 1, is->place_stride = is->taps.stride[3];
    for (uint64_t pixel = 0; pixel < image->count; pixel++) {
        const float *own_taps =
            cln_row(taps, 0, (has_image ? pixel / WIDE / high : pixel) * CHANNELS);
        for (uint64_t tap = 0; tap < CHANNELS * tap_count; tap++) {
            uint64_t x = pixel % WIDE * STEP + tap % TAPS - PADDING,
                     y = pixel / WIDE % high * STEP + tap % tap_count / TAPS;
            if (x < out->is.size[0])
                cln_row(out, y, tap / tap_count)[x] +=
                    own_taps[tap] * (has_image ? image->values[pixel] : 1);
        }
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}

/* ---- Scaling --------------------------------------------------------------------------------- */

/* Of the pixel at `from`, along one side, in the result's pixel `to`. */
static double weight_in(unsigned filter, int from, uint64_t to, double scale, int size)
{
    double d = fabs(from + 0.5 - ((double)to + 0.5) / scale);
    switch (filter) {
    case CLN_NEAREST:
        return from == (int)((double)to / scale);
    case CLN_CUBIC:
        return d < 1   ? 1.25 * pow(d, 3) - 2.25 * d * d + 1
               : d < 2 ? -0.75 * pow(d, 3) + 3.75 * d * d - 6 * d + 3
                       : 0;
    case CLN_SMOOTH:
        return from < 0 || from >= size ? 0 : fmax(1 - d * fmin(scale, 1), 0);
    default:
        return fmax(1 - d, 0);
    }
}

/* Wider and lower. Each turn has another filter. */
clinear_status cln_make_resampling(cln_case *own, clinear_error *error)
{
    enum { WIDE = 6, HIGH = 16, WIDER = 15, LOWER = 6, MARGIN = 2 };
    cln_array *image = CLN_INPUT(own, CLINEAR_F32, WIDE, HIGH, IMAGES),
              *out = CLN_OUTPUT(own, CLINEAR_F32, WIDER, LOWER, IMAGES);
    CLN_TRY(cln_case_fill(own, error));
    own->work.job.m = out->count;
    cln_resampling *is = &own->is.resampling;
    *is = (cln_resampling){.count = (unsigned)out->count,
                           image->is,
                           out->is,
                           own->work.turn,
                           {(float)WIDER / WIDE, (float)LOWER / HIGH, 1, 1},
                           .centre = 0.5F};
    for (uint64_t i = 0; i < out->count; i++) {
        double sum = 0, weights = 0;
        for (int y = -MARGIN; y < HIGH + MARGIN; y++) {
            for (int x = -MARGIN; x < WIDE + MARGIN; x++) {
                double weight = weight_in(is->filter, x, i % WIDER, is->scales[0], WIDE) *
                                weight_in(is->filter, y, i / WIDER % LOWER, is->scales[1], HIGH);
                sum +=
                    weight * pixel_at(image, (uint64_t)fmin(fmax(x, 0), WIDE - 1),
                                      (uint64_t)fmin(fmax(y, 0), HIGH - 1), i / WIDER / LOWER, 0);
                weights += weight;
            }
        }
        out->values[i] = (float)(sum / weights);
    }
    cln_allow(out, CLN_F32_ERROR);
    return CLINEAR_OK;
}
