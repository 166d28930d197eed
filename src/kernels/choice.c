#include "kernels/choice.h"

#include "base/sizes.h"
#include "kernels/rules.h"

#include <string.h>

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

static bool is_meant_for(const cln_rule *rule, const cln_job *job, const cln_profile *profile)
{
    return rule->does == job->does && rule->devices & profile->class &&
           (!rule->is_invariant || job->numerics->is_invariant) &&
           rule->sums_batch == job->sums_batch &&
           (!rule->types || rule->types & CLN_TYPE_BIT(job->format->info.type)) &&
           job->m >= rule->least_m && within(job->m, rule->max_m) && within(job->n, rule->max_n) &&
           job->k >= rule->least_k && within(job->k, rule->max_k) &&
           has_layout(job, rule->layouts) && (!rule->name || strstr(profile->name, rule->name));
}

static uint64_t group_count(const cln_kernel *kernel, const cln_job *job)
{
    uint64_t tiles =
        cln_div_up(job->m, cln_tile_m(kernel)) * cln_div_up(job->n, cln_tile_n(kernel));
    return cln_mul(tiles, job->batch / cln_layers(job));
}

static uint64_t predicted_time(const cln_cost *cost, const cln_kernel *kernel,
                               const cln_choice *choice)
{
    if (cost->resident == 0)
        return 0;
    uint64_t all = group_count(kernel, choice->job), units = choice->profile->compute_units;
    uint64_t groups = cln_div_up(all, units), rounds = cln_div_up(groups, cost->resident);
    uint64_t step = cln_max(kernel->strategy->needs(kernel, choice->job).step, 1);
    uint64_t for_each_k =
        cln_add(cln_add(cln_mul(rounds, cost->round), cln_mul(groups, cost->group)),
                cln_mul(all, cost->flow) / units);
    return cln_add((uint64_t)1000 * cost->start,
                   cln_mul(cln_round_up(choice->job->k, step) + cost->ramp, for_each_k));
}

static bool accept(cln_choice *choice, const cln_kernel *kernel)
{
    if (choice->forced && !strchr(choice->forced, ':') &&
        strcmp(kernel->strategy->name, choice->forced) != 0)
        return false;
    const char *objection = cln_kernel_objection(kernel, choice->job, choice->profile);
    if (objection)
        choice->objection = objection;
    return !objection;
}

static bool accept_named(cln_choice *choice, const char *name, cln_kernel *kernel)
{
    return name && cln_kernel_parse(name, kernel, NULL) == CLINEAR_OK && accept(choice, kernel);
}

bool cln_pays(const cln_kernel *kernel, const cln_job *job)
{
    return !cln_rounds(kernel) || job->branches.of[cln_primitive_of(kernel)];
}

/* The kernels of a graph work with any power of two of lanes. */
static bool halve(cln_kernel *kernel)
{
    cln_parameters *is = &kernel->is;
    if (kernel->strategy->does == CLN_PRODUCT || cln_lanes(kernel) == 1)
        return false;
    is->m_lanes -= is->m_lanes / 2, is->n_lanes -= is->n_lanes / 2, is->k_lanes -= is->k_lanes / 2;
    return true;
}

static bool applies(cln_choice *choice, const cln_rule *rule, cln_kernel *kernel)
{
    if (!is_meant_for(rule, choice->job, choice->profile))
        return false;
    *kernel = cln_kernel_of(rule);
    if (!cln_pays(kernel, choice->job))
        return false;
    while (!accept(choice, kernel))
        if (rule->whole || !halve(kernel))
            return false;
    return cln_mul(group_count(kernel, choice->job), 100) / choice->profile->compute_units >=
           rule->min_fill;
}

static bool comes_before(const cln_rank *a, const cln_rank *b)
{
    if (a->league != b->league)
        return a->league < b->league;
    return a->time != b->time ? a->time < b->time : a->rule < b->rule;
}

/* Rules that no job could both meet may be neighbours in one league too. */
static bool compete(const cln_rule *a, const cln_rule *b)
{
    bool rivals = a->types == b->types || !(a->types & b->types);
    return a->cost.resident && b->cost.resident && rivals && a->least_k == b->least_k &&
           a->least_m == b->least_m;
}

/* The rule that applies and ranks next after the last one offered. */
static bool next_rule(cln_choice *choice, cln_kernel *kernel)
{
    cln_rank rank = {0}, best = {0};
    const cln_rule *rule, *above = NULL;
    for (; (rule = cln_rule_at(choice->job->does, rank.rule)); above = rule, rank.rule++) {
        rank.league += !(above && compete(above, rule));
        if (best.league && best.league < rank.league)
            break;
        cln_kernel candidate;
        if (!applies(choice, rule, &candidate))
            continue;
        rank.time = predicted_time(&rule->cost, &candidate, choice);
        if (comes_before(&choice->offered, &rank) && (!best.league || comes_before(&rank, &best)))
            best = rank, *kernel = candidate;
    }
    if (best.league)
        choice->offered = best;
    return best.league != 0;
}

bool cln_choice_next(cln_choice *choice, cln_kernel *kernel)
{
    bool by_rules = !choice->forced || !strchr(choice->forced, ':');
    if (by_rules && !choice->begun) {
        choice->begun = true;
        if (accept_named(choice, choice->tuned, kernel))
            return true;
    }
    if (by_rules && next_rule(choice, kernel))
        return true;

    /* A strategy that is forced where no rule would use it runs with its defaults. */
    const char *last = choice->ended ? NULL : choice->forced;
    choice->ended = true;
    return accept_named(choice, last, kernel);
}

bool cln_would_norm(const cln_job *job, const cln_profile *profile)
{
    enum { WHOLE_SLICE = 32 };
    cln_kernel kernel;
    return job->k % WHOLE_SLICE == 0 &&
           cln_choice_next(&(cln_choice){job, .profile = profile}, &kernel) &&
           cln_gains_by_norming(&kernel, job);
}

bool cln_would_sum(cln_job job, const cln_profile *profile)
{
    job.sums_batch = true;
    return job.batch > 1 &&
           cln_choice_next(&(cln_choice){&job, .profile = profile}, &(cln_kernel){0});
}

/* Two sizes, since each has a program of its own. Midgard would spill, and r600 must not. */
uint32_t cln_raw_tokens_for(const cln_job *attention, uint64_t tokens, const cln_profile *profile)
{
    enum { FEW = 4 };
    cln_job ready = *attention, raw = *attention;
    cln_kernel usual;
    ready.of.raw_tokens = 0, raw.of.raw_tokens = tokens == 1 ? 1 : FEW;
    return tokens <= FEW && !(profile->class & (CLN_MIDGARD_GPU | CLN_R600_GPU)) &&
                   raw.format->info.type == CLINEAR_F16 && raw.of.second == raw.format &&
                   cln_choice_next(&(cln_choice){&ready, .profile = profile}, &usual) &&
                   !cln_kernel_objection(&usual, &raw, profile)
               ? raw.of.raw_tokens
               : 0;
}
