/* What the kernels of attention share.
 *
 * A query is one head of one token, and a cell is one position in the cache. A work-group takes a
 * band of the queries that share a head of k, and one split of the cells. Softmax runs along with
 * the cells, so a query keeps its highest score so far, and rescales its sums when that rises.
 * Scores are in units of log 2. */

#define LOWEST_SCORE -1e30f /* finite, so that the difference of two is no NaN */

typedef struct {
    uint band, split, kv_head, sequence;
    uint begin, end; /* cells */
    size_t k, v;     /* offsets of cell 0 */
#if RAW_TOKENS
    local const struct Heads *heads;
#endif
} Share;

typedef struct {
    uint token, head, sequence;
    uint row; /* of its band */
} Query;

/* Each kernel has its own. */
INLINE Query query_of(const cln_attention *is, const Share *share, uint row);

INLINE size_t first_cell_of(const cln_attention *is, cln_tensor cache, const Share *share)
{
    uint sequence = share->sequence * cache.size[3] / max(is->q.size[3], 1u);
    return offset_at(cache, (uint4)(0, 0, share->kv_head, sequence));
}

/* Bands that read the same cells are neighbours, and so meet in the device's cache. */
INLINE Share share_of(const cln_attention *is)
{
    uint group = is->first_group + get_group_id(0);
    Share share;
    share.band = take_digit(&group, is->bands);
    share.kv_head = take_digit(&group, is->k.size[2]);
    share.split = take_digit(&group, is->splits);
    share.sequence = group;
    share.begin = share.split * is->split_cells;
    share.end = min(share.begin + is->split_cells, is->k.size[1]);
    share.k = first_cell_of(is, is->k, &share);
    share.v = first_cell_of(is, is->v, &share);
    return share;
}

INLINE float8 eight_at(global const uchar *row, uint first)
{
    global const float4 *at = (global const float4 *)(row + first * sizeof(float));
    return (float8)(at[0], at[1]);
}

INLINE uint4 place_in_mask(const cln_attention *is, Query query)
{
    return (uint4)(0, query.token, wrap(query.head, is->mask.size[2]),
                   wrap(query.sequence, is->mask.size[3]));
}

INLINE global const half *mask_of(global const uchar *mask, const cln_attention *is, Query query)
{
    return (global const half *)(mask + offset_at(is->mask, place_in_mask(is, query)));
}

/* Whether no head of this row's token looks at the cell. */
INLINE bool is_hidden(const cln_attention *is, global const half *mask_row, uint cell)
{
    return is->mask.size[2] == 1 && ((global const ushort *)mask_row)[cell] == 0xfc00;
}

INLINE float mask_at(const cln_attention *is, const Share *share, global const half *mask_row,
                     uint cell)
{
    if (cell >= share->end)
        return -INFINITY;
    return is_given(is->mask) ? vload_half(cell, mask_row) : 0.0f;
}

INLINE float score_of(const cln_attention *is, float product, float slope, float masked)
{
    float score = CAPPED ? is->softcap * tanh(product * is->scale) : product * is->scale;
    return masked == -INFINITY ? masked : (score + slope * masked) * M_LOG2E_F;
}

/* Of a score that is no higher than the highest. A device's quick power need not take -infinity. */
INLINE float weight_of(float score, float highest)
{
    return score - highest < -126.0f ? 0.0f : native_exp2(score - highest);
}

INLINE bool are_finite(float4 values)
{
    return isfinite((values.x + values.y) + (values.z + values.w));
}

/* ---- Results --------------------------------------------------------------------------------- */

/* What a kernel needs to know of a query. In local memory it takes no registers. */
typedef struct {
    uint q_row, mask_row; /* from their tensors' first values */
    uint head, result;    /* the second is NO_RESULT where a band hangs over */
    float slope;
} Errand;

#define NO_RESULT UINT_MAX

INLINE uint result_of(const cln_attention *is, const Share *share, Query query)
{
    uint index = (query.sequence * is->q.size[1] + query.token) * is->q.size[2] + query.head;
    return index * is->splits + share->split;
}

INLINE void note_errand(const cln_attention *is, const Share *share, Query query, bool is_real,
                        local Errand *errand)
{
    errand->q_row = inner_offset(is->q, (uint4)(0, query.token, query.head, query.sequence));
    errand->mask_row = inner_offset(is->mask, place_in_mask(is, query));
    errand->head = query.head;
    errand->result = is_real ? result_of(is, share, query) : NO_RESULT;
    errand->slope = slope_of(is->slopes, query.head);
}

INLINE global const half *mask_for(global const uchar *mask, const cln_attention *is,
                                   local const Errand *errand)
{
    return (global const half *)(mask + (widen(is->mask.offset) + errand->mask_row));
}

/* What turns a query's sums into its result. A sink takes a weight and gives no value. */
INLINE float final_factor(global const uchar *sinks, const cln_attention *is, uint head,
                          float highest, float sum)
{
    if (is_given(is->sinks))
        sum += exp2(value_at(sinks, is->sinks, (uint4)(head, 0, 0, 0)) * M_LOG2E_F - highest);
    return sum == 0.0f ? 0.0f : 1.0f / sum;
}

typedef struct UNPADDED {
    global float *values;
    float factor;
} Result;

/* Where a query's sums go, and times what. Of the lanes that ask, one `leads`. */
INLINE Result open_result(global uchar *out, global const uchar *sinks, const cln_attention *is,
                          uint index, uint head, float highest, float sum, bool leads)
{
    uint width = is->v.size[0], pitch = is->splits > 1 ? width + CLN_PART_EXTRAS : width;
    Result result = {(global float *)(out + widen(is->out.offset)) + index * pitch, 1.0f};
    if (is->splits == 1)
        result.factor = final_factor(sinks, is, head, highest, sum);
    else if (leads)
        result.values[width] = highest, result.values[width + 1] = sum;
    return result;
}
