#include "format/codebooks.h"

#include "../cl/base/facts.h"
#include "format/codebooks.inc"

#define ENTRIES(name) name##_entries, sizeof name##_entries / sizeof(uint16_t)

const cln_codebook cln_codebooks[CLN_CODEBOOKS] = {
    [CLN_IQ1_BOOK] = {ENTRIES(iq1_s), 8, {0, 1, 2}, 0},
    [CLN_IQ2_XXS_BOOK] = {ENTRIES(iq2_xxs), 8, {8, 25, 43}, 128},
    [CLN_IQ2_XS_BOOK] = {ENTRIES(iq2_xs), 8, {8, 25, 43}, 128},
    [CLN_IQ2_S_BOOK] = {ENTRIES(iq2_s), 8, {8, 25, 43}, 256},
    [CLN_IQ3_XXS_BOOK] = {ENTRIES(iq3_xxs), 4, {4, 12, 20, 28, 36, 44, 52, 62}, 128},
    [CLN_IQ3_S_BOOK] = {ENTRIES(iq3_s), 4, {1, 3, 5, 7, 9, 11, 13, 15}, 256},
};

int cln_codebook_value(const cln_codebook *book, uint32_t entry, uint32_t i)
{
    uint32_t bits = 16 / book->width;
    return book->levels[((uint32_t)book->entries[entry] >> (i * bits)) & ((1U << bits) - 1)];
}

uint32_t cln_codebook_signs(const cln_codebook *book, uint32_t field)
{
    field %= book->sign_fields;
    return book->sign_fields == 256 ? field : field | ((uint32_t)__builtin_parity(field) << 7);
}

size_t cln_codebook_bytes(const cln_codebook *book)
{
    if (!book)
        return 0;
    return book->count * book->width / (book->sign_fields ? 1 : 2);
}

void cln_codebook_expand(const cln_codebook *book, uint8_t *bytes)
{
    for (uint32_t entry = 0; entry < book->count; entry++)
        for (uint32_t i = 0; i < (book->sign_fields ? book->width : 4); i++)
            *bytes++ = (uint8_t)(cln_codebook_value(book, entry, i) +
                                 (book->sign_fields ? CLN_BOOK_ZERO
                                                    : 16 * cln_codebook_value(book, entry, i + 4)));
}
