/* Quants that index a table: of levels, or of several weights at once. */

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

#if BOOK_WORDS

/* ---- Codebooks, as src/format/codebooks.c expands them --------------------------------------- */

#define SIGNED_ZERO CLN_BOOK_ZERO
#define SHIFTED_ZERO 9

INLINE Words look_up_words(Book book, Words entries)
{
#define WORD_AT(i) book[PICK(entries, i)]
    return FOR_WORDS(WORD_AT);
}

/* Both words of an eight have its entry. */
INLINE Words look_up_eights(Book book, Words entries, uint first)
{
#define HALF_AT(i) PICK_2(((BOOK_SPACE const uint2 *)book)[PICK(entries, i / 2 * 2)], i)
    return WORDS == 1 ? look_up_words(book, 2 * entries + first / 4 % 2) : FOR_WORDS(HALF_AT);
}

/* Fills the bytes of the negative weights. Both words of an eight have its `count` signs. If that
 * is 7, the last makes the minuses even. Products spread the bits over the bytes' tops, which is
 * quicker than a table in local memory. */
INLINE Words negatives(Words signs, uint count, uint first)
{
    Words low = (signs & 15) * 0x10204080u, high = (signs & ((1u << count) - 16)) * 0x01020408u;
    if (count == 7)
        high |= (((low ^ high) & EACH_BYTE(128u)) * EACH_BYTE(1)) & 0x80000000u;
    return sign_masks(bitselect(low, high, 0 - word_in_group(first) % 2));
}

INLINE Words with_signs(Words weights, Words signs, uint count, uint first)
{
    return bitselect(weights, EACH_BYTE(2u * SIGNED_ZERO) - weights,
                     negatives(signs, count, first));
}

/* -1, 0 or 1, plus an eighth or, where the low bit says so, minus one; in eighths. */
INLINE Words shifted_trits(Book book, Words entries, Words downwards, uint first)
{
    Words trits = look_up_words(book, entries) >> (word_in_group(first) % 2 * 4);
    return ((trits & EACH_BYTE(3)) << 3) | ((~downwards & 1) * EACH_BYTE(2));
}

/* 2s + 1 for the slice's groups of 16, from the two fields of `width` bits that its 32 have. */
INLINE float2 odd_scales(uint fields, uint width, uint first)
{
    uint2 own = (uint2)(fields >> (first / 16 % 2 * width), fields >> width) & ((1u << width) - 1);
    return convert_float2(2 * own + 1);
}

#endif
