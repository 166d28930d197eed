/* clinear devices */
#include "cli/cli.h"

#include <inttypes.h>

#define NONE_CHOSEN SIZE_MAX

static const struct {
    const char *text, *json;
} kinds[] = {
    [CLINEAR_DEVICE_OTHER] = {"other", "other"},
    [CLINEAR_DEVICE_CPU] = {"CPU", "cpu"},
    [CLINEAR_DEVICE_INTEGRATED_GPU] = {"integrated GPU", "integrated_gpu"},
    [CLINEAR_DEVICE_DISCRETE_GPU] = {"discrete GPU", "discrete_gpu"},
};

/* Empty for a device that cannot be opened, which the list must still show. */
static cli_primitives primitives_of(size_t index)
{
    char selector[24];
    snprintf(selector, sizeof selector, "%zu", index);
    cli_primitives primitives = {.has_own = false};
    clinear_context *context;
    clinear_error error;
    if (clinear_open(&(clinear_options){.size = sizeof(clinear_options), .device = selector},
                     &context, &error) != CLINEAR_OK ||
        cli_primitives_of(context, &primitives, &error) != CLINEAR_OK)
        primitives = (cli_primitives){.has_own = false};
    clinear_close(context);
    return primitives;
}

static void print_device(const clinear_device_info *device, size_t index, bool chosen)
{
    printf("%zu: %s%s\n", index, device->name, chosen ? " (default)" : "");
    printf("   kind      %s, by %s\n", kinds[device->kind].text, device->vendor);
    printf("   platform  %s, driver %s\n", device->platform, device->driver);
    printf("   version   %s\n", device->version);
    printf("   compute   %" PRIu32 " units, work-groups of up to %" PRIu64 ", %s f64\n",
           device->compute_units, device->max_group_size, device->has_f64 ? "with" : "no");
    printf(
        "   memory    %s%s, buffers of up to %s, %s local\n", cli_bytes(device->memory_bytes).text,
        device->unified_memory ? " shared with the host" : "",
        cli_bytes(device->max_allocation_bytes).text, cli_bytes(device->local_memory_bytes).text);
    fflush(stdout);
    cli_primitives primitives = primitives_of(index);
    if (device->unusable)
        printf("   unusable  %s\n", device->unusable);
    else
        printf("   rounding  %s\n",
               *primitives.text ? primitives.text : "unknown: see 'clinear check'");
}

static void print_list(const clinear_devices *devices, size_t chosen)
{
    const clinear_device_info *device;
    for (size_t i = 0; (device = clinear_devices_at(devices, i)); i++) {
        if (i > 0)
            putchar('\n');
        print_device(device, i, i == chosen);
    }
}

void cli_print_device_json(const clinear_device_info *device, const cli_primitives *primitives)
{
    fputs("\"name\": ", stdout), cli_print_json_string(device->name);
    cli_print_json_field("vendor", device->vendor);
    cli_print_json_field("platform", device->platform);
    cli_print_json_field("driver", device->driver);
    cli_print_json_field("version", device->version);
    cli_print_json_field("kind", kinds[device->kind].json);
    printf(", \"compute_units\": %" PRIu32, device->compute_units);
    printf(", \"memory_bytes\": %" PRIu64, device->memory_bytes);
    printf(", \"max_allocation_bytes\": %" PRIu64, device->max_allocation_bytes);
    printf(", \"local_memory_bytes\": %" PRIu64, device->local_memory_bytes);
    printf(", \"max_group_size\": %" PRIu64, device->max_group_size);
    cli_print_json_flag("unified_memory", device->unified_memory);
    cli_print_json_flag("has_f64", device->has_f64);
    printf(", \"primitives\": {%s}", primitives->json);
}

static void print_json_device(const clinear_device_info *device, size_t index, bool chosen)
{
    const cli_primitives primitives = primitives_of(index);
    printf("  {\"index\": %zu, ", index);
    cli_print_device_json(device, &primitives);
    cli_print_json_field("unusable", device->unusable);
    cli_print_json_flag("default", chosen);
    putchar('}');
}

static void print_json(const clinear_devices *devices, size_t chosen)
{
    const clinear_device_info *device;
    printf("{\"devices\": [");
    for (size_t i = 0; (device = clinear_devices_at(devices, i)); i++) {
        puts(i > 0 ? "," : "");
        print_json_device(device, i, i == chosen);
    }
    puts("\n]}");
}

clinear_status cli_devices(const cli_arguments *arguments, clinear_error *error)
{
    clinear_devices *devices;
    CLI_TRY(clinear_devices_list(&devices, error));

    /* The list is printed even if no device can be chosen: it is how people find out why. */
    size_t chosen;
    clinear_status status = clinear_devices_choose(devices, arguments->device, &chosen, error);
    if (status != CLINEAR_OK)
        chosen = NONE_CHOSEN;
    if (arguments->json)
        print_json(devices, chosen);
    else
        print_list(devices, chosen);
    clinear_devices_free(devices);
    return status;
}
