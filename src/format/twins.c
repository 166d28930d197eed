#include "format/twins.h"

#include "format/codebooks.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* ---- Fields ---------------------------------------------------------------------------------- */

static uint32_t u16(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static uint32_t u32(const uint8_t *bytes)
{
    return u16(bytes) | (u16(bytes + 2) << 16);
}

static int i8(uint8_t byte)
{
    return byte < 128 ? byte : byte - 256;
}

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float f16(const uint8_t *bytes)
{
    uint32_t sign = u16(bytes) >> 15;
    uint32_t exponent = u16(bytes) >> 10 & 31;
    uint32_t fraction = u16(bytes) & 1023;
    if (exponent == 0)
        return (float)fraction * (sign ? -0x1p-24F : 0x1p-24F);
    return from_bits(sign << 31 | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
}

/* Field i of an array of `bits`-wide fields, packed as GGUF packs them: the lowest bits of `span`
 * bytes in turn, then the next bits of the same bytes, and so on before the next `span` bytes. */
static int field(const uint8_t *bytes, int bits, int span, int i)
{
    int per_span = span * 8 / bits;
    int byte = i / per_span * span + i % span;
    int shift = i % per_span / span * bits;
    return bytes[byte] >> shift & ((1 << bits) - 1);
}

/* ---- Plain floats ---------------------------------------------------------------------------- */

void cln_twin_f32(const uint8_t *block, float *values)
{
    *values = from_bits(u32(block));
}

void cln_twin_f16(const uint8_t *block, float *values)
{
    *values = f16(block);
}

void cln_twin_bf16(const uint8_t *block, float *values)
{
    *values = from_bits(u16(block) << 16);
}

/* Without its sign, and whether or not it is NaN. */
static float e4m3_size(uint8_t byte)
{
    int exponent = (byte >> 3) & 15, fraction = byte & 7;
    return exponent ? ldexpf((float)(8 + fraction), exponent - 10) : ldexpf((float)fraction, -9);
}

void cln_twin_f8_e4m3(const uint8_t *block, float *values)
{
    *values = (*block & 127) == 127 ? NAN : *block & 128 ? -e4m3_size(*block) : e4m3_size(*block);
}

/* ---- Blocks of 32 ---------------------------------------------------------------------------- */

void cln_twin_q8_0(const uint8_t *block, float *values)
{
    float scale = f16(block);
    for (int i = 0; i < 32; i++)
        values[i] = scale * (float)i8(block[2 + i]);
}

void cln_twin_q4_0(const uint8_t *block, float *values)
{
    float scale = f16(block);
    for (int i = 0; i < 32; i++)
        values[i] = scale * (float)(field(block + 2, 4, 16, i) - 8);
}

void cln_twin_q4_1(const uint8_t *block, float *values)
{
    float scale = f16(block), least = f16(block + 2);
    for (int i = 0; i < 32; i++)
        values[i] = scale * (float)field(block + 4, 4, 16, i) + least;
}

/* 32 fifth bits, then 32 nibbles. */
static int five_bits(const uint8_t *bytes, int i)
{
    return field(bytes, 1, 1, i) << 4 | field(bytes + 4, 4, 16, i);
}

void cln_twin_q5_0(const uint8_t *block, float *values)
{
    float scale = f16(block);
    for (int i = 0; i < 32; i++)
        values[i] = scale * (float)(five_bits(block + 2, i) - 16);
}

void cln_twin_q5_1(const uint8_t *block, float *values)
{
    float scale = f16(block), least = f16(block + 2);
    for (int i = 0; i < 32; i++)
        values[i] = scale * (float)five_bits(block + 4, i) + least;
}

/* ---- K-quants: blocks of 256, whose groups have small scales of their own -------------------- */

void cln_twin_q2_k(const uint8_t *block, float *values)
{
    const uint8_t *groups = block, *quants = block + 16;
    float scale = f16(block + 80), minimum = f16(block + 82);
    for (int i = 0; i < 256; i++)
        values[i] = scale * (float)(groups[i / 16] & 15) * (float)field(quants, 2, 32, i) -
                    minimum * (float)(groups[i / 16] >> 4);
}

void cln_twin_q3_k(const uint8_t *block, float *values)
{
    const uint8_t *high = block, *low = block + 32, *groups = block + 96;
    float scale = f16(block + 108);
    for (int i = 0; i < 256; i++) {
        int group = field(groups + 8, 2, 4, i / 16) << 4 | field(groups, 4, 8, i / 16);
        int quant = field(high, 1, 32, i) << 2 | field(low, 2, 32, i);
        values[i] = scale * (float)(group - 32) * (float)(quant - 4);
    }
}

/* Q4_K and Q5_K open with two f16 and twelve bytes that hold eight 6-bit scales (`which` = 0) and
 * eight 6-bit minimums (`which` = 1). The last four of each borrow the first four's spare bits. */
static float group_factor(const uint8_t *block, int which, int group)
{
    const uint8_t *own = block + (which ? 8 : 4), *shared = block + 12;
    int factor = group < 4 ? own[group] & 63
                           : own[group - 4] >> 6 << 4 | field(shared, 4, 4, which * 4 + group - 4);
    return f16(block + (which ? 2 : 0)) * (float)factor;
}

void cln_twin_q4_k(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++)
        values[i] = group_factor(block, 0, i / 32) * (float)field(block + 16, 4, 32, i) -
                    group_factor(block, 1, i / 32);
}

void cln_twin_q5_k(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        int quant = field(block + 16, 1, 32, i) << 4 | field(block + 48, 4, 32, i);
        values[i] = group_factor(block, 0, i / 32) * (float)quant - group_factor(block, 1, i / 32);
    }
}

void cln_twin_q6_k(const uint8_t *block, float *values)
{
    const uint8_t *low = block, *high = block + 128, *groups = block + 192;
    float scale = f16(block + 208);
    for (int i = 0; i < 256; i++) {
        int quant = field(high, 2, 32, i) << 4 | field(low, 4, 64, i);
        values[i] = scale * (float)i8(groups[i / 16]) * (float)(quant - 32);
    }
}

/* ---- Nibbles that index a table of levels ---------------------------------------------------- */

static const float iq4_levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                     1,    13,   25,  38,  53,  69,  89,  113};

void cln_twin_iq4_nl(const uint8_t *block, float *values)
{
    float scale = f16(block);
    for (int i = 0; i < 32; i++)
        values[i] = scale * iq4_levels[field(block + 2, 4, 16, i)];
}

void cln_twin_iq4_xs(const uint8_t *block, float *values)
{
    float scale = f16(block);
    for (int i = 0; i < 256; i++) {
        int group = field(block + 2, 2, 1, i / 32) << 4 | field(block + 4, 4, 1, i / 32);
        values[i] = scale * (float)(group - 32) * iq4_levels[field(block + 8, 4, 16, i)];
    }
}

static const float doubled_e2m1[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

void cln_twin_mxfp4(const uint8_t *block, float *values)
{
    float half_scale = ldexpf(1, block[0] - 128);
    for (int i = 0; i < 32; i++)
        values[i] = half_scale * doubled_e2m1[field(block + 1, 4, 16, i)];
}

void cln_twin_nvfp4(const uint8_t *block, float *values)
{
    for (int i = 0; i < 64; i++) {
        float half_scale = block[i / 16] == 127 ? 0 : e4m3_size(block[i / 16]) / 2;
        values[i] = half_scale * doubled_e2m1[field(block + 4, 4, 8, i)];
    }
}

/* ---- One or two bits ------------------------------------------------------------------------- */

void cln_twin_q1_0(const uint8_t *block, float *values)
{
    for (int i = 0; i < 128; i++)
        values[i] = field(block + 2, 1, 1, i) ? f16(block) : -f16(block);
}

void cln_twin_q2_0(const uint8_t *block, float *values)
{
    for (int i = 0; i < 64; i++)
        values[i] = f16(block) * (float)(field(block + 2, 2, 1, i) - 1);
}

void cln_twin_tq2_0(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++)
        values[i] = f16(block + 64) * (float)(field(block, 2, 32, i) - 1);
}

/* A byte is a fraction of 256 in base 3. The first digits of `span` bytes come first. */
static int trit(const uint8_t *bytes, int span, int i)
{
    int fraction = bytes[i % span];
    for (int digit = 0; digit < i / span; digit++)
        fraction = fraction * 3 % 256;
    return fraction * 3 / 256;
}

void cln_twin_tq1_0(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        int digit = i < 160   ? trit(block, 32, i)
                    : i < 240 ? trit(block + 32, 16, i - 160)
                              : trit(block + 48, 4, i - 240);
        values[i] = f16(block + 52) * (float)(digit - 1);
    }
}

/* ---- Codebooks ------------------------------------------------------------------------------- */

/* Weight i of a block, in its entry, and with its bit of a field of signs. */
static float signed_value(int book, int entry, uint32_t signs, int i)
{
    const cln_codebook *own = &cln_codebooks[book];
    float size = (float)cln_codebook_value(own, (uint32_t)entry, (uint32_t)i % own->width);
    return (cln_codebook_signs(own, signs) >> (i % 8)) & 1 ? -size : size;
}

static float odd(uint32_t number)
{
    return (float)(2 * number + 1);
}

void cln_twin_iq2_xxs(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        const uint8_t *group = &block[2 + i / 32 * 8];
        uint32_t signs = u32(group + 4) >> (i / 8 % 4 * 7);
        values[i] = f16(block) * odd(group[7] >> 4) / 8 *
                    signed_value(CLN_IQ2_XXS_BOOK, group[i / 8 % 4], signs, i);
    }
}

void cln_twin_iq2_xs(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        uint32_t code = u16(&block[2 + i / 8 * 2]);
        values[i] = f16(block) * odd((uint32_t)field(block + 66, 4, 1, i / 16)) / 8 *
                    signed_value(CLN_IQ2_XS_BOOK, (int)code & 511, code >> 9, i);
    }
}

void cln_twin_iq2_s(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        int entry = block[2 + i / 8] | (field(block + 66, 2, 1, i / 8) << 8);
        values[i] = f16(block) * odd((uint32_t)field(block + 74, 4, 1, i / 16)) / 8 *
                    signed_value(CLN_IQ2_S_BOOK, entry, block[34 + i / 8], i);
    }
}

void cln_twin_iq3_xxs(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        uint32_t group = u32(&block[66 + i / 32 * 4]), signs = group >> (i / 8 % 4 * 7);
        values[i] = f16(block) * odd(group >> 28) / 4 *
                    signed_value(CLN_IQ3_XXS_BOOK, block[2 + i / 4], signs, i);
    }
}

void cln_twin_iq3_s(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        int entry = block[2 + i / 4] | (field(block + 66, 1, 1, i / 4) << 8);
        values[i] = f16(block) * odd((uint32_t)field(block + 106, 4, 1, i / 32)) *
                    signed_value(CLN_IQ3_S_BOOK, entry, block[74 + i / 8], i);
    }
}

/* -1, 0 or 1, shifted by an eighth. */
static float shifted_trit(uint32_t entry, bool downwards, int i)
{
    return (float)(cln_codebook_value(&cln_codebooks[CLN_IQ1_BOOK], entry, (uint32_t)i % 8) - 1) +
           (downwards ? -0.125F : 0.125F);
}

void cln_twin_iq1_s(const uint8_t *block, float *values)
{
    for (int i = 0; i < 256; i++) {
        uint32_t group = u16(&block[34 + i / 32 * 2]), high = (group >> (i / 8 % 4 * 3)) & 7;
        values[i] = f16(block) * odd((group >> 12) & 7) *
                    shifted_trit(block[2 + i / 8] | (high << 8), group >> 15, i);
    }
}

void cln_twin_iq1_m(const uint8_t *block, float *values)
{
    const uint8_t *groups = block + 48;
    const uint8_t scale[2] = {(uint8_t)((groups[1] >> 4) | (groups[3] & 0xf0)),
                              (uint8_t)((groups[5] >> 4) | (groups[7] & 0xf0))};
    for (int i = 0; i < 256; i++) {
        uint32_t high = (uint32_t)field(block + 32, 4, 1, i / 8);
        values[i] = f16(scale) * odd((u16(&block[48 + i / 64 * 2]) >> (i / 16 % 4 * 3)) & 7) *
                    shifted_trit(block[i / 8] | ((high & 7) << 8), high >> 3, i);
    }
}
