/* Every kernel that a rule names, at its own edges. PoCL takes minutes to build them all, so
 * `make check` builds this program and .ci/run runs it. $TEST_KERNELS may narrow it to the
 * "heavy" or the "light" ones. */
#include "kernels/rules.h"
#include "support/edges.h"

#include <stdlib.h>

static bool serves(const cln_rule *rule, clinear_type type)
{
    return !rule->types || rule->types & CLN_TYPE_BIT(type);
}

static bool is_repeated(size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(cln_rule_at(CLN_PRODUCT, i)->kernel, cln_rule_at(CLN_PRODUCT, index)->kernel) ==
            0)
            return true;
    return false;
}

/* A simulator would take minutes over it, or lacks the private memory. */
static bool is_heavy(const cln_rule *rule)
{
    enum { MOST_SIMULATED = 1 << 17 };
    cln_kernel kernel = cln_kernel_of(rule);
    return kernel.strategy->simd ||
           (kernel.strategy->packer &&
            cln_tile_m(&kernel) * cln_tile_n(&kernel) * kernel.is.depth > MOST_SIMULATED);
}

/* The first that names each kernel, of the kind that this run is for. */
static const cln_rule *rules[1024];

START_TEST(the_kernel_of_a_rule_is_right)
{
    const cln_rule *rule = rules[_i];
    bool transposed = rule->layouts == CLN_W_TRANSPOSED;
    int done = 0;
    for (int i = 0; i < supported_type_count() && done < test_depth(); i++) {
        const clinear_type_info *type = supported_type((size_t)((_i + i) % supported_type_count()));
        if (!serves(rule, type->type) || !takes_type(rule->kernel, type->type) ||
            (transposed && type->block_values > 1))
            continue;
        product base = {.w = {type->type, .transposed = transposed}, .numerics = CLINEAR_EXACT};
        bool exact = check_edges(base, rule->kernel);
        base.numerics = usual_numerics(rule->kernel);
        /* Only a CPU has the private memory for a CPU's kernels. */
        bool for_cpu = !(rule->devices & ~(unsigned)CLN_ANY_CPU);
        ck_assert_msg(exact || check_edges(base, rule->kernel) || for_cpu, "%s is refused",
                      rule->kernel);
        done++;
    }
    ck_assert_int_gt(done, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("table");
    const char *weight = getenv("TEST_KERNELS");
    int count = 0;
    for (size_t i = 0; cln_rule_at(CLN_PRODUCT, i); i++)
        if (!is_repeated(i) &&
            (!weight || is_heavy(cln_rule_at(CLN_PRODUCT, i)) == (strcmp(weight, "heavy") == 0)))
            rules[count++] = cln_rule_at(CLN_PRODUCT, i);
    add_shared_loop(device_case(suite, "rules"), the_kernel_of_a_rule_is_right, count);
    return suite;
}
