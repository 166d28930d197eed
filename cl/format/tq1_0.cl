/* TQ1_0: 256 digits in base 3, then an f16 scale. A byte is a fraction of 256, whose digits come
 * out as it is multiplied by 3. Five digits of 32 bytes come in turn, then five of 16, then four of
 * 4. */

#define QUANT_ZERO 1
#define HAS_MINIMUM 0

typedef struct {
    Couple eights[DIV_UP(SLICE, 8)];
    Field scale;
} Packed;

/* The last four bytes are the second word of their couple. */
INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    UNROLLED (uint i = 0; i < DIV_UP(SLICE, 8); i++) {
        uint at = first / 8 * 8 + 8 * i;
        packed.eights[i] = read_couple(row,
                                       block + (at < 160   ? at % 32
                                                : at < 240 ? 32 + at % 16
                                                           : 44),
                                       2);
    }
    packed.scale = read_field(row, block + 52);
    return packed;
}

/* Of the word's first and third bytes. */
INLINE Words leading_digits(Words bytes, Words power)
{
    return (((bytes & 0x00ff00ffu) * power) & 0x00ff00ffu) * 3;
}

INLINE uint power_of_three(uint word)
{
    uint digit = word < 40 ? word / 8 : word < 60 ? word / 4 - 10 : word - 60;
    return digit == 4 ? 81 : (0x1b090301u >> (8 * digit)) & 255;
}

INLINE Slice decode(Packed packed, uint first)
{
#define STORED(i) PICK_2(words_in(packed.eights[i / 2]), first / 4 + i < 60 ? first / 4 + i : 1)
#define POWER(i) power_of_three(first / 4 + i)
    Words bytes = FOR_WORDS(STORED), power = FOR_WORDS(POWER);
    Slice slice;
    slice.bits = ((leading_digits(bytes, power) >> 8) & 0x00030003u) |
                 (leading_digits(bytes >> 8, power) & 0x03000300u);
    slice.scale = half_of(packed.scale);
    return slice;
}
