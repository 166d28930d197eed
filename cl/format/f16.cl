/* F16: two weights in each word. */

INLINE Floats decode(Words bits, uint place)
{
#if HAS_HALVES && !SIMD
#define WIDENED(i) widen_half(PICK(bits, i) >> place * 16)
    return (Floats)(JOIN(LIST_, WORDS)(WIDENED));
#else
    return halves_to_floats(bits >> place * 16);
#endif
}
