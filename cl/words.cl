/* Reads weights at any byte address, through aligned words alone. No word is read unless it holds
 * a byte that was asked for. */

/* A row's first word, and how many of that word's bytes come before the row. A buffer may end
 * inside a word, which then cannot be read: the host supplies a copy of that ragged word. */
typedef struct {
    global const uint *words;
    uint skew;
    global const uint *ragged;
    uint ragged_copy;
} Row;

/* What a block's address, and so a run of quants in it, is known to be a multiple of. */
#define BLOCK_ALIGN (QUANTIZED ? LESSER(W_ALIGN, BLOCK_BYTES & -BLOCK_BYTES) : W_ALIGN)

INLINE Row move_row(Row row, size_t bytes)
{
    row.words += (row.skew + bytes) / 4;
    row.skew = (row.skew + bytes) % 4;
    return row;
}

INLINE global const uint *word_holding(Row row, uint at)
{
    return row.words + (row.skew + at) / 4;
}

INLINE uint bits_before(Row row, uint at)
{
    return (row.skew + at) % 4 * 8;
}

INLINE uint read_word(Row row, global const uint *word)
{
    return W_RAGGED && word == row.ragged ? row.ragged_copy : *word;
}

/* The byte at `at`, and above it whatever follows in the same word. */
INLINE uint load_field(Row row, uint at)
{
    return read_word(row, word_holding(row, at)) >> bits_before(row, at);
}

INLINE float load_half(Row row, uint at)
{
    return half_to_float(load_field(row, at));
}

/* The 32 bits that start `shift` bits into `low`. */
INLINE uint straddle(uint low, uint high, uint shift)
{
    return rotate(bitselect(high, low, ~0u << shift), 32 - shift);
}

/* Word i of a run of `count` words that starts at `at`. */
INLINE uint load_word_of(Row row, uint at, uint i, uint count)
{
    global const uint *first = word_holding(row, at);
    if (BLOCK_ALIGN >= 4)
        return read_word(row, first + i);
    global const uint *next = i + 1 < count ? first + i + 1 : word_holding(row, at + 3) + i;
    return straddle(read_word(row, first + i), read_word(row, next), bits_before(row, at));
}

INLINE uint load_word(Row row, uint at)
{
    return load_word_of(row, at, 0, 1);
}

INLINE uint4 load_four_words(Row row, uint at)
{
    if (BLOCK_ALIGN >= 16 && !W_RAGGED)
        return *(global const uint4 *)word_holding(row, at);
    return (uint4)(load_word_of(row, at, 0, 4), load_word_of(row, at, 1, 4),
                   load_word_of(row, at, 2, 4), load_word_of(row, at, 3, 4));
}

#if SIMD && !W_RAGGED

INLINE uint8 read_vector(global const uint *first, uint count)
{
    return count == 8 ? vload8(0, first) : (uint8)(vload4(0, first), vload4(0, first));
}

/* `count` words, repeated to fill the vector. A vector unit would rather load twice than shuffle.
 */
INLINE Words load_words(Row row, uint at, uint count)
{
    Words low = read_vector(word_holding(row, at), count);
    if (BLOCK_ALIGN >= 4)
        return low;
    uint shift = bits_before(row, at);
    return low >> shift | read_vector(word_holding(row, at + 3), count) << (32 - shift);
}

#else

/* `count` words, repeated to fill the vector, in the widest loads that the address allows. */
INLINE Words load_words(Row row, uint at, uint count)
{
    WordArray run;
    UNROLLED (uint i = 0; i < WORDS; i++) {
        uint word = i % count;
        if (BLOCK_ALIGN >= 16 && count >= 4) {
            uint4 four = load_four_words(row, at + word / 4 * 16);
            run.at[i] = word % 4 == 0   ? four.x
                        : word % 4 == 1 ? four.y
                        : word % 4 == 2 ? four.z
                                        : four.w;
        } else if (BLOCK_ALIGN >= 8 && count >= 2 && !W_RAGGED) {
            uint2 two = ((global const uint2 *)word_holding(row, at))[word / 2];
            run.at[i] = word % 2 == 0 ? two.x : two.y;
        } else {
            run.at[i] = load_word_of(row, at, word, count);
        }
    }
    return run.all;
}

#endif
