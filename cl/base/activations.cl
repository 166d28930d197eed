/* Activation functions. */

INLINE float activate(float value, uint activation)
{
    switch (activation) {
    case CLN_RELU:
        return value < 0.0f ? 0.0f : value;
    case CLN_GELU:
        return 0.5f * value * (1.0f + erf(value * 0.70710678f));
    case CLN_GELU_TANH: /* (1 + tanh(u)) / 2 is the logistic function of 2u */
        return value / (1.0f + exp(-1.59576912f * value * (1.0f + 0.044715f * value * value)));
    case CLN_SILU:
        return value / (1.0f + exp(-value));
    default:
        return value;
    }
}

INLINE float logistic(float value)
{
    return 1.0f / (1.0f + exp(-value));
}

/* log(1 + e) is twice the inverse tanh of e / (2 + e). Its series needs no table, as log1p's would.
 */
INLINE float softplus(float value)
{
    float e = exp(-fabs(value)), s = e / (2.0f + e), series = 0.0f;
    UNROLLED (uint i = 0; i < 7; i++)
        series = series * (s * s) + 2.0f / (13 - 2 * i);
    return fmax(value, 0.0f) + s * series;
}
