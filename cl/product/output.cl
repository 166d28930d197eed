/* From a finished sum to y: the epilogue, then the store. */

INLINE size_t offset_of(cln_view view, uint i, uint j)
{
    return (size_t)i * view.row_stride + (size_t)j * view.column_stride;
}

/* A sum that is cut across launches waits in y: the host gives the later ones a beta of 1. */
INLINE float apply_epilogue(const Product *p, uint i, uint j, Sum sum, Sum gate_sum)
{
    const cln_launch *launch = p->launch;
    sum *= launch->alpha;
    if (launch->beta != 0.0f)
        sum += (Sum)launch->beta * load_value(p->y + offset_of(launch->y, i, j), Y_TYPE);
    if (!(launch->flags & CLN_ENDS_SUM))
        return (float)sum;
    if (launch->flags & CLN_LEAVES_GATE)
        return activate((float)sum, ACTIVATION);

    if (launch->flags & CLN_HAS_BIAS)
        sum += load_value(p->bias + offset_of(launch->bias, i, j), launch->bias_type);
    float value = (float)sum;
    if (GATED)
        value *= activate((float)(gate_sum * launch->alpha), ACTIVATION);
    else if (launch->flags & CLN_FINDS_GATE)
        value *= load_value(p->y + offset_of(launch->y, i, j), Y_TYPE);
    else
        value = activate(value, ACTIVATION);
    if (launch->flags & CLN_HAS_RESIDUAL)
        value += load_value(p->residual + offset_of(launch->residual, i, j), launch->residual_type);
    uint first_row = PICKS_ROWS ? launch->y_rows.first : launch->first_row;
    return caller_expression(value, first_row + i, launch->first_column + j);
}

/* Row i and column j count from the corner of the work-group's tile. */
INLINE void store_gated(const Product *p, uint i, uint j, Sum sum, Sum gate_sum)
{
    i += p->tile_row;
    j += p->tile_column;
    if (i >= p->m || j >= p->n || j < p->own_column)
        return;
    if (PICKS_ROWS) {
        uint2 picked = picked_rows(p, i);
        if (picked.x >= p->launch->x_rows.count || picked.y >= p->launch->y_rows.count)
            return;
        i = picked.y;
    }
    float value = EPILOGUE ? apply_epilogue(p, i, j, sum, gate_sum) : (float)sum;
    store_value(p->y + offset_of(p->launch->y, i, j), Y_TYPE, value);
}

INLINE void store_output(const Product *p, uint i, uint j, Sum sum)
{
    store_gated(p, i, j, sum, 0);
}
