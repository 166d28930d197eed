/* How slices of w reach a lane that has N_EACH rows, and takes a slice of each in each of a beat's
 * UNROLL steps. Blocks go through a stage. Plain weights come straight into registers: four lanes
 * then read a whole line of the cache, and local memory is left to x. */

#define BEAT_STEPS (K_LANES * UNROLL)
#define BEAT_DEPTH (BEAT_STEPS * CLN_STRIP_STEP)

#if STAGED

#define STAGE_BEATS (DEPTH / BEAT_DEPTH)

typedef struct {
    uint n_lane, first; /* where the lane's slices begin, in the tile and in a beat */
    Loads next;
} Feed;

INLINE void start_feed(const Product *p, uint n_lane, uint first, Feed *feed)
{
    feed->n_lane = n_lane, feed->first = first;
    load_stage(p, 0, &feed->next);
}

/* A barrier must follow. */
INLINE void receive_beat(const Product *p, uint beat, Feed *feed, local Stage *stage)
{
    if (beat % STAGE_BEATS == 0)
        store_stage(p, beat / STAGE_BEATS, &feed->next, stage);
}

INLINE void request_more(const Product *p, uint beat, Feed *feed)
{
    if (beat % STAGE_BEATS == 0)
        load_stage(p, beat / STAGE_BEATS + 1, &feed->next);
}

INLINE Fetched fed_slice(const Product *p, const Feed *feed, local const Stage *stage, uint beat,
                         uint step, uint j)
{
    return fetch_slice(staged_row(p, stage, j * N_LANES + feed->n_lane, beat / STAGE_BEATS),
                       beat % STAGE_BEATS * BEAT_DEPTH + step * CLN_STRIP_STEP + feed->first);
}

/* The slow way. After this and a barrier, any lane may read any slice of that part of k. */
INLINE void fill_stage(const Product *p, uint part, local Stage *stage)
{
    Loads loads;
    load_stage(p, part, &loads);
    store_stage(p, part, &loads, stage);
}

INLINE Fetched any_slice(const Product *p, local const Stage *stage, uint part, uint matrix,
                         uint column, uint first)
{
    return fetch_slice(staged_row(p, stage, matrix * TILE_COLUMNS + column, part), first);
}

#else

typedef uint4 Stage; /* unused */

typedef struct {
    Rows rows;
    uint first;
    Fetched now[UNROLL][N_EACH], next[UNROLL][N_EACH];
} Feed;

INLINE void request_beat(const Product *p, uint beat, Feed *feed)
{
    uint first = beat * BEAT_DEPTH + feed->first;
    if (WHOLE_SLICES) { /* code for a part of one would cost registers, even if it never ran */
        UNROLLED (uint step = 0; step < UNROLL; step++)
            UNROLLED (uint j = 0; j < N_EACH; j++) {
                feed->next[step][j].bits = 0;
                if (first + step * CLN_STRIP_STEP < p->k)
                    feed->next[step][j] = fetch_slice(w_advance(p, row_of(&feed->rows, j), first),
                                                      step * CLN_STRIP_STEP);
            }
    } else if (first + (UNROLL - 1) * CLN_STRIP_STEP + SLICE <= p->k) {
        UNROLLED (uint step = 0; step < UNROLL; step++)
            UNROLLED (uint j = 0; j < N_EACH; j++)
                feed->next[step][j] =
                    fetch_slice(w_advance(p, row_of(&feed->rows, j), first), step * CLN_STRIP_STEP);
    } else {
        UNROLLED (uint step = 0; step < UNROLL; step++)
            UNROLLED (uint j = 0; j < N_EACH; j++)
                feed->next[step][j] =
                    w_slice(p, row_of(&feed->rows, j), first + step * CLN_STRIP_STEP, false);
    }
}

INLINE void start_feed(const Product *p, uint n_lane, uint first, Feed *feed)
{
    feed->first = first;
    find_rows(p, n_lane, &feed->rows);
    request_beat(p, 0, feed);
}

INLINE void receive_beat(const Product *p, uint beat, Feed *feed, local Stage *stage)
{
    UNROLLED (uint step = 0; step < UNROLL; step++)
        UNROLLED (uint j = 0; j < N_EACH; j++)
            feed->now[step][j] = feed->next[step][j];
}

INLINE void request_more(const Product *p, uint beat, Feed *feed)
{
    request_beat(p, beat + 1, feed);
}

INLINE Fetched fed_slice(const Product *p, const Feed *feed, local const Stage *stage, uint beat,
                         uint step, uint j)
{
    return feed->now[step][j];
}

INLINE void fill_stage(const Product *p, uint part, local Stage *stage)
{
}

INLINE Fetched any_slice(const Product *p, local const Stage *stage, uint part, uint matrix,
                         uint column, uint first)
{
    Row row =
        matrix ? row_from(p, p->gate, p->tile_column + column) : w_row(p, p->tile_column + column);
    return w_slice(p, row, part * DEPTH + first, false);
}

#endif
