/* Copies values in index order between tensors of any shapes, strides and types, and may pick the
 * rows on either side. A lane moves one UNIT: a value, eight that it decodes, or a block that it
 * encodes. */

KERNEL copy(global const uchar *from, global const uchar *rows, global uchar *to, const cln_copy is)
{
    uint unit = (is.first_group + get_group_id(0)) * LANES + get_local_id(0);
    if (unit >= is.count)
        return;
    uint4 source = coordinates(is.from, unit * UNIT), target = coordinates(is.to, unit * UNIT);
    if (is_given(is.rows.indices)) {
        uint row = picked_row(rows, is.rows.indices, source);
        if (row >= is.rows.limit)
            return;
        source.y = is.scatters ? source.y : row;
        target.y = is.scatters ? row : target.y;
    }

#if ENCODED
    const Unencoded values = {from + offset_at(is.from, source), is.from.stride[0], is.from.type};
    encode(values, ENCODED,
           (global ushort *)(to + offset_at(is.to, (uint4)(target.x / UNIT, target.yzw))));
#elif DECODES
    size_t row = offset_at(is.from, (uint4)(0, source.yzw));
    float8 eight = source_unpack_eight(source_fetch_eight(from, row, source.x), source.x);
    UNROLLED (uint i = 0; i < UNIT; i++)
        store_value(to + offset_at(is.to, target + (uint4)(i, 0, 0, 0)), is.to.type,
                    PICK_8(eight, i));
#else
    store_value(to + offset_at(is.to, target), is.to.type, value_at(from, is.from, source));
#endif
}
