/* Sound GGUF files: their tensors, their names, their parts, and the time to open them. */
#include "base/error.h"
#include "files/scratch.h"
#include "files/writers.h"
#include "support/suite.h"

#include <clinear_gguf.h>

#include <math.h>
#include <stdlib.h>
#include <time.h>

static const tensor_spec tensors[] = {
    {"blk.1.attn_q.weight", CLINEAR_Q8_0, 2, {96, 5}},
    {"blk.1.attn_k.weight", CLINEAR_Q4_K, 2, {256, 3}},
    {"blk.11.attn_q.weight", CLINEAR_F16, 1, {7}},
    {"experts", CLINEAR_Q4_0, 4, {32, 3, 2, 5}},
    {"scalar", CLINEAR_F32, 0, {0}},
    {"from_the_future", TYPE_UNKNOWN, 2, {33, 2}},
    {"named_only", TYPE_Q8_K, 2, {256, 1}},
    {"no_rows", CLINEAR_Q8_0, 2, {32, 0}},
    {"no_columns", CLINEAR_F32, 2, {0, 9}},
};
enum { TENSOR_COUNT = CLN_COUNT(tensors), PARTS = 3, TENSORS_PER_PART = TENSOR_COUNT / PARTS };

static const char *const parts[PARTS] = {"m-00001-of-00003.gguf", "m-00002-of-00003.gguf",
                                         "m-00003-of-00003.gguf"};

static void save(const char *path, gguf_spec spec)
{
    FILE *file = create_file(path);
    put_gguf(file, &spec);
    fclose(file);
}

static clinear_gguf *open_model(const char *path)
{
    clinear_gguf *gguf;
    ASSERT_OK(clinear_gguf_open(path, &gguf, &error));
    return gguf;
}

static clinear_gguf *open_sample(uint32_t version, uint32_t alignment)
{
    save("m.gguf", (gguf_spec){tensors, TENSOR_COUNT, version, alignment, .tokens = 3});
    return open_model("m.gguf");
}

static void assert_tensor_is(const clinear_tensor *tensor, const tensor_spec *spec)
{
    ck_assert_str_eq(tensor->name, spec->name);
    ck_assert_uint_eq(tensor->type, spec->type);
    ck_assert_uint_eq(tensor->dimensions, spec->dimensions);
    for (size_t i = 0; i < CLN_COUNT(tensor->shape); i++)
        ck_assert_uint_eq(tensor->shape[i], i < spec->dimensions ? spec->shape[i] : 1);
    ck_assert_uint_eq(tensor->bytes, tensor_bytes(spec));
    ck_assert((tensor->data == NULL) == (spec->type == TYPE_UNKNOWN));

    uint8_t *data = tensor_data(spec);
    ck_assert(!tensor->data || memcmp(tensor->data, data, tensor_bytes(spec)) == 0);
    free(data);
}

static void assert_all_tensors_and_close(clinear_gguf *gguf)
{
    for (size_t i = 0; i < TENSOR_COUNT; i++) {
        const clinear_tensor *tensor;
        ASSERT_OK(clinear_gguf_find(gguf, tensors[i].name, &tensor, &error));
        ck_assert_ptr_eq(tensor, clinear_gguf_at(gguf, i));
        assert_tensor_is(tensor, &tensors[i]);
    }
    ck_assert_ptr_null(clinear_gguf_at(gguf, TENSOR_COUNT));
    clinear_gguf_close(gguf);
}

/* ---- One file -------------------------------------------------------------------------------- */

static const uint32_t alignments[] = {0, 1, 2, 8, 64, 4096, 65536};

START_TEST(reads_both_versions_at_any_alignment)
{
    assert_all_tensors_and_close(open_sample(2, alignments[_i]));
    assert_all_tensors_and_close(open_sample(3, alignments[_i]));
}
END_TEST

START_TEST(a_stack_counts_its_matrices)
{
    clinear_gguf *gguf = open_sample(3, 0);
    const clinear_tensor *stack;
    ASSERT_OK(clinear_gguf_find(gguf, "experts", &stack, &error));
    ck_assert(stack->k == 32 && stack->n == 3 && stack->count == 10);
    ck_assert_uint_eq(stack->bytes, 540);
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(steps_over_metadata_of_every_type)
{
    static const size_t value_bytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};
    FILE *file = create_file("m.gguf");
    put_preamble(file, 3, 1, 2 * CLN_COUNT(value_bytes) + 1);
    for (uint32_t type = 0; type < CLN_COUNT(value_bytes); type++) {
        /* Zeros are also an empty string and an empty array. */
        put_key(file, "one", type);
        put_zeros(file, value_bytes[type]);
        put_key(file, "three", GGUF_ARRAY);
        put_array_head(file, type, 3);
        put_zeros(file, 3 * value_bytes[type]);
    }
    put_integer_pair(file, "general.alignment", 1);
    put_tensor(file, &(tensor_spec){"last", CLINEAR_F32, 1, {1}}, 0);
    fputs("data", file);
    fclose(file);

    clinear_gguf *gguf = open_model("m.gguf");
    ck_assert_mem_eq(clinear_gguf_at(gguf, 0)->data, "data", 4);
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(a_vocabulary_alone_has_no_tensors)
{
    const clinear_tensor *tensor;
    save("m.gguf", (gguf_spec){.tokens = 10});
    clinear_gguf *gguf = open_model("m.gguf");
    ck_assert_ptr_null(clinear_gguf_at(gguf, 0));
    ASSERT_FAILS(clinear_gguf_find(gguf, "w", &tensor, &error), CLINEAR_INVALID_ARGUMENT,
                 "has no tensors");
    clinear_gguf_close(gguf);
}
END_TEST

static const char *const slips[][2] = {
    {"blk.1.atn_q.weight",
     "did you mean 'blk.1.attn_q.weight', 'blk.1.attn_k.weight' or 'blk.11.attn_q.weight'?"},
    {"blk.11.attn_q", "did you mean 'blk.11.attn_q.weight'"},
    {"SCALAR", "did you mean 'scalar'"},
    {"expert\n", "no tensor is named 'expert\\x0a'; did you mean 'experts'"},
};

START_TEST(a_mistyped_name_gets_the_nearest)
{
    clinear_gguf *gguf = open_sample(3, 0);
    const clinear_tensor *tensor;
    ASSERT_FAILS(clinear_gguf_find(gguf, slips[_i][0], &tensor, &error), CLINEAR_INVALID_ARGUMENT,
                 slips[_i][1]);
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(refuses_null_arguments)
{
    clinear_gguf *gguf;
    const clinear_tensor *tensor;
    ASSERT_FAILS(clinear_gguf_open(NULL, &gguf, &error), CLINEAR_INVALID_ARGUMENT, "path");
    ASSERT_FAILS(clinear_gguf_open("m.gguf", NULL, &error), CLINEAR_INVALID_ARGUMENT, "gguf");
    ASSERT_FAILS(clinear_gguf_find(NULL, "w", &tensor, &error), CLINEAR_INVALID_ARGUMENT, "gguf");
    ck_assert_int_eq(clinear_gguf_open("absent.gguf", &gguf, NULL), CLINEAR_FILE_ERROR);
    ck_assert_ptr_null(gguf);
    clinear_gguf_close(NULL);
}
END_TEST

/* ---- Split models ---------------------------------------------------------------------------- */

static gguf_spec part_spec(uint32_t part)
{
    return (gguf_spec){
        .tensors = tensors + (size_t)part * TENSORS_PER_PART,
        .tensor_count = TENSORS_PER_PART,
        .alignment = part == 0 ? 128 : 0, /* only the first part has the model's metadata */
        .part = part,
        .part_count = PARTS,
        .model_tensors = TENSOR_COUNT,
    };
}

static void save_parts(void)
{
    for (uint32_t part = 0; part < PARTS; part++)
        save(parts[part], part_spec(part));
}

static void assert_refused(const char *path, const char *words)
{
    clinear_gguf *gguf;
    ASSERT_FAILS(clinear_gguf_open(path, &gguf, &error), CLINEAR_FILE_ERROR, words);
}

START_TEST(any_part_opens_the_whole_model)
{
    save_parts();
    assert_all_tensors_and_close(open_model(parts[_i]));
}
END_TEST

START_TEST(names_the_part_that_is_missing_or_misnamed)
{
    save_parts();
    rename(parts[1], "renamed.gguf");
    assert_refused(parts[2], "m-00002-of-00003.gguf: part 2 of 3 is missing");
    assert_refused("renamed.gguf", "rename it to end in -00002-of-00003.gguf");
    save(parts[1], part_spec(0));
    assert_refused(parts[0], "m-00002-of-00003.gguf: despite its name, this is not part 2 of 3");
    write_text(parts[1], "GGUF");
    assert_refused(parts[0], "m-00002-of-00003.gguf: the file is cut off");
}
END_TEST

START_TEST(refuses_parts_of_different_models)
{
    save_parts();
    gguf_spec stranger = part_spec(2);
    stranger.tensors = tensors;
    save(parts[2], stranger);
    assert_refused(parts[0], "two tensors are named 'blk.1.attn_k.weight'");
    stranger.tensor_count = 0;
    save(parts[2], stranger);
    assert_refused(parts[0], "hold 6 tensors instead of 9");
}
END_TEST

/* ---- Time ------------------------------------------------------------------------------------ */

static void save_large_header(size_t scale)
{
    enum { USUAL_STRINGS = 250000, USUAL_TENSORS = 1000 };
    size_t count = scale * USUAL_TENSORS;
    tensor_spec *many = calloc(count, sizeof *many);
    char(*names)[48] = calloc(count, sizeof *names);
    ck_assert(many && names);
    for (size_t i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i], "blk.%zu.attn_output.weight", i);
        many[i] = (tensor_spec){names[i], CLINEAR_Q8_0, 2, {32, 1}};
    }
    save("m.gguf", (gguf_spec){many, count, .tokens = scale * USUAL_STRINGS});
    free(many);
    free(names);
}

/* The least processor time of several runs, which other work on the machine hardly changes. */
static double milliseconds_to_open(size_t scale)
{
    save_large_header(scale);
    double least = INFINITY;
    for (int run = 0; run < 5; run++) {
        clock_t start = clock();
        clinear_gguf_close(open_model("m.gguf"));
        least = fmin(least, (double)(clock() - start) * 1e3 / CLOCKS_PER_SEC);
    }
    return least;
}

START_TEST(opening_takes_linear_time)
{
    double usual = milliseconds_to_open(1), tenfold = milliseconds_to_open(10);
    printf("a usual header opens in %.2f ms, and ten times that in %.2f ms\n", usual, tenfold);
    fflush(stdout);
    ck_assert_double_lt(tenfold, 40 * usual); /* quadratic would be 100 */
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("sound");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, reads_both_versions_at_any_alignment, 0, CLN_COUNT(alignments));
    tcase_add_test(tests, a_stack_counts_its_matrices);
    tcase_add_test(tests, steps_over_metadata_of_every_type);
    tcase_add_test(tests, a_vocabulary_alone_has_no_tensors);
    tcase_add_loop_test(tests, a_mistyped_name_gets_the_nearest, 0, CLN_COUNT(slips));
    tcase_add_test(tests, refuses_null_arguments);
    tcase_add_loop_test(tests, any_part_opens_the_whole_model, 0, PARTS);
    tcase_add_test(tests, names_the_part_that_is_missing_or_misnamed);
    tcase_add_test(tests, refuses_parts_of_different_models);
    tcase_add_test(tests, opening_takes_linear_time);
    Suite *suite = suite_create("gguf");
    suite_add_tcase(suite, tests);
    return suite;
}
