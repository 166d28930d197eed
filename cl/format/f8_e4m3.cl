/* F8_E4M3: four weights in each word. Each has a sign, four bits of exponent and three of fraction.
 * There are no infinities, and all ones is NaN. */

INLINE Floats decode(Words bits, uint place)
{
    Words byte = bits >> (8 * place), size = byte & 127;
    Words as_half = ((byte & 128) << 8) | (size << 7) | ((size + 1) / 128 * 0x7e00u);
    return halves_to_floats(as_half) * 256.0f;
}
