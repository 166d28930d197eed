#include "ggml/budget.h"

#include "ggml/report.h"

/* Weights leave an eighth, up to this, for the cache and the activations. */
enum { RESERVED_SHARE = 8, MOST_RESERVED_BYTES = 512 * PLUGIN_MIB };

bool plugin_budget_promise(plugin_budget *budget, size_t bytes, bool is_matrix)
{
    pthread_mutex_lock(&budget->lock);
    size_t for_weights = budget->limit - MIN(budget->limit / RESERVED_SHARE, MOST_RESERVED_BYTES);
    bool fits = (uint64_t)budget->allocated + budget->promised + bytes <= for_weights &&
                (is_matrix || !budget->refused_last_matrix);
    if (is_matrix)
        budget->refused_last_matrix = !fits;
    if (fits)
        budget->promised += bytes;
    pthread_mutex_unlock(&budget->lock);
    return fits;
}

void plugin_budget_forget_promises(plugin_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    budget->promised = 0;
    budget->refused_last_matrix = false;
    pthread_mutex_unlock(&budget->lock);
}

void plugin_budget_spend(plugin_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    budget->allocated += bytes;
    pthread_mutex_unlock(&budget->lock);
}

bool plugin_budget_refund(plugin_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    bool empty = (budget->allocated -= bytes) == 0;
    pthread_mutex_unlock(&budget->lock);
    return empty;
}

size_t plugin_budget_left(plugin_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    size_t left = budget->limit - MIN(budget->limit, budget->allocated);
    pthread_mutex_unlock(&budget->lock);
    return left;
}
