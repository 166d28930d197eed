/* One pass of a merge sort, which may keep only the best of each row. A lane takes an entry, counts
 * those that come before it in the runs that are merged, and writes it there. So no lane waits for
 * another, and a short row takes a single pass. An entry is a key and an index. */

INLINE uint2 entry_at(global const float *row, const cln_argsort *is, uint i)
{
    return (uint2)(key_of(row[i], is->descending), is->last_wins ? ~i : i);
}

INLINE bool precedes(uint2 entry, uint2 other)
{
    return comes_before(entry.x, entry.y, other.x, other.y);
}

INLINE uint entries_in(const cln_argsort *is, uint run)
{
    return min(is->from.kept, is->x.size[0] - run * is->from.span);
}

INLINE uint rank_in(global const uint2 *run, uint count, uint2 own)
{
    uint rank = 0;
    while (rank < count) {
        uint middle = (rank + count) / 2;
        bool is_before = precedes(run[middle], own);
        rank = is_before ? middle + 1 : rank;
        count = is_before ? count : middle;
    }
    return rank;
}

INLINE size_t run_at(cln_runs runs, uint row, uint run)
{
    return widen(runs.offset) / sizeof(uint2) + (row * runs.count + run) * runs.kept;
}

KERNEL argsort(global const uchar *x, global uint2 *runs, global uchar *out, const cln_argsort is)
{
    uint row = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (row >= is.count)
        return;
    const uint place = take_digit(&row, is.from.kept), run = take_digit(&row, is.from.count);
    const uint fan = is.to.span / is.from.span, first = run / fan * fan,
               end = min(first + fan, is.from.count);
    const uint4 at = row_coordinates(is.x, is.first_row + row);
    uint2 own = 0;
    uint rank = 0;
    if (is.from.span == 1) {
        global const float *values = (global const float *)(x + offset_at(is.x, at));
        own = entry_at(values, &is, run);
        UNROLL_BY(8)
        for (uint i = first; i < end; i++)
            rank += precedes(entry_at(values, &is, i), own);
    } else {
        if (place >= entries_in(&is, run))
            return;
        own = runs[run_at(is.from, row, run) + place];
        for (uint i = first; i < end && rank < is.to.kept; i++)
            rank += rank_in(runs + run_at(is.from, row, i), entries_in(&is, i), own);
    }
    if (rank < is.to.kept && is.to.count > 1)
        runs[run_at(is.to, row, run / fan) + rank] = own;
    else if (rank < is.to.kept)
        *(global uint *)(out + offset_at(is.out, (uint4)(rank, at.yzw))) =
            is.last_wins ? ~own.y : own.y;
}
