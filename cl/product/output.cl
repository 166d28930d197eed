/* From a finished sum to y: the epilogue, then the store. Finding an output loads what its epilogue
 * adds, so a kernel may find it early and finish it later. */

typedef struct {
    uint i, j;
    uint exists;
    float before, bias, residual; /* the first is what y held */
} Output;

INLINE size_t offset_in(cln_view view, uint item, uint i, uint j)
{
    return start_of(view, item) + (size_t)i * view.row_stride + (size_t)j * view.column_stride;
}

INLINE size_t offset_of(cln_view view, uint i, uint j)
{
    return offset_in(view, item_in_batch(), i, j);
}

/* The bias is side 0, and the residual side 1. A lane waits for a load that it may have to widen,
 * so only those of f32 overlap. */
INLINE float load_side(const Product *p, uint side, global const uchar *buffer, cln_view view,
                       uint type, const Output *at)
{
    if (p->launch->flags & (CLN_SIDE_IS_Y << side))
        return at->before;
    if (!(p->launch->flags & (CLN_HAS_BIAS << side)))
        return 0.0f;
    uint item = (SIDES_BY_EXPERT >> side) & 1 ? p->expert : item_in_batch();
    return load_value(buffer + offset_in(view, item, at->i, at->j), NARROW_SIDES ? type : CLN_F32);
}

/* Row i and column j count from the corner of the work-group's tile. */
INLINE Output place_output(const Product *p, uint i, uint j, bool wanted)
{
    Output at = {i + p->tile_row, j + p->tile_column, 0, 0.0f, 0.0f, 0.0f};
    at.exists = wanted && at.i < p->m && at.j < p->n && at.j >= p->own_column;
    if (PICKS_ROWS && at.exists) {
        uint2 picked = picked_rows(p, at.i);
        at.exists = picked.x < p->launch->x_rows.count && picked.y < p->launch->y_rows.count;
        at.i = picked.y;
    }
    return at;
}

INLINE Output find_output(const Product *p, uint i, uint j, bool wanted)
{
    const cln_launch *launch = p->launch;
    Output at = place_output(p, i, j, wanted);
    if (!EPILOGUE || !at.exists)
        return at;
    if (launch->beta != 0.0f || launch->flags & (CLN_FINDS_GATE | 3 * CLN_SIDE_IS_Y))
        at.before = load_value(p->y + offset_of(launch->y, at.i, at.j), Y_TYPE);
    if (SIDES > 0)
        at.bias = load_side(p, 0, p->bias, launch->bias, launch->bias_type, &at);
    if (SIDES > 1)
        at.residual = load_side(p, 1, p->residual, launch->residual, launch->residual_type, &at);
    return at;
}

#ifdef RESULT

INLINE float load_if(bool is_wanted, global const uchar *at)
{
    return is_wanted ? *(global const float *)at : 0.0f;
}

INLINE float select_side(const Product *p, uint side, global const uchar *buffer, cln_view view,
                         Output at)
{
    const uint flags = p->launch->flags >> side;
    const uint item = (SIDES_BY_EXPERT >> side) & 1 ? p->expert : item_in_batch();
    const bool is_y = flags & CLN_SIDE_IS_Y;
    global const uchar *start =
        is_y ? p->y + start_of(p->launch->y, item_in_batch()) : buffer + start_of(view, item);
    const uint row_stride = is_y ? p->launch->y.row_stride : view.row_stride;
    const uint column_stride = is_y ? p->launch->y.column_stride : view.column_stride;
    return load_if(at.exists & (side < SIDES) & (is_y | (flags & CLN_HAS_BIAS) != 0),
                   start + (size_t)at.i * row_stride + (size_t)at.j * column_stride);
}

/* What find_output loads, if all is f32, for a lane that has dozens of outputs. With no branch
 * around them, their addresses share most of their arithmetic. */
INLINE void load_ending_inputs(const Product *p, Output *at)
{
    const cln_launch *launch = p->launch;
    at->before = load_if(at->exists & (launch->flags & CLN_FINDS_GATE) != 0,
                         p->y + offset_of(launch->y, at->i, at->j));
    at->bias = select_side(p, 0, p->bias, launch->bias, *at);
    at->residual = select_side(p, 1, p->residual, launch->residual, *at);
}

/* A formula of the two sums and the two sides takes the place of the usual epilogue. */
INLINE float apply_epilogue(const Product *product, Output at, Sum sum, Sum gate_sum)
{
    const cln_launch *launch = product->launch;
    float values[CLN_FIRST_TERM + CLN_MOST_ENDING_TERMS];
    values[0] = settled(sum), values[1] = GATED ? settled(gate_sum) : at.before;
    values[2] = settled(at.bias), values[3] = settled(at.residual);
#define EVALUATE(i, first, second, sum, summed, expression)                                        \
    {                                                                                              \
        const float a = values[first], b = values[second];                                         \
        const float p = launch->parameters[2 * i], q = launch->parameters[2 * i + 1];              \
        values[CLN_FIRST_TERM + i] = settled(expression);                                          \
    }
    TERMS(EVALUATE)
    return launch->flags & CLN_LEAVES_GATE ? values[0] : values[RESULT];
}

#else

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

#endif

INLINE void finish_output(const Product *p, Output at, Sum sum, Sum gate_sum)
{
    if (!at.exists)
        return;
    float value = EPILOGUE ? apply_epilogue(p, at, sum, gate_sum) : settled((float)sum);
#if LAYERS > 1
    p->outputs[at.j - p->tile_column] = value;
#else
    store_value(p->y + offset_of(p->launch->y, at.i, at.j), Y_TYPE, value);
#endif
}

INLINE void store_gated(const Product *p, uint i, uint j, Sum sum, Sum gate_sum)
{
    finish_output(p, find_output(p, i, j, true), sum, gate_sum);
}

INLINE void store_output(const Product *p, uint i, uint j, Sum sum)
{
    store_gated(p, i, j, sum, 0);
}
