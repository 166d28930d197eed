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
    NAMED_ONLY(Q8_1, 9, 32, 36),
    NAMED_ONLY(Q8_K, 15, 256, 292),
    NAMED_ONLY(IQ2_XXS, 16, 256, 66),
    NAMED_ONLY(IQ2_XS, 17, 256, 74),
    NAMED_ONLY(IQ3_XXS, 18, 256, 98),
    NAMED_ONLY(IQ1_S, 19, 256, 50),
    NAMED_ONLY(IQ3_S, 21, 256, 110),
    NAMED_ONLY(IQ2_S, 22, 256, 82),
    NAMED_ONLY(I8, 24, 1, 1),
    NAMED_ONLY(I16, 25, 1, 2),
    NAMED_ONLY(I32, 26, 1, 4),
    NAMED_ONLY(I64, 27, 1, 8),
    NAMED_ONLY(F64, 28, 1, 8),
    NAMED_ONLY(IQ1_M, 29, 256, 56),
    NAMED_ONLY(TQ1_0, 34, 256, 54),
    NAMED_ONLY(TQ2_0, 35, 256, 66),
    NAMED_ONLY(NVFP4, 40, 64, 36),
    NAMED_ONLY(Q1_0, 41, 128, 18),
    NAMED_ONLY(Q2_0, 42, 64, 18),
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
