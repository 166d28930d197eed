/* A GGUF file's metadata, through the public header and as `inspect` prints it. */
#include "cli/metadata.h"
#include "files/scratch.h"
#include "files/writers.h"
#include "support/suite.h"

#include <math.h>

static const struct {
    const char *key;
    clinear_value_type type;
    size_t bytes;
    uint64_t bits;
    int64_t integer;
    double number;
} numbers[] = {
    {"u8", CLINEAR_VALUE_U8, 1, 0xfe, 254, 254},
    {"i8", CLINEAR_VALUE_I8, 1, 0xfe, -2, -2},
    {"u16", CLINEAR_VALUE_U16, 2, 0x8000, 32768, 32768},
    {"i16", CLINEAR_VALUE_I16, 2, 0x8000, -32768, -32768},
    {"u32", CLINEAR_VALUE_U32, 4, 0xffffffff, UINT32_MAX, UINT32_MAX},
    {"i32", CLINEAR_VALUE_I32, 4, 0x7fffffff, INT32_MAX, INT32_MAX},
    {"u64", CLINEAR_VALUE_U64, 8, UINT64_MAX, -1, 0x1p64},
    {"i64", CLINEAR_VALUE_I64, 8, 1ULL << 63, INT64_MIN, -0x1p63},
    {"f32", CLINEAR_VALUE_F32, 4, 0xc0200000, -2, -2.5},
    {"tenth", CLINEAR_VALUE_F32, 4, 0x3dcccccd, 0, 0.1F},
    {"f64", CLINEAR_VALUE_F64, 8, 0x7ff0000000000000, 0, INFINITY},
    {"bool", CLINEAR_VALUE_BOOL, 1, 2, 1, 1},
};

enum { NUMBER_COUNT = sizeof numbers / sizeof *numbers };

static const char odd_text[] = "a\0\033\"\xe2\x80"; /* it ends inside a character, and the file */

static clinear_gguf *open_example(void)
{
    FILE *file = fopen("m.gguf", "wb");
    put_preamble(file, 3, 0, NUMBER_COUNT + 3);
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        put_key(file, numbers[i].key, numbers[i].type);
        put_integer(file, numbers[i].bits, numbers[i].bytes);
    }
    put_key(file, "nested", GGUF_ARRAY);
    put_array_head(file, GGUF_ARRAY, 3);
    put_array_head(file, GGUF_STRING, 2), put_string(file, "one"), put_string(file, "");
    put_array_head(file, GGUF_F32, 0);
    put_array_head(file, GGUF_U16, 2), put_integer(file, 5, 2), put_integer(file, 6, 2);
    put_integer_pair(file, "u8", 1);
    put_key(file, "te\nxt", GGUF_STRING);
    put_integer(file, sizeof odd_text - 1, 8);
    fwrite(odd_text, 1, sizeof odd_text - 1, file);
    fclose(file);
    clinear_gguf *gguf;
    ASSERT_OK(clinear_gguf_open("m.gguf", &gguf, &error));
    return gguf;
}

START_TEST(values_come_by_key_and_in_order)
{
    clinear_gguf *gguf = open_example();
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        const clinear_value *value = clinear_gguf_value_find(gguf, numbers[i].key);
        ck_assert_ptr_eq(value, clinear_gguf_value_at(gguf, i));
        ck_assert_int_eq(value->type, numbers[i].type);
        ck_assert_int_eq(value->integer, numbers[i].integer);
        ck_assert(value->number == numbers[i].number && !value->text && !value->length);
    }
    const clinear_value *text = clinear_gguf_value_find(gguf, "te\nxt");
    ck_assert_uint_eq(text->length, sizeof odd_text - 1);
    ck_assert_mem_eq(text->text, odd_text, sizeof odd_text - 1);
    ck_assert(!clinear_gguf_value_at(gguf, NUMBER_COUNT + 3) && !clinear_gguf_value_at(NULL, 0));
    ck_assert(!clinear_gguf_value_find(gguf, "u") && !clinear_gguf_value_find(gguf, NULL));
    clinear_value item = {0};
    ck_assert(!clinear_value_next(text, &item) && !clinear_value_next(NULL, &item));
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(an_item_of_another_array_starts_again)
{
    clinear_gguf *gguf = open_example();
    const clinear_value *nested = clinear_gguf_value_find(gguf, "nested");
    clinear_value inner = {0}, item = {0};
    ck_assert(clinear_value_next(nested, &inner) && clinear_value_next(&inner, &item));
    ck_assert(clinear_value_next(nested, &inner) && clinear_value_next(nested, &inner));
    ck_assert(clinear_value_next(&inner, &item) && item.integer == 5);
    ck_assert(clinear_value_next(&inner, &item) && item.integer == 6);
    ck_assert(!clinear_value_next(&inner, &item) && item.integer == 0);
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(a_split_model_has_its_first_part_s)
{
    const char *const names[] = {"m-00001-of-00002.gguf", "m-00002-of-00002.gguf"};
    for (uint32_t part = 0; part < 2; part++) {
        FILE *file = fopen(names[part], "wb");
        put_gguf(file, &(gguf_spec){.part = part, .part_count = 2, .tokens = part ? 1 : 1000});
        fclose(file);
    }
    clinear_gguf *gguf;
    ASSERT_OK(clinear_gguf_open(names[1], &gguf, &error));
    const clinear_value *tokens = clinear_gguf_value_find(gguf, "tokenizer.ggml.tokens");
    ck_assert_int_eq(tokens->item_type, CLINEAR_VALUE_STRING);
    size_t count = 0;
    for (clinear_value token = {0}; clinear_value_next(tokens, &token); count++) {
        char wanted[32];
        ck_assert_uint_eq(token.length, (size_t)sprintf(wanted, "t%zu", count));
        ck_assert_mem_eq(token.text, wanted, (size_t)token.length);
        ck_assert_ptr_eq(token.key, tokens->key);
    }
    ck_assert_uint_eq(count, 1000);
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(inspect_shows_values_safely)
{
    static const char *const wanted[] = {
        "\"type\": \"u64\", \"value\": 18446744073709551615}",
        "\"value\": -9223372036854775808}",
        "\"value\": 0.1}",
        "\"type\": \"f64\", \"value\": null}",
        "\"value\": true}",
        "\"item_type\": \"array\", \"value\": [[\"one\", \"\"], [], [5, 6]]}",
        "{\"key\": \"te\\u000axt\", \"type\": \"string\"",
        "\"value\": \"a\\u0000\\u001b\\\"\\ufffd\\ufffd\"}",
        "  3 of array: 2 of string, 0 of f32, 2 of u16\n",
        "\nte\\x0axt ",
    };
    clinear_gguf *gguf = open_example();
    ck_assert_ptr_nonnull(freopen("out", "wb", stdout));
    cli_print_metadata_json(gguf);
    cli_print_metadata(gguf);
    fflush(stdout);
    const char *out = read_text("out");
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        ck_assert_msg(strstr(out, wanted[i]), "%s is not in %s", wanted[i], out);
    ck_assert(!strchr(out, '\033'));
    clinear_gguf_close(gguf);
}
END_TEST

START_TEST(the_header_has_the_library_s_version)
{
    char text[32];
    sprintf(text, "%d.%d.%d", CLINEAR_VERSION_NUMBER / 10000, CLINEAR_VERSION_NUMBER / 100 % 100,
            CLINEAR_VERSION_NUMBER % 100);
    ck_assert_str_eq(text, clinear_version());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("metadata");
    TCase *tests = tcase_create("values");
    suite_add_tcase(suite, tests);
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, values_come_by_key_and_in_order);
    tcase_add_test(tests, an_item_of_another_array_starts_again);
    tcase_add_test(tests, a_split_model_has_its_first_part_s);
    tcase_add_test(tests, inspect_shows_values_safely);
    tcase_add_test(tests, the_header_has_the_library_s_version);
    return suite;
}
