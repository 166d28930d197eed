#include "device/quirks.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>

#define R600(chip)                                                                                 \
    {                                                                                              \
        .name = "AMD " chip, .quirks.family = CLN_R600                                             \
    }

static const char pocl[] = "Portable Computing Language";

/* Each text that is set must be part of the driver's. The first row that matches counts. */
static const struct {
    const char *platform, *name, *vendor;
    cln_quirks quirks;
} rows[] = {
    /* It stops a work-item after 65,535 turns, and says nothing. */
    {.name = "llvmpipe", .quirks = {.like_a_gpu = true, .loop_turns = 60000}},

    /* Debian's PoCL for 32-bit x86 computes in the x87 unit. */
    {.name = "-i686-", .quirks.excess_precision = true},

    {"Oclgrind", .quirks.is_simulated = true},
    {pocl, .quirks.family = CLN_POCL},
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

    /* Midgard runs its lanes one by one, so larger groups only make longer programs. */
    {.name = "Mali-T", .quirks = {.family = CLN_MIDGARD, .group_size = 16}},
    /* Bifrost halves its groups for a kernel of more than 32 registers. */
    {.name = "Mali", .quirks = {.family = CLN_MALI, .group_size = 128}},
    {.name = "Immortalis", .quirks.family = CLN_MALI},
    {.name = "Adreno", .quirks.family = CLN_ADRENO},
    {.name = "FD", .vendor = "Qualcomm", .quirks.family = CLN_ADRENO},
    {.name = "V3D", .quirks = {.family = CLN_V3D, .group_size = 16}},

    /* Beignet spills the tiles of larger groups. */
    {"Intel Gen OCL", .quirks = {.family = CLN_BEIGNET, .group_size = 128, .units_in_one = 16}},
    /* Intel's own drivers count execution units, and Mesa the subslices of up to 16 of them. */
    {"Intel", "Intel", .quirks = {.family = CLN_INTEL, .units_in_one = 16}},
    {.name = "Intel", .quirks.family = CLN_INTEL},
    {.vendor = "Advanced Micro Devices", .quirks.family = CLN_AMD},
    {.vendor = "AMD", .quirks.family = CLN_AMD},
};

static bool matches(const char *text, const char *part)
{
    return !part || cln_name_holds(text, part);
}

/* PoCL before 6.0 loads a kernel anew for each launch that is wider than all before it. It then
 * counts the running launches against the wrong copy, and aborts. So our first is the widest. It
 * loads yet another copy to give out a binary, which it confuses with ours only if the source
 * states the work-group's size. */
static bool miscounts_launches(const clinear_device_info *device)
{
    return cln_name_holds(device->platform, pocl) && strtol(device->driver, NULL, 10) < 6;
}

cln_quirks cln_quirks_of(const clinear_device_info *device)
{
    enum { FEW_ENOUGH_TO_BE_QUICK = 1023 };
    size_t i = 0;
    while (i < CLN_COUNT(rows) &&
           !(matches(device->platform, rows[i].platform) && matches(device->name, rows[i].name) &&
             matches(device->vendor, rows[i].vendor)))
        i++;
    cln_quirks quirks = i < CLN_COUNT(rows) ? rows[i].quirks : (cln_quirks){0};
    if (miscounts_launches(device))
        quirks.first_groups = FEW_ENOUGH_TO_BE_QUICK, quirks.sized_at_launch = true;
    return quirks;
}
