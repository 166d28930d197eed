/* The programs of products, and of the probes of their primitives. */
#ifndef CLN_SOURCE_H
#define CLN_SOURCE_H

#include "kernels/text.h"
#include "op/problem.h"

/* Everything that is fixed when a program is built. The rest is in cl/product/launch.h. */
typedef struct cln_variant {
    cln_kernel kernel;
    cln_job job; /* but for its sizes */
    clinear_type x_type, y_type;
    clinear_activation activation;
    const char *expression;
    const cln_formula *ending;
    cln_spread sides[CLN_SIDES]; /* of that */
    bool epilogue;               /* more than a plain store */
    bool controlled;             /* it heeds a batch, a condition and experts */
    bool has_gate;
    bool gated; /* one launch does both products of a gate */
    bool picks_rows;
    bool narrow_sides; /* the bias or the residual is not f32 */
    bool whole_slices; /* k is a multiple of them; only a `crew` of plain weights asks */
    bool x_aligned;    /* every row to 16 bytes */
    uint32_t w_align;  /* what every row's address is a multiple of */
    uint32_t w_stride; /* from row to row, if it is built in; else 0 */
    bool w_ragged;     /* the launch reads a word in which the buffer ends */
    bool w_tight;      /* staging whole cells would reach outside the buffer */
    bool stages_book;
    bool may_lack_norm; /* though the job is normed: each launch says */
} cln_variant;

/* A product with a packer is too long to feel a few flags. So one program serves it with and
 * without a norm, and with and without one addition. */
void cln_generalize(cln_variant *variant);

/* The kernel's buffers: one for each cln_role, the copy of a ragged word, and the codebook. */
enum { CLN_RAGGED_COPY = CLN_ROLES, CLN_CODEBOOK, CLN_PRODUCT_BUFFERS };

void cln_write_product(const cln_variant *variant, cln_text *text);

/* Its kernel takes a cl_uint for each lane, and a count of turns. Between them, one with images
 * takes a cell for each turn, twice. */
enum { CLN_PROBE_LANES = 32 };
void cln_write_probe(const cln_branches *probed, bool bfloats, cln_text *text);
void cln_write_rounding_probe(cln_text *text);

/* Its kernel takes a cl_uint, and a count of turns with a seed. In each turn a lane does so many
 * steps: of the branch or, for NULL, multiply-adds of f32. */
enum { CLN_PACE_LANES = 64, CLN_PACE_CHAINS = 8, CLN_PACE_STEPS = 64 };
void cln_write_pace(const cln_branch *branch, uint32_t lanes, cln_text *text);

#endif
