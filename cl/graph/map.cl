/* All elementwise work: out = EXPRESSION, of the values a and b and the parameters p and q.
 * Operands repeat to fill out, and either may be out itself. A lane loads all its values before it
 * stores one, so that the loads overlap. A picked row that b lacks is zeros. */

INLINE float evaluate(float a, float b, float p, float q)
{
    return EXPRESSION;
}

/* The usual case. A token's worth is done in the time that the general code takes to be fetched. */
INLINE void map_flat(global const float *a, global const float *b, global float *out,
                     const cln_map *is, uint first)
{
    float as[UNROLL], bs[UNROLL];
    UNROLLED (uint i = 0; i < UNROLL; i++) {
        uint at = first + i * LANES;
        as[i] = at < is->count ? a[at] : 0.0f;
        bs[i] = at < is->count && is_given(is->b) ? b[at] : 0.0f;
    }
    UNROLLED (uint i = 0; i < UNROLL; i++)
        if (first + i * LANES < is->count)
            out[first + i * LANES] = evaluate(as[i], bs[i], is->p, is->q);
}

KERNEL map(global const uchar *a, global const uchar *b, global const uchar *rows,
           global uchar *out, const cln_map is)
{
    uint first = (is.first_group + get_group_id(0)) * (UNROLL * LANES) + get_local_id(0);
    if (is.flat) {
        map_flat((global const float *)(a + widen(is.a.offset)),
                 (global const float *)(b + widen(is.b.offset)),
                 (global float *)(out + widen(is.out.offset)), &is, first);
        return;
    }
    float as[UNROLL], bs[UNROLL];
    size_t offsets[UNROLL];
    UNROLLED (uint i = 0; i < UNROLL; i++) {
        if (first + i * LANES < is.count) {
            uint4 at = coordinates(is.out, first + i * LANES), in_b = broadcast(is.b, at);
            if (is_given(is.rows_of_b))
                in_b.y = picked_row(rows, is.rows_of_b, at);
            as[i] = value_at(a, is.a, broadcast(is.a, at));
            bs[i] = is_given(is.b) && in_b.y < is.b.size[1] ? value_at(b, is.b, in_b) : 0.0f;
            offsets[i] = offset_at(is.out, at);
        }
    }
    UNROLLED (uint i = 0; i < UNROLL; i++)
        if (first + i * LANES < is.count)
            store_value(out + offsets[i], is.out.type, evaluate(as[i], bs[i], is.p, is.q));
}
