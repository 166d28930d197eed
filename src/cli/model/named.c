#include "cli/model/named.h"

#include "base/sizes.h"

/* Stable Diffusion's U-Net and decoder at 512x512, and whisper-small. */
static const struct {
    cli_shape shape;
    cln_taps taps;
} convolutions[] = {
    {{4096, 320, 2880}, {3, 3, 1}},   {{1024, 640, 5760}, {3, 3, 1}},
    {{256, 1280, 11520}, {3, 3, 1}},  {{64, 1280, 11520}, {3, 3, 1}},
    {{16384, 512, 4608}, {3, 3, 1}},  {{65536, 256, 2304}, {3, 3, 1}},
    {{262144, 128, 1152}, {3, 3, 1}}, {{3000, 768, 240}, {3, 1, 1}},
    {{1500, 768, 2304}, {3, 1, 2}},
};

/* A line serves sizes within a factor of 4, so steps of 16 leave no gap. */
enum { SIZE_STEP = 16 };

static const struct {
    cln_job least;
    size_t sizes;
} ladders[CLI_WORK_COUNT] = {
    [CLI_UNFOLD] = {{CLN_UNFOLDING, .m = 1 << 16, .window_sides = 2}, 3},
    [CLI_SWEEP] = {{CLN_SWEEP, .m = 1 << 16}, 3},
    [CLI_SPLAT] = {{CLN_SPLAT, .m = 1 << 14}, 2},
    [CLI_RESAMPLE] = {{CLN_RESAMPLING, .m = 1 << 16}, 3},
    [CLI_JOIN] = {{CLN_JOIN, .m = 1 << 16}, 3},
    [CLI_RAMP] = {{CLN_RAMP, .m = 1 << 8}, 2},
    [CLI_ARGSORT] = {{CLN_SORTING, .m = 1 << 13}, 2},
    [CLI_ACCUMULATE] = {{CLN_ACCUMULATION, .m = 1, .k = 1 << 13}, 2},
};

static size_t shape_count(const cli_arguments *arguments)
{
    return arguments->shape_count ? arguments->shape_count : CLN_COUNT(convolutions);
}

/* A shape does not say how its k divides into taps and channels. */
static cln_taps likely_taps(uint64_t k)
{
    return (cln_taps){k % 3 ? 1 : 3, k % 9 ? 1 : 3, 1};
}

static cln_work convolution_at(const cli_arguments *arguments, size_t index)
{
    size_t at = index % shape_count(arguments);
    const cli_shape shape = arguments->shape_count ? arguments->shapes[at] : convolutions[at].shape;
    clinear_type type =
        arguments->type_count ? arguments->types[index / shape_count(arguments)] : CLINEAR_F16;
    return (cln_work){{CLN_PRODUCT, cln_format_of(type), shape.m, shape.n, shape.k,
                       .x_transposed = true, .window_sides = 2},
                      .tokens = 1,
                      .taps =
                          arguments->shape_count ? likely_taps(shape.k) : convolutions[at].taps};
}

/* Running sums grow along their row. */
static cln_work rung_at(cli_work_id id, size_t index)
{
    cln_work work = {ladders[id].least, .tokens = 1};
    while (index-- > 0)
        *(work.job.k ? &work.job.k : &work.job.m) *= SIZE_STEP;
    return work;
}

bool cli_named_work_at(const cli_arguments *arguments, size_t index, cln_work *work)
{
    for (cli_work_id id = 0; id < CLI_WORK_COUNT; id++) {
        size_t count = !(arguments->works & CLI_WORK_BIT(id)) ? 0
                       : id == CLI_CONV_2D
                           ? shape_count(arguments) * (size_t)cln_max(arguments->type_count, 1)
                           : ladders[id].sizes;
        if (index < count) {
            *work = id == CLI_CONV_2D ? convolution_at(arguments, index) : rung_at(id, index);
            return true;
        }
        index -= count;
    }
    return false;
}
