/* A fused step runs where its last member did, or else its first. So the others move past the steps
 * between, and all come to run at once. ggml has placed tensors for neither. */
#include "ggml/fuse/hazards.h"

#include "ggml/ops/table.h"

enum { MOST_MOVES = 8 };

typedef struct {
    plugin_program *program;
    const plugin_fusion *fusion;
    bool may_move;
    plugin_value *moved[MOST_MOVES];
    size_t move_count;
} trial;

static bool is_member(const plugin_fusion *fusion, const plugin_step *step)
{
    for (plugin_step *const *member = fusion->members; *member; member++)
        if (*member == step)
            return true;
    return false;
}

void plugin_add_member(plugin_fusion *fusion, plugin_step *step)
{
    plugin_step **slot = fusion->members;
    while (*slot && *slot != step)
        slot++;
    *slot = step;
}

static size_t accesses_of(const plugin_step *step, const plugin_value *value)
{
    plugin_tensor tensors[PLUGIN_MOST_TENSORS];
    size_t count = 0;
    for (size_t i = plugin_list_tensors(step, tensors); i-- > 0;)
        count += plugin_value_of(tensors[i]) == value;
    return count;
}

bool plugin_is_inner(const plugin_fusion *fusion, const plugin_value *value)
{
    size_t accesses = 0;
    for (plugin_step *const *member = fusion->members; *member; member++)
        accesses += accesses_of(*member, value);
    return value->is_private && accesses == value->accesses;
}

/* ---- Nothing is lost ------------------------------------------------------------------------- */

static bool vanishes(const plugin_fusion *fusion, plugin_tensor tensor)
{
    return !accesses_of(&fusion->step, plugin_value_of(tensor)) &&
           plugin_is_inner(fusion, plugin_value_of(tensor));
}

static bool is_still_written(const plugin_step *step, plugin_tensor tensor)
{
    for (size_t i = 0; i < plugin_write_count(step); i++) {
        plugin_tensor own = step->writes[i];
        if (plugin_value_of(own) == plugin_value_of(tensor) && own->data == tensor->data &&
            ggml_nbytes(own) == ggml_nbytes(tensor) &&
            ggml_nelements(own) == ggml_nelements(tensor))
            return true;
    }
    return false;
}

static bool loses_nothing(const plugin_fusion *fusion)
{
    for (plugin_step *const *member = fusion->members; *member; member++)
        for (size_t i = 0; i < plugin_write_count(*member); i++)
            if (!is_still_written(&fusion->step, (*member)->writes[i]) &&
                !vanishes(fusion, (*member)->writes[i]))
                return false;
    return true;
}

/* Where a value's rows lie among those of others, no view may run from one row into the next. */
static bool finds_its_reads(const plugin_step *step)
{
    for (size_t i = 0; i < PLUGIN_MOST_READS; i++) {
        plugin_tensor read = step->reads.all[i];
        if (read && plugin_value_of(read)->host && !plugin_keeps_to_rows(read))
            return false;
    }
    return true;
}

/* ---- Moving values --------------------------------------------------------------------------- */

static void set_moved(plugin_program *program, plugin_value *value, bool is_moved)
{
    size_t bytes = GGML_PAD(ggml_nbytes(&value->tensor), (size_t)PLUGIN_ALIGNMENT);
    value->is_moved = is_moved;
    for (size_t at = value->first; at <= value->last; at++)
        program->places[at].moved_bytes += is_moved ? bytes : 0 - bytes;
}

static bool move(trial *at, plugin_value *value)
{
    bool fits = at->may_move && value->is_private && at->move_count < MOST_MOVES;
    for (size_t i = value->first; fits && i <= value->last; i++)
        fits = at->program->places[i].moved_bytes + ggml_nbytes(&value->tensor) <=
               at->program->most_moved_bytes;
    if (fits)
        set_moved(at->program, at->moved[at->move_count++] = value, true);
    return fits;
}

/* Whether they share no memory, or can be made not to. */
static bool part(trial *at, plugin_tensor a, plugin_tensor b)
{
    if (!plugin_meet(a, b))
        return true;
    plugin_value *small = plugin_value_of(a), *large = plugin_value_of(b);
    if (ggml_nbytes(&small->tensor) > ggml_nbytes(&large->tensor))
        small = large, large = plugin_value_of(a);
    return small != large && (move(at, small) || move(at, large));
}

/* ---- Nothing is overwritten too early, or too late ------------------------------------------- */

static bool runs_at_once(trial *at)
{
    const plugin_step *step = &at->fusion->step;
    for (size_t write = 0; write < plugin_write_count(step); write++) {
        plugin_tensor own = step->writes[write];
        if (at->fusion->lies_side_by_side && !plugin_value_of(own)->is_moved &&
            !move(at, plugin_value_of(own)))
            return false;
        for (size_t read = 0; read < PLUGIN_MOST_READS; read++)
            if (plugin_meet(own, step->reads.all[read]) &&
                !plugin_works_in_place(step, write, read) && !part(at, own, step->reads.all[read]))
                return false;
        for (size_t other = 0; other < write; other++)
            if (!part(at, own, step->writes[other]))
                return false;
    }
    return true;
}

/* A detour may write the host's memory, and then renews the device's copies. */
static bool may_pass(trial *at, plugin_tensor own, bool is_written, const plugin_step *other)
{
    bool may = other->kind != PLUGIN_DETOUR;
    for (size_t i = 0; may && i < plugin_write_count(other); i++)
        may = part(at, own, other->writes[i]);
    for (size_t i = 0; may && is_written && i < PLUGIN_MOST_READS; i++)
        may = part(at, own, other->reads.all[i]);
    return may;
}

/* Past all that lies from its own place to `target`. */
static bool may_carry(trial *at, plugin_tensor own, bool is_written, const plugin_place *from,
                      const plugin_place *target)
{
    if (!own || from == target || vanishes(at->fusion, own))
        return true;
    for (const plugin_place *place = MIN(from, target); place <= MAX(from, target); place++)
        if (place->step.kind != PLUGIN_GONE && !is_member(at->fusion, &place->step) &&
            !may_pass(at, own, is_written, &place->step))
            return false;
    return true;
}

static bool may_go(trial *at, const plugin_step *step, bool stays, const plugin_place *target)
{
    bool may = true;
    for (size_t i = 0; may && i < PLUGIN_MOST_READS; i++)
        may = may_carry(at, step->reads.all[i], false, plugin_place_of(step), target);
    for (size_t i = 0; may && !stays && i < PLUGIN_MOST_WRITES; i++)
        may = may_carry(at, step->writes[i], true, plugin_place_of(step), target);
    return may;
}

static bool may_run_at(plugin_program *program, const plugin_fusion *fusion,
                       const plugin_place *target, bool may_move)
{
    trial at = {program, fusion, .may_move = may_move};
    bool may =
        runs_at_once(&at) && (!fusion->repeated || may_go(&at, fusion->repeated, true, target));
    for (plugin_step *const *member = fusion->members; *member; member++)
        may = may && may_go(&at, *member, false, target);
    while (!may && at.move_count > 0)
        set_moved(program, at.moved[--at.move_count], false);
    return may;
}

static plugin_place *find_place(plugin_program *program, const plugin_fusion *fusion)
{
    plugin_place *first = plugin_place_of(*fusion->members), *last = first;
    for (plugin_step *const *member = fusion->members; *member; member++) {
        if (!plugin_place_of(*member)->may_fuse)
            return NULL;
        first = MIN(first, plugin_place_of(*member)), last = MAX(last, plugin_place_of(*member));
    }
    for (int may_move = 0; may_move < 2; may_move++) {
        if (may_run_at(program, fusion, last, may_move))
            return last;
        if (first != last && may_run_at(program, fusion, first, may_move))
            return first;
    }
    return NULL;
}

static plugin_step *apply_as_one(plugin_program *program, const plugin_fusion *fusion)
{
    bool is_sound =
        !program->is_out_of_memory && loses_nothing(fusion) && finds_its_reads(&fusion->step);
    plugin_place *place = is_sound ? find_place(program, fusion) : NULL;
    if (!place)
        return NULL;
    for (plugin_step *const *member = fusion->members; *member; member++) {
        plugin_replace(program, *member, *member == &place->step ? &fusion->step : NULL);
        plugin_place_of(*member)->heir = *member == &place->step ? NULL : place;
    }
    place->step.node = NULL;
    place->is_fused = true;
    return &place->step;
}

/* An opening stays in the first member's place. So it is safe if it reads what that did, and writes
 * where that had a result which only the members could see. */
static bool may_open(const plugin_fusion *fusion)
{
    const plugin_step *first = *fusion->members, *opening = fusion->opening;
    plugin_value *room = plugin_value_of(first->writes[0]);
    bool may = plugin_place_of(first)->may_fuse && plugin_write_count(first) == 1 &&
               plugin_is_inner(fusion, room);
    for (size_t i = 0; may && i < plugin_write_count(opening); i++)
        may = plugin_value_of(opening->writes[i]) == room;
    for (plugin_tensor const *read = opening->reads.all; may && *read; read++)
        may = accesses_of(first, plugin_value_of(*read)) && !plugin_meet(*read, &room->tensor);
    return may;
}

plugin_step *plugin_apply(plugin_program *program, const plugin_fusion *fusion)
{
    if (!fusion->opening)
        return apply_as_one(program, fusion);
    plugin_fusion rest = *fusion;
    for (size_t i = 0; i < PLUGIN_MOST_MEMBERS; i++)
        rest.members[i] = fusion->members[i + 1];
    plugin_step *fused = may_open(fusion) ? apply_as_one(program, &rest) : NULL;
    if (fused) {
        plugin_replace(program, *fusion->members, fusion->opening);
        plugin_place_of(*fusion->members)->is_fused = true;
    }
    return fused;
}
