/* Division, which OpenCL allows to be a few places off. */

/* Two parts of twelve bits, whose products are exact. */
INLINE float2 split(float value)
{
    float high = as_float(as_uint(value) & 0xfffff000u);
    return (float2)(high, value - high);
}

/* Rounded as a CPU would, since the last bit decides a tie. 0 for a divisor of 0. Some builds of
 * Mesa cannot link fma. */
INLINE float quotient(float dividend, float divisor)
{
    float rough = divide(dividend, divisor);
    float2 a = split(rough), b = split(divisor);
    float rest = dividend - a.x * b.x - a.x * b.y - a.y * b.x - a.y * b.y;
    return divisor != 0.0f ? rough + divide(rest, divisor) : 0.0f;
}
