/* F8_E4M3: four weights in each word. Each has a sign, four bits of exponent and three of fraction.
 * There are no infinities, and all ones is NaN. */

/* The top byte of each weight's f32 gains its sign and, for a NaN, the rest of a full exponent.
 * This is the same for every place, so a compiler works it out once for four weights. */
INLINE Words top_bytes(Words bits)
{
    Words nans = ((bits & 0x7f7f7f7fu) + 0x01010101u) >> 5 & 0x04040404u;
    return nans * 31 | (bits & 0x80808080u);
}

/* As in halves_to_floats, a subnormal is read with a leading one, which is then taken away. */
INLINE Floats decode(Words bits, uint place)
{
    Words size = bits & 127u << 8 * place, top = top_bytes(bits) << (24 - 8 * place) & 0xff000000u;
    Floats normal = as_floats((place == 3 ? size >> 4 : size << (20 - 8 * place)) + (120u << 23));
    return as_floats(as_words(min(normal, normal * 2.0f - 0x1p-6f)) | top);
}
