#include "cli/search.h"

#include <clinear.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

static const char *offer(cli_search *search, const char *kernel)
{
    for (size_t i = 0; i < search->count; i++)
        if (strcmp(search->tried[i], kernel) == 0)
            return NULL;
    if (search->count == CLI_MAX_TRIES)
        return NULL;
    snprintf(search->tried[search->count], CLI_KERNEL_SIZE, "%s", kernel);
    return search->tried[search->count++];
}

/* A switch is 0 or 1, so 0 doubles to 1. The library refuses what makes no sense. */
static const char *offer_neighbour(cli_search *search, const char *best, bool larger)
{
    const char *offered = NULL;
    for (const char *at = best; !offered && (at = strpbrk(at, digits));) {
        char *end, kernel[CLI_KERNEL_SIZE];
        unsigned long number = strtoul(at, &end, 10);
        snprintf(kernel, sizeof kernel, "%.*s%lu%s", (int)(at - best), best,
                 !larger  ? number / 2
                 : number ? number * 2
                          : 1,
                 end);
        offered = offer(search, kernel);
        at = end;
    }
    return offered;
}

const char *cli_search_next(cli_search *search, const char *best)
{
    offer(search, best);
    const char *offered = offer_neighbour(search, best, true);
    if (!offered)
        offered = offer_neighbour(search, best, false);
    for (size_t i = 0; !offered && clinear_kernel_at(i); i++)
        if (strncmp(clinear_kernel_at(i), best, strcspn(best, ":") + 1) == 0)
            offered = offer(search, clinear_kernel_at(i));
    return offered;
}
