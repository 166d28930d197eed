#include "op/probes.h"

#include "base/text.h"
#include "device/commands.h"
#include "device/driver.h"
#include "op/paces.h"
#include "op/source.h"

enum { TURNS = 16 };

/* In the first of the buffers, the kernel says for each lane how many turns agreed. Without
 * `otherwise`, a wrong answer is not reported. */
static clinear_status run(clinear_context *context, const cln_source *source, const char *otherwise,
                          const cl_mem buffers[2], bool *agrees, clinear_error *error)
{
    cl_command_queue queue = context->device.trial_queue;
    cl_uint turns = TURNS, agreed[CLN_PROBE_LANES] = {0};
    cl_mem counts = buffers[0], cells = buffers[1];
    size_t bytes = source->group_size * sizeof *agreed;
    cln_commands commands = {.programs = &context->programs};
    clinear_status status = cln_commands_add_launch(
        &commands, source, &(cln_arguments){{counts, cells, cells}, .values = &turns},
        (size_t[]){1, 1, 1}, error);
    if (status == CLINEAR_OK) {
        cl_int code = clEnqueueWriteBuffer(queue, counts, CL_TRUE, 0, bytes, agreed, 0, NULL, NULL);
        if (code == CL_SUCCESS)
            code = cln_commands_enqueue(&commands, queue, 0, NULL, NULL);
        if (code == CL_SUCCESS)
            code = clEnqueueReadBuffer(queue, counts, CL_TRUE, 0, bytes, agreed, 0, NULL, NULL);
        status = cln_driver(code, "run a probe", error);
    }
    cln_commands_clear(&commands);
    for (size_t lane = 0; lane < source->group_size; lane++)
        *agrees &= agreed[lane] == TURNS;
    if (status == CLINEAR_OK && !*agrees && otherwise)
        cln_log(&context->device.logger, CLINEAR_LOG_WARNING, "the %s gives wrong answers, so %s",
                source->title, otherwise);
    return status == CLINEAR_BUILD_FAILED ? CLINEAR_OK : status;
}

static bool is_candidate(const clinear_context *context, const cln_branch *branch)
{
    return context->device.properties.abilities & branch->ability &&
           (!cln_is_collective(branch->primitive) ||
            context->profile.group_size >= CLN_PROBE_LANES);
}

/* These share one probe, and are probed apart only if that fails. False if there are none. */
static bool find_favourites(const clinear_context *context, cln_branches *favourites)
{
    bool has_any = false;
    *favourites = (cln_branches){{NULL}};
    const cln_branch *branch;
    for (size_t i = 0; (branch = cln_branch_at(i)); i++)
        if (!favourites->of[branch->primitive] && is_candidate(context, branch))
            favourites->of[branch->primitive] = branch, has_any = true;
    return has_any;
}

/* Tiles have two kinds of pair. */
static int program_count(const cln_branches *probed)
{
    return probed->of[CLN_TILES] ? 2 : 1;
}

void cln_begin_building_probes(clinear_context *context)
{
    cln_wish *wishes = NULL;
    cln_branches favourites;
    if (!find_favourites(context, &favourites))
        return;
    for (int bfloats = 0; bfloats < program_count(&favourites); bfloats++) {
        cln_text text;
        cln_write_probe(&favourites, bfloats, &text);
        cln_programs_put_off(&context->programs, &text.source, &wishes);
    }
    context->probe_builders = cln_builders_start(&context->programs, wishes);
}

static clinear_status probe(clinear_context *context, cln_branches probed, const char *otherwise,
                            const cl_mem buffers[2], bool *agrees, clinear_error *error)
{
    *agrees = true;
    for (int bfloats = 0; bfloats < program_count(&probed) && *agrees; bfloats++) {
        cln_text text;
        cln_write_probe(&probed, bfloats, &text);
        CLN_TRY(run(context, &text.source, otherwise, buffers, agrees, error));
    }
    return CLINEAR_OK;
}

/* An instruction does several times the work of an f32's multiply-add in its time, and an emulation
 * a fraction. The bar lies far from both. */
static bool is_too_slow(clinear_context *context, const cln_branch *branch)
{
    uint64_t own = branch->steps_to_beat > 0 ? cln_pace_of(context, branch) : 0;
    return own && (double)own < branch->steps_to_beat * (double)cln_pace_of(context, NULL);
}

static clinear_status make_buffers(const cln_device *device, cl_mem buffers[2],
                                   clinear_error *error)
{
    cl_uint words[4 * TURNS];
    for (cl_uint i = 0; i < CLN_COUNT(words); i++)
        words[i] = i * 0x9e3779b9U;
    cl_int code;
    buffers[1] = clCreateBuffer(device->cl, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof words,
                                words, &code);
    CLN_TRY(cln_driver(code, "allocate a buffer", error));
    return cln_buffer_create(device, CL_MEM_READ_WRITE, CLN_PROBE_LANES * sizeof(cl_uint), NULL,
                             &buffers[0], error);
}

static clinear_status choose_branches(clinear_context *context, const cl_mem buffers[2],
                                      clinear_error *error)
{
    cln_branches favourites;
    bool all_agree = false;
    if (find_favourites(context, &favourites))
        CLN_TRY(probe(context, favourites, NULL, buffers, &all_agree, error));
    const cln_branch *branch;
    for (size_t i = 0; (branch = cln_branch_at(i)); i++) {
        if (context->branches.of[branch->primitive] || !is_candidate(context, branch))
            continue;
        bool agrees = all_agree && favourites.of[branch->primitive] == branch;
        if (!agrees)
            CLN_TRY(probe(context, cln_branch_alone(branch), "the portable definition is used",
                          buffers, &agrees, error));
        if (agrees && !is_too_slow(context, branch))
            context->branches.of[branch->primitive] = branch;
    }
    return CLINEAR_OK;
}

static clinear_status probe_all(clinear_context *context, clinear_error *error)
{
    cl_mem buffers[2] = {0};
    cln_builders_join(context->probe_builders);
    context->probe_builders = NULL;
    clinear_status status = make_buffers(&context->device, buffers, error);
    if (status == CLINEAR_OK)
        status = choose_branches(context, buffers, error);
    for (size_t i = 0; i < CLN_COUNT(buffers); i++)
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
    return status;
}

clinear_status cln_probed_branches(clinear_context *context, cln_branches *branches,
                                   clinear_error *error)
{
    pthread_mutex_lock(&context->probe_lock);
    clinear_status status = context->has_probed ? CLINEAR_OK : probe_all(context, error);
    context->has_probed = status == CLINEAR_OK;
    *branches = context->branches;
    pthread_mutex_unlock(&context->probe_lock);
    return status;
}

clinear_status cln_probe_rounding(clinear_context *context, clinear_error *error)
{
    bool agrees = context->device.properties.rounds_exactly;
    cl_mem buffers[2] = {0};
    cln_text text;
    cln_write_rounding_probe(&text);
    CLN_TRY(cln_buffer_create(&context->device, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, buffers,
                              error));
    clinear_status status =
        run(context, &text.source, "nothing can be exact", buffers, &agrees, error);
    clReleaseMemObject(*buffers);
    CLN_TRY(status);
    return agrees ? CLINEAR_OK
                  : CLN_UNSUPPORTED(error,
                                    "%s does not round each sum and product to the nearest f32, as "
                                    "exact numerics must",
                                    context->device.properties.info.name);
}

clinear_status clinear_context_primitive(clinear_context *context, const char *primitive,
                                         const char **branch, clinear_error *error)
{
    if (!context || !primitive || !branch)
        return CLN_INVALID(error, "context, primitive or branch is NULL");
    CLN_TRY(cln_driver_usable(error));
    for (size_t i = 0; i < CLN_PRIMITIVES; i++) {
        if (!cln_same_name(primitive, clinear_primitive_at(i)))
            continue;
        cln_branches branches;
        clinear_error cause;
        if (cln_probed_branches(context, &branches, &cause) != CLINEAR_OK)
            return CLN_FAIL(error, cause.status, "%s", cause.message);
        *branch = branches.of[i] ? branches.of[i]->name : "portable";
        return CLINEAR_OK;
    }
    return CLN_INVALID(error, "there is no primitive \"%.100s\"", primitive);
}
