#include "ggml/host/layout.h"

#include "ggml/extra.h"

#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#include <string.h>

enum { ROOM = 1024 /* for a struct that has grown */ };

/* ggml lays a tensor's values right after it. */
static bool tensors_agree(const struct ggml_tensor *whole, const struct ggml_tensor *part,
                          const struct ggml_tensor *scaled)
{
    float factor;
    memcpy(&factor, scaled->op_params, sizeof factor);
    return whole->data == (const char *)(whole + 1) + plugin_added_name_bytes &&
           whole->type == GGML_TYPE_F16 && !whole->buffer && whole->ne[0] == 4 &&
           whole->ne[1] == 3 && whole->nb[1] == 8 && whole->nb[3] == 24 &&
           part->view_src == whole && part->view_offs == 8 && scaled->src[0] == part &&
           factor == 2 && scaled->flags & GGML_TENSOR_FLAG_OUTPUT &&
           strncmp(scaled->name, "scaled", sizeof scaled->name) == 0;
}

/* And a graph's nodes. */
static bool graphs_agree(const struct ggml_cgraph *graph, const struct ggml_tensor *last, int size)
{
    return graph->size == size && graph->n_nodes == 2 && graph->n_leafs == 1 &&
           (const void *)graph->nodes == graph + 1 && graph->nodes[1] == last &&
           graph->leafs == graph->nodes + size &&
           (const void *)graph->use_counts == graph->leafs + size;
}

/* ggml cuts a name short where its room ends. */
static bool learn_length_of_names(struct ggml_tensor *any)
{
    char longest[GGML_MAX_NAME + PLUGIN_MOST_ADDED_BYTES] = "";
    memset(longest, 'x', sizeof longest - 1);
    const char *name =
        (const char *)ggml_set_name(any, longest) + offsetof(struct ggml_tensor, name);
    plugin_added_name_bytes = strnlen(name, sizeof longest) + 1 - GGML_MAX_NAME;
    return plugin_added_name_bytes < PLUGIN_MOST_ADDED_BYTES;
}

static const char *changed_in(struct ggml_context *context)
{
    enum { NODES = 4 };
    struct ggml_tensor *whole = ggml_new_tensor_2d(context, GGML_TYPE_F16, 4, 3),
                       *part = ggml_view_1d(context, whole, 2, 8),
                       *scaled = ggml_set_name(ggml_scale(context, part, 2), "scaled");
    ggml_set_output(scaled);
    if (!learn_length_of_names(whole) || !tensors_agree(whole, part, scaled))
        return "ggml_tensor";
    struct ggml_cgraph *graph = ggml_new_graph_custom(context, NODES, false);
    ggml_build_forward_expand(graph, scaled);
    return graphs_agree(graph, scaled, NODES) ? NULL : "ggml_cgraph";
}

/* A field after a table of functions is where ggml looks for it only if the table has not grown. */
#define MISSES(type, field, accessor)                                                              \
    (accessor(&(union {                                                                            \
                   char room[ROOM];                                                                \
                   struct type is;                                                                 \
               }){.is.field = mark}                                                                \
                   .is) != mark)

static void leave_blank(ggml_backend_dev_t device, struct ggml_backend_dev_props *properties)
{
    (void)device, (void)properties;
}

/* ggml clears them before it asks. */
static bool properties_agree(void)
{
    _Alignas(struct ggml_backend_dev_props) unsigned char bytes[ROOM];
    memset(bytes, 1, sizeof bytes);
    ggml_backend_dev_get_props(&(struct ggml_backend_device){.iface.get_props = leave_blank},
                               (struct ggml_backend_dev_props *)bytes);
    return memchr(bytes, 1, sizeof bytes) == bytes + sizeof(struct ggml_backend_dev_props);
}

const char *plugin_changed_struct(void)
{
    char place;
    void *mark = &place;
    if (MISSES(ggml_backend, device, ggml_backend_get_device))
        return "ggml_backend";
    if (MISSES(ggml_backend_buffer, buft, ggml_backend_buffer_get_type))
        return "ggml_backend_buffer";
    if (MISSES(ggml_backend_buffer_type, device, ggml_backend_buft_get_device))
        return "ggml_backend_buffer_type";
    if (MISSES(ggml_backend_device, reg, ggml_backend_dev_backend_reg))
        return "ggml_backend_device";
    if (!properties_agree())
        return "ggml_backend_dev_props";
    struct ggml_context *context = ggml_init((struct ggml_init_params){.mem_size = 1 << 16});
    const char *changed = changed_in(context);
    ggml_free(context);
    return changed;
}
