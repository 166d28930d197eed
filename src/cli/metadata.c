#include "cli/metadata.h"

#include "cli/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const type_names[] = {"u8",   "i8",     "u16",   "i16", "u32", "i32", "f32",
                                         "bool", "string", "array", "u64", "i64", "f64"};

/* With the fewest digits that give it back. */
static void print_float(const clinear_value *value)
{
    enum { LEAST_DIGITS = 6, MOST_DIGITS = 17 };
    char text[32];
    for (int digits = LEAST_DIGITS; digits <= MOST_DIGITS; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value->number);
        if ((value->type == CLINEAR_VALUE_F32 ? strtof(text, NULL) : strtod(text, NULL)) ==
            value->number)
            break;
    }
    fputs(text, stdout);
}

static void print_number(const clinear_value *value)
{
    if (value->type == CLINEAR_VALUE_F32 || value->type == CLINEAR_VALUE_F64)
        print_float(value);
    else if (value->type == CLINEAR_VALUE_BOOL)
        fputs(value->integer ? "true" : "false", stdout);
    else if (value->type == CLINEAR_VALUE_U64)
        printf("%" PRIu64, (uint64_t)value->integer);
    else
        printf("%" PRId64, value->integer);
}

/* ---- The table ------------------------------------------------------------------------------- */

enum { SHOWN_BYTES = 60, SHOWN_ITEMS = 4, KEY_COLUMNS = 42 };

static void print_brief(const clinear_value *value, bool is_item)
{
    if (value->type == CLINEAR_VALUE_STRING) {
        cli_print_json_text(value->text, (size_t)value->length, SHOWN_BYTES);
        if (value->length > SHOWN_BYTES)
            printf("... (%" PRIu64 " bytes)", value->length);
    } else if (value->type == CLINEAR_VALUE_ARRAY) {
        printf("%" PRIu64 " of %s", value->length, type_names[value->item_type]);
        clinear_value item = {0};
        for (size_t i = 0; !is_item && i < SHOWN_ITEMS && clinear_value_next(value, &item); i++) {
            fputs(i ? ", " : ": ", stdout);
            print_brief(&item, true);
        }
        fputs(!is_item && value->length > SHOWN_ITEMS ? ", ..." : "", stdout);
    } else {
        print_number(value);
    }
}

void cli_print_metadata(const clinear_gguf *gguf)
{
    const clinear_value *value;
    for (size_t i = 0; (value = clinear_gguf_value_at(gguf, i)); i++) {
        printf("%-*s  ", KEY_COLUMNS, cli_safe(value->key).text);
        print_brief(value, false);
        putchar('\n');
    }
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static void print_json_value(const clinear_value *value)
{
    if (value->type == CLINEAR_VALUE_STRING) {
        cli_print_json_text(value->text, (size_t)value->length, SIZE_MAX);
    } else if (value->type == CLINEAR_VALUE_ARRAY) {
        putchar('[');
        clinear_value item = {0};
        for (const char *separator = ""; clinear_value_next(value, &item); separator = ", ") {
            fputs(separator, stdout);
            print_json_value(&item);
        }
        putchar(']');
    } else if (isfinite(value->number)) {
        print_number(value);
    } else {
        fputs("null", stdout);
    }
}

void cli_print_metadata_json(const clinear_gguf *gguf)
{
    const clinear_value *value;
    putchar('[');
    for (size_t i = 0; (value = clinear_gguf_value_at(gguf, i)); i++) {
        printf("%s\n  {\"key\": ", i ? "," : "");
        cli_print_json_string(value->key);
        cli_print_json_field("type", type_names[value->type]);
        if (value->type == CLINEAR_VALUE_ARRAY)
            cli_print_json_field("item_type", type_names[value->item_type]);
        printf(", \"value\": ");
        print_json_value(value);
        putchar('}');
    }
    printf("\n]");
}
