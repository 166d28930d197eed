/* A prompt's attention by the tile primitive. Each crew takes M_EACH times 16 of the band's
 * queries. The work-group decodes TILE cells at a time into local memory, in the order in which
 * lanes multiply them, so that values are turned crosswise once for all crews. Values are stored
 * while keys are multiplied, and the next keys while values are.
 *
 * A lane's scores are for OWN_CELLS neighbouring cells, so that it reads its mask in whole words.
 */

#define BLOCKS (TILE / 8) /* of cells, each of which is one operand */
#define OWN_CELLS (TILE / 4)
#define KEY_ITEMS (BLOCKS * KEY_TURNS)
#define VALUE_ITEMS (BLOCKS / 2 * VALUE_TURNS)
#define KEY_LOADS DIV_UP(KEY_ITEMS, CREWS)
#define VALUE_LOADS DIV_UP(VALUE_ITEMS, CREWS)

typedef struct {
    uint4 keys[KEY_ITEMS][CREW], values[VALUE_ITEMS][4][CREW];
    Sights sights;
    uint is_spoilt;
    Exchange exchange;
} Shared;

STATIC_ASSERT(host_knows_the_local_memory, sizeof(Shared) <= LOCAL_BYTES);

typedef struct {
    uint2 words[M_EACH][2][OWN_CELLS / 4];
} Masks;

/* Crews take turns at staging. Spare turns fetch the last item again. */
INLINE uint item_in(uint turn, uint items)
{
    uint item = turn * CREWS + get_local_id(0) / CREW;
    return items % CREWS ? min(item, items - 1) : item;
}

INLINE bool has_item(uint turn, uint items)
{
    return items % CREWS == 0 || turn * CREWS + get_local_id(0) / CREW < items;
}

/* ---- Keys ------------------------------------------------------------------------------------ */

/* Cells past the end repeat the last, and get a weight of 0. */
INLINE void fetch_keys(global const uchar *k, const cln_attention *is, const Share *share,
                       uint first, key_Fetched *keys)
{
    UNROLLED (uint turn = 0; turn < KEY_LOADS; turn++) {
        uint item = item_in(turn, KEY_ITEMS);
        uint cell =
            first + row_in_crew() / 2 * OWN_CELLS + item / KEY_TURNS * 2 + row_in_crew() % 2;
        keys[turn] = key_fetch_eight(k, share->k + min(cell, share->end - 1) * is->k.stride[1],
                                     key_first(item % KEY_TURNS));
    }
}

INLINE void stage_keys(const key_Fetched *keys, local Shared *shared)
{
    UNROLLED (uint turn = 0; turn < KEY_LOADS; turn++) {
        uint item = item_in(turn, KEY_ITEMS);
        if (has_item(turn, KEY_ITEMS))
            shared->keys[item][get_local_id(0) % CREW] =
                key_pairs_of_eight(keys[turn], key_first(item % KEY_TURNS));
    }
}

INLINE void multiply_keys(const Queries *queries, float4 scores[M_EACH][BLOCKS],
                          local Shared *shared)
{
    UNROLLED (uint i = 0; i < M_EACH * BLOCKS; i++)
        scores[i / BLOCKS][i % BLOCKS] = 0.0f;
    TILE_LOOP (uint at = 0; at < KEY_ITEMS; at++) {
        uint block = at % BLOCKS, turn = at / BLOCKS;
        uint4 key = shared->keys[block * KEY_TURNS + turn][get_local_id(0) % CREW];
        TILE_LOOP (uint i = 0; i < 2 * M_EACH; i++)
            scores[i % M_EACH][block] = multiply_key(&queries[i % M_EACH], turn, i / M_EACH, key,
                                                     scores[i % M_EACH][block], &shared->exchange);
    }
}

/* ---- Weights --------------------------------------------------------------------------------- */

INLINE bool has_whole_words(const cln_attention *is, const Share *share, uint first)
{
    return first + TILE <= share->end &&
           (is->mask.offset.low | is->mask.stride[1] | is->mask.stride[2] | is->mask.stride[3]) %
                   8 ==
               0;
}

INLINE void fetch_masks(const cln_attention *is, const Share *share, const Queries *queries,
                        uint first, Masks *masks)
{
    bool reads = is_given(is->mask) && has_whole_words(is, share, first);
    UNROLLED (uint i = 0; i < 2 * M_EACH; i++) {
        global const uint2 *own = (global const uint2 *)(queries[i / 2].masks[i % 2] + first +
                                                         place_in_row() * OWN_CELLS);
        UNROLLED (uint c = 0; c < OWN_CELLS / 4; c++)
            masks->words[i / 2][i % 2][c] = reads ? own[c] : (uint2)0;
    }
}

/* Deep in a context nearly all tiles are in full view, and their products are their scores. */
INLINE void apply_masks(const cln_attention *is, const Share *share, const Queries *queries,
                        uint first, uint2 words[2][OWN_CELLS / 4], float4 *scores)
{
    uint2 bits = 0;
    UNROLLED (uint i = 0; i < OWN_CELLS / 2; i++)
        bits |= words[i % 2][i / 2];
    UNROLLED (uint block = 0; block < BLOCKS; block++)
        scores[block] = capped(is, scores[block]);
    if (!has_whole_words(is, share, first)) {
        UNROLLED (uint block = 0; block < BLOCKS; block++) {
            uint cell = first + place_in_row() * OWN_CELLS + 2 * block;
#define MASK_AT(i) mask_at(is, share, queries->masks[i / 2], cell + i % 2)
            scores[block] = masked(queries, scores[block], (float4)(LIST_4(MASK_AT)));
        }
    } else if (bits.x | bits.y) {
        UNROLLED (uint block = 0; block < BLOCKS; block++)
            scores[block] = masked(queries, scores[block],
                                   (float4)(widen_both(PICK_2(words[0][block / 2], block)),
                                            widen_both(PICK_2(words[1][block / 2], block))));
    }
}

/* ---- Values ---------------------------------------------------------------------------------- */

INLINE void fetch_values(global const uchar *v, const cln_attention *is, const Share *share,
                         uint first, value_Fetched values[VALUE_LOADS][4])
{
    UNROLLED (uint turn = 0; turn < VALUE_LOADS; turn++) {
        uint item = item_in(turn, VALUE_ITEMS),
             cell = first + place_in_row() * OWN_CELLS + item / VALUE_TURNS * 4;
        UNROLLED (uint c = 0; c < 4; c++)
            values[turn][c] =
                value_fetch_eight(v, share->v + min(cell + c, share->end - 1) * is->v.stride[1],
                                  value_first(item % VALUE_TURNS));
    }
}

INLINE void stage_values(value_Fetched values[VALUE_LOADS][4], local Shared *shared)
{
    UNROLLED (uint turn = 0; turn < VALUE_LOADS; turn++) {
        uint item = item_in(turn, VALUE_ITEMS);
        uint4 eights[4];
        UNROLLED (uint c = 0; c < 4; c++)
            eights[c] = value_pairs_of_eight(values[turn][c], value_first(item % VALUE_TURNS));
        if (has_item(turn, VALUE_ITEMS))
            UNROLLED (uint i = 0; i < 4; i++)
                shared->values[item][i][get_local_id(0) % CREW] =
                    (uint4)(across_cells(eights, 2 * i), across_cells(eights, 2 * i + 1));
    }
}

INLINE void multiply_values(Queries *queries, uint4 weights[M_EACH][BLOCKS / 2],
                            local Shared *shared)
{
    TILE_LOOP (uint at = 0; at < 4 * VALUE_ITEMS; at++) {
        uint item = at / 4;
        uint4 two = shared->values[item][at % 4][get_local_id(0) % CREW];
        TILE_LOOP (uint i = 0; i < 2 * M_EACH; i++) {
            float4 *sums = &queries[i / 2].values[item % VALUE_TURNS][at % 4 * 2 + i % 2];
            *sums = multiply_tiles(weights[i / 2][item / VALUE_TURNS], PICK_2(two, i), *sums,
                                   &shared->exchange);
        }
    }
}

/* ---- Results --------------------------------------------------------------------------------- */

INLINE uint index_of(uint set)
{
    return (get_local_id(0) / CREW * M_EACH + set) * 16 + row_in_crew();
}

INLINE void store_query(global uchar *out, global const uchar *sinks, const cln_attention *is,
                        const Share *share, const Queries *queries, uint index, uint which)
{
    Query query = query_of(is, share, index);
    Result result = open_result(out, sinks, is, result_of(is, share, query), query.head,
                                PICK_2(queries->highest, which), PICK_2(queries->sum, which),
                                place_in_row() == 0);
    UNROLLED (uint quad = 0; quad < 4 * VALUE_TURNS; quad++) {
        uint at = quad / 4 * 64 + place_in_row() * 16 + quad % 4 * 4;
#define VALUE_AT(i) PICK_4(queries->values[quad / 4][quad % 2 * 4 + i], 2 * which + quad % 4 / 2)
        if (at < VALUE_WIDTH)
            *(global float4 *)(result.values + at) = (float4)(LIST_4(VALUE_AT)) * result.factor;
    }
}

KERNEL attend_staged(global const uchar *restrict q, global const uchar *restrict k,
                     global const uchar *restrict v, global const uchar *restrict mask,
                     global const uchar *restrict sinks, global uchar *restrict out,
                     const cln_attention is)
{
    local Shared shared;
    const Share share = share_of(&is);
    Queries queries[M_EACH];
    UNROLLED (uint set = 0; set < M_EACH; set++)
        take_queries(q, mask, &is, &share, index_of(set), &queries[set]);
    if (get_local_id(0) == 0)
        shared.is_spoilt = false;
    find_tiles(mask, &is, &share, &shared.sights);

    key_Fetched keys[KEY_LOADS];
    uint first = next_tile(&share, &shared.sights, share.begin);
    if (share.end)
        fetch_keys(k, &is, &share, first, keys);
    barrier(CLK_LOCAL_MEM_FENCE); /* see tile.cl */
    UNROLL_BY(1)
    while (first < share.end) {
        value_Fetched values[VALUE_LOADS][4];
        Masks masks;
        float4 scores[M_EACH][BLOCKS];
        uint4 weights[M_EACH][BLOCKS / 2];
        stage_keys(keys, &shared);
        fetch_values(v, &is, &share, first, values);
        fetch_masks(&is, &share, queries, first, &masks);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply_keys(queries, scores, &shared);
        TILE_LOOP (uint set = 0; set < M_EACH; set++) {
            watch_products(&queries[set], scores[set]);
            apply_masks(&is, &share, &queries[set], first, masks.words[set], scores[set]);
            weigh(&queries[set], scores[set], weights[set], &shared.exchange);
        }
        stage_values(values, &shared);
        first = next_tile(&share, &shared.sights, first + TILE);
        fetch_keys(k, &is, &share, first, keys);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply_values(queries, weights, &shared);
    }

    TILE_LOOP (uint set = 0; set < M_EACH; set++) {
        queries[set].sum = over_row(queries[set].sum, false, &shared.exchange);
        if (!is_sound(&queries[set]))
            atomic_or(&shared.is_spoilt, 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (uint i = 0; i < 2 * M_EACH; i++)
        if (!shared.is_spoilt && share.band * BAND + index_of(i / 2) + i % 2 * 8 < query_count(&is))
            store_query(out, sinks, &is, &share, &queries[i / 2], index_of(i / 2) + i % 2 * 8,
                        i % 2);
    attend_again(q, k, v, mask, sinks, out, &is, &share, shared.is_spoilt);
}
