/* clinear advise: measures the ways of running a model, and picks one. */
#include "base/host.h"
#include "base/sizes.h"
#include "cli/advise/advice.h"
#include "cli/cli.h"
#include "cli/model/stand.h"
#include "ggml/choice.h"

#include <string.h>
#include <sys/stat.h>

enum { DEFAULT_SECONDS = 60, USUAL_CONTEXT = 4096 };

/* ---- Before measuring ------------------------------------------------------------------------ */

/* --llama names the folder of its programs, or one of them. */
static void find_llama(cli_advice *advice)
{
    const char *given = advice->arguments->llama ? advice->arguments->llama : "",
               *name = cln_file_name(given);
    struct stat status;
    bool is_folder = stat(given, &status) == 0 && S_ISDIR(status.st_mode);
    int length = (int)(is_folder ? strlen(given) : (size_t)(name - given));
    const char *joint = is_folder && *name ? "/" : "";
    snprintf(advice->bench, sizeof advice->bench, "%.*s%sllama-bench", length, given, joint);
    snprintf(advice->chat, sizeof advice->chat, "%.*s%sllama-cli", length, given, joint);
}

static clinear_status find_room(cli_advice *advice, clinear_error *error)
{
    const cli_model *model = &advice->model;
    const clinear_device_info *device = cli_device_of(advice);
    uint64_t cap;
    CLI_TRY(cli_model_check_size(model, device, error));
    CLI_TRY(plugin_read_memory_cap(&cap, error));
    advice->room = (cli_room){plugin_budget(device, cap), cln_host_bytes(), device->unified_memory};
    advice->context = advice->arguments->context ? advice->arguments->context
                      : model->trained_context   ? cln_min(model->trained_context, USUAL_CONTEXT)
                                                 : USUAL_CONTEXT;
    advice->ways[CLI_ON_DEVICE].fit = cli_fit_model(model, advice->context, advice->room);
    advice->ways[CLI_ON_CPU].fit = advice->ways[CLI_PROMPTS_ON_DEVICE].fit =
        cli_fit_model(model, advice->context, (cli_room){.host = advice->room.host});
    return CLINEAR_OK;
}

/* ---- Measuring ------------------------------------------------------------------------------- */

static clinear_status measure(cli_advice *advice, cli_way_id id, clinear_error *error)
{
    const cli_arguments *arguments = advice->arguments;
    const cli_llama_bench bench = {advice->bench, advice->model.path,
                                   (arguments->seconds > 0 ? arguments->seconds : DEFAULT_SECONDS) /
                                       CLI_WAYS,
                                   arguments->verbose};
    char index[24], name[32];
    snprintf(index, sizeof index, "%zu", advice->device);
    snprintf(name, sizeof name, PLUGIN_DEVICE_NAME, advice->device);
    cli_progress(id, CLI_WAYS,
                 id == CLI_ON_CPU ? "timing the CPU" : "building kernels, and timing the device");

    cli_way *way = &advice->ways[id];
    clinear_status status =
        id == CLI_ON_CPU ? CLINEAR_OK : cli_set_up_plugin(index, (char *[]){NULL}, error);
    if (status != CLINEAR_OK)
        status = CLINEAR_FILE_ERROR;
    else
        status = cli_run_llama_bench(&bench, id == CLI_ON_CPU ? NULL : name, &way->fit,
                                     &way->speeds, error);
    if (status != CLINEAR_OK) {
        way->speeds = (cli_speeds){0};
        snprintf(way->failure.text, sizeof way->failure.text, "%s", error->message);
    }
    return status;
}

static clinear_status time_kernels(cli_advice *advice, clinear_context *context,
                                   clinear_error *error)
{
    cli_workload *workload = &advice->workload;
    clinear_numerics numerics;
    cli_costs us;
    CLI_TRY(plugin_read_numerics(&numerics, error));
    CLI_TRY(cli_list_work(workload, context, numerics, &advice->model, advice->arguments, error));
    CLI_TRY(cli_time_workload(context, workload, NULL, &us, error));
    cli_way *way = &advice->ways[CLI_ON_DEVICE];
    if ((way->is_estimate = us.prompt > 0 && us.token > 0))
        way->speeds =
            (cli_speeds){CLI_BATCH_TOKENS * 1e6 / us.prompt, .generating = 1e6 / us.token};
    return CLINEAR_OK;
}

static clinear_status estimate(cli_advice *advice, clinear_error *error)
{
    clinear_context *context;
    CLI_TRY(cli_open_context(advice->arguments, &context, error));
    clinear_status status = time_kernels(advice, context, error);
    clinear_close(context);
    return status;
}

/* A device is only estimated where llama-bench or the plug-in is missing. One that fails under them
 * would fail the user too. */
static clinear_status measure_all(cli_advice *advice, clinear_error *error)
{
    cli_way *cpu = &advice->ways[CLI_ON_CPU], *device = &advice->ways[CLI_ON_DEVICE];
    clinear_status status = measure(advice, CLI_ON_CPU, error);
    if (status == CLINEAR_FILE_ERROR && !advice->arguments->llama) {
        cpu->failure =
            (cli_text){"there is no llama-bench on the PATH: name its folder with --llama"};
        return estimate(advice, error);
    }
    CLI_TRY(status);
    if (measure(advice, device->fit.layers ? CLI_ON_DEVICE : CLI_PROMPTS_ON_DEVICE, error) ==
        CLINEAR_FILE_ERROR)
        return estimate(advice, error);
    if (device->speeds.prompt > cpu->speeds.prompt &&
        device->speeds.generating < cpu->speeds.generating)
        measure(advice, CLI_PROMPTS_ON_DEVICE, error);
    return CLINEAR_OK;
}

/* ---- Choosing -------------------------------------------------------------------------------- */

static double seconds_of_a_turn(const cli_way *way)
{
    enum { ANSWER_TOKENS = 128 };
    return CLI_BATCH_TOKENS / way->speeds.prompt + ANSWER_TOKENS / way->speeds.generating;
}

/* A way that takes more must be clearly faster. */
static cli_way_id best_of(const cli_advice *advice)
{
    const double least_gain = 1.05;
    const cli_way *ways = advice->ways;
    if (!cli_is_measured(&ways[CLI_ON_CPU]))
        return cli_is_measured(&ways[CLI_ON_DEVICE]) && ways[CLI_ON_DEVICE].fit.layers &&
                       cli_device_of(advice)->kind != CLINEAR_DEVICE_CPU
                   ? CLI_ON_DEVICE
                   : CLI_ON_CPU;
    cli_way_id best = CLI_ON_CPU;
    for (cli_way_id id = CLI_ON_DEVICE; id < CLI_WAYS; id++)
        if (cli_is_measured(&ways[id]) &&
            seconds_of_a_turn(&ways[id]) * least_gain < seconds_of_a_turn(&ways[best]))
            best = id;
    return best;
}

static clinear_status advise(cli_advice *advice, clinear_error *error)
{
    CLI_TRY(cli_model_open(advice->arguments, &advice->model, error));
    CLI_TRY(clinear_devices_list(&advice->devices, error));
    CLI_TRY(
        clinear_devices_choose(advice->devices, advice->arguments->device, &advice->device, error));
    find_llama(advice);
    CLI_TRY(find_room(advice, error));
    CLI_TRY(measure_all(advice, error));
    advice->best = best_of(advice);
    return cli_print_advice(advice, error);
}

clinear_status cli_advise(const cli_arguments *arguments, clinear_error *error)
{
    cli_advice advice = {.arguments = arguments};
    clinear_status status = advise(&advice, error);
    clinear_devices_free(advice.devices);
    cli_model_close(&advice.model);
    return status;
}
