/* A graph on its way to launches: its steps in their order, and the tensors that they use.
 *
 * Those are twins of ggml's, or are derived from them. A *value* is a tensor that owns its memory.
 * If it is private, nothing but the steps can tell whether it is stored, or where. */
#ifndef PLUGIN_PROGRAM_H
#define PLUGIN_PROGRAM_H

#include "ggml/memory.h"
#include "ggml/ops/step.h"

typedef struct plugin_value {
    struct ggml_tensor tensor; /* first, so that each leads to the other; all else is for owners */
    struct plugin_value *older;
    bool is_private, is_written;
    size_t accesses;    /* by steps */
    size_t first, last; /* of those, by their places */
    bool is_moved;      /* to the scratch */

    /* A moved value's rows may lie within those of a wider one. */
    struct plugin_value *host;
    size_t offset_in_row;

    bool is_placed;
    size_t offset; /* in the scratch */
    struct plugin_value *next_placed;
} plugin_value;

/* Fusions change what a place holds, but not its node. */
typedef struct plugin_place {
    plugin_step step; /* first, likewise */
    int node;         /* its index in the graph */
    bool may_fuse, is_fused;
    struct plugin_place *heir; /* where a step has gone */
    size_t moved_bytes;        /* that are alive here, roughly */
    size_t spare_bytes;        /* at the start of the scratch, for the step's own use */
} plugin_place;

typedef struct {
    plugin_device *device;
    size_t most_moved_bytes;
    plugin_place *places;
    size_t count;
    plugin_value *newest;
    const plugin_step *last_grouping;
    bool is_out_of_memory;
    plugin_value spare; /* is then given in place of new ones */
} plugin_program;

void plugin_program_free(plugin_program *program);

static inline plugin_value *plugin_value_of(plugin_tensor tensor)
{
    return (plugin_value *)plugin_owner_of(tensor);
}

static inline plugin_place *plugin_place_of(const plugin_step *step)
{
    return (plugin_place *)step;
}

/* An owner that outgrows an allocation lies in several. */
static inline bool plugin_share_allocation(plugin_tensor a, plugin_tensor b)
{
    return plugin_chunk_at(a, 0).buffer == plugin_chunk_at(b, 0).buffer;
}

/* All that the step reads, and then all that it writes. Returns their count. */
enum { PLUGIN_MOST_TENSORS = PLUGIN_MOST_READS + PLUGIN_MOST_WRITES };
size_t plugin_list_tensors(const plugin_step *step, plugin_tensor list[PLUGIN_MOST_TENSORS]);

/* Returns its copy, at the end of the program. */
plugin_step *plugin_append(plugin_program *program, const plugin_step *step);

/* Puts another step in its place, or for NULL none. */
void plugin_replace(plugin_program *program, plugin_step *step, const plugin_step *other);

/* A copy that lasts as long as the program. */
struct ggml_tensor *plugin_keep(plugin_program *program, struct ggml_tensor tensor);

/* Packed rows in the scratch. */
plugin_value *plugin_new_value(plugin_program *program, enum ggml_type type, int64_t length,
                               int64_t rows);

/* Like `tensor`, from `offset` bytes on. The caller then narrows it. */
struct ggml_tensor *plugin_derive(plugin_program *program, plugin_tensor tensor, size_t offset);

/* With the type, sizes and strides of `like`, within one allocation of `room`'s memory; or NULL. */
plugin_tensor plugin_laid_in(plugin_program *program, plugin_tensor room, plugin_tensor like);

/* The same values in another shape, or NULL if that would take a copy. */
plugin_tensor plugin_reshaped(plugin_program *program, plugin_tensor tensor,
                              const int64_t size[GGML_MAX_DIMS]);

/* Whether each of its rows lies within one of the owner's, so that those can be spread apart. */
bool plugin_keeps_to_rows(plugin_tensor view);

/* Whether they are the same values of one owner: in one shape, or else both packed. */
bool plugin_are_same(plugin_tensor a, plugin_tensor b);

/* The same, in one shape. */
static inline bool plugin_is_just(plugin_tensor a, plugin_tensor b)
{
    return plugin_are_same(a, b) && ggml_are_same_shape(a, b);
}

/* Whether they may share a byte. NULL shares none. */
bool plugin_meet(plugin_tensor a, plugin_tensor b);

/* Whether each value of one lies on the same value of the other. */
bool plugin_lie_alike(plugin_tensor a, plugin_tensor b);

#endif
