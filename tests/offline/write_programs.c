/* Writes programs into the current folder, for compilers that run without their device:
 *
 *     TARGET+*.cl   what that GPU gets by default, for every format, kind of work and operation
 *     any+*.cl      every strategy, with all options on
 *     BRANCH+*.cl   the probe of each branch of a primitive */
#include "ggml/ops/programs.h"
#include "op/packing.h"
#include "support/known.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    known_device device;
} targets[] = {{"cypress", RADEON_5870},
               {"tahiti", RADEON_7970},
               {"gfx906", RADEON_VII},
               {"bdw", INTEL_HD_5500},
               {"acm-g10", ARC_A770}};

static void write_parts(const char *target, const char *name, const char *const *parts,
                        size_t count)
{
    static int serial;
    char path[64];
    snprintf(path, sizeof path, "%s+%03d-%s.cl", target, serial++, name);
    FILE *file = fopen(path, "w");
    for (size_t i = 0; file && i < count; i++)
        fputs(parts[i], file);
    if (!file || fclose(file) != 0)
        exit(EXIT_FAILURE);
}

/* ---- Products -------------------------------------------------------------------------------- */

static void write_program(const char *target, const cln_variant *variant)
{
    cln_source source;
    if (cln_source_write(variant, &source, NULL) != CLINEAR_OK)
        exit(EXIT_FAILURE);
    write_parts(target, variant->job.format->info.name, source.parts, source.part_count);
    cln_source_free(&source);
}

static cln_variant with_all_options(cln_job job)
{
    job.x_transposed = job.w_transposed = !cln_is_quantized(job.format);
    return (cln_variant){.job = job,
                         .x_type = CLINEAR_F16,
                         .y_type = CLINEAR_BF16,
                         .activation = CLINEAR_GELU,
                         .epilogue = true,
                         .controlled = true,
                         .picks_rows = !job.x_transposed,
                         .w_align = 1,
                         .w_tight = true,
                         .w_ragged = true};
}

static void write_default(const char *target, known_device device, cln_variant variant)
{
    cln_limits limits = known_limits(device);
    variant.job.branches = known_branches(device);
    if (!cln_choice_next(&(cln_choice){.job = &variant.job, .limits = &limits}, &variant.kernel))
        exit(EXIT_FAILURE);
    variant.stages_book = cln_stages_book(&variant.kernel, &variant.job, &limits);
    variant.controlled |= cln_tile_m(&variant.kernel) > 1;
    write_program(target, &variant);
}

/* Others spill what r600 cannot hold, so it alone must also take the most awkward operands. */
static void write_defaults(clinear_type type)
{
    const cln_job jobs[] = {known_job(type, 1, 4096, 4096, CLINEAR_FAST),
                            known_job(type, 8, 4096, 4096, CLINEAR_FAST),
                            known_job(type, 32, 128, 4096, CLINEAR_FAST),
                            known_job(type, 2048, 4096, 4096, CLINEAR_FAST),
                            known_job(type, 1, 4096, 4096, CLINEAR_EXACT)};
    for (size_t t = 0; t < CLN_COUNT(targets); t++) {
        write_default(targets[t].name, targets[t].device,
                      (cln_variant){.job = jobs[0],
                                    .activation = CLINEAR_SILU,
                                    .epilogue = true,
                                    .gated = true,
                                    .x_aligned = true,
                                    .w_align = 16});
        for (const cln_job *job = jobs; job < jobs + CLN_COUNT(jobs); job++) {
            write_default(targets[t].name, targets[t].device,
                          (cln_variant){.job = *job, .x_aligned = true, .w_align = 16});
            if (targets[t].device == RADEON_5870)
                write_default(targets[t].name, targets[t].device, with_all_options(*job));
        }
    }
}

/* For the devices that have instructions of their own. */
static void write_rounded(const char *target, known_device device, clinear_type type)
{
    static const uint64_t rows[] = {1, 4, 512};
    for (size_t i = 0; i < (device == H100 ? 3 : 2); i++)
        write_default(target, device,
                      (cln_variant){.job = known_job(type, rows[i], 4096, 4096, CLINEAR_ROUNDED),
                                    .x_aligned = true,
                                    .w_align = 16});
}

static void write_strategies(clinear_type type)
{
    const cln_limits limits = known_limits(AVX2_CPU);
    cln_variant variant = with_all_options(known_job(type, 1, 1, 256, CLINEAR_ROUNDED));
    for (size_t i = 0; cln_strategy_at(i); i++) {
        variant.kernel = cln_plain_kernel(cln_strategy_at(i));
        if (cln_rounds(&variant.kernel) &&
            cln_kernel_objection(&variant.kernel, &variant.job, &limits))
            continue;
        write_program("any", &variant);
        if (variant.kernel.strategy->packs) {
            cln_variant packing = cln_packing_variant(&variant, limits.group_size);
            write_program("any", &packing);
        }
    }
}

static void write_probes(void)
{
    const cln_branch *branch;
    for (size_t i = 0; (branch = cln_branch_at(i)); i++) {
        cln_source source;
        if (cln_source_write_probe(branch, false, &source, NULL) != CLINEAR_OK)
            exit(EXIT_FAILURE);
        write_parts(branch->name, "probe", source.parts, source.part_count);
        cln_source_free(&source);
    }
}

/* ---- The plug-in's graphs -------------------------------------------------------------------- */

static void write_source(const char *target, const plugin_source *source)
{
    write_parts(target, source->entry, source->parts, source->part_count);
}

static void write_attention(const char *target, const plugin_limits *limits,
                            plugin_attention_kind kind)
{
    plugin_source source;
    plugin_write_attend_split(&source, limits, &kind);
    write_source(target, &source);
    if (plugin_write_attend_tiled(&source, limits, &kind).queries)
        write_source(target, &source);
}

static void write_graph_programs(const char *target, known_device device)
{
    static const char *const plain[] = {"argsort", "convolve", "join",
                                        "routing", "slide",    "softmax"};
    static const clinear_type caches[] = {CLINEAR_F16, CLINEAR_Q8_0, CLINEAR_Q4_0};
    const clinear_device_info info = known_info(device);
    const plugin_limits limits = plugin_limits_of(&info);
    plugin_source source;
    for (size_t i = 0; i < CLN_COUNT(plain); i++)
        plugin_write_plain(&source, &limits, plain[i]), write_source(target, &source);
    plugin_write_map(&source, &limits, "activate(a, CLN_SILU) * b"), write_source(target, &source);
    plugin_write_norm(&source, &limits, CLN_RMS_NORM), write_source(target, &source);
    plugin_write_norm(&source, &limits, CLN_GATED_NORM), write_source(target, &source);
    plugin_write_norm(&source, &limits, CLN_CENTRED_NORM), write_source(target, &source);
    for (int i = 0; i < 3; i++) {
        plugin_write_recur(&source, &limits, &(plugin_recurrence_kind){128, i > 0, i > 1, false});
        write_source(target, &source);
    }
    plugin_write_attend_merge(&source, &limits), write_source(target, &source);
    for (const clinear_type *type = caches; type < caches + CLN_COUNT(caches); type++) {
        bool quantized = *type != CLINEAR_F16;
        clinear_type encoded = quantized ? *type : CLINEAR_F32;
        plugin_write_copy(&source, &limits, CLINEAR_F32, *type), write_source(target, &source);
        plugin_write_copy(&source, &limits, *type, CLINEAR_F32), write_source(target, &source);
        plugin_write_heads(
            &source, &limits,
            &(plugin_heads_kind){true, quantized ? 128 : 0, {CLINEAR_F32, encoded, encoded}});
        write_source(target, &source);
        for (uint32_t width = 64; width <= (quantized ? 128 : 256); width *= 2)
            write_attention(target, &limits,
                            (plugin_attention_kind){*type, *type, width, width, 4, width == 256});
    }
}

static void write_attention_by_tiles(const char *target, const char *branch)
{
    const clinear_device_info info = known_info(H100);
    plugin_limits limits = plugin_limits_of(&info);
    limits.tiles = branch;
    for (int i = 0; i < 4; i++) {
        clinear_type type = i / 2 ? CLINEAR_Q8_0 : CLINEAR_F16;
        plugin_source source;
        if (!plugin_write_attend_crews(
                 &source, &limits, &(plugin_attention_kind){type, type, 128, 128, 4, false}, i % 2)
                 .queries)
            exit(EXIT_FAILURE);
        write_source(target, &source);
    }
}

int main(void)
{
    write_probes();
    write_attention_by_tiles("nvidia", "nvidia");
    write_attention_by_tiles("any", "portable");
    for (size_t t = 0; t < CLN_COUNT(targets); t++)
        write_graph_programs(targets[t].name, targets[t].device);
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++) {
        if (type->supported)
            write_defaults(type->type);
        if (type->supported && type->block_values > 1) {
            write_rounded("nvidia", H100, type->type);
            write_rounded("gfx906", RADEON_VII, type->type);
        }
    }
    write_strategies(CLINEAR_F16);
    write_strategies(CLINEAR_Q4_K);
    return EXIT_SUCCESS;
}
