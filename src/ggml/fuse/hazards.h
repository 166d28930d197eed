/* The one judge of every fusion. It goes by what steps read and write, and by nothing else. */
#ifndef PLUGIN_HAZARDS_H
#define PLUGIN_HAZARDS_H

#include "ggml/ops/program.h"

enum { PLUGIN_MOST_MEMBERS = 10 };

/* A step that would compute what its members do, if each tensor had memory of its own. */
typedef struct {
    plugin_step step;
    plugin_step *members[PLUGIN_MOST_MEMBERS + 1]; /* NULL after the last */
    plugin_step *repeated; /* NULL, or an earlier step whose work it does too, but which stays */
    const plugin_step *opening; /* NULL, or what stays of the first member, to prepare a read */
    bool lies_side_by_side;     /* its results are to, in the scratch */
} plugin_fusion;

void plugin_add_member(plugin_fusion *fusion, plugin_step *step);

/* Whether the value can go unstored, since nothing but the members can see it. */
bool plugin_is_inner(const plugin_fusion *fusion, const plugin_value *value);

/* Puts the step in place of its members, and returns it; or returns NULL if a result could change.
 * Values that ggml has laid in the way move to the scratch. */
plugin_step *plugin_apply(plugin_program *program, const plugin_fusion *fusion);

#endif
