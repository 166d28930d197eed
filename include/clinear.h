/* clinear: a model's linear layers on any OpenCL device, straight from GGUF bytes.
 *
 * Everything here computes Y[m,n] = X[m,k] W[n,k]^T, at one of three levels:
 *
 *   1. host arrays         clinear_weights_load, clinear_apply
 *   2. BLAS-shaped calls   clinear_matvec, clinear_sgemv, clinear_sgemm
 *   3. plans               clinear_plan_create, clinear_plan_enqueue
 *
 * Descriptors begin with `size`. Set it to the struct's sizeof and leave at zero what you do not
 * need. Where a descriptor is optional, NULL means all defaults. Structs that the library hands out
 * may gain fields at the end.
 *
 * Any thread may call any function at any time, except on an object that is being freed. Free
 * weights and plans before their context. Freeing NULL does nothing. Drivers do not survive a fork:
 * once a process has listed or opened devices, calls that need one fail in its children.
 *
 * SPDX-License-Identifier: MIT */
#ifndef CLINEAR_H
#define CLINEAR_H

#include <stddef.h>
#include <stdint.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#ifdef __GNUC__
#define CLINEAR_API __attribute__((visibility("default")))
#else
#define CLINEAR_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The release of this header, since 1.1. CLINEAR_VERSION_NUMBER is 10100 for 1.1.0. */
#define CLINEAR_VERSION_MAJOR 1
#define CLINEAR_VERSION_MINOR 1
#define CLINEAR_VERSION_PATCH 0
#define CLINEAR_VERSION_NUMBER                                                                     \
    (CLINEAR_VERSION_MAJOR * 10000 + CLINEAR_VERSION_MINOR * 100 + CLINEAR_VERSION_PATCH)

/* The library's release, such as "1.0.0". */
CLINEAR_API const char *clinear_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum clinear_status {
    CLINEAR_OK = 0,
    CLINEAR_INVALID_ARGUMENT = 1,
    CLINEAR_UNSUPPORTED = 2,   /* a sound request that this release or device cannot honour */
    CLINEAR_OUT_OF_MEMORY = 3, /* on the host or on the device */
    CLINEAR_BUILD_FAILED = 4,  /* the message holds the compiler's words */
    CLINEAR_DRIVER_ERROR = 5,
    CLINEAR_NO_DEVICE = 6,
    CLINEAR_FILE_ERROR = 7 /* a file cannot be read or written, or is not what it should be */
} clinear_status;

/* The last argument of every call that can fail. It may be NULL, and is written only on failure. */
typedef struct clinear_error {
    clinear_status status;
    char message[1020]; /* one line, free of control characters, that names the cause */
} clinear_error;

/* ---- Types ----------------------------------------------------------------------------------- */

/* A GGUF type id. Those named here are the ones that this release computes with. */
typedef uint32_t clinear_type;
enum {
    CLINEAR_F32 = 0,
    CLINEAR_F16 = 1,
    CLINEAR_Q4_0 = 2,
    CLINEAR_Q4_1 = 3,
    CLINEAR_Q5_0 = 6,
    CLINEAR_Q5_1 = 7,
    CLINEAR_Q8_0 = 8,
    CLINEAR_Q2_K = 10,
    CLINEAR_Q3_K = 11,
    CLINEAR_Q4_K = 12,
    CLINEAR_Q5_K = 13,
    CLINEAR_Q6_K = 14,
    CLINEAR_IQ4_NL = 20,
    CLINEAR_IQ4_XS = 23,
    CLINEAR_BF16 = 30,
    CLINEAR_MXFP4 = 39,

    /* Since 1.1. */
    CLINEAR_IQ2_XXS = 16,
    CLINEAR_IQ2_XS = 17,
    CLINEAR_IQ3_XXS = 18,
    CLINEAR_IQ1_S = 19,
    CLINEAR_IQ3_S = 21,
    CLINEAR_IQ2_S = 22,
    CLINEAR_IQ1_M = 29,
    CLINEAR_TQ1_0 = 34,
    CLINEAR_TQ2_0 = 35,
    CLINEAR_NVFP4 = 40,
    CLINEAR_Q1_0 = 41,
    CLINEAR_Q2_0 = 42,
    CLINEAR_F8_E4M3 = 43
};

typedef struct clinear_type_info {
    const char *name; /* as GGUF spells it: "Q4_K" */
    clinear_type type;
    uint32_t block_values; /* a row is a whole number of blocks */
    uint32_t block_bytes;
    int supported; /* 0 if clinear knows only the name and the size */
} clinear_type_info;

/* Each returns NULL when there is no such type. Names match in any case. */
CLINEAR_API const clinear_type_info *clinear_type_get(clinear_type type);
CLINEAR_API const clinear_type_info *clinear_type_find(const char *name);
CLINEAR_API const clinear_type_info *clinear_type_at(size_t index);

/* Decodes `count` values, a whole number of blocks, on the CPU, to the floats that ggml gives. */
CLINEAR_API clinear_status clinear_decode(clinear_type type, const void *blocks, uint64_t count,
                                          float *values, clinear_error *error);

/* The CPU twin of CLINEAR_EXACT, on packed rows. It is slow, and meant for checking. */
CLINEAR_API clinear_status clinear_reference(clinear_type type, const void *w, uint64_t n,
                                             uint64_t k, const float *x, uint64_t m, float *y,
                                             clinear_error *error);

/* ---- Devices --------------------------------------------------------------------------------- */

typedef enum clinear_device_kind {
    CLINEAR_DEVICE_OTHER = 0,
    CLINEAR_DEVICE_CPU = 1,
    CLINEAR_DEVICE_INTEGRATED_GPU = 2,
    CLINEAR_DEVICE_DISCRETE_GPU = 3
} clinear_device_kind;

/* The strings are the driver's, with control characters replaced. */
typedef struct clinear_device_info {
    cl_device_id id;
    const char *name;
    const char *vendor;
    const char *platform;
    const char *driver;
    const char *version;  /* of OpenCL */
    const char *unusable; /* NULL, or why clinear cannot run here */
    clinear_device_kind kind;
    uint32_t compute_units;
    uint64_t memory_bytes;
    uint64_t max_allocation_bytes;
    uint64_t local_memory_bytes;
    uint64_t max_group_size;
    int unified_memory;
    int has_f64;
} clinear_device_info;

typedef struct clinear_devices clinear_devices;

/* Lists the devices of all platforms. Finding none is CLINEAR_NO_DEVICE. */
CLINEAR_API clinear_status clinear_devices_list(clinear_devices **devices, clinear_error *error);
CLINEAR_API void clinear_devices_free(clinear_devices *devices);

/* NULL past the last device. */
CLINEAR_API const clinear_device_info *clinear_devices_at(const clinear_devices *devices,
                                                          size_t index);

/* `selector` is an index, "cpu", "gpu" or part of a name, in any case. NULL or "" stands for
 * $CLINEAR_DEVICE or else the best usable device: discrete GPU, then integrated, then CPU. */
CLINEAR_API clinear_status clinear_devices_choose(const clinear_devices *devices,
                                                  const char *selector, size_t *index,
                                                  clinear_error *error);

/* ---- Contexts -------------------------------------------------------------------------------- */

typedef enum clinear_log_level {
    CLINEAR_LOG_WARNING = 1, /* something failed and clinear worked around it */
    CLINEAR_LOG_INFO = 2     /* a program is being built, or was built or loaded */
} clinear_log_level;

/* May be called from any thread that is inside clinear, and must not call back into it. */
typedef void clinear_log_fn(void *data, clinear_log_level level, const char *line);

enum {
    CLINEAR_NO_PROGRAM_CACHE = 1 << 0, /* neither read nor write built programs on disk */
    CLINEAR_NO_TUNING = 1 << 1         /* ignore what `clinear tune` found */
};

typedef struct clinear_options {
    size_t size;
    const char *device;     /* a selector, as for clinear_devices_choose */
    cl_command_queue queue; /* instead of `device`: work on this queue and its cl_context */
    const char *cache_dir;  /* default: $CLINEAR_CACHE_DIR, or clinear in the XDG cache folder */
    clinear_log_fn *log;
    void *log_data;
    uint32_t compute_units; /* use only so many; unsupported where the driver cannot partition */
    uint32_t flags;         /* CLINEAR_NO_PROGRAM_CACHE, CLINEAR_NO_TUNING */
} clinear_options;

typedef struct clinear_context clinear_context;

CLINEAR_API clinear_status clinear_open(const clinear_options *options, clinear_context **context,
                                        clinear_error *error);

/* Waits for the work on the context's queue, unless that is the caller's. */
CLINEAR_API void clinear_close(clinear_context *context);

/* These belong to the context, and last as long as it does. */
CLINEAR_API const clinear_device_info *clinear_context_device(const clinear_context *context);
CLINEAR_API cl_context clinear_context_cl(const clinear_context *context);
CLINEAR_API cl_command_queue clinear_context_queue(const clinear_context *context);

/* ---- Level 1: host arrays -------------------------------------------------------------------- */

typedef enum clinear_numerics {
    CLINEAR_FAST = 0,     /* f32 sums in any order; the same call gives the same bits */
    CLINEAR_EXACT = 1,    /* f32 sums in index order, unfused: the bits of clinear_reference */
    CLINEAR_F64_SUMS = 2, /* f64 sums, where the device has them */
    CLINEAR_ROUNDED = 3 /* since 1.1: as fast, but it may round x and w, no worse than to 8 bits */
} clinear_numerics;

typedef enum clinear_activation {
    CLINEAR_IDENTITY = 0,
    CLINEAR_RELU = 1,
    CLINEAR_GELU = 2,      /* by erf */
    CLINEAR_GELU_TANH = 3, /* the approximation that GPT-2 and ggml use */
    CLINEAR_SILU = 4
} clinear_activation;

enum {
    /* `data` stays unchanged, as a mapped file does, for as long as the weights, any plan made with
     * them, or any queued run of one. A device that shares the host's memory reads it in place. */
    CLINEAR_BORROW = 1 << 0
};

typedef struct clinear_weights clinear_weights;

/* Puts n packed rows of k values on the device, in several buffers if one cannot hold them. */
CLINEAR_API clinear_status clinear_weights_load(clinear_context *context, clinear_type type,
                                                const void *data, uint64_t n, uint64_t k,
                                                uint32_t flags, clinear_weights **weights,
                                                clinear_error *error);
CLINEAR_API void clinear_weights_free(clinear_weights *weights);

typedef struct clinear_apply_options {
    size_t size;
    const float *bias; /* n values */
    const char *kernel;
    clinear_activation activation;
    clinear_numerics numerics;
} clinear_apply_options;

/* y[m,n] = activation(x[m,k] W^T + bias). Returns when y is complete. */
CLINEAR_API clinear_status clinear_apply(const clinear_weights *weights, const float *x, uint64_t m,
                                         float *y, const clinear_apply_options *options,
                                         clinear_error *error);

/* ---- Level 2: BLAS-shaped calls --------------------------------------------------------------
 *
 * These enqueue and return. `queue` is any queue of the context's device and cl_context, or NULL
 * for the context's own. `event` may be NULL; otherwise the caller releases it, and the context's
 * own queue is flushed. */

/* The values are those of CBLAS and CLBlast, whose conjugate transpose, 113, is taken too. */
typedef enum clinear_layout { CLINEAR_ROW_MAJOR = 101, CLINEAR_COLUMN_MAJOR = 102 } clinear_layout;
typedef enum clinear_transpose { CLINEAR_NO_TRANS = 111, CLINEAR_TRANS = 112 } clinear_transpose;

/* y[n] = W[n,k] x[k], with f32 x and y. `w_offset` counts bytes; the other offsets count floats. */
CLINEAR_API clinear_status clinear_matvec(clinear_context *context, clinear_type type, uint64_t n,
                                          uint64_t k, cl_mem w, uint64_t w_offset, cl_mem x,
                                          uint64_t x_offset, cl_mem y, uint64_t y_offset,
                                          cl_command_queue queue, cl_event *event,
                                          clinear_error *error);

/* y = alpha op(A[m,n]) x + beta y, unless A is empty. Offsets, `a_ld` and the increments count
 * floats. Increments are positive. */
CLINEAR_API clinear_status clinear_sgemv(clinear_context *context, clinear_layout layout,
                                         clinear_transpose a_transpose, uint64_t m, uint64_t n,
                                         float alpha, cl_mem a, uint64_t a_offset, uint64_t a_ld,
                                         cl_mem x, uint64_t x_offset, uint64_t x_inc, float beta,
                                         cl_mem y, uint64_t y_offset, uint64_t y_inc,
                                         cl_command_queue queue, cl_event *event,
                                         clinear_error *error);

/* C[m,n] = alpha op(A) op(B) + beta C. Offsets and leading dimensions count floats. */
CLINEAR_API clinear_status clinear_sgemm(clinear_context *context, clinear_layout layout,
                                         clinear_transpose a_transpose,
                                         clinear_transpose b_transpose, uint64_t m, uint64_t n,
                                         uint64_t k, float alpha, cl_mem a, uint64_t a_offset,
                                         uint64_t a_ld, cl_mem b, uint64_t b_offset, uint64_t b_ld,
                                         float beta, cl_mem c, uint64_t c_offset, uint64_t c_ld,
                                         cl_command_queue queue, cl_event *event,
                                         clinear_error *error);

/* ---- Level 3: plans --------------------------------------------------------------------------
 *
 * Offsets, lengths and strides count bytes. */

typedef struct clinear_chunk {
    cl_mem buffer;
    uint64_t offset;
    uint64_t length;
} clinear_chunk;

enum {
    CLINEAR_TRANSPOSED = 1 << 0, /* stored column by column; not for quantized types */
    CLINEAR_SHARED = 1 << 1      /* one matrix serves every product of a batch; not for y */
};

/* A matrix on the device. Its bytes start at `offset` in `buffer` or, if `chunks` is set, are
 * those of the chunks laid end to end. */
typedef struct clinear_operand {
    cl_mem buffer;
    uint64_t offset;
    const clinear_chunk *chunks;
    size_t chunk_count;
    uint64_t row_stride;   /* between stored rows (columns, if transposed); 0 for packed */
    uint64_t batch_stride; /* between matrices; 0 for one right after the other's last stride */
    clinear_type type;     /* w: any supported type. The others: F32, F16 or BF16 */
    uint32_t flags;        /* CLINEAR_TRANSPOSED, CLINEAR_SHARED */
    uint64_t reserved[2];  /* zero */
} clinear_operand;

/* Loaded weights as a plan's `w`. Its chunks last as long as the weights. */
CLINEAR_API clinear_operand clinear_weights_operand(const clinear_weights *weights);

typedef struct clinear_plan clinear_plan;

/* For each product of the batch, and each output:
 *
 *     value = activation(alpha * (x w^T) + beta * y + bias) + residual
 *     y = expression(value, row, column)
 */
typedef struct clinear_plan_desc {
    size_t size;
    uint64_t m, n, k;
    uint64_t batch;    /* products in one call; 0 is 1 */
    clinear_operand x; /* [m,k] */
    clinear_operand w; /* [n,k] */
    clinear_operand y; /* [m,n] */

    clinear_numerics numerics;
    const char *kernel; /* NULL to let clinear choose; see clinear_kernel_at */

    const float *alpha; /* NULL is 1; with 0, x and w are not read */
    float beta;         /* with 0, y is not read */
    clinear_activation activation;
    clinear_operand bias;     /* optional: [1,n] */
    clinear_operand residual; /* optional: [m,n] */
    const char *expression;   /* optional OpenCL C, in float value, uint row and uint column */

    /* Optional: a cl_uint on the device. A run that finds it zero writes nothing. */
    cl_mem condition;
    uint64_t condition_offset;

    /* Optional, for mixtures of experts: w is a stack of `expert_count` matrices, and `experts`
     * holds a cl_uint for each product that picks one. An index past the stack skips the product.
     */
    cl_mem experts;
    uint32_t expert_count;
    uint64_t experts_offset;

    /* Since 1.1. Optional: more weights, of w's type and shape, that make a gated linear unit:
     *
     *     value = activation(alpha * (x gate^T)) * (alpha * (x w^T) + bias) + residual
     *
     * It needs an F32 y that kernels may read, a beta of 0, and chunks that keep each sum whole. */
    clinear_operand gate;

    /* Since 1.1. Optional: two cl_uint for each row of each product, which pick the row of x that
     * it reads and the row of y that it writes. x is then one matrix of `x_rows` rows, and y and
     * the residual have `y_rows`. An index past either skips the row. No two may write the same
     * one. */
    cl_mem rows;
    uint64_t rows_offset;
    uint64_t x_rows, y_rows;

    /* Since 1.1. Optional: where rounded numerics may keep x during a run, at an offset that is a
     * multiple of 16. Plans that never run at the same time can share it. Three bytes for each
     * value of x suffice, and less costs launches. Without it, a plan that needs scratch allocates
     * its own, of up to 64 MiB. */
    clinear_chunk scratch;

    /* Since 1.1. Optional: a plan that runs before each run of this one, with no change between the
     * two to the scratch or to what either reads. If it leaves the same x there, this one does not
     * round it again. */
    const clinear_plan *follows;
} clinear_plan_desc;

/* Checks the description, chooses and builds kernels, and retains the buffers. It keeps no pointer
 * into `desc`. Once the context has built the programs, this takes microseconds. */
CLINEAR_API clinear_status clinear_plan_create(clinear_context *context,
                                               const clinear_plan_desc *desc, clinear_plan **plan,
                                               clinear_error *error);

/* May be called while runs of the plan are still queued. */
CLINEAR_API void clinear_plan_free(clinear_plan *plan);

/* Allocates nothing, builds nothing and does not block. `queue` and `event` are as in level 2. */
CLINEAR_API clinear_status clinear_plan_enqueue(const clinear_plan *plan, cl_command_queue queue,
                                                cl_uint wait_count, const cl_event *wait_list,
                                                cl_event *event, clinear_error *error);

/* The kernel that does most of the plan's work, with its parameters; "" if there is no work. */
CLINEAR_API const char *clinear_plan_kernel(const clinear_plan *plan);

/* How many kernel launches one run takes. */
CLINEAR_API size_t clinear_plan_launches(const clinear_plan *plan);

/* ---- Custom plans ----------------------------------------------------------------------------
 *
 * Since 1.1. An engine's other operations, as plans of one launch. Their programs go through the
 * context's cache and log, and get a trial launch, as clinear's own do. */

typedef struct clinear_custom_desc {
    size_t size;
    const char *title;          /* for the log, and for clinear_plan_kernel */
    const char *const *sources; /* OpenCL C, in parts */
    size_t source_count;

    /* The kernel takes up to 16 buffers, any of which may be NULL, and then one value of up to 896
     * bytes, such as a struct. Given only NULL and zeros, it must touch no buffer. */
    const char *entry;
    const cl_mem *buffers;
    size_t buffer_count;
    const void *value;
    size_t value_size;

    size_t group_size; /* along the grid's first side */
    size_t groups[3];  /* along each side; the last two are 1 if left at 0 */
} clinear_custom_desc;

/* Retains the buffers, and keeps no pointer into `desc`. A program that does not build, or does not
 * launch with that group size, is CLINEAR_BUILD_FAILED. */
CLINEAR_API clinear_status clinear_plan_create_custom(clinear_context *context,
                                                      const clinear_custom_desc *desc,
                                                      clinear_plan **plan, clinear_error *error);

/* ---- Primitives ------------------------------------------------------------------------------
 *
 * Since 1.1. Rounded numerics use a few small operations for which a device may have an
 * instruction. Their names, and those of their branches, may change as kernels' names do. */

/* The primitives' names, such as "dot", then NULL. */
CLINEAR_API const char *clinear_primitive_at(size_t index);

/* Which branch of a primitive the device uses: "portable", or a name such as "nvidia". The first
 * such call, or the first rounded plan, builds and runs the probes. */
CLINEAR_API clinear_status clinear_context_primitive(clinear_context *context,
                                                     const char *primitive, const char **branch,
                                                     clinear_error *error);

/* ---- Kernels and tuning ----------------------------------------------------------------------
 *
 * A kernel is named by its strategy, "team", to which parameters may be added: "team:each=1x8".
 * Strategies and parameters follow the hardware, and may change from one release to the next. */

/* The strategies' names, then NULL. */
CLINEAR_API const char *clinear_strategy_at(size_t index);

/* Every kernel that clinear may choose by itself on some device, then NULL. A plan that forces one
 * is CLINEAR_UNSUPPORTED if that kernel does not suit its device or its description. */
CLINEAR_API const char *clinear_kernel_at(size_t index);

/* Writes the plan's kernel into this device's tuning file. Plans of the same type and numerics,
 * and of that shape or a similar one, then use it, in this context and in later ones. */
CLINEAR_API clinear_status clinear_plan_prefer(const clinear_plan *plan, clinear_error *error);

#ifdef __cplusplus
}
#endif

#endif
