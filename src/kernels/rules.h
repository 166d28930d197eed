/* Which kernel to use where, as data. */
#ifndef CLN_RULES_H
#define CLN_RULES_H

#include "kernels/kernel.h"

#define CLN_TYPE_BIT(type) ((uint64_t)1 << (type))

typedef enum cln_layouts { CLN_ANY_LAYOUT, CLN_UNTRANSPOSED, CLN_W_TRANSPOSED } cln_layouts;

/* A line fitted to measurements, in picoseconds:
 *
 *     1000 * start + (k + ramp) * (round * rounds + group * groups + flow * share)
 *
 * A compute unit's share of the work-groups is a fraction, which `groups` rounds up. At most
 * `resident` of them run in one round. */
typedef struct cln_cost {
    uint32_t round, group, resident, ramp, flow, start;
} cln_cost;

/* A condition left at zero holds always. */
typedef struct cln_rule {
    const char *kernel;
    unsigned devices; /* cln_device_class bits */
    uint64_t types;   /* CLN_TYPE_BIT bits */
    cln_operation does;
    cln_layouts layouts;
    uint32_t least_m, max_m, max_n, least_k, max_k;
    uint32_t min_fill; /* work-groups for every hundred compute units */
    bool whole;        /* in a graph: it gives way to the next rule, and not to fewer lanes */
    bool is_invariant; /* it is for those numerics alone */
    bool sums_batch;   /* likewise for such jobs, which no other rule is for */
    const char *name;  /* part of the device's */
    cln_cost
        cost; /* neighbours that have one, and the same conditions on types and m, compete on it */
} cln_rule;

/* Of the rules of products, or of all those of a graph. Best first; NULL past the last. */
const cln_rule *cln_rule_at(cln_operation does, size_t index);

/* Parsed once, since a choice weighs many rules. */
cln_kernel cln_kernel_of(const cln_rule *rule);

#endif
