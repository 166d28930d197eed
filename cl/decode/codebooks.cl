/* Quants that index a table of levels. */

#define IQ4_LEVELS (int16)(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)

/* Replaces each byte, 0 to 15, by its IQ4 level plus 128. A tree of selections serves four bytes at
 * once and touches no memory. */
INLINE Words iq4_levels(Words codes)
{
    const int16 levels = IQ4_LEVELS + 128;
    Words choices[8];
    UNROLLED (uint i = 0; i < 8; i++) {
        uint even = PICK_8(levels.even, i), odd = PICK_8(levels.odd, i);
        choices[i] = EACH_BYTE(even) + (codes & EACH_BYTE(1)) * (odd - even);
    }
    UNROLLED (uint bit = 1; bit < 4; bit++) {
        Words mask = (codes >> bit & EACH_BYTE(1)) * 255;
        UNROLLED (uint i = 0; i < 4; i++)
            if (i < 8u >> bit)
                choices[i] = bitselect(choices[2 * i], choices[2 * i + 1], mask);
    }
    return choices[0];
}
