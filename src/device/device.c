#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "device/device.h"

#include "base/sizes.h"
#include "base/store.h"
#include "device/driver.h"

#include <inttypes.h>
#include <string.h>

static clinear_status adopt_queue(cln_device *device, cl_command_queue queue, clinear_error *error)
{
    const char *action = "use the caller's queue";
    cl_device_id id;
    cl_context cl;
    cln_driver_watch_forks();
    CLN_TRY(cln_driver(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL), action,
                       error));
    CLN_TRY(cln_driver(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof cl, &cl, NULL), action,
                       error));
    CLN_TRY(cln_driver(clRetainContext(cl), action, error));
    device->cl = cl;
    CLN_TRY(cln_driver(clRetainCommandQueue(queue), action, error));
    device->queue = queue;
    cln_properties_read(id, &device->properties);
    return CLINEAR_OK;
}

static clinear_status choose(cln_device *device, const char *selector, clinear_error *error)
{
    clinear_devices *devices;
    size_t index;
    CLN_TRY(clinear_devices_list(&devices, error));
    clinear_status status = clinear_devices_choose(devices, selector, &index, error);
    if (status == CLINEAR_OK)
        cln_properties_read(clinear_devices_at(devices, index)->id, &device->properties);
    clinear_devices_free(devices);
    return status;
}

static clinear_status keep_units(cln_device *device, uint32_t units, clinear_error *error)
{
    const clinear_device_info *info = &device->properties.info;
    if (units == 0 || units >= info->compute_units)
        return CLINEAR_OK;

    const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS,
                                                   (cl_device_partition_property)units,
                                                   CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_uint most = 0;
    cl_device_id part;
    if (!device->properties.has_opencl_1_2 ||
        clGetDeviceInfo(info->id, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most, &most, NULL) !=
            CL_SUCCESS ||
        most < 2 || clCreateSubDevices(info->id, counts, 1, &part, NULL) != CL_SUCCESS)
        return CLN_UNSUPPORTED(
            error, "the driver cannot limit %s to %" PRIu32 " of its %" PRIu32 " compute units",
            info->name, units, info->compute_units);
    device->partition = part;
    cln_properties_read(part, &device->properties);
    return CLINEAR_OK;
}

static clinear_status create_queue(const cln_device *device, cl_command_queue *queue,
                                   clinear_error *error)
{
    cl_int code;
    *queue = clCreateCommandQueue(device->cl, device->properties.info.id, 0, &code);
    return cln_driver(code, "create a queue", error);
}

clinear_status cln_device_open(cln_device *device, const clinear_options *options,
                               clinear_error *error)
{
    const clinear_device_info *info = &device->properties.info;
    device->logger = (cln_logger){options->log, options->log_data};
    if (options->queue && (options->device || options->compute_units))
        return CLN_INVALID(error,
                           "a queue settles the device: leave device and compute_units unset");
    if (options->queue) {
        CLN_TRY(adopt_queue(device, options->queue, error));
    } else {
        CLN_TRY(choose(device, options->device, error));
        CLN_TRY(keep_units(device, options->compute_units, error));
    }
    if (info->unusable)
        return CLN_FAIL(error, CLINEAR_NO_DEVICE, "%s cannot be used: %s", info->name,
                        info->unusable);

    if (!options->queue) {
        cl_int code;
        device->cl = clCreateContext(NULL, 1, &info->id, NULL, NULL, &code);
        CLN_TRY(cln_driver(code, "open the device", error));
        CLN_TRY(create_queue(device, &device->queue, error));
        device->owns_queue = true;
    }
    CLN_TRY(create_queue(device, &device->side_queue, error));
    return create_queue(device, &device->trial_queue, error);
}

void cln_device_close(cln_device *device)
{
    if (device->owns_queue)
        clFinish(device->queue);
    if (device->trial_queue)
        clReleaseCommandQueue(device->trial_queue);
    if (device->side_queue)
        clReleaseCommandQueue(device->side_queue);
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->cl)
        clReleaseContext(device->cl);
    if (device->partition)
        clReleaseDevice(device->partition);
}

uint64_t cln_device_fingerprint(const cln_device *device)
{
    const clinear_device_info *info = &device->properties.info;
    const char *names[] = {info->name, info->vendor, info->platform, info->driver, info->version};
    uint64_t hash = cln_hash(CLN_HASH_START, &info->compute_units, sizeof info->compute_units);
    for (size_t i = 0; i < CLN_COUNT(names); i++)
        hash = cln_hash(hash, names[i], strlen(names[i]) + 1);
    return hash;
}

cl_int cln_enqueue_marker(const cln_device *device, cl_command_queue queue, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    if (device->properties.has_opencl_1_2)
        return clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    cl_int code = wait_count ? clEnqueueWaitForEvents(queue, wait_count, wait_list) : CL_SUCCESS;
    return code == CL_SUCCESS && event ? clEnqueueMarker(queue, event) : code;
}

clinear_status cln_buffer_create(const cln_device *device, cl_mem_flags flags, uint64_t size,
                                 const void *host, cl_mem *buffer, clinear_error *error)
{
    cl_int code;
    *buffer = clCreateBuffer(device->cl, flags | (host ? CL_MEM_USE_HOST_PTR : 0), cln_size(size),
                             (void *)host, &code);
    return cln_driver(code, "allocate a buffer", error);
}

cl_mem cln_image_over(const cln_device *device, cl_mem buffer, cl_int *code)
{
    size_t size;
    if ((*code = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL)) != CL_SUCCESS)
        return NULL;
    cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                          .image_width = size / sizeof(cl_uint4)};
    line.buffer = buffer;
    return clCreateImage(device->cl, CL_MEM_READ_ONLY,
                         &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32}, &line, NULL, code);
}

static clinear_status ask(cl_mem buffer, cl_mem_info question, void *answer, size_t size,
                          clinear_error *error)
{
    return cln_driver(clGetMemObjectInfo(buffer, question, size, answer, NULL), "inspect a buffer",
                      error);
}

clinear_status cln_buffer_inspect(cl_mem buffer, cln_buffer_facts *facts, clinear_error *error)
{
    size_t size, offset = 0;
    cl_mem parent;
    void *host = NULL;
    CLN_TRY(ask(buffer, CL_MEM_SIZE, &size, sizeof size, error));
    CLN_TRY(ask(buffer, CL_MEM_CONTEXT, &facts->context, sizeof facts->context, error));
    CLN_TRY(ask(buffer, CL_MEM_FLAGS, &facts->flags, sizeof facts->flags, error));
    CLN_TRY(ask(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, &parent, sizeof parent, error));
    if (parent)
        CLN_TRY(ask(buffer, CL_MEM_OFFSET, &offset, sizeof offset, error));
    cl_mem whole = parent ? parent : buffer;
    if (facts->flags & CL_MEM_USE_HOST_PTR)
        CLN_TRY(ask(whole, CL_MEM_HOST_PTR, &host, sizeof host, error));
    facts->size = size;
    facts->space = host ? NULL : whole;
    facts->origin = (uintptr_t)host + offset;
    return CLINEAR_OK;
}
