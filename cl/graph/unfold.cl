/* Stores an unfolded image, for a graph that does more with it than one product. A lane takes a
 * value.
 */

KERNEL unfold(global const uchar *image, global uchar *out, const cln_unfolding is)
{
    const uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    uint rest = index, column = take_digit(&rest, is.length);
    rest += is.first_row;
    uint4 spot = corner_of(&is.window, take_digit(&rest, is.places)) + tap_of(&is.window, column);
    store_value(out + offset_at(is.out, (uint4)(index, 0, 0, 0)), is.out.type,
                pixel_at(image + offset_at(is.image, (uint4)(0, 0, 0, rest)), &is.window, spot,
                         is.image.type, true));
}
