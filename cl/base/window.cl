/* Reads an image as if it were unfolded, with zeros for its padding. The window moves along
 * WINDOW_SIDES sides, 2 or 3. A spot is three coordinates and a byte offset, and spots add up. */

INLINE uint take_digit_in(uint *index, cln_base base)
{
    uint rest = mul_hi(*index, base.inverse), digit = *index - rest * base.count;
    uint is_short = digit >= base.count;
    *index = rest + is_short;
    return is_short ? digit - base.count : digit;
}

INLINE uint4 spot_at(const cln_window *window, uint x, uint y, uint z, uint channel)
{
    return (uint4)(x, y, z,
                   x * window->x.stride + y * window->y.stride + z * window->z.stride +
                       channel * window->channel_stride);
}

/* Where the window of this row begins. */
INLINE uint4 corner_of(const cln_window *window, uint row)
{
    uint x = take_digit_in(&row, window->x.places);
    uint y = WINDOW_SIDES == 3 ? take_digit_in(&row, window->y.places) : row;
    return spot_at(window, x * window->x.step - window->x.padding,
                   y * window->y.step - window->y.padding,
                   WINDOW_SIDES == 3 ? row * window->z.step - window->z.padding : 0, 0);
}

/* From a corner to this column's value. */
INLINE uint4 tap_of(const cln_window *window, uint column)
{
    uint x = take_digit_in(&column, window->x.taps), y = take_digit_in(&column, window->y.taps);
    uint z = WINDOW_SIDES == 3 ? take_digit_in(&column, window->z.taps) : 0;
    return spot_at(window, x * window->x.spread, y * window->y.spread, z * window->z.spread,
                   column);
}

INLINE float pixel_at(global const uchar *image, const cln_window *window, uint4 spot, uint type,
                      bool is_wanted)
{
    bool is_inside = is_wanted & (spot.x < window->x.size) & (spot.y < window->y.size) &
                     (WINDOW_SIDES < 3 || spot.z < window->z.size);
    float value = load_value(image + (is_inside ? spot.w : 0), type);
    return is_inside ? value : 0.0f;
}
