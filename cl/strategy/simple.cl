/* One lane computes one output, in index order. It needs no local memory and no neighbour, so any
 * device can run it, and it alone can start and stop in the middle of a block. */

typedef uchar Shared;

INLINE void compute(const Product *p, local Shared *shared)
{
    uint j = get_local_id(0);
    if (p->tile_column + j >= p->n)
        return;
    Row w = w_row(p, p->tile_column + j);
    XRow x = x_row(p, p->tile_row);
    uint begin = p->launch->skipped, end = p->k ? begin + p->k : 0;

    Sum sum = 0, chunks = 0;
    for (uint first = 0; first < end; first += SLICE) {
        Slice slice = unpack(w_slice(p, w, first, QUANTIZED), p->book);
        UNROLLED (uint i = 0; i < SLICE; i++)
            if (first + i >= begin && first + i < end)
                sum += (Sum)weight(slice, i) * x_value(p, x, first + i - begin);
        if (INVARIANT && (first + SLICE) % CLN_CHUNK == 0)
            chunks += sum, sum = 0;
    }
    store_output(p, 0, j, INVARIANT ? chunks + sum : sum);
}
