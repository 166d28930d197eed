#include "select/choice.h"

#include "base/sizes.h"
#include "select/rules.h"

#include <string.h>

enum {
    /* What the large GPU's tiles need to be worth their size. */
    LARGE_GPU_UNITS = 48,
    LARGE_GPU_LOCAL_BYTES = 48 << 10,
    LARGE_GPU_GROUP_SIZE = 256,

    MAX_GROUPS = 65535,          /* Mesa fails from 65536 on */
    LLVMPIPE_LOOP_TURNS = 60000, /* it stops a work-item at 65535, and says nothing */

    /* A slow compute unit does this in about a fifth of a second: no display watchdog minds. */
    SMALL_WORK_PER_UNIT = 1 << 28,
    LARGE_WORK_PER_UNIT = 1 << 30
};

cln_limits cln_limits_of(const clinear_device_info *device, uint32_t vector_width,
                         bool own_local_memory)
{
    bool llvmpipe = strstr(device->name, "llvmpipe") != NULL;
    cln_device_class class = CLN_SMALL_GPU;
    if (device->kind == CLINEAR_DEVICE_CPU && !llvmpipe)
        class = vector_width >= 8 ? CLN_WIDE_CPU : CLN_NARROW_CPU;
    else if (device->kind == CLINEAR_DEVICE_DISCRETE_GPU &&
             device->compute_units >= LARGE_GPU_UNITS && own_local_memory &&
             device->local_memory_bytes >= LARGE_GPU_LOCAL_BYTES &&
             device->max_group_size >= LARGE_GPU_GROUP_SIZE)
        class = CLN_LARGE_GPU;
    return (cln_limits){
        .class = class,
        .compute_units = device->compute_units,
        .group_size = device->max_group_size,
        .local_bytes = device->local_memory_bytes,
        .groups = MAX_GROUPS,
        .work = (uint64_t)device->compute_units *
                (class == CLN_SMALL_GPU ? SMALL_WORK_PER_UNIT : LARGE_WORK_PER_UNIT),
        .loop_turns = llvmpipe ? LLVMPIPE_LOOP_TURNS : UINT64_MAX,
    };
}

static bool within(uint64_t value, uint32_t limit)
{
    return limit == 0 || value <= limit;
}

static bool is_meant_for(const cln_rule *rule, const cln_job *job, const cln_limits *limits)
{
    return rule->devices & limits->class &&
           (!rule->types || rule->types & CLN_TYPE_BIT(job->format->info.type)) &&
           within(job->m, rule->max_m) && within(job->k, rule->max_k) &&
           (!rule->w_transposed || job->w_transposed);
}

static uint64_t fill(const cln_kernel *kernel, const cln_job *job, const cln_limits *limits)
{
    uint64_t tiles =
        cln_div_up(job->m, cln_tile_m(kernel)) * cln_div_up(job->n, cln_tile_n(kernel));
    return cln_mul(cln_mul(tiles, job->batch), 100) / limits->compute_units;
}

static bool accept(cln_choice *choice, const char *name, cln_kernel *kernel)
{
    if (!name || cln_kernel_parse(name, kernel, NULL) != CLINEAR_OK)
        return false;
    if (choice->forced && !strchr(choice->forced, ':') &&
        strcmp(kernel->strategy->name, choice->forced) != 0)
        return false;
    const char *objection = cln_kernel_objection(kernel, choice->job, choice->limits);
    if (objection)
        choice->objection = objection;
    return !objection;
}

bool cln_choice_next(cln_choice *choice, cln_kernel *kernel)
{
    if (choice->forced && strchr(choice->forced, ':'))
        return choice->offered++ == 0 && accept(choice, choice->forced, kernel);
    if (choice->offered == 0 && ++choice->offered && accept(choice, choice->tuned, kernel))
        return true;

    for (const cln_rule *rule; (rule = cln_rule_at(choice->offered - 1));) {
        choice->offered++;
        if (is_meant_for(rule, choice->job, choice->limits) &&
            accept(choice, rule->kernel, kernel) &&
            fill(kernel, choice->job, choice->limits) >= rule->min_fill)
            return true;
    }

    /* A strategy forced where no rule would use it runs with its defaults. */
    const char *last_resort = choice->spent ? NULL : choice->forced;
    choice->spent = true;
    return accept(choice, last_resort, kernel);
}
