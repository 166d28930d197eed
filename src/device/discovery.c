/* The list of devices, and the choice among them. */
#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"
#include "device/driver.h"
#include "device/properties.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 256 };

struct clinear_devices {
    size_t count;
    cln_properties at[];
};

/* The loader that CUDA ships splits its list of drivers in the environment itself. Unless that is
 * mended, the programs that this process starts see only the first driver. */
static cl_uint list_platforms(cl_platform_id platforms[MAX_PLATFORMS])
{
    char *drivers = getenv("OCL_ICD_FILENAMES");
    size_t length = drivers ? strlen(drivers) : 0;
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (size_t i = 0; i < length; i++)
        if (drivers[i] == '\0')
            drivers[i] = ':';
    return code == CL_SUCCESS ? (cl_uint)cln_min(count, MAX_PLATFORMS) : 0;
}

static clinear_status list_devices(clinear_devices **devices, clinear_error *error)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = list_platforms(platforms);
    if (platform_count == 0)
        return CLN_FAIL(error, CLINEAR_NO_DEVICE,
                        "there is no OpenCL platform: install your GPU's OpenCL driver, or PoCL "
                        "(pocl-opencl-icd) to run on the CPU");

    /* An empty or broken platform must not hide the others. */
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    for (cl_uint i = 0; i < platform_count && count < MAX_DEVICES; i++) {
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count, ids + count,
                           &found) == CL_SUCCESS)
            count = (cl_uint)cln_min(count + found, MAX_DEVICES);
    }
    if (count == 0)
        return CLN_FAIL(
            error, CLINEAR_NO_DEVICE,
            "no OpenCL platform has a device: check the GPU's driver and your access to it; PoCL "
            "needs a writable cache folder (POCL_CACHE_DIR), and Mesa needs RUSTICL_ENABLE");

    clinear_devices *list = malloc(sizeof *list + count * sizeof list->at[0]);
    if (!list)
        return CLN_NO_MEMORY(error);
    list->count = count;
    for (cl_uint i = 0; i < count; i++)
        cln_properties_read(ids[i], &list->at[i]);
    *devices = list;
    return CLINEAR_OK;
}

/* While PoCL starts up, a second thread finds no device, or crashes. This lock guards the driver's
 * state; the library has none of its own. */
clinear_status clinear_devices_list(clinear_devices **devices, clinear_error *error)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    if (!devices)
        return CLN_INVALID(error, "devices is NULL");
    *devices = NULL;
    CLN_TRY(cln_driver_usable(error));
    cln_driver_watch_forks();
    pthread_mutex_lock(&one_at_a_time);
    clinear_status status = list_devices(devices, error);
    pthread_mutex_unlock(&one_at_a_time);
    return status;
}

void clinear_devices_free(clinear_devices *devices)
{
    free(devices);
}

const clinear_device_info *clinear_devices_at(const clinear_devices *devices, size_t index)
{
    return devices && index < devices->count ? &devices->at[index].info : NULL;
}

/* One or two digits are an index. More are part of a name, such as "1080". */
static bool is_index(const char *selector)
{
    size_t digits = strspn(selector, "0123456789");
    return digits > 0 && digits <= 2 && selector[digits] == '\0';
}

static bool matches(const clinear_device_info *device, size_t index, const char *selector)
{
    if (is_index(selector))
        return strtoul(selector, NULL, 10) == index;
    if (cln_same_name(selector, "cpu"))
        return device->kind == CLINEAR_DEVICE_CPU;
    if (cln_same_name(selector, "gpu"))
        return device->kind == CLINEAR_DEVICE_DISCRETE_GPU ||
               device->kind == CLINEAR_DEVICE_INTEGRATED_GPU;
    return cln_name_holds(device->name, selector) || cln_name_holds(device->vendor, selector) ||
           cln_name_holds(device->platform, selector);
}

static int rank(const clinear_device_info *device)
{
    return device->unusable ? -1 : (int)device->kind;
}

clinear_status clinear_devices_choose(const clinear_devices *devices, const char *selector,
                                      size_t *index, clinear_error *error)
{
    if (!devices || !index)
        return CLN_INVALID(error, "%s is NULL", devices ? "index" : "devices");
    const char *origin = "";
    if (!selector || !*selector) {
        selector = getenv("CLINEAR_DEVICE");
        origin = " (from CLINEAR_DEVICE)";
    }
    const clinear_device_info *best = NULL;
    for (size_t i = 0; i < devices->count; i++) {
        const clinear_device_info *device = &devices->at[i].info;
        if ((!selector || matches(device, i, selector)) && (!best || rank(device) > rank(best))) {
            best = device;
            *index = i;
        }
    }
    if (!best)
        return CLN_FAIL(error, CLINEAR_NO_DEVICE,
                        "no device matches \"%s\"%s: `clinear devices` lists the %zu here",
                        selector, origin, devices->count);
    if (best->unusable)
        return CLN_FAIL(error, CLINEAR_NO_DEVICE, "device %zu (%s) cannot be used: %s", *index,
                        best->name, best->unusable);
    return CLINEAR_OK;
}
