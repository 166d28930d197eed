/* A kernel is a strategy with its parameters. This says what each can do, and on which device. */
#ifndef CLN_KERNEL_H
#define CLN_KERNEL_H

#include "format/format.h"
#include "select/numerics.h"
#include "select/primitives.h"

enum { CLN_KERNEL_NAME_SIZE = 128 };

/* Devices of one class share their rules. */
typedef enum cln_device_class {
    CLN_WIDE_CPU = 1 << 0, /* eight floats in a register */
    CLN_NARROW_CPU = 1 << 1,
    CLN_R600_GPU = 1 << 2,
    CLN_AMD_GPU = 1 << 3, /* GCN and later */
    CLN_INTEL_GPU = 1 << 4,
    CLN_LARGE_NVIDIA_GPU = 1 << 5,
    CLN_OTHER_GPU = 1 << 6,
    CLN_WIDEST_CPU = 1 << 7, /* sixteen, and twice the registers */

    CLN_ANY_CPU = CLN_WIDEST_CPU | CLN_WIDE_CPU | CLN_NARROW_CPU
} cln_device_class;

typedef struct cln_limits {
    cln_device_class class;
    uint64_t compute_units;
    uint64_t group_size, local_bytes, private_bytes;
    uint64_t groups;     /* along each side of a grid */
    uint64_t work;       /* multiply-adds in one launch */
    uint64_t loop_turns; /* that one work-item may take, nested loops added up */
} cln_limits;

/* A product, or the part of one that lies within one chunk of each operand. */
typedef struct cln_job {
    const cln_format *format;
    uint64_t m, n, k, batch;
    const cln_numerics *numerics;
    bool x_transposed, w_transposed;
    /* Under numerics that may round. */
    cln_branches branches;
    uint64_t scratch_bytes;
} cln_job;

/* The kernels see these as M_LANES, N_LANES and so on. A strategy leaves the counts it lacks at 1.
 */
typedef struct cln_parameters {
    uint32_t m_lanes, n_lanes, k_lanes; /* the work-group */
    uint32_t m_each, n_each;            /* the outputs that one lane works on */
    uint32_t slice;                     /* weights decoded at once, at most */
    uint32_t depth, adjacent, unroll, buffers, bytes;
    uint32_t fixed; /* build a quantized w's row stride in: one more program for each k */
    uint32_t rounds;
} cln_parameters;

typedef struct cln_kernel cln_kernel;

/* What a kernel asks of a device, to be held against cln_limits. */
typedef struct cln_needs {
    uint64_t local_bytes; /* exactly: the kernel asserts it */
    uint64_t private_bytes, loop_turns;
    uint64_t step; /* along k, of which a part takes as long as the whole; 0 if it is small */
} cln_needs;

/* Its source is cl/strategy/NAME.cl. */
typedef struct cln_strategy {
    const char *name;
    const char *parameters;  /* those it takes, with their defaults */
    bool simd;               /* it works in vectors of eight words */
    bool wide_loads;         /* it gains from rows that are aligned beyond a word */
    bool gates;              /* it can give half of a lane's rows to a gate */
    bool packs;              /* it reads x from the scratch */
    bool rounds;             /* whatever its parameters */
    cln_primitive primitive; /* with which it then works */
    uint32_t slowness;       /* per multiply-add, roughly, which shortens its launches */
    /* NULL, or why these parameters are unsound or cannot do this job. */
    const char *(*objection)(const cln_kernel *kernel, const cln_job *job);
    cln_needs (*needs)(const cln_kernel *kernel, const cln_job *job);
} cln_strategy;

struct cln_kernel {
    const cln_strategy *strategy;
    cln_parameters is;
};

/* NULL past the last. */
const cln_strategy *cln_strategy_at(size_t index);

/* With its default parameters. */
cln_kernel cln_plain_kernel(const cln_strategy *strategy);

/* Reads "team" or "team:lanes=1x1x64,slice=16". */
clinear_status cln_kernel_parse(const char *name, cln_kernel *kernel, clinear_error *error);
void cln_kernel_name(const cln_kernel *kernel, char name[CLN_KERNEL_NAME_SIZE]);

/* NULL, or why the kernel cannot do the job on a device with these limits. */
const char *cln_kernel_objection(const cln_kernel *kernel, const cln_job *job,
                                 const cln_limits *limits);

/* Whether it decodes w from a copy in local memory. */
bool cln_stages_weights(const cln_kernel *kernel, const cln_job *job);

/* Whether a work-group first copies the format's codebook to local memory. */
bool cln_stages_book(const cln_kernel *kernel, const cln_job *job, const cln_limits *limits);

static inline bool cln_rounds(const cln_kernel *kernel)
{
    return kernel->strategy->rounds || kernel->is.rounds;
}

static inline uint32_t cln_lanes(const cln_kernel *kernel)
{
    return kernel->is.m_lanes * kernel->is.n_lanes * kernel->is.k_lanes;
}

static inline uint64_t cln_tile_m(const cln_kernel *kernel)
{
    return (uint64_t)kernel->is.m_lanes * kernel->is.m_each;
}

static inline uint64_t cln_tile_n(const cln_kernel *kernel)
{
    return (uint64_t)kernel->is.n_lanes * kernel->is.n_each;
}

/* A decoded slice takes a byte for each quant, and at most eight words. */
static inline uint32_t cln_values_per_word(const cln_format *format)
{
    return cln_is_quantized(format) ? 4 : 4 / format->info.block_bytes;
}

static inline uint32_t cln_slice(const cln_kernel *kernel, const cln_format *format)
{
    uint32_t most = 8 * cln_values_per_word(format);
    if (kernel->strategy->primitive == CLN_TILES)
        return 16;
    return kernel->strategy->simd || kernel->is.slice > most ? most : kernel->is.slice;
}

#endif
