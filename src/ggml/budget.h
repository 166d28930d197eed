/* Which weights the device has room for.
 *
 * llama.cpp asks about every weight before it allocates any, and a refused allocation ends the
 * load. So each yes is a promise, and counts as spent until the asking is over. */
#ifndef PLUGIN_BUDGET_H
#define PLUGIN_BUDGET_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    size_t limit, allocated, promised; /* bytes */
    bool refused_last_matrix;
} plugin_budget;

/* Vectors follow the matrix before them, so that a layer stays on one side. */
bool plugin_budget_promise(plugin_budget *budget, size_t bytes, bool is_matrix);
void plugin_budget_forget_promises(plugin_budget *budget);

void plugin_budget_spend(plugin_budget *budget, size_t bytes);

/* Whether nothing is allocated any more. */
bool plugin_budget_refund(plugin_budget *budget, size_t bytes);

/* What is not yet allocated. */
size_t plugin_budget_left(plugin_budget *budget);

#endif
