/* From a finished sum to y: the epilogue, then the store. */

INLINE size_t offset_of(cln_view view, uint i, uint j)
{
    return (size_t)i * view.row_stride + (size_t)j * view.column_stride;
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
    float value = activate((float)sum, ACTIVATION);
    if (launch->flags & CLN_HAS_RESIDUAL)
        value += load_value(p->residual + offset_of(launch->residual, i, j), launch->residual_type);
    return caller_expression(value, launch->first_row + i, launch->first_column + j);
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
    if (Y_TYPE == CLN_F32)
        *(global float *)at = value;
    else
        *(global ushort *)at = Y_TYPE == CLN_F16 ? float_to_half(value) : float_to_bfloat(value);
}
