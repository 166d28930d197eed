#include "op/context.h"

#include "base/descriptor.h"
#include "device/driver.h"
#include "op/paces.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *clinear_version(void)
{
    return PACKAGE_VERSION;
}

/* The path of `name` in the cache folder, to be freed; NULL if the environment names no folder. */
static clinear_status cache_path(const clinear_options *options, const char *name, char **path,
                                 clinear_error *error)
{
    const struct {
        const char *root, *rest;
    } folders[] = {
        {options->cache_dir, ""},
        {getenv("CLINEAR_CACHE_DIR"), ""},
        {getenv("XDG_CACHE_HOME"), "/clinear"},
        {getenv("LOCALAPPDATA"), "/clinear"},
        {getenv("HOME"), "/.cache/clinear"},
    };
    *path = NULL;
    for (size_t i = 0; i < CLN_COUNT(folders); i++) {
        if (!folders[i].root || !*folders[i].root)
            continue;
        if (asprintf(path, "%s%s/%s", folders[i].root, folders[i].rest, name) >= 0)
            break;
        *path = NULL;
        return CLN_NO_MEMORY(error);
    }
    return CLINEAR_OK;
}

static clinear_status set_up(clinear_context *context, const clinear_options *options,
                             clinear_error *error)
{
    cln_device *device = &context->device;
    CLN_TRY(cln_device_open(device, options, error));
    if (device->properties.quirks.sized_at_launch)
        context->programs.options = "-w -D SIZED_AT_LAUNCH";
    uint64_t fingerprint = cln_device_fingerprint(device);
    char name[32];
    snprintf(name, sizeof name, "paces-%016" PRIx64, fingerprint);
    if (options->flags != (CLINEAR_NO_PROGRAM_CACHE | CLINEAR_NO_TUNING)) {
        CLN_TRY(cache_path(options, "unfinished", &context->programs.notes_folder, error));
        CLN_TRY(cache_path(options, name, &context->paces_folder, error));
        snprintf(name, sizeof name, "verdicts-%016" PRIx64, fingerprint);
        CLN_TRY(cache_path(options, name, &context->programs.verdicts_folder, error));
    }
    if (!(options->flags & CLINEAR_NO_PROGRAM_CACHE))
        CLN_TRY(cache_path(options, "programs", &context->programs.folder, error));

    context->programs.vets = !device->properties.quirks.is_simulated;

    /* A CPU has no watchdog, and its compute units are its cores. */
    context->profile = cln_profile_of(&device->properties);
    if (device->properties.info.kind != CLINEAR_DEVICE_CPU)
        cln_profile_set_pace(&context->profile, cln_pace_of(context, NULL));
    context->submission.most_work = context->profile.work;
    if (options->flags & CLINEAR_NO_TUNING)
        return CLINEAR_OK;

    snprintf(name, sizeof name, "tuning-%016" PRIx64 ".txt", fingerprint);
    CLN_TRY(cache_path(options, name, &context->preferences.path, error));
    cln_preferences_load(&context->preferences, &device->logger);
    return CLINEAR_OK;
}

clinear_status clinear_open(const clinear_options *options, clinear_context **context,
                            clinear_error *error)
{
    if (!context)
        return CLN_INVALID(error, "context is NULL");
    *context = NULL;
    clinear_options wanted;
    CLN_TRY(cln_read_descriptor(&wanted, sizeof wanted, options,
                                CLN_SIZE_THROUGH(clinear_options, flags), error));
    if (wanted.flags & ~(uint32_t)(CLINEAR_NO_PROGRAM_CACHE | CLINEAR_NO_TUNING))
        return CLN_INVALID(error, "the options have unknown flags: %#" PRIx32, wanted.flags);

    CLN_TRY(cln_driver_usable(error));
    clinear_context *opened = calloc(1, sizeof *opened);
    if (!opened)
        return CLN_NO_MEMORY(error);
    pthread_mutex_init(&opened->codebook_lock, NULL);
    pthread_mutex_init(&opened->probe_lock, NULL);
    pthread_mutex_init(&opened->stage_lock, NULL);
    cln_programs_init(&opened->programs, &opened->device);
    cln_preferences_init(&opened->preferences);
    clinear_status status = set_up(opened, &wanted, error);
    if (status == CLINEAR_OK)
        *context = opened;
    else
        clinear_close(opened);
    return status;
}

void clinear_close(clinear_context *context)
{
    if (!context || cln_driver_is_inherited())
        return;
    const cl_mem stages[] = {context->x.buffer, context->y.buffer, context->bias.buffer};
    for (size_t i = 0; i < CLN_COUNT(stages); i++)
        if (stages[i])
            clReleaseMemObject(stages[i]);
    for (size_t i = 0; i < CLN_CODEBOOKS; i++)
        if (context->codebooks[i])
            clReleaseMemObject(context->codebooks[i]);
    pthread_mutex_destroy(&context->codebook_lock);
    pthread_mutex_destroy(&context->probe_lock);
    pthread_mutex_destroy(&context->stage_lock);
    cln_preferences_free(&context->preferences);
    free(context->paces_folder);
    cln_programs_free(&context->programs);
    cln_device_close(&context->device);
    free(context);
}

const clinear_device_info *clinear_context_device(const clinear_context *context)
{
    return &context->device.properties.info;
}

cl_context clinear_context_cl(const clinear_context *context)
{
    return context->device.cl;
}

cl_command_queue clinear_context_queue(const clinear_context *context)
{
    return context->device.queue;
}
