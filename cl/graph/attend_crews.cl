/* Attention for a few tokens by the tile primitive. A band is 8 queries, and the crews share out
 * the cells, 16 each at a time. Every operand goes straight from memory into the lanes that need
 * it, while the cells before are multiplied. Each crew has a softmax of its own, and they merge at
 * the end. */

#define HOLDS_BOTH (KEY_WIDTH + VALUE_WIDTH <= 256) /* keys and values, in its registers */
#define TURNS_AT_ONCE LESSER(VALUE_TURNS, 2)

typedef struct {
    float values[CREWS][8][64 * TURNS_AT_ONCE + 1];
    float highest[CREWS][8], sums[CREWS][8][4];
    uint is_spoilt;
    Exchange exchange;
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) + HEADS_BYTES <= LOCAL_BYTES);

/* A lane's scores are for four neighbouring cells, and it loads the values of the same four. */
typedef struct {
    key_Fetched k[2][KEY_TURNS];
    value_Fetched v[4][VALUE_TURNS];
    float4 masks;
} Cells;

/* Cells past the end repeat the last, and get a weight of 0. */
INLINE void fetch_keys(global const uchar *k, const cln_attention *is, const Share *share,
                       uint first, Cells *cells)
{
    UNROLLED (uint block = 0; block < 2; block++) {
        uint cell =
            min(first + row_in_crew() / 2 * 4 + 2 * block + row_in_crew() % 2, share->end - 1);
        UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++)
            cells->k[block][turn] = fetch_key(k, is, share, cell, key_first(turn));
    }
}

INLINE void fetch_values(global const uchar *v, const cln_attention *is, const Share *share,
                         uint first, Cells *cells)
{
    UNROLLED (uint c = 0; c < 4; c++) {
        uint cell = min(first + 4 * place_in_row() + c, share->end - 1);
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            cells->v[c][turn] = fetch_value(v, is, share, cell, value_first(turn));
    }
}

INLINE void fetch_masks(const cln_attention *is, const Share *share, const Queries *queries,
                        uint first, Cells *cells)
{
#define MASK_AT(c) mask_at(is, share, queries->masks[0], first + 4 * place_in_row() + c)
    cells->masks = (float4)(LIST_4(MASK_AT));
}

INLINE void score_cells(const cln_attention *is, Queries *queries, const Cells *cells,
                        float4 *scores, local Exchange *exchange)
{
    scores[0] = scores[1] = 0.0f;
    TILE_LOOP (uint at = 0; at < 4 * KEY_TURNS; at++) {
        uint block = at % 2, turn = at / 4;
        scores[block] = multiply_key(queries, turn, at / 2 % 2,
                                     key_pairs_of_eight(cells->k[block][turn], key_first(turn)),
                                     scores[block], exchange);
    }
    watch_products(queries, scores);
    scores[0] = masked(queries, capped(is, scores[0]), cells->masks.xyxy).xyxy;
    scores[1] = masked(queries, capped(is, scores[1]), cells->masks.zwzw).xyxy;
}

INLINE void multiply_values(Queries *queries, const Cells *cells, uint4 weights,
                            local Exchange *exchange)
{
    TILE_LOOP (uint turn = 0; turn < VALUE_TURNS; turn++) {
        uint4 eights[4];
        UNROLLED (uint c = 0; c < 4; c++)
            eights[c] = value_pairs_of_eight(cells->v[c][turn], value_first(turn));
        TILE_LOOP (uint i = 0; i < 8; i++)
            queries->values[turn][i] = without_lower(multiply_tiles(
                weights, across_cells(eights, i), queries->values[turn][i], exchange));
    }
}

/* As many turns of the values as there is room for. */
INLINE void hand_in(const Queries *queries, uint first_turn, local Shared *shared)
{
    UNROLLED (uint i = 0; i < 16 * TURNS_AT_ONCE; i++)
        if (first_turn + i / 16 < VALUE_TURNS)
            shared->values[get_local_id(0) / CREW][row_in_crew()]
                          [i / 16 * 64 + 16 * place_in_row() + i % 16] =
                PICK_2(queries->values[first_turn + i / 16][i % 8].lo, i / 8);
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* HELPERS lanes take each result. */
#define HELPERS (4 * CREWS)
INLINE void merge_crews(global uchar *out, global const uchar *sinks, const cln_attention *is,
                        const Share *share, const Queries *queries, local Shared *shared)
{
    uint crew = get_local_id(0) / CREW, helper = get_local_id(0) % HELPERS,
         row = get_local_id(0) / HELPERS;
    if (place_in_row() == 0)
        shared->highest[crew][row_in_crew()] = queries->highest.x;
    shared->sums[crew][row_in_crew()][place_in_row()] = queries->sum.x;
    hand_in(queries, 0, shared);

    float factors[CREWS], highest = LOWEST_SCORE, sum = 0.0f;
    UNROLLED (uint c = 0; c < CREWS; c++)
        highest = fmax(highest, factors[c] = shared->highest[c][row]);
    UNROLLED (uint c = 0; c < CREWS; c++) {
        float4 parts = vload4(0, shared->sums[c][row]);
        factors[c] = native_exp2(factors[c] - highest);
        sum += factors[c] * (parts.x + parts.y + parts.z + parts.w);
    }
    bool stores = share->band * BAND + row < query_count(is) && !shared->is_spoilt;
    Result result = {0, 0.0f};
    if (stores) {
        Query query = query_of(is, share, row);
        result = open_result(out, sinks, is, result_of(is, share, query), query.head, highest, sum,
                             helper == 0);
    }

    UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn += TURNS_AT_ONCE) {
        if (turn > 0) {
            barrier(CLK_LOCAL_MEM_FENCE);
            hand_in(queries, turn, shared);
        }
        UNROLLED (uint first = 0; first < 64 * TURNS_AT_ONCE; first += HELPERS) {
            float value = 0.0f;
            UNROLLED (uint c = 0; c < CREWS; c++)
                value += factors[c] * shared->values[c][row][first + helper];
            if (stores && turn * 64 + first + helper < VALUE_WIDTH)
                result.values[turn * 64 + first + helper] = value * result.factor;
        }
    }
}

/* Looking for hidden tiles first would cost more than it saved. */
KERNEL attend_crews(ATTENTION_PARAMETERS)
{
    local Shared shared;
    const cln_attention *is = &given.attention;
    Share share = share_of(is);
    PREPARE_HEADS(share);
    const uint own = get_local_id(0) / CREW * 16;
    Cells cells;
    Queries queries;
    if (share.end) {
        fetch_keys(k, is, &share, share.begin + own, &cells);
        if (HOLDS_BOTH)
            fetch_values(v, is, &share, share.begin + own, &cells);
    }
    take_queries(q, mask, is, &share, row_in_crew(), &queries);
    fetch_masks(is, &share, &queries, share.begin + own, &cells);
    if (get_local_id(0) == 0)
        shared.is_spoilt = false;
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL_BY(1)
    for (uint next = share.begin + TILE; next - TILE < share.end; next += TILE) {
        float4 scores[2];
        uint4 weights;
        score_cells(is, &queries, &cells, scores, &shared.exchange);
        if (!HOLDS_BOTH)
            fetch_values(v, is, &share, next - TILE + own, &cells);
        else if (next < share.end)
            fetch_keys(k, is, &share, next + own, &cells);
        fetch_masks(is, &share, &queries, next + own, &cells);
        weigh(&queries, scores, &weights, &shared.exchange);
        multiply_values(&queries, &cells, weights, &shared.exchange);
        if (next < share.end && HOLDS_BOTH)
            fetch_values(v, is, &share, next + own, &cells);
        else if (next < share.end)
            fetch_keys(k, is, &share, next + own, &cells);
    }
    if (!is_sound(&queries))
        atomic_or(&shared.is_spoilt, 1);
    merge_crews(out, sinks, is, &share, &queries, &shared);
    attend_again(q, k, v, mask, sinks, out, is, &share, shared.is_spoilt);
}
