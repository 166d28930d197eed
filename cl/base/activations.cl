/* Activations, and other functions of one value. */

INLINE float activate(float value, uint activation)
{
    switch (activation) {
    case CLN_RELU:
        return value < 0.0f ? 0.0f : value;
    case CLN_GELU:
        return 0.5f * value * (1.0f + erf(value * 0.70710678f));
    case CLN_GELU_TANH: /* (1 + tanh(u)) / 2 is the logistic function of 2u */
        return divide(value, 1.0f + exp(-1.59576912f * value * (1.0f + 0.044715f * value * value)));
    case CLN_SILU:
        return divide(value, 1.0f + exp(-value));
    default:
        return value;
    }
}

INLINE float logistic(float value)
{
    return divide(1.0f, 1.0f + exp(-value));
}

/* 2 atanh(s), for an s of at most a third. */
INLINE float log_of_ratio(float s)
{
    float square = s * s,
          series = (0x1.3b13b2p-3f * square + 0x1.745d18p-3f) * square + 0x1.c71c72p-3f;
    series = ((series * square + 0x1.24924ap-2f) * square + 0.4f) * square + 0x1.555556p-1f;
    return (series * square + 2.0f) * s;
}

/* A driver's own `log` may need a table. A subnormal value counts as zero. */
INLINE float logarithm(float value)
{
    if (!(value >= FLT_MIN && value < INFINITY))
        return fabs(value) < FLT_MIN ? -INFINITY : value > 0.0f ? value : NAN;
    int whole = (int)((as_uint(value) + (as_uint(1.0f) - as_uint(M_SQRT1_2_F))) >> 23) - 127;
    float near_one = as_float(as_uint(value) - ((uint)whole << 23));
    return whole * M_LN2_F + log_of_ratio(divide(near_one - 1.0f, near_one + 1.0f));
}

/* log(1 + e) is twice the inverse tanh of e / (2 + e). */
INLINE float softplus(float value)
{
    float e = exp(-fabs(value));
    return fmax(value, 0.0f) + log_of_ratio(divide(e, 2.0f + e));
}

/* An angle in half turns, for which no device needs a table. Whole turns go first, in three parts
 * so that little is lost. */
INLINE float half_turns(float angle)
{
    float turns = rint(angle * (0.5f * M_1_PI_F));
    return (angle - turns * 0x1.92p2f - turns * 0x1.fb4p-10f - turns * 0x1.4442d2p-22f) * M_1_PI_F;
}

INLINE float sine(float angle)
{
    return sinpi(half_turns(angle));
}

INLINE float cosine(float angle)
{
    return cospi(half_turns(angle));
}
