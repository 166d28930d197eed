/* F16 and BF16, to and from f32, with no extension. */

/* Decodes the f16 in the low half of each word, without passing through an f32 subnormal.
 * Exponent 31 is moved to 255, which keeps infinities and NaNs, and a product moves the rest back.
 * That reads a subnormal as if it had a leading one, which `subnormal` takes away again. */
INLINE Floats halves_to_floats(Words bits)
{
    Floats normal = as_floats((bits << 13 & 0x0fffe000u) | 0x70000000u) * 0x1p-112f;
    Floats subnormal = normal * 2.0f - 0x1p-14f;
    return as_floats(as_words(normal < 0x1p-14f ? subnormal : normal) | (bits << 16 & 0x80000000u));
}

INLINE float half_to_float(uint bits)
{
    return float_at(halves_to_floats((Words)bits), 0);
}

/* Of values that may be flushed where they are subnormal. Mesa keeps a vector in memory if it is
 * read as halves. */
INLINE float2 widen_both(uint bits)
{
    if (INVARIANT)
        return (float2)(half_to_float(bits), half_to_float(bits >> 16));
    ushort low = bits, high = bits >> 16;
    return (float2)(vload_half(0, (const half *)&low), vload_half(0, (const half *)&high));
}

/* These two round to nearest, ties to even. */
INLINE uint float_to_half(float value)
{
    uint bits = as_uint(value) & 0x7fffffffu, sign = as_uint(value) >> 16 & 0x8000u;
    if (bits > 0x7f800000u)
        return sign | 0x7e00u;
    if (fabs(value) < 0x1p-14f)
        return sign | (uint)rint(fabs(value) * 0x1p24f);
    return sign | min((bits - (112u << 23) + 0xfffu + (bits >> 13 & 1)) >> 13, 0x7c00u);
}

INLINE uint float_to_bfloat(float value)
{
    uint bits = as_uint(value);
    return isnan(value) ? bits >> 16 | 0x40u : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

INLINE float load_value(global const uchar *at, uint type)
{
    if (type == CLN_F32)
        return *(global const float *)at;
    uint bits = *(global const ushort *)at;
    return type == CLN_F16 ? half_to_float(bits) : as_float(bits << 16);
}

INLINE void store_value(global uchar *at, uint type, float value)
{
    if (type == CLN_F32)
        *(global float *)at = value;
    else
        *(global ushort *)at = type == CLN_F16 ? float_to_half(value) : float_to_bfloat(value);
}
