#include "format/format.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

#include <inttypes.h>

#define SUPPORTED(name, values, bytes, ...)                                                        \
    {                                                                                              \
        {#name, CLINEAR_##name, values, bytes, 1}, .twin = __VA_ARGS__                             \
    }
#define NAMED_ONLY(name, id, values, bytes)                                                        \
    {                                                                                              \
        {#name, id, values, bytes, 0}, .twin = NULL                                                \
    }

static const cln_format formats[] = {
    SUPPORTED(F32, 1, 4, cln_twin_f32),
    SUPPORTED(F16, 1, 2, cln_twin_f16),
    SUPPORTED(BF16, 1, 2, cln_twin_bf16, .passes_f16 = true),
    SUPPORTED(Q8_0, 32, 34, cln_twin_q8_0),
    SUPPORTED(Q4_0, 32, 18, cln_twin_q4_0),
    SUPPORTED(Q4_1, 32, 20, cln_twin_q4_1),
    SUPPORTED(Q5_0, 32, 22, cln_twin_q5_0),
    SUPPORTED(Q5_1, 32, 24, cln_twin_q5_1),
    SUPPORTED(Q2_K, 256, 84, cln_twin_q2_k),
    SUPPORTED(Q3_K, 256, 110, cln_twin_q3_k),
    SUPPORTED(Q4_K, 256, 144, cln_twin_q4_k),
    SUPPORTED(Q5_K, 256, 176, cln_twin_q5_k),
    SUPPORTED(Q6_K, 256, 210, cln_twin_q6_k),
    SUPPORTED(IQ4_NL, 32, 18, cln_twin_iq4_nl),
    SUPPORTED(IQ4_XS, 256, 136, cln_twin_iq4_xs),
    SUPPORTED(MXFP4, 32, 17, cln_twin_mxfp4, .passes_f16 = true),
    SUPPORTED(IQ1_S, 256, 50, cln_twin_iq1_s, .book = &cln_codebooks[CLN_IQ1_BOOK]),
    SUPPORTED(IQ1_M, 256, 56, cln_twin_iq1_m, .book = &cln_codebooks[CLN_IQ1_BOOK]),
    SUPPORTED(IQ2_XXS, 256, 66, cln_twin_iq2_xxs, .book = &cln_codebooks[CLN_IQ2_XXS_BOOK]),
    SUPPORTED(IQ2_XS, 256, 74, cln_twin_iq2_xs, .book = &cln_codebooks[CLN_IQ2_XS_BOOK]),
    SUPPORTED(IQ2_S, 256, 82, cln_twin_iq2_s, .book = &cln_codebooks[CLN_IQ2_S_BOOK]),
    SUPPORTED(IQ3_XXS, 256, 98, cln_twin_iq3_xxs, .book = &cln_codebooks[CLN_IQ3_XXS_BOOK]),
    SUPPORTED(IQ3_S, 256, 110, cln_twin_iq3_s, .book = &cln_codebooks[CLN_IQ3_S_BOOK]),
    SUPPORTED(TQ1_0, 256, 54, cln_twin_tq1_0),
    SUPPORTED(TQ2_0, 256, 66, cln_twin_tq2_0),
    SUPPORTED(NVFP4, 64, 36, cln_twin_nvfp4),
    SUPPORTED(Q1_0, 128, 18, cln_twin_q1_0),
    SUPPORTED(Q2_0, 64, 18, cln_twin_q2_0),
    SUPPORTED(F8_E4M3, 1, 1, cln_twin_f8_e4m3),
    NAMED_ONLY(Q8_1, 9, 32, 36),
    NAMED_ONLY(Q8_K, 15, 256, 292),
    NAMED_ONLY(I8, 24, 1, 1),
    NAMED_ONLY(I16, 25, 1, 2),
    NAMED_ONLY(I32, 26, 1, 4),
    NAMED_ONLY(I64, 27, 1, 8),
    NAMED_ONLY(F64, 28, 1, 8),
};

static const cln_format *format_of(clinear_type type)
{
    for (size_t i = 0; i < CLN_COUNT(formats); i++)
        if (formats[i].info.type == type)
            return &formats[i];
    return NULL;
}

const clinear_type_info *clinear_type_get(clinear_type type)
{
    const cln_format *format = format_of(type);
    return format ? &format->info : NULL;
}

const clinear_type_info *clinear_type_find(const char *name)
{
    for (size_t i = 0; name && i < CLN_COUNT(formats); i++)
        if (cln_same_name(formats[i].info.name, name))
            return &formats[i].info;
    return NULL;
}

const clinear_type_info *clinear_type_at(size_t index)
{
    return index < CLN_COUNT(formats) ? &formats[index].info : NULL;
}

clinear_status cln_format_get(clinear_type type, const cln_format **format, clinear_error *error)
{
    *format = format_of(type);
    if (!*format)
        return CLN_UNSUPPORTED(error, "GGUF type %" PRIu32 " is unknown to this release", type);
    if (!(*format)->info.supported)
        return CLN_UNSUPPORTED(error, "type %s is not supported", (*format)->info.name);
    return CLINEAR_OK;
}

clinear_status cln_row_bytes(const cln_format *format, uint64_t k, uint64_t *bytes,
                             clinear_error *error)
{
    const clinear_type_info *info = &format->info;
    if (k % info->block_values != 0)
        return CLN_INVALID(
            error, "a row of %" PRIu64 " values is no whole number of %s blocks of %" PRIu32, k,
            info->name, info->block_values);
    *bytes = cln_mul(k / info->block_values, info->block_bytes);
    return CLINEAR_OK;
}
