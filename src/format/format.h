/* The table of GGUF types. */
#ifndef CLN_FORMAT_H
#define CLN_FORMAT_H

#include "format/codebooks.h"
#include "format/twins.h"

#include <clinear.h>

#include <stdbool.h>

enum { CLN_MAX_BLOCK_VALUES = 256 };

/* A supported format's device decoder is cl/format/NAME.cl, in lower case. */
typedef struct cln_format {
    clinear_type_info info;
    cln_twin *twin;
    const cln_codebook *book;
    bool passes_f16; /* its scales have a range that only bfloats keep */
} cln_format;

/* Finds a supported format, or refuses the type by name. */
clinear_status cln_format_get(clinear_type type, const cln_format **format, clinear_error *error);

/* The same for a type that is known to be supported. */
static inline const cln_format *cln_format_of(clinear_type type)
{
    const cln_format *format = NULL;
    cln_format_get(type, &format, NULL);
    return format;
}

/* The bytes in a row of k values, which must be whole blocks. May be CLN_OVERFLOW. */
clinear_status cln_row_bytes(const cln_format *format, uint64_t k, uint64_t *bytes,
                             clinear_error *error);

static inline bool cln_is_quantized(const cln_format *format)
{
    return format->info.block_values > 1;
}

#endif
