#include "kernels/tuning.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"
#include "kernels/choice.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "clinear-tuning"
#define FORMAT_VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char summed[] = "summed", unfolded[] = "unfolded";

const char *cln_form_of(const cln_job *job)
{
    return job->sums_batch ? summed : job->does == CLN_PRODUCT && job->window_sides ? unfolded : "";
}

static clinear_status append(cln_tuning *tuning, const cln_tuned *entry, clinear_error *error)
{
    if (tuning->count == tuning->capacity) {
        size_t capacity = 2 * tuning->capacity + 16;
        cln_tuned *entries = realloc(tuning->entries, capacity * sizeof *entries);
        if (!entries)
            return CLN_NO_MEMORY(error);
        tuning->entries = entries;
        tuning->capacity = capacity;
    }
    tuning->entries[tuning->count++] = *entry;
    return CLINEAR_OK;
}

void cln_tuning_free(cln_tuning *tuning)
{
    free(tuning->entries);
    *tuning = (cln_tuning){0};
}

/* ---- Text ------------------------------------------------------------------------------------ */

static clinear_status parse_header(const char *line, clinear_error *error)
{
    char version[16], extra;
    if (sscanf(line, MAGIC " %15s %c", version, &extra) != 1)
        return CLN_FAIL(error, CLINEAR_FILE_ERROR,
                        "it does not begin with \"" MAGIC " " FORMAT_VERSION "\"");
    if (strcmp(version, FORMAT_VERSION) != 0)
        return CLN_FAIL(error, CLINEAR_FILE_ERROR,
                        "it has version %s, and this release reads version " FORMAT_VERSION,
                        version);
    return CLINEAR_OK;
}

/* As in "F16/unfolded". */
static void split_off_form(cln_tuned *entry)
{
    char *slash = strchr(entry->type + 1, '/');
    bool has_form = slash && slash[1];
    snprintf(entry->form, sizeof entry->form, "%s", has_form ? slash + 1 : "");
    if (has_form)
        *slash = '\0';
}

static clinear_status parse_entry(const char *line, size_t number, cln_tuning *tuning,
                                  clinear_error *error)
{
    cln_tuned entry;
    char m[12], n[12], k[12], extra;
    if (sscanf(line, "%15s %15s %11[0-9]x%11[0-9]x%11[0-9] %127s %c", entry.type, entry.numerics, m,
               n, k, entry.kernel, &extra) != 6)
        return CLN_FAIL(error, CLINEAR_FILE_ERROR, "line %zu is not \"TYPE NUMERICS MxNxK KERNEL\"",
                        number);
    split_off_form(&entry);
    entry.m = strtoull(m, NULL, 10);
    entry.n = strtoull(n, NULL, 10);
    entry.k = strtoull(k, NULL, 10);
    return append(tuning, &entry, error);
}

static clinear_status parse_lines(char *text, cln_tuning *tuning, clinear_error *error)
{
    bool has_header = false;
    size_t number = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        number++;
        line[strcspn(line, "#")] = '\0';
        line += strspn(line, " \t\r");
        if (!*line)
            continue;
        CLN_TRY(has_header ? parse_entry(line, number, tuning, error) : parse_header(line, error));
        has_header = true;
    }
    return CLINEAR_OK;
}

clinear_status cln_tuning_parse(char *text, size_t size, cln_tuning *tuning, clinear_error *error)
{
    *tuning = (cln_tuning){0};
    if (strlen(text) != size)
        return CLN_FAIL(error, CLINEAR_FILE_ERROR, "it is not ASCII or UTF-8 text");
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    clinear_status status = parse_lines(text, tuning, error);
    if (status != CLINEAR_OK)
        cln_tuning_free(tuning);
    return status;
}

char *cln_tuning_print(const cln_tuning *tuning, const clinear_device_info *device)
{
    enum { LINE_BYTES = sizeof(cln_tuned) + 64 };
    char *text =
        malloc(strlen(device->name) + strlen(device->driver) + (tuning->count + 1) * LINE_BYTES);
    if (!text)
        return NULL;
    char *end = text + sprintf(text, MAGIC " " FORMAT_VERSION "\n# device: %s\n# driver: %s\n",
                               device->name, device->driver);
    for (size_t i = 0; i < tuning->count; i++) {
        const cln_tuned *entry = &tuning->entries[i];
        end += sprintf(end, "%s%s%s %s %" PRIu64 "x%" PRIu64 "x%" PRIu64 " %s\n", entry->type,
                       *entry->form ? "/" : "", entry->form, entry->numerics, entry->m, entry->n,
                       entry->k, entry->kernel);
    }
    return text;
}

clinear_status cln_tuned_check(const cln_tuned *entry, clinear_error *error)
{
    const clinear_type_info *type = clinear_type_find(entry->type);
    if (!type || !type->supported)
        return CLN_INVALID(error, "\"%s\" is no type that this release computes with", entry->type);
    if (*entry->form && strcmp(entry->form, summed) != 0 && strcmp(entry->form, unfolded) != 0)
        return CLN_INVALID(error, "a product may be %s or %s, not \"%s\"", summed, unfolded,
                           entry->form);
    if (!cln_numerics_find(entry->numerics))
        return CLN_INVALID(error, "there are no numerics \"%s\"", entry->numerics);
    if (entry->m == 0 || entry->n == 0 || entry->k % type->block_values != 0)
        return CLN_INVALID(error, "no %s product has the shape %" PRIu64 "x%" PRIu64 "x%" PRIu64,
                           type->name, entry->m, entry->n, entry->k);
    cln_kernel kernel;
    return cln_kernel_parse(entry->kernel, &kernel, error);
}

/* ---- Looking up ------------------------------------------------------------------------------ */

static bool is_of_its_kind(const cln_tuned *entry, const cln_job *job, const char *form)
{
    if (!cln_same_name(entry->type, job->format->info.name) || strcmp(entry->form, form) != 0 ||
        !cln_same_name(entry->numerics, job->numerics->name))
        return false;
    const cln_strategy *strategy = cln_strategy_named(entry->kernel);
    return (strategy ? strategy->does : CLN_PRODUCT) == job->does;
}

/* A batch gives the device as much to do as its matrices would in one. */
static uint64_t columns_of(const cln_job *job)
{
    return cln_mul(job->n, job->batch);
}

/* Prompts come in every length, so an entry also serves smaller m, down to just over half. */
static cln_tuned *own_entry(const cln_tuning *tuning, const cln_job *job, const char *form)
{
    cln_tuned *best = NULL;
    for (size_t i = 0; i < tuning->count; i++) {
        cln_tuned *entry = &tuning->entries[i];
        if (entry->n == columns_of(job) && entry->k == job->k && job->m <= entry->m &&
            job->m > entry->m / 2 && is_of_its_kind(entry, job, form) &&
            (!best || entry->m <= best->m))
            best = entry;
    }
    return best;
}

static double ratio_of(uint64_t a, uint64_t b, double most)
{
    double ratio = (double)cln_max(a, b) / (double)cln_max(cln_min(a, b), 1);
    return a && b && ratio <= most ? ratio : INFINITY;
}

/* Attention keeps a head's values in registers, so its widths must agree. */
static double distance_to(const cln_tuned *entry, const cln_job *job)
{
    enum { FARTHEST = 4 };
    double most = job->does == CLN_ATTENTION ? 1 : FARTHEST;
    return ratio_of(entry->m, job->m, FARTHEST) * ratio_of(entry->n, columns_of(job), most) *
           ratio_of(entry->k, job->k, most);
}

static bool have_one_default(const cln_tuned *entry, const cln_job *job, const cln_profile *profile)
{
    cln_job other = *job;
    other.batch = cln_layers(job);
    other.m = entry->m, other.n = cln_div_up(entry->n, other.batch), other.k = entry->k;
    cln_kernel own, others;
    return cln_choice_next(&(cln_choice){job, .profile = profile}, &own) &&
           cln_choice_next(&(cln_choice){&other, .profile = profile}, &others) &&
           cln_same_kernel(&own, &others);
}

/* What has beaten a default on one shape is likely to on the next. */
static const cln_tuned *similar_entry(const cln_tuning *tuning, const cln_job *job,
                                      const char *form, const cln_profile *profile)
{
    const cln_tuned *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < tuning->count; i++) {
        const cln_tuned *entry = &tuning->entries[i];
        double distance = distance_to(entry, job);
        if (distance < least && is_of_its_kind(entry, job, form) &&
            have_one_default(entry, job, profile))
            best = entry, least = distance;
    }
    return best;
}

static const cln_tuned *entry_for(const cln_tuning *tuning, const cln_job *job, const char *form,
                                  const cln_profile *profile)
{
    const cln_tuned *entry = own_entry(tuning, job, form);
    return entry ? entry : similar_entry(tuning, job, form, profile);
}

/* An ordinary product's line serves a convolution too. It would not suit a sum, whose lanes are
 * for each of its products. */
const char *cln_tuning_find(const cln_tuning *tuning, const cln_job *job,
                            const cln_profile *profile)
{
    const cln_tuned *entry = entry_for(tuning, job, cln_form_of(job), profile);
    if (!entry && cln_form_of(job) == unfolded)
        entry = entry_for(tuning, job, "", profile);
    return entry ? entry->kernel : NULL;
}

clinear_status cln_tuning_set(cln_tuning *tuning, const cln_job *job, const char *kernel,
                              clinear_error *error)
{
    cln_tuned entry = {.m = job->m, .n = columns_of(job), .k = job->k};
    snprintf(entry.type, sizeof entry.type, "%s", job->format->info.name);
    snprintf(entry.form, sizeof entry.form, "%s", cln_form_of(job));
    snprintf(entry.numerics, sizeof entry.numerics, "%s", job->numerics->name);
    snprintf(entry.kernel, sizeof entry.kernel, "%s", kernel);
    cln_tuned *earlier = own_entry(tuning, job, entry.form);
    if (!earlier || earlier->m != job->m)
        return append(tuning, &entry, error);
    *earlier = entry;
    return CLINEAR_OK;
}
