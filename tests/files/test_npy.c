/* The command's .npy reader and writer. */
#include "base/error.h"
#include "cli/npy.h"
#include "files/scratch.h"
#include "files/writers.h"
#include "support/suite.h"

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define PATH "a.npy"
#define DICTIONARY(type, shape) "{'descr': " type ", 'fortran_order': False, 'shape': " shape ", }"

static FILE *begin(int version, const char *dictionary)
{
    FILE *file = create_file(PATH);
    put_npy_header(file, version, dictionary);
    return file;
}

static npy_array load(FILE *file)
{
    npy_array array;
    fclose(file);
    ASSERT_OK(npy_load(PATH, &array, &error));
    return array;
}

static void assert_path_refused(const char *path, const char *words)
{
    npy_array array;
    ASSERT_FAILS(npy_load(path, &array, &error), CLINEAR_INVALID_ARGUMENT, words);
}

static void assert_refused(FILE *file, const char *words)
{
    fclose(file);
    assert_path_refused(PATH, words);
}

/* ---- Sound files ----------------------------------------------------------------------------- */

/* Enough values for several of the reader's chunks. */
enum { ROWS = 97, COLUMNS = 131 };

/* From 1 to 2 in steps that f16 holds exactly. */
static uint64_t fraction_at(size_t row, size_t column)
{
    return (row * COLUMNS + column) % 1021;
}

static void put_value(FILE *file, uint64_t fraction, size_t bytes, bool big_endian)
{
    uint64_t bits = bytes == 2   ? 0x3c00 | fraction
                    : bytes == 4 ? 0x3f800000 | fraction << 13
                                 : 0x3ff0000000000000 | fraction << 42;
    put_integer(file, big_endian ? __builtin_bswap64(bits) >> (64 - 8 * bytes) : bits, bytes);
}

START_TEST(reads_every_version_width_and_order)
{
    int version = 1 + _i % 3;
    size_t bytes = 2U << _i / 3 % 3;
    bool big_endian = _i / 9 % 2, fortran = _i / 18;
    char dictionary[128];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%cf%zu', 'fortran_order': %s, 'shape': (%d, %d), }    ",
             big_endian ? '>' : '<', bytes, fortran ? "True" : "False", ROWS, COLUMNS);
    FILE *file = begin(version, dictionary);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        put_value(file, fortran ? fraction_at(i % ROWS, i / ROWS) : fraction_at(0, i), bytes,
                  big_endian);

    npy_array array = load(file);
    ck_assert(array.shape.dimensions == 2 && array.shape.sides[0] == ROWS &&
              array.shape.sides[1] == COLUMNS);
    size_t wrong = 0;
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        wrong += array.values[i] != 1 + (float)fraction_at(0, i) / 1024;
    ck_assert_uint_eq(wrong, 0);
    free(array.values);
}
END_TEST

static const struct {
    const char *dictionary;
    npy_shape shape;
} spellings[] = {
    {DICTIONARY("'<f4'", "(6,)"), {{6}, 1}},
    {DICTIONARY("'<f4'", "(2L, 3L)"), {{2, 3}, 2}},
    {DICTIONARY("'=f4'", "(0, 3)"), {{0, 3}, 2}},
    {"{\"shape\":(3,2,),\"fortran_order\":False,\"descr\":\"<f4\"}", {{3, 2}, 2}},
    {"{'descr': '<f4', 'fortran_order': True, 'shape': (6,)}", {{6}, 1}},
    {"{'descr': '<f4', 'fortran_order': True, 'shape': (99999999999, 0)}", {{99999999999, 0}, 2}},
};

START_TEST(reads_other_writers_spellings)
{
    FILE *file = begin(1, spellings[_i].dictionary);
    put_zeros(file, 6 * sizeof(float));
    npy_array array = load(file);
    ck_assert_mem_eq(&array.shape, &spellings[_i].shape, sizeof array.shape);
    free(array.values);
}
END_TEST

START_TEST(writes_what_numpy_writes)
{
    float values[] = {1, -2, 3};
    FILE *file = create_file(PATH);
    npy_write(file, &(npy_array){{{3}, 1}, values});
    ck_assert_int_eq(ftell(file), 128 + sizeof values);
    npy_array array = load(file);
    ck_assert_mem_eq(array.values, values, sizeof values);
    free(array.values);

    const char *bytes = read_text(PATH), dictionary[] = DICTIONARY("'<f4'", "(3,)");
    ck_assert_mem_eq(bytes, "\x93NUMPY\1\0\x76\0", 10);
    ck_assert_mem_eq(bytes + 10, dictionary, strlen(dictionary));
    ck_assert_int_eq(bytes[127], '\n');
}
END_TEST

/* ---- Refusals -------------------------------------------------------------------------------- */

static const char *const bad_headers[][2] = {
    {DICTIONARY("'<i8'", "(3,)"), "integers (<i8)"},
    {DICTIONARY("'|u1'", "(3,)"), "integers (|u1)"},
    {DICTIONARY("'|b1'", "(3,)"), "booleans"},
    {DICTIONARY("'<c8'", "(3,)"), "complex"},
    {DICTIONARY("'|O'", "(3,)"), "pickled"},
    {DICTIONARY("'<U3'", "(3,)"), "strings"},
    {DICTIONARY("'<f16'", "(3,)"), "(<f16), not f16, f32 or f64"},
    {DICTIONARY("'<'", "(3,)"), "another type"},
    {DICTIONARY("[('a', '<f4')]", "(3,)"), "records"},
    {DICTIONARY("'<f4'", "()"), "shape is []"},
    {DICTIONARY("'<f4'", "(1, 2, 3)"), "shape is [1, 2, 3]"},
    {DICTIONARY("'<f4'", "(4294967296, 4294967296)"), "overflows"},
    {DICTIONARY("'<f4'", "(500000000,)"), "cut off after 0 of its 500000000 values"},
    {DICTIONARY("'<f4'", "(99999999999999999999,)"), "damaged"},
    {DICTIONARY("'<f4'", "(-3,)"), "damaged"},
    {DICTIONARY("'<f4'", "(3 4)"), "damaged"},
    {"{'descr': '<f4', 'shape': (3,)}", "damaged"},
    {"{'descr': '<f4', 'fortran_order': False, 'shape': (3,), 'more': 1}", "damaged"},
    {"{'descr': '<f4", "damaged"},
};

START_TEST(refuses_arrays_that_it_cannot_use)
{
    assert_refused(begin(1, bad_headers[_i][0]), bad_headers[_i][1]);
}
END_TEST

static const char *const other_files[][2] = {
    {"", "is empty"},
    {"PK\3\4", ".npz"},
    {"GGUF\3", "needs a tensor's name"},
    {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
    {"\n<!DOCTYPE html>", "HTML page"},
    {"12345678{\"a\"", "safetensors"},
    {"\x80\4", "pickle"},
    {"1.0, 2.0\n", "not a .npy file"},
};

START_TEST(says_what_a_file_is_instead)
{
    write_text(PATH, other_files[_i][0]);
    assert_path_refused(PATH, other_files[_i][1]);
}
END_TEST

START_TEST(refuses_what_it_cannot_read)
{
    assert_path_refused("absent.npy", "absent.npy: No such file");
    assert_path_refused(".", "Is a directory");
    assert_refused(begin(4, "{}"), "version 4.0");

    FILE *file = create_file(PATH);
    fwrite("\x93NUMPY\2\0\xff\xff\xff\xff", 1, 12, file);
    assert_refused(file, "claims 4294967295 bytes, and the limit is 65535");
}
END_TEST

START_TEST(a_file_may_stop_at_any_byte)
{
    FILE *file = begin(2, DICTIONARY("'<f8'", "(2, 2)"));
    put_zeros(file, 4 * sizeof(double));
    long size = ftell(file);
    free(load(file).values);
    while (--size > 0) {
        ck_assert_int_eq(truncate(PATH, size), 0);
        assert_path_refused(PATH, "cut off");
    }
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("files");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, reads_every_version_width_and_order, 0, 3 * 3 * 2 * 2);
    tcase_add_loop_test(tests, reads_other_writers_spellings, 0, CLN_COUNT(spellings));
    tcase_add_test(tests, writes_what_numpy_writes);
    tcase_add_loop_test(tests, refuses_arrays_that_it_cannot_use, 0, CLN_COUNT(bad_headers));
    tcase_add_loop_test(tests, says_what_a_file_is_instead, 0, CLN_COUNT(other_files));
    tcase_add_test(tests, refuses_what_it_cannot_read);
    tcase_add_test(tests, a_file_may_stop_at_any_byte);
    Suite *suite = suite_create("npy");
    suite_add_tcase(suite, tests);
    return suite;
}
