/* From a finished sum to y: the epilogue, then the store. */

enum { IDENTITY, RELU, GELU, GELU_TANH, SILU };

INLINE float activate(float value)
{
    switch (ACTIVATION) {
    case RELU:
        return value < 0.0f ? 0.0f : value;
    case GELU:
        return 0.5f * value * (1.0f + erf(value * 0.70710678f));
    case GELU_TANH: /* (1 + tanh(u)) / 2 is the logistic function of 2u */
        return value / (1.0f + exp(-1.59576912f * value * (1.0f + 0.044715f * value * value)));
    case SILU:
        return value / (1.0f + exp(-value));
    default:
        return value;
    }
}

INLINE size_t offset_of(cln_view view, uint i, uint j)
{
    return (size_t)i * view.row_step + (size_t)j * view.column_step;
}

/* A sum that is cut across launches waits in y: the host gives the later ones a beta of 1. */
INLINE float apply_epilogue(const Product *p, uint i, uint j, Sum sum)
{
    const cln_launch *launch = p->launch;
    sum *= launch->alpha;
    if (launch->beta != 0.0f)
        sum += (Sum)launch->beta * load_value(p->y + offset_of(launch->y, i, j), Y_TYPE);
    if (!(launch->flags & CLN_ENDS_SUM))
        return (float)sum;

    if (launch->flags & CLN_HAS_BIAS)
        sum += load_value(p->bias + offset_of(launch->bias, i, j), launch->bias_type);
    float value = activate((float)sum);
    if (launch->flags & CLN_HAS_RESIDUAL)
        value += load_value(p->residual + offset_of(launch->residual, i, j), launch->residual_type);
    return caller_expression(value, launch->first_row + i, launch->first_column + j);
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

/* Row i and column j count from the corner of the work-group's tile. */
INLINE void store_output(const Product *p, uint i, uint j, Sum sum)
{
    i += p->tile_row;
    j += p->tile_column;
    if (i >= p->m || j >= p->n || j < p->own_column)
        return;
    float value = EPILOGUE ? apply_epilogue(p, i, j, sum) : (float)sum;
    global uchar *at = p->y + offset_of(p->launch->y, i, j);
    if (Y_TYPE == TYPE_F32)
        *(global float *)at = value;
    else
        *(global ushort *)at = Y_TYPE == TYPE_F16 ? float_to_half(value) : float_to_bfloat(value);
}
