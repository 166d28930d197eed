/* The choice of kernel, for devices that need not be here. */
#include "base/error.h"
#include "kernels/formula.h"
#include "kernels/graph.h"
#include "kernels/rules.h"
#include "kernels/tuning.h"
#include "support/device.h"
#include "support/known.h"

static cln_kernel choose(known_device device, cln_job job)
{
    cln_profile profile = known_profile(device);
    cln_kernel kernel;
    if (job.numerics->may_round)
        job.branches = known_branches(device);
    if (!cln_choice_next(&(cln_choice){.job = &job, .profile = &profile}, &kernel) ||
        cln_lanes(&kernel) > profile.group_size)
        ck_abort_msg("no sound kernel for %s on device %d", job.format->info.name, device);
    return kernel;
}

#define FAST(type, m, n, k) CLINEAR_##type, m, n, k, CLINEAR_FAST
#define ROUNDED(type, m, n, k) CLINEAR_##type, m, n, k, CLINEAR_ROUNDED
#define EXACT(type, m, n, k) CLINEAR_##type, m, n, k, CLINEAR_EXACT

/* Whoever changes a row here has timed the change, or compiled it where it cannot be timed. */
static const struct {
    known_device device;
    clinear_type type;
    uint32_t m, n, k;
    clinear_numerics numerics;
    const char *kernel; /* how its name begins */
} choices[] = {
    {H100, FAST(Q8_0, 1, 4096, 4096), "team:lanes=1x1x128,each=1x4,slice=16"},
    {H100, FAST(Q8_0, 1, 4096, 14336), "team:lanes=1x1x128,each=1x4,slice=16,adjacent=32,unroll=2"},
    {H100, FAST(Q8_0, 1, 576, 576), "team:lanes=1x1x64,each=1x4"},
    {H100, FAST(Q8_0, 1, 128, 4096), "team:lanes=1x1x256,each=1x1"},
    {H100, FAST(Q4_0, 1, 14336, 4096), "team:lanes=1x1x128,each=1x8,slice=32"},
    {H100, FAST(Q4_0, 1, 4096, 4096), "team:lanes=1x1x128,each=1x8,slice=16"},
    {H100, FAST(Q4_K, 1, 128256, 4096), "team:lanes=1x1x64,each=1x8"},
    {H100, FAST(Q4_K, 1, 14336, 4096), "team:lanes=1x1x128,each=1x8"},
    {H100, FAST(Q4_K, 1, 2048, 8192), "team:lanes=1x1x128,each=1x4"},
    {H100, FAST(Q3_K, 1, 4096, 4096), "team:lanes=1x1x64,each=1x4"},
    {H100, FAST(F32, 1, 4096, 4096), "team:lanes=1x1x256,each=1x1"},
    {H100, FAST(Q8_0, 2, 49152, 576), "team:lanes=1x1x64,each=2x8"},
    {H100, FAST(Q8_0, 2, 4096, 4096), "team:lanes=1x1x128,each=2x8"},
    {H100, FAST(Q8_0, 4, 4096, 4096), "team:lanes=1x1x128,each=4x8"},
    {H100, FAST(Q8_0, 8, 4096, 4096), "team:lanes=1x1x64,each=8x8"},
    {H100, FAST(Q8_0, 33, 2560, 2560), "team:lanes=1x2x64,each=11x5"},
    {H100, FAST(F32, 512, 4096, 4096), "tile:lanes=16x16x1,each=8x8"},
    {H100, EXACT(Q8_0, 1, 14336, 4096), "tile:lanes=1x32x1"},
    {H100, EXACT(Q8_0, 1, 4096, 4096), "tile:lanes=4x32x1"},
    {H100, ROUNDED(Q4_K, 1, 14336, 4096), "dots:"},
    {H100, ROUNDED(Q8_0, 512, 4096, 4096), "crew:"},
    {H100, ROUNDED(F16, 512, 4096, 4096), "crew:"},
    {H100, ROUNDED(F32, 512, 4096, 4096), "tile:"},
    {RADEON_5870, ROUNDED(Q8_0, 1, 4096, 4096), "team:"},
    {AVX2_CPU, ROUNDED(Q4_K, 1, 4096, 4096), "stream:each=1x64,depth=16384,unroll=4,rounds=1"},
    {ARM_CPU, ROUNDED(Q4_K, 1, 4096, 4096), "stream:each=1x64,depth=16384,unroll=1,rounds=0"},
    {GTX_750, FAST(Q4_K, 1, 4096, 4096), "team:lanes=1x1x128,each=1x4"},
    {GTX_750, FAST(Q4_K, 512, 4096, 4096), "tile:lanes=16x16x1,each=8x4"},
    {RADEON_VII, FAST(Q8_0, 1, 4096, 4096), "team:lanes=1x1x64,each=1x4,slice=8"},
    {RADEON_VII, FAST(Q6_K, 1, 4096, 4096), "team:lanes=1x1x64,each=1x2,slice=16"},
    {RADEON_VII, FAST(Q8_0, 2048, 4096, 4096), "tile:lanes=16x16x1,each=8x4"},
    {RADEON_VII, FAST(Q8_0, 128, 4096, 4096), "tile:lanes=16x16x1,each=4x4"},
    {RADEON_7970, FAST(Q4_K, 8, 4096, 4096), "team:lanes=1x1x64,each=4x2,slice=4"},
    {RADEON_5870, FAST(Q8_0, 1, 4096, 4096), "team:lanes=1x1x64,each=1x4,slice=4"},
    {RADEON_5870, FAST(Q8_0, 512, 4096, 4096), "tile:lanes=16x16x1,each=4x4"},
    {ARC_A770, FAST(Q4_K, 1, 4096, 4096), "team:lanes=1x2x32,each=1x4"},
    {ARC_A770, FAST(Q4_K, 512, 4096, 4096), "tile:lanes=16x16x1,each=8x4"},
    {INTEL_HD_5500, FAST(Q6_K, 8, 4096, 4096), "team:lanes=1x2x32,each=4x2"},
    {INTEL_HD_5500, FAST(Q8_0, 32, 256, 4096), "tile:lanes=16x16x1,each=4x4"},
    {RADEON_VII, ROUNDED(Q4_K, 512, 4096, 4096), "quilt:lanes=8x32x1"},
    {ARC_A770, ROUNDED(Q4_K, 512, 4096, 4096),
     "quilt:lanes=8x16x1,each=8x2,depth=32,adjacent=4,buffers=0,bytes=1"},
    {INTEL_HD_5500, ROUNDED(Q4_K, 512, 4096, 4096), "tile:"},
    {MESA_ZINK, ROUNDED(Q8_0, 512, 4096, 4096), "quilt:"},
    {MESA_G610, ROUNDED(Q4_K, 1, 4096, 4096), "dots:lanes=1x4x16,each=1x2"},
    {MESA_G610, ROUNDED(Q4_K, 512, 4096, 4096), "patch:lanes=4x16x1,each=4x2,adjacent=4,bytes=1"},
    {MESA_G52, ROUNDED(Q4_K, 512, 4096, 4096), "patch:lanes=8x8x1,each=4x1,adjacent=4,bytes=2"},
    {MESA_A630, ROUNDED(Q4_0, 512, 4096, 4096),
     "quilt:lanes=8x16x1,each=8x4,depth=64,adjacent=8,buffers=0,bytes=2"},
    {ADRENO_830, FAST(Q4_0, 1, 4096, 4096), "team:lanes=1x2x64"},
    {MESA_V3D, ROUNDED(Q4_0, 512, 4096, 4096), "team:lanes=1x1x16,each=4x2"},
    {MESA_T860, FAST(F16, 1, 4096, 4096), "team:lanes=1x1x16,each=1x2,slice=4"},
    {MALI_G52, FAST(F16, 1, 4096, 4096), "team:lanes=1x2x32,each=1x2"},
    {MALI_G52, FAST(Q4_0, 32, 128, 4096), "team:lanes=1x1x64,each=4x2"},
    {MALI_G52, EXACT(Q4_0, 1, 4096, 4096), "tile:lanes=4x16x1"},
    {EMBEDDED, FAST(Q4_0, 512, 4096, 4096), "simple:lanes=1x1x1"},
    {LLVMPIPE, FAST(Q8_0, 1, 1024, 1024), "team:lanes=1x2x32"},
    {LLVMPIPE, EXACT(Q8_0, 1, 64, 131072), "simple:lanes=1x32x1"},
    {AVX512_CPU, FAST(F32, 1152, 1152, 1152), "panel:each=288x192"},
    {AVX512_CPU, FAST(F32, 512, 1000, 2000), "panel:each=288x64"},
    {AVX2_CPU, FAST(Q4_K, 1, 4096, 4096), "stream:each=1x64,depth=16384,unroll=2"},
    {AVX2_CPU, FAST(F32, 1, 4096, 4096), "stream:each=1x64,depth=16384,unroll=4"},
    {AVX2_CPU, FAST(Q8_0, 8, 4096, 4096), "stream:each=4x64"},
    {AVX2_CPU, FAST(Q8_0, 512, 4096, 4096), "panel:each=258x128"},
    {AVX2_CPU, FAST(Q8_0, 512, 1024, 4096), "panel:each=258x32"},
    {ARM_CPU, FAST(Q8_0, 8, 4096, 4096), "panel:each=258x64"},
};

START_TEST(the_choice_is_as_in_the_table)
{
    cln_kernel kernel =
        choose(choices[_i].device, known_job(choices[_i].type, choices[_i].m, choices[_i].n,
                                             choices[_i].k, choices[_i].numerics));
    char name[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(&kernel, name);
    ck_assert_msg(strstr(name, choices[_i].kernel) == name, "%s, not %s", name, choices[_i].kernel);
}
END_TEST

START_TEST(every_rule_names_a_kernel_in_full)
{
    for (size_t i = 0; clinear_kernel_at(i); i++) {
        cln_kernel kernel;
        char name[CLN_KERNEL_NAME_SIZE];
        ASSERT_OK(cln_kernel_parse(clinear_kernel_at(i), &kernel, &error));
        cln_kernel_name(&kernel, name);
        ck_assert_str_eq(name, clinear_kernel_at(i));
    }
}
END_TEST

START_TEST(every_format_has_a_tuned_kernel_at_every_size)
{
    const clinear_type_info *type;
    for (size_t i = 0; (type = supported_type(i)); i++) {
        ck_assert_uint_lt(type->type, 8 * sizeof cln_rule_at(CLN_PRODUCT, 0)->types);
        for (uint64_t m = 1; m < 600; m += 1 + m / 8) {
            for (clinear_numerics numerics = 0; cln_numerics_get(numerics); numerics++) {
                cln_kernel kernel =
                    choose((known_device)_i, known_job(type->type, m, 4096, 4096, numerics));
                if ((strcmp(kernel.strategy->name, "simple") == 0) != (_i == EMBEDDED))
                    ck_abort_msg("%s, m = %d, numerics %d", type->name, (int)m, (int)numerics);
                if (kernel.is.fixed && _i != H100)
                    ck_abort_msg("a slow compiler would build a program for each k");
            }
        }
    }
}
END_TEST

START_TEST(the_offers_end_with_the_simplest_and_none_comes_twice)
{
    cln_profile profile = known_profile((known_device)_i);
    cln_job job = known_job(CLINEAR_Q8_0, 40, 4096, 4096, CLINEAR_FAST);
    cln_choice choice = {.job = &job, .profile = &profile};
    cln_kernel offered[64];
    size_t count = 0;
    for (; count < CLN_COUNT(offered) && cln_choice_next(&choice, &offered[count]); count++)
        for (size_t i = 0; i < count; i++)
            ck_assert(memcmp(&offered[i].is, &offered[count].is, sizeof offered->is) != 0);
    ck_assert(count > 0 && cln_lanes(&offered[count - 1]) == 1);
    ck_assert_str_eq(offered[count - 1].strategy->name, "simple");
    ck_assert(_i != H100 || count == 15);
}
END_TEST

/* ---- The kernels of a graph -------------------------------------------------------------------
 */

static cln_job graph_job(cln_operation does, uint64_t m, uint64_t width)
{
    static const cln_formula norm = {
        1, 1, 1, {{.does = CLN_TERM_SUM_ROWS}}, .results = {CLN_FIRST_TERM}};
    cln_job job = known_job(CLINEAR_F16, m, width, width,
                            does == CLN_BLENDING ? CLN_INVARIANT : CLINEAR_ROUNDED);
    job.does = does;
    job.of = (cln_details){.second = job.format, .ratio = 7, .formula = &norm};
    return job;
}

START_TEST(every_operation_has_a_kernel_that_fits)
{
    cln_profile profile = known_profile((known_device)_i);
    for (cln_operation does = CLN_PRODUCT + 1; (int)does < CLN_OPERATION_COUNT; does++) {
        uint64_t most = does == CLN_CHOOSING ? cln_most_experts(&profile) : 576;
        for (uint64_t width = 8; width <= most; width += 8) {
            cln_job job = graph_job(does, width % 16 ? 1 : 512, width);
            job.branches = known_branches((known_device)_i);
            cln_kernel kernel = choose((known_device)_i, job);
            if (kernel.strategy->does != does ||
                kernel.strategy->needs(&kernel, &job).local_bytes > profile.local_bytes)
                ck_abort_msg("%s for operation %d", kernel.strategy->name, does);
        }
    }
}
END_TEST

START_TEST(a_graphs_rules_name_their_kernels_in_full)
{
    const cln_rule *rule;
    for (size_t i = 0; (rule = cln_rule_at(CLN_FORMULA, i)); i++) {
        cln_kernel kernel = cln_kernel_of(rule);
        char name[CLN_KERNEL_NAME_SIZE];
        cln_kernel_name(&kernel, name);
        ck_assert_str_eq(name, rule->kernel);
        ck_assert_int_eq(kernel.strategy->does, rule->does);
    }
}
END_TEST

START_TEST(a_tuned_kernel_serves_its_own_operation)
{
    char text[] = "clinear-tuning 1\nf16 rounded 1x64x64 attend_split:lanes=1x1x32\n"
                  "f16 rounded 1x64x64 team\n";
    const cln_profile profile = known_profile(H100);
    cln_tuning tuning;
    ASSERT_OK(cln_tuning_parse(text, strlen(text), &tuning, &error));
    cln_job attention = graph_job(CLN_ATTENTION, 1, 64), product = graph_job(CLN_PRODUCT, 1, 64),
            norm = graph_job(CLN_FORMULA, 1, 64);
    ck_assert_str_eq(cln_tuning_find(&tuning, &attention, &profile), "attend_split:lanes=1x1x32");
    ck_assert_str_eq(cln_tuning_find(&tuning, &product, &profile), "team");
    ck_assert_ptr_null(cln_tuning_find(&tuning, &norm, &profile));
    cln_tuning_free(&tuning);

    cln_kernel kernel;
    ck_assert(!cln_choice_next(&(cln_choice){&product, &profile, .forced = "formula"}, &kernel));
    cln_job recurrence = graph_job(CLN_RECURRENCE, 1, 64);
    ck_assert(
        cln_choice_next(&(cln_choice){&recurrence, &profile, .tuned = "recur:depth=3"}, &kernel));
    ck_assert_uint_ne(kernel.is.depth, 3);
}
END_TEST

/* With the kernel that each job gets, of these two lines. */
START_TEST(a_line_serves_similar_shapes_that_have_its_default)
{
    char text[] = "clinear-tuning 1\nQ4_K fast 1x4096x4096 team:each=1x8\nQ4_K fast 1x14336x4096 "
                  "team:each=1x1\n";
    const struct {
        uint64_t m, n, k, batch;
        clinear_type type;
        const char *kernel;
    } jobs[] = {{1, 5120, 5120, 1, CLINEAR_Q4_K, "team:each=1x8"},
                {1, 11008, 4096, 1, CLINEAR_Q4_K, "team:each=1x1"},
                {1, 1792, 4096, 8, CLINEAR_Q4_K, "team:each=1x1"},
                {1, 128256, 4096, 1, CLINEAR_Q4_K, NULL},
                {1, 4096, 1024, 1, CLINEAR_Q4_K, NULL},
                {2, 4096, 4096, 1, CLINEAR_Q4_K, NULL},
                {1, 4096, 4096, 1, CLINEAR_Q5_K, NULL}};
    const cln_profile profile = known_profile(MESA_ZINK);
    cln_tuning tuning;
    ASSERT_OK(cln_tuning_parse(text, strlen(text), &tuning, &error));
    for (size_t i = 0; i < CLN_COUNT(jobs); i++) {
        cln_job job = known_job(jobs[i].type, jobs[i].m, jobs[i].n, jobs[i].k, CLINEAR_FAST);
        job.batch = jobs[i].batch;
        ck_assert_pstr_eq(cln_tuning_find(&tuning, &job, &profile), jobs[i].kernel);
    }
    cln_tuning_free(&tuning);
}
END_TEST

/* A sum and an ordinary product never share a line. A convolution falls back on the second's. */
START_TEST(a_form_of_product_has_lines_of_its_own)
{
    const cln_profile profile = known_profile(H100);
    const cln_job plain = known_job(CLINEAR_F16, 1, 4096, 768, CLINEAR_FAST);
    cln_job summed = plain, unfolded = plain;
    summed.n /= 8, summed.batch = 8, summed.sums_batch = true;
    unfolded.window_sides = 2, unfolded.x_transposed = true;
    cln_tuning tuning = {0}, stored;
    ASSERT_OK(cln_tuning_set(&tuning, &plain, "team:each=1x1", &error));
    ck_assert_ptr_null(cln_tuning_find(&tuning, &summed, &profile));
    ck_assert_str_eq(cln_tuning_find(&tuning, &unfolded, &profile), "team:each=1x1");

    ASSERT_OK(cln_tuning_set(&tuning, &summed, "team:each=1x2", &error));
    ASSERT_OK(cln_tuning_set(&tuning, &unfolded, "simple", &error));
    char *text = cln_tuning_print(&tuning, &(clinear_device_info){.name = "a", .driver = "1"});
    ck_assert_ptr_nonnull(
        strstr(text, "\nF16/summed fast 1x4096x768 team:each=1x2\nF16/unfolded "));
    ASSERT_OK(cln_tuning_parse(text, strlen(text), &stored, &error));
    ck_assert_str_eq(cln_tuning_find(&stored, &plain, &profile), "team:each=1x1");
    ck_assert_str_eq(cln_tuning_find(&stored, &unfolded, &profile), "simple");
    summed.n *= 2;
    ck_assert_str_eq(cln_tuning_find(&stored, &summed, &profile), "team:each=1x2");

    memcpy(stored.entries[0].form, "?", sizeof "?");
    ASSERT_FAILS(cln_tuned_check(stored.entries, &error), CLINEAR_INVALID_ARGUMENT, "not \"?\"");
    ck_assert_ptr_null(cln_tuning_find(&stored, &plain, &profile));
    free(text);
    cln_tuning_free(&tuning), cln_tuning_free(&stored);
}
END_TEST

START_TEST(a_file_of_release_1_1_serves_whole)
{
    const char written[] =
        "clinear-tuning 1\n"
        "# device: pthread-haswell-AMD EPYC\n"
        "# driver: 3.1+debian\n"
        "Q8_0 fast 1x512x1024 simple:lanes=1x1x1,slice=8\n"
        "Q4_K fast 128x1024x1024 team:lanes=1x1x64,each=1x4,slice=16,adjacent=1,unroll=1,fixed=0\n"
        "Q4_K fast 1x1536x1024 "
        "tile:lanes=8x8x1,each=4x4,slice=4,depth=16,adjacent=8,unroll=4,buffers=1\n"
        "Q8_0 fast 128x2048x1024 stream:each=1x16,depth=1024,unroll=1,rounds=0\n"
        "Q4_K fast 1x2560x1024 panel:each=1x32,depth=256,adjacent=8,unroll=1\n"
        "Q4_K rounded 128x3072x1024 "
        "dots:lanes=1x4x16,each=1x2,slice=16,depth=32,unroll=1,buffers=1,bytes=2\n"
        "Q8_0 rounded 1x3584x1024 crew:lanes=4x8x2,each=2x2,depth=256,adjacent=4,unroll=1\n";
    char text[sizeof written];
    const cln_profile profile = known_profile(AVX512_CPU);
    cln_tuning tuning;
    ASSERT_OK(
        cln_tuning_parse(memcpy(text, written, sizeof text), strlen(written), &tuning, &error));
    ck_assert_uint_eq(tuning.count, 7);
    for (const cln_tuned *line = tuning.entries; line < tuning.entries + tuning.count; line++) {
        cln_job job = known_job(clinear_type_find(line->type)->type, line->m, line->n, line->k,
                                strcmp(line->numerics, "fast") ? CLINEAR_ROUNDED : CLINEAR_FAST);
        cln_kernel kernel;
        char name[CLN_KERNEL_NAME_SIZE];
        ck_assert(cln_choice_next(
            &(cln_choice){&job, &profile, .tuned = cln_tuning_find(&tuning, &job, &profile)},
            &kernel));
        cln_kernel_name(&kernel, name);
        ck_assert_str_eq(name, line->kernel);
    }
    char *again =
        cln_tuning_print(&tuning, &(clinear_device_info){.name = "pthread-haswell-AMD EPYC",
                                                         .driver = "3.1+debian"});
    ck_assert_str_eq(again, written);
    free(again);
    cln_tuning_free(&tuning);
}
END_TEST

/* ---- Devices --------------------------------------------------------------------------------- */

START_TEST(a_device_is_known_under_each_driver)
{
    ck_assert_uint_eq(known_profile(ARC_A770).compute_units, 32);
    ck_assert_uint_eq(known_profile(AVX2_CPU).compute_units, 8);
    ck_assert_uint_eq(known_profile(RUSTICL_INTEL).compute_units, 3);
    ck_assert_int_eq(known_profile(RUSTICL_INTEL).class, CLN_INTEL_GPU);
    ck_assert_int_eq(known_profile(RUSTICL_R600).class, CLN_R600_GPU);
    ck_assert_int_eq(known_profile(MESA_A630).class, known_profile(ADRENO_830).class);
    ck_assert_int_eq(known_profile(MESA_G52).class, known_profile(MALI_G52).class);
    ck_assert_int_eq(known_profile(MESA_ZINK).class, CLN_OTHER_GPU);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("choice");
    TCase *tests = slow_case(suite, "choice");
    tcase_add_loop_test(tests, the_choice_is_as_in_the_table, 0, CLN_COUNT(choices));
    tcase_add_test(tests, every_rule_names_a_kernel_in_full);
    tcase_add_loop_test(tests, every_format_has_a_tuned_kernel_at_every_size, 0, KNOWN_DEVICES);
    tcase_add_loop_test(tests, the_offers_end_with_the_simplest_and_none_comes_twice, 0,
                        KNOWN_DEVICES);
    tcase_add_loop_test(tests, every_operation_has_a_kernel_that_fits, 0, KNOWN_DEVICES);
    tcase_add_test(tests, a_graphs_rules_name_their_kernels_in_full);
    tcase_add_test(tests, a_tuned_kernel_serves_its_own_operation);
    tcase_add_test(tests, a_line_serves_similar_shapes_that_have_its_default);
    tcase_add_test(tests, a_form_of_product_has_lines_of_its_own);
    tcase_add_test(tests, a_file_of_release_1_1_serves_whole);
    tcase_add_test(tests, a_device_is_known_under_each_driver);
    return suite;
}
