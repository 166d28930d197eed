/* What ggml sees when it loads the plug-in: one accelerator. llama.cpp gives an accelerator the
 * weights that it accepts, and keeps all else, the KV cache too, on the CPU. */
#include "ggml/backend.h"
#include "ggml/pinned.h"
#include "ggml/report.h"
#include "ggml/weights.h"

#include <string.h>

/* ggml asks a device for just one buffer type, and we need two. So the device has two faces. The
 * registered one is asked where weights go, and answers: on the device. A backend's is asked where
 * results go, and answers: in pinned host memory, where the CPU reads them without a copy. */
typedef struct {
    struct ggml_backend_device device;
    struct ggml_backend_buffer_type buffer_type;
} face;

static plugin_device the_device;
static face for_weights, for_results;

/* ---- The device ------------------------------------------------------------------------------ */

static const char *get_name(ggml_backend_dev_t device)
{
    const plugin_device *own = device->context;
    return own->name;
}

static const char *get_description(ggml_backend_dev_t device)
{
    const plugin_device *own = device->context;
    return own->info->name;
}

static void get_memory(ggml_backend_dev_t device, size_t *available, size_t *total)
{
    plugin_device *own = device->context;
    *available = plugin_budget_left(&own->budget);
    *total = own->info->memory_bytes;
}

static enum ggml_backend_dev_type get_type(ggml_backend_dev_t device)
{
    (void)device;
    return GGML_BACKEND_DEVICE_TYPE_ACCEL;
}

static void get_props(ggml_backend_dev_t device, struct ggml_backend_dev_props *props)
{
    *props = (struct ggml_backend_dev_props){
        .name = get_name(device),
        .description = get_description(device),
        .type = get_type(device),
#ifdef PLUGIN_GGML_ASKS_MMAP
        .caps.mmap_support = true,
#endif
    };
    get_memory(device, &props->memory_free, &props->memory_total);
}

static ggml_backend_t init_backend(ggml_backend_dev_t device, const char *parameters)
{
    (void)device, (void)parameters;
    return plugin_backend_create(&for_results.device);
}

static ggml_backend_buffer_type_t get_buffer_type(ggml_backend_dev_t device)
{
    return &((face *)device)->buffer_type;
}

static bool supports_buft(ggml_backend_dev_t device, ggml_backend_buffer_type_t type)
{
    (void)device;
    return plugin_is_weights_type(type) || ggml_backend_buft_is_host(type);
}

static const struct ggml_backend_device_i device_interface = {
    .get_name = get_name,
    .get_description = get_description,
    .get_memory = get_memory,
    .get_type = get_type,
    .get_props = get_props,
    .init_backend = init_backend,
    .get_buffer_type = get_buffer_type,
    .supports_op = plugin_backend_supports,
    .supports_buft = supports_buft,
};

/* ---- The registry ---------------------------------------------------------------------------- */

static const char *get_registry_name(ggml_backend_reg_t registry)
{
    (void)registry;
    return "CLINEAR";
}

static size_t get_device_count(ggml_backend_reg_t registry)
{
    (void)registry;
    return 1;
}

static ggml_backend_dev_t get_device(ggml_backend_reg_t registry, size_t index)
{
    (void)registry, (void)index;
    return &for_weights.device;
}

static void *get_proc_address(ggml_backend_reg_t registry, const char *name)
{
    (void)registry;
    bool sets_threads = strcmp(name, "ggml_backend_set_n_threads") == 0;
    return sets_threads ? (void *)plugin_backend_set_threads : NULL;
}

static struct ggml_backend_reg the_registry = {
    .api_version = GGML_BACKEND_API_VERSION,
    .iface = {.get_name = get_registry_name,
              .get_device_count = get_device_count,
              .get_device = get_device,
              .get_proc_address = get_proc_address},
};

/* ---- Loading --------------------------------------------------------------------------------- */

/* ggml's structs have changed under one API version, so only the release itself can be trusted. */
static bool is_our_ggml(void)
{
    return strcmp(ggml_version(), PLUGIN_GGML_VERSION) == 0 ||
           PLUGIN_FAIL("this plug-in was built for ggml %s, but the program has ggml %s: "
                       "configure clinear again, with --with-ggml-source set to that release",
                       PLUGIN_GGML_VERSION, ggml_version());
}

static void set_up_face(face *made, const struct ggml_backend_buffer_type_i *buffers)
{
    *made = (face){
        .device = {.iface = device_interface, .reg = &the_registry, .context = &the_device},
        .buffer_type = {.iface = *buffers, .device = &made->device, .context = &the_device},
    };
}

static void start(void)
{
    if (!is_our_ggml() || !plugin_device_open(&the_device))
        return;
    set_up_face(&for_weights, &plugin_weights_interface);
    set_up_face(&for_results, &plugin_pinned_interface);
}

CLINEAR_API ggml_backend_reg_t ggml_backend_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return the_device.context ? &the_registry : NULL;
}

/* ggml asks this first, and on 0 carries on without us. */
CLINEAR_API int ggml_backend_score(void)
{
    return ggml_backend_init() != NULL;
}
