/* Kernels as text. Only numbers come out of a name, so none of it reaches a compiler. */
#include "base/error.h"
#include "kernels/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A setting is one number, or several joined by 'x'; some may be 0. Its limit keeps a
 * kernel's arrays and its build time within reason, whoever wrote the name. */
typedef struct {
    const char *key;
    size_t count, fields[3];
    unsigned long least, limit;
} setting;

#define FIELD(name) offsetof(cln_parameters, name)

static const setting settings[] = {
    {"lanes=", 3, {FIELD(m_lanes), FIELD(n_lanes), FIELD(k_lanes)}, 1, 1024},
    {"each=", 2, {FIELD(m_each), FIELD(n_each)}, 1, 1024},
    {"slice=", 1, {FIELD(slice)}, 1, 32},
    {"depth=", 1, {FIELD(depth)}, 1, 16384},
    {"adjacent=", 1, {FIELD(adjacent)}, 1, 1024},
    {"unroll=", 1, {FIELD(unroll)}, 0, 32},
    {"buffers=", 1, {FIELD(buffers)}, 0, 2},
    {"bytes=", 1, {FIELD(bytes)}, 1, 2},
    {"fill=", 1, {FIELD(fill)}, 1, 32},
    {"fixed=", 1, {FIELD(fixed)}, 0, 1},
    {"rounds=", 1, {FIELD(rounds)}, 0, 1},
};

static bool takes(const cln_strategy *strategy, const setting *wanted)
{
    return strstr(strategy->parameters, wanted->key) != NULL;
}

/* Returns where the setting ends, or NULL if it is malformed. */
static const char *read_setting(const char *text, cln_kernel *kernel)
{
    const setting *found = NULL;
    for (size_t i = 0; i < CLN_COUNT(settings); i++)
        if (strncmp(text, settings[i].key, strlen(settings[i].key)) == 0)
            found = &settings[i];
    if (!found || !takes(kernel->strategy, found))
        return NULL;
    text += strlen(found->key);
    for (size_t i = 0; i < found->count; i++) {
        if ((i > 0 && *text++ != 'x') || *text < '0' || *text > '9')
            return NULL;
        char *end;
        unsigned long number = strtoul(text, &end, 10);
        if (number > found->limit || number < found->least)
            return NULL;
        *(uint32_t *)((char *)&kernel->is + found->fields[i]) = (uint32_t)number;
        text = end;
    }
    return text;
}

static bool read_settings(const char *text, cln_kernel *kernel)
{
    while ((text = read_setting(text, kernel)) && *text == ',')
        text++;
    return text && !*text;
}

cln_kernel cln_plain_kernel(const cln_strategy *strategy)
{
    cln_kernel kernel = {strategy, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0}};
    read_settings(strategy->parameters, &kernel);
    return kernel;
}

static clinear_status refuse_strategy(const char *name, clinear_error *error)
{
    char known[CLN_KERNEL_NAME_SIZE] = "";
    for (size_t i = 0, used = 0; clinear_strategy_at(i); i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "",
                                 clinear_strategy_at(i));
    return CLN_INVALID(error, "there is no kernel \"%.100s\": the strategies are %s", name, known);
}

const cln_strategy *cln_strategy_named(const char *name)
{
    size_t length = strcspn(name, ":");
    const cln_strategy *strategy;
    for (size_t i = 0; (strategy = cln_strategy_at(i)); i++)
        if (strlen(strategy->name) == length && strncmp(strategy->name, name, length) == 0)
            break;
    return strategy;
}

clinear_status cln_kernel_parse(const char *name, cln_kernel *kernel, clinear_error *error)
{
    size_t length = strcspn(name, ":");
    const cln_strategy *strategy = cln_strategy_named(name);
    if (!strategy)
        return refuse_strategy(name, error);

    *kernel = cln_plain_kernel(strategy);
    if (name[length] && !read_settings(name + length + 1, kernel))
        return CLN_INVALID(
            error,
            "kernel \"%.100s\" has a parameter that is unknown or out of range: the form is %s:%s",
            name, strategy->name, strategy->parameters);
    return CLINEAR_OK;
}

void cln_kernel_name(const cln_kernel *kernel, char name[CLN_KERNEL_NAME_SIZE])
{
    char *end = stpcpy(name, kernel->strategy->name);
    const char *separator = ":";
    for (const setting *each = settings; each < settings + CLN_COUNT(settings); each++) {
        if (!takes(kernel->strategy, each))
            continue;
        end = stpcpy(stpcpy(end, separator), each->key);
        separator = ",";
        for (size_t i = 0; i < each->count; i++) {
            unsigned number = *(const uint32_t *)((const char *)&kernel->is + each->fields[i]);
            end += snprintf(end, (size_t)(name + CLN_KERNEL_NAME_SIZE - end), i ? "x%u" : "%u",
                            number);
        }
    }
}

cln_title cln_title_of(const cln_kernel *kernel, const cln_job *job)
{
    cln_title title;
    char *end = stpcpy(title.text, job->format->info.name);
    if (job->of.second)
        end = stpcpy(stpcpy(end, ","), job->of.second->info.name);
    if (job->numerics->in_order)
        end = stpcpy(stpcpy(end, " "), job->numerics->name);
    cln_kernel_name(kernel, stpcpy(end, " "));
    return title;
}

bool cln_same_kernel(const cln_kernel *a, const cln_kernel *b)
{
    return a->strategy == b->strategy && memcmp(&a->is, &b->is, sizeof a->is) == 0;
}
