/* Sorts short rows, such as the scores of experts. A lane takes one value, counts those that come
 * before it, and writes its index there. */

KERNEL argsort(global const uchar *x, global uchar *out, const cln_argsort is)
{
    uint index = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (index >= is.count)
        return;
    uint4 at = coordinates(is.x, index);
    global const float *row = (global const float *)(x + offset_at(is.x, (uint4)(0, at.yzw)));
    int own = key_of(row[at.x], is.descending);
    uint rank = 0;
    UNROLL_BY(8)
    for (uint i = 0; i < is.x.size[0]; i++)
        rank += comes_before(key_of(row[i], is.descending), i, own, at.x);
    *(global uint *)(out + offset_at(is.out, (uint4)(rank, at.yzw))) = at.x;
}
