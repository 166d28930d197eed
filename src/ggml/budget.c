#include "ggml/budget.h"

#include <stdlib.h>
#include <string.h>

struct plugin_promise {
    plugin_promise *next;
    size_t bytes;
    char name[];
};

/* A new promise is of no bytes. NULL if the host is out of memory. */
static plugin_promise *find_or_add(plugin_budget *budget, const char *name)
{
    for (plugin_promise *promise = budget->promises; promise; promise = promise->next)
        if (strcmp(promise->name, name) == 0)
            return promise;

    size_t name_size = strlen(name) + 1;
    plugin_promise *promise = calloc(1, sizeof *promise + name_size);
    if (!promise)
        return NULL;
    memcpy(promise->name, name, name_size);
    promise->next = budget->promises;
    return budget->promises = promise;
}

static void forget_promises(plugin_budget *budget)
{
    for (plugin_promise *promise; (promise = budget->promises);) {
        budget->promises = promise->next;
        free(promise);
    }
    budget->promised = 0;
}

bool plugin_budget_promise(plugin_budget *budget, const char *name, size_t bytes)
{
    bool fits = false;
    pthread_mutex_lock(&budget->lock);
    plugin_promise *promise = find_or_add(budget, name);
    if (promise) {
        budget->promised -= promise->bytes;
        fits = budget->allocated + budget->promised + bytes <= budget->limit;
        promise->bytes = fits ? bytes : 0;
        budget->promised += promise->bytes;
    }
    pthread_mutex_unlock(&budget->lock);
    return fits;
}

void plugin_budget_spend(plugin_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    forget_promises(budget);
    budget->allocated += bytes;
    pthread_mutex_unlock(&budget->lock);
}

void plugin_budget_refund(plugin_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    budget->allocated -= bytes;
    pthread_mutex_unlock(&budget->lock);
}

size_t plugin_budget_left(plugin_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    size_t left = budget->limit > budget->allocated ? budget->limit - budget->allocated : 0;
    pthread_mutex_unlock(&budget->lock);
    return left;
}
