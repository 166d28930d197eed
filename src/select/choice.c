#include "select/choice.h"

#include "base/sizes.h"
#include "select/rules.h"

#include <string.h>

enum {
    /* What the large GPU's tiles need to be worth their size. */
    LARGE_GPU_UNITS = 48,
    LARGE_GPU_LOCAL_BYTES = 48 << 10,
    LARGE_GPU_GROUP_SIZE = 256,

    /* Intel's GPUs report execution units. Up to so many make what the others call a compute unit.
     */
    INTEL_EUS_PER_UNIT = 16,

    /* A CPU driver keeps it on a thread's stack; a GPU sets it aside for every lane it could run.
     */
    CPU_PRIVATE_BYTES = 640 << 10,
    GPU_PRIVATE_BYTES = 24 << 10,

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
    bool counts_eus = device->kind != CLINEAR_DEVICE_CPU && strstr(device->name, "Intel");
    uint64_t units =
        counts_eus ? cln_div_up(device->compute_units, INTEL_EUS_PER_UNIT) : device->compute_units;
    cln_device_class class = CLN_SMALL_GPU;
    if (device->kind == CLINEAR_DEVICE_CPU && !llvmpipe)
        class = vector_width >= 8 ? CLN_WIDE_CPU : CLN_NARROW_CPU;
    else if (device->kind == CLINEAR_DEVICE_DISCRETE_GPU && units >= LARGE_GPU_UNITS &&
             own_local_memory && device->local_memory_bytes >= LARGE_GPU_LOCAL_BYTES &&
             device->max_group_size >= LARGE_GPU_GROUP_SIZE)
        class = CLN_LARGE_GPU;
    return (cln_limits){
        .class = class,
        .compute_units = units,
        .group_size = device->max_group_size,
        .local_bytes = device->local_memory_bytes,
        .private_bytes =
            class & (CLN_WIDE_CPU | CLN_NARROW_CPU) ? CPU_PRIVATE_BYTES : GPU_PRIVATE_BYTES,
        .groups = MAX_GROUPS,
        .work = units * (class == CLN_SMALL_GPU ? SMALL_WORK_PER_UNIT : LARGE_WORK_PER_UNIT),
        .loop_turns = llvmpipe ? LLVMPIPE_LOOP_TURNS : UINT64_MAX,
    };
}

static bool within(uint64_t value, uint32_t limit)
{
    return limit == 0 || value <= limit;
}

static bool has_layout(const cln_job *job, cln_layouts layouts)
{
    if (layouts == CLN_UNTRANSPOSED)
        return !job->x_transposed && !job->w_transposed;
    return layouts == CLN_ANY_LAYOUT || job->w_transposed;
}

static bool is_meant_for(const cln_rule *rule, const cln_job *job, const cln_limits *limits)
{
    return rule->devices & limits->class &&
           (!rule->types || rule->types & CLN_TYPE_BIT(job->format->info.type)) &&
           within(job->m, rule->max_m) && within(job->n, rule->max_n) &&
           within(job->k, rule->max_k) && has_layout(job, rule->layouts);
}

static uint64_t group_count(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t tiles =
        cln_div_up(job->m, cln_tile_m(kernel)) * cln_div_up(job->n, cln_tile_n(kernel));
    return cln_mul(tiles, job->batch);
}

static double predicted_time(const cln_cost *cost, const cln_kernel *kernel,
                             const cln_choice *choice)
{
    if (cost->resident == 0)
        return 0;
    uint64_t groups = cln_div_up(group_count(kernel, choice->job), choice->limits->compute_units);
    uint64_t rounds = cln_div_up(groups, cost->resident);
    return (double)(choice->job->k + cost->ramp) *
           ((double)rounds * cost->round + (double)groups * cost->group);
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

static bool applies(cln_choice *choice, const cln_rule *rule, cln_kernel *kernel)
{
    return is_meant_for(rule, choice->job, choice->limits) &&
           accept(choice, rule->kernel, kernel) &&
           cln_mul(group_count(kernel, choice->job), 100) / choice->limits->compute_units >=
               rule->min_fill;
}

/* The first rule that applies or, if that has a cost, the cheapest of those that have one. */
static bool next_rule(cln_choice *choice, cln_kernel *kernel)
{
    uint64_t best = 0;
    double best_time = 0;
    const cln_rule *rule;
    for (size_t i = 0; (rule = cln_rule_at(i)) && !(best && best_time == 0); i++) {
        cln_kernel candidate;
        if (choice->rules_done >> i & 1 || (best && !rule->cost.resident) ||
            !applies(choice, rule, &candidate))
            continue;
        double time = predicted_time(&rule->cost, &candidate, choice);
        if (!best || time < best_time) {
            best = (uint64_t)1 << i;
            best_time = time;
            *kernel = candidate;
        }
    }
    choice->rules_done |= best;
    return best != 0;
}

bool cln_choice_next(cln_choice *choice, cln_kernel *kernel)
{
    bool by_rules = !choice->forced || !strchr(choice->forced, ':');
    if (by_rules && !choice->begun) {
        choice->begun = true;
        if (accept(choice, choice->tuned, kernel))
            return true;
    }
    if (by_rules && next_rule(choice, kernel))
        return true;

    /* A strategy that is forced where no rule would use it runs with its defaults. */
    const char *last = choice->ended ? NULL : choice->forced;
    choice->ended = true;
    return accept(choice, last, kernel);
}
