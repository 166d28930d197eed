/* Writes programs into the current folder, for compilers that run without their device:
 *
 *     gpu-*.cl   what a small GPU gets by default, for every format and kind of work
 *     any-*.cl   every strategy, with all options on */
#include "op/source.h"
#include "select/choice.h"

#include <stdio.h>
#include <stdlib.h>

static void write_program(const char *set, const cln_variant *variant)
{
    static int count;
    char path[64], *text;
    cln_source source;
    snprintf(path, sizeof path, "%s-%03d-%s-%s.cl", set, count++, variant->format->info.name,
             variant->kernel.strategy->name);
    FILE *file = fopen(path, "w");
    if (!file || cln_source_write(variant, &source, &text, NULL) != CLINEAR_OK)
        exit(EXIT_FAILURE);
    for (cl_uint i = 0; i < source.part_count; i++)
        fputs(source.parts[i], file);
    free(text);
    if (fclose(file) != 0)
        exit(EXIT_FAILURE);
}

static void write_defaults(const cln_format *format)
{
    static const clinear_device_info gpu = {.name = "",
                                            .kind = CLINEAR_DEVICE_INTEGRATED_GPU,
                                            .compute_units = 24,
                                            .local_memory_bytes = 32 << 10,
                                            .max_group_size = 256};
    static const cln_job jobs[] = {{.m = 1, .n = 4096},
                                   {.m = 8, .n = 4096},
                                   {.m = 32, .n = 512},
                                   {.m = 512, .n = 4096},
                                   {.m = 1, .n = 4096, .numerics = CLINEAR_EXACT}};
    cln_limits limits = cln_limits_of(&gpu, 1, true);
    for (size_t i = 0; i < CLN_COUNT(jobs); i++) {
        cln_job job = jobs[i];
        job.format = format, job.k = 4096, job.batch = 1;
        cln_variant variant = {
            .format = format, .numerics = job.numerics, .x_aligned = true, .w_align = 16};
        if (!cln_choice_next(&(cln_choice){.job = &job, .limits = &limits}, &variant.kernel))
            exit(EXIT_FAILURE);
        variant.controlled = cln_tile_m(&variant.kernel) > 1;
        write_program("gpu", &variant);
    }
}

static void write_strategies(const cln_format *format)
{
    bool plain = !cln_is_quantized(format);
    cln_variant variant = {.format = format,
                           .x_type = CLINEAR_F16,
                           .y_type = CLINEAR_BF16,
                           .activation = CLINEAR_GELU,
                           .epilogue = true,
                           .controlled = true,
                           .x_transposed = true,
                           .w_transposed = plain,
                           .w_align = 1,
                           .w_ragged = true};
    for (size_t i = 0; clinear_strategy_at(i); i++)
        if (cln_kernel_parse(clinear_strategy_at(i), &variant.kernel, NULL) == CLINEAR_OK)
            write_program("any", &variant);
}

int main(void)
{
    const cln_format *format;
    for (size_t i = 0; clinear_type_at(i); i++) {
        if (cln_format_get(clinear_type_at(i)->type, &format, NULL) != CLINEAR_OK)
            continue;
        write_defaults(format);
        if (format->info.type == CLINEAR_F16 || format->info.type == CLINEAR_Q4_K)
            write_strategies(format);
    }
    return EXIT_SUCCESS;
}
