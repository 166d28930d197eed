/* The short convolution of hybrid models: each channel has its own few taps, which slide along its
 * tokens. A bias and a SiLU may follow. A lane takes one channel through a few tokens, so that
 * neighbouring lanes store neighbouring values and each keeps reading one line. */

KERNEL convolve(global const uchar *x, global const uchar *taps, global const uchar *bias,
                global uchar *out, const cln_convolution is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    uint channel = take_digit(&index, is.out.size[0]);
    uint first =
        take_digit(&index, DIV_UP(is.out.size[1], CLN_CONVOLVED_EACH)) * CLN_CONVOLVED_EACH;
    if (index >= is.out.size[2])
        return;
    global const float *line =
        (global const float *)(x + offset_at(is.x, (uint4)(first, channel, index, 0)));
    global const float *own_taps =
        (global const float *)(taps + offset_at(is.taps, (uint4)(0, channel, 0, 0)));
    float added = is_given(is.bias) ? value_at(bias, is.bias, (uint4)(channel, 0, 0, 0)) : 0.0f;
    for (uint t = 0; t < min((uint)CLN_CONVOLVED_EACH, is.out.size[1] - first); t++) {
        float sum = added;
        UNROLL_BY(4)
        for (uint tap = 0; tap < is.taps.size[0]; tap++)
            sum += line[t + tap] * own_taps[tap];
        *(global float *)(out + offset_at(is.out, (uint4)(channel, first + t, index, 0))) =
            is.activates ? activate(sum, CLN_SILU) : sum;
    }
}
