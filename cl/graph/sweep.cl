/* Moves a window over each channel by itself: pooling, and depthwise convolution. A lane takes one
 * output. */

KERNEL sweep(global const uchar *image, global const uchar *taps, global uchar *out,
             const cln_sweep is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    const uint4 at = coordinates(is.out, index);
    const uint left = at.x * is.window.x.step - is.window.x.padding,
               top = at.y * is.window.y.step - is.window.y.padding;
    float result = is.pooling == CLN_BY_MAXIMUM ? -FLT_MAX : 0.0f;
    uint inside = 0;
    for (uint j = 0; j < is.window.y.taps.count; j++) {
        for (uint i = 0; i < is.window.x.taps.count; i++) {
            uint x = left + i * is.window.x.spread, y = top + j * is.window.y.spread;
            if (x >= is.image.size[0] || y >= is.image.size[1])
                continue;
            float value = value_at(image, is.image, (uint4)(x, y, at.zw));
            if (is.pooling == CLN_BY_TAPS)
                value *= value_at(taps, is.taps, (uint4)(i, j, at.z, 0));
            result = is.pooling == CLN_BY_MAXIMUM ? fmax(result, value) : result + value;
            inside++;
        }
    }
    if (is.pooling == CLN_BY_MEAN)
        result /= is.window.x.taps.count * is.window.y.taps.count;
    if (is.pooling == CLN_BY_MEAN_INSIDE)
        result /= max(inside, 1u);
    store_value(out + offset_at(is.out, at), is.out.type, result);
}
