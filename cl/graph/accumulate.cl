/* Running sums along rows of f32. A work-group takes a row, and each lane a stretch of it. A lane
 * adds up its own, learns what came before, and goes over it again. */

KERNEL accumulate(global const uchar *x, global uchar *out, const cln_accumulation is)
{
    local float parts[LANES];
    const uint4 at = row_coordinates(is.x, is.first_group + get_group_id(0));
    global const float *row = (global const float *)(x + offset_at(is.x, at));
    global float *result = (global float *)(out + offset_at(is.out, at));
    const uint each = DIV_UP(is.x.size[0], LANES), begin = get_local_id(0) * each,
               end = min(begin + each, is.x.size[0]);
    float sum = 0.0f, before = 0.0f;
    UNROLL_BY(4)
    for (uint i = begin; i < end; i++)
        sum += row[i];
    parts[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = 0; other < get_local_id(0); other++)
        before += parts[other];

    /* In the order of the first pass, so that the sums of positive values never fall. */
    sum = 0.0f;
    UNROLL_BY(4)
    for (uint i = begin; i < end; i++)
        result[i] = before + (sum += row[i]);
}
