/* Under exact numerics, a model's logits have the bits that are written here, whatever else
 * changes. The graphs are those of the llama.cpp that has ggml 1.0.0. Needs a device. */
#include "driver/double.h"
#include "files/scratch.h"
#include "ggml/logits.h"
#include "ggml/random_model.h"
#include "ggml/rig.h"
#include "support/device.h"

#include <inttypes.h>
#include <stdlib.h>

#define EXPERTS " expert_count=6 expert_used_count=2 expert_feed_forward_length=96"
#define WIDE "embedding_length=256 feed_forward_length=256 block_count=1"

enum { TOKENS = 40, TINY_TOKENS = 8 };

static const struct {
    model_recipe recipe;
    enum ggml_type cache;
    uint64_t hash;
} models[] = {
    {{"qwen2", "", GGML_TYPE_Q8_0}, GGML_TYPE_F16, 0xf08710a4d54299c2},
    {{"qwen3moe", EXPERTS, GGML_TYPE_Q4_0}, GGML_TYPE_Q8_0, 0xe7b5074c6ca16924},
    {{"gpt-oss", EXPERTS " attention.sliding_window=16", GGML_TYPE_MXFP4},
     GGML_TYPE_F16,
     0x3ecc86ab4634e1a4},
    {{"gemma2", "attention.sliding_window=16", GGML_TYPE_F16}, GGML_TYPE_F16, 0x5ec1d22a6269b660},
    {{"bloom", "attention.head_count_kv=2 feed_forward_length=150", GGML_TYPE_BF16},
     GGML_TYPE_F16,
     0x56a5ef9b982a8282},
};

static void load_exactly(void)
{
    llama_log_set(rig_keep_log, NULL);
    setenv("CLINEAR_NUMERICS", "exact", true);
    rig_load();
}

static void assert_hash(feeding how, uint64_t wanted)
{
    rig_clear_log();
    uint64_t hash = hash_of_logits("model.gguf", how);
    ck_assert_msg(hash, "%s", rig_last_words());
    ck_assert_msg(hash == wanted, "batches of %d give 0x%016" PRIx64 ", and not 0x%016" PRIx64,
                  how.batch, hash, wanted);
}

/* ---- The same bits --------------------------------------------------------------------------- */

static const struct {
    driver_double device;
    const char *disabled;
} settings[] = {
    {.disabled = ""},
    {{.type = CL_DEVICE_TYPE_GPU, .platform = "NVIDIA"}, "fusion"},
    {{.type = CL_DEVICE_TYPE_GPU, .platform = "of an unknown GPU"}, ""},
    {{.type = CL_DEVICE_TYPE_GPU, .group_size = 12, .local_bytes = 2048}, ""},
};

/* With seven strangers, our cells lie in two blocks of 256. */
START_TEST(a_model_has_its_hash)
{
    static const feeding ways[] = {{.batch = 512},
                                   {.batch = 1},
                                   {.batch = 7},
                                   {.batch = 45, .strangers = 7},
                                   {.batch = 12, .strangers = 2, .apart = true}};
    driver = settings[_i % COUNT(settings)].device;
    setenv("CLINEAR_DISABLE", settings[_i % COUNT(settings)].disabled, true);
    load_exactly();
    write_model(&models[_i / COUNT(settings)].recipe, "model.gguf", false);
    for (int i = 0; i < COUNT(ways); i++) {
        feeding how = ways[i];
        how.tokens = TOKENS, how.cache = models[_i / COUNT(settings)].cache;
        assert_hash(how, models[_i / COUNT(settings)].hash);
    }
}
END_TEST

/* Small enough for a simulator. */
START_TEST(a_tiny_model_has_its_hash)
{
    load_exactly();
    write_model(&(model_recipe){"qwen3moe",
                                EXPERTS " embedding_length=64 block_count=1 vocab_size=50",
                                GGML_TYPE_Q8_0},
                "model.gguf", false);
    assert_hash((feeding){TINY_TOKENS, .batch = (int[]){1, 7, 512}[_i]}, 0x8d247572c4b01bb7);
}
END_TEST

/* How ggml quantizes to these may differ between hosts, so no hash is kept. */
START_TEST(a_format_has_one_hash_for_any_batch)
{
    const clinear_type_info *type = supported_type((size_t)_i);
    driver.type = CL_DEVICE_TYPE_GPU;
    load_exactly();
    write_model(&(model_recipe){"llama", WIDE, (enum ggml_type)type->type}, "model.gguf", false);
    assert_hash((feeding){TOKENS, .batch = 1},
                hash_of_logits("model.gguf", (feeding){TOKENS, .batch = TOKENS}));
}
END_TEST

/* ---- Refusals -------------------------------------------------------------------------------- */

static const struct {
    feeding how;
    const char *words, *architecture, *keys, *disabled;
    driver_double device;
} refusals[] = {
    {{.layers = 2}, .words = "it is left to the CPU"},
    {{.cache_on_host = true}, .words = "exact numerics refuse"},
    {{.no_flash = true}, .words = "refuse SOFT_MAX"},
    {.words = "refuse SSM_CONV",
     "mamba",
     "ssm.conv_kernel=4 ssm.inner_size=256 ssm.state_size=32 ssm.time_step_rank=8"},
    {.words = "refuse ROPE", .disabled = "ROPE"},
    {.words = "does not round each sum",
     .device = {.driver_version = "fusing",
                .sabotaged = "probe of rounding",
                .find = "FP_CONTRACT OFF",
                .replacement = "FP_CONTRACT ON "}},
};

START_TEST(what_could_vary_is_refused)
{
    feeding how = refusals[_i].how;
    how.tokens = how.batch = 2;
    driver = refusals[_i].device;
    setenv("CLINEAR_DISABLE", refusals[_i].disabled ? refusals[_i].disabled : "", true);
    ck_assert_ptr_nonnull(freopen("errors", "w", stderr));
    load_exactly();
    write_model(&(model_recipe){refusals[_i].architecture ? refusals[_i].architecture : "qwen2",
                                refusals[_i].keys, GGML_TYPE_Q8_0},
                "model.gguf", false);
    ck_assert_uint_eq(hash_of_logits("model.gguf", how), 0);
    fflush(stderr);
    ck_assert_msg(strstr(read_text("errors"), refusals[_i].words), "%s", read_text("errors"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("exact");
    add_shared_loop(rig_case_with_files(suite, "models"), a_model_has_its_hash,
                    COUNT(models) * COUNT(settings));
    add_shared_loop(rig_case_with_files(suite, "tiny"), a_tiny_model_has_its_hash, 3);
    add_shared_loop(rig_case_with_files(suite, "formats"), a_format_has_one_hash_for_any_batch,
                    supported_type_count());
    add_shared_loop(rig_case_with_files(suite, "refusals"), what_could_vary_is_refused,
                    COUNT(refusals));
    return suite;
}
