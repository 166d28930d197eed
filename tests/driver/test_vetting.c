/* A program is tried on a small case before its first use, and one that is wrong is passed over. */
#include "cases/usual.h"
#include "cases/vetting.h"
#include "driver/double.h"
#include "files/scratch.h"
#include "op/product_case.h"
#include "support/product.h"

static size_t wrong;

static void count_wrong(void *data, clinear_log_level level, const char *line)
{
    (void)data;
    ck_assert_msg(level != CLINEAR_LOG_WARNING || strstr(line, "gives wrong results"), "%s", line);
    wrong += level == CLINEAR_LOG_WARNING;
}

static void open_here(void)
{
    ASSERT_OK(clinear_open(
        &(clinear_options){sizeof(clinear_options), .cache_dir = ".", .log = count_wrong}, &context,
        &error));
}

/* ---- Products -------------------------------------------------------------------------------- */

/* Returns the launches that it took. */
static size_t run_a_product(const char *kernel)
{
    size_t before = driver.launches;
    open_here();
    outcome result = check_product(&(product){1, 40, 512, .w.type = CLINEAR_Q4_0});
    ck_assert_msg(strstr(result.kernel, kernel), "it ran %s", result.kernel);
    close_context();
    return driver.launches - before;
}

START_TEST(a_right_program_is_tried_once)
{
    driver.type = CL_DEVICE_TYPE_CPU;
    size_t first = run_a_product("unroll=2");
    ck_assert_uint_eq(run_a_product("unroll=2"), first - 1);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_wrong_program_is_passed_over_from_then_on)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_CPU,
                             .sabotaged = "depth=16384,unroll=2",
                             .find = "QUANT_ZERO 8",
                             .replacement = "QUANT_ZERO 7"};
    size_t first = run_a_product("unroll=1");
    ck_assert_uint_eq(run_a_product("unroll=1"), first - 2);
    ck_assert_uint_eq(wrong, 2);
    driver.sabotaged = NULL, driver.driver_version = "an update";
    run_a_product("unroll=2");
}
END_TEST

START_TEST(a_kernel_that_fails_to_run_is_not_called_wrong)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_CPU, .drops_launches = true};
    open_here();
    cl_mem in = new_buffer(NULL, 4096), out = new_buffer(NULL, 4096);
    const clinear_plan_desc desc = {sizeof desc,    1, 4, 32, .x.buffer = in, .w.buffer = in,
                                    .y.buffer = out};
    clinear_plan *plan;
    ASSERT_FAILS(clinear_plan_create(context, &desc, &plan, &error), CLINEAR_DRIVER_ERROR,
                 "run a case");
    clReleaseMemObject(in), clReleaseMemObject(out);
    close_context();
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* What a graph fuses into a product, each with a fault that only it shows. */
static const struct {
    cln_work work;
    const char *find, *replacement;
} fusions[] = {
    {{.job.normed = true}, "rsqrt(", " sqrt("},
    {{.ending = &cln_swiglu, .has_gate = true},
     "values[0] = settled(sum), values[1]",
     "values[1] = settled(sum), values[0]"},
    {{.ending = &cln_two_additions, .sides = {CLN_ONE_ROW, CLN_LIKE_Y}},
     "values[3] = settled(at.residual)",
     "values[3] = settled(at.bias)    "},
    {{.job.batch = 2, .experts = 2}, "/ 4 + item] -", "/ 4 + 0   ] -"},
    {{.job.batch = 2, .experts = 2, .picks_rows = true}, "at.i = picked.y", "at.i = picked.x"},
};

START_TEST(a_fault_in_what_is_fused_is_found)
{
    driver = (driver_double){.type = CL_DEVICE_TYPE_GPU,
                             .sabotaged = "team",
                             .find = fusions[_i].find,
                             .replacement = fusions[_i].replacement};
    open_here();
    cln_work work = fusions[_i].work;
    work.tokens = 1, work.job.n = work.job.k = 64,
    work.job.numerics = cln_numerics_get(CLINEAR_FAST);
    work.job = cln_filled_in(work.job);
    cln_case own;
    cln_kernel kernel;
    cln_case_begin(&own, cln_venue_of(context), &work);
    ASSERT_OK(cln_kernel_parse("team", &kernel, &error));
    ASSERT_OK(cln_product_case_make(&own, &error));
    ASSERT_FAILS(cln_product_case_launch(&own, context, &kernel, &error), CLINEAR_BUILD_FAILED,
                 "is wrong");
    cln_case_close(&own);
    close_context();
}
END_TEST

/* ---- A graph's kernels ----------------------------------------------------------------------- */

static const struct {
    const char *strategy;
    cln_operation does;
    const char *find, *replacement;
} faults[] = {
    {"attend_split", CLN_ATTENTION, "score + slope * masked", "score - slope * masked"},
    {"attend_tiled", CLN_ATTENTION, "result.values[width + 1] = sum",
     "result.values[width + 2] = sum"},
    {"attend_merge", CLN_MERGING, "first + i < is.splits ?", "first + i < 1 + 16    ?"},
    {"blend", CLN_BLENDING, "sum += parts[other][i]", "sum  = parts[other][i]"},
    {"heads", CLN_HEADS, "values.x * turn.y + values.y", "values.x * turn.y - values.y"},
    {"formula", CLN_FORMULA, "? broadcast(port, at) : at", "? (uint4)0            : at"},
    {"softmax", CLN_SOFTMAX, "+ exp(sink - highest)", "                     "},
    {"argsort", CLN_SORTING, "descending ? ~key : key", "descending ?  key : key"},
    {"choose", CLN_CHOOSING, "? logistic(logit) :", "?         (logit) :"},
    {"group", CLN_GROUPING, "(uint2)(token, pick)", "(uint2)(pick, token)"},
    {"copy", CLN_COPY, "is.scatters ? row : target.y", "is.scatters ? 0   : target.y"},
    {"join", CLN_JOIN, "at.x < tensor.size[0] &&", "at.x <=tensor.size[0] &&"},
    {"convolve", CLN_CONVOLUTION, "float sum = added", "float sum = 0.0f "},
    {"slide", CLN_SLIDE, "kept[tap - 1] = values[tap]", "kept[tap - 1] = fresh      "},
    {"recur", CLN_RECURRENCE, "(time * token->value)", "(time + token->value)"},
    {"time_mix", CLN_TIME_MIX, "row[i] += PART(refill)", "row[i] -= PART(refill)"},
    {"accumulate", CLN_ACCUMULATION, "other < get_local_id(0)", "other < 1              "},
    {"ramp", CLN_RAMP, "? sine(angle) :", "?     (angle) :"},
    {"unfold", CLN_UNFOLDING, "- window->y.padding", "                   "},
    {"sweep", CLN_SWEEP, "max(inside, 1u)", "max(inside, 6u)"},
    {"splat", CLN_SPLAT, "(at - taps) / step + 1", "(at - taps) / step + 2"},
    {"resample", CLN_RESAMPLING, "-0.75f * (d", "-0.50f * (d"},
};

/* In the prologue of attention that takes its heads raw: a new cell is misread, or not stored. */
static const char *const raw_faults[][2] = {{"eights[first / 8]", "eights[first / 9]"},
                                            {"eight < width / 8", "eight < width / 9"}};

static cln_verdict verdict_on(const char *name, cln_operation does, bool is_raw)
{
    cln_job job;
    cln_formula formula;
    for (size_t i = 0; cln_usual_job_at(i, &job, &formula) &&
                       (job.does != does || (is_raw && !job.of.raw_tokens));
         i++)
        continue;
    job.numerics = job.numerics ? job.numerics : cln_numerics_get(CLINEAR_FAST);
    cln_kernel kernel;
    cln_verdict verdict;
    open_here();
    const cln_venue venue = cln_venue_of(context);
    ASSERT_OK(cln_kernel_parse(name, &kernel, &error));
    ASSERT_OK(cln_vet_for_graph(&venue, &kernel, &job, NULL, &verdict, &error));
    close_context();
    return verdict;
}

START_TEST(a_case_passes_its_kernel_and_finds_a_fault_in_it)
{
    ck_assert_int_eq(verdict_on(faults[_i].strategy, faults[_i].does, false), CLN_RIGHT);
    driver = (driver_double){.driver_version = "faulty",
                             .sabotaged = faults[_i].strategy,
                             .find = faults[_i].find,
                             .replacement = faults[_i].replacement};
    ck_assert_int_eq(verdict_on(faults[_i].strategy, faults[_i].does, false), CLN_WRONG);
    ck_assert_int_eq(driver.objects, 0);
}
END_TEST

START_TEST(a_case_finds_a_fault_with_raw_heads)
{
    ck_assert_int_eq(verdict_on("attend_split", CLN_ATTENTION, true), CLN_RIGHT);
    driver = (driver_double){.driver_version = "faulty",
                             .sabotaged = "attend_split",
                             .find = raw_faults[_i][0],
                             .replacement = raw_faults[_i][1]};
    ck_assert_int_eq(verdict_on("attend_split", CLN_ATTENTION, true), CLN_WRONG);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("vetting");
    TCase *tests = slow_case(suite, "vetting");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, a_right_program_is_tried_once);
    tcase_add_test(tests, a_wrong_program_is_passed_over_from_then_on);
    tcase_add_test(tests, a_kernel_that_fails_to_run_is_not_called_wrong);
    add_sampled_loop(tests, a_fault_in_what_is_fused_is_found, CLN_COUNT(fusions), 3);
    add_sampled_loop(tests, a_case_passes_its_kernel_and_finds_a_fault_in_it, CLN_COUNT(faults), 5);
    add_sampled_loop(tests, a_case_finds_a_fault_with_raw_heads, CLN_COUNT(raw_faults), 2);
    return suite;
}
