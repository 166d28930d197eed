/* For attention whose band is BAND neighbouring queries, which meet the cells TILE at a time. */

INLINE uint query_count(const cln_attention *is)
{
    return is->q.size[1] * is->ratio;
}

/* A token's heads are neighbours. A band may hang over the last query, and then repeats it. */
INLINE Query query_of(const cln_attention *is, const Share *share, uint index)
{
    index = min(share->band * BAND + index, query_count(is) - 1);
    uint sibling = take_digit(&index, is->ratio);
    Query query = {index, share->kv_head * is->ratio + sibling, share->sequence};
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
    UNROLL_BY(4)
    for (; query.token > first_token;) {
        query.token--;
        hidden &= is_hidden(is, mask_of(mask, is, query), cell);
    }
    return !hidden;
}

/* In a long split, a bit stands for several. */
INLINE uint tiles_per_bit(const Share *share)
{
    return (share->end - share->begin) / (CLN_SEEN_BITS * TILE) + 1;
}

INLINE void find_tiles(global const uchar *mask, const cln_attention *is, const Share *share,
                       local uint *seen)
{
    for (uint word = get_local_id(0); word < CLN_SEEN_BITS / 32; word += LANES)
        seen[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint cells = share->end - share->begin, bit_cells = tiles_per_bit(share) * TILE;
    for (uint word = 0; word * 32 * bit_cells < cells; word++) {
        uint bits = 0, end = min(cells, (word + 1) * 32 * bit_cells);
        for (uint at = word * 32 * bit_cells + get_local_id(0); at < end; at += LANES)
            bits |= (uint)band_sees(mask, is, share, share->begin + at) << (at / bit_cells % 32);
        atomic_or(&seen[word], bits);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* The first cell of the next tile in view, from `cell` on. */
INLINE uint next_tile(const Share *share, local const uint *seen, uint cell)
{
    for (; cell < share->end; cell += TILE) {
        uint bit = (cell - share->begin) / TILE / tiles_per_bit(share);
        if ((seen[bit / 32] >> (bit % 32)) & 1)
            break;
    }
    return cell;
}
