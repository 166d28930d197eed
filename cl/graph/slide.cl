/* One token's short convolution, straight from the cache: a lane takes a channel's earlier values
 * and the new one, and keeps all but the oldest. It reads them all before it writes any, so they
 * may go back to the same cell. */

INLINE global float *channel_in(global uchar *cache, cln_tensor rows, uint cell, uint channel)
{
    return (global float *)(cache + offset_at(rows, (uint4)(0, channel, cell, 0)));
}

KERNEL slide(global const uchar *x, global const uchar *taps, global const uchar *bias,
             global const uchar *cells, global uchar *cache, global uchar *out, const cln_slide is)
{
    uint channel = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (channel >= is.out.size[0])
        return;
    uint cell = min(picked_row(cells, is.cells.indices, 0), is.cells.limit - 1);
    global const float *past = channel_in(cache, is.past, cell, channel);
    global const float *own_taps =
        (global const float *)(taps + offset_at(is.taps, (uint4)(0, channel, 0, 0)));
    float fresh = value_at(x, is.x, (uint4)(0, channel, 0, 0)), values[CLN_MOST_SLID];
    float sum = is_given(is.bias) ? value_at(bias, is.bias, (uint4)(channel, 0, 0, 0)) : 0.0f;
    UNROLLED (uint tap = 0; tap < CLN_MOST_SLID; tap++) {
        values[tap] = tap < is.past.size[0] ? past[tap] : fresh;
        if (tap <= is.past.size[0])
            sum += values[tap] * own_taps[tap];
    }

    global float *kept = channel_in(cache, is.kept, 0, channel);
    UNROLLED (uint tap = 1; tap < CLN_MOST_SLID; tap++)
        if (tap <= is.past.size[0])
            kept[tap - 1] = values[tap];
    *(global float *)(out + offset_at(is.out, (uint4)(channel, 0, 0, 0))) = activate(sum, CLN_SILU);
}
