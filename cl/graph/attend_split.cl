/* Attention for a few tokens, which is bound by reading the cache. A band is BAND heads of one
 * token.
 *
 * A team of COLUMNS lanes lies along a cell's row, eight values to a lane, and takes EACH cells in
 * a step. Keys and values go straight into registers, where the queries wait. Only the parts of
 * each score pass through local memory. Every team runs a softmax of its own, and they merge at the
 * end. */

#define TEAMS (LANES / COLUMNS)
#define STEP_SCORES (TILE * BAND)
#define KEY_TURNS DIV_UP(KEY_WIDTH, 8 * COLUMNS)
#define VALUE_TURNS DIV_UP(VALUE_WIDTH, 8 * COLUMNS)

typedef union {
    struct {
        float parts[COLUMNS][STEP_SCORES + 1]; /* the odd pitch spreads columns over the banks */
        float scores[STEP_SCORES];
    } step;
    struct {
        float8 values[LANES];
        float highest[BAND][TEAMS], sums[TEAMS];
    } merge;
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) <= LOCAL_BYTES);

typedef struct {
    uint team, column;
    float8 q[BAND][KEY_TURNS], values[BAND][VALUE_TURNS];
    float highest[BAND], sum[BAND];
} Lane;

typedef struct {
    bool seen;
    key_Fetched k[KEY_TURNS];
    value_Fetched v[VALUE_TURNS];
} Cell;

/* The first of the eight values that a lane takes in a turn. */
INLINE uint first_in(const Lane *lane, uint turn)
{
    return (turn * COLUMNS + lane->column) * 8;
}

INLINE bool is_within(const Lane *lane, uint turn, uint width)
{
    return turn < width / (8 * COLUMNS) || first_in(lane, turn) < width;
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
                   share->sequence};
    return query;
}

INLINE void fetch_cell(global const uchar *k, global const uchar *v, const cln_attention *is,
                       const Share *share, const Lane *lane, uint index, Cell *cell)
{
    UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++)
        if (is_within(lane, turn, KEY_WIDTH))
            cell->k[turn] =
                key_fetch_eight(k, share->k + index * is->k.stride[1], first_in(lane, turn));
    UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
        if (is_within(lane, turn, VALUE_WIDTH))
            cell->v[turn] =
                value_fetch_eight(v, share->v + index * is->v.stride[1], first_in(lane, turn));
}

INLINE void multiply_keys(const Lane *lane, const Cell *cell, local float *parts)
{
    float products[BAND] = {0.0f};
    UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++) {
        if (cell->seen && is_within(lane, turn, KEY_WIDTH)) {
            float8 key = key_unpack_eight(cell->k[turn], first_in(lane, turn));
            UNROLLED (uint row = 0; row < BAND; row++)
                UNROLLED (uint i = 0; i < 8; i++)
                    products[row] += PICK_8(key, i) * PICK_8(lane->q[row][turn], i);
        }
    }
    UNROLLED (uint row = 0; row < BAND; row++)
        parts[row] = products[row];
}

INLINE void add_up_scores(global const uchar *mask, const cln_attention *is, const Share *share,
                          uint first_cell, local Shared *shared)
{
    UNROLLED (uint first = 0; first < STEP_SCORES; first += LANES) {
        uint at = first + get_local_id(0);
        if (at < STEP_SCORES) {
            Query query = query_of(is, share, at % BAND);
            float masked = mask_at(is, share, mask_of(mask, is, query), first_cell + at / BAND),
                  product = 0.0f;
            UNROLLED (uint column = 0; column < COLUMNS; column++)
                product += shared->step.parts[column][at];
            shared->step.scores[at] =
                score_of(is, product, slope_of(is->slopes, query.head), masked);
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
        float factor = exp2(lane->highest[row] - highest);
        lane->highest[row] = highest;
        lane->sum[row] *= factor;
        UNROLLED (uint c = 0; c < EACH; c++)
            lane->sum[row] += weights[c][row] = exp2(scores[c * BAND + row] - highest);
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane->values[row][turn] *= factor;
    }
    UNROLLED (uint c = 0; c < EACH; c++) {
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
            if (cells[c].seen && is_within(lane, turn, VALUE_WIDTH)) {
                float8 value = value_unpack_eight(cells[c].v[turn], first_in(lane, turn));
                UNROLLED (uint row = 0; row < BAND; row++)
                    if (weights[c][row] != 0.0f) /* what a head's mask hides may be NaN */
                        lane->values[row][turn] += weights[c][row] * value;
            }
        }
    }
}

/* Adds up the teams' values for one turn of one row. */
INLINE void store_turn(global uchar *out, global const uchar *sinks, const cln_attention *is,
                       const Share *share, uint row, uint turn, float highest,
                       local const Shared *shared)
{
    local const float *values = (local const float *)shared->merge.values;
    for (uint i = get_local_id(0); i < 8 * COLUMNS; i += LANES) {
        uint at = turn * 8 * COLUMNS + i;
        float value = 0.0f, sum = 0.0f;
        UNROLLED (uint team = 0; team < TEAMS; team++) {
            value += values[team * 8 * COLUMNS + i];
            sum += shared->merge.sums[team];
        }
        if (at < VALUE_WIDTH && sibling_of(is, share, row) < is->ratio) {
            Result result = open_result(out, sinks, is, query_of(is, share, row), share->split,
                                        highest, sum, at == 0);
            result.values[at] = value * result.factor;
        }
    }
}

INLINE void merge_teams(global uchar *out, global const uchar *sinks, const cln_attention *is,
                        const Share *share, const Lane *lane, local Shared *shared)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane->column == 0)
        UNROLLED (uint row = 0; row < BAND; row++)
            shared->merge.highest[row][lane->team] = lane->highest[row];
    UNROLLED (uint row = 0; row < BAND; row++) {
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            float highest = LOWEST_SCORE;
            UNROLLED (uint team = 0; team < TEAMS; team++)
                highest = fmax(highest, shared->merge.highest[row][team]);
            float factor = exp2(lane->highest[row] - highest);
            shared->merge.values[get_local_id(0)] = lane->values[row][turn] * factor;
            if (lane->column == 0)
                shared->merge.sums[lane->team] = lane->sum[row] * factor;
            barrier(CLK_LOCAL_MEM_FENCE);
            store_turn(out, sinks, is, share, row, turn, highest, shared);
        }
    }
}

KERNEL attend_split(global const uchar *restrict q, global const uchar *restrict k,
                    global const uchar *restrict v, global const uchar *restrict mask,
                    global const uchar *restrict sinks, global uchar *restrict out,
                    const cln_attention is)
{
    local Shared shared;
    const Share share = share_of(&is);
    Lane lane;
    lane.team = get_local_id(0) / COLUMNS;
    lane.column = get_local_id(0) % COLUMNS;
    UNROLLED (uint row = 0; row < BAND; row++) {
        lane.highest[row] = LOWEST_SCORE;
        lane.sum[row] = 0.0f;
        UNROLLED (uint turn = 0; turn < VALUE_TURNS; turn++)
            lane.values[row][turn] = 0.0f;
        UNROLLED (uint turn = 0; turn < KEY_TURNS; turn++)
            if (is.ratio && is_within(&lane, turn, KEY_WIDTH))
                lane.q[row][turn] =
                    load_query(q, &is, query_of(&is, &share, row), first_in(&lane, turn));
    }

    global const half *mask_row = mask_of(mask, &is, query_of(&is, &share, 0));
    UNROLL_BY(1)
    for (uint first = share.begin; first < share.end; first += TILE) {
        Cell cells[EACH];
        uint own = lane.team * EACH;
        UNROLLED (uint c = 0; c < EACH; c++)
            cells[c].seen =
                first + own + c < share.end && !is_hidden(&is, mask_row, first + own + c);
        UNROLLED (uint c = 0; c < EACH; c++)
            if (cells[c].seen)
                fetch_cell(k, v, &is, &share, &lane, first + own + c, &cells[c]);
        UNROLLED (uint c = 0; c < EACH; c++)
            multiply_keys(&lane, &cells[c], &shared.step.parts[lane.column][(own + c) * BAND]);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_up_scores(mask, &is, &share, first, &shared);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_values(&lane, cells, &shared.step.scores[own * BAND]);
    }
    merge_teams(out, sinks, &is, &share, &lane, &shared);
}
