/* The launch that rounds x into the scratch, for a strategy that reads it from there. */
#ifndef CLN_PACKING_H
#define CLN_PACKING_H

#include "../cl/base/facts.h"
#include "../cl/product/launch.h"
#include "device/commands.h"
#include "op/source.h"

/* What the scratch holds after such a launch. All zero if that is not known. */
typedef struct cln_packing {
    cl_mem buffers[CLN_ROLES];
    cln_launch launch;
    const cln_strategy *packer;
    uint32_t batch, x_type, bytes, bfloats;
} cln_packing;

cln_variant cln_packing_variant(const cln_variant *product, uint64_t group_size);

/* Adds the launch that this product needs, unless the scratch is `packed` so already. */
clinear_status cln_packing_add(cln_commands *commands, uint64_t group_size,
                               const cln_variant *product, const cln_launch *launch,
                               const cl_mem *buffers, cln_packing *packed, clinear_error *error);

#endif
