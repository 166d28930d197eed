#include "kernels/numerics.h"

#include "base/error.h"
#include "base/text.h"

static const cln_numerics table[] = {
    [CLINEAR_FAST] = {"fast", .may_cut_sums = true},
    [CLINEAR_EXACT] = {"exact", .in_order = true},
    [CLINEAR_F64_SUMS] = {"f64", .f64_sums = true},
    [CLINEAR_ROUNDED] = {"rounded", .may_round = true, .may_cut_sums = true},
    [CLN_INVARIANT] = {"invariant", .in_order = true, .is_invariant = true},
};

const cln_numerics *cln_numerics_get(clinear_numerics numerics)
{
    return (size_t)numerics < CLN_COUNT(table) ? &table[numerics] : NULL;
}

const cln_numerics *cln_numerics_find(const char *name)
{
    for (size_t i = 0; i < CLN_COUNT(table); i++)
        if (cln_same_name(table[i].name, name))
            return &table[i];
    return NULL;
}
