/* Which weights the device has room for.
 *
 * llama.cpp asks about every weight before it allocates any, and a refused allocation ends the
 * load. So each yes is a promise, and counts as spent until the allocations begin. */
#ifndef PLUGIN_BUDGET_H
#define PLUGIN_BUDGET_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct plugin_promise plugin_promise;

typedef struct {
    pthread_mutex_t lock;
    size_t limit, allocated, promised; /* bytes */
    plugin_promise *promises;
} plugin_budget;

/* Asking again under the same name costs nothing more: llama.cpp rehearses a load first. */
bool plugin_budget_promise(plugin_budget *budget, const char *name, size_t bytes);

void plugin_budget_spend(plugin_budget *budget, size_t bytes);
void plugin_budget_refund(plugin_budget *budget, size_t bytes);

/* What is not yet allocated. */
size_t plugin_budget_left(plugin_budget *budget);

#endif
