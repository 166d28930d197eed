/* The kernels of a graph. One that is too large for a device is offered with fewer lanes. */

/* Attention, for a few tokens and for a prompt. A lane of NVIDIA's has 255 registers. */
{"attend_crews:lanes=1x1x256,fill=1", ANY_DEVICE, .does = CLN_ATTENTION, .max_m = 15},
{"attend_staged:lanes=4x1x32,each=1x64,fill=1", ANY_DEVICE, .does = CLN_ATTENTION, .least_m = 1025, .max_n = 64, .whole = true},
{"attend_staged:lanes=8x1x32,each=1x128,fill=1", ANY_DEVICE, .does = CLN_ATTENTION, .least_m = 16, .max_n = 64, .whole = true},
{"attend_staged:lanes=8x1x32,each=1x64,fill=1", ANY_DEVICE, .does = CLN_ATTENTION, .least_m = 16, .whole = true},
{"attend_staged:lanes=8x1x32,each=1x32,fill=1", ANY_DEVICE, .does = CLN_ATTENTION, .least_m = 16, .whole = true},
{"attend_tiled:lanes=8x16x1,each=2x4,depth=16,unroll=2,fill=2", MALI, .does = CLN_ATTENTION, .least_m = 16, .max_n = 128},
{"attend_tiled:lanes=8x16x1,each=4x4,depth=32,unroll=8,fill=2", ANY_NVIDIA, .does = CLN_ATTENTION, .least_m = 16},
{"attend_tiled:lanes=16x16x1,each=4x4,depth=32,unroll=8,fill=2", OTHER | AMD, .does = CLN_ATTENTION, .least_m = 16, .max_n = 128, .whole = true},
{"attend_tiled:lanes=16x16x1,each=2x4,depth=32,unroll=4,fill=2", ANY_DEVICE & ~(MALI | SMALLEST), .does = CLN_ATTENTION, .least_m = 16, .max_n = 256},
{"attend_split:lanes=1x1x256,each=4x4,fill=1", ANY_NVIDIA, .does = CLN_ATTENTION},
{"attend_split:lanes=1x1x64,each=1x1,fill=8", MALI | SMALLEST, .does = CLN_ATTENTION},
{"attend_split:lanes=1x1x256,each=4x2,fill=2", OTHER, .does = CLN_ATTENTION},
{"attend_split:lanes=1x1x128,each=2x1,fill=4", ANY_DEVICE, QUANTIZED, .does = CLN_ATTENTION},
{"attend_split:lanes=1x1x128,each=2x2,fill=4", ANY_DEVICE, .does = CLN_ATTENTION},
{"attend_merge:lanes=1x1x64,unroll=4", MALI | SMALLEST, .does = CLN_MERGING},
{"attend_merge:lanes=1x1x64,unroll=16", ANY_DEVICE, .does = CLN_MERGING},
{"blend:lanes=1x2x64,each=2x1", ANY_NVIDIA, .does = CLN_BLENDING, .max_m = 15},
{"blend:lanes=1x16x4,each=4x1", ANY_NVIDIA, .does = CLN_BLENDING},
{"blend:lanes=1x2x32,each=1x1", ANY_DEVICE, .does = CLN_BLENDING, .max_m = 15},
{"blend:lanes=1x8x8,each=1x1", ANY_DEVICE, .does = CLN_BLENDING},

{"heads:lanes=1x1x128", ANY_NVIDIA, QUANTIZED, .does = CLN_HEADS},
{"heads:lanes=1x1x64", ANY_DEVICE, .does = CLN_HEADS},
{"choose:lanes=1x1x128", ANY_DEVICE, .does = CLN_CHOOSING},
{"formula:lanes=1x1x256,unroll=4", ANY_NVIDIA, .does = CLN_FORMULA, .max_k = 1},
{"formula:lanes=1x1x64,unroll=4", ANY_DEVICE, .does = CLN_FORMULA, .max_k = 512},
{"formula:lanes=1x1x128,unroll=8", NVIDIA | OTHER | AMD, .does = CLN_FORMULA, .max_k = 1024},
{"formula:lanes=1x1x256,unroll=8", NVIDIA | OTHER | AMD, .does = CLN_FORMULA, .max_k = 2048},
{"formula:lanes=1x1x256,unroll=16", ANY_NVIDIA, .does = CLN_FORMULA},
{"formula:lanes=1x1x128,unroll=4", MALI | SMALLEST | R600, .does = CLN_FORMULA},
{"formula:lanes=1x1x256,unroll=16", OTHER | AMD, .does = CLN_FORMULA},
{"formula:lanes=1x1x256,unroll=8", ANY_DEVICE, .does = CLN_FORMULA},
{"softmax:lanes=1x1x256,unroll=8", NVIDIA | OTHER | AMD, .does = CLN_SOFTMAX, .max_m = 1024},
{"softmax:lanes=1x1x64,unroll=4", ANY_DEVICE, .does = CLN_SOFTMAX},
{"recur:lanes=1x1x256,depth=16", ANY_NVIDIA, .does = CLN_RECURRENCE},
{"recur:lanes=1x1x64,depth=4", ANY_DEVICE, .does = CLN_RECURRENCE},
{"time_mix:lanes=1x1x64,depth=4", ANY_DEVICE, .does = CLN_TIME_MIX},

#define SMALL_KERNELS(lanes, devices) \
    {"copy:lanes=1x1x" #lanes, devices, .does = CLN_COPY}, \
    {"join:lanes=1x1x" #lanes, devices, .does = CLN_JOIN}, \
    {"argsort:lanes=1x1x" #lanes, devices, .does = CLN_SORTING}, \
    {"group:lanes=1x1x" #lanes, devices, .does = CLN_GROUPING}, \
    {"convolve:lanes=1x1x" #lanes, devices, .does = CLN_CONVOLUTION}, \
    {"accumulate:lanes=1x1x" #lanes, devices, .does = CLN_ACCUMULATION}, \
    {"ramp:lanes=1x1x" #lanes, devices, .does = CLN_RAMP}, \
    {"unfold:lanes=1x1x" #lanes, devices, .does = CLN_UNFOLDING}, \
    {"sweep:lanes=1x1x" #lanes, devices, .does = CLN_SWEEP}, \
    {"splat:lanes=1x1x" #lanes, devices, .does = CLN_SPLAT}, \
    {"resample:lanes=1x1x" #lanes, devices, .does = CLN_RESAMPLING}, \
    {"slide:lanes=1x1x" #lanes, devices, .does = CLN_SLIDE}
SMALL_KERNELS(256, ANY_NVIDIA),
SMALL_KERNELS(64, ANY_DEVICE),
