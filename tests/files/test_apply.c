/* `clinear apply` computes the right numbers. Needs a device. */
#include "base/error.h"
#include "cli/npy.h"
#include "files/scratch.h"
#include "files/writers.h"
#include "support/random.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

enum { M = 3, N = 7, K = 96, EXPERTS = 4, EXPERT_BYTES = N * K / 32 * 34 };

static const tensor_spec tensors[] = {
    {"layer", CLINEAR_Q8_0, 2, {K, N}},
    {"stack", CLINEAR_Q8_0, 3, {K, N, EXPERTS}},
    {"odd[1]", CLINEAR_Q8_0, 2, {K, N}},
};
static const tensor_spec *const layer = &tensors[0], *const stack = &tensors[1];

static float x[M * K], bias[N], w[N * K];

static void save_random(const char *path, npy_shape shape, float *values)
{
    random_state random = {npy_count(&shape)};
    for (size_t i = 0; i < npy_count(&shape); i++)
        values[i] = random_float(&random) / 4;
    FILE *file = create_file(path);
    npy_write(file, &(npy_array){shape, values});
    fclose(file);
}

static void save_inputs(void)
{
    FILE *file = create_file("m.gguf");
    put_gguf(file, &(gguf_spec){.tensors = tensors, .tensor_count = CLN_COUNT(tensors)});
    fclose(file);
    save_random("x.npy", (npy_shape){{M, K}, 2}, x);
    save_random("w.npy", (npy_shape){{N, K}, 2}, w);
    save_random("b.npy", (npy_shape){{N}, 1}, bias);
}

/* Runs the command, and reads a result that must have this shape, as NumPy spells it. The kernels
 * have their own tests, so this takes the one that builds fastest. */
static void apply(const char *arguments, const char *shape, float *y, size_t count)
{
    char command[256], header[256];
    snprintf(command, sizeof command,
             "\"$CLINEAR\" apply %s --kernel simple -x x.npy -o y.npy 2>log", arguments);
    int status = system(command);
    ck_assert_msg(status == 0, "%s", read_text("log"));
    ck_assert_str_eq(read_text("log"), "");

    FILE *file = fopen("y.npy", "rb");
    ck_assert(file && fseek(file, 10, SEEK_SET) == 0 && fgets(header, sizeof header, file));
    ck_assert_msg(strstr(header, shape), "wanted the shape %s in %s", shape, header);
    ck_assert_uint_eq(fread(y, sizeof *y, count, file), count);
    ck_assert_int_eq(fgetc(file), EOF);
    fclose(file);
}

static void assert_exact(const float *y, const tensor_spec *tensor, size_t matrix, size_t m)
{
    float expected[M * N];
    uint8_t *data = tensor_data(tensor);
    ASSERT_OK(clinear_reference(tensor->type, data + matrix * EXPERT_BYTES, N, K, x, m, expected,
                                &error));
    ck_assert_mem_eq(y, expected, m * N * sizeof *y);
    free(data);
}

START_TEST(a_tensor_gives_the_bits_of_its_twin)
{
    float y[M * N];
    apply("m.gguf layer --exact", "(3, 7)", y, CLN_COUNT(y));
    assert_exact(y, layer, 0, M);
    apply("m.gguf 'odd[1]' --exact", "(3, 7)", y, CLN_COUNT(y));
    assert_exact(y, &tensors[2], 0, M);
}
END_TEST

START_TEST(a_stack_gives_every_expert_or_one)
{
    float y[EXPERTS][M * N];
    apply("m.gguf stack --exact", "(4, 3, 7)", (float *)y, sizeof y / sizeof(float));
    for (size_t expert = 0; expert < EXPERTS; expert++)
        assert_exact(y[expert], stack, expert, M);
    apply("m.gguf 'stack[3]' --exact", "(3, 7)", y[0], CLN_COUNT(y[0]));
    assert_exact(y[0], stack, 3, M);
}
END_TEST

START_TEST(a_vector_gives_a_vector)
{
    float y[EXPERTS][N];
    save_random("x.npy", (npy_shape){{K}, 1}, x);
    apply("m.gguf layer --exact", "(7,)", y[0], N);
    assert_exact(y[0], layer, 0, 1);
    apply("m.gguf stack --exact", "(4, 7)", (float *)y, sizeof y / sizeof(float));
    assert_exact(y[2], stack, 2, 1);
}
END_TEST

START_TEST(empty_sides_have_defined_results)
{
    float y[M * N];
    save_random("x.npy", (npy_shape){{0, K}, 2}, x);
    apply("m.gguf layer", "(0, 7)", y, 0);
    save_random("x.npy", (npy_shape){{M, 0}, 2}, x);
    save_random("w.npy", (npy_shape){{N, 0}, 2}, w);
    apply("w.npy", "(3, 7)", y, CLN_COUNT(y));
    ck_assert_mem_eq(y, (float[M * N]){0}, sizeof y);
}
END_TEST

static double identity(double value)
{
    return value;
}

static double relu(double value)
{
    return fmax(value, 0);
}

static double gelu(double value)
{
    return value / 2 * (1 + erf(value / sqrt(2)));
}

static double gelu_tanh(double value)
{
    return value / 2 * (1 + tanh(sqrt(2 / M_PI) * (value + 0.044715 * pow(value, 3))));
}

static double silu(double value)
{
    return value / (1 + exp(-value));
}

static const struct {
    const char *name;
    double (*function)(double);
} activations[] = {
    {"none", identity}, {"relu", relu}, {"gelu", gelu}, {"gelu_tanh", gelu_tanh}, {"silu", silu},
};

START_TEST(npy_weights_take_a_bias_and_an_activation)
{
    char arguments[64];
    float y[M * N], product[M * N];
    snprintf(arguments, sizeof arguments, "w.npy --bias b.npy --activation %s",
             activations[_i].name);
    apply(arguments, "(3, 7)", y, CLN_COUNT(y));
    ASSERT_OK(clinear_reference(CLINEAR_F32, w, N, K, x, M, product, &error));
    for (size_t i = 0; i < CLN_COUNT(y); i++)
        ck_assert_double_eq_tol(y[i], activations[_i].function(product[i] + bias[i % N]), 2e-6);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("results");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_checked_fixture(tests, save_inputs, NULL);
    tcase_set_timeout(tests, 300);
    tcase_add_test(tests, a_tensor_gives_the_bits_of_its_twin);
    tcase_add_test(tests, a_stack_gives_every_expert_or_one);
    tcase_add_test(tests, a_vector_gives_a_vector);
    tcase_add_test(tests, empty_sides_have_defined_results);
    tcase_add_loop_test(tests, npy_weights_take_a_bias_and_an_activation, 0,
                        CLN_COUNT(activations));
    Suite *suite = suite_create("apply");
    suite_add_tcase(suite, tests);
    return suite;
}
