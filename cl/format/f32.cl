/* F32: one weight in each word. */

INLINE Floats decode(Words bits, uint place)
{
    return as_floats(bits);
}
