#include "cli/tune/search.h"

#include "base/store.h"
#include "cli/model/stand.h"
#include "kernels/choice.h"
#include "kernels/rules.h"

#include <string.h>

bool cli_search_offer(cli_search *search, const cli_task *task, const cln_profile *profile,
                      const cln_kernel *kernel)
{
    char name[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(kernel, name);
    uint64_t hash = cln_hash(CLN_HASH_START, name, strlen(name));
    for (size_t i = 0; i < search->count; i++)
        if (search->offered[i] == hash)
            return false;

    /* A name has only the parameters that its strategy takes, and parses only within their limits.
     */
    cln_kernel named;
    if (search->count == CLI_MOST_OFFERS || cln_kernel_parse(name, &named, NULL) != CLINEAR_OK ||
        !cln_same_kernel(&named, kernel) || !cli_suits(task, kernel, profile))
        return false;
    search->offered[search->count++] = hash;
    return true;
}

typedef struct {
    cli_search *search;
    const cli_task *task;
    const cln_profile *profile;
    cln_kernel *next;
} seeker;

static bool offer(const seeker *at, cln_kernel kernel)
{
    *at->next = kernel;
    return cli_search_offer(at->search, at->task, at->profile, at->next);
}

/* A CPU's kernels crawl on a GPU, and a GPU's on a CPU. */
static unsigned related_classes(const cln_profile *profile)
{
    return profile->class & CLN_ANY_CPU ? CLN_ANY_CPU : ~(unsigned)CLN_ANY_CPU;
}

/* With all the device's primitives, and then without each that a kernel may be built on. */
static bool offer_other_classes(const seeker *at)
{
    static const cln_primitive lacking[] = {CLN_IMAGES, CLN_TILES, CLN_DOT, CLN_FMA16};
    cln_job job = *cli_job_of(at->task);
    cln_profile other = *at->profile;
    for (size_t i = 0; i < CLN_COUNT(lacking); i++) {
        job.branches.of[lacking[i]] = NULL;
        for (other.class = CLN_OTHER_GPU; other.class; other.class /= 2) {
            cln_kernel kernel;
            if (other.class & related_classes(at->profile) &&
                cln_choice_next(&(cln_choice){&job, .profile = &other}, &kernel) &&
                offer(at, kernel))
                return true;
        }
    }
    return false;
}

static bool offer_other_rules(const seeker *at)
{
    const cln_job *job = cli_job_of(at->task);
    const cln_rule *rule;
    for (size_t i = 0; (rule = cln_rule_at(job->does, i)); i++) {
        const cln_kernel kernel = cln_kernel_of(rule);
        uint64_t rows = cln_tile_m(&kernel);
        bool fits_the_rows =
            job->does != CLN_PRODUCT || (rows <= 2 * job->m && 32 * rows >= job->m);
        if (rule->does == job->does && rule->devices & related_classes(at->profile) &&
            job->m >= rule->least_m && (!rule->max_m || job->m <= rule->max_m) && fits_the_rows &&
            offer(at, kernel))
            return true;
    }
    return false;
}

/* A move doubles or halves one parameter. A switch is 0 or 1, so 0 doubles to 1. */
enum { MOVES = 2 * sizeof(cln_parameters) / sizeof(uint32_t) };

static cln_kernel moved(cln_kernel kernel, size_t move)
{
    uint32_t numbers[MOVES / 2], *number = &numbers[move % (MOVES / 2)];
    memcpy(numbers, &kernel.is, sizeof numbers);
    *number = move >= MOVES / 2 ? *number / 2 : *number ? *number * 2 : 1;
    memcpy(&kernel.is, numbers, sizeof numbers);
    return kernel;
}

/* Rows that the job lacks would be idle. */
static bool offer_moved(const seeker *at, cln_kernel kernel)
{
    const cln_job *job = cli_job_of(at->task);
    return (job->does != CLN_PRODUCT || cln_tile_m(&kernel) < 2 * job->m ||
            kernel.strategy->packer) &&
           offer(at, kernel);
}

bool cli_search_next(cli_search *search, const cli_task *task, const cln_profile *profile,
                     const cln_kernel *best, cln_kernel *next)
{
    const seeker at = {search, task, profile, next};
    if (offer_other_classes(&at))
        return true;
    for (size_t move = 0; move < MOVES; move++)
        if (offer_moved(&at, moved(*best, move)))
            return true;
    if (offer_other_rules(&at))
        return true;
    for (size_t first = 0; first < MOVES; first++)
        for (size_t second = first + 1; second < MOVES; second++)
            if (offer_moved(&at, moved(moved(*best, first), second)))
                return true;
    return false;
}
