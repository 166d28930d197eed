/* Sets one or two tensors into another, each at its corner. A lane moves one value or block, bit
 * for bit. That concatenates, pads, rolls and repeats, and makes triangles and diagonals. */

INLINE bool holds(cln_tensor tensor, uint4 at)
{
    return at.x < tensor.size[0] && at.y < tensor.size[1] && at.z < tensor.size[2] &&
           at.w < tensor.size[3];
}

INLINE uint4 from_corner(uint4 at, const uint *corner)
{
    return at - (uint4)(corner[0], corner[1], corner[2], corner[3]);
}

INLINE uint mirrored(uint at, uint size)
{
    uint distance = abs(as_int(at));
    return min(distance, 2 * (size - 1) - distance);
}

KERNEL join(global const uchar *a, global const uchar *b, global uchar *out, const cln_join is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    uint4 at = coordinates(is.out, index);
    uint4 in_a = from_corner(at, is.a_corner), in_b = from_corner(at, is.b_corner);
    if (is.edge == CLN_WRAPS)
        in_a = broadcast(is.a, in_a);
    if (is.edge == CLN_MIRRORS)
        in_a.x = mirrored(in_a.x, is.a.size[0]);
    uint side = at.x < at.y ? CLN_BELOW : at.x == at.y ? CLN_DIAGONAL : CLN_ABOVE;
    bool is_found = !(is.drops & side) && (holds(is.a, in_a) || holds(is.b, in_b));
    global const uchar *from =
        holds(is.a, in_a) ? a + offset_at(is.a, in_a) : b + offset_at(is.b, in_b);
    global uchar *to = out + offset_at(is.out, at);
    if (is.block_bytes == sizeof(uint))
        *(global uint *)to = is_found ? *(global const uint *)from : 0;
    else
        for (uint i = 0; i < is.block_bytes / sizeof(ushort); i++)
            ((global ushort *)to)[i] = is_found ? ((global const ushort *)from)[i] : 0;
}
