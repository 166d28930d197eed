/* Which kernel to use where, as data. */
#ifndef CLN_RULES_H
#define CLN_RULES_H

#include "select/kernel.h"

#define CLN_TYPE_BIT(type) ((uint64_t)1 << (type))

/* A condition left at zero holds always. */
typedef struct cln_rule {
    unsigned devices; /* cln_device_class bits */
    uint64_t types;   /* CLN_TYPE_BIT bits */
    uint32_t max_m, max_k;
    uint32_t min_fill; /* work-groups for every hundred compute units */
    bool w_transposed;
    const char *kernel;
} cln_rule;

/* Best first; NULL past the last. */
const cln_rule *cln_rule_at(size_t index);

#endif
