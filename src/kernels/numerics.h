/* What each of the numerics asks of a kernel. */
#ifndef CLN_NUMERICS_H
#define CLN_NUMERICS_H

#include <clinear.h>

#include <stdbool.h>

typedef struct cln_numerics {
    const char *name;  /* in tuning files and in messages */
    bool in_order;     /* sums in index order, unfused, and nothing whose bits vary by device */
    bool is_invariant; /* beyond that, in chunks: the plug-in's exact numerics */
    bool f64_sums;
    bool may_round;    /* x and decoded weights */
    bool may_cut_sums; /* a part of a sum may wait in y, rounded to f32 */
} cln_numerics;

/* No caller of the library can ask for these. */
#define CLN_INVARIANT ((clinear_numerics)(CLINEAR_ROUNDED + 1))

/* Each returns NULL when there is none such. Names match in any case. */
const cln_numerics *cln_numerics_get(clinear_numerics numerics);
const cln_numerics *cln_numerics_find(const char *name);

#endif
