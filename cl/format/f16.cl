/* F16: two weights in each word. */

INLINE Floats decode(Words bits, uint place)
{
    return halves_to_floats(bits >> place * 16);
}
