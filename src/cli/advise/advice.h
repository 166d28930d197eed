/* What `clinear advise` has found, and how it is told. */
#ifndef CLI_ADVICE_H
#define CLI_ADVICE_H

#include "cli/advise/llama_bench.h"
#include "cli/model/workload.h"

#include <limits.h>

typedef enum cli_way_id {
    CLI_ON_CPU,
    CLI_ON_DEVICE,
    CLI_PROMPTS_ON_DEVICE, /* with the weights on the host, where the CPU generates */
    CLI_WAYS
} cli_way_id;

typedef struct cli_way {
    cli_fit fit;
    cli_speeds speeds; /* zeros unless it was measured */
    bool is_estimate;  /* from the kernels' own times */
    cli_text failure;  /* why llama-bench has not measured it */
} cli_way;

typedef struct cli_advice {
    const cli_arguments *arguments;
    cli_model model;
    clinear_devices *devices;
    size_t device;
    uint64_t context; /* that was asked for */
    cli_room room;
    char bench[PATH_MAX], chat[PATH_MAX]; /* llama.cpp's programs */
    cli_way ways[CLI_WAYS];
    cli_workload workload; /* of an estimate */
    cli_way_id best;
} cli_advice;

static inline const clinear_device_info *cli_device_of(const cli_advice *advice)
{
    return clinear_devices_at(advice->devices, advice->device);
}

static inline bool cli_is_measured(const cli_way *way)
{
    return way->speeds.prompt > 0;
}

clinear_status cli_print_advice(const cli_advice *advice, clinear_error *error);

#endif
