/* clinear report: all that is found is gathered first, so that no driver's output lands in it. */
#include "base/sizes.h"
#include "base/store.h"
#include "cli/check/checkup.h"
#include "cli/measure/limits.h"
#include "cli/model/stand.h"
#include "cli/output.h"
#include "device/verdicts.h"
#include "op/context.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define USUAL_PATH "clinear-report.json"

typedef struct {
    cli_checkup checkup;
    cli_model model;
    double multiply_adds_per_us, bytes_per_us;
    cli_workload workload;
    cli_timing timings[CLI_MOST_TASKS];
    cli_costs us;
    clinear_error failure; /* that ended the gathering */
} report;

/* ---- Gathering ------------------------------------------------------------------------------- */

static clinear_status measure_limits(report *all, cli_limits *limits, cli_matrices *matrices,
                                     clinear_error *error)
{
    enum { WIDTH = 2048 };
    double us;
    cli_progress(0, 1, "measuring the device");
    CLI_TRY(cli_limits_open(limits, all->checkup.context, error));
    all->multiply_adds_per_us = limits->multiply_adds_per_us;
    const clinear_device_info *device = clinear_context_device(limits->context);
    uint64_t rows = cln_min(device->max_allocation_bytes,
                            cln_min(device->memory_bytes, CLI_ROTATION_BYTES) / 4) /
                    (WIDTH * sizeof(float));
    CLI_TRY(cli_matrices_make(limits->context, clinear_type_get(CLINEAR_F32), cln_max(rows, 1),
                              WIDTH, CLI_ROTATION_BYTES, matrices, error));
    CLI_TRY(cli_limits_time_reading(limits, matrices, &us, error));
    all->bytes_per_us = (double)(matrices->n * WIDTH * sizeof(float)) / us;
    return CLINEAR_OK;
}

static clinear_status run_benchmark(report *all, clinear_error *error)
{
    const cli_arguments *arguments = all->checkup.arguments;
    clinear_context *context = all->checkup.context;
    CLI_TRY(cli_list_work(&all->workload, context, CLINEAR_ROUNDED,
                          arguments->model ? &all->model : NULL, arguments, error));
    return cli_time_workload(context, &all->workload, all->timings, &all->us, error);
}

static clinear_status gather(report *all, clinear_error *error)
{
    CLI_TRY(cli_checkup_run(&all->checkup, error));
    cli_limits limits;
    cli_matrices matrices = {0};
    clinear_status status = measure_limits(all, &limits, &matrices, error);
    cli_matrices_free(&matrices);
    cli_limits_close(&limits);
    CLI_TRY(status);
    return run_benchmark(all, error);
}

/* ---- Printing -------------------------------------------------------------------------------- */

static void print_profile(const cln_profile *profile)
{
    printf(",\n\"profile\": {\"class\": \"%s\", \"compute_units\": %" PRIu64
           ", \"group_size\": %" PRIu64 ", \"local_bytes\": %" PRIu64
           ", \"multiply_adds_in_a_launch\": %" PRIu64 "}",
           cln_class_name(profile->class), profile->compute_units, profile->group_size,
           profile->local_bytes, profile->work);
}

static void print_benchmark(const report *all)
{
    printf(",\n\"limits\": {\"gflops\": %.1f, \"read_gb_per_s\": %.1f},\n\"benchmark\": [",
           all->multiply_adds_per_us / 500, all->bytes_per_us / 1000);
    const char *comma = "";
    for (size_t i = 0; i < all->workload.count; i++) {
        const cli_timing *timing = &all->timings[i];
        if (!timing->kernel.strategy)
            continue;
        char kernel[CLN_KERNEL_NAME_SIZE];
        cln_kernel_name(&timing->kernel, kernel);
        printf("%s\n  {\"work\": \"%s\", \"kernel\": \"%s\", \"us\": %.3f}", comma,
               cli_task_name(&all->workload.tasks[i]).text, kernel,
               (timing->us.token + timing->us.prompt) / cli_runs_of(&all->workload.tasks[i]));
        comma = ",";
    }
    putchar(']');
    if (all->us.prompt > 0 && !all->checkup.arguments->type_count)
        printf(",\n\"model\": {\"bytes\": %" PRIu64 ", \"prompt_tokens_per_s\": %.1f, "
               "\"generating_tokens_per_s\": %.1f}",
               all->model.bytes, CLI_BATCH_TOKENS * 1e6 / all->us.prompt, 1e6 / all->us.token);
}

/* Only lines that are understood, since others may hold anything. */
static void print_tuning(const cln_tuning *tuning)
{
    const char *comma = "";
    fputs(",\n\"tuning\": [", stdout);
    for (size_t i = 0; i < tuning->count; i++) {
        const cln_tuned *entry = &tuning->entries[i];
        if (cln_tuned_check(entry, NULL) != CLINEAR_OK)
            continue;
        printf("%s\n  {\"operation\": \"%s\", \"type\": \"%s\", \"numerics\": \"%s\", "
               "\"m\": %" PRIu64 ", \"n\": %" PRIu64 ", \"k\": %" PRIu64,
               comma, cln_operation_name(cln_strategy_named(entry->kernel)->does),
               clinear_type_find(entry->type)->name, cln_numerics_find(entry->numerics)->name,
               entry->m, entry->n, entry->k);
        if (*entry->form)
            cli_print_json_field("form", entry->form);
        cli_print_json_field("kernel", entry->kernel);
        putchar('}');
        comma = ",";
    }
    putchar(']');
}

static void print_bars(const char *folder)
{
    const char *comma = "";
    fputs(",\n\"passed_over\": [", stdout);
    DIR *bars = folder ? opendir(folder) : NULL;
    for (const struct dirent *file; bars && (file = readdir(bars));) {
        char path[PATH_MAX];
        size_t size;
        snprintf(path, sizeof path, "%s/%s", folder, file->d_name);
        char *line = strstr(file->d_name, CLN_BARRED) ? cln_read_file(path, PATH_MAX, &size) : NULL;
        if (!line)
            continue;
        line[strcspn(line, "\n")] = '\0';
        printf("%s\n  ", comma), cli_print_json_string(cli_without_paths(line).text);
        free(line);
        comma = ",";
    }
    if (bars)
        closedir(bars);
    putchar(']');
}

static void print_report(const void *data)
{
    const report *all = data;
    clinear_context *context = all->checkup.context;
    struct utsname host = {.machine = ""};
    uname(&host);
    printf("{\"report\": 1, \"clinear\": \"%s\"", clinear_version());
    cli_print_json_field("system", host.sysname), cli_print_json_field("machine", host.machine);
    cli_print_json_field("failure",
                         all->failure.status ? cli_without_paths(all->failure.message).text : NULL);
    fputs(",\n\"device\": {", stdout);
    cli_print_device_json(clinear_context_device(context), &all->checkup.primitives);
    putchar('}');
    print_profile(&context->profile);
    fputs(",\n\"check\": {", stdout);
    cli_print_checkup_json(&all->checkup);
    putchar('}');
    print_benchmark(all);
    print_tuning(&context->preferences.tuning);
    print_bars(context->programs.verdicts_folder);
    puts("}");
}

/* A device that fails is the one whose report is most wanted. */
static clinear_status write_report(report *all, const cli_arguments *arguments,
                                   clinear_error *error)
{
    const char *path = arguments->output || arguments->json ? arguments->output : USUAL_PATH;
    if (path && arguments->model && cli_output_would_change(path, arguments->model))
        return CLI_FAIL(error, "%s is the model: name another file for the report", path);
    if (path)
        CLI_TRY(cli_output_check(path, error));
    if (arguments->model)
        CLI_TRY(cli_model_open(arguments, &all->model, error));
    CLI_TRY(cli_checkup_open(&all->checkup, arguments, error));
    CLI_TRY(cli_model_check_size(&all->model, clinear_context_device(all->checkup.context), error));
    clinear_error failure;
    if (gather(all, &failure) != CLINEAR_OK)
        all->failure = failure;
    cli_progress_clear();
    if (path)
        CLI_TRY(cli_output_print(path, print_report, all, error));
    const char *fault = all->failure.status ? all->failure.message : cli_fault_of(&all->checkup);
    if (arguments->json)
        print_report(all);
    else
        printf("%s%s.\nWrote %s, which names no user, host or path. Nothing was sent.\n",
               fault ? "The device has a fault: " : "The device has passed its check",
               cli_safe(fault ? fault : "").text, cli_safe(path).text);
    return CLINEAR_OK;
}

clinear_status cli_write_report(const cli_arguments *arguments, clinear_error *error)
{
    report *all = calloc(1, sizeof *all);
    if (!all)
        return CLI_NO_MEMORY(error);
    clinear_status status = write_report(all, arguments, error);
    clinear_close(all->checkup.context);
    cli_model_close(&all->model);
    free(all);
    return status;
}
