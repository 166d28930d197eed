/* Random models under llama.cpp give the logits that its CPU backend gives. Needs a device. */
#include "cli/cli.h"
#include "cli/model/stand.h"
#include "driver/double.h"
#include "files/scratch.h"
#include "ggml/conversation.h"
#include "ggml/random_model.h"
#include "ggml/rig.h"
#include "support/device.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { FEWEST_SPLITS = 2 }; /* the token embedding stays on the CPU */

#define MULTIHEAD " attention.head_count_kv=2"
#define SLIDING " attention.sliding_window=16"
#define EXPERTS                                                                                    \
    " expert_count=6 expert_used_count=2 expert_feed_forward_length=96 expert_shared_count=1"      \
    " expert_shared_feed_forward_length=96 leading_dense_block_count=1 expert_gating_func=1"       \
    " expert_weights_scale=1.0"
#define STATES                                                                                     \
    " ssm.conv_kernel=4 ssm.inner_size=256 ssm.state_size=32 ssm.time_step_rank=4"                 \
    " ssm.group_count=2"
#define LLAMA                                                                                      \
    {                                                                                              \
        "llama", "", GGML_TYPE_Q8_0                                                                \
    }
#define MIXTURE                                                                                    \
    {                                                                                              \
        "qwen3moe", EXPERTS, GGML_TYPE_Q8_0                                                        \
    }

typedef struct {
    model_recipe recipe;
    conversation script;
    bool leaves_device; /* more often than for the token embedding */
    double slack;       /* beyond the usual tolerance */
} trial;

/* ---- Comparing ------------------------------------------------------------------------------- */

/* The CPU adds up attention in f16. Through a quantized cache, it also rounds queries to 8 bits,
 * and a difference in the last place can move a stored value by a whole level. */
static double tolerance_of(const conversation *script)
{
    if (!ggml_is_quantized(script->key_type) && !ggml_is_quantized(script->value_type))
        return script->key_type == GGML_TYPE_BF16 ? 2e-2 : 8e-3;
    return script->key_type == GGML_TYPE_Q8_0 && script->value_type == GGML_TYPE_Q8_0 ? 2e-2 : 8e-2;
}

/* Since ggml 1.0.0, a line may give a prompt's count and then a token's. */
static int most_splits(void)
{
    const char *words = " splits = ";
    long most = 0;
    for (char *at = rig_log; (at = strstr(at, words));) {
        long of_prompt = strtol(at + strlen(words), &at, 10);
        long of_token = strncmp(at, " /", 2) == 0 ? strtol(at + 2, NULL, 10) : 0;
        most = MAX(most, MAX(of_prompt, of_token));
    }
    return (int)most;
}

/* In a mixture, a near tie may send a token to another expert. That changes its own row wholly, and
 * those after it a little. */
static void assert_rows_agree(const trial *is, const transcript *got, const transcript *wanted)
{
    bool routes = strstr(is->recipe.keys, "expert_count");
    double tolerance = routes ? fmax(tolerance_of(&is->script), 4e-2) : tolerance_of(&is->script);
    tolerance += is->slack + (is->script.rounds ? 3e-2 : 0);
    size_t excused = routes ? got->rows / 20 : 0;
    for (size_t row = 0, width = got->width; row < got->rows; row++) {
        double distance =
            rig_distance(got->values + row * width, wanted->values + row * width, width);
        if (!(distance < tolerance) && (isnan(distance) || excused-- == 0))
            ck_abort_msg("%s: row %zu of %zu is off by %g", is->recipe.architecture, row, got->rows,
                         distance);
    }
}

/* The result has no values. */
static transcript assert_agrees(const trial *is)
{
    llama_log_set(rig_keep_log, NULL);
    if (is->script.rounds)
        unsetenv("CLINEAR_NUMERICS");
    rig_load();
    write_model(&is->recipe, "model.gguf", false);
    write_model(&is->recipe, "twin.gguf", true);
    if (is->script.adapted)
        write_adapter(&is->recipe, "adapter.gguf");
    transcript wanted = converse(&is->script, "twin.gguf", "adapter.gguf", true);
    rig_clear_log();
    transcript got = converse(&is->script, "model.gguf", "adapter.gguf", false);

    ck_assert_uint_gt(got.token_launches, 0);
    assert_rows_agree(is, &got, &wanted);
    if (!is->leaves_device)
        ck_assert_int_eq(most_splits(), FEWEST_SPLITS);
    free(wanted.values);
    free(got.values);
    got.values = NULL;
    return got;
}

/* ---- Architectures --------------------------------------------------------------------------- */

static const trial whole[] = {
    {.recipe = LLAMA},
    {.recipe = {"llama", "expert_count=4 expert_used_count=2", GGML_TYPE_Q8_0}},
    {.recipe = {"qwen2", "", GGML_TYPE_Q8_0}},
    {.recipe = {"qwen3", "", GGML_TYPE_Q8_0}},
    {.recipe = MIXTURE},
    {.recipe = {"gemma2", SLIDING, GGML_TYPE_Q8_0}},
    {.recipe = {"gemma3", SLIDING " block_count=6", GGML_TYPE_Q8_0}},
    {.recipe = {"phi3", "", GGML_TYPE_Q8_0}},
    {.recipe = {"granite", "residual_scale=0.5 embedding_scale=2.0", GGML_TYPE_Q8_0}},
    {.recipe = {"gpt-oss", EXPERTS SLIDING, GGML_TYPE_Q8_0}},
    {{"bert", MULTIHEAD " attention.causal=false pooling_type=0", GGML_TYPE_Q8_0},
     .script = {.embeds = true}},
    {{"bert", MULTIHEAD " attention.causal=false pooling_type=1", GGML_TYPE_Q8_0},
     .script = {.embeds = true}},
    {{"gemma3n", SLIDING " block_count=21 embedding_length=64", GGML_TYPE_Q8_0},
     .script = {.prompt_tokens = 9},
     .slack = 1e-1}, /* the CPU looks GELU up in f16, and many layers magnify that sixtyfold */
};

enum { DECODERS = 10 }; /* the first of those */

/* Each with one sequence, with several, and with no fusion. llama.cpp pools only a count that
 * divides its batch. */
START_TEST(an_architecture_runs_whole_on_the_device)
{
    trial is = whole[_i % COUNT(whole)];
    is.script.sequences = _i / COUNT(whole) != 1 ? 1 : is.script.embeds ? 4 : 3;
    if (_i / COUNT(whole) == 2)
        setenv("CLINEAR_DISABLE", "fusion", true);
    assert_agrees(&is);
    ASSERT_NO_COMPLAINT();
}
END_TEST

#define DELTA                                                                                      \
    STATES " ssm.inner_size=128 full_attention_interval=2 rope.dimension_sections=[12,10,10,0]"
#define RWKV6 "wkv.head_size=64 time_mix_extra_dim=32 time_decay_extra_dim=64" MULTIHEAD
#define ALTERNATING " attention.head_count_kv=[0,2]"

static const model_recipe hybrids[] = {
    {"qwen35", DELTA, GGML_TYPE_Q8_0},
    {"qwen35moe", DELTA EXPERTS, GGML_TYPE_Q8_0},
    {"qwen3next", DELTA EXPERTS, GGML_TYPE_Q8_0},
    {"lfm2", ALTERNATING " shortconv.l_cache=3", GGML_TYPE_Q8_0},
    {"granitehybrid", STATES EXPERTS ALTERNATING, GGML_TYPE_Q8_0},
    {"falcon-h1", STATES MULTIHEAD, GGML_TYPE_Q8_0},
    {"nemotron_h",
     STATES " block_count=3 attention.head_count_kv=[0,2,0] feed_forward_length=[0,0,160]",
     GGML_TYPE_Q8_0},
    {"jamba", STATES EXPERTS ALTERNATING, GGML_TYPE_Q8_0},
    {"mamba", STATES " ssm.time_step_rank=8", GGML_TYPE_Q8_0},
    {"rwkv6", RWKV6, GGML_TYPE_F32},
    {"rwkv6qwen2", RWKV6 " token_shift_count=1", GGML_TYPE_F32},
    {"rwkv7",
     MULTIHEAD " wkv.head_size=64 attention.decay_lora_rank=32 attention.iclr_lora_rank=32"
               " attention.value_residual_mix_lora_rank=32 attention.gate_lora_rank=32",
     GGML_TYPE_F32},
    {"gemma4",
     SLIDING " attention.sliding_window_pattern=[1,0] attention.shared_kv_layers=0"
             " embedding_length_per_layer_input=32 attention.key_length_swa=64 "
             "attention.value_length_swa=64",
     GGML_TYPE_Q8_0},
    {"glm4moe", EXPERTS, GGML_TYPE_Q8_0},
    {"deepseek2",
     EXPERTS " attention.q_lora_rank=64 attention.kv_lora_rank=96 rope.dimension_count=32"
             " attention.key_length=128 attention.value_length=96 attention.key_length_mla=96 "
             "attention.value_length_mla=64",
     GGML_TYPE_Q8_0},
};

/* Each with one sequence and with three, and saved and restored on the way. */
START_TEST(a_hybrid_keeps_its_state_on_the_device)
{
    assert_agrees(
        &(trial){hybrids[_i / 2], .script = {.sequences = _i % 2 ? 3 : 1, .restores = true}});
    ASSERT_NO_COMPLAINT();
}
END_TEST

static const model_recipe others[] = {
    {"mamba", STATES " ssm.time_step_rank=9", GGML_TYPE_F32}, /* its keys are not aligned */
    {"bloom", MULTIHEAD, GGML_TYPE_F32},
    {"falcon", "", GGML_TYPE_F32},
    {"qwen2vl", "rope.dimension_sections=[12,10,10,0]", GGML_TYPE_F32},
};

START_TEST(another_architecture_stays_right)
{
    assert_agrees(&(trial){others[_i], {.sequences = 2, .restores = true}, .leaves_device = true});
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* ---- llama.cpp's options --------------------------------------------------------------------- */

#define CACHE(type) .key_type = GGML_TYPE_##type, .value_type = GGML_TYPE_##type

static const trial options[] = {
    {LLAMA, .script = {.sequences = 2, .rounds = true}},
    {MIXTURE, .script = {.rounds = true}},
    {LLAMA, .script = {.no_flash = true, .shifts = true}},
    {LLAMA, .script = {.no_flash = true, .sequences = 2}},
    {LLAMA, .script = {.sequences = 3, .unified = true, .shifts = true, .restores = true}},
    {LLAMA, .script = {.no_mmap = true, .adapted = true}},
    {MIXTURE, .script = {.adapted = true}},
    {LLAMA, .script = {CACHE(Q8_0), .shifts = true, .restores = true}},
    {LLAMA, .script = {CACHE(Q4_0), .prompt_tokens = 260}},
    {LLAMA, .script = {.key_type = GGML_TYPE_Q4_1, .value_type = GGML_TYPE_Q5_0, .shifts = true}},
    {LLAMA, .script = {.key_type = GGML_TYPE_IQ4_NL, .value_type = GGML_TYPE_Q5_1, .shifts = true}},
    {LLAMA, .script = {CACHE(BF16)}},
    {{"llama", "embedding_length=256 feed_forward_length=512", GGML_TYPE_Q4_K}, .script = {0}},
    {{"llama", "embedding_length=256 feed_forward_length=256", GGML_TYPE_IQ3_S}, .script = {0}},
    {{"llama", "", GGML_TYPE_F32}, {.layers = 2}, .leaves_device = true},
    {{"llama", "", GGML_TYPE_F32}, {.cache_on_host = true}, .leaves_device = true},
    {{"qwen3moe", EXPERTS, GGML_TYPE_F32}, {.kept_on_host = "_exps"}, .leaves_device = true},
};

START_TEST(an_option_keeps_the_logits)
{
    assert_agrees(&options[_i]);
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(exact_numerics_are_right)
{
    setenv("CLINEAR_NUMERICS", "exact", true);
    trial is = whole[_i];
    is.script.sequences = 2, is.script.shifts = true;
    assert_agrees(&is);
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* The CPU runs the same samplers, from the same seed. */
START_TEST(sampling_stays_on_the_device)
{
    assert_agrees(&(trial){{"llama", "vocab_size=5000", GGML_TYPE_F32},
                           .script = {.sampling = SAMPLES_GREEDILY + _i}});
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(layers_are_split_over_two_devices)
{
    driver.has_twin = true;
    setenv("CLINEAR_DEVICE", "0,1", true);
    assert_agrees(&(trial){LLAMA, .leaves_device = true});
    ASSERT_LOGGED("CLINEAR0 model buffer");
    ASSERT_LOGGED("CLINEAR1 model buffer");
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(tensors_are_split_over_two_devices)
{
    driver.has_twin = true;
    driver.allocation_bytes = _i ? 1 << 20 : 0;
    setenv("CLINEAR_DEVICE", "0,1", true);
    assert_agrees(&(trial){{"llama", MULTIHEAD " block_count=4", GGML_TYPE_F32},
                           {.splits_tensors = true},
                           .leaves_device = true});
    ASSERT_LOGGED("Meta");
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(a_disabled_operation_runs_on_the_cpu)
{
    setenv("CLINEAR_DISABLE", _i ? "SUM_ROWS" : "rope, swiglu", true);
    assert_agrees(&(trial){
        _i ? (model_recipe)MIXTURE : (model_recipe)LLAMA, {.shifts = true}, .leaves_device = true});
    ck_assert_int_gt(most_splits(), FEWEST_SPLITS);
}
END_TEST

/* A prompt's attention has another strategy to fall back on, and a token's only the CPU. */
START_TEST(a_driver_that_miscompiles_costs_no_result)
{
    setenv("CLINEAR_CACHE_DIR", "cache", true);
    driver = (driver_double){.type = CL_DEVICE_TYPE_CPU,
                             .sabotaged = "Q4_0 stream",
                             .find = "QUANT_ZERO 8",
                             .replacement = "QUANT_ZERO 7",
                             .also = {"attend_tiled", "result.values[width + 1] = sum",
                                      "result.values[width + 2] = sum"}};
    if (_i)
        driver.also.sabotaged = "attend_split", driver.also.find = "score + slope * masked",
        driver.also.replacement = "score - slope * masked";
    ck_assert_ptr_nonnull(freopen("errors", "w", stderr));
    assert_agrees(&(trial){.recipe = {"llama", "", GGML_TYPE_Q4_0}});
    ASSERT_LOGGED("passing over Q4_0 stream");
    ASSERT_LOGGED(_i ? "passing over F16,F16 attend_split" : "passing over F16,F16 attend_tiled");
}
END_TEST

/* ---- Costs ----------------------------------------------------------------------------------- */

#define LAYERS 12
#define MANY_LAYERS " block_count=12"

static const struct {
    model_recipe recipe;
    size_t launches; /* for each layer */
} families[] = {
    {{"llama", MANY_LAYERS, GGML_TYPE_Q8_0}, 5},
    {{"qwen2", MANY_LAYERS, GGML_TYPE_Q8_0}, 5},
    {{"qwen3", MANY_LAYERS, GGML_TYPE_Q8_0}, 5},
    {{"gemma3", SLIDING MANY_LAYERS, GGML_TYPE_Q8_0}, 7},
    {{"qwen3moe", EXPERTS MANY_LAYERS, GGML_TYPE_Q8_0}, 7},
    {{"gpt-oss", EXPERTS SLIDING MANY_LAYERS, GGML_TYPE_Q8_0}, 7},
    {{"qwen35", DELTA MANY_LAYERS " full_attention_interval=4", GGML_TYPE_Q8_0}, 10},
};

/* The logits have a norm and a product, and an older llama.cpp casts up to two masks. */
START_TEST(a_layer_takes_few_launches)
{
    enum { MOST_OUTSIDE_LAYERS = 4 };
    driver.type = CL_DEVICE_TYPE_GPU;
    transcript got = assert_agrees(&(trial){families[_i].recipe, .script = {.prompt_tokens = 1}});
    ck_assert_uint_le(got.token_launches, LAYERS * families[_i].launches + MOST_OUTSIDE_LAYERS);
}
END_TEST

/* It grows past 256 cells between two single tokens. */
START_TEST(a_growing_context_waits_for_no_program)
{
    enum { MOST_PROGRAMS = 18 };
    driver.type = CL_DEVICE_TYPE_GPU;
    transcript got = assert_agrees(&(trial){LLAMA, .script = {.prompt_tokens = 254}});
    ck_assert_uint_le(driver.sources + driver.binaries, MOST_PROGRAMS);
    ck_assert_uint_eq(got.late_builds, 0);
}
END_TEST

static void time_as_the_tuner_does(const model_recipe *recipe)
{
    static cli_workload workload;
    const cli_arguments arguments = {.model = "model.gguf"};
    cli_model model;
    write_model(recipe, arguments.model, false);
    ASSERT_OK(cli_model_open(&arguments, &model, &error));
    ASSERT_OK(cli_open_context(&arguments, &context, &error));
    ASSERT_OK(cli_list_work(&workload, context, CLINEAR_ROUNDED, &model, &arguments, &error));
    ASSERT_OK(cli_time_workload(context, &workload, NULL, &(cli_costs){0}, &error));
    close_context();
    cli_model_close(&model);
}

/* The plug-in then finds the programs of a prompt and of a token in the cache. */
START_TEST(the_tuner_times_what_is_launched)
{
    setenv("CLINEAR_CACHE_DIR", "cache", true);
    driver.type = CL_DEVICE_TYPE_CPU;
    const trial is = {_i ? (model_recipe)MIXTURE : (model_recipe)LLAMA,
                      .script = {.prompt_tokens = CLI_BATCH_TOKENS, .rounds = true}};
    time_as_the_tuner_does(&is.recipe);
    assert_agrees(&is);
    ASSERT_LOGGED("loaded Q8_0 stream");
    const char *built = strstr(rig_log, "built Q8_0 stream");
    built = built ? built : strstr(rig_log, "built F16,F16 attend");
    ck_assert_msg(!built, "it has %.100s", built);
}
END_TEST

/* ---- Small devices --------------------------------------------------------------------------- */

static const driver_double weak_devices[] = {
    {.type = CL_DEVICE_TYPE_GPU, .group_size = 1, .local_bytes = 1024, .opencl_1_1 = true},
    {.type = CL_DEVICE_TYPE_GPU, .group_size = 288, .local_bytes = 1024},
    {.type = CL_DEVICE_TYPE_GPU, .group_size = 12},
};

START_TEST(a_weak_device_runs_the_whole_graph)
{
    driver = weak_devices[_i];
    assert_agrees(&(trial){MIXTURE, .script = {CACHE(Q8_0), .prompt_tokens = 17}});
    ASSERT_NO_COMPLAINT();
}
END_TEST

START_TEST(a_kernel_may_take_a_smaller_group_than_the_device)
{
    driver.kernel_group_size = 16;
    assert_agrees(&(trial){.recipe = LLAMA});
}
END_TEST

/* In small: 512 rows of logits, and the output matrix too, are larger than an allocation. */
START_TEST(a_vocabulary_may_outgrow_an_allocation)
{
    driver.allocation_bytes = 2 << 20;
    assert_agrees(
        &(trial){{"llama", "vocab_size=9001", GGML_TYPE_F32}, .script = {.prompt_tokens = 200}});
    ASSERT_NO_COMPLAINT();
}
END_TEST

/* As with `-ot none=CPU`, every layer is offered. */
START_TEST(a_model_may_outgrow_the_memory_cap)
{
    setenv("CLINEAR_MEMORY_MIB", "3", true);
    ck_assert_ptr_nonnull(freopen("errors", "w", stderr));
    assert_agrees(&(trial){{"llama", "block_count=12", GGML_TYPE_F32},
                           {.kept_on_host = "none", .cache_on_host = true},
                           .leaves_device = true});
    fflush(stderr);
    ASSERT_LOGGED("CLINEAR0 model buffer size");
    ck_assert_ptr_nonnull(strstr(read_text("errors"), "stay on the host"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("models");
    TCase *tests = rig_case_with_files(suite, "architectures");
    add_shared_loop(tests, an_architecture_runs_whole_on_the_device, 3 * COUNT(whole));
    add_shared_loop(tests, another_architecture_stays_right, COUNT(others));

    tests = rig_case_with_files(suite, "hybrids");
    add_shared_loop(tests, a_hybrid_keeps_its_state_on_the_device, 2 * COUNT(hybrids));

    tests = rig_case_with_files(suite, "options");
    add_shared_loop(tests, an_option_keeps_the_logits, COUNT(options));
    add_shared_loop(tests, exact_numerics_are_right, DECODERS);
    add_shared_loop(tests, sampling_stays_on_the_device, 3);
    add_shared_loop(tests, layers_are_split_over_two_devices, 1);
    add_shared_loop(tests, tensors_are_split_over_two_devices, 2);
    add_shared_loop(tests, a_disabled_operation_runs_on_the_cpu, 2);
    add_shared_loop(tests, a_growing_context_waits_for_no_program, 1);

    tests = rig_case_with_files(suite, "fitting");
    add_shared_loop(tests, a_driver_that_miscompiles_costs_no_result, 2);
    add_shared_loop(tests, the_tuner_times_what_is_launched, 2);

    tests = rig_case_with_files(suite, "launches");
    add_shared_loop(tests, a_layer_takes_few_launches, COUNT(families));

    tests = rig_case_with_files(suite, "small devices");
    add_shared_loop(tests, a_weak_device_runs_the_whole_graph, COUNT(weak_devices));
    add_shared_loop(tests, a_kernel_may_take_a_smaller_group_than_the_device, 1);
    add_shared_loop(tests, a_vocabulary_may_outgrow_an_allocation, 1);
    add_shared_loop(tests, a_model_may_outgrow_the_memory_cap, 1);
    return suite;
}
