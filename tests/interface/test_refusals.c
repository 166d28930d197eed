/* Bad input gets a status and a sentence that names the cause. */
#include "support/array.h"

enum { BYTES = 4096 };

static clinear_plan_desc good;

static void make_good(void)
{
    good = (clinear_plan_desc){
        .size = sizeof(clinear_plan_desc), .m = 2, .n = 3, .k = 64, .kernel = "simple"};
    good.x.buffer = new_buffer(NULL, BYTES);
    good.w = (clinear_operand){.buffer = new_buffer(NULL, BYTES), .type = CLINEAR_Q8_0};
    good.y.buffer = new_buffer(NULL, BYTES);
}

static void free_good(void)
{
    clReleaseMemObject(good.x.buffer);
    clReleaseMemObject(good.w.buffer);
    clReleaseMemObject(good.y.buffer);
}

/* The good description, after the changes, is refused. */
#define REFUSED(status, words, ...)                                                                \
    do {                                                                                           \
        clinear_plan_desc desc = good;                                                             \
        clinear_plan *plan;                                                                        \
        __VA_ARGS__;                                                                               \
        ASSERT_FAILS(clinear_plan_create(context, &desc, &plan, &error), status, words);           \
        ck_assert_ptr_null(plan);                                                                  \
    } while (0)
#define INVALID(...) REFUSED(CLINEAR_INVALID_ARGUMENT, __VA_ARGS__)
#define UNSUPPORTED(...) REFUSED(CLINEAR_UNSUPPORTED, __VA_ARGS__)

static clinear_operand in_chunks(const clinear_chunk chunks[2], clinear_type type)
{
    return (clinear_operand){.chunks = chunks, .chunk_count = 2, .type = type};
}

START_TEST(sizes_must_fit)
{
    INVALID("no whole number of Q8_0 blocks of 32", desc.k = 48);
    INVALID("w needs 4148 bytes from byte 0, but its buffer has 4096", desc.n = 61);
    INVALID("y needs 24 bytes", desc.y.offset = BYTES - 20);
    INVALID("overflows", desc.n = UINT64_MAX / 2);
    INVALID("overflows", desc.batch = 3, desc.x.batch_stride = UINT64_MAX / 2 + 1);
    INVALID("x needs 512 bytes", desc.x.offset = SIZE_MAX - 3);
    INVALID("x needs 512 bytes", desc.x.offset = (uint64_t)1 << 32);
    UNSUPPORTED("at most", desc.n = (1 << 28) + 1);
    UNSUPPORTED("4 GiB", desc.x.row_stride = (uint64_t)1 << 32);
    INVALID("each row takes 256", desc.x.row_stride = 128);
    INVALID("multiple of 4", desc.x.row_stride = 258);
    INVALID("not aligned to 2", desc.w.offset = 1);
    INVALID("x has no buffer", desc.x.buffer = NULL);
    INVALID("condition needs 4 bytes", desc.condition = good.x.buffer,
            desc.condition_offset = BYTES);
    INVALID("set together", desc.expert_count = 2);
}
END_TEST

START_TEST(types_and_options_must_be_known)
{
    UNSUPPORTED("Q8_K", desc.w.type = 15);
    UNSUPPORTED("type 200", desc.w.type = 200);
    UNSUPPORTED("x must be F32, F16 or BF16, not Q8_0", desc.x.type = CLINEAR_Q8_0);
    UNSUPPORTED("cannot be transposed", desc.w.flags = CLINEAR_TRANSPOSED);
    INVALID("unknown flags", desc.y.flags = 1 << 9);
    UNSUPPORTED("reserved", desc.x.reserved[1] = 1);
    UNSUPPORTED("memory", desc.kernel = "team:lanes=1x1x1024,each=1x16,slice=32,unroll=4");
    INVALID("activation 9", desc.activation = (clinear_activation)9);
    INVALID("numerics 9", desc.numerics = (clinear_numerics)9);
    INVALID("the strategies are simple, team", desc.kernel = "fastest");
    INVALID("out of range", desc.kernel = "team:each=0x4");
    INVALID("out of range", desc.kernel = "team:slice=16\n#error");
    UNSUPPORTED("do not fit together", desc.kernel = "tile:slice=12");
    UNSUPPORTED("index order", desc.kernel = "team", desc.numerics = CLINEAR_EXACT);
    UNSUPPORTED("GELU", desc.numerics = CLINEAR_EXACT, desc.activation = CLINEAR_GELU);
}
END_TEST

START_TEST(outputs_must_not_overlap)
{
    cl_mem x = good.x.buffer, y = good.y.buffer;
    INVALID("y overlaps x", desc.y.buffer = x, desc.y.offset = 508);
    INVALID("y overlaps residual", desc.residual = desc.y);
    INVALID("y overlaps condition", desc.condition = y, desc.condition_offset = 20);
    INVALID("matrices of y overlap", desc.batch = 2, desc.y.batch_stride = 20);
    INVALID("matrices of y overlap", desc.batch = 2, desc.y.flags = CLINEAR_SHARED);
    const clinear_chunk twice[] = {{y, 0, 12}, {y, 8, 12}};
    INVALID("two chunks of y overlap", desc.y = in_chunks(twice, CLINEAR_F32));

    cl_mem view = clCreateSubBuffer(x, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){1024, 1024}, NULL);
    INVALID("y overlaps x", desc.y.buffer = view, desc.x.offset = 768);
    clReleaseMemObject(view);

    /* Side by side in the rows of one wider matrix is no overlap, until the columns meet. */
    clinear_plan_desc beside = good;
    beside.x.row_stride = 512;
    beside.y = (clinear_operand){.buffer = x, .offset = 256, .row_stride = 512};
    run_plan(&beside);
    INVALID("y overlaps x", desc = beside, desc.y.offset = 252);
    INVALID("y overlaps x", desc = beside, desc.y.offset = 504);
    beside.m = 1, beside.batch = 3, beside.x.batch_stride = beside.y.batch_stride = 512;
    run_plan(&beside);
    INVALID("y overlaps x", desc = beside, desc.y.offset = 504);
}
END_TEST

START_TEST(chunks_must_be_sound)
{
    cl_mem w = good.w.buffer;
    const clinear_chunk too_short[] = {{w, 0, 68}, {w, 100, 68}},
                        mid_block[] = {{w, 0, 40}, {w, 100, 200}},
                        mid_row[] = {{w, 0, 34}, {w, 100, 200}};
    INVALID("needs 204 bytes, but its chunks total 136",
            desc.w = in_chunks(too_short, CLINEAR_Q8_0));
    INVALID("ends inside one Q8_0 block", desc.w = in_chunks(mid_block, CLINEAR_Q8_0));
    INVALID("either a buffer", desc.w.chunks = mid_row);
    UNSUPPORTED("only fast numerics", desc.w = in_chunks(mid_row, CLINEAR_Q8_0),
                desc.numerics = CLINEAR_EXACT);
    UNSUPPORTED("needs an F32 y", desc.w = in_chunks(mid_row, CLINEAR_Q8_0),
                desc.y.type = CLINEAR_F16);
}
END_TEST

START_TEST(buffers_must_be_ours_to_use)
{
    cl_mem read_only =
        clCreateBuffer(clinear_context_cl(context), CL_MEM_READ_ONLY, BYTES, NULL, NULL);
    INVALID("may not write", desc.y.buffer = read_only);
    clReleaseMemObject(read_only);

    cl_context other =
        clCreateContext(NULL, 1, &clinear_context_device(context)->id, NULL, NULL, NULL);
    cl_mem foreign = clCreateBuffer(other, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    INVALID("another OpenCL context", desc.x.buffer = foreign);
    clReleaseMemObject(foreign);
    clReleaseContext(other);
}
END_TEST

START_TEST(descriptors_of_other_releases_are_understood)
{
    struct {
        clinear_plan_desc known;
        uint64_t later;
    } newer = {good, 0};
    clinear_plan *plan;
    newer.known.size = sizeof newer;
    run_plan(&newer.known);
    newer.later = 1;
    ASSERT_FAILS(clinear_plan_create(context, &newer.known, &plan, &error), CLINEAR_UNSUPPORTED,
                 "newer than");
    INVALID("sizeof", desc.size = 8);
    INVALID("size is 0", desc.size = 0);
    clinear_context *other;
    ASSERT_FAILS(clinear_open(&(clinear_options){0}, &other, &error), CLINEAR_INVALID_ARGUMENT,
                 "size is 0");
}
END_TEST

START_TEST(a_refused_apply_leaves_the_output_as_it_was)
{
    float w[4] = {0}, y[3] = {7, 8, 9};
    clinear_weights *weights;
    ASSERT_FAILS(clinear_weights_load(context, CLINEAR_Q4_K, w, 1, 32, 0, &weights, &error),
                 CLINEAR_INVALID_ARGUMENT, "blocks of 256");
    ASSERT_FAILS(clinear_weights_load(context, CLINEAR_F32, w, UINT64_MAX, 2, 0, &weights, &error),
                 CLINEAR_INVALID_ARGUMENT, "overflows");
    ASSERT_FAILS(
        clinear_weights_load(context, CLINEAR_F32, w, 1 << 28, 1 << 20, 0, &weights, &error),
        CLINEAR_OUT_OF_MEMORY, "do not fit");
    ASSERT_OK(clinear_weights_load(context, CLINEAR_F32, w, 2, 2, 0, &weights, &error));
    ASSERT_FAILS(clinear_apply(weights, y + 1, 1, y, NULL, &error), CLINEAR_INVALID_ARGUMENT,
                 "y overlaps x");
    ASSERT_FAILS(clinear_apply(weights, w, UINT64_MAX, y, NULL, &error), CLINEAR_INVALID_ARGUMENT,
                 "overflows");
    ASSERT_FAILS(clinear_apply(
                     weights, w, 1, y,
                     &(clinear_apply_options){.size = sizeof(clinear_apply_options), .kernel = "?"},
                     &error),
                 CLINEAR_INVALID_ARGUMENT, "no kernel");
    ck_assert(y[0] == 7 && y[1] == 8 && y[2] == 9);
    clinear_weights_free(weights);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("refusals");
    TCase *tests = device_case(suite, "refusals");
    tcase_add_checked_fixture(tests, make_good, free_good);
    tcase_add_test(tests, sizes_must_fit);
    tcase_add_test(tests, types_and_options_must_be_known);
    tcase_add_test(tests, outputs_must_not_overlap);
    tcase_add_test(tests, chunks_must_be_sound);
    tcase_add_test(tests, buffers_must_be_ours_to_use);
    tcase_add_test(tests, descriptors_of_other_releases_are_understood);
    tcase_add_test(tests, a_refused_apply_leaves_the_output_as_it_was);
    return suite;
}
