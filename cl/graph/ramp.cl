/* Values that follow from their places: a range, or the waves that stand for a diffusion's times.
 */

KERNEL ramp(global const uchar *times, global uchar *out, const cln_ramp is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    uint4 at = coordinates(is.out, index);
    float value = is.start + is.step * at.x;
    if (is_given(is.times)) {
        bool is_sine = at.x >= is.frequencies;
        float angle = value_at(times, is.times, (uint4)(at.y, 0, 0, 0)) *
                      exp2(is.step * (is_sine ? at.x - is.frequencies : at.x));
        value = !is_sine ? cosine(angle) : at.x < 2 * is.frequencies ? sine(angle) : 0.0f;
    }
    store_value(out + offset_at(is.out, at), is.out.type, value);
}
