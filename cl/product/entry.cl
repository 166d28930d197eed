/* The entry point. A strategy defines `Shared`, its local memory, and `compute`. The grid is tiles
 * down y, tiles across y, and the products of the batch. Where those are summed, they are instead
 * the LAYERS of one work-group. */

#ifndef BEGINS_WITH_BARRIER
#define BEGINS_WITH_BARRIER false
#endif

/* The host chose this kernel by LOCAL_BYTES. */
STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) == GREATER(LOCAL_BYTES, 1));

INLINE void find_weights(Product *p, global const uint *w, global const uint *gate, uint item,
                         global const uint *ragged_copy)
{
    size_t start = start_of(p->launch->w, item), gate_start = start_of(p->launch->gate, item);
    global const uint *ragged = w + widen(p->launch->ragged_offset) / 4;
    uint ragged_word = W_RAGGED && p->launch->k ? *ragged_copy : 0;
#if STAGED
    p->unstaged.words = w, p->unstaged.at = start;
    p->unstaged_gate.words = gate, p->unstaged_gate.at = gate_start;
    p->ragged = ragged, p->ragged_copy = ragged_word;
#else
    p->w.words = w + start / 4, p->w.skew = W_ALIGN < 4 ? start % 4 : 0;
    p->gate.words = gate + gate_start / 4, p->gate.skew = W_ALIGN < 4 ? gate_start % 4 : 0;
#if W_RAGGED
    p->w.ragged = ragged, p->w.ragged_copy = ragged_word;
#endif
#endif
}

#if LAYERS > 1
/* In their order, and then the addend. */
INLINE void sum_layers(const Product *p, local const float *outputs)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = get_local_id(1) * LANES + get_local_id(0); at < TILE_N; at += LAYERS * LANES) {
        const uint j = p->tile_column + at;
        if (j < p->own_column || j >= p->n)
            continue;
        float sum = outputs[at];
        UNROLLED (uint layer = 1; layer < LAYERS; layer++)
            sum = settled(sum + outputs[layer * TILE_N + at]);
        if (p->launch->flags & CLN_HAS_VECTOR)
            sum = settled(sum + settled(((global const float *)p->vector)[j]));
        store_value(p->y + offset_in(p->launch->y, 0, 0, j), Y_TYPE, sum);
    }
}
#endif

KERNEL product(global const uchar *restrict x, global const uint *restrict w,
               global uchar *restrict y, global const uchar *restrict bias,
               global const uchar *restrict residual, global const uint *restrict gate,
               global const uchar *restrict vector,
#if CONTROLLED || RARE_BUFFERS
               global const uint *restrict condition, global const uint *restrict experts,
#endif
#if RARE_BUFFERS
               global const uint *restrict rows, SCRATCH_PARAMETER,
               global const uint *restrict ragged_copy, global const uint *restrict codebook,
#endif
               const cln_launch launch)
{
    local Shared shared[LAYERS];
#if !CONTROLLED && !RARE_BUFFERS
    global const uint *condition = 0, *experts = 0;
#endif
#if !RARE_BUFFERS
    global const uint *rows = 0, *ragged_copy = 0, *codebook = 0;
    global uint4 *scratch = 0;
#endif

    uint item = item_in_batch(), w_item = item;
    uint flags = CONTROLLED ? launch.flags : 0;
    uint idle = flags & CLN_HAS_CONDITION && condition[widen(launch.condition_offset) / 4] == 0;
    if (flags & CLN_HAS_EXPERTS) {
        w_item = experts[widen(launch.experts_offset) / 4 + item] - launch.experts.first;
        if (LAYERS > 1) /* which must all meet at each barrier */
            w_item = min(w_item, launch.experts.count - 1);
        idle |= w_item >= launch.experts.count;
    }

    /* An idle group runs an empty product. Returning here would put the barriers under a condition,
     * which PoCL miscompiles. */
    Product p;
    p.launch = &launch;
    p.m = idle ? 0 : launch.m;
    p.n = launch.n;
    p.k = idle ? 0 : launch.k;
    p.x = x + start_of(launch.x, item);
    p.y = y, p.bias = bias, p.residual = residual;
    p.vector = vector + widen(launch.vector_offset);
    p.expert = w_item;
    p.rows = rows + start_of(launch.rows, item) / 4;
    p.scratch = SCRATCH_START + widen(launch.scratch_offset) / sizeof(uint4);
    find_weights(&p, w, gate, w_item, ragged_copy);
    p.tile_row = get_group_id(0) * TILE_M;
    p.own_column = get_group_id(1) * TILE_COLUMNS;
    /* Rows at a built-in stride cannot be clamped, so the last tile moves back inside instead. */
    p.tile_column = W_STRIDE ? min(p.own_column, p.n - TILE_COLUMNS) : p.own_column;
#if BOOK_STAGED
    local uint4 book[BOOK_WORDS / 4];
    UNROLLED (uint first = 0; first < BOOK_WORDS / 4; first += LANES)
        if (p.k && first + get_local_id(0) < BOOK_WORDS / 4 && (LAYERS == 1 || item == 0))
            book[first + get_local_id(0)] =
                ((global const uint4 *)codebook)[first + get_local_id(0)];
    if (!BEGINS_WITH_BARRIER) /* which serves, with the strategy's first loads on their way */
        barrier(CLK_LOCAL_MEM_FENCE);
    p.book = (Book)book;
#else
    p.book = codebook;
#endif
#if LAYERS > 1
    local float outputs[LAYERS * TILE_N];
    p.outputs = outputs + item * TILE_N;
#endif
    compute(&p, &shared[LAYERS > 1 ? item : 0] AND_IMAGE);
#if LAYERS > 1
    sum_layers(&p, outputs);
#endif
}
