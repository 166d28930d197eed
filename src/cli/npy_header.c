#include "cli/npy_header.h"

#include "cli/arguments.h"
#include "cli/failure.h"

#include <inttypes.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    PREAMBLE_BYTES = SIGNATURE_BYTES + 4, /* the version, and the low half of the length */
    MAX_HEADER_BYTES = 65535
};

/* ---- The dictionary -------------------------------------------------------------------------- */

typedef struct word {
    char text[32];
} word;

static void skip_blanks(const char **text)
{
    *text += strspn(*text, " \t\r\n");
}

static bool accept(const char **text, const char *token)
{
    skip_blanks(text);
    bool found = strncmp(*text, token, strlen(token)) == 0;
    if (found)
        *text += strlen(token);
    return found;
}

static bool scan_string(const char **text, word *string)
{
    const char *quote = accept(text, "'") ? "'" : accept(text, "\"") ? "\"" : NULL;
    size_t length = quote ? strcspn(*text, quote) : 0;
    if (length == 0 || length >= sizeof string->text)
        return false;
    *string = (word){""};
    memcpy(string->text, *text, length);
    *text += length;
    return accept(text, quote);
}

static bool scan_truth(const char **text, bool *truth)
{
    *truth = accept(text, "True");
    return *truth || accept(text, "False");
}

static bool scan_shape(const char **text, npy_shape *shape)
{
    if (!accept(text, "("))
        return false;
    for (shape->dimensions = 0; !accept(text, ")");) {
        if (shape->dimensions == NPY_MAX_DIMENSIONS ||
            !cli_scan_number(text, &shape->sides[shape->dimensions++]))
            return false;
        accept(text, "L"); /* Python 2's long integers */
        if (!accept(text, ","))
            return accept(text, ")");
    }
    return true;
}

static bool scan_dictionary(const char **text, npy_header *header, word *type)
{
    bool has_type = false, has_order = false, has_shape = false;
    if (!accept(text, "{"))
        return false;
    for (word key; scan_string(text, &key) && accept(text, ":"); accept(text, ",")) {
        bool understood = false;
        if (strcmp(key.text, "descr") == 0)
            understood = has_type = scan_string(text, type);
        else if (strcmp(key.text, "fortran_order") == 0)
            understood = has_order = scan_truth(text, &header->fortran_order);
        else if (strcmp(key.text, "shape") == 0)
            understood = has_shape = scan_shape(text, &header->shape);
        if (!understood)
            return false;
    }
    return accept(text, "}") && has_type && has_order && has_shape;
}

static const char *name_of_kind(char kind)
{
    switch (kind) {
    case 'i':
    case 'u':
        return "integers";
    case 'b':
        return "booleans";
    case 'c':
        return "complex numbers";
    case 'O':
        return "pickled Python objects";
    case 'S':
    case 'U':
        return "strings";
    default:
        return "values of another type";
    }
}

static clinear_status refuse_values(const char *kind, const char *type, clinear_error *error)
{
    return CLI_FAIL(error,
                    "the array holds %s (%s), not f16, f32 or f64; "
                    "save it with .astype(numpy.float32)",
                    kind, type);
}

/* `type` is an optional byte order, a kind and a size: "<f4". */
static clinear_status take_type(const char *type, npy_header *header, clinear_error *error)
{
    const char *kind = type + (strchr("<>=|", type[0]) != NULL);
    if (strcmp(kind, "f2") != 0 && strcmp(kind, "f4") != 0 && strcmp(kind, "f8") != 0)
        return refuse_values(name_of_kind(*kind), type, error);
    header->value_bytes = (size_t)(kind[1] - '0');
    header->big_endian = type[0] == '>' || (type[0] != '<' && HOST_IS_BIG_ENDIAN);
    return CLINEAR_OK;
}

static clinear_status parse_dictionary(const char *text, npy_header *header, clinear_error *error)
{
    word type = {""};
    const char *rest = text;
    if (scan_dictionary(&rest, header, &type))
        return take_type(type.text, header, error);
    if (!type.text[0] && *rest == '[')
        return refuse_values("records", "a structured type", error);
    return CLI_FAIL(error, "the .npy header is damaged at its byte %td; save the array again",
                    rest - text);
}

/* ---- Around the dictionary ------------------------------------------------------------------- */

static bool starts_with(const char *start, const char *prefix)
{
    return strncmp(start, prefix, strlen(prefix)) == 0;
}

/* What a file is instead, going by its first PREAMBLE_BYTES. */
static const char *foreign_file(const char *start)
{
    if (starts_with(start, "PK"))
        return "this is a zip archive (.npz), not .npy; save the one array with numpy.save";
    if (starts_with(start, "GGUF"))
        return "this is a GGUF file, not .npy; as weights it needs a tensor's name after it, "
               "from 'clinear inspect'";
    if (starts_with(start, "version ht"))
        return "this is a Git LFS pointer, not the array; run git lfs pull";
    if (starts_with(start + sizeof(uint64_t), "{\""))
        return "this is a safetensors file, not .npy; save the one array with numpy.save";
    if (accept(&start, "<"))
        return "this is an HTML page, not the array; download the file's raw link instead";
    if (starts_with(start, "\x80"))
        return "this is a Python pickle, not .npy; save the array with numpy.save";
    return "this is not a .npy file; save the array with numpy.save";
}

static clinear_status refuse_cut_header(clinear_error *error)
{
    return CLI_FAIL(error, "the file is cut off inside its header; save or download it again");
}

/* Version 1 gives the dictionary's length in two bytes; versions 2 and 3 give it in four. */
static clinear_status read_preamble(FILE *stream, uint32_t *length, clinear_error *error)
{
    uint8_t start[PREAMBLE_BYTES + 2] = {0};
    size_t got = fread(start, 1, PREAMBLE_BYTES, stream);
    if (got == 0)
        return CLI_FAIL(error, "the file is empty; save or download it again");
    if (memcmp(start, SIGNATURE, got < SIGNATURE_BYTES ? got : SIGNATURE_BYTES) != 0)
        return CLI_FAIL(error, "%s", foreign_file((const char *)start));
    if (got < PREAMBLE_BYTES)
        return refuse_cut_header(error);

    const uint8_t *version = start + SIGNATURE_BYTES, *size = version + 2;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return CLI_FAIL(error, "this is .npy version %d.%d; clinear reads 1.0, 2.0 and 3.0",
                        version[0], version[1]);
    if (version[0] > 1 && fread(start + PREAMBLE_BYTES, 2, 1, stream) != 1)
        return refuse_cut_header(error);
    *length = size[0] | (uint32_t)size[1] << 8 | (uint32_t)size[2] << 16 | (uint32_t)size[3] << 24;
    return CLINEAR_OK;
}

clinear_status npy_read_header(FILE *stream, npy_header *header, clinear_error *error)
{
    uint32_t length;
    char text[MAX_HEADER_BYTES + 1];
    CLI_TRY(read_preamble(stream, &length, error));
    if (length > MAX_HEADER_BYTES)
        return CLI_FAIL(error, "the .npy header claims %" PRIu32 " bytes, and the limit is %d",
                        length, MAX_HEADER_BYTES);
    if (fread(text, 1, length, stream) != length)
        return refuse_cut_header(error);
    text[length] = '\0';
    return parse_dictionary(text, header, error);
}

void npy_write_header(FILE *stream, const npy_shape *shape)
{
    enum { ALIGNMENT = 64, LONGEST_SIDE = sizeof "18446744073709551615, " };
    char text[2 * ALIGNMENT + NPY_MAX_DIMENSIONS * LONGEST_SIDE];
    int used = sprintf(text, "{'descr': '%cf4', 'fortran_order': False, 'shape': (",
                       HOST_IS_BIG_ENDIAN ? '>' : '<');
    for (size_t i = 0; i < shape->dimensions; i++)
        used += sprintf(text + used, "%s%" PRIu64, i ? ", " : "", shape->sides[i]);
    used += sprintf(text + used, "%s), }", shape->dimensions == 1 ? "," : "");

    /* Spaces and a newline pad the header, so that the values are aligned. */
    int length = ((PREAMBLE_BYTES + used) / ALIGNMENT + 1) * ALIGNMENT - PREAMBLE_BYTES;
    fprintf(stream, SIGNATURE "%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1, text);
}
