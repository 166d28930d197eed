/* clinear setup: picks the device for the self-test, and becomes src/ggml/host/setup.sh. */
#include "cli/cli.h"
#include "cli/home.h"
#include "cli/process.h"

#include <stdlib.h>

/* Without any device, the script may still build. */
static clinear_status set_device(const cli_arguments *arguments, clinear_error *error)
{
    clinear_devices *devices = NULL;
    size_t index = 0;
    clinear_status status = clinear_devices_list(&devices, error);
    if (status == CLINEAR_OK)
        status = clinear_devices_choose(devices, arguments->device, &index, error);
    char text[24] = "";
    if (status == CLINEAR_OK)
        snprintf(text, sizeof text, "%zu", index);
    bool has_gpu = devices && clinear_devices_choose(devices, "gpu", &index, NULL) == CLINEAR_OK;
    clinear_devices_free(devices);
    setenv("CLINEAR_DEVICE", text, true), setenv("CLINEAR_HAS_GPU", has_gpu ? "1" : "", true);
    return arguments->device ? status : CLINEAR_OK;
}

clinear_status cli_setup(const cli_arguments *arguments, clinear_error *error)
{
    char script[PATH_MAX];
    if (!cli_find_at_home("clinear-setup", script))
        return CLI_FAIL(error,
                        "this clinear cannot build a plug-in: build it from its source, with "
                        "./configure --with-ggml-source");
    CLI_TRY(set_device(arguments, error));
    setenv("CLINEAR_COMMAND", arguments->own_name, false);
    return cli_become(
        (char *[]){"sh", script, (char *)arguments->model, (char *)arguments->tensor, NULL}, error);
}
