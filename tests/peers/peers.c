/* peers CASE...
 *
 * Times clinear beside whichever peers are installed, by the method of `clinear bench`, and prints
 * JSON. A case is TYPE:MxNxK, to which :rounded or :exact may be added. The last has no peers. */
#include "cli/measure/limits.h"
#include "cli/print.h"
#include "peers/peer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const peer *const peers[] = {&cublas_peer,         &openblas_peer,     &ggml_peer,
                                    &clblast_peer,        &x_transposed_peer, &w_transposed_peer,
                                    &both_transposed_peer};

enum { PEER_COUNT = sizeof peers / sizeof *peers, CPU_TURNS = 5 };

static bool is_cpu(const cli_trial *trial)
{
    return clinear_context_device(trial->context)->kind == CLINEAR_DEVICE_CPU;
}

static bool is_peer(const peer *other, const cli_trial *trial)
{
    const clinear_type_info *type = trial->matrices->type;
    return trial->numerics != CLINEAR_EXACT && (is_cpu(trial) ? other->on_cpu : other->on_gpu) &&
           (type->type == CLINEAR_F32 ? other->plain : other->quantized);
}

typedef struct {
    double us, peer_us[PEER_COUNT]; /* 0 for a peer that took no part */
} timings;

static clinear_status time_peer(const peer *other, cli_trial *trial, double *us,
                                clinear_error *error)
{
    double wrongness;
    CLI_TRY(other->start(trial, 0, error));
    CLI_TRY(other->wait(trial, error));
    if (other->read)
        CLI_TRY(other->read(trial, error));
    CLI_TRY(cli_trial_judge(trial, 0, &wrongness, error));
    if (wrongness > other->tolerance)
        return CLI_FAIL(error, "it is off by %g", wrongness);
    return cli_time(&(cli_timed){other->start, other->wait, trial}, us, error);
}

static void keep_least(double *least, double us)
{
    if (*least == 0 || us < *least)
        *least = us;
}

static clinear_status time_everyone(cli_trial *trial, timings *least, clinear_error *error)
{
    double us;
    CLI_TRY(cli_trial_time(trial, &us, error));
    keep_least(&least->us, us);
    for (size_t i = 0; i < PEER_COUNT; i++) {
        CLI_TRY(cli_trial_poison(trial, error));
        if (!is_peer(peers[i], trial) || !peers[i]->open(trial))
            continue;
        if (time_peer(peers[i], trial, &us, error) == CLINEAR_OK)
            keep_least(&least->peer_us[i], us / products_in_a_start(peers[i], trial));
        else
            cli_report("leaving out %s: %s", peers[i]->name, error->message);
        if (peers[i]->close)
            peers[i]->close();
    }
    return CLINEAR_OK;
}

static void print_peers(const timings *least)
{
    const char *separator = "";
    for (size_t i = 0; i < PEER_COUNT; i++) {
        if (least->peer_us[i] > 0) {
            printf("%s\"%s\": %.2f", separator, peers[i]->name, least->peer_us[i]);
            separator = ", ";
        }
    }
}

/* Other work on a CPU comes and goes, so there everyone has several turns and keeps the best. */
static clinear_status print_result(const cli_limits *limits, cli_trial *trial,
                                   clinear_numerics numerics, clinear_error *error)
{
    const cli_matrices *w = trial->matrices;
    double wrongness, least_reading_us = 0;
    CLI_TRY(cli_trial_plan(trial, NULL, numerics, error));
    CLI_TRY(cli_trial_check(trial, 0, &wrongness, error));
    if (!cli_trial_accepts(trial, wrongness))
        return CLI_FAIL(error, "clinear is off by %g", wrongness);
    timings least = {0};
    for (int turns = is_cpu(trial) ? CPU_TURNS : 1; turns > 0; turns--) {
        double reading_us;
        CLI_TRY(cli_limits_time_reading(limits, w, &reading_us, error));
        keep_least(&least_reading_us, reading_us);
        CLI_TRY(time_everyone(trial, &least, error));
    }

    printf("{\"type\": \"%s\", \"m\": %" PRIu64 ", \"n\": %" PRIu64 ", \"k\": %" PRIu64,
           w->type->name, trial->m, w->n, w->k);
    cli_print_json_flag("exact", numerics == CLINEAR_EXACT);
    cli_print_json_flag("rounded", numerics == CLINEAR_ROUNDED);
    cli_print_json_field("kernel", cli_trial_kernel(trial));
    printf(", \"us\": %.2f, \"limit_us\": %.2f, \"error\": %.1e, \"peers\": {", least.us,
           cli_limit(limits, w, least_reading_us, trial->m), wrongness);
    print_peers(&least);
    printf("}}");
    return CLINEAR_OK;
}

static clinear_status run_case(const cli_limits *limits, const char *text, clinear_error *error)
{
    char name[16], sides[3][12];
    int end = 0;
    if (sscanf(text, "%15[^:]:%11[0-9]x%11[0-9]x%11[0-9]%n", name, sides[0], sides[1], sides[2],
               &end) != 4 ||
        !clinear_type_find(name) || !clinear_type_find(name)->supported || sides[0][0] == '0' ||
        sides[1][0] == '0' || sides[2][0] == '0' ||
        (text[end] && strcmp(text + end, ":exact") != 0 && strcmp(text + end, ":rounded") != 0))
        return CLI_FAIL(error, "a case is TYPE:MxNxK[:rounded|:exact], not %s", text);
    cli_matrices matrices;
    cli_trial trial = {0};
    clinear_status status =
        cli_matrices_make(limits->context, clinear_type_find(name), strtoull(sides[1], NULL, 10),
                          strtoull(sides[2], NULL, 10), CLI_ROTATION_BYTES, &matrices, error);
    if (status == CLINEAR_OK)
        status =
            cli_trial_open(&trial, limits->context, &matrices, strtoull(sides[0], NULL, 10), error);
    if (status == CLINEAR_OK)
        status = print_result(limits, &trial,
                              !text[end]             ? CLINEAR_FAST
                              : text[end + 1] == 'e' ? CLINEAR_EXACT
                                                     : CLINEAR_ROUNDED,
                              error);
    cli_trial_close(&trial);
    cli_matrices_free(&matrices);
    return status;
}

static clinear_status run_cases(char **cases, clinear_context **context, cli_limits *limits,
                                clinear_error *error)
{
    CLI_TRY(clinear_open(
        &(clinear_options){.size = sizeof(clinear_options), .flags = CLINEAR_NO_TUNING}, context,
        error));
    CLI_TRY(cli_limits_open(limits, *context, error));
    printf("{\"device\": ");
    cli_print_json_string(clinear_context_device(*context)->name);
    cli_print_json_field("driver", clinear_context_device(*context)->driver);
    printf(", \"results\": [");
    for (char **text = cases; *text; text++) {
        printf(text == cases ? "\n  " : ",\n  ");
        CLI_TRY(run_case(limits, *text, error));
        fflush(stdout);
    }
    puts("\n]}");
    return CLINEAR_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    clinear_context *context = NULL;
    cli_limits limits = {0};
    clinear_error error;
    clinear_status status = run_cases(argv + 1, &context, &limits, &error);
    if (status != CLINEAR_OK)
        cli_report("%s", error.message);
    cli_limits_close(&limits);
    clinear_close(context);
    return status != CLINEAR_OK;
}
