/* Rotation by position. A head is so many pairs, of which some turn. */

/* An image's tokens have four positions, and each pair follows one of them. */
INLINE uint section_of(const cln_rope *rope, uint pair)
{
    if (rope->pairing < CLN_SECTIONS)
        return 0;
    uint4 sizes =
        (uint4)(rope->sections[0], rope->sections[1], rope->sections[2], rope->sections[3]);
    uint at = pair % (sizes.x + sizes.y + sizes.z + sizes.w);
    if (rope->pairing == CLN_INTERLEAVED_SECTIONS)
        return at < 3 * PICK_4(sizes, at % 3) ? at % 3 : 3;
    return (at >= sizes.x) + (at >= sizes.x + sizes.y) + (at >= sizes.x + sizes.y + sizes.z);
}

/* Which of the frequencies the pair has. */
INLINE uint frequency_of(const cln_rope *rope, uint pair)
{
    if (rope->pairing != CLN_SEPARATE_SECTIONS)
        return pair;
    uint at =
        pair % (rope->sections[0] + rope->sections[1] + rope->sections[2] + rope->sections[3]);
    uint section = section_of(rope, pair);
    UNROLLED (uint i = 0; i < 3; i++)
        at -= i < section ? rope->sections[i] : 0;
    return at;
}

INLINE float float_in(global const uchar *buffer, cln_wide offset, uint index)
{
    return ((global const float *)(buffer + widen(offset)))[index];
}

/* The cosine and the sine. The angle counts half turns, for which no device needs a slow path at
 * large positions. */
INLINE float2 turn_of(global const uchar *positions, global const uchar *factors,
                      const cln_rope *rope, uint tokens, uint token, uint pair)
{
    if (pair >= rope->width / 2)
        return 0.0f;
    global const int *all = (global const int *)(positions + widen(rope->positions));
    float position = all[section_of(rope, pair) * tokens + token];
    float factor = rope->has_factors ? float_in(factors, rope->factors, pair) : 1.0f;
    float ramp = 1.0f - clamp((pair - rope->ramp_start) * rope->ramp_slope, 0.0f, 1.0f);
    float stretch =
        rope->frequency_scale + (1.0f - rope->frequency_scale) * ramp * rope->extrapolation;
    float angle = position * (divide(exp2(frequency_of(rope, pair) * rope->log2_ratio), factor) *
                              stretch * M_1_PI_F);
    return (float2)(cospi(angle), sinpi(angle)) * rope->magnitude;
}

/* Its place among those that turn in this chain, or NO_TURN. */
#define NO_TURN UINT_MAX
INLINE uint turning_of(const cln_rope *rope, const cln_chain *chain, uint pair)
{
    uint turning = pair - rope->first_pair;
    return chain->flags & CLN_ROTATES && turning < rope->width / 2 ? turning : NO_TURN;
}

/* Of its two values in the head. */
INLINE uint2 places_of(const cln_rope *rope, uint pair, uint turning)
{
    bool apart = turning != NO_TURN && rope->pairing != CLN_NEIGHBOURS;
    uint first = apart ? 2 * pair - turning : 2 * pair;
    return (uint2)(first, first + (apart ? rope->width / 2 : 1));
}

INLINE float2 turned(float2 values, float2 turn)
{
    return (float2)(values.x * turn.x - values.y * turn.y, values.x * turn.y + values.y * turn.x);
}
