/* Whatever the tuning parser accepts prints as a file that reads back the same, and every kernel
 * that it names can be weighed without harm. */
#include "base/error.h"
#include "fuzz/fuzz.h"
#include "kernels/tuning.h"

#include <stdlib.h>
#include <string.h>

static const clinear_device_info device = {.name = "a device", .driver = "1"};

static void weigh(const cln_tuned *entry)
{
    cln_kernel kernel, again;
    clinear_error error = {0};
    REQUIRE(cln_tuned_check(entry, &error) == CLINEAR_OK || error.message[0]);
    if (cln_kernel_parse(entry->kernel, &kernel, NULL) != CLINEAR_OK)
        return;
    char name[CLN_KERNEL_NAME_SIZE];
    cln_kernel_name(&kernel, name);
    REQUIRE(cln_kernel_parse(name, &again, NULL) == CLINEAR_OK &&
            !memcmp(&kernel.is, &again.is, sizeof kernel.is));

    const clinear_type_info *type = clinear_type_find(entry->type);
    cln_job job = {.m = entry->m,
                   .n = entry->n,
                   .k = entry->k,
                   .batch = 1,
                   .numerics = cln_numerics_get(CLINEAR_FAST)};
    if (type && cln_format_get(type->type, &job.format, NULL) == CLINEAR_OK)
        REQUIRE(cln_kernel_objection(&kernel, &job, &(cln_profile){0}) != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    memcpy(text, bytes, size);
    cln_tuning tuning, again;
    if (cln_tuning_parse(text, size, &tuning, NULL) == CLINEAR_OK) {
        char *printed = cln_tuning_print(&tuning, &device);
        REQUIRE(printed && cln_tuning_parse(printed, strlen(printed), &again, NULL) == CLINEAR_OK);
        REQUIRE(again.count == tuning.count);
        for (size_t i = 0; i < tuning.count; i++) {
            REQUIRE(!strcmp(again.entries[i].kernel, tuning.entries[i].kernel) &&
                    again.entries[i].k == tuning.entries[i].k);
            weigh(&tuning.entries[i]);
        }
        cln_tuning_free(&again);
        cln_tuning_free(&tuning);
        free(printed);
    }
    free(text);
    return 0;
}

bool put_seed(FILE *file, unsigned index)
{
    const cln_strategy *strategy = cln_strategy_at(index);
    if (strategy)
        fprintf(file, "clinear-tuning 1\r\n# a comment\n%s fast 8x4096x4096 %s:%s\n",
                clinear_type_at(index)->name, strategy->name, strategy->parameters);
    return strategy != NULL;
}
