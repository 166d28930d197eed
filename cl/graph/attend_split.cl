/* Attention for a few tokens, which is bound by reading the cache. A band is BAND heads of one
 * token.
 *
 * A team of COLUMNS lanes lies along a cell's row, eight values to a lane, and takes EACH cells in
 * a step. Keys and values go straight into registers, where the queries wait. Only the parts of
 * each score pass through local memory. Every team runs a softmax of its own, and they merge at the
 * end. */

#define TEAMS (LANES / COLUMNS)
#define STEP_SCORES (TILE * BAND)
#define SCORE_TURNS DIV_UP(STEP_SCORES, LANES)
#define KEY_TURNS DIV_UP(KEY_WIDTH, 8 * COLUMNS)
#define VALUE_TURNS DIV_UP(VALUE_WIDTH, 8 * COLUMNS)

typedef struct {
    union {
        struct {
            float parts[COLUMNS]
                       [STEP_SCORES + 1]; /* the odd pitch spreads columns over the banks */
            float scores[STEP_SCORES];
        } step;
        struct {
            float4 values[LANES][2];
            float highest[TEAMS], sums[TEAMS];
        } merge;
    } turn;
    Errand errands[BAND];
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) + HEADS_BYTES <= LOCAL_BYTES);

typedef struct {
    uint team, column;
    float4 q[BAND][KEY_TURNS][2],
        values[BAND][VALUE_TURNS][2]; /* Midgard's compiler dies on float8 */
    float highest[BAND], sum[BAND];
} Lane;

typedef struct {
    key_Fetched k[KEY_TURNS];
    value_Fetched v[VALUE_TURNS];
} Cell;

/* The first of the eight values that a lane takes in a turn. Past a row's end it takes the last
 * eight again, and its queries are zeros. */
INLINE uint first_in(const Lane *lane, uint turn, uint width)
{
    uint first = (turn * COLUMNS + lane->column) * 8;
    return turn < width / (8 * COLUMNS) ? first : min(first, width - 8);
}

/* Which of its head of k's heads the row is. A band may hang over the last. */
INLINE uint sibling_of(const cln_attention *is, const Share *share, uint row)
{
    uint band = share->band;
    return take_digit(&band, DIV_UP(is->ratio, BAND)) * BAND + row;
}

INLINE Query query_of(const cln_attention *is, const Share *share, uint row)
{
    Query query = {share->band / max(DIV_UP(is->ratio, BAND), 1u),
                   share->kv_head * is->ratio + min(sibling_of(is, share, row), is->ratio - 1),
                   share->sequence, row};
    return query;
}

INLINE void fetch_cell(global const uchar *k, global const uchar *v, const cln_attention *is,
                       const Share *share, const Lane *lane, uint index, Cell *cell)
{
    UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++)
        cell->k[turn] = fetch_key(k, is, share, index, first_in(lane, turn, KEY_WIDTH));
    UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
        cell->v[turn] = fetch_value(v, is, share, index, first_in(lane, turn, VALUE_WIDTH));
}

INLINE void multiply_keys(const Lane *lane, const Cell *cell, local float *parts)
{
    float products[BAND];
    UNROLLED (uint row = 0; row < BAND; row++)
        products[row] = 0.0f;
    UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++) {
        float8 key = key_unpack_eight(cell->k[turn], first_in(lane, turn, KEY_WIDTH));
        UNROLLED (uint row = 0; row < BAND; row++)
            UNROLLED (uint i = 0; i < 8; i++)
                products[row] += PICK_8(key, i) * PICK_4(lane->q[row][turn][i / 4], i);
    }
    UNROLLED (uint row = 0; row < BAND; row++)
        parts[row] = products[row];
}

INLINE uint score_in(uint turn)
{
    return turn * LANES + get_local_id(0);
}

/* For the scores that this lane will add up. */
INLINE void fetch_masks(global const uchar *mask, const cln_attention *is, const Share *share,
                        uint first_cell, local const Shared *shared, float *masks)
{
    UNROLLED (uint turn = 0; turn < SCORE_TURNS; turn++) {
        uint at = min(score_in(turn), STEP_SCORES - 1u);
        masks[turn] = mask_at(is, share, mask_for(mask, is, &shared->errands[at % BAND]),
                              first_cell + at / BAND);
    }
}

INLINE void add_up_scores(const cln_attention *is, const float *masks, local Shared *shared)
{
    UNROLLED (uint turn = 0; turn < SCORE_TURNS; turn++) {
        uint at = score_in(turn);
        if (at < STEP_SCORES) {
            float product = 0.0f;
            UNROLL_BY(COLUMNS)
            for (uint column = 0; column < COLUMNS; column++)
                product += shared->turn.step.parts[column][at];
            shared->turn.step.scores[at] =
                score_of(is, product, shared->errands[at % BAND].slope, masks[turn]);
        }
    }
}

INLINE void add_values(Lane *lane, const Cell *cells, local const float *scores)
{
    float weights[EACH][BAND];
    UNROLLED (uint row = 0; row < BAND; row++) {
        float highest = lane->highest[row];
        UNROLLED (uint c = 0; c < EACH; c++)
            highest = fmax(highest, scores[c * BAND + row]);
        float factor = weight_of(lane->highest[row], highest);
        lane->highest[row] = highest;
        lane->sum[row] *= factor;
        UNROLLED (uint c = 0; c < EACH; c++)
            lane->sum[row] += weights[c][row] = weight_of(scores[c * BAND + row], highest);
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane->values[row][turn][0] *= factor, lane->values[row][turn][1] *= factor;
    }
    UNROLLED (uint c = 0; c < EACH; c++) {
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
            float8 value = value_unpack_eight(cells[c].v[turn], first_in(lane, turn, VALUE_WIDTH));
            UNROLLED (uint row = 0; row < BAND; row++)
                if (weights[c][row] != 0.0f) /* what a mask hides may be NaN */
                    UNROLLED (uint i = 0; i < 2; i++)
                        lane->values[row][turn][i] += weights[c][row] * PICK_2(value, i);
        }
    }
}

/* Adds up the teams' values for one turn of one row. */
INLINE void store_turn(global uchar *out, global const uchar *sinks, const cln_attention *is,
                       uint row, uint turn, float highest, local const Shared *shared)
{
    local const float *values = (local const float *)shared->turn.merge.values;
    for (uint i = get_local_id(0); i < 8 * COLUMNS; i += LANES) {
        uint at = turn * 8 * COLUMNS + i;
        float value = 0.0f, sum = 0.0f;
        UNROLL_BY(TEAMS)
        for (uint team = 0; team < TEAMS; team++) {
            value += values[team * 8 * COLUMNS + i];
            sum += shared->turn.merge.sums[team];
        }
        local const Errand *errand = &shared->errands[row];
        if (at < VALUE_WIDTH && errand->result != NO_RESULT) {
            Result result =
                open_result(out, sinks, is, errand->result, errand->head, highest, sum, at == 0);
            result.values[at] = value * result.factor;
        }
    }
}

/* The rows move up as they are stored, since registers cannot be indexed. */
INLINE void merge_teams(global uchar *out, global const uchar *sinks, const cln_attention *is,
                        Lane *lane, local Shared *shared)
{
    UNROLL_BY(1)
    for (uint row = 0; row < BAND; row++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane->column == 0)
            shared->turn.merge.highest[lane->team] = lane->highest[0];
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            float highest = LOWEST_SCORE;
            UNROLL_BY(TEAMS)
            for (uint team = 0; team < TEAMS; team++)
                highest = fmax(highest, shared->turn.merge.highest[team]);
            float factor = weight_of(lane->highest[0], highest);
            UNROLLED (uint i = 0; i < 2; i++)
                shared->turn.merge.values[get_local_id(0)][i] = lane->values[0][turn][i] * factor;
            if (lane->column == 0)
                shared->turn.merge.sums[lane->team] = lane->sum[0] * factor;
            barrier(CLK_LOCAL_MEM_FENCE);
            store_turn(out, sinks, is, row, turn, highest, shared);
        }
        UNROLLED (uint later = 1; later < BAND; later++) {
            lane->highest[later - 1] = lane->highest[later],
                                  lane->sum[later - 1] = lane->sum[later];
            UNROLLED (uint i = 0; i < 2 * VALUE_TURNS; i++)
                lane->values[later - 1][i / 2][i % 2] = lane->values[later][i / 2][i % 2];
        }
    }
}

/* A bit for each of the lane's cells that some head looks at. */
INLINE uint cells_in_view(const cln_attention *is, const Share *share, global const half *mask_row,
                          uint first)
{
    uint bits = 0;
    UNROLLED (uint c = 0; c < EACH; c++)
        bits |= (uint)(first + c < share->end && !is_hidden(is, mask_row, first + c)) << c;
    return bits;
}

KERNEL attend_split(ATTENTION_PARAMETERS)
{
    local Shared shared;
    const cln_attention *is = &given.attention;
    Share share = share_of(is);
    PREPARE_HEADS(share);
    Lane lane;
    lane.team = get_local_id(0) / COLUMNS;
    lane.column = get_local_id(0) % COLUMNS;
    UNROLLED (uint row = 0; row < BAND; row++) {
        lane.highest[row] = LOWEST_SCORE;
        lane.sum[row] = 0.0f;
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane.values[row][turn][0] = lane.values[row][turn][1] = 0.0f;
        UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++) {
            uint first = (turn * COLUMNS + lane.column) * 8;
            float4 *own = lane.q[row][turn];
            own[0] = own[1] = 0.0f;
            if (is->ratio && first < KEY_WIDTH) {
                float8 eight = load_query(q, is, &share, query_of(is, &share, row), first);
                own[0] = eight.lo, own[1] = eight.hi;
            }
        }
    }

    for (uint row = get_local_id(0); row < BAND; row += LANES)
        note_errand(is, &share, query_of(is, &share, row), sibling_of(is, &share, row) < is->ratio,
                    &shared.errands[row]);
    global const half *mask_row = mask_of(mask, is, query_of(is, &share, 0));
    const uint own = lane.team * EACH;
    uint in_view = cells_in_view(is, &share, mask_row, share.begin + own);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* All of a step's loads start together, with that of the next step's mask. In place of a hidden
     * cell, a lane reads one that the device's cache has. */
    UNROLL_BY(1)
    for (uint first = share.begin; first < share.end; first += TILE) {
        Cell cells[EACH];
        float masks[SCORE_TURNS];
        UNROLLED (uint c = 0; c < EACH; c++)
            fetch_cell(k, v, is, &share, &lane, (in_view >> c) & 1 ? first + own + c : share.begin,
                       &cells[c]);
        fetch_masks(mask, is, &share, first, &shared, masks);
        in_view = cells_in_view(is, &share, mask_row, first + TILE + own);
        UNROLLED (uint c = 0; c < EACH; c++)
            multiply_keys(&lane, &cells[c], &shared.turn.step.parts[lane.column][(own + c) * BAND]);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_up_scores(is, masks, &shared);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_values(&lane, cells, &shared.turn.step.scores[own * BAND]);
    }
    merge_teams(out, sinks, is, &lane, &shared);
}
