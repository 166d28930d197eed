/* An open device: its OpenCL context, its queues and its buffers. */
#ifndef CLN_DEVICE_H
#define CLN_DEVICE_H

#include "base/log.h"
#include "device/properties.h"

#include <stdbool.h>

typedef struct cln_device {
    cln_properties properties;
    cl_device_id partition; /* a sub-device that we made, or NULL */
    cl_context cl;
    cl_command_queue queue; /* the caller's, or made for the caller */
    bool owns_queue;
    /* In order and ours alone, so waiting on one waits for no one else. */
    cl_command_queue side_queue;  /* for weights and host arrays */
    cl_command_queue trial_queue; /* for first launches, in which a driver may still compile */
    cln_logger logger;
} cln_device;

/* `device` starts zeroed. Close it even if this fails. */
clinear_status cln_device_open(cln_device *device, const clinear_options *options,
                               clinear_error *error);
void cln_device_close(cln_device *device);

/* Stands for the device and its driver in the names of cached files. */
uint64_t cln_device_fingerprint(const cln_device *device);

/* clEnqueueMarkerWithWaitList, also on OpenCL 1.1. */
cl_int cln_enqueue_marker(const cln_device *device, cl_command_queue queue, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event);

/* `host` is NULL, or memory that the device is to read in place. */
clinear_status cln_buffer_create(const cln_device *device, cl_mem_flags flags, uint64_t size,
                                 const void *host, cl_mem *buffer, clinear_error *error);

/* An image over the whole buffer, whose pixels are cells of four words, for kernels to read. */
cl_mem cln_image_over(const cln_device *device, cl_mem buffer, cl_int *code);

typedef struct cln_buffer_facts {
    uint64_t size;
    cl_context context;
    cl_mem_flags flags;
    /* Where the bytes really are: `origin` bytes into the buffer `space`, or at the host address
     * `origin` if `space` is NULL. Two buffers can be views of the same bytes. */
    cl_mem space;
    uint64_t origin;
} cln_buffer_facts;

clinear_status cln_buffer_inspect(cl_mem buffer, cln_buffer_facts *facts, clinear_error *error);

#endif
