/* Groups a batch's picks by expert, into tiles of rows for a plan. A work-group takes one expert,
 * and each lane a range of the picks, so the order is always the same.
 *
 * To find where its tiles begin, every work-group counts the picks of the experts before its own,
 * LANES experts at a time. Rows and tiles that are left over get an index that the plan skips. */

#define SKIPPED UINT_MAX

INLINE uint expert_of(global const uchar *ids, const cln_grouping *is, uint pick)
{
    uint place = take_digit(&pick, is->ids.size[0]);
    return *(global const uint *)(ids + offset_at(is->ids, (uint4)(place, pick, 0, 0)));
}

/* Returns the sum over all lanes, and gives that over the lanes before this one. */
INLINE uint add_lanes(local uint *counts, uint own, uint *before)
{
    counts[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint all = 0;
    *before = 0;
    UNROLL_BY(16)
    for (uint other = 0; other < LANES; other++) {
        *before += other < get_local_id(0) ? counts[other] : 0;
        all += counts[other];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return all;
}

KERNEL group(global const uchar *ids, global uchar *table, const cln_grouping is)
{
    local uint counts[LANES];
    const uint expert = is.first_group + get_group_id(0), lane = get_local_id(0);
    const uint picks = is.ids.size[0] * is.ids.size[1], each = DIV_UP(picks, LANES);
    const uint begin = lane * each, end = min(begin + each, picks),
               tile_rows = max(is.tile_rows, 1u);
    uint own = 0, earlier_tiles = 0, before;
    for (uint first = 0; first <= expert; first += LANES) {
        counts[lane] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint pick = begin; pick < end; pick++) {
            uint picked = expert_of(ids, &is, pick);
            own += first == 0 && picked == expert;
            if (picked < expert && picked - first < LANES)
                atomic_inc(&counts[picked - first]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        earlier_tiles += DIV_UP(counts[lane], tile_rows);
    }
    const uint first_tile = add_lanes(counts, earlier_tiles, &before),
               count = add_lanes(counts, own, &before);

    global uint *tile_experts = (global uint *)(table + widen(is.table)),
                *rows = tile_experts + is.tiles;
    uint own_end = first_tile + DIV_UP(count, tile_rows),
         end_tile = expert + 1 < is.experts ? own_end : is.tiles;
    for (uint tile = first_tile + lane; tile < end_tile; tile += LANES)
        tile_experts[tile] = tile < own_end ? expert : SKIPPED;
    uint row = first_tile * tile_rows + before;
    for (uint pick = begin; pick < end; pick++)
        if (expert_of(ids, &is, pick) == expert)
            note_row(rows, is.tiles * is.tile_rows, row++, pick, pick / is.ids.size[0]);
    for (row = first_tile * tile_rows + count + lane; row < own_end * tile_rows; row += LANES)
        note_row(rows, is.tiles * is.tile_rows, row, SKIPPED, SKIPPED);
}
