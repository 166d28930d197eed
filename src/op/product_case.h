/* The cases of products, with all that a graph may fuse into them. */
#ifndef CLN_PRODUCT_CASE_H
#define CLN_PRODUCT_CASE_H

#include "cases/case.h"
#include "op/context.h"
#include "op/source.h"

static inline cln_venue cln_venue_of(clinear_context *context)
{
    return (cln_venue){&context->programs, &context->profile, &context->preferences,
                       &context->submission};
}

/* Of a case that is begun, at a model's size or as much of that as suits the device. */
clinear_status cln_product_case_make(cln_case *own, clinear_error *error);

/* Replaces its commands. The kernel is vetted. */
clinear_status cln_product_case_launch(cln_case *own, clinear_context *context,
                                       const cln_kernel *kernel, clinear_error *error);

/* Runs the variant's own program on a small case. */
typedef struct cln_product_proof {
    clinear_context *context;
    const cln_variant *variant;
} cln_product_proof;

cln_proof cln_prove_product;

#endif
