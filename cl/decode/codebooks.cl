/* Quants that index a table of levels. */

#define IQ4_LEVELS (int16)(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)

/* Replaces each byte, 0 to 15, by its IQ4 level plus 128. */
INLINE Words iq4_levels(Words codes)
{
    return look_up(codes, IQ4_LEVELS + 128);
}

/* Replaces each byte, an E2M1 float, by twice its value plus 16. Codes 0 to 7 stand for 0, 1, 2, 3,
 * 4, 6, 8 and 12, and bit 3 for the sign. Without an instruction, arithmetic beats a table. */
INLINE Words e2m1_levels(Words codes)
{
#if HAS_LOOKUP
    return look_up(codes, (int16)(0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12) + 16);
#else
    Words beyond_four = codes & (((codes >> 2) & EACH_BYTE(1)) * 3);
    Words size = (codes & EACH_BYTE(7)) + beyond_four + (beyond_four & (beyond_four << 1));
    Words negative = (codes >> 3) & EACH_BYTE(1);
    return ((size | EACH_BYTE(16)) ^ (negative * 31)) + negative;
#endif
}
