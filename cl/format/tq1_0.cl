/* TQ1_0: 256 digits in base 3, then an f16 scale. A byte is a fraction of 256, whose digits come
 * out as it is multiplied by 3. Five digits of 32 bytes come in turn, then five of 16, then four of
 * 4. */

#define QUANT_ZERO 1
#define HAS_MINIMUM 0

#define RUN_WORDS LESSER(WORDS, 4)

typedef struct {
    Stretch runs[WORDS / RUN_WORDS];
    Field scale;
} Packed;

/* The last four bytes end their stretch. */
INLINE Packed fetch(Row row, uint block, uint first)
{
    Packed packed;
    UNROLLED (uint i = 0; i < WORDS / RUN_WORDS; i++) {
        uint at = first + 16 * i;
        at = at < 160 ? at % 32 : at < 240 ? 32 + at % 16 : 52 - 4 * RUN_WORDS;
        packed.runs[i] = read_stretch(row, block + at, RUN_WORDS);
    }
    packed.scale = read_field(row, block + 52);
    return packed;
}

INLINE uint stored_word(Stretch run, uint first, uint i)
{
    Words words = words_of(run);
    uint own = PICK(words, i % 4), last = PICK(words, RUN_WORDS - 1);
    return first + i / 4 * 16 < 240 ? own : last;
}

/* The first digit of each byte's fraction, once the power has pushed earlier ones out. Even and odd
 * bytes go apart, to have room for their products. */
INLINE Words digits_of(Words bytes, Words power)
{
    Words even = (bytes & 0x00ff00ffu) * power, odd = bytes * power - even;
    return odd_bytes((even & 0x00ff00ffu) * 3, odd_bytes(odd, 0) * 3);
}

INLINE uint power_of_three(uint word)
{
    uint digit = select(select(word % 4, word / 4 - 10, word < 60), word / 8, word < 40);
    return ((0x1b090301u >> (digit % 4 * 8)) & 255) + digit / 4 * 80;
}

INLINE Slice decode(Packed packed, uint first)
{
#define STORED(i) stored_word(packed.runs[i / 4], first, i)
#define POWER(i) power_of_three(first / 4 + i)
    Words bytes = FOR_WORDS(STORED), power = FOR_WORDS(POWER);
    Slice slice;
    slice.bits = digits_of(bytes, power);
    slice.scale = half_of(packed.scale);
    return slice;
}
