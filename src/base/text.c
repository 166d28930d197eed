#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* C0 and C1 controls, and the marks that reorder or break a line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

size_t cln_printable_length(const char *text)
{
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return is_control(bytes[0]) ? 0 : 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < least_code[length] || code > 0x10ffff || surrogate || is_control(code) ? 0
                                                                                         : length;
}

void cln_escape(char *out, size_t capacity, const char *text)
{
    enum { ESCAPE_LENGTH = sizeof "\\xNN" - 1 };
    size_t used = 0;
    while (*text) {
        size_t length = cln_printable_length(text);
        size_t written = length ? length : ESCAPE_LENGTH;
        if (used + written >= capacity)
            break;
        if (length)
            memcpy(out + used, text, length);
        else
            snprintf(out + used, capacity - used, "\\x%02x", (unsigned char)*text);
        used += written;
        text += length ? length : 1;
    }
    out[used] = '\0';
}

int cln_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool begins_with(const char *name, const char *part)
{
    for (; *part; name++, part++)
        if (cln_lower(*name) != cln_lower(*part))
            return false;
    return true;
}

bool cln_same_name(const char *a, const char *b)
{
    return begins_with(a, b) && strlen(a) == strlen(b);
}

bool cln_name_holds(const char *name, const char *part)
{
    for (; !begins_with(name, part); name++)
        if (!*name)
            return false;
    return true;
}
