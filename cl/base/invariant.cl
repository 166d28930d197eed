/* The functions of invariant numerics: see docs/numerics.md. OpenCL lets a device have its own last
 * bits in a quotient or a power, but not in a sum or a product. So these are made of those alone.
 */

#if INVARIANT

#define LEAST_SETTLED 0x1p-50f

/* What is left can be multiplied and added up with no subnormal, which a device might flush. */
INLINE float settled(float value)
{
    return fabs(value) < LEAST_SETTLED ? 0.0f : value;
}

/* Newton's steps from a guess that is within an eighth. The divisor is scaled to [1, 2) first. */
INLINE float divide(float dividend, float divisor)
{
    uint exponent = as_uint(divisor) & 0x7f800000u;
    if (exponent == 0 || exponent >= 0x7f000000u) /* as good as zero, or as infinite */
        return isnan(divisor) ? divisor : dividend * copysign(exponent ? 0.0f : INFINITY, divisor);
    float power = as_float(0x7f000000u - exponent), scaled = fabs(divisor) * power;
    float inverse = as_float(0x7ef311c7u - as_uint(scaled));
    UNROLLED (uint i = 0; i < 3; i++)
        inverse += inverse * (1.0f - scaled * inverse);
    float rough = dividend * inverse, rest = dividend - rough * scaled;
    return (isfinite(rest) ? rough + rest * inverse : rough) * copysign(power, divisor);
}

INLINE float invariant_rsqrt(float value)
{
    if (!(value >= FLT_MIN && value < INFINITY))
        return fabs(value) < FLT_MIN ? INFINITY : value > 0.0f ? 0.0f : NAN;
    float root = as_float(0x5f375a86u - (as_uint(value) >> 1));
    UNROLLED (uint i = 0; i < 3; i++)
        root += 0.5f * root * (1.0f - value * root * root);
    return root;
}

INLINE float invariant_sqrt(float value)
{
    return fabs(value) < FLT_MIN ? 0.0f
           : value == INFINITY   ? value
                                 : value * invariant_rsqrt(value);
}

/* e^rest 2^whole, for a rest within ln(2) / 2, by Taylor's series. */
INLINE float power_of(float rest, float whole)
{
    float series = 0x1.a01a02p-13f;
    series = ((series * rest + 0x1.6c16c2p-10f) * rest + 0x1.111112p-7f) * rest + 0x1.555556p-5f;
    series = (series * rest + 0x1.555556p-3f) * rest + 0.5f;
    series = series * rest * rest + rest + 1.0f;
    float power = as_float(((int)fmin(fmax(whole, -125.0f), 127.0f) + 127) << 23);
    return whole < -125.0f ? 0.0f : whole > 127.0f ? INFINITY : series * power;
}

INLINE float invariant_exp(float value)
{
    float whole = rint(value * M_LOG2E_F);
    return power_of(value - whole * 0x1.62e4p-1f - whole * 0x1.7f7d1cp-20f, whole);
}

INLINE float invariant_exp2(float value)
{
    return power_of((value - rint(value)) * M_LN2_F, rint(value));
}

INLINE float invariant_tanh(float value)
{
    float square = value * value, e = invariant_exp(-2.0f * fabs(value));
    float series = (-0x1.ba1ba2p-5f * square + 0x1.111112p-3f) * square - 0x1.555556p-2f;
    return square < 0x1p-6f ? value + value * (series * square)
                            : copysign(divide(1.0f - e, 1.0f + e), value);
}

/* Abramowitz and Stegun's 7.1.26, which is within 1.5e-7. */
INLINE float invariant_erf(float value)
{
    float t = divide(1.0f, 1.0f + 0.3275911f * fabs(value));
    float series = ((1.061405429f * t - 1.453152027f) * t + 1.421413741f) * t - 0.284496736f;
    return copysign(1.0f - (series * t + 0.254829592f) * t * invariant_exp(-value * value), value);
}

/* Of at most a quarter turn, by Taylor's series. */
INLINE float small_sinpi(float angle)
{
    float x = angle * M_PI_F, square = x * x;
    float series = (0x1.612462p-33f * square - 0x1.ae6456p-26f) * square + 0x1.71de3ap-19f;
    series =
        ((series * square - 0x1.a01a02p-13f) * square + 0x1.111112p-7f) * square - 0x1.555556p-3f;
    return x + x * (series * square);
}

INLINE float invariant_sinpi(float angle)
{
    float rest = settled(angle - 2.0f * rint(0.5f * angle));
    return small_sinpi(fabs(rest) > 0.5f ? copysign(1.0f, rest) - rest : rest);
}

INLINE float invariant_cospi(float angle)
{
    return small_sinpi(0.5f - fabs(angle - 2.0f * rint(0.5f * angle)));
}

#undef rsqrt
#undef sqrt
#undef exp
#undef exp2
#undef tanh
#undef erf
#undef sinpi
#undef cospi
#define rsqrt invariant_rsqrt
#define sqrt invariant_sqrt
#define exp invariant_exp
#define exp2 invariant_exp2
#define tanh invariant_tanh
#define erf invariant_erf
#define sinpi invariant_sinpi
#define cospi invariant_cospi

#else
#define settled(value) (value)
#define divide(dividend, divisor) ((dividend) / (divisor))
#endif
