/* Attention whose queries and caches lie ready in memory. raw_heads.cl has the same names. */

typedef struct {
    cln_attention attention;
} Given;

#define ATTENTION_PARAMETERS                                                                       \
    global const uchar *restrict q, global const uchar *restrict k,                                \
        global const uchar *restrict v, global const uchar *restrict mask,                         \
        global const uchar *restrict sinks, global uchar *restrict out, const Given given
#define HEADS_BYTES 0
#define PREPARE_HEADS(share)

INLINE float8 load_query(global const uchar *q, const cln_attention *is, const Share *share,
                         Query query, uint first)
{
    return eight_at(q + offset_at(is->q, (uint4)(0, query.token, query.head, query.sequence)),
                    first);
}

INLINE key_Fetched fetch_key(global const uchar *k, const cln_attention *is, const Share *share,
                             uint cell, uint first)
{
    return key_fetch_eight(k, share->k + cell * is->k.stride[1], first);
}

INLINE value_Fetched fetch_value(global const uchar *v, const cln_attention *is, const Share *share,
                                 uint cell, uint first)
{
    return value_fetch_eight(v, share->v + cell * is->v.stride[1], first);
}
