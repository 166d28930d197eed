#include "ggml/graph/replay.h"

#include "ggml/graph/compile.h"
#include "ggml/graph/detour.h"
#include "ggml/graph/signature.h"
#include "ggml/transfer.h"

#include <stdlib.h>

enum {
    /* A few graphs of a large model, in however many splits. */
    MOST_SIGNATURE_BYTES = 16 * PLUGIN_MIB,
    MOST_GRAPHS = 1024,
    FIRST_FLUSH = 8 /* plans; then each time that their count has doubled */
};

typedef struct plugin_graph {
    struct plugin_graph *next;
    plugin_signature signature;
    plugin_plans plans;
} compiled;

static void free_from(compiled **link)
{
    for (compiled *graph; (graph = *link);) {
        *link = graph->next;
        plugin_plans_cut(&graph->plans, 0);
        free(graph->plans.at);
        free(graph->signature.bytes);
        free(graph);
    }
}

void plugin_forget_graphs(plugin_device *device)
{
    pthread_mutex_lock(&device->lock);
    free_from(&device->graphs);
    pthread_mutex_unlock(&device->lock);
}

static void make_room(plugin_device *device)
{
    compiled **link = &device->graphs;
    for (size_t count = 0, bytes = 0; *link && count < MOST_GRAPHS && bytes < MOST_SIGNATURE_BYTES;
         count++) {
        bytes += (*link)->signature.size;
        link = &(*link)->next;
    }
    free_from(link);
}

static compiled *unlink_graph(compiled **link)
{
    compiled *graph = *link;
    *link = graph->next;
    return graph;
}

/* The result is off the device's list. */
static clinear_status find_or_compile(plugin_device *device, const struct ggml_cgraph *graph,
                                      compiled **result)
{
    for (compiled **link = &device->graphs; *link; link = &(*link)->next)
        if (plugin_has_number_of(&(*link)->signature, graph))
            return *result = unlink_graph(link), CLINEAR_OK;

    plugin_signature signature = plugin_signature_of(graph);
    for (compiled **link = &device->graphs; *link && signature.bytes; link = &(*link)->next) {
        if (plugin_signatures_match(&(*link)->signature, &signature)) {
            free(signature.bytes);
            (*link)->signature.number = signature.number;
            return *result = unlink_graph(link), CLINEAR_OK;
        }
    }

    if (!plugin_allocated(signature.bytes) ||
        !plugin_allocated(*result = calloc(1, sizeof **result))) {
        free(signature.bytes);
        return CLINEAR_OUT_OF_MEMORY;
    }
    make_room(device);
    (*result)->signature = signature;
    clinear_status status = plugin_compile(device, graph, &(*result)->plans);
    if (status != CLINEAR_OK)
        free_from(result);
    return status;
}

/* Many drivers start nothing until they are flushed, and each flush has its price. An event has
 * one too, so only the last launch before a wait gets one, unless `events` is to have them all. */
static clinear_status enqueue(plugin_device *device, const struct ggml_cgraph *graph,
                              const plugin_plans *plans, cl_event *events)
{
    clinear_error error;
    for (size_t i = 0, flush_at = FIRST_FLUSH; i < plans->count; i++) {
        const plugin_plan *step = &plans->at[i];
        if (!step->plan) {
            CLN_TRY(plugin_detour(device, graph, step->node));
            continue;
        }
        bool is_last = i + 1 == plans->count || !step[1].plan;
        cl_event event = NULL;
        clinear_status status = clinear_plan_enqueue(step->plan, device->queue, 0, NULL,
                                                     events || is_last ? &event : NULL, &error);
        if (!plugin_library_ok(status, &error))
            return status;
        if (events)
            clRetainEvent(events[i] = event);
        if (event)
            plugin_watch(device, event);
        if (is_last || i + 1 >= flush_at)
            clFlush(device->queue), flush_at = 2 * (i + 1);
    }
    return CLINEAR_OK;
}

/* The program would wait for its outputs in any case, and then could not be told of a failure. */
enum ggml_status plugin_run_graph(plugin_device *device, const struct ggml_cgraph *graph,
                                  plugin_profile *profile)
{
    compiled *found;
    bool has_outputs = false;
    pthread_mutex_lock(&device->lock);
    clinear_status status = find_or_compile(device, graph, &found);
    if (status == CLINEAR_OK) {
        found->next = device->graphs;
        device->graphs = found;
        cl_event *events = profile ? calloc(found->plans.count + 1, sizeof *events) : NULL;
        status = enqueue(device, graph, &found->plans, events);
        has_outputs = found->plans.have_outputs;
        if (events)
            plugin_profile_add(profile, &found->plans, events);
        free(events);
    }
    pthread_mutex_unlock(&device->lock);
    if (has_outputs)
        plugin_confirm(device);
    if (device->damaged)
        return GGML_STATUS_FAILED;
    return status == CLINEAR_OK              ? GGML_STATUS_SUCCESS
           : status == CLINEAR_OUT_OF_MEMORY ? GGML_STATUS_ALLOC_FAILED
                                             : GGML_STATUS_FAILED;
}
