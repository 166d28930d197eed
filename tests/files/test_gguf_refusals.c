/* Files that are not sound GGUF: each is refused in words that name the cause. */
#include "files/scratch.h"
#include "files/writers.h"
#include "gguf/bounds.h"
#include "support/suite.h"

#include <clinear_gguf.h>

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH "bad.gguf"

static void assert_path_refused(const char *path, const char *words)
{
    clinear_gguf *gguf;
    ASSERT_FAILS(clinear_gguf_open(path, &gguf, &error), CLINEAR_FILE_ERROR, words);
}

static void assert_refused(FILE *file, const char *words)
{
    fclose(file);
    assert_path_refused(PATH, words);
}

static void assert_accepted(FILE *file)
{
    clinear_gguf *gguf;
    fclose(file);
    ASSERT_OK(clinear_gguf_open(PATH, &gguf, &error));
    clinear_gguf_close(gguf);
}

static FILE *begin(uint64_t tensor_count, uint64_t key_count)
{
    FILE *file = create_file(PATH);
    put_preamble(file, 3, tensor_count, key_count);
    return file;
}

static FILE *begin_value(uint32_t type)
{
    FILE *file = begin(0, 1);
    put_key(file, "key", type);
    return file;
}

/* ---- Other files ----------------------------------------------------------------------------- */

#define SAMPLE(bytes, words)                                                                       \
    {                                                                                              \
        bytes, sizeof(bytes) - 1, words                                                            \
    }

static const struct {
    const char *bytes;
    size_t size;
    const char *words;
} samples[] = {
    SAMPLE("", "is empty"),
    SAMPLE("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    SAMPLE("<!DOCTYPE html>", "HTML page"),
    SAMPLE("\xef\xbb\xbf\r\n  <html>", "HTML page"),
    SAMPLE("<!\0\0\0\0\0\0{\"__metadata__\"", "safetensors"),
    SAMPLE("\x93NUMPY\1\0", ".npy"),
    SAMPLE("PK\3\4", "zip archive"),
    SAMPLE("tjgg\3\0\0\0", "before GGUF"),
    SAMPLE("G!", "not a GGUF file"),
    SAMPLE("GGUF\0\0\0\3", "big-endian"),
    SAMPLE("GGUF\1\0\0\0", "version 1;"),
    SAMPLE("GGUF\4\0\0\0", "version 4;"),
};

START_TEST(says_what_a_file_is_instead)
{
    FILE *file = create_file(PATH);
    fwrite(samples[_i].bytes, 1, samples[_i].size, file);
    assert_refused(file, samples[_i].words);
}
END_TEST

START_TEST(refuses_what_is_no_file)
{
    assert_path_refused("absent.gguf", "absent.gguf: No such file");
    assert_path_refused(".", "directory");
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    assert_path_refused("pipe", "pipe or a device");
}
END_TEST

START_TEST(a_long_path_leaves_room_for_the_cause)
{
    char path[2000] = "";
    memset(path, 'a', sizeof path - 1);
    assert_path_refused(path, "aaa: File name too long");
}
END_TEST

START_TEST(a_download_may_stop_at_any_byte)
{
    const tensor_spec tensors[] = {{"a", CLINEAR_Q8_0, 2, {32, 2}}, {"b", CLINEAR_F16, 1, {3}}};
    FILE *file = create_file(PATH);
    put_gguf(file, &(gguf_spec){tensors, CLN_COUNT(tensors), .alignment = 16, .tokens = 3});
    long size = ftell(file);
    assert_accepted(file);
    while (--size > 0) {
        ck_assert_int_eq(truncate(PATH, size), 0);
        assert_path_refused(PATH, "cut off");
    }
}
END_TEST

/* ---- Metadata -------------------------------------------------------------------------------- */

static FILE *claim_tensors(uint64_t count)
{
    return begin(count, 0);
}

static FILE *claim_keys(uint64_t count)
{
    return begin(0, count);
}

static FILE *with_length(FILE *file, uint64_t length)
{
    put_integer(file, length, 8);
    return file;
}

static FILE *claim_name(uint64_t length)
{
    return with_length(begin(1, 0), length);
}

static FILE *claim_key(uint64_t length)
{
    return with_length(begin(0, 1), length);
}

static FILE *claim_string(uint64_t length)
{
    return with_length(begin_value(GGUF_STRING), length);
}

static FILE *claim_array(uint64_t count)
{
    FILE *file = begin_value(GGUF_ARRAY);
    put_array_head(file, GGUF_STRING, count);
    return file;
}

static const struct {
    FILE *(*claim)(uint64_t);
    uint64_t limit;
    const char *words;
} claims[] = {
    {claim_tensors, CLN_MAX_TENSORS, "tensors, and the limit is 262144"},
    {claim_keys, CLN_MAX_KEYS, "metadata keys, and the limit is 65536"},
    {claim_name, CLN_MAX_NAME_BYTES, "name, and the limit is 255"},
    {claim_key, CLN_MAX_KEY_BYTES, "key, and the limit is 65535"},
    {claim_string, CLN_MAX_STRING_BYTES, "string, and the limit is 1073741824"},
    {claim_array, CLN_MAX_ARRAY_ITEMS, "array, and the limit is 67108864"},
};

START_TEST(a_claim_is_held_to_its_limit_and_to_the_file)
{
    assert_refused(claims[_i].claim(claims[_i].limit), "cut off");
    assert_refused(claims[_i].claim(claims[_i].limit + 1), claims[_i].words);
    assert_refused(claims[_i].claim(UINT64_MAX), claims[_i].words);
}
END_TEST

static FILE *nest_arrays(int levels)
{
    FILE *file = begin_value(GGUF_ARRAY);
    for (int level = 1; level < levels; level++)
        put_array_head(file, GGUF_ARRAY, 1);
    put_array_head(file, GGUF_U8, 0);
    return file;
}

START_TEST(nesting_is_limited)
{
    assert_accepted(nest_arrays(CLN_MAX_NESTING));
    assert_refused(nest_arrays(CLN_MAX_NESTING + 1), "nested arrays, and the limit is 8");
    assert_refused(nest_arrays(100000), "nested arrays, and the limit is 8");
}
END_TEST

static FILE *with_pair(FILE *file, const char *key, uint32_t value)
{
    put_integer_pair(file, key, value);
    return file;
}

START_TEST(refuses_senseless_metadata)
{
    assert_refused(begin_value(13), "unknown type 13");
    assert_refused(with_pair(begin(0, 1), "general.alignment", 0), "no power of two");
    assert_refused(with_pair(begin(0, 1), "general.alignment", 48), "48, which is no power");
    assert_refused(with_pair(begin(0, 1), "split.count", CLN_MAX_PARTS + 1), "16385 parts");
    assert_refused(with_pair(with_pair(begin(0, 2), "split.count", 2), "split.no", 2),
                   "split.no is 2");

    FILE *file = begin(0, 1);
    put_key(file, "general.alignment", GGUF_F32);
    put_integer(file, 0, sizeof(float));
    assert_refused(file, "general.alignment is not an integer");
}
END_TEST

/* ---- Tensors --------------------------------------------------------------------------------- */

#define TWO_TO(power) (UINT64_C(1) << (power))

static const struct {
    tensor_spec tensor;
    uint64_t offset;
    const char *words;
} bad_tensors[] = {
    {{"w", CLINEAR_F32, 65, {1}}, 0, "65 dimensions"},
    {{"w", CLINEAR_F32, 5, {1, 1, 1, TWO_TO(32), TWO_TO(32)}}, 0, "shape of tensor 'w' overflows"},
    {{"w", CLINEAR_Q8_0, 2, {33, 32}}, 0, "tensor 'w' needs 1218"},
    {{"w", CLINEAR_F32, 2, {TWO_TO(32), TWO_TO(32)}}, 0, "shape of tensor 'w' overflows"},
    {{"w", CLINEAR_F32, 4, {0, 1, TWO_TO(40), TWO_TO(40)}}, 0, "shape of tensor 'w' overflows"},
    {{"w", CLINEAR_F32, 1, {TWO_TO(62)}}, 0, "size or offset of tensor 'w' overflows"},
    {{"w", CLINEAR_F32, 1, {8}}, UINT64_MAX - 31, "size or offset of tensor 'w' overflows"},
    {{"w", CLINEAR_F32, 1, {1}}, 4, "not aligned to 32"},
    {{"w", CLINEAR_F32, 1, {1}}, 4096, "tensor 'w' needs 4164"},
    {{"\033[2J\n", CLINEAR_F32, 1, {1}}, 4, "'\\x1b[2J\\x0a'"},
};

START_TEST(refuses_impossible_tensors)
{
    FILE *file = begin(1, 0);
    put_tensor(file, &bad_tensors[_i].tensor, bad_tensors[_i].offset);
    put_zeros(file, 256);
    assert_refused(file, bad_tensors[_i].words);
}
END_TEST

START_TEST(an_odd_tensor_is_refused_alone)
{
    const tensor_spec tensors[] = {{"video", CLINEAR_F32, 5, {2, 3, 4, 5, 6}},
                                   {"convolution", CLINEAR_Q8_0, 4, {3, 3, 8, 4}},
                                   {"layer", CLINEAR_Q8_0, 2, {32, 2}}};
    FILE *file = create_file(PATH);
    put_gguf(file, &(gguf_spec){.tensors = tensors, .tensor_count = CLN_COUNT(tensors)});
    fclose(file);
    clinear_gguf *gguf;
    const clinear_tensor *tensor;
    ASSERT_OK(clinear_gguf_open(PATH, &gguf, &error));
    ASSERT_FAILS(clinear_gguf_find(gguf, "video", &tensor, &error), CLINEAR_UNSUPPORTED,
                 "more than four dimensions");
    ASSERT_FAILS(clinear_gguf_find(gguf, "convolution", &tensor, &error), CLINEAR_UNSUPPORTED,
                 "not whole blocks");
    tensor = clinear_gguf_at(gguf, 0);
    ck_assert(tensor->dimensions == 4 && tensor->count == 120 && !tensor->data && !tensor->bytes);
    ASSERT_OK(clinear_gguf_find(gguf, "layer", &tensor, &error));
    uint8_t *written = tensor_data(&tensors[2]);
    ck_assert_mem_eq(tensor->data, written, 68);
    free(written);
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(a_file_beyond_a_limit_is_not_called_damaged)
{
    clinear_gguf *gguf;
    clinear_error error;
    fclose(claim_name(CLN_MAX_NAME_BYTES + 1));
    ck_assert_int_eq(clinear_gguf_open(PATH, &gguf, &error), CLINEAR_FILE_ERROR);
    ck_assert_ptr_null(strstr(error.message, "damaged"));
}
END_TEST

START_TEST(refuses_ambiguous_names)
{
    const tensor_spec tensors[] = {{.name = "twin"}, {.name = "other"}, {.name = "twin"}};
    FILE *file = create_file(PATH);
    put_gguf(file, &(gguf_spec){.tensors = tensors, .tensor_count = CLN_COUNT(tensors)});
    assert_refused(file, "two tensors are named 'twin'");

    file = claim_name(3);
    fwrite("a\0b", 1, 3, file);
    assert_refused(file, "NUL byte, after 'a'");
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("refusals");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, says_what_a_file_is_instead, 0, CLN_COUNT(samples));
    tcase_add_test(tests, refuses_what_is_no_file);
    tcase_add_test(tests, a_long_path_leaves_room_for_the_cause);
    tcase_add_test(tests, a_download_may_stop_at_any_byte);
    tcase_add_loop_test(tests, a_claim_is_held_to_its_limit_and_to_the_file, 0, CLN_COUNT(claims));
    tcase_add_test(tests, nesting_is_limited);
    tcase_add_test(tests, refuses_senseless_metadata);
    tcase_add_loop_test(tests, refuses_impossible_tensors, 0, CLN_COUNT(bad_tensors));
    tcase_add_test(tests, an_odd_tensor_is_refused_alone);
    tcase_add_test(tests, a_file_beyond_a_limit_is_not_called_damaged);
    tcase_add_test(tests, refuses_ambiguous_names);
    Suite *suite = suite_create("gguf");
    suite_add_tcase(suite, tests);
    return suite;
}
