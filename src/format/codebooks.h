/* The tables in which IQ formats look up four or eight weights at once. */
#ifndef CLN_CODEBOOKS_H
#define CLN_CODEBOOKS_H

#include <stddef.h>
#include <stdint.h>

typedef struct cln_codebook {
    const uint16_t *entries;
    uint32_t count, width;
    uint8_t levels[8];
    uint32_t sign_fields; /* 256; 128 if the eighth sign makes the minuses even; or 0 for none */
} cln_codebook;

enum {
    CLN_IQ1_BOOK,
    CLN_IQ2_XXS_BOOK,
    CLN_IQ2_XS_BOOK,
    CLN_IQ2_S_BOOK,
    CLN_IQ3_XXS_BOOK,
    CLN_IQ3_S_BOOK,
    CLN_CODEBOOKS
};
extern const cln_codebook cln_codebooks[CLN_CODEBOOKS];

int cln_codebook_value(const cln_codebook *book, uint32_t entry, uint32_t i);

/* The eight signs that a field stands for. */
uint32_t cln_codebook_signs(const cln_codebook *book, uint32_t field);

/* As cl/decode/codebooks.cl reads it: a byte for each value, or a nibble if there are no signs.
 * NULL has no bytes. */
enum { CLN_MAX_CODEBOOK_BYTES = 8192 };
size_t cln_codebook_bytes(const cln_codebook *book);
void cln_codebook_expand(const cln_codebook *book, uint8_t *bytes);

#endif
