/* clinear run */
#include "base/host.h"
#include "base/sizes.h"
#include "cli/cli.h"
#include "cli/home.h"
#include "cli/process.h"
#include "ggml/builds.h"
#include "ggml/choice.h"
#include "ggml/settings.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static clinear_status set(const char *name, const char *value, clinear_error *error)
{
    return setenv(name, value, true) == 0 ? CLINEAR_OK : CLI_NO_MEMORY(error);
}

/* ---- The plug-in ----------------------------------------------------------------------------- */

static bool take_first(const char *build, void *path)
{
    return realpath(build, path) != NULL;
}

/* Any will do, since it hands over to the one that suits. */
static bool find_plugin(char path[PATH_MAX])
{
    return cli_find_at_home(CLN_LIBRARY(PLUGIN_NAME), path) ||
           plugin_find_build(NULL, take_first, path);
}

static bool is_other_plugin(const char *path)
{
    return path && !strstr(path, PLUGIN_NAME);
}

static clinear_status set_plugin(clinear_error *error)
{
    char path[PATH_MAX];
    const char *own = plugin_setting("GGML_BACKEND_PATH");
    if (!own && !find_plugin(path))
        return CLI_FAIL(error, "no plug-in is built yet: run 'clinear setup'");
    if (!own)
        return set("GGML_BACKEND_PATH", path, error);
    if (is_other_plugin(own))
        cli_report("warning: ggml loads one plug-in, and GGML_BACKEND_PATH names %s: unset it to "
                   "use clinear's",
                   own);
    else if (strpbrk(own, CLN_SLASHES) && access(own, R_OK) != 0)
        return CLI_FAIL(error, "GGML_BACKEND_PATH names %s: %s; unset it", own, strerror(errno));
    return CLINEAR_OK;
}

/* At the head of a list of paths, unless it is in it. */
static clinear_status put_first(const char *name, const char *path, clinear_error *error)
{
    char *joined;
    const char *own = plugin_setting(name);
    if (own && strstr(own, path))
        return CLINEAR_OK;
    if (asprintf(&joined, "%s%s%s", path, own ? CLN_BETWEEN_PATHS : "", own ? own : "") < 0)
        return CLI_NO_MEMORY(error);
    clinear_status status = set(name, joined, error);
    free(joined);
    return status;
}

static clinear_status set_python_path(clinear_error *error)
{
    char folder[PATH_MAX];
    return cli_find_at_home("clinear-python", folder) ? put_first("PYTHONPATH", folder, error)
                                                      : CLINEAR_OK;
}

/* For stable-diffusion.cpp's programs, which would not look for the plug-in. */
static clinear_status preload(const char *program, clinear_error *error)
{
    const char *slash = strrchr(program, '/'), *plugin = plugin_setting("GGML_BACKEND_PATH");
    if (strncmp(slash ? slash + 1 : program, "sd-", strlen("sd-")) != 0 || is_other_plugin(plugin))
        return CLINEAR_OK;
    if (strpbrk(plugin, " :"))
        return CLI_FAIL(error,
                        "%s needs the plug-in preloaded, which cannot be done on Windows, or with "
                        "a space or colon in %s",
                        program, plugin);
    CLI_TRY(set(PLUGIN_PRELOADED, "1", error));
    return put_first("LD_PRELOAD", plugin, error);
}

/* ---- llama.cpp's settings -------------------------------------------------------------------- */

static bool has_word(char *const *words, const char *wanted)
{
    while (*words && strcmp(*words, wanted) != 0)
        words++;
    return *words != NULL;
}

static const clinear_device_info *chosen(const plugin_choice *choice, size_t i)
{
    return clinear_devices_at(choice->all, choice->indices[i]);
}

/* Most builds of llama.cpp load a plug-in only when a device is named, and they stop if that is
 * missing. Left to itself, it would use no integrated GPU beside a discrete one. */
static clinear_status set_devices(const plugin_choice *choice, char *const *program,
                                  clinear_error *error)
{
    if (is_other_plugin(plugin_setting("GGML_BACKEND_PATH")) ||
        plugin_setting("LLAMA_ARG_DEVICE") || has_word(program, "-dev") ||
        has_word(program, "--device") || plugin_setting("LLAMA_ARG_RPC") ||
        has_word(program, "--rpc"))
        return CLINEAR_OK;
    bool only_discrete = false;
    for (size_t i = 0; i < choice->count && !plugin_setting("CLINEAR_DEVICE"); i++)
        only_discrete |= chosen(choice, i)->kind == CLINEAR_DEVICE_DISCRETE_GPU;
    char names[PLUGIN_MOST_DEVICES * 32] = "";
    for (size_t i = 0, used = 0; i < choice->count; i++)
        if (!only_discrete || chosen(choice, i)->kind == CLINEAR_DEVICE_DISCRETE_GPU)
            used += (size_t)sprintf(names + used, "," PLUGIN_DEVICE_NAME, choice->indices[i]);
    return set("LLAMA_ARG_DEVICE", names + 1, error);
}

/* llama.cpp's own margin would leave a card of 1 GiB without a layer. */
static clinear_status set_margin(const plugin_choice *choice, char *const *program,
                                 clinear_error *error)
{
    enum { SHARE = 16, LEAST_MIB = 64, USUAL_MIB = 1024 };
    if (plugin_setting("LLAMA_ARG_FIT_TARGET") || has_word(program, "-fitt") ||
        has_word(program, "--fit-target"))
        return CLINEAR_OK;
    uint64_t mib = USUAL_MIB;
    for (size_t i = 0; i < choice->count; i++)
        mib = cln_min(mib, (chosen(choice, i)->memory_bytes >> 20) / SHARE);
    if (plugin_setting("CLINEAR_MEMORY_MIB")) /* the user has then left a margin already */
        mib = LEAST_MIB;
    char text[16];
    snprintf(text, sizeof text, "%u", (unsigned)cln_max(mib, LEAST_MIB));
    return set("LLAMA_ARG_FIT_TARGET", text, error);
}

/* ---- The command ----------------------------------------------------------------------------- */

static void report_settings(void)
{
    static const char *const names[] = {
        "GGML_BACKEND_PATH",    PLUGIN_REQUIRED, "CLINEAR_DEVICE", "LLAMA_ARG_DEVICE",
        "LLAMA_ARG_FIT_TARGET", "PYTHONPATH",    "LD_PRELOAD"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (plugin_setting(names[i]))
            cli_report("%s=%s", names[i], plugin_setting(names[i]));
}

clinear_status cli_set_up_plugin(const char *devices, char *const *program, clinear_error *error)
{
    plugin_choice choice;
    CLI_TRY(set_plugin(error));
    if (!plugin_setting(PLUGIN_REQUIRED))
        CLI_TRY(set(PLUGIN_REQUIRED, "1", error));
    if (devices)
        CLI_TRY(set("CLINEAR_DEVICE", devices, error));
    CLI_TRY(plugin_choose_devices(plugin_setting("CLINEAR_DEVICE"), &choice, error));
    clinear_status status = set_devices(&choice, program, error);
    if (status == CLINEAR_OK)
        status = set_margin(&choice, program, error);
    clinear_devices_free(choice.all);
    return status;
}

clinear_status cli_run(const cli_arguments *arguments, clinear_error *error)
{
    assert(*arguments->program);
    CLI_TRY(cli_set_up_plugin(arguments->device, arguments->program, error));
    CLI_TRY(set_python_path(error));
    CLI_TRY(preload(*arguments->program, error));
    if (arguments->verbose)
        report_settings();
    return cli_become(arguments->program, error);
}
