/* What a driver says about a device. */
#ifndef CLN_PROPERTIES_H
#define CLN_PROPERTIES_H

#include "device/quirks.h"

enum {
    CLN_NAME_SIZE = 256,
    CLN_ARGUMENT_BYTES =
        1024 /* of a kernel. OpenCL promises them in all but the embedded profile */
};

/* Signs that a device may have instructions of its own. Only a probe tells for certain. */
typedef enum cln_ability {
    CLN_TAKES_PTX = 1 << 0,
    CLN_TAKES_AMD_BUILTINS = 1 << 1,
    CLN_TAKES_X86_BUILTINS = 1 << 2,
    CLN_HAS_KHRONOS_DOT = 1 << 3,
    CLN_HAS_ARM_DOT = 1 << 4,
    CLN_HAS_QUALCOMM_DOT = 1 << 5,
    CLN_HAS_PTX_DOT = 1 << 6,
    CLN_HAS_PTX_TILES = 1 << 7,
    CLN_HAS_FP16 = 1 << 8,
    CLN_IS_GPU = 1 << 9,
    CLN_HAS_SUB_GROUPS = 1 << 10,
    CLN_GAINS_BY_IMAGES = 1 << 11
} cln_ability;

/* `info` points into the struct, so it must not be moved. */
typedef struct cln_properties {
    clinear_device_info info;
    cl_uint vector_width; /* floats in a SIMD register, on a CPU */
    cl_device_local_mem_type local_memory_type;
    bool rounds_exactly; /* each f32 operation, to nearest */
    bool has_opencl_1_2; /* an older driver has nothing behind the calls that 1.2 added */
    size_t image_cells;  /* of the largest image over a buffer; 0 if there are none */
    unsigned abilities;
    cln_quirks quirks;
    char name[CLN_NAME_SIZE], vendor[CLN_NAME_SIZE], platform[CLN_NAME_SIZE];
    char driver[CLN_NAME_SIZE], version[CLN_NAME_SIZE];
} cln_properties;

/* A device that does not answer is marked unusable. */
void cln_properties_read(cl_device_id id, cln_properties *properties);

#endif
