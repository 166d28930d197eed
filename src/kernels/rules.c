#include "kernels/rules.h"

#include "base/error.h"

#include <pthread.h>

#define ANY_CPU CLN_ANY_CPU
#define WIDE_CPU (CLN_WIDEST_CPU | CLN_WIDE_CPU)
#define R600 CLN_R600_GPU
#define AMD CLN_AMD_GPU
#define BEIGNET CLN_BEIGNET_GPU
#define INTEL (CLN_INTEL_GPU | BEIGNET)
#define NVIDIA CLN_LARGE_NVIDIA_GPU
#define ANY_NVIDIA (NVIDIA | CLN_SMALL_NVIDIA_GPU)
#define OTHER (CLN_OTHER_GPU | CLN_SMALL_NVIDIA_GPU)
#define WITH_TILES (NVIDIA | OTHER)
#define MALI CLN_MALI_GPU
#define ADRENO CLN_ADRENO_GPU
#define SMALLEST (CLN_V3D_GPU | CLN_MIDGARD_GPU)
#define ANY_GPU (R600 | AMD | INTEL | NVIDIA | MALI | ADRENO | SMALLEST | OTHER)

#define ANY_DEVICE (ANY_CPU | ANY_GPU)

#define TYPE(name) CLN_TYPE_BIT(CLINEAR_##name)
#define PLAIN (TYPE(F32) | TYPE(F16) | TYPE(BF16) | TYPE(F8_E4M3))
#define QUANTIZED (~PLAIN)
#define LIKE_8_ROWS (TYPE(Q4_0) | TYPE(Q4_1) | TYPE(Q2_K) | TYPE(Q4_K))
#define TWO_PART (TYPE(Q3_K) | TYPE(Q5_K) | TYPE(Q6_K)) /* twice the registers for a slice */
#define SIGNED_BOOKS (TYPE(IQ2_XXS) | TYPE(IQ2_XS) | TYPE(IQ2_S) | TYPE(IQ3_XXS) | TYPE(IQ3_S))
#define BOOKS (SIGNED_BOOKS | TYPE(IQ1_S) | TYPE(IQ1_M))

/* A rule whose kernel cannot do a job is passed over: exact numerics, say, fall through the teams
 * and streams to the tiles and panels below them. */
/* clang-format off */
static const cln_rule product_rules[] = {
#include "kernels/reported_products.inc"
    /* A token's experts, added up. A work-group has these lanes for each of them. */
    {"chunks:lanes=1x2x16,each=1x2,slice=16", NVIDIA | OTHER | AMD, .is_invariant = true, .sums_batch = true},
    {"dots:lanes=1x2x32,each=1x4,slice=32,depth=32,unroll=1,buffers=1,bytes=1", NVIDIA | OTHER, QUANTIZED, .least_k = 1025, .sums_batch = true},
    {"dots:lanes=1x4x8,each=1x2,slice=32,depth=32,unroll=1,buffers=1,bytes=1", NVIDIA | OTHER, QUANTIZED, .sums_batch = true},
    {"dots:lanes=1x1x16,each=1x2,slice=16,depth=16,unroll=1,buffers=0,bytes=1", AMD | INTEL | ADRENO, QUANTIZED, .sums_batch = true},
    {"dots:lanes=1x1x16,each=1x1,slice=16,depth=16,unroll=1,buffers=0,bytes=1", MALI, QUANTIZED, .sums_batch = true},
    {"team:lanes=1x1x32,each=1x4,slice=16,adjacent=32,unroll=1,fixed=0", NVIDIA | OTHER, .sums_batch = true},
    {"team:lanes=1x1x16,each=1x1,slice=16,adjacent=16,unroll=1,fixed=0", AMD, .sums_batch = true},
    {"team:lanes=1x1x16,each=1x1,slice=16,adjacent=16,unroll=0,fixed=0", ANY_GPU & ~(R600 | SMALLEST | AMD), .sums_batch = true},

    /* Invariant numerics, of which only NVIDIA's have been timed. Few rows go by chunks, and a tile has twice its sums. */
    {"chunks:lanes=1x1x16,each=1x1,slice=4", SMALLEST | R600, .is_invariant = true},
    {"chunks:lanes=1x2x32,each=1x1,slice=8", MALI, .max_m = 1, .is_invariant = true},
    {"chunks:lanes=1x1x64,each=4x1,slice=4", MALI, .is_invariant = true},
    {"chunks:lanes=1x32x4,each=4x2,slice=8", ANY_GPU, .max_m = 8, .max_k = 256, .is_invariant = true},
    {"chunks:lanes=1x1x128,each=1x8,slice=32", NVIDIA, QUANTIZED, .max_m = 1, .least_k = 4096, .min_fill = 300, .is_invariant = true},
    {"chunks:lanes=1x2x64,each=1x4,slice=32", NVIDIA, .max_m = 1, .is_invariant = true},
    {"chunks:lanes=1x2x32,each=1x2,slice=16", ANY_GPU, .max_m = 1, .is_invariant = true},
    {"chunks:lanes=1x2x32,each=4x2,slice=8", ANY_GPU, .max_m = 16, .is_invariant = true},
    {"tile:lanes=16x16x1,each=8x4,slice=8,depth=32,adjacent=8,unroll=8,buffers=1", NVIDIA, .min_fill = 90, .is_invariant = true},
    {"tile:lanes=8x8x1,each=4x4,slice=4,depth=16,adjacent=8,unroll=4,buffers=1", ANY_GPU, .is_invariant = true},

    /* Kernels that round, and on NVIDIA's large GPUs all quantized matvec. */
    {"stream:each=1x64,depth=16384,unroll=4,rounds=1",
     WIDE_CPU, TYPE(Q8_0) | TYPE(Q4_K) | TYPE(Q5_K) | TYPE(Q6_K), .max_m = 1},
    {"stream:each=1x64,depth=16384,unroll=2,rounds=1", WIDE_CPU, QUANTIZED, .max_m = 1},
    {"stream:each=1x64,depth=16384,unroll=1,rounds=1", ANY_CPU, QUANTIZED, .max_m = 1},
    {"stream:each=2x64,depth=4096,unroll=2,rounds=1", ANY_CPU, QUANTIZED, .max_m = 2},
    {"stream:each=4x64,depth=4096,unroll=2,rounds=1", WIDE_CPU, QUANTIZED, .max_m = 16},
    {"dots:lanes=1x1x256,each=1x1,slice=16,depth=16,unroll=1,buffers=1,bytes=1",
     NVIDIA, QUANTIZED, .max_m = 1, .max_n = 64},
    {"team:lanes=1x1x256,each=1x1,slice=16,adjacent=32,unroll=4,fixed=0",
     NVIDIA, QUANTIZED, .max_m = 1, .max_n = 256, .least_k = 2048},
    /* Experts have short rows, and very many of them. */
    {"dots:lanes=1x16x8,each=1x2,slice=32,depth=32,unroll=1,buffers=1,bytes=1",
     NVIDIA | OTHER, TYPE(Q4_K) | TYPE(Q5_K) | TYPE(Q6_K), .max_m = 1, .max_k = 768, .min_fill = 200},
    {"crew:lanes=4x32x1,each=2x2,depth=256,adjacent=4,unroll=4", WITH_TILES, QUANTIZED, .least_m = 3, .max_m = 8, .min_fill = 600},
    {"crew:lanes=4x32x1,each=4x2,depth=256,adjacent=4,unroll=4", WITH_TILES, QUANTIZED, .least_m = 9, .max_m = 16, .min_fill = 600},
    /* An encoder's narrow layers, over many patches. */
    {"crew:lanes=4x32x1,each=16x2,depth=128,adjacent=4,unroll=2", WITH_TILES, PLAIN, .least_m = 1025, .max_n = 1024, .min_fill = 150},
#include "kernels/fitted.inc"
#include "kernels/mobile_rules.inc"
    {"dots:lanes=1x16x16,each=1x1,slice=16,depth=16,unroll=1,buffers=1,bytes=1", AMD, QUANTIZED, .max_m = 1},
    {"dots:lanes=1x16x16,each=2x1,slice=16,depth=16,unroll=1,buffers=1,bytes=1", AMD, QUANTIZED, .max_m = 4},
    {"dots:lanes=1x4x32,each=1x4,slice=16,depth=16,unroll=1,buffers=1,bytes=1", INTEL, QUANTIZED, .max_m = 1},
    {"dots:lanes=1x4x32,each=1x2,slice=32,depth=32,unroll=1,buffers=1,bytes=1", OTHER, QUANTIZED, .max_m = 1},
    {"dots:lanes=1x4x16,each=2x2,slice=16,depth=16,unroll=1,buffers=1,bytes=1", INTEL | OTHER, QUANTIZED, .max_m = 4},
    {"dots:lanes=1x4x32,each=4x4,slice=16,depth=16,unroll=1,buffers=1,bytes=1", OTHER, QUANTIZED, .max_m = 8},

    /* Rounded prompts without tiles. AMD and Intel have fewer registers, and f16 pays only in patches
     * that are too large for them. */
    {"quilt:lanes=8x16x1,each=8x4,depth=64,adjacent=8,buffers=1,bytes=1", NVIDIA | OTHER, QUANTIZED, .least_m = 33, .min_fill = 150},
    {"quilt:lanes=16x16x1,each=4x2,depth=128,adjacent=8,buffers=1,bytes=1", NVIDIA | OTHER, QUANTIZED, .least_m = 33},
    {"quilt:lanes=8x32x1,each=8x2,depth=64,adjacent=8,buffers=1,bytes=1", AMD, QUANTIZED, .least_m = 33},
    {"quilt:lanes=8x16x1,each=8x2,depth=32,adjacent=4,buffers=0,bytes=1", INTEL, QUANTIZED, .least_m = 33},
    {"quilt:lanes=8x16x1,each=2x1,depth=128,adjacent=8,buffers=0,bytes=1", AMD | INTEL, QUANTIZED, .least_m = 9},
    {"quilt:lanes=8x16x1,each=2x1,depth=256,adjacent=8,buffers=1,bytes=1", NVIDIA | OTHER, QUANTIZED, .least_m = 9},

    /* CPUs: stream w while memory is the limit, and pack it once arithmetic is. */
    {"panel:each=1x64,depth=256,adjacent=8,unroll=1", ANY_CPU, .max_m = 1, .layouts = CLN_W_TRANSPOSED},
    {"stream:each=1x64,depth=16384,unroll=2,rounds=0", WIDE_CPU, QUANTIZED, .max_m = 1},
    {"stream:each=1x64,depth=16384,unroll=1,rounds=0", ANY_CPU, QUANTIZED, .max_m = 1},
    {"stream:each=1x64,depth=16384,unroll=4,rounds=0", ANY_CPU, .max_m = 1},
    {"stream:each=2x64,depth=4096,unroll=2,rounds=0", ANY_CPU, .max_m = 2, .layouts = CLN_UNTRANSPOSED},
    {"stream:each=4x64,depth=4096,unroll=2,rounds=0", WIDE_CPU, .max_m = 8, .layouts = CLN_UNTRANSPOSED},
    {"panel:each=1x32,depth=256,adjacent=8,unroll=1", ANY_CPU, .max_m = 1},
    {"panel:each=288x192,depth=384,adjacent=16,unroll=12", CLN_WIDEST_CPU, .min_fill = 800},
    {"panel:each=288x64,depth=384,adjacent=16,unroll=12", .devices = CLN_WIDEST_CPU},
    {"panel:each=258x128,depth=512,adjacent=8,unroll=6", WIDE_CPU, .min_fill = 800},
    {"panel:each=258x32,depth=512,adjacent=8,unroll=6", .devices = WIDE_CPU},
    {"panel:each=258x64,depth=256,adjacent=8,unroll=3", .devices = CLN_NARROW_CPU},

    /* Any GPU, one row of x and a transposed w. */
    {"team:lanes=1x32x8,each=1x1,slice=4,adjacent=1,unroll=2,fixed=0",
     ANY_GPU, .max_m = 1, .layouts = CLN_W_TRANSPOSED, .min_fill = 200},
    {"team:lanes=1x16x16,each=1x1,slice=4,adjacent=1,unroll=4,fixed=0",
     ANY_GPU, .max_m = 1, .layouts = CLN_W_TRANSPOSED},

    /* Attention without flash: the heads that share a cache's short rows, and then its long ones. */
    {"team:lanes=1x16x8,each=4x2,slice=8,adjacent=8,unroll=2,fixed=0",
     NVIDIA | OTHER, PLAIN, .least_m = 2, .max_m = 8, .max_k = 256, .layouts = CLN_UNTRANSPOSED, .min_fill = 100},
    {"team:lanes=1x1x128,each=4x2,slice=8,adjacent=32,unroll=2,fixed=0",
     NVIDIA, PLAIN, .least_m = 2, .max_m = 8, .max_n = 256, .layouts = CLN_UNTRANSPOSED, .min_fill = 150},

    /* NVIDIA's large GPUs, one row of x: the team's size follows k, and its rows follow n. */
    {"team:lanes=1x1x64,each=1x2,slice=8,adjacent=32,unroll=1,fixed=0",
     NVIDIA, PLAIN, .max_m = 1, .max_k = 1024},
    {"team:lanes=1x1x256,each=1x1,slice=8,adjacent=32,unroll=2,fixed=0",
     NVIDIA, TYPE(F32), .max_m = 1},
    {"team:lanes=1x1x64,each=1x2,slice=8,adjacent=32,unroll=2,fixed=0",
     NVIDIA, TYPE(F8_E4M3), .max_m = 1, .min_fill = 1000},
    {"team:lanes=1x1x128,each=1x2,slice=8,adjacent=32,unroll=2,fixed=0", NVIDIA, PLAIN, .max_m = 1},
    {"team:lanes=1x1x64,each=1x4,slice=16,adjacent=32,unroll=1,fixed=0",
     NVIDIA, .max_m = 1, .max_k = 1024},
    {"team:lanes=1x1x256,each=1x1,slice=16,adjacent=32,unroll=4,fixed=0",
     NVIDIA, .max_m = 8, .max_n = 256, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x1x128,each=1x8,slice=32,adjacent=32,unroll=1,fixed=1",
     NVIDIA, TYPE(Q4_0), .max_m = 1, .min_fill = 700},
    {"team:lanes=1x1x64,each=1x8,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, TYPE(Q4_K) | TYPE(Q6_K), .max_m = 1, .min_fill = 5000},
    {"team:lanes=1x1x128,each=1x8,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, LIKE_8_ROWS, .max_m = 1, .min_fill = 300},
    {"team:lanes=1x1x64,each=1x4,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, TYPE(Q3_K) | TYPE(Q5_K), .max_m = 1, .min_fill = 600},
    {"team:lanes=1x1x128,each=1x4,slice=32,adjacent=32,unroll=1,fixed=1",
     NVIDIA, TYPE(Q5_0), .max_m = 1},
    {"team:lanes=1x1x128,each=1x4,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, TYPE(Q8_0), .max_m = 1, .max_k = 8192},
    {"team:lanes=1x1x128,each=1x4,slice=16,adjacent=32,unroll=2,fixed=1",
     NVIDIA, TYPE(Q8_0), .max_m = 1},
    {"team:lanes=1x1x128,each=1x4,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, .max_m = 1},

    /* NVIDIA's large GPUs, a few rows. */
    {"team:lanes=1x1x128,each=4x8,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, PLAIN, .max_m = 4, .max_k = 1024, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x1x128,each=2x2,slice=8,adjacent=32,unroll=2,fixed=0",
     NVIDIA, PLAIN, .max_m = 2, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x1x64,each=2x8,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, .max_m = 2, .max_k = 1024, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x1x128,each=2x8,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, .max_m = 2, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x1x128,each=4x8,slice=16,adjacent=32,unroll=1,fixed=1",
     NVIDIA, .max_m = 4, .layouts = CLN_UNTRANSPOSED},

    /* r600 cannot spill, and its compiler keeps the arrays of a team in registers only with slices of 4. */
    {"team:lanes=1x1x64,each=1x4,slice=4,adjacent=64,unroll=1,fixed=0", R600, .max_m = 1},
    {"team:lanes=1x1x64,each=4x2,slice=4,adjacent=64,unroll=1,fixed=0",
     R600, .max_m = 16, .layouts = CLN_UNTRANSPOSED},

    /* AMD runs 64 lanes together, and has a second wave to hide a load only within 128 registers. */
    {"team:lanes=1x1x64,each=1x2,slice=16,adjacent=64,unroll=1,fixed=0", AMD, TWO_PART, .max_m = 1},
    {"team:lanes=1x1x64,each=1x4,slice=8,adjacent=64,unroll=1,fixed=0", AMD, .max_m = 1},
    {"team:lanes=1x1x64,each=4x2,slice=4,adjacent=64,unroll=1,fixed=0",
     AMD, .max_m = 16, .layouts = CLN_UNTRANSPOSED},

    /* Other GPUs: few registers, small groups, and few programs to build. */
    {"team:lanes=1x1x64,each=1x2,slice=8,adjacent=32,unroll=2,fixed=0", INTEL | OTHER, PLAIN, .max_m = 1},
    {"team:lanes=1x1x128,each=1x4,slice=8,adjacent=32,unroll=1,fixed=0", OTHER, TYPE(Q8_0), .max_m = 1, .least_k = 2048},
    {"team:lanes=1x1x128,each=1x4,slice=16,adjacent=32,unroll=1,fixed=0", OTHER, .max_m = 1, .least_k = 2048},
    {"team:lanes=1x2x32,each=1x2,slice=16,adjacent=32,unroll=0,fixed=0", BEIGNET, TWO_PART | BOOKS, .max_m = 1},
    {"team:lanes=1x2x32,each=1x4,slice=16,adjacent=32,unroll=0,fixed=0", BEIGNET, .max_m = 1},
    {"team:lanes=1x2x32,each=1x2,slice=16,adjacent=32,unroll=1,fixed=0", INTEL, TWO_PART | BOOKS, .max_m = 1},
    {"team:lanes=1x2x32,each=1x4,slice=16,adjacent=32,unroll=1,fixed=0", INTEL | OTHER, .max_m = 1},
    {"team:lanes=1x2x32,each=4x2,slice=8,adjacent=32,unroll=0,fixed=0", INTEL, .max_m = 16, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x2x32,each=4x2,slice=8,adjacent=32,unroll=1,fixed=0",
     OTHER, TWO_PART | SIGNED_BOOKS, .max_m = 16, .layouts = CLN_UNTRANSPOSED},
    {"team:lanes=1x2x32,each=4x4,slice=8,adjacent=32,unroll=1,fixed=0",
     OTHER, .max_m = 16, .layouts = CLN_UNTRANSPOSED},

    /* Sums in index order for a few rows: a lane for each output, with its neighbours' help to load. */
    {"tile:lanes=1x32x1,each=1x1,slice=16,depth=64,adjacent=32,unroll=32,buffers=2",
     NVIDIA, .max_m = 1, .min_fill = 250},
    {"tile:lanes=4x32x1,each=1x1,slice=16,depth=128,adjacent=32,unroll=32,buffers=1",
     NVIDIA, .max_m = 4},
    {"tile:lanes=4x16x1,each=1x1,slice=8,depth=32,adjacent=16,unroll=16,buffers=1",
     ANY_GPU & ~NVIDIA, .max_m = 16},

    /* NVIDIA's large GPUs, any batch. A last round that is half empty can double the time, so these compete. */
    {"team:lanes=1x1x128,each=8x8,slice=8,adjacent=32,unroll=1,fixed=1",
     NVIDIA, .layouts = CLN_UNTRANSPOSED, .cost = {1214, 147, 2, 1024, 0, 0}},
    {"team:lanes=1x1x64,each=8x8,slice=8,adjacent=32,unroll=1,fixed=1",
     NVIDIA, .layouts = CLN_UNTRANSPOSED, .cost = {2009, 247, 4, 512, 0, 0}},
    {"team:lanes=1x1x64,each=12x8,slice=4,adjacent=32,unroll=2,fixed=1",
     NVIDIA, .layouts = CLN_UNTRANSPOSED, .cost = {2880, 334, 4, 512, 0, 0}},
    {"team:lanes=1x2x64,each=11x5,slice=8,adjacent=16,unroll=1,fixed=1",
     NVIDIA, .layouts = CLN_UNTRANSPOSED, .cost = {1354, 791, 3, 512, 0, 0}},
    {"tile:lanes=2x4x32,each=8x4,slice=4,depth=128,adjacent=4,unroll=4,buffers=1",
     NVIDIA, .cost = {1071, 3679, 3, 256, 0, 0}},
    {"tile:lanes=4x4x16,each=8x4,slice=4,depth=64,adjacent=4,unroll=4,buffers=2",
     NVIDIA, .cost = {3750, 3596, 3, 128, 0, 0}},
    {"tile:lanes=4x4x8,each=8x8,slice=4,depth=64,adjacent=4,unroll=8,buffers=2",
     NVIDIA, .cost = {4151, 6276, 3, 128, 0, 0}},
    {"tile:lanes=4x32x1,each=4x1,slice=8,depth=64,adjacent=32,unroll=32,buffers=2",
     NVIDIA, .cost = {14000, 6200, 4, 0, 0, 0}},
    {"tile:lanes=8x8x2,each=8x8,slice=4,depth=32,adjacent=8,unroll=16,buffers=2",
     NVIDIA, .cost = {3659, 24088, 3, 64, 0, 0}},
    {"tile:lanes=16x16x1,each=4x4,slice=4,depth=32,adjacent=8,unroll=32,buffers=1",
     NVIDIA, .cost = {12339, 28345, 4, 0, 0, 0}},
    {"tile:lanes=16x16x1,each=8x8,slice=4,depth=32,adjacent=8,unroll=32,buffers=1",
     NVIDIA, TYPE(F32), .cost = {0, 90877, 1, 64, 0, 0}},
    {"tile:lanes=16x16x1,each=8x8,slice=4,depth=32,adjacent=8,unroll=16,buffers=1",
     NVIDIA, ~TYPE(F32), .cost = {0, 90877, 1, 64, 0, 0}},

    /* Other GPUs, any batch; and what is left when a device's limits or its compiler rule out the rest. */
    {"tile:lanes=16x16x1,each=8x4,slice=8,depth=32,adjacent=8,unroll=8,buffers=1",
     OTHER, .least_m = 65, .min_fill = 90},
    {"tile:lanes=16x16x1,each=8x4,slice=4,depth=16,adjacent=8,unroll=4,buffers=1",
     AMD | INTEL, ~(TWO_PART | SIGNED_BOOKS | TYPE(Q5_0)), .min_fill = 400},
    {"tile:lanes=16x16x1,each=4x4,slice=4,depth=16,adjacent=8,unroll=8,buffers=1",
     ANY_GPU, .min_fill = 200},
    {"tile:lanes=8x8x1,each=4x4,slice=4,depth=8,adjacent=8,unroll=8,buffers=1", .devices = AMD | MALI},
    {"tile:lanes=8x8x1,each=4x4,slice=8,depth=16,adjacent=8,unroll=8,buffers=1",
     .devices = ANY_GPU},
    {"team:lanes=1x1x8,each=1x4,slice=32,adjacent=8,unroll=1,fixed=0", .devices = ANY_GPU & ~R600},
    {"simple:lanes=1x32x1,slice=8", .devices = ANY_GPU},
    {"simple:lanes=1x1x1,slice=8", .devices = ANY_DEVICE},
};

static const cln_rule graph_rules[] = {
#include "kernels/reported_graph.inc"
#include "kernels/graph_rules.inc"
};
/* clang-format on */

const cln_rule *cln_rule_at(cln_operation does, size_t index)
{
    if (does == CLN_PRODUCT)
        return index < CLN_COUNT(product_rules) ? &product_rules[index] : NULL;
    return index < CLN_COUNT(graph_rules) ? &graph_rules[index] : NULL;
}

/* Each is parsed when first wanted, since parsing them all would delay a first result. */
cln_kernel cln_kernel_of(const cln_rule *rule)
{
    static cln_kernel of_products[CLN_COUNT(product_rules)], of_graphs[CLN_COUNT(graph_rules)];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    cln_kernel *kernel = rule->does == CLN_PRODUCT ? &of_products[rule - product_rules]
                                                   : &of_graphs[rule - graph_rules];
    pthread_mutex_lock(&lock);
    if (!kernel->strategy)
        cln_kernel_parse(rule->kernel, kernel, NULL);
    pthread_mutex_unlock(&lock);
    return *kernel;
}

const char *clinear_kernel_at(size_t index)
{
    return index < CLN_COUNT(product_rules) ? product_rules[index].kernel : NULL;
}
