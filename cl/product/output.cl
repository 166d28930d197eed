/* From a finished sum to y: the epilogue, then the store. Finding an output loads what its epilogue
 * adds, so a kernel may find it early and finish it later. */

typedef struct {
    uint i, j;
    uint exists;
    float before, bias, residual; /* the first is what y held */
} Output;

INLINE size_t offset_of(cln_view view, uint i, uint j)
{
    return start_of(view, item_in_batch()) + (size_t)i * view.row_stride +
           (size_t)j * view.column_stride;
}

/* Row i and column j count from the corner of the work-group's tile. */
INLINE Output find_output(const Product *p, uint i, uint j, bool wanted)
{
    const cln_launch *launch = p->launch;
    Output at = {i + p->tile_row, j + p->tile_column, 0, 0.0f, 0.0f, 0.0f};
    at.exists = wanted && at.i < p->m && at.j < p->n && at.j >= p->own_column;
    if (PICKS_ROWS && at.exists) {
        uint2 picked = picked_rows(p, at.i);
        at.exists = picked.x < launch->x_rows.count && picked.y < launch->y_rows.count;
        at.i = picked.y;
    }
    if (!EPILOGUE || !at.exists)
        return at;
    if (launch->beta != 0.0f || launch->flags & CLN_FINDS_GATE)
        at.before = load_value(p->y + offset_of(launch->y, at.i, at.j), Y_TYPE);
    if (launch->flags & CLN_HAS_BIAS)
        at.bias = load_value(p->bias + offset_of(launch->bias, at.i, at.j), launch->bias_type);
    if (launch->flags & CLN_HAS_RESIDUAL)
        at.residual = load_value(p->residual + offset_of(launch->residual, at.i, at.j),
                                 launch->residual_type);
    return at;
}

/* A sum that is cut across launches waits in y: the host gives the later ones a beta of 1. */
INLINE float apply_epilogue(const Product *p, Output at, Sum sum, Sum gate_sum)
{
    const cln_launch *launch = p->launch;
    sum *= launch->alpha;
    if (launch->beta != 0.0f)
        sum += (Sum)launch->beta * at.before;
    if (!(launch->flags & CLN_ENDS_SUM))
        return (float)sum;
    if (launch->flags & CLN_LEAVES_GATE)
        return activate((float)sum, ACTIVATION);

    if (launch->flags & CLN_HAS_BIAS)
        sum += at.bias;
    float value = (float)sum;
    if (GATED)
        value *= activate((float)(gate_sum * launch->alpha), ACTIVATION);
    else if (launch->flags & CLN_FINDS_GATE)
        value *= at.before;
    else
        value = activate(value, ACTIVATION);
    if (launch->flags & CLN_HAS_RESIDUAL)
        value += at.residual;
    uint first_row = PICKS_ROWS ? launch->y_rows.first : launch->first_row;
    return caller_expression(value, first_row + at.i, launch->first_column + at.j);
}

INLINE void finish_output(const Product *p, Output at, Sum sum, Sum gate_sum)
{
    if (at.exists)
        store_value(p->y + offset_of(p->launch->y, at.i, at.j), Y_TYPE,
                    EPILOGUE ? apply_epilogue(p, at, sum, gate_sum) : (float)sum);
}

INLINE void store_gated(const Product *p, uint i, uint j, Sum sum, Sum gate_sum)
{
    finish_output(p, find_output(p, i, j, true), sum, gate_sum);
}

INLINE void store_output(const Product *p, uint i, uint j, Sum sum)
{
    store_gated(p, i, j, sum, 0);
}
