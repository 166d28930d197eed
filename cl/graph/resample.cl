/* Scales an image. A lane takes one output: the nearest pixel, or a weighted mean of those around
 * it. Past an edge the last pixel repeats, but a filter that smooths leaves those out. */

/* Along one side. */
typedef struct {
    float centre, narrowing;
    int first, end;
} Filter;

INLINE Filter filter_at(const cln_resampling *is, uint at, float scale, uint size)
{
    bool smooths = is->filter == CLN_SMOOTH;
    float reach = smooths ? fmax(1.0f / scale, 1.0f) : is->filter == CLN_CUBIC ? 2.0f : 1.0f;
    float centre = quotient(at + is->centre, scale) - is->centre,
          lead = smooths ? 2 * is->centre : 1.0f;
    Filter filter = {centre, smooths ? 1.0f / reach : 1.0f, floor(centre - reach + lead),
                     floor(centre + reach + lead)};
    if (smooths)
        filter.first = max(filter.first, 0), filter.end = min(filter.end, (int)size);
    return filter;
}

/* The cubic is Keys's, with a slope of -3/4 at 1. */
INLINE float weight_of(const cln_resampling *is, Filter filter, int at)
{
    float d = fabs(at - filter.centre) * filter.narrowing;
    if (is->filter != CLN_CUBIC)
        return fmax(1.0f - d, 0.0f);
    return d <= 1.0f ? (1.25f * d - 2.25f) * d * d + 1.0f
                     : -0.75f * (d - 1.0f) * (d - 2.0f) * (d - 2.0f);
}

INLINE float filtered(global const uchar *image, const cln_resampling *is, uint4 at, uint2 plane)
{
    const Filter across = filter_at(is, at.x, is->scales[0], is->image.size[0]),
                 down = filter_at(is, at.y, is->scales[1], is->image.size[1]);
    float sum = 0.0f, weights = 0.0f;
    for (int y = down.first; y < down.end; y++) {
        for (int x = across.first; x < across.end; x++) {
            float weight = weight_of(is, across, x) * weight_of(is, down, y);
            sum += weight * value_at(image, is->image,
                                     (uint4)(clamp(x, 0, (int)is->image.size[0] - 1),
                                             clamp(y, 0, (int)is->image.size[1] - 1), plane));
            weights += weight;
        }
    }
    return weights > 0.0f ? sum / weights : 0.0f;
}

KERNEL resample(global const uchar *image, global uchar *out, const cln_resampling is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    const uint4 at = coordinates(is.out, index);
#define NEAREST(i) min((uint)quotient(PICK_4(at, i), is.scales[i]), is.image.size[i] - 1)
    const uint4 nearest = (uint4)(LIST_4(NEAREST));
    store_value(out + offset_at(is.out, at), is.out.type,
                is.filter == CLN_NEAREST ? value_at(image, is.image, nearest)
                                         : filtered(image, &is, at, nearest.zw));
}
