/* Writes programs into the current folder, for compilers that run without their device:
 *
 *     TARGET+*.cl   what that GPU gets by default, for every format and kind of work
 *     any+*.cl      every strategy, with all options on */
#include "op/source.h"
#include "support/known.h"

#include <stdio.h>
#include <stdlib.h>

static void write_program(const char *target, const cln_variant *variant)
{
    static int count;
    char path[64];
    cln_source source;
    snprintf(path, sizeof path, "%s+%03d-%s-%s.cl", target, count++, variant->job.format->info.name,
             variant->kernel.strategy->name);
    FILE *file = fopen(path, "w");
    if (!file || cln_source_write(variant, &source, NULL) != CLINEAR_OK)
        exit(EXIT_FAILURE);
    for (cl_uint i = 0; i < source.part_count; i++)
        fputs(source.parts[i], file);
    cln_source_free(&source);
    if (fclose(file) != 0)
        exit(EXIT_FAILURE);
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
                         .w_ragged = true};
}

static void write_default(const char *target, known_device device, cln_variant variant)
{
    cln_limits limits = known_limits(device);
    if (!cln_choice_next(&(cln_choice){.job = &variant.job, .limits = &limits}, &variant.kernel))
        exit(EXIT_FAILURE);
    variant.controlled |= cln_tile_m(&variant.kernel) > 1;
    write_program(target, &variant);
}

/* Others spill what r600 cannot hold, so it alone must also take the most awkward operands. */
static void write_defaults(clinear_type type)
{
    static const struct {
        const char *name;
        known_device device;
    } targets[] = {{"cypress", RADEON_5870},
                   {"tahiti", RADEON_7970},
                   {"gfx906", RADEON_VII},
                   {"bdw", INTEL_HD_5500},
                   {"acm-g10", ARC_A770}};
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

static void write_strategies(clinear_type type)
{
    cln_variant variant = with_all_options(known_job(type, 1, 1, 256, CLINEAR_FAST));
    for (size_t i = 0; clinear_strategy_at(i); i++)
        if (cln_kernel_parse(clinear_strategy_at(i), &variant.kernel, NULL) == CLINEAR_OK)
            write_program("any", &variant);
}

int main(void)
{
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++)
        if (type->supported)
            write_defaults(type->type);
    write_strategies(CLINEAR_F16);
    write_strategies(CLINEAR_Q4_K);
    return EXIT_SUCCESS;
}
