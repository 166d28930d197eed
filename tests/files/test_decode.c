/* clinear_decode against the answers of the gguf Python package; see make_decode_fixture.py. */
#include "support/suite.h"

#include <clinear_gguf.h>

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static clinear_gguf *fixture;

static void open_fixture(void)
{
    char path[PATH_MAX];
    const char *sources = getenv("srcdir");
    snprintf(path, sizeof path, "%s/tests/files/decode_fixture.gguf", sources ? sources : ".");
    ASSERT_OK(clinear_gguf_open(path, &fixture, &error));
}

static void close_fixture(void)
{
    clinear_gguf_close(fixture);
}

static const clinear_tensor *find(const clinear_type_info *type, const char *suffix)
{
    char name[64];
    const clinear_tensor *tensor;
    snprintf(name, sizeof name, "%s%s", type->name, suffix);
    ASSERT_OK(clinear_gguf_find(fixture, name, &tensor, &error));
    return tensor;
}

static bool same_bits(float a, float b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void assert_decodes_like_gguf(const clinear_type_info *type)
{
    const clinear_tensor *blocks = find(type, ""), *answers = find(type, ".values");
    ck_assert(blocks->type == type->type && blocks->k > 0 && blocks->k == answers->k);
    const float *expected = answers->data;
    float *values = calloc((size_t)blocks->k, sizeof *values);
    ck_assert_ptr_nonnull(values);
    ASSERT_OK(clinear_decode(type->type, blocks->data, blocks->k, values, &error));
    for (size_t i = 0; i < blocks->k; i++)
        if (!same_bits(values[i], expected[i]))
            ck_abort_msg("%s value %zu is %a, not %a", type->name, i, values[i], expected[i]);
    free(values);
}

START_TEST(a_type_is_decoded_or_refused_by_name)
{
    const clinear_type_info *type = clinear_type_at((size_t)_i);
    if (type->supported)
        assert_decodes_like_gguf(type);
    else
        ASSERT_FAILS(clinear_decode(type->type, NULL, 0, NULL, &error), CLINEAR_UNSUPPORTED,
                     type->name);
}
END_TEST

Suite *test_suite(void)
{
    int type_count = 0;
    while (clinear_type_at((size_t)type_count))
        type_count++;
    TCase *tests = tcase_create("formats");
    tcase_add_checked_fixture(tests, open_fixture, close_fixture);
    tcase_add_loop_test(tests, a_type_is_decoded_or_refused_by_name, 0, type_count);
    Suite *suite = suite_create("decode");
    suite_add_tcase(suite, tests);
    return suite;
}
