/* What the host and every kernel must agree on. Both sides compile this file. */
#ifndef CLN_FACTS_H
#define CLN_FACTS_H

/* A byte count in two halves, since a device need not have 64-bit integers. */
typedef struct {
    unsigned int low, high;
} cln_wide;

enum { CLN_WORD_BYTES = 4, CLN_WIDEST_LOAD = 16 };

/* Blocks of so many bytes that follow one another keep this much of the first one's alignment. */
#define CLN_BLOCK_ALIGNMENT(bytes) ((bytes) & -(bytes))

/* In a codebook that has signs, the byte that stands for 0. */
#define CLN_BOOK_ZERO 64

/* A formula's values are its inputs, and then its terms. */
enum { CLN_MOST_INPUTS = 12, CLN_FIRST_TERM = CLN_MOST_INPUTS, CLN_MOST_TERMS = 14 };

/* Under invariant numerics, a product adds up a chunk of its terms at a time, and the terms of a
 * row's sum are dealt out to strands. */
#define CLN_CHUNK 32
#define CLN_STRANDS 128

/* A divisor, and (2^32 - 1) / that. */
typedef struct {
    unsigned int count, inverse;
} cln_base;

/* A window of `taps` values, `spread` apart, takes so many `places` along one side of an image.
 * Those are a `step` apart, and begin in the padding. The stride is the image's, in bytes. */
typedef struct {
    cln_base taps, places;
    unsigned int size, stride, step, spread, padding;
} cln_window_side;

/* Unfolded, an image has a row for each place, with all taps of one channel after the other. */
typedef struct {
    cln_window_side x, y, z;
    unsigned int channel_stride;
} cln_window;

/* The values of clinear.h, which a kernel cannot include. */
enum { CLN_F32 = 0, CLN_F16 = 1, CLN_BF16 = 30 };
enum { CLN_Q4_0 = 2, CLN_Q4_1 = 3, CLN_Q5_0 = 6, CLN_Q5_1 = 7, CLN_Q8_0 = 8, CLN_IQ4_NL = 20 };
enum { CLN_INDICES = 26 }; /* of 32 bits */
enum { CLN_IDENTITY, CLN_RELU, CLN_GELU, CLN_GELU_TANH, CLN_SILU };

#if !defined __OPENCL_VERSION__ && !defined __OPENCL_C_VERSION__
#include <clinear.h>

#define CLN_AS_PUBLIC(name) ((int)CLN_##name == (int)CLINEAR_##name)
_Static_assert(CLN_AS_PUBLIC(F32) && CLN_AS_PUBLIC(F16) && CLN_AS_PUBLIC(BF16), "types");
_Static_assert(CLN_AS_PUBLIC(Q4_0) && CLN_AS_PUBLIC(Q4_1) && CLN_AS_PUBLIC(Q5_0) &&
                   CLN_AS_PUBLIC(Q5_1) && CLN_AS_PUBLIC(Q8_0) && CLN_AS_PUBLIC(IQ4_NL),
               "types of caches");
_Static_assert(CLN_AS_PUBLIC(IDENTITY) && CLN_AS_PUBLIC(RELU) && CLN_AS_PUBLIC(GELU) &&
                   CLN_AS_PUBLIC(GELU_TANH) && CLN_AS_PUBLIC(SILU),
               "activations");

static inline cln_base cln_base_of(uint64_t count)
{
    return (cln_base){(uint32_t)count, count ? UINT32_MAX / (uint32_t)count : 0};
}

static inline cln_wide cln_halves(uint64_t count)
{
    return (cln_wide){(uint32_t)count, (uint32_t)(count >> 32)};
}
#endif

#endif
