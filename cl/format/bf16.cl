/* BF16: two weights in each word, each the upper half of an f32. */

INLINE Floats decode(Words bits, uint place)
{
    return as_floats(bits >> place * 16 << 16);
}
