/* Usage: write_programs [TARGET [TYPE | graph | probes]...]
 * Writes programs into the current folder, for compilers that run without their device:
 *
 *     TARGET+*.cl   what that GPU gets by default, for every format, kind of work and operation
 *     any+*.cl      every strategy, with all options on
 *     BRANCH+*.cl   the probe of each branch of a primitive
 *
 * Mesa's targets are written only when named, and then what is named after them, or all.
 */
#include "base/sizes.h"
#include "base/text.h"
#include "cases/usual.h"
#include "op/packing.h"
#include "support/known.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    known_device device;
} named_device;

static const named_device targets[] = {{"cypress", RADEON_5870},
                                       {"tahiti", RADEON_7970},
                                       {"gfx906", RADEON_VII},
                                       {"bdw", INTEL_HD_5500},
                                       {"acm-g10", ARC_A770}};

static const named_device mesa_targets[] = {{"mali-g610", MESA_G610},    {"mali-g52", MESA_G52},
                                            {"mali-t860", MESA_T860},    {"v3d", MESA_V3D},
                                            {"adreno-630", MESA_A630},   {"adreno-750", MESA_A750},
                                            {"radeonsi", MESA_RADEONSI}, {"zink", MESA_ZINK}};

static void write_text(const char *target, const char *name, const cln_text *text)
{
    static int serial;
    char path[64];
    snprintf(path, sizeof path, "%s+%04d-%s.cl", target, serial++, name);
    FILE *file = fopen(path, "w");
    for (size_t i = 0; file && i < text->source.part_count; i++)
        fputs(text->parts[i], file);
    if (!file || fclose(file) != 0)
        exit(EXIT_FAILURE);
}

/* ---- Products -------------------------------------------------------------------------------- */

static void write_program(const char *target, const cln_variant *variant)
{
    cln_text text;
    cln_write_product(variant, &text);
    write_text(target, variant->job.format->info.name, &text);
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
                         .narrow_sides = true,
                         .w_align = 1,
                         .w_tight = true,
                         .w_ragged = true};
}

static void write_default(const char *target, known_device device, cln_variant variant)
{
    cln_profile profile = known_profile(device);
    if (variant.job.numerics->may_round)
        variant.job.branches = known_branches(device);
    bool may_norm = variant.job.normed;
    variant.job.normed = false;
    if (!cln_choice_next(&(cln_choice){.job = &variant.job, .profile = &profile}, &variant.kernel))
        exit(EXIT_FAILURE);
    variant.job.normed = may_norm && cln_gains_by_norming(&variant.kernel, &variant.job);
    variant.stages_book = cln_stages_book(&variant.kernel, &variant.job, &profile);
    variant.controlled |= cln_tile_m(&variant.kernel) > 1;
    variant.gated &= variant.kernel.strategy->gates && variant.kernel.is.n_each % 2 == 0;
    cln_generalize(&variant);
    write_program(target, &variant);
    if (variant.kernel.strategy->packer &&
        (variant.job.format->info.type == CLINEAR_Q8_0 || variant.job.window_sides)) {
        cln_variant packing = cln_packing_variant(&variant, profile.group_size);
        write_program(target, &packing);
    }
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
    for (size_t i = 0; i < CLN_COUNT(rows); i++)
        write_default(target, device,
                      (cln_variant){.job = known_job(type, rows[i], 4096, 4096, CLINEAR_ROUNDED),
                                    .x_aligned = true,
                                    .w_align = 16});
}

static uint32_t alignment_in_a_model(const clinear_type_info *type)
{
    uint32_t of_blocks = CLN_BLOCK_ALIGNMENT(type->block_bytes | CLN_WIDEST_LOAD);
    return type->block_values > 1 ? (uint32_t)cln_max(of_blocks, 4) : 16;
}

/* As a model runs them, for a token, a few tokens and a prompt, with and without rounding: after a
 * norm and with a gate, and with two additions. */
static void write_usual(const named_device *target, const clinear_type_info *type)
{
    static const uint64_t rows[] = {1, 4, 512};
    for (size_t i = 0; i < 4 * CLN_COUNT(rows); i++) {
        bool gated = i % 2;
        cln_job job = known_job(type->type, rows[i / 4], 4096, 4096,
                                i / 2 % 2 ? CLINEAR_ROUNDED : CLINEAR_FAST);
        job.normed = gated;
        write_default(target->name, target->device,
                      (cln_variant){.job = job,
                                    .ending = gated ? &cln_swiglu : &cln_two_additions,
                                    .epilogue = true,
                                    .gated = gated,
                                    .x_aligned = true,
                                    .w_align = alignment_in_a_model(type)});
    }
}

/* A token's experts, added up, where the device has a kernel for that. */
static void write_sums_of_picks(const named_device *target, const clinear_type_info *type)
{
    const cln_profile profile = known_profile(target->device);
    for (int rounds = 0; rounds < 2; rounds++) {
        cln_job job = known_job(type->type, 1, 2048, 768, rounds ? CLINEAR_ROUNDED : CLINEAR_FAST);
        job.batch = 8, job.sums_batch = true;
        if (cln_would_sum(job, &profile))
            write_default(target->name, target->device,
                          (cln_variant){.job = job,
                                        .ending = &cln_weighing,
                                        .sides = {CLN_ONE_COLUMN},
                                        .epilogue = true,
                                        .controlled = true,
                                        .x_aligned = true,
                                        .w_align = alignment_in_a_model(type)});
    }
}

/* Of images, with and without rounding. */
static void write_convolutions(const char *target, known_device device)
{
    for (int rounds = 0; rounds < 2; rounds++) {
        cln_job job =
            known_job(CLINEAR_F16, 4096, 320, 2880, rounds ? CLINEAR_ROUNDED : CLINEAR_FAST);
        job.x_transposed = true, job.window_sides = 2;
        write_default(target, device, (cln_variant){.job = job, .w_align = 16});
    }
}

static void write_invariant(const char *target, known_device device)
{
    for (uint64_t rows = 1; rows <= 512; rows *= 512)
        write_default(target, device,
                      (cln_variant){.job = known_job(CLINEAR_Q4_K, rows, 4096, 4096, CLN_INVARIANT),
                                    .ending = &cln_swiglu,
                                    .epilogue = true,
                                    .gated = true,
                                    .x_aligned = true,
                                    .w_align = 16});
}

static void write_strategies(clinear_type type)
{
    const cln_profile profile = known_profile(AVX2_CPU);
    cln_variant variant = with_all_options(known_job(type, 1, 1, 256, CLINEAR_ROUNDED));
    for (size_t i = 0; clinear_strategy_at(i); i++) {
        variant.kernel = cln_plain_kernel(cln_strategy_at(i));
        if (cln_rounds(&variant.kernel) &&
            cln_kernel_objection(&variant.kernel, &variant.job, &profile))
            continue;
        write_program("any", &variant);
        if (variant.kernel.strategy->primitive == CLN_FMA16) {
            variant.kernel.is.bytes = 2;
            write_program("any", &variant);
        }
        if (variant.kernel.strategy->packer) {
            cln_variant packing = cln_packing_variant(&variant, profile.group_size);
            write_program("any", &packing);
        }
    }
}

static void write_probes(void)
{
    const cln_branch *branch;
    for (size_t i = 0; (branch = cln_branch_at(i)); i++) {
        cln_text text;
        const cln_branches alone = cln_branch_alone(branch);
        cln_write_probe(&alone, false, &text);
        write_text(branch->primitive == CLN_FMA16 ? "fp16" : branch->name, "probe", &text);
    }
}

/* Those that a GPU under Mesa is given. */
static void write_standard_probes(const char *target, known_device device)
{
    cln_text text;
    cln_write_pace(NULL, 16, &text);
    write_text(target, "pace", &text);
    cln_branches standard = known_branches(MESA_ZINK);
    standard.of[CLN_IMAGES] = known_branches(device).of[CLN_IMAGES];
    if (device == MESA_V3D)
        standard.of[CLN_FMA16] = NULL;
    if (known_profile(device).group_size < CLN_PROBE_LANES)
        standard.of[CLN_SUMS] = NULL;
    cln_write_probe(&standard, false, &text);
    write_text(target, "probe", &text);
    for (size_t i = 0; i < CLN_PRIMITIVES; i++) {
        if (standard.of[i] && standard.of[i]->steps_to_beat > 0) {
            cln_write_pace(standard.of[i], 16, &text);
            write_text(target, "pace", &text);
        }
    }
}

/* ---- The plug-in's graphs -------------------------------------------------------------------- */

static void write_step(const char *target, known_device device, cln_job job)
{
    cln_profile profile = known_profile(device);
    if (!job.numerics)
        job.numerics = cln_numerics_get(CLINEAR_ROUNDED), job.branches = known_branches(device);
    if (job.of.raw_tokens && !cln_raw_tokens_for(&job, job.m, &profile))
        return;
    cln_kernel kernel;
    if (!cln_choice_next(&(cln_choice){.job = &job, .profile = &profile}, &kernel))
        exit(EXIT_FAILURE);
    cln_text text;
    cln_write_graph_program(&kernel, &job, &text);
    write_text(target, kernel.strategy->name, &text);
}

/* For NVIDIA, only those that have its instructions. */
static void write_graph_programs(const char *target, known_device device)
{
    cln_job job;
    cln_formula formula;
    for (size_t i = 0; cln_usual_job_at(i, &job, &formula); i++)
        if (device != H100 || job.does == CLN_ATTENTION)
            write_step(target, device, job);
    write_convolutions(target, device);
    if (device != H100)
        write_invariant(target, device);
}

static bool is_wanted(const char *name, char **wanted)
{
    bool is_named = !*wanted;
    for (; *wanted; wanted++)
        is_named |= cln_same_name(name, *wanted);
    return is_named;
}

static int write_for_mesa(const char *name, char **wanted)
{
    const named_device *target = mesa_targets;
    while (strcmp(target->name, name) != 0)
        if (++target == mesa_targets + CLN_COUNT(mesa_targets))
            return fprintf(stderr, "there is no target %s\n", name), EXIT_FAILURE;
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        if (type->supported && is_wanted(type->name, wanted))
            write_usual(target, type), write_sums_of_picks(target, type);
    if (is_wanted("probes", wanted))
        write_standard_probes(name, target->device);
    if (is_wanted("graph", wanted))
        write_graph_programs(name, target->device);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return write_for_mesa(argv[1], argv + 2);
    write_probes();
    write_graph_programs("nvidia", H100);
    for (size_t t = 0; t < CLN_COUNT(targets); t++)
        write_graph_programs(targets[t].name, targets[t].device);
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++) {
        if (type->supported)
            write_defaults(type->type);
        if (type->supported && type->block_values > 1) {
            write_rounded("nvidia", H100, type->type);
            write_rounded("gfx906", RADEON_VII, type->type);
            write_rounded("acm-g10", ARC_A770, type->type);
            for (size_t t = 0; t < CLN_COUNT(targets); t++)
                write_sums_of_picks(&targets[t], type);
        }
    }
    write_strategies(CLINEAR_F16);
    write_strategies(CLINEAR_Q4_K);
    return EXIT_SUCCESS;
}
