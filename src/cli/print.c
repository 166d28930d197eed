#include "cli/print.h"

#include "base/host.h"
#include "base/sizes.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* ---- Text ------------------------------------------------------------------------------------ */

cli_text cli_safe(const char *text)
{
    cli_text safe;
    cln_escape(safe.text, sizeof safe.text, text);
    return safe;
}

cli_text cli_without_paths(const char *text)
{
    const char *first = strpbrk(text, CLN_SLASHES), *last = cln_file_name(text);
    while (first && first > text && first[-1] != ' ')
        first--;
    cli_text left;
    if (first)
        snprintf(left.text, sizeof left.text, "%.*sPATH%s", (int)(first - text), text,
                 last + strcspn(last, " "));
    else
        snprintf(left.text, sizeof left.text, "%s", text);
    return left;
}

cli_text cli_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; bytes >= 1024; bytes /= 1024, unit++)
        amount /= 1024;
    cli_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}

cli_text cli_shape_text(const uint64_t *shape, size_t dimensions)
{
    enum { LONGEST_SIDE = sizeof ", 18446744073709551615]" };
    cli_text list = {"["};
    size_t used = 1;
    for (size_t i = 0; i < dimensions && used + LONGEST_SIDE < sizeof list.text; i++)
        used += (size_t)sprintf(list.text + used, "%s%" PRIu64, i ? ", " : "", shape[i]);
    list.text[used] = ']';
    return list;
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Returns the length of the unprintable character at `text`. The well-formed ones are ASCII, or
 * start with one of two bytes. */
static size_t decode_unprintable(const char *text, unsigned *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xc2 && is_continuation(bytes[1])) {
        *code = bytes[1];
        return 2;
    }
    if (bytes[0] == 0xe2 && is_continuation(bytes[1]) && is_continuation(bytes[2])) {
        *code = 0x2000 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
        return 3;
    }
    *code = bytes[0] < 0x80 ? bytes[0] : 0xfffd;
    return 1;
}

/* Returns the bytes that it consumed. */
static size_t print_json_character(const char *text)
{
    size_t length = cln_printable_length(text);
    if (length) {
        printf("%s%.*s", *text == '"' || *text == '\\' ? "\\" : "", (int)length, text);
        return length;
    }
    unsigned code;
    length = decode_unprintable(text, &code);
    printf("\\u%04x", code);
    return length;
}

void cli_print_json_text(const char *text, size_t length, size_t shown)
{
    enum { LONGEST_CHARACTER = 4 };
    putchar('"');
    for (size_t at = 0; at < cln_min(length, shown);) {
        char next[LONGEST_CHARACTER + 1] = "";
        memcpy(next, text + at, (size_t)cln_min(length - at, LONGEST_CHARACTER));
        at += print_json_character(next);
    }
    putchar('"');
}

void cli_print_json_string(const char *text)
{
    if (text)
        cli_print_json_text(text, strlen(text), SIZE_MAX);
    else
        fputs("null", stdout);
}

void cli_print_json_field(const char *key, const char *text)
{
    printf(", \"%s\": ", key);
    cli_print_json_string(text);
}

void cli_print_json_flag(const char *key, bool flag)
{
    printf(", \"%s\": %s", key, flag ? "true" : "false");
}

/* ---- stderr ---------------------------------------------------------------------------------- */

/* Narrower than a terminal of 80 columns, since a line that wraps cannot be redrawn. */
enum { BAR_COLUMNS = 20, LABEL_COLUMNS = 50, PROGRESS_COLUMNS = BAR_COLUMNS + LABEL_COLUMNS + 8 };

static bool progress_shown;

static cli_text format_safely(const char *format, va_list arguments)
{
    cli_text raw;
    vsnprintf(raw.text, sizeof raw.text, format, arguments);
    return cli_safe(raw.text);
}

void cli_report(const char *format, ...)
{
    cli_progress_clear();
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "clinear: %s\n", format_safely(format, arguments).text);
    va_end(arguments);
}

void cli_progress(uint64_t done, uint64_t total, const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    double share = done < total ? (double)done / (double)total : 1;
    char bar[BAR_COLUMNS + 1] = "";
    memset(bar, '#', (size_t)(share * BAR_COLUMNS));

    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "[%-*s] %3d%% %-*.*s\r", BAR_COLUMNS, bar, (int)(100 * share), LABEL_COLUMNS,
            LABEL_COLUMNS, format_safely(format, arguments).text);
    va_end(arguments);
    progress_shown = true;
}

void cli_progress_clear(void)
{
    if (progress_shown)
        fprintf(stderr, "%*s\r", PROGRESS_COLUMNS, "");
    progress_shown = false;
}
