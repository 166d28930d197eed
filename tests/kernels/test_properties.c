/* Seeded random products: shapes, strides, offsets, cuts, batches and epilogues. What is built into
 * a program is drawn once for each family, since PoCL takes a second over each new one. */
#include "support/edges.h"

enum { FAMILIES = 7, MEMBERS = 12 };

static const clinear_type plain_types[] = {CLINEAR_F32, CLINEAR_F16, CLINEAR_BF16};

static bool one_in(random_state *random, uint64_t count)
{
    return random_below(random, count) == 0;
}

static clinear_type draw_plain_type(random_state *random)
{
    return one_in(random, 2) ? CLINEAR_F32 : plain_types[random_below(random, 3)];
}

static clinear_type draw_quantized_type(random_state *random)
{
    for (;;) {
        const clinear_type_info *type = clinear_type_at(random_below(random, 64));
        if (type && type->supported && type->block_values > 1)
            return type->type;
    }
}

static product draw_family(random_state *random, size_t index)
{
    product family = {.kernel = clinear_strategy_at(index % (strategy_count() + 1))};
    family.batch = index % 2 == 0;
    bool rounds = usual_numerics(family.kernel) == CLINEAR_ROUNDED,
         plain = one_in(random, 2) && !rounds;
    family.w.type = plain ? draw_plain_type(random) : draw_quantized_type(random);
    family.w.transposed = plain && one_in(random, 2);
    family.x.type = draw_plain_type(random);
    family.x.transposed = one_in(random, 3);
    family.y.type = draw_plain_type(random);
    family.numerics = one_in(random, 2) ? CLINEAR_FAST : (clinear_numerics)random_below(random, 3);
    if (rounds || (!family.kernel && family.numerics == CLINEAR_FAST))
        family.numerics = CLINEAR_ROUNDED;
    bool exact = family.numerics == CLINEAR_EXACT;
    family.activation =
        (clinear_activation)random_below(random, exact ? CLINEAR_RELU + 1 : CLINEAR_SILU + 1);
    family.has_expression = !exact && one_in(random, 2);
    return family;
}

static void draw_layout(random_state *random, layout *is, bool may_share)
{
    const clinear_type_info *type = clinear_type_get(is->type);
    size_t unit = is->type == CLINEAR_F32 ? 4 : 2 - type->block_bytes % 2;
    is->shared = may_share && one_in(random, 3);
    is->row_multiple = one_in(random, 2) ? 64 : unit * random_below(random, 8);
    is->batch_gap = unit * random_below(random, 5);
    is->offset = unit * random_below(random, 9);
    is->cuts = one_in(random, 2) ? random_below(random, 4) : 0;
    is->tight = test_depth() > 1 && one_in(random, 2);
}

static void draw_member(random_state *random, product *is)
{
    size_t block = clinear_type_get(is->w.type)->block_values;
    is->seed = random_bits(random);
    is->m = 1 + random_below(random, one_in(random, 2) ? 4 : 40);
    is->n = 1 + random_below(random, 40);
    is->k = block * (1 + random_below(random, block > 32 ? 2 : 160 / block));
    is->batch = is->batch ? 2 + random_below(random, 2) : 0;
    is->expert_count = is->batch && one_in(random, 3) ? 3 : 0;
    is->alpha = 2 * random_float(random);
    is->beta = one_in(random, 2) ? random_float(random) : 0;
    is->has_bias = one_in(random, 2);
    is->has_residual = one_in(random, 2);
    is->bias = (layout){.type = draw_plain_type(random)};
    is->residual = (layout){.type = draw_plain_type(random), .transposed = one_in(random, 2)};
    is->y.transposed = one_in(random, 3);
    draw_layout(random, &is->x, true);
    draw_layout(random, &is->w, true);
    draw_layout(random, &is->y, false);
    draw_layout(random, &is->bias, true);
    draw_layout(random, &is->residual, true);

    /* A cut sum needs fast or rounded numerics, and an F32 y. Every cut in a transposed input cuts
     * sums. */
    if (is->numerics == CLINEAR_EXACT || is->numerics == CLINEAR_F64_SUMS ||
        is->y.type != CLINEAR_F32) {
        is->x.cut_rows_only = is->w.cut_rows_only = true;
        is->x.cuts *= !is->x.transposed;
        is->w.cuts *= !is->w.transposed;
    }
}

START_TEST(random_products_are_right)
{
    size_t index = test_depth() > 1 ? (size_t)_i : (size_t)(2 * (uint64_t)_i + test_seed() % 2);
    random_state random = {index};
    product family = draw_family(&random, index);
    /* Not every strategy has every numerics, but all have fast ones. */
    product probe = family;
    probe.m = probe.n = 2, probe.k = 256;
    if (family.numerics != usual_numerics(family.kernel) && !try_product(&probe).supported)
        family.numerics = CLINEAR_FAST;
    for (int i = 0; i < MEMBERS; i++) {
        product member = family;
        draw_member(&random, &member);
        check_product(&member);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("properties");
    add_shared_loop(device_case(suite, "random"), random_products_are_right,
                    test_depth() > 1 ? FAMILIES * test_depth() : FAMILIES / 2);
    return suite;
}
