#include "support/edges.h"

#include "base/sizes.h"
#include "kernels/kernel.h"

/* How far along k a work-group goes in one turn of its outer loop. */
static size_t k_step(const cln_kernel *kernel, const cln_format *format)
{
    const cln_parameters *is = &kernel->is;
    if (strcmp(kernel->strategy->name, "dots") == 0)
        return cln_round_up((size_t)16 * cln_lanes(kernel), format->info.block_values);
    size_t step = is->depth > 1
                      ? is->depth
                      : (size_t)is->k_lanes * cln_slice(kernel, format) * cln_max(is->unroll, 1);
    return cln_round_up(step, format->info.block_values);
}

bool check_edges(product base, const char *name)
{
    cln_kernel kernel;
    const cln_format *format;
    ASSERT_OK(cln_kernel_parse(name, &kernel, &error));
    ASSERT_OK(cln_format_get(base.w.type, &format, &error));
    size_t m = cln_tile_m(&kernel), n = cln_tile_n(&kernel), k = k_step(&kernel, format),
           block = format->info.block_values;
    const size_t shapes[][3] = {
        {m + 1, n + 1, k + block},
        {m, n, k},
        {cln_max(m - 1, 1), cln_max(n - 1, 1), cln_max(k - block, block)},
        {1, 1, block},
        {2, 3, 2 * k + 3 * block},
    };

    /* Every size keeps one alignment, and so one program, unless the test has chosen a layout. */
    size_t longest = cln_round_up(shapes[4][2] / block * format->info.block_bytes, 16);
    if (!base.w.row_multiple)
        base.w.row_multiple = kernel.is.fixed ? longest : 16;
    if (!base.x.row_multiple)
        base.x.row_multiple = 16;
    base.kernel = name;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        base.m = shapes[i][0], base.n = shapes[i][1], base.k = shapes[i][2];
        base.seed += i;
        if (!(i == 0 ? try_product : check_product)(&base).supported)
            return false;
    }
    return true;
}

bool check_strategy_edges(product base, size_t strategy)
{
    cln_kernel kernel;
    char name[CLN_KERNEL_NAME_SIZE];
    ASSERT_OK(cln_kernel_parse(clinear_strategy_at(strategy), &kernel, &error));
    cln_kernel_name(&kernel, name);
    return check_edges(base, name);
}

clinear_numerics usual_numerics(const char *kernel)
{
    cln_kernel parsed;
    return kernel && cln_kernel_parse(kernel, &parsed, NULL) == CLINEAR_OK && cln_rounds(&parsed)
               ? CLINEAR_ROUNDED
               : CLINEAR_FAST;
}

bool takes_type(const char *kernel, clinear_type type)
{
    return usual_numerics(kernel) == CLINEAR_FAST || clinear_type_get(type)->block_values > 1 ||
           (type != CLINEAR_F32 && strncmp(kernel, "crew", strlen("crew")) == 0);
}

size_t strategy_count(void)
{
    size_t count = 0;
    while (clinear_strategy_at(count))
        count++;
    return count;
}
