/* Random graphs give what ggml's CPU backend gives, which fuses nothing. ggml's allocator lays them
 * out, so that tensors really overlap. Needs a device. */
#include "driver/double.h"
#include "ggml/random_graph.h"
#include "ggml/rig.h"
#include "support/device.h"

/* Most cost a program or two, so they are few, and have one count of tokens. test_hazards takes
 * many. A failure names its seed as the variant. */
START_TEST(random_graphs_run_right)
{
    enum { GRAPHS = 20, RUNS = 1 << 12 };
    if (test_seed() % 4) /* a GPU has more fusions */
        driver.type = CL_DEVICE_TYPE_GPU;
    ggml_backend_dev_t device = rig_load();
    uint64_t count = (uint64_t)test_depth() * GRAPHS, run = test_seed() % RUNS;
    for (uint64_t i = 0; i < count; i++) {
        assert_runs_right(device, write_random_graph,
                          (int)((run * count + i) * TOKEN_COUNTS + run % TOKEN_COUNTS));
        ck_assert_uint_eq(rig_complaints, 0);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("fuzzed");
    tcase_add_test(rig_case(suite, "fuzzed"), random_graphs_run_right);
    return suite;
}
