/* Finding a work-item's share of a tensor. */

/* The sizes of a launch without work are 0. */
INLINE uint take_digit(uint *index, uint base)
{
    uint rest = *index / max(base, 1u), digit = *index - rest * base;
    *index = rest;
    return digit;
}

/* Of the first value in the tensor's `row`-th row. */
INLINE uint4 row_coordinates(cln_tensor tensor, uint row)
{
    uint second = take_digit(&row, tensor.size[1]), third = take_digit(&row, tensor.size[2]);
    return (uint4)(0, second, third, row);
}

INLINE uint4 coordinates(cln_tensor tensor, uint index)
{
    uint first = take_digit(&index, tensor.size[0]);
    return (uint4)(first, row_coordinates(tensor, index).yzw);
}

INLINE uint wrap(uint at, uint size)
{
    if (size <= 1)
        return 0;
    return at < size ? at : at % size;
}

/* A smaller tensor repeats. */
INLINE uint4 broadcast(cln_tensor tensor, uint4 at)
{
    return (uint4)(wrap(at.x, tensor.size[0]), wrap(at.y, tensor.size[1]),
                   wrap(at.z, tensor.size[2]), wrap(at.w, tensor.size[3]));
}

/* From the tensor's first value. */
INLINE uint inner_offset(cln_tensor tensor, uint4 at)
{
    return at.x * tensor.stride[0] + at.y * tensor.stride[1] + at.z * tensor.stride[2] +
           at.w * tensor.stride[3];
}

INLINE size_t offset_at(cln_tensor tensor, uint4 at)
{
    return widen(tensor.offset) + inner_offset(tensor, at);
}

INLINE bool is_given(cln_tensor tensor)
{
    return tensor.size[0] != 0;
}

INLINE float value_at(global const uchar *buffer, cln_tensor tensor, uint4 at)
{
    return load_value(buffer + offset_at(tensor, at), tensor.type);
}

/* The row that stands in for the one at these coordinates. Of 64 bits, the low word is read. */
INLINE uint picked_row(global const uchar *buffer, cln_tensor indices, uint4 at)
{
    uint4 index = broadcast(indices, (uint4)(at.yzw, 0));
    return *(global const uint *)(buffer + offset_at(indices, index));
}

/* In both lists of a table of experts: x may have a row for each pick, or one for each token. */
INLINE void note_row(global uint *rows, uint count, uint row, uint pick, uint token)
{
    vstore2((uint2)pick, row, rows);
    vstore2((uint2)(token, pick), count + row, rows);
}

/* Heads past the last power of two take the slopes between the others'. */
INLINE float slope_of(cln_slopes slopes, uint head)
{
    float power = head < slopes.regular_heads ? head + 1.0f : head - slopes.regular_heads + 0.5f;
    return exp2(slopes.log2_base * power);
}
