#include "ggml/registry.h"

#include "ggml/backend.h"
#include "ggml/choice.h"
#include "ggml/dialect.h"
#include "ggml/fuse/fuse.h"
#include "ggml/ops/table.h"
#include "ggml/pinned.h"
#include "ggml/placement.h"
#include "ggml/settings.h"

#include <string.h>

static plugin_choice choice;
static plugin_device devices[PLUGIN_MOST_DEVICES];
static struct ggml_backend_device ggml_devices[PLUGIN_MOST_DEVICES];

/* ---- A device -------------------------------------------------------------------------------- */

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
    *available = plugin_free_bytes(own);
    *total = (size_t)MIN(own->info->memory_bytes, SIZE_MAX);
}

static enum ggml_backend_dev_type get_type(ggml_backend_dev_t device)
{
    const plugin_device *own = device->context;
    return own->info->kind == CLINEAR_DEVICE_INTEGRATED_GPU ? GGML_BACKEND_DEVICE_TYPE_IGPU
                                                            : GGML_BACKEND_DEVICE_TYPE_GPU;
}

/* Pinning pays only across a bus. What Mesa's Clover maps may be the card's own memory. */
static ggml_backend_buffer_type_t get_host_buffer_type(ggml_backend_dev_t device)
{
    plugin_device *own = device->context;
    bool pins =
        own->info->kind == CLINEAR_DEVICE_DISCRETE_GPU && !strstr(own->info->platform, "Clover");
    return pins ? &own->pinned_type : NULL;
}

static void get_props(ggml_backend_dev_t device, struct ggml_backend_dev_props *props)
{
    const plugin_device *own = device->context;
    *props = (struct ggml_backend_dev_props){
        .name = get_name(device),
        .description = get_description(device),
        .type = get_type(device),
        .device_id = *own->bus_id ? own->bus_id : NULL,
        .caps.async = true,
        .caps.host_buffer = get_host_buffer_type(device) != NULL,
    };
    plugin_complete_props(props);
    get_memory(device, &props->memory_free, &props->memory_total);
}

static ggml_backend_t init_backend(ggml_backend_dev_t device, const char *parameters)
{
    (void)parameters;
    return plugin_backend_create(device);
}

static ggml_backend_buffer_type_t get_buffer_type(ggml_backend_dev_t device)
{
    plugin_device *own = device->context;
    return &own->buffer_type;
}

static bool supports_buft(ggml_backend_dev_t device, ggml_backend_buffer_type_t type)
{
    return type == get_buffer_type(device);
}

/* llama.cpp says nothing when it leaves weights on the CPU. */
static void warn_of_type(const struct ggml_tensor *node)
{
    static atomic_bool has_warned;
    if ((plugin_op_of(node) == PLUGIN_MUL_MAT || plugin_op_of(node) == PLUGIN_MUL_MAT_ID) &&
        !plugin_can_decode(node->src[0]->type) && !atomic_exchange(&has_warned, true))
        PLUGIN_LOG(WARN, "weights of type %s stay on the CPU, since this release cannot read them",
                   ggml_type_name(node->src[0]->type));
}

static bool supports_op(ggml_backend_dev_t device, const struct ggml_tensor *node)
{
    warn_of_type(node);
    return plugin_takes(device->context, node);
}

/* Whether so many tokens are worth an upload of weights that stay on the host. A node that writes
 * in place always is, since the CPU could not write a result of ours. Exact numerics would not
 * learn of a graph that has no part for us. */
static bool offload_op(ggml_backend_dev_t device, const struct ggml_tensor *node)
{
    enum { LEAST_TOKENS = 32 };
    int64_t tokens = plugin_op_of(node) == PLUGIN_MUL_MAT      ? node->ne[1]
                     : plugin_op_of(node) == PLUGIN_MUL_MAT_ID ? node->ne[2]
                                                               : ggml_nrows(node);
    return node->view_src ? !plugin_is_view(node)
                          : plugin_op_of(node) != PLUGIN_GET_ROWS &&
                                (tokens >= LEAST_TOKENS || plugin_is_exact(device->context));
}

static const struct ggml_backend_device_i device_interface = {
    .get_name = get_name,
    .get_description = get_description,
    .get_memory = get_memory,
    .get_type = get_type,
    .get_props = get_props,
    .init_backend = init_backend,
    .get_buffer_type = get_buffer_type,
    .get_host_buffer_type = get_host_buffer_type,
    .supports_op = supports_op,
    .supports_buft = supports_buft,
    .offload_op = offload_op,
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
    return choice.count;
}

static ggml_backend_dev_t get_device(ggml_backend_reg_t registry, size_t index)
{
    (void)registry;
    return &ggml_devices[index];
}

static struct ggml_backend_reg the_registry = {
    .api_version = GGML_BACKEND_API_VERSION,
    .iface = {.get_name = get_registry_name,
              .get_device_count = get_device_count,
              .get_device = get_device},
};

/* ---- Loading --------------------------------------------------------------------------------- */

static bool can_be_disabled(const char *name)
{
    return plugin_is_operation_name(name) || plugin_is_fusion_name(name);
}

static void start(void)
{
    uint64_t cap;
    clinear_numerics numerics;
    clinear_error error;
    const char *names = plugin_setting("CLINEAR_DEVICE");
    plugin_learn_ops();
    if (plugin_read_memory_cap(&cap, &error) != CLINEAR_OK ||
        plugin_read_numerics(&numerics, &error) != CLINEAR_OK) {
        PLUGIN_TELL("%s", error.message);
        return;
    }
    if (!plugin_read_disabled(can_be_disabled))
        return;
    if (plugin_choose_devices(names, &choice, &error) != CLINEAR_OK)
        PLUGIN_TELL("%s %s", names ? "CLINEAR_DEVICE:" : "standing aside, since", error.message);
    for (size_t i = 0; i < choice.count; i++) {
        plugin_device *own = &devices[i];
        plugin_device_describe(own, clinear_devices_at(choice.all, choice.indices[i]),
                               choice.indices[i], cap);
        own->numerics = numerics;
        ggml_devices[i] = (struct ggml_backend_device){device_interface, &the_registry, own};
        own->buffer_type =
            (struct ggml_backend_buffer_type){plugin_buffer_type_interface, &ggml_devices[i], own};
        own->pinned_type =
            (struct ggml_backend_buffer_type){plugin_pinned_interface, &ggml_devices[i], own};
    }
}

ggml_backend_reg_t plugin_registry(const char *home)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    for (size_t i = 0; i < choice.count; i++)
        devices[i].home = home;
    return choice.count ? &the_registry : NULL;
}
