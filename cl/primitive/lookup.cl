/* Picking bytes: from a table, and from two words. */

#define EACH_BYTE(value) ((value)*0x01010101u)
#define HAS_LOOKUP (lookup_by_nvidia + 0 || lookup_by_x86 + 0)

/* A GPU looks words up one by one, and so holds few choices at a time. */
#if SIMD
typedef Words Codes;
#else
typedef uint Codes;
#endif

/* A tree of selections serves four bytes at once and touches no memory. */
INLINE Codes select_levels(Codes codes, int16 table)
{
    Codes choices[8];
    UNROLLED (uint i = 0; i < 8; i++) {
        uint even = PICK_8(table.even, i), odd = PICK_8(table.odd, i);
        choices[i] = EACH_BYTE(even) + (codes & EACH_BYTE(1)) * (odd - even);
    }
    UNROLLED (uint bit = 1; bit < 4; bit++) {
        Codes mask = ((codes >> bit) & EACH_BYTE(1)) * 255;
        UNROLLED (uint i = 0; i < 4; i++)
            if (i < 8u >> bit)
                choices[i] = bitselect(choices[2 * i], choices[2 * i + 1], mask);
    }
    return choices[0];
}

INLINE Words portable_look_up(Words codes, int16 table)
{
#if SIMD
    return select_levels(codes, table);
#else
#define SELECTED(i) select_levels(PICK(codes, i), table)
    return FOR_WORDS(SELECTED);
#endif
}

INLINE Words portable_odd_bytes(Words a, Words b)
{
    return bitselect(a >> 8, b, (Words)0xff00ff00u);
}

INLINE Words portable_join_words(Words low, Words high, uint shift)
{
    return rotate(bitselect(high, low, (Words)(~0u << shift)), (Words)((0 - shift) & 31));
}

INLINE Words portable_sign_masks(Words bytes)
{
    return ((bytes >> 7) & EACH_BYTE(1)) * 255;
}

#if lookup_by_nvidia
/* Each nibble of `picks` takes one of eight bytes or, from 8 on, fills a byte with its sign. */
INLINE uint permute(uint low, uint high, uint picks)
{
    __asm__("prmt.b32 %0, %1, %2, %0;" : "+r"(picks) : "r"(low), "r"(high));
    return picks;
}

INLINE uint funnel(uint low, uint high, uint shift)
{
    __asm__("shf.r.wrap.b32 %0, %1, %2, %0;" : "+r"(shift) : "r"(low), "r"(high));
    return shift;
}

INLINE uint look_up_word(uint codes, uint4 table)
{
    uint picks = permute((codes & EACH_BYTE(7)) * 0x110u, 0, 0x31);
    return bitselect(permute(table.x, table.y, picks), permute(table.z, table.w, picks),
                     permute(codes << 4, 0, 0xba98));
}
#endif

/* Replaces each byte, 0 to 15, by that byte of the table. */
INLINE Words look_up(Words codes, int16 table)
{
#if lookup_by_nvidia
#define LOOKED_UP(i) look_up_word(PICK(codes, i), as_uint4(convert_uchar16(table)))
    return FOR_WORDS(LOOKED_UP);
#elif lookup_by_x86 && WORDS == 8
    typedef char Bytes __attribute__((vector_size(32)));
    return as_uint8(
        __builtin_ia32_pshufb256(__builtin_astype(as_uint4(convert_uchar16(table)).xyzwxyzw, Bytes),
                                 __builtin_astype(codes, Bytes)));
#else
    return portable_look_up(codes, table);
#endif
}

/* Those of a in the even places, and those of b where they are. */
INLINE Words odd_bytes(Words a, Words b)
{
#if lookup_by_nvidia
#define ODD_BYTES(i) permute(PICK(a, i), PICK(b, i), 0x7351)
    return FOR_WORDS(ODD_BYTES);
#else
    return portable_odd_bytes(a, b);
#endif
}

/* The words that start `shift` bits into the low ones, and end in the high ones. */
INLINE Words join_words(Words low, Words high, uint shift)
{
#if lookup_by_nvidia
#define JOINED(i) funnel(PICK(low, i), PICK(high, i), shift)
    return FOR_WORDS(JOINED);
#else
    return portable_join_words(low, high, shift);
#endif
}

/* Fills each byte with its top bit. */
INLINE Words sign_masks(Words bytes)
{
#if lookup_by_nvidia
#define SIGN_MASKS(i) permute(PICK(bytes, i), 0, 0xba98)
    return FOR_WORDS(SIGN_MASKS);
#else
    return portable_sign_masks(bytes);
#endif
}

#if probes_lookup
INLINE bool lookup_agrees(Words a, Words b)
{
    int16 table = convert_int16(as_uchar16(b.lo));
    return all(look_up(a & EACH_BYTE(15), table) == portable_look_up(a & EACH_BYTE(15), table)) &&
           all(odd_bytes(a, b) == portable_odd_bytes(a, b)) &&
           all(join_words(a, b, a.s0 & 24) == portable_join_words(a, b, a.s0 & 24)) &&
           all(sign_masks(a) == portable_sign_masks(a));
}
#endif
