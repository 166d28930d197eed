/* Transposed convolution: each pixel spreads over a window of the result. A lane takes a few
 * channels of one pixel of the result, and gathers all that reaches them. */

/* Of the pixels whose windows hold `at`, the first and the one after the last. */
INLINE uint2 reaching(uint at, uint step, uint taps, uint places)
{
    return (uint2)(at < taps ? 0 : (at - taps) / step + 1, min(at / step + 1, places));
}

KERNEL splat(global const uchar *image, global const uchar *taps, global uchar *out,
             const cln_splat is)
{
    uint item = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (item >= is.count)
        return;
    const uint x = take_digit(&item, is.out.size[0]), y = take_digit(&item, is.out.size[1]);
    const uint first = take_digit(&item, DIV_UP(is.out.size[2], CLN_SPLAT_EACH)) * CLN_SPLAT_EACH;
    const uint2 columns = reaching(x + is.padding, is.step, is.taps.size[0], is.places),
                rows = reaching(y, is.step, is.taps.size[1], max(is.image.size[1], 1u));
    float4 sums = 0.0f;
    for (uint row = rows.x; row < rows.y; row++) {
        for (uint column = columns.x; column < columns.y; column++) {
            const uint2 tap = (uint2)(x + is.padding, y) - (uint2)(column, row) * is.step;
            for (uint c = 0; c < is.taps.size[3]; c++) {
#define TAP(i)                                                                                     \
    value_at(taps + column * is.place_stride, is.taps,                                             \
             (uint4)(tap, min(first + i, is.out.size[2] - 1), c))
                sums +=
                    (float4)(LIST_4(TAP)) *
                    (is_given(is.image) ? value_at(image, is.image, (uint4)(column, row, c, item))
                                        : 1.0f);
            }
        }
    }
    UNROLLED (uint i = 0; i < 4; i++)
        if (first + i < is.out.size[2])
            store_value(out + offset_at(is.out, (uint4)(x, y, first + i, item)), is.out.type,
                        PICK_4(sums, i));
}
