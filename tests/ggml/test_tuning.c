/* What the tuner times for encoders, samplers, RWKV and exact attention, the plug-in then finds in
 * the tuning file. Needs a device. */
#include "cli/cli.h"
#include "cli/model/stand.h"
#include "ggml/choice.h"
#include "ggml/graphs.h"
#include "ggml/rig.h"
#include "op/context.h"
#include "support/device.h"

#include <gguf.h>
#include <math.h>
#include <stdlib.h>

typedef struct ggml_tensor tensor;

enum { SIDE = 48, CHANNELS = 16, PATCH = 4, HEAD = 64, HEADS = 2, WIDTH = HEAD * HEADS };
enum { VOCABULARY = 20000, TOKENS = 3, CELLS = 256 };

/* ---- Models ---------------------------------------------------------------------------------- */

typedef struct {
    const char *architecture;
    struct {
        const char *name;
        uint32_t value;
    } keys[2];
    struct {
        const char *name;
        int64_t sizes[GGML_MAX_DIMS];
    } tensors[2];
} model_outline;

static const model_outline mmproj = {"clip",
                                     {{"clip.vision.image_size", SIDE},
                                      {"clip.vision.patch_size", PATCH}},
                                     {{"v.patch_embd.weight", {PATCH, PATCH, 3, CHANNELS}},
                                      {"v.blk.0.attn_q.weight", {CHANNELS, CHANNELS, 1, 1}}}},
                           rwkv = {"rwkv6",
                                   {{"rwkv6.embedding_length", WIDTH},
                                    {"rwkv6.wkv.head_size", HEAD}},
                                   {{"blk.0.time_mix_first.weight", {HEAD, HEADS, 1, 1}},
                                    {"blk.0.time_mix_output.weight", {WIDTH, WIDTH, 1, 1}}}},
                           llama = {"llama",
                                    {{"llama.embedding_length", WIDTH},
                                     {"llama.attention.head_count", HEADS}},
                                    {{"blk.0.attn_q.weight", {WIDTH, WIDTH, 1, 1}},
                                     {"blk.0.attn_output.weight", {WIDTH, WIDTH, 1, 1}}}};

static void write_outline(const model_outline *outline, const char *path)
{
    struct ggml_context *tensors = ggml_init((struct ggml_init_params){.mem_size = 1 << 20});
    struct gguf_context *file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", outline->architecture);
    for (int i = 0; i < COUNT(outline->keys); i++)
        gguf_set_val_u32(file, outline->keys[i].name, outline->keys[i].value);
    for (int i = 0; i < COUNT(outline->tensors); i++) {
        tensor *weights =
            ggml_new_tensor(tensors, GGML_TYPE_F16, GGML_MAX_DIMS, outline->tensors[i].sizes);
        gguf_add_tensor(file, ggml_set_name(ggml_set_zero(weights), outline->tensors[i].name));
    }
    ck_assert(gguf_write_to_file(file, path, false));
    gguf_free(file), ggml_free(tensors);
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

static tensor *input(test_graph *graph, enum ggml_type type, int64_t a, int64_t b, int64_t c,
                     int64_t d)
{
    return ggml_reshape_4d(graph->nodes, add_input(graph, type, a * b * c * d, 1), a, b, c, d);
}

static tensor *floats(test_graph *graph, int64_t a, int64_t b, int64_t c)
{
    return input(graph, GGML_TYPE_F32, a, b, c, 1);
}

static tensor *mixed(test_graph *graph)
{
    tensor *of[4];
    for (int i = 0; i < COUNT(of); i++)
        of[i] = floats(graph, HEAD, HEADS, TOKENS);
    tensor *bonus = floats(graph, HEAD, HEADS, 1);
    return ggml_rwkv_wkv6(graph->nodes, of[0], of[1], of[2], bonus, of[3],
                          floats(graph, (int64_t)HEAD * WIDTH, 1, 1));
}

static tensor *attended(test_graph *graph)
{
    tensor *q = floats(graph, HEAD, 1, HEADS),
           *k = input(graph, GGML_TYPE_F16, HEAD, CELLS, HEADS, 1);
    return ggml_flash_attn_ext(graph->nodes, q, k,
                               input(graph, GGML_TYPE_F16, HEAD, CELLS, HEADS, 1), NULL, 1, 0, 0);
}

/* No size is just that of a line, but for the models'. */
static tensor *node_for(test_graph *graph, cln_operation does, bool cuts_patches)
{
    struct ggml_context *nodes = graph->nodes;
    const int side = cuts_patches ? PATCH : 3, step = cuts_patches ? PATCH : 1;
    tensor *x = floats(graph, SIDE, SIDE, cuts_patches ? 3 : CHANNELS),
           *taps = input(graph, GGML_TYPE_F16, side, side, x->ne[2], CHANNELS),
           *logits = floats(graph, VOCABULARY, 1, 1);
    switch (does) {
    case CLN_PRODUCT:
        return ggml_conv_2d(nodes, taps, x, step, step, 0, 0, 1, 1);
    case CLN_UNFOLDING:
        return ggml_im2col(nodes, taps, x, 2, 2, 0, 0, 1, 1, true, GGML_TYPE_F16);
    case CLN_SWEEP:
        return ggml_pool_2d(nodes, x, GGML_OP_POOL_MAX, 2, 2, 1, 1, 0, 0);
    case CLN_SPLAT:
        return ggml_conv_transpose_2d_p0(nodes, taps, x, 1);
    case CLN_RESAMPLING:
        return ggml_upscale(nodes, x, 2, GGML_SCALE_MODE_NEAREST);
    case CLN_JOIN:
        return ggml_concat(nodes, x, x, 2);
    case CLN_RAMP:
        return ggml_timestep_embedding(nodes, floats(graph, 1, 1, 1), 320, 10000);
    case CLN_SORTING:
        return ggml_cast(nodes, ggml_argmax(nodes, logits), GGML_TYPE_F32);
    case CLN_ACCUMULATION:
        return ggml_cumsum(nodes, logits);
    default:
        return does == CLN_TIME_MIX ? mixed(graph) : attended(graph);
    }
}

/* No rule has these kernels. */
static const struct {
    cln_operation does;
    const char *kernel;
    const model_outline *model;
    cli_work_id work; /* if there is none */
} works[] = {
    {CLN_PRODUCT, "simple:lanes=1x2x1,slice=4", .work = CLI_CONV_2D},
    {CLN_UNFOLDING, "unfold:lanes=1x1x8", .work = CLI_UNFOLD},
    {CLN_SWEEP, "sweep:lanes=1x1x8", .work = CLI_SWEEP},
    {CLN_SPLAT, "splat:lanes=1x1x8", .work = CLI_SPLAT},
    {CLN_RESAMPLING, "resample:lanes=1x1x8", .work = CLI_RESAMPLE},
    {CLN_JOIN, "join:lanes=1x1x8", .work = CLI_JOIN},
    {CLN_RAMP, "ramp:lanes=1x1x8", .work = CLI_RAMP},
    {CLN_SORTING, "argsort:lanes=1x1x8", .work = CLI_ARGSORT},
    {CLN_ACCUMULATION, "accumulate:lanes=1x1x8", .work = CLI_ACCUMULATE},
    {CLN_PRODUCT, "simple:lanes=1x2x1,slice=4", .model = &mmproj},
    {CLN_TIME_MIX, "time_mix:lanes=1x1x8,depth=16", .model = &rwkv},
    {CLN_BLENDING, "blend:lanes=1x4x2,each=1x1", .model = &llama},
};

static void write_work(test_graph *graph, int index)
{
    tensor *node = node_for(graph, works[index].does, works[index].model == &mmproj);
    add_result(graph, ggml_reshape_1d(graph->nodes, node, ggml_nelements(node)));
}

/* ---- Tuning ---------------------------------------------------------------------------------- */

/* Outputs begin as poison, and a search could not compare those that overflow. */
static void assert_has_results(const cln_case *own)
{
    for (const cln_array *array = own->arrays; array < own->arrays + own->count; array++) {
        bool are_moderate = true, differ = false;
        float most = array->sketch.type == CLN_INDICES ? INFINITY : 1e6F;
        for (uint64_t i = 0; array->sketch.is_output && i < array->count; i++)
            are_moderate &= fabsf(array->values[i]) < most,
                differ |= array->values[i] != *array->values;
        ck_assert(are_moderate && differ == array->sketch.is_output);
    }
}

/* As a search does with its winner, for the first task of this kind. */
static void tune_to(const char *name, const cli_workload *workload, cln_operation does)
{
    const cli_task *task = workload->tasks, *end = task + workload->count;
    while (task < end && (cli_job_of(task)->does != does ||
                          (does == CLN_PRODUCT && !cli_job_of(task)->window_sides)))
        task++;
    ck_assert(task < end);
    cli_stand stand;
    cln_kernel kernel;
    ASSERT_OK(cln_kernel_parse(name, &kernel, &error));
    ck_assert(cli_suits(task, &kernel, &context->profile));
    ASSERT_OK(cli_stand_open(&stand, context, task, &error));
    ASSERT_OK(cli_stand_load(&stand, &kernel, &error));
    ASSERT_OK(cli_stand_check(&stand, true, &(bool){false}, &error));
    for (size_t i = 0; i < stand.count; i++)
        assert_has_results(&stand.cases[i]);
    cli_stand_close(&stand);
    ASSERT_OK(cln_preferences_keep(&context->preferences, clinear_context_device(context),
                                   cli_job_of(task), name, &error));
}

START_TEST(the_plugin_takes_what_was_tuned)
{
    static cli_workload workload;
    cli_arguments arguments = {
        .shapes = {{(uint64_t)SIDE * SIDE, CHANNELS, (uint64_t)9 * CHANNELS}}, .shape_count = 1};
    cli_model model = {0};
    clinear_numerics numerics;
    setenv("CLINEAR_CACHE_DIR", "cache", true);
    setenv("CLINEAR_NUMERICS", "exact", works[_i].does == CLN_BLENDING);
    if (works[_i].model) {
        write_outline(works[_i].model, arguments.model = "model.gguf");
        ASSERT_OK(cli_model_open(&arguments, &model, &error));
    } else {
        arguments.works = CLI_WORK_BIT(works[_i].work);
    }
    ASSERT_OK(plugin_read_numerics(&numerics, &error));
    ASSERT_OK(cli_open_context(&arguments, &context, &error));
    ASSERT_OK(cli_list_work(&workload, context, numerics, works[_i].model ? &model : NULL,
                            &arguments, &error));
    tune_to(works[_i].kernel, &workload, works[_i].does);
    close_context();
    cli_model_close(&model);

    assert_runs_right(rig_load(), write_work, _i);
    ASSERT_LOGGED(works[_i].kernel);
    ASSERT_NO_COMPLAINT();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tuning");
    add_sampled_loop(rig_case_with_files(suite, "tuning"), the_plugin_takes_what_was_tuned,
                     COUNT(works), 4);
    return suite;
}
