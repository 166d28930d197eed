/* The launch before `crew`, in place of `pack`, where x is an image. A lane rounds one run to
 * pairs, and a work-group has a strip's rows, which are neighbouring pixels.
 *
 * Nothing is scaled, since ggml too unfolds an image to the type of its taps. So no run waits for
 * the rest of its row. A value that f16 cannot hold makes `crew` compute its row in f32. */

typedef uchar Shared; /* unused */

INLINE void compute(const Product *p, local Shared *shared)
{
    const uint row = p->tile_row + get_local_id(0) % M_LANES,
               run = get_group_id(1) * K_LANES + get_local_id(0) / M_LANES;
    if (row >= p->m || run >= step_count(p) * 4)
        return;
    put_run(p, row, run, x_run(p, x_row(p, row), run * RUN, false));
    if (run == 0)
        *factor_of(p, row) = 1.0f;
}
