#include "ggml/backend.h"

#include "ggml/buffer.h"
#include "ggml/dialect.h"
#include "ggml/graph/replay.h"
#include "ggml/memory.h"
#include "ggml/transfer.h"

#include <stdlib.h>

typedef struct {
    struct ggml_backend ggml;
    plugin_device *device;
    bool busy; /* ggml synchronizes far more often than there is anything to wait for */
    plugin_profile profile;
} plugin_backend;

static const char *get_name(ggml_backend_t backend)
{
    const plugin_backend *own = backend->context;
    return own->device->name;
}

static void synchronize(ggml_backend_t backend)
{
    plugin_backend *own = backend->context;
    if (own->busy)
        plugin_finish(own->device);
    own->busy = false;
}

/* ggml also brings us tensors that we left on the host, or that a node of ours wrote there. */
static void set_tensor_async(ggml_backend_t backend, struct ggml_tensor *tensor, const void *data,
                             size_t offset, size_t size)
{
    plugin_backend *own = backend->context;
    own->busy = true;
    if (plugin_holds(own->device, tensor))
        plugin_upload(own->device, tensor, data, offset, size, false);
    else
        ggml_backend_tensor_set(tensor, data, offset, size);
}

static void get_tensor_async(ggml_backend_t backend, const struct ggml_tensor *tensor, void *data,
                             size_t offset, size_t size)
{
    plugin_backend *own = backend->context;
    own->busy = true;
    if (plugin_holds(own->device, tensor))
        plugin_download(own->device, tensor, data, offset, size, false);
    else
        ggml_backend_tensor_get(tensor, data, offset, size);
}

static enum ggml_status graph_compute(ggml_backend_t backend,
                                      struct ggml_cgraph *graph PLUGIN_AND_BATCH_SIZE)
{
    plugin_backend *own = backend->context;
    own->busy = true;
    if (!plugin_device_is_reachable(own->device) || own->device->damaged) {
        PLUGIN_LOG(ERROR, "%s has lost data or work: the model must be loaded again",
                   own->device->name);
        return GGML_STATUS_FAILED;
    }
    return plugin_run_graph(own->device, graph, own->device->profiles ? &own->profile : NULL);
}

/* Backends come and go seldom, and freeing a buffer takes the device's own lock. */
static pthread_mutex_t scratch_lock = PTHREAD_MUTEX_INITIALIZER;

static bool allocate_scratch(plugin_device *device)
{
    if (!device->scratch)
        device->scratch = plugin_buffer_allocate(device, device->scratch_bytes);
    if (!device->packing && device->packing_bytes)
        device->packing = plugin_buffer_allocate(device, device->packing_bytes);
    return device->scratch && (device->packing || !device->packing_bytes);
}

static bool share_scratch(plugin_device *device)
{
    if (!plugin_device_open(device))
        return false;
    pthread_mutex_lock(&scratch_lock);
    bool has_scratch =
        (device->backend_count > 0 || plugin_device_probe(device)) && allocate_scratch(device);
    device->backend_count += has_scratch;
    pthread_mutex_unlock(&scratch_lock);
    return has_scratch;
}

static void free_backend(ggml_backend_t backend)
{
    plugin_backend *own = backend->context;
    synchronize(backend);
    plugin_profile_print(&own->profile, own->device->name);
    plugin_profile_free(&own->profile);
    pthread_mutex_lock(&scratch_lock);
    if (--own->device->backend_count == 0) {
        ggml_backend_buffer_free(own->device->scratch);
        ggml_backend_buffer_free(own->device->packing);
        own->device->scratch = own->device->packing = NULL;
    }
    pthread_mutex_unlock(&scratch_lock);
    free(own);
}

ggml_backend_t plugin_backend_create(ggml_backend_dev_t device)
{
    static ggml_guid guid = {0x63, 0x6c, 0x69, 0x6e, 0x65, 0x61, 0x72, 0x9d,
                             0x41, 0xe2, 0x7b, 0x08, 0xc5, 0x36, 0xfa, 0x52};
    plugin_backend *own = calloc(1, sizeof *own);
    if (!plugin_allocated(own) || !share_scratch(device->context)) {
        free(own);
        return NULL;
    }
    own->device = device->context;
    own->ggml = (struct ggml_backend){
        .guid = &guid,
        .iface = {.get_name = get_name,
                  .free = free_backend,
                  .set_tensor_async = set_tensor_async,
                  .get_tensor_async = get_tensor_async,
                  .synchronize = synchronize,
                  .graph_compute = graph_compute},
        .device = device,
        .context = own,
    };
    return &own->ggml;
}
