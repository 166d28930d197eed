/* clinear inspect */
#include "base/sizes.h"
#include "cli/cli.h"
#include "cli/metadata.h"

#include <inttypes.h>
#include <string.h>

static bool is_supported(const clinear_tensor *tensor)
{
    const clinear_type_info *type = clinear_type_get(tensor->type);
    return type && type->supported && !tensor->unusable;
}

/* In NumPy's order, which is the reverse of the file's. */
static cli_text shape_of(const clinear_tensor *tensor)
{
    uint64_t shape[sizeof tensor->shape / sizeof *tensor->shape] = {0};
    for (size_t i = 0; i < tensor->dimensions; i++)
        shape[i] = tensor->shape[tensor->dimensions - 1 - i];
    return cli_shape_text(shape, tensor->dimensions);
}

/* ---- The table ------------------------------------------------------------------------------- */

typedef struct column_widths {
    int name, shape;
} column_widths;

typedef struct tally {
    size_t tensors;
    uint64_t bytes;
} tally;

static column_widths measure_columns(const clinear_gguf *gguf)
{
    uint64_t name = strlen("tensor"), shape = strlen("shape");
    const clinear_tensor *tensor;
    for (size_t i = 0; (tensor = clinear_gguf_at(gguf, i)); i++) {
        name = cln_max(name, strlen(cli_safe(tensor->name).text));
        shape = cln_max(shape, strlen(shape_of(tensor).text));
    }
    return (column_widths){(int)name, (int)shape};
}

static void print_row(column_widths widths, const char *name, const char *type, const char *shape,
                      const char *size, const char *remark)
{
    printf("%-*s  %-7s  %-*s  %10s%s\n", widths.name, name, type, widths.shape, shape, size,
           remark);
}

static void print_tensor(column_widths widths, const clinear_tensor *tensor)
{
    const clinear_type_info *type = clinear_type_get(tensor->type);
    char id[sizeof "type 4294967295"];
    snprintf(id, sizeof id, "type %" PRIu32, tensor->type);
    char remark[128] = "";
    if (!is_supported(tensor))
        snprintf(remark, sizeof remark, "  not supported%s%s", tensor->unusable ? ": " : "",
                 tensor->unusable ? tensor->unusable : "");
    print_row(widths, cli_safe(tensor->name).text, type ? type->name : id, shape_of(tensor).text,
              tensor->data ? cli_bytes(tensor->bytes).text : "?", remark);
}

/* `type` is NULL for the tensors of unknown types. */
static tally count_type(const clinear_gguf *gguf, const clinear_type_info *type)
{
    tally sum = {0};
    const clinear_tensor *tensor;
    for (size_t i = 0; (tensor = clinear_gguf_at(gguf, i)); i++)
        if (clinear_type_get(tensor->type) == type)
            sum = (tally){sum.tensors + 1, cln_add(sum.bytes, tensor->bytes)};
    return sum;
}

static void print_tally(const char *name, tally sum, const char *size, const char *remark)
{
    printf("%-7s  %6zu %-7s  %10s%s\n", name, sum.tensors, sum.tensors == 1 ? "tensor" : "tensors",
           size, remark);
}

static void print_summary(const clinear_gguf *gguf)
{
    tally unknown = count_type(gguf, NULL), total = unknown;
    const clinear_type_info *type;
    for (size_t i = 0; (type = clinear_type_at(i)); i++) {
        tally sum = count_type(gguf, type);
        if (sum.tensors)
            print_tally(type->name, sum, cli_bytes(sum.bytes).text,
                        type->supported ? "" : "  not supported");
        total = (tally){total.tensors + sum.tensors, cln_add(total.bytes, sum.bytes)};
    }
    if (unknown.tensors)
        print_tally("unknown", unknown, "?", "  not supported");
    print_tally("total", total, cli_bytes(total.bytes).text, "");
}

static void print_table(const clinear_gguf *gguf)
{
    column_widths widths = measure_columns(gguf);
    const clinear_tensor *tensor;
    print_row(widths, "tensor", "type", "shape", "size", "");
    for (size_t i = 0; (tensor = clinear_gguf_at(gguf, i)); i++)
        print_tensor(widths, tensor);
    putchar('\n');
    print_summary(gguf);
    if (clinear_gguf_value_at(gguf, 0))
        putchar('\n');
    cli_print_metadata(gguf);
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static void print_json_tensor(const clinear_tensor *tensor)
{
    const clinear_type_info *type = clinear_type_get(tensor->type);
    printf("  {\"name\": ");
    cli_print_json_string(tensor->name);
    cli_print_json_field("type", type ? type->name : NULL);
    printf(", \"type_id\": %" PRIu32 ", \"shape\": %s", tensor->type, shape_of(tensor).text);
    printf(", \"count\": %" PRIu64 ", \"n\": %" PRIu64 ", \"k\": %" PRIu64, tensor->count,
           tensor->n, tensor->k);
    if (tensor->data)
        printf(", \"bytes\": %" PRIu64, tensor->bytes);
    else
        cli_print_json_field("bytes", NULL);
    cli_print_json_flag("supported", is_supported(tensor));
    if (tensor->unusable)
        cli_print_json_field("unusable", tensor->unusable);
    putchar('}');
}

static void print_json(const clinear_gguf *gguf, const char *path)
{
    const clinear_tensor *tensor;
    printf("{\"file\": ");
    cli_print_json_string(path);
    printf(", \"tensors\": [");
    for (size_t i = 0; (tensor = clinear_gguf_at(gguf, i)); i++) {
        puts(i > 0 ? "," : "");
        print_json_tensor(tensor);
    }
    printf("\n], \"metadata\": ");
    cli_print_metadata_json(gguf);
    puts("}");
}

clinear_status cli_inspect(const cli_arguments *arguments, clinear_error *error)
{
    clinear_gguf *gguf;
    CLI_TRY(clinear_gguf_open(arguments->model, &gguf, error));
    if (arguments->json)
        print_json(gguf, arguments->model);
    else
        print_table(gguf);
    clinear_gguf_close(gguf);
    return CLINEAR_OK;
}
