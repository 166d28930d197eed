#include "device/quirks.h"

#include "base/error.h"
#include "base/text.h"

#define R600(chip)                                                                                 \
    {                                                                                              \
        "Clover", "AMD " chip, .quirks.family = CLN_R600                                           \
    }

/* Each text that is set must be part of the driver's. The first row that matches counts. */
static const struct {
    const char *platform, *name, *vendor;
    cln_quirks quirks;
} rows[] = {
    /* It stops a work-item after 65,535 turns, and says nothing. */
    {.name = "llvmpipe", .quirks = {.like_a_gpu = true, .loop_turns = 60000}},

    /* Debian's PoCL for 32-bit x86 computes in the x87 unit. */
    {.name = "-i686-", .quirks.excess_precision = true},

    {"Portable Computing Language", .quirks.family = CLN_POCL},
    {"NVIDIA CUDA", .quirks.family = CLN_NVIDIA},

    /* Radeon HD 5000 and 6000, whose compiler ends the process when it runs out of registers. */
    R600("ARUBA"),
    R600("BARTS"),
    R600("CAICOS"),
    R600("CAYMAN"),
    R600("CEDAR"),
    R600("CYPRESS"),
    R600("HEMLOCK"),
    R600("JUNIPER"),
    R600("PALM"),
    R600("REDWOOD"),
    R600("SUMO"),
    R600("TURKS"),

    /* Intel's GPUs count execution units, up to 16 of which make a compute unit. */
    {.name = "Intel", .quirks = {.family = CLN_INTEL, .units_in_one = 16}},
    {.vendor = "Advanced Micro Devices", .quirks.family = CLN_AMD},
    {.vendor = "AMD", .quirks.family = CLN_AMD},
};

static bool matches(const char *text, const char *part)
{
    return !part || cln_name_holds(text, part);
}

cln_quirks cln_quirks_of(const clinear_device_info *device)
{
    for (size_t i = 0; i < CLN_COUNT(rows); i++)
        if (matches(device->platform, rows[i].platform) && matches(device->name, rows[i].name) &&
            matches(device->vendor, rows[i].vendor))
            return rows[i].quirks;
    return (cln_quirks){0};
}
