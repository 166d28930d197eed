/* Reads weights at any byte address, through aligned words alone. No word is read unless it holds
 * a byte that was asked for.
 *
 * Reading and unpacking are apart: a read_ function does nothing with what it loads, so a kernel
 * can get on with other work while the words are on their way. */

#define QUANTIZED (BLOCK_VALUES > 1)
#define PER_WORD (SLICE / WORDS)

/* A strategy may decode from a copy of w's bytes, and has then seen to a ragged word itself. */
#if STAGED
#define W_SPACE local
#define ROW_RAGGED 0
#else
#define W_SPACE global
#define ROW_RAGGED W_RAGGED
#endif

/* A format's codebook, if it has one. */
#if BOOK_STAGED
#define BOOK_SPACE local
#else
#define BOOK_SPACE global
#endif
typedef BOOK_SPACE const uint *Book;

/* An address in a row: a word, and how many of its bytes to pass over. A buffer may end inside a
 * word, which then cannot be read: the host supplies a copy of that ragged word. */
typedef struct {
    W_SPACE const uint *words;
    size_t skew;
#if ROW_RAGGED
    W_SPACE const uint *ragged;
    size_t ragged_copy;
#endif
} Row;

/* What a block's address, and so that of its quants, is known to be a multiple of. */
#define BLOCK_ALIGN (QUANTIZED ? LESSER(W_ALIGN, CLN_BLOCK_ALIGNMENT(BLOCK_BYTES)) : W_ALIGN)

/* `align` is what the caller knows `bytes` to be a multiple of. */
INLINE Row move_row(Row from, size_t bytes, uint align)
{
    Row row = from;
    row.words += bytes / 4;
    if (align < 4 && bytes % 4 != 0) {
        row.words += (row.skew + bytes % 4) / 4;
        row.skew = (row.skew + bytes) % 4;
    }
    return row;
}

/* This counts in bytes, or Mesa would add a later index to it, and work out an address of its own
 * for each neighbouring word. */
INLINE W_SPACE const uint *word_holding(Row row, uint at)
{
    return (W_SPACE const uint *)((W_SPACE const uchar *)row.words + ((uint)row.skew + at) / 4 * 4);
}

INLINE uint bits_before(Row row, uint at)
{
    return ((uint)row.skew + at) % 4 * 8;
}

INLINE uint read_word(Row row, W_SPACE const uint *word)
{
#if ROW_RAGGED
    if (word == row.ragged)
        return row.ragged_copy;
#endif
    return *word;
}

/* ---- Fields: a byte, or an aligned pair of them ---------------------------------------------- */

typedef struct {
    uint word, shift;
} Field;

INLINE Field read_field(Row row, uint at)
{
    Field field = {read_word(row, word_holding(row, at)), bits_before(row, at)};
    return field;
}

/* Above the field is whatever follows it in the same word. */
INLINE uint bits_of(Field field)
{
    return field.word >> field.shift;
}

/* As bits_of, and rotated left in the same step. */
INLINE uint rotated_bits_of(Field field, uint left)
{
    return rotate(field.word, (left - field.shift) & 31);
}

INLINE float half_of(Field field)
{
    /* With a scale in every slice, a CPU is better off keeping the usual case out of its vector
     * unit. */
    uint bits = bits_of(field);
#if SIMD && !HAS_HALVES
    if (BLOCK_VALUES == SLICE && (bits + 0x400) & 0x7800)
        return as_float((((short)bits * 0x2000) & 0x8fffe000u) + (112u << 23));
#endif
    return widen_half(bits);
}

/* ---- Couples: four or eight bytes, whatever the size of a slice ------------------------------ */

typedef struct {
    uint first, second, last, shift;
} Couple;

/* `count` is 1 or 2 words, and `at` is as well aligned as its block, up to a word. */
INLINE Couple read_couple(Row row, uint at, uint count)
{
    W_SPACE const uint *first = word_holding(row, at);
    Couple couple = {read_word(row, first), 0, 0, BLOCK_ALIGN >= 4 ? 0 : bits_before(row, at)};
    if (BLOCK_ALIGN < 4)
        couple.last = read_word(row, word_holding(row, at + 3) + (count - 1));
    couple.second = count == 2 ? read_word(row, first + 1) : couple.last;
    return couple;
}

INLINE uint2 words_in(Couple couple)
{
    uint2 low = (uint2)(couple.first, couple.second), high = (uint2)(couple.second, couple.last);
    return rotate(bitselect(high, low, (uint2)(~0u << couple.shift)),
                  (uint2)((0 - couple.shift) & 31));
}

/* ---- Stretches: whole words' worth of bytes, from any address -------------------------------- */

/* Each wanted word starts `shift` bits into one of `low`, and ends in that of `high`. */
typedef struct UNPADDED {
    Words low, high;
    uint shift;
} Stretch;

/* `at` is as well aligned as its block. */
INLINE uint4 read_four_words(Row row, uint at)
{
    W_SPACE const uint *first = word_holding(row, at);
    if (BLOCK_ALIGN >= 16 && !ROW_RAGGED)
        return *(W_SPACE const uint4 *)first;
    return (uint4)(read_word(row, first), read_word(row, first + 1), read_word(row, first + 2),
                   read_word(row, first + 3));
}

#if SIMD && !ROW_RAGGED

INLINE uint8 read_vector(W_SPACE const uint *first, uint count)
{
    return count == 8   ? vload8(0, first)
           : count == 4 ? vload4(0, first).xyzwxyzw
           : count == 2 ? vload2(0, first).xyxyxyxy
                        : (uint8)*first;
}

/* `count` words, repeated to fill the vector. A vector unit would rather load twice than shuffle.
 */
INLINE Stretch read_stretch(Row row, uint at, uint count)
{
    Stretch stretch = {read_vector(word_holding(row, at), count),
                       read_vector(word_holding(row, at + 3), count), bits_before(row, at)};
    return stretch;
}

INLINE Words words_of(Stretch stretch)
{
    if (BLOCK_ALIGN >= 4)
        return stretch.low;
    return bitselect(stretch.high << (32 - stretch.shift), stretch.low >> stretch.shift,
                     (Words)(~0u >> stretch.shift));
}

#else

/* Word i of `count`, by the widest load that the address allows. */
INLINE uint read_word_of(Row row, uint at, uint i, uint count)
{
    if (BLOCK_ALIGN >= 16 && count >= 4) {
        uint4 four = read_four_words(row, at + i / 4 * 16);
        return PICK_4(four, i);
    }
    if (BLOCK_ALIGN >= 8 && count >= 2 && !ROW_RAGGED) {
        uint2 two = ((W_SPACE const uint2 *)word_holding(row, at))[i / 2];
        return PICK_2(two, i);
    }
    return read_word(row, word_holding(row, at) + i);
}

/* `count` words, repeated to fill the vector. */
INLINE Stretch read_stretch(Row row, uint at, uint count)
{
    uint last = BLOCK_ALIGN >= 4 ? 0 : read_word(row, word_holding(row, at + 3) + (count - 1));
#define LOW(i) read_word_of(row, at, i % count, count)
#define HIGH(i) ((i + 1) % count ? PICK(low, i + 1) : last)
    Words low = FOR_WORDS(LOW);
    Stretch stretch = {low, FOR_WORDS(HIGH), bits_before(row, at)};
    return stretch;
}

/* The wanted words, rotated left. Joining two words ends in a rotation anyway, so this one is free.
 */
INLINE Words rotated_words_of(Stretch stretch, Words left)
{
    if (BLOCK_ALIGN >= 4)
        return rotate(stretch.low, left & 31);
    return rotate(bitselect(stretch.high, stretch.low, (Words)(~0u << stretch.shift)),
                  left - stretch.shift & 31);
}

/* One step in place of two pays in a matmul. In a matvec it was measured to cost. */
INLINE Words words_of(Stretch stretch)
{
#if STAGED
    if (BLOCK_ALIGN < 4)
        return join_words(stretch.low, stretch.high, stretch.shift);
#endif
    return BLOCK_ALIGN >= 4 ? stretch.low : rotated_words_of(stretch, 0);
}

#endif
