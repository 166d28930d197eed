#include "gguf/table.h"

#include "gguf/nearest.h"

#include <stdlib.h>
#include <string.h>

/* The table grows with the entries that are really there, not with the count that is claimed. */
static clinear_status make_room(cln_table *table, clinear_error *error)
{
    enum { FIRST_CAPACITY = 64 };
    if (table->count < table->capacity)
        return CLINEAR_OK;
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    cln_entry *entries = realloc(table->entries, capacity * sizeof *entries);
    if (!entries)
        return CLN_NO_MEMORY(error);
    table->entries = entries;
    table->capacity = capacity;
    return CLINEAR_OK;
}

clinear_status cln_table_add(cln_table *table, cln_string name, cln_entry **entry,
                             clinear_error *error)
{
    CLN_TRY(make_room(table, error));
    char *copy = strndup(name.text, name.length);
    if (!copy)
        return CLN_NO_MEMORY(error);
    *entry = &table->entries[table->count++];
    **entry = (cln_entry){.tensor.name = copy};
    return CLINEAR_OK;
}

static int compare_names(const void *a, const void *b)
{
    const clinear_tensor *const *left = a, *const *right = b;
    return strcmp((*left)->name, (*right)->name);
}

/* Sorted rather than hashed, so that no choice of names makes it slow. */
clinear_status cln_table_index(cln_table *table, clinear_error *error)
{
    table->by_name = calloc(table->count + 1, sizeof *table->by_name);
    if (!table->by_name)
        return CLN_NO_MEMORY(error);
    for (size_t i = 0; i < table->count; i++)
        table->by_name[i] = &table->entries[i].tensor;
    qsort(table->by_name, table->count, sizeof *table->by_name, compare_names);
    for (size_t i = 1; i < table->count; i++)
        if (compare_names(&table->by_name[i - 1], &table->by_name[i]) == 0)
            return CLN_DAMAGED(error, "two tensors are named '%s'", table->by_name[i]->name);
    return CLINEAR_OK;
}

static clinear_status refuse_name(const cln_table *table, const char *name, clinear_error *error)
{
    if (table->count == 0)
        return CLN_INVALID(error, "no tensor is named '%.255s': the file has no tensors", name);
    cln_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < table->count; i++)
        cln_nearest_consider(&nearest, table->entries[i].tensor.name);
    char names[sizeof error->message];
    cln_nearest_list(&nearest, names, sizeof names);
    return CLN_INVALID(error, "no tensor is named '%.255s'; did you mean %s?", name, names);
}

clinear_status cln_table_find(const cln_table *table, const char *name,
                              const clinear_tensor **tensor, clinear_error *error)
{
    const clinear_tensor *wanted = &(clinear_tensor){.name = name};
    const clinear_tensor **found =
        bsearch(&wanted, table->by_name, table->count, sizeof *table->by_name, compare_names);
    if (!found)
        return refuse_name(table, name, error);
    if ((*found)->unusable)
        return CLN_UNSUPPORTED(error, "tensor '%s' cannot be used: %s", name, (*found)->unusable);
    *tensor = *found;
    return CLINEAR_OK;
}

void cln_table_free(cln_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free((char *)table->entries[i].tensor.name);
    free(table->entries);
    free(table->by_name);
    cln_values_free(&table->values);
}
