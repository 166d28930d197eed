/* Groups a batch's picks by expert, into tiles of rows for a plan. A work-group takes one expert,
 * and each lane a range of the picks, so the order is always the same.
 *
 * The first launch counts each expert's picks. The second, which then knows where an expert's tiles
 * begin, fills them. Rows and tiles that are left over get an index that the plan skips. */

#define SKIPPED UINT_MAX

INLINE uint expert_of(global const uchar *ids, const cln_routing *is, uint pick)
{
    return *(global const uint *)(ids + offset_at(is->ids, coordinates(is->ids, pick)));
}

KERNEL routing(global const uchar *ids, global uint *table, const cln_routing is)
{
    local uint found[LANES];
    uint expert = is.first_group + get_group_id(0), lane = get_local_id(0);
    uint picks = is.ids.size[0] * is.ids.size[1], each = DIV_UP(picks, LANES);
    uint begin = lane * each, end = min(begin + each, picks), own = 0;
    for (uint pick = begin; pick < end; pick++)
        own += expert_of(ids, &is, pick) == expert;
    found[lane] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = 0, count = 0;
    for (uint other = 0; other < LANES; other++) {
        before += other < lane ? found[other] : 0;
        count += found[other];
    }
    if (!is.counted) {
        if (lane == 0 && is.experts)
            table[expert] = count;
        return;
    }

    global uint *tile_experts = table + is.experts, *rows = tile_experts + is.tiles;
    uint first_tile = 0;
    for (uint other = 0; other < expert; other++)
        first_tile += DIV_UP(table[other], is.tile_rows);
    uint own_end = first_tile + DIV_UP(count, is.tile_rows),
         end_tile = expert + 1 < is.experts ? own_end : is.tiles;
    for (uint tile = first_tile + lane; tile < end_tile; tile += LANES)
        tile_experts[tile] = tile < own_end ? expert : SKIPPED;

    uint row = first_tile * is.tile_rows + before;
    for (uint pick = begin; pick < end; pick++) {
        uint4 at = coordinates(is.ids, pick);
        if (expert_of(ids, &is, pick) == expert)
            vstore2((uint2)(at.y * is.x_rows_per_token + at.x % is.x_rows_per_token, pick), row++,
                    rows);
    }
    for (row = first_tile * is.tile_rows + count + lane; row < own_end * is.tile_rows; row += LANES)
        vstore2((uint2)SKIPPED, row, rows);
}
