/* The primitives of cl/primitive, and which of their branches are worth a probe on a device. */
#ifndef CLN_PRIMITIVES_H
#define CLN_PRIMITIVES_H

#include "device/properties.h"

typedef enum cln_primitive {
    CLN_DOT,
    CLN_WIDENING,
    CLN_LOOKUP,
    CLN_TILES,
    CLN_FMA16,
    CLN_SUMS,
    CLN_IMAGES,
    CLN_PRIMITIVES
} cln_primitive;

typedef struct cln_branch {
    cln_primitive primitive;
    const char *name;
    cln_ability ability; /* that makes it a candidate; 0 if tests make the portable one a branch */
    /* If a driver may emulate it: how many times it must run in the time of an f32's multiply-add.
     */
    double steps_to_beat;
} cln_branch;

/* Whether lanes do it together. */
static inline bool cln_is_collective(cln_primitive primitive)
{
    return primitive == CLN_TILES || primitive == CLN_SUMS;
}

/* In the order of preference; NULL past the last. */
const cln_branch *cln_branch_at(size_t index);

/* NULL stands for the portable definition. */
typedef struct cln_branches {
    const cln_branch *of[CLN_PRIMITIVES];
} cln_branches;

static inline cln_branches cln_branch_alone(const cln_branch *branch)
{
    cln_branches alone = {{NULL}};
    alone.of[branch->primitive] = branch;
    return alone;
}

#endif
