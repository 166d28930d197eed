/* Reads eight neighbouring values of a row. A program has this once for each of its readers, after
 * the decoder if the type is quantized, and READER(name) gives each its own names.
 *
 * `row` counts bytes from the start of the buffer. Plain rows are aligned to 16. */

#if READER_VALUES > 1

typedef struct {
    Packed packed;
} READER(Fetched);

INLINE READER(Fetched) READER(fetch_eight)(global const uchar *buffer, size_t row, uint first)
{
    Row start = {(global const uint *)buffer + row / 4, row % 4};
    READER(Fetched)
    fetched = {fetch(start, first / READER_VALUES * READER_BYTES, first % READER_VALUES)};
    return fetched;
}

/* A byte set into the mantissa of 2^23 counts up from it in ones. */
INLINE float8 READER(unpack_eight)(READER(Fetched) fetched, uint first)
{
    Slice slice = decode(fetched.packed, first % READER_VALUES);
    uint8 bytes = (slice.bits.xxxxyyyy >> (uint8)(0, 8, 16, 24, 0, 8, 16, 24)) & 255u;
    float8 scaled = slice.scale.x * (as_float8(bytes | as_uint(0x1p23f)) - (0x1p23f + QUANT_ZERO));
    return HAS_MINIMUM ? scaled - slice.minimum.x : scaled;
}

#ifdef CREW
INLINE uint4 READER(pairs_of_eight)(READER(Fetched) fetched, uint first)
{
    Slice slice = decode(fetched.packed, first % READER_VALUES);
    float minimum = HAS_MINIMUM ? slice.minimum.x : 0.0f;
    return (uint4)(scale_bytes(slice.bits.x, QUANT_ZERO, slice.scale.x, minimum),
                   scale_bytes(slice.bits.y, QUANT_ZERO, slice.scale.x, minimum));
}
#endif

#undef QUANT_ZERO
#undef HAS_MINIMUM

#else

typedef struct {
    uint4 words[READER_BYTES / 2];
} READER(Fetched);

INLINE READER(Fetched) READER(fetch_eight)(global const uchar *buffer, size_t row, uint first)
{
    READER(Fetched) fetched;
    UNROLLED (uint i = 0; i < READER_BYTES / 2; i++)
        fetched.words[i] = ((global const uint4 *)(buffer + row + first * READER_BYTES))[i];
    return fetched;
}

INLINE float8 READER(unpack_eight)(READER(Fetched) fetched, uint first)
{
    uint4 words = fetched.words[0];
    if (READER_TYPE == CLN_F32)
        return as_float8((uint8)(words, fetched.words[READER_BYTES / 2 - 1]));
    if (READER_TYPE == CLN_F16)
        return (float8)(widen_both(words.x), widen_both(words.y), widen_both(words.z),
                        widen_both(words.w));
    return as_float8((words.xxyyzzww >> (uint8)(0, 16, 0, 16, 0, 16, 0, 16)) << 16);
}

/* Of F16. */
INLINE uint4 READER(pairs_of_eight)(READER(Fetched) fetched, uint first)
{
    return fetched.words[0];
}

#endif

#undef READER
#undef READER_TYPE
#undef READER_VALUES
#undef READER_BYTES
