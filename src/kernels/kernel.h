/* A kernel is a strategy with its parameters. This says what each can do, and on which device. */
#ifndef CLN_KERNEL_H
#define CLN_KERNEL_H

#include "../cl/base/facts.h"
#include "../cl/graph/arguments.h"
#include "device/profile.h"
#include "format/format.h"
#include "kernels/numerics.h"
#include "kernels/primitives.h"

enum { CLN_KERNEL_NAME_SIZE = 128 };

/* Objections that many strategies have. */
extern const char cln_unsound[], cln_too_large[];

/* All but the first are the work of a model's graph. */
typedef enum cln_operation {
    CLN_PRODUCT,
    CLN_ATTENTION,
    CLN_MERGING,  /* of attention's parts */
    CLN_BLENDING, /* of its values, under invariant numerics */
    CLN_HEADS,
    CLN_FORMULA,
    CLN_SOFTMAX,
    CLN_SORTING,
    CLN_CHOOSING, /* of experts */
    CLN_GROUPING, /* of tokens by expert */
    CLN_COPY,
    CLN_JOIN,
    CLN_CONVOLUTION,
    CLN_SLIDE,
    CLN_RECURRENCE,
    CLN_TIME_MIX,
    CLN_ACCUMULATION,
    CLN_RAMP,
    CLN_UNFOLDING,
    CLN_SWEEP,
    CLN_SPLAT,
    CLN_RESAMPLING
} cln_operation;

enum { CLN_OPERATION_COUNT = CLN_RESAMPLING + 1 };

typedef struct cln_formula cln_formula;

/* What is built into the program of a graph's operation. Each reads its own. */
typedef struct cln_details {
    const cln_format *second; /* attention's values, or a copy's target */
    uint32_t ratio;           /* attention: of q's heads to k's */
    uint32_t raw_tokens;      /* attention: 0, or the most for which it does the heads' chains */
    bool capped;
    const cln_formula *formula;
    bool norms, staged;               /* heads */
    clinear_type encoded[CLN_CHAINS]; /* F32 for a chain whose values are stored one by one */
    bool corrects, raw, wide_decay;   /* a recurrence */
    bool has_bonus;                   /* a time mix, which may also correct */
} cln_details;

/* A product, or the part of one that lies within one chunk of each operand. Or an operation of a
 * graph, on m rows of k values. Attention has m tokens, keys of k and values of n. A formula
 * without sums has a k of 1. */
typedef struct cln_job {
    cln_operation does;
    const cln_format *format; /* of w, of attention's keys, or of a copy's source; else F32 */
    uint64_t m, n, k, batch;
    const cln_numerics *numerics;
    bool x_transposed, w_transposed;
    bool normed; /* x, on its way in */
    /* Into one row of y. A work-group then has a layer of lanes for each product. */
    bool sums_batch;
    uint32_t window_sides; /* if x is an image that is unfolded: 2 or 3 */
    cln_details of;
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
    uint32_t fill;  /* the work-groups for each compute unit that attention is split into */
    uint32_t fixed; /* build a quantized w's row stride in: one more program for each k */
    uint32_t rounds;
} cln_parameters;

typedef struct cln_kernel cln_kernel;
typedef struct cln_text cln_text;

/* What a kernel asks of a device, to be held against cln_profile. */
typedef struct cln_needs {
    uint64_t local_bytes; /* exactly: the kernel asserts it */
    uint64_t private_bytes, loop_turns;
    uint64_t step; /* along k, of which a part takes as long as the whole; 0 if it is small */
    uint64_t rows; /* in a graph: those, or the queries, that a work-group takes */
} cln_needs;

/* Its source is cl/strategy/NAME.cl, or cl/graph/NAME.cl. */
typedef struct cln_strategy {
    const char *name;
    const char *parameters; /* those it takes, with their defaults */
    cln_operation does;
    bool simd;                         /* it works in vectors of eight words */
    bool wide_loads;                   /* it gains from rows that are aligned beyond a word */
    bool gates;                        /* it can give half of a lane's rows to a gate */
    bool norms;                        /* it can norm x */
    bool takes_raw_heads;              /* in attention */
    const struct cln_strategy *packer; /* NULL, or what first rounds x into the scratch */
    bool rounds;                       /* whatever its parameters */
    cln_primitive primitive;           /* with which it then works: see cln_primitive_of */
    const char *helpers[2];            /* the files of cl/product that only it needs */
    uint32_t slice;                    /* if that is no parameter */
    uint32_t slowness;                 /* per multiply-add, roughly, which shortens its launches */
    /* NULL, or why these parameters are unsound or cannot do this job. */
    const char *(*objection)(const cln_kernel *kernel, const cln_job *job);
    cln_needs (*needs)(const cln_kernel *kernel, const cln_job *job);
    /* In a graph: NULL, or what adds the program's own constants, and the files before its own. */
    void (*write)(const cln_kernel *kernel, const cln_job *job, cln_text *text);
} cln_strategy;

struct cln_kernel {
    const cln_strategy *strategy;
    cln_parameters is;
};

/* Those of products come first; NULL past the last. */
const cln_strategy *cln_strategy_at(size_t index);

/* The one that a kernel's name begins with, or NULL. */
const cln_strategy *cln_strategy_named(const char *name);

/* With its default parameters. */
cln_kernel cln_plain_kernel(const cln_strategy *strategy);

/* Reads "team" or "team:lanes=1x1x64,slice=16". */
clinear_status cln_kernel_parse(const char *name, cln_kernel *kernel, clinear_error *error);
void cln_kernel_name(const cln_kernel *kernel, char name[CLN_KERNEL_NAME_SIZE]);

/* The job's types and the kernel's name, as in the log. */
typedef struct cln_title {
    char text[CLN_KERNEL_NAME_SIZE + 48];
} cln_title;

cln_title cln_title_of(const cln_kernel *kernel, const cln_job *job);

bool cln_same_kernel(const cln_kernel *a, const cln_kernel *b);

/* NULL, or why the kernel cannot do the job on such a device. */
const char *cln_kernel_objection(const cln_kernel *kernel, const cln_job *job,
                                 const cln_profile *profile);

/* Whether it would norm x sooner than a launch of its own does. */
enum { CLN_MOST_NORMED_ROWS = 4 }; /* without a packer */
bool cln_gains_by_norming(const cln_kernel *kernel, const cln_job *job);

/* Whether it decodes w from a copy in local memory. */
bool cln_stages_weights(const cln_kernel *kernel, const cln_job *job);

/* Whether a work-group first copies the format's codebook to local memory. */
bool cln_stages_book(const cln_kernel *kernel, const cln_job *job, const cln_profile *profile);

static inline bool cln_rounds(const cln_kernel *kernel)
{
    return kernel->strategy->rounds || kernel->is.rounds;
}

/* A strategy for f16 uses the dot product when its values are single bytes. */
static inline cln_primitive cln_primitive_of(const cln_kernel *kernel)
{
    cln_primitive primitive = kernel->strategy->primitive;
    return primitive == CLN_FMA16 && kernel->is.bytes == 1 ? CLN_DOT : primitive;
}

/* A forced kernel may run on a primitive's portable definition, which takes far longer. */
static inline uint64_t cln_slowness(const cln_kernel *kernel, const cln_job *job)
{
    enum { OF_AN_EMULATION = 32 };
    bool emulates = cln_rounds(kernel) && !job->branches.of[cln_primitive_of(kernel)];
    return emulates ? OF_AN_EMULATION : kernel->strategy->slowness;
}

static inline uint32_t cln_lanes(const cln_kernel *kernel)
{
    return kernel->is.m_lanes * kernel->is.n_lanes * kernel->is.k_lanes;
}

static inline uint64_t cln_layers(const cln_job *job)
{
    return job->sums_batch ? job->batch : 1;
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
    if (kernel->strategy->slice)
        return kernel->strategy->slice;
    return kernel->strategy->simd || kernel->is.slice > most ? most : kernel->is.slice;
}

#endif
