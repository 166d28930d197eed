#include "kernels/dispatch.h"

#include "base/sizes.h"

#include <string.h>

enum { LEAST_LANE_WORK = 16 };

clinear_status cln_dispatch_add(cln_commands *commands, const cln_profile *profile,
                                const cln_dispatch *dispatch, clinear_error *error)
{
    const cln_kernel *kernel = dispatch->kernel;
    uint64_t lanes = cln_lanes(kernel),
             group_work = cln_max(dispatch->group_work, LEAST_LANE_WORK * lanes);
    if (group_work / lanes > cln_lane_work(profile))
        return CLN_UNSUPPORTED(error, "the driver would cut its loops short");
    uint64_t groups =
        dispatch->groups
            ? dispatch->groups
            : cln_div_up(dispatch->job->m, kernel->strategy->needs(kernel, dispatch->job).rows);
    uint64_t at_once = cln_min(
        cln_max(cln_launch_work(profile) / group_work, profile->compute_units), profile->groups);

    cln_text text;
    cln_write_graph_program(kernel, dispatch->job, &text);
    cln_arguments arguments = {.values = dispatch->first_group};
    memcpy((void *)arguments.buffers, (const void *)dispatch->buffers, sizeof arguments.buffers);
    for (uint64_t first = 0; first < groups; first += at_once) {
        size_t count = (size_t)cln_min(at_once, groups - first);
        *dispatch->first_group = (unsigned)first;
        arguments.work = count * group_work;
        CLN_TRY(cln_commands_add_launch(commands, &text.source, &arguments, (size_t[]){count, 1, 1},
                                        error));
    }
    return CLINEAR_OK;
}
