/* For attention whose band is BAND neighbouring queries, which meet the cells TILE at a time. */

INLINE uint query_count(const cln_attention *is)
{
    return is->q.size[1] * is->ratio;
}

/* A token's heads are neighbours. A band may hang over the last query, and then repeats it. */
INLINE Query query_of(const cln_attention *is, const Share *share, uint row)
{
    uint index = min(share->band * BAND + row, query_count(is) - 1);
    uint sibling = take_digit(&index, is->ratio);
    Query query = {index, share->kv_head * is->ratio + sibling, share->sequence, row};
    return query;
}

/* ---- Which tiles to visit -------------------------------------------------------------------- */

/* Later tokens see more, so the last is asked first. The others' loads need not wait for each
 * other. */
INLINE bool band_sees(global const uchar *mask, const cln_attention *is, const Share *share,
                      uint cell)
{
    Query query = query_of(is, share, BAND - 1);
    uint first_token = query_of(is, share, 0).token;
    if (!is_hidden(is, mask_of(mask, is, query), cell))
        return true;
    uint hidden = true;
    UNROLL_BY(8)
    for (; query.token > first_token;) {
        query.token--;
        hidden &= is_hidden(is, mask_of(mask, is, query), cell);
    }
    return !hidden;
}

/* In a long split, a bit stands for several. */
INLINE uint log2_tiles_per_bit(const Share *share)
{
    return 32 - clz((share->end - share->begin) / (CLN_SEEN_BITS * TILE));
}

/* A bit for each tile that is in view: at a glance, or in the end. */
typedef struct {
    uint at_once[CLN_SEEN_BITS / 32], seen[CLN_SEEN_BITS / 32];
} Sights;

/* Most tiles are in view from their first cell on. Only the others are searched. */
INLINE void find_tiles(global const uchar *mask, const cln_attention *is, const Share *share,
                       local Sights *sights)
{
    for (uint word = get_local_id(0); word < CLN_SEEN_BITS / 32; word += LANES)
        sights->at_once[word] = sights->seen[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint cells = share->end - share->begin, bit_cells = TILE << log2_tiles_per_bit(share);
    global const half *last_row = mask_of(mask, is, query_of(is, share, BAND - 1));
    for (uint bit = get_local_id(0); bit * bit_cells < cells; bit += LANES)
        if (!is_hidden(is, last_row, share->begin + bit * bit_cells))
            atomic_or(&sights->at_once[bit / 32], 1u << (bit % 32));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint word = 0; word * 32 * bit_cells < cells; word++) {
        uint known = sights->at_once[word], bits = known,
             end = ~known ? min(cells, (word + 1) * 32 * bit_cells) : 0;
        for (uint at = word * 32 * bit_cells + get_local_id(0); at < end; at += LANES) {
            uint bit = 1u << (at / bit_cells % 32);
            if (!(known & bit) && band_sees(mask, is, share, share->begin + at))
                bits |= bit;
        }
        if (bits != known || get_local_id(0) == 0)
            atomic_or(&sights->seen[word], bits);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* The first cell of the next tile in view, from `cell` on. */
INLINE uint next_tile(const Share *share, local const Sights *sights, uint cell)
{
    for (; cell < share->end; cell += TILE) {
        uint bit = ((cell - share->begin) / TILE) >> log2_tiles_per_bit(share);
        if ((sights->seen[bit / 32] >> (bit % 32)) & 1)
            break;
    }
    return cell;
}
