/* Matvec and small batches on a GPU, in the order of invariant numerics. K_LANES lanes lie along
 * N_EACH rows of w, and each adds up one chunk of every row, straight from memory. Then a lane for
 * each output adds those sums in their order, and all move on. */

typedef struct {
    Sum parts[K_LANES][OUTPUTS + 1]; /* the odd pitch spreads k lanes over the memory banks */
    Sum totals[OUTPUTS];
} Shared;

INLINE void add_slice(const Product *p, const Rows *rows, uint first, Sum sums[M_EACH][N_EACH])
{
    Slice slices[N_EACH];
    UNROLLED (uint j = 0; j < N_EACH; j++)
        slices[j] = unpack(w_slice(p, row_of(rows, j), first, true), p->book);
    UNROLLED (uint l = 0; l < SLICE; l += 4) {
        float4 x[M_EACH];
        UNROLLED (uint i = 0; i < M_EACH; i++)
            x[i] = x_quad(p, x_row(p, p->tile_row + i), first + l, true);
        UNROLLED (uint j = 0; j < N_EACH; j++)
            UNROLLED (uint c = 0; c < 4; c++) {
                Sum w = weight(slices[j], l + c);
                UNROLLED (uint i = 0; i < M_EACH; i++)
                    sums[i][j] += w * PICK_4(x[i], c);
            }
    }
}

/* A plain format's row need not be whole chunks. */
INLINE void add_chunk(const Product *p, const Rows *rows, uint first, local Sum *parts)
{
    Sum sums[M_EACH][N_EACH];
    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            sums[i][j] = 0;
    const uint end = min(first + CLN_CHUNK, p->k);
    UNROLL_BY(1)
    for (; first + SLICE <= end; first += SLICE)
        add_slice(p, rows, first, sums);
#if !QUANTIZED
    UNROLL_BY(1)
    for (; first < end; first++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            UNROLLED (uint i = 0; i < M_EACH; i++)
                sums[i][j] += (Sum)w_value(p, row_of(rows, j), first) *
                              x_value(p, x_row(p, p->tile_row + i), first);
#endif
    UNROLLED (uint i = 0; i < M_EACH; i++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            parts[i * TILE_N + j * N_LANES] = sums[i][j];
}

INLINE void compute(const Product *p, local Shared *shared)
{
    const uint lane = get_local_id(0), k_lane = lane % K_LANES, n_lane = lane / K_LANES;
    Rows rows;
    find_rows(p, n_lane, &rows);
    for (uint output = lane; output < OUTPUTS; output += LANES)
        shared->totals[output] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_BY(1)
    for (uint done = 0; done < p->k; done += K_LANES * CLN_CHUNK) {
        add_chunk(p, &rows, done + k_lane * CLN_CHUNK, &shared->parts[k_lane][n_lane]);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint count = min((uint)K_LANES, DIV_UP(p->k - done, CLN_CHUNK));
        for (uint output = lane; output < OUTPUTS; output += LANES) {
            Sum total = shared->totals[output];
            UNROLL_BY(16)
            for (uint chunk = 0; chunk < count; chunk++)
                total += shared->parts[chunk][output];
            shared->totals[output] = total;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint output = lane; output < OUTPUTS; output += LANES)
        if (is_stored(output))
            store_gated(p, output / TILE_N, output % TILE_N, shared->totals[output],
                        GATED ? shared->totals[output + TILE_COLUMNS] : 0);
}
