/* A model: one file, or all the parts of a split one. */
#include "gguf/mapping.h"
#include "gguf/parse.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every part's name ends in as many bytes, since CLN_MAX_PARTS has five digits. */
#define PART_SUFFIX "-%05u-of-%05u.gguf"
enum { PART_SUFFIX_BYTES = sizeof "-00001-of-00002.gguf" - 1 };

typedef struct mapped_file {
    cln_mapping mapping;
    struct mapped_file *next;
} mapped_file;

struct clinear_gguf {
    mapped_file *files;
    cln_table table;
};

/* Puts the path before a failure's message: its end only, if it would crowd out the cause. */
static clinear_status in_file(const char *path, clinear_status status, clinear_error *error)
{
    enum { SHOWN_BYTES = 400 };
    if (status == CLINEAR_OK || !error)
        return status;
    size_t hidden = strlen(path) > SHOWN_BYTES ? strlen(path) - SHOWN_BYTES : 0;
    return CLN_FAIL(error, status, "%s%s: %s", hidden ? "..." : "", path + hidden, error->message);
}

static clinear_status add_file(clinear_gguf *gguf, const char *path, cln_metadata *metadata,
                               clinear_error *error)
{
    cln_mapping mapping;
    CLN_TRY(cln_map(path, &mapping, error));
    mapped_file *file = malloc(sizeof *file);
    if (!file) {
        cln_unmap(&mapping);
        return CLN_NO_MEMORY(error);
    }
    *file = (mapped_file){mapping, gguf->files};
    gguf->files = file;
    clinear_status status =
        cln_gguf_parse(mapping.bytes, mapping.size, &gguf->table, metadata, error);
    CLN_TRY(cln_check_mapped((uintptr_t)mapping.bytes, error));
    return status;
}

static void remove_files(clinear_gguf *gguf)
{
    for (mapped_file *file = gguf->files, *next; file; file = next) {
        next = file->next;
        cln_unmap(&file->mapping);
        free(file);
    }
    cln_table_free(&gguf->table);
    *gguf = (clinear_gguf){0};
}

/* ---- Split models ---------------------------------------------------------------------------- */

static void write_suffix(char *out, uint64_t part, uint64_t part_count)
{
    snprintf(out, PART_SUFFIX_BYTES + 1, PART_SUFFIX, (uint16_t)(part + 1), (uint16_t)part_count);
}

static clinear_status check_part_name(const char *path, const cln_metadata *split,
                                      clinear_error *error)
{
    char suffix[PART_SUFFIX_BYTES + 1];
    write_suffix(suffix, split->part, split->part_count);
    size_t length = strlen(path);
    if (length < PART_SUFFIX_BYTES || strcmp(path + length - PART_SUFFIX_BYTES, suffix) != 0)
        return CLN_BAD_FILE(error,
                            "this is one part of a split model, and the others are found by its "
                            "name; rename it to end in %s",
                            suffix);
    return CLINEAR_OK;
}

static clinear_status add_part(clinear_gguf *gguf, const char *path, uint64_t part,
                               uint64_t part_count, clinear_error *error)
{
    cln_metadata found;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return CLN_BAD_FILE(
            error, "part %" PRIu64 " of %" PRIu64 " is missing; download all parts into one folder",
            part + 1, part_count);
    CLN_TRY(add_file(gguf, path, &found, error));
    if (found.part != part || found.part_count != part_count)
        return CLN_BAD_FILE(error,
                            "despite its name, this is not part %" PRIu64 " of %" PRIu64
                            "; download it again",
                            part + 1, part_count);
    return CLINEAR_OK;
}

static clinear_status add_parts(clinear_gguf *gguf, const char *any_part, uint64_t part_count,
                                clinear_error *error)
{
    char *path = strdup(any_part);
    if (!path)
        return CLN_NO_MEMORY(error);
    clinear_status status = CLINEAR_OK;
    for (uint64_t part = 0; part < part_count && status == CLINEAR_OK; part++) {
        write_suffix(path + strlen(path) - PART_SUFFIX_BYTES, part, part_count);
        status = in_file(path, add_part(gguf, path, part, part_count, error), error);
    }
    free(path);
    return status;
}

static clinear_status check_tensor_total(const clinear_gguf *gguf, const cln_metadata *split,
                                         clinear_error *error)
{
    if (split->model_tensors && split->model_tensors != gguf->table.count)
        return CLN_BAD_FILE(error,
                            "the parts hold %zu tensors instead of %" PRIu64
                            ", so they are not of one model; download them again",
                            gguf->table.count, split->model_tensors);
    return CLINEAR_OK;
}

/* Starts again from the first part, so that the order is the same whichever part was named. */
static clinear_status load_split(clinear_gguf *gguf, const char *path, const cln_metadata *split,
                                 clinear_error *error)
{
    CLN_TRY(in_file(path, check_part_name(path, split, error), error));
    remove_files(gguf);
    CLN_TRY(add_parts(gguf, path, split->part_count, error));
    return in_file(path, check_tensor_total(gguf, split, error), error);
}

/* ---- The interface --------------------------------------------------------------------------- */

static clinear_status load(clinear_gguf *gguf, const char *path, clinear_error *error)
{
    cln_metadata metadata = {0};
    CLN_TRY(in_file(path, add_file(gguf, path, &metadata, error), error));
    if (metadata.part_count > 1)
        CLN_TRY(load_split(gguf, path, &metadata, error));
    return in_file(path, cln_table_index(&gguf->table, error), error);
}

clinear_status clinear_gguf_open(const char *path, clinear_gguf **gguf, clinear_error *error)
{
    if (gguf)
        *gguf = NULL;
    if (!path || !gguf)
        return CLN_INVALID(error, "%s is NULL", path ? "gguf" : "path");
    clinear_gguf *opened = calloc(1, sizeof *opened);
    if (!opened)
        return CLN_NO_MEMORY(error);
    clinear_status status = load(opened, path, error);
    if (status == CLINEAR_OK)
        *gguf = opened;
    else
        clinear_gguf_close(opened);
    return status;
}

void clinear_gguf_close(clinear_gguf *gguf)
{
    if (gguf)
        remove_files(gguf);
    free(gguf);
}

const clinear_tensor *clinear_gguf_at(const clinear_gguf *gguf, size_t index)
{
    return gguf && index < gguf->table.count ? &gguf->table.entries[index].tensor : NULL;
}

clinear_status clinear_gguf_find(const clinear_gguf *gguf, const char *name,
                                 const clinear_tensor **tensor, clinear_error *error)
{
    if (tensor)
        *tensor = NULL;
    if (!gguf || !name || !tensor)
        return CLN_INVALID(error, "%s is NULL", !gguf ? "gguf" : !name ? "name" : "tensor");
    for (const mapped_file *file = gguf->files; file; file = file->next)
        CLN_TRY(cln_check_mapped((uintptr_t)file->mapping.bytes, error));
    return cln_table_find(&gguf->table, name, tensor, error);
}

const clinear_value *clinear_gguf_value_at(const clinear_gguf *gguf, size_t index)
{
    return gguf && index < gguf->table.values.count ? &gguf->table.values.at[index] : NULL;
}

const clinear_value *clinear_gguf_value_find(const clinear_gguf *gguf, const char *key)
{
    const clinear_value *value;
    for (size_t i = 0; key && (value = clinear_gguf_value_at(gguf, i)); i++)
        if (strcmp(value->key, key) == 0)
            return value;
    return NULL;
}
