/* Sets one or two tensors into a larger one, each at its corner, with zeros everywhere else. */

INLINE bool holds(cln_tensor tensor, uint4 at)
{
    return at.x < tensor.size[0] && at.y < tensor.size[1] && at.z < tensor.size[2] &&
           at.w < tensor.size[3];
}

INLINE uint4 from_corner(uint4 at, const uint *corner)
{
    return at - (uint4)(corner[0], corner[1], corner[2], corner[3]);
}

KERNEL join(global const uchar *a, global const uchar *b, global uchar *out, const cln_join is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    uint4 at = coordinates(is.out, index);
    uint4 in_a = from_corner(at, is.a_corner), in_b = from_corner(at, is.b_corner);
    store_value(out + offset_at(is.out, at), is.out.type,
                holds(is.a, in_a)   ? value_at(a, is.a, in_a)
                : holds(is.b, in_b) ? value_at(b, is.b, in_b)
                                    : 0.0f);
}
