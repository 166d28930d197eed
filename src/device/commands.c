#include "device/commands.h"

#include "base/sizes.h"
#include "device/build.h"
#include "device/driver.h"

#include <stdlib.h>

struct cln_command {
    cl_mem buffers[CLN_MAX_BUFFERS]; /* retained */
    cln_loan *loan;                  /* NULL for a copy, from the first buffer to the second */
    size_t grid[3], group[3];
    uint64_t work;
    size_t offset, bytes;
};

/* The command is on the list even if this fails later on, so that clearing releases all. */
static clinear_status append(cln_commands *commands, const cl_mem *buffers, size_t buffer_count,
                             cln_command **added, clinear_error *error)
{
    if (commands->count == commands->capacity) {
        cln_command *grown = realloc(commands->at, (2 * commands->capacity + 1) * sizeof *grown);
        if (!grown)
            return CLN_NO_MEMORY(error);
        commands->at = grown;
        commands->capacity = 2 * commands->capacity + 1;
    }
    cln_command *command = *added = &commands->at[commands->count++];
    *command = (cln_command){0};
    for (size_t i = 0; i < buffer_count; i++) {
        if (buffers[i])
            CLN_TRY(cln_driver(clRetainMemObject(buffers[i]), "retain a buffer", error));
        command->buffers[i] = buffers[i];
    }
    return CLINEAR_OK;
}

static clinear_status turn_into_image(const cln_device *device, cl_mem *buffer,
                                      clinear_error *error)
{
    cl_int code;
    cl_mem image = cln_image_over(device, *buffer, &code);
    CLN_TRY(cln_driver(code, "make an image", error));
    clReleaseMemObject(*buffer);
    *buffer = image;
    return CLINEAR_OK;
}

clinear_status cln_commands_add_launch(cln_commands *commands, const cln_source *source,
                                       const cln_arguments *arguments, const size_t groups[3],
                                       clinear_error *error)
{
    cln_command *launch;
    if (commands->wishes && cln_programs_put_off(commands->programs, source, commands->wishes))
        return CLINEAR_OK;
    CLN_TRY(append(commands, arguments->buffers, source->buffer_count, &launch, error));
    CLN_TRY(cln_programs_borrow(commands->programs, source, &launch->loan, error));
    if (source->image_at)
        CLN_TRY(
            turn_into_image(commands->programs->device, &launch->buffers[source->image_at], error));
    launch->work = arguments->work;
    const size_t group[3] = {source->group_size, cln_source_layers(source), 1};
    for (size_t side = 0; side < 3; side++) {
        launch->group[side] = group[side];
        launch->grid[side] = groups[side] * launch->group[side];
    }
    return cln_driver(
        cln_set_arguments(launch->loan->kernel, source, launch->buffers, arguments->values),
        "set a kernel's arguments", error);
}

clinear_status cln_commands_add_copy(cln_commands *commands, cl_mem from, size_t offset,
                                     size_t bytes, cl_mem to, clinear_error *error)
{
    cln_command *copy;
    CLN_TRY(append(commands, (cl_mem[]){from, to}, 2, &copy, error));
    copy->offset = offset;
    copy->bytes = bytes;
    return CLINEAR_OK;
}

void cln_commands_clear(cln_commands *commands)
{
    while (commands->count > 0) {
        cln_command *command = &commands->at[--commands->count];
        for (size_t i = 0; i < CLN_MAX_BUFFERS; i++)
            if (command->buffers[i])
                clReleaseMemObject(command->buffers[i]);
        if (command->loan)
            cln_programs_return(commands->programs, command->loan);
    }
    free(commands->at);
    *commands =
        (cln_commands){commands->programs, commands->submission, .wishes = commands->wishes};
}

size_t cln_commands_launches(const cln_commands *commands)
{
    size_t launches = 0;
    for (size_t i = 0; i < commands->count; i++)
        launches += commands->at[i].loan != NULL;
    return launches;
}

static cl_int enqueue(const cln_command *command, cl_command_queue queue, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    if (command->loan)
        return clEnqueueNDRangeKernel(queue, command->loan->kernel, 3, NULL, command->grid,
                                      command->group, wait_count, wait_list, event);
    return clEnqueueCopyBuffer(queue, command->buffers[0], command->buffers[1], command->offset, 0,
                               command->bytes, wait_count, wait_list, event);
}

static void make_room(cln_submission *submission, uint64_t work, cl_command_queue queue)
{
    if (work && cln_add(atomic_fetch_add(&submission->work, work), work) > submission->most_work) {
        clFlush(queue);
        submission->work = work;
    }
}

static bool is_in_order(cl_command_queue queue)
{
    cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    return !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

/* On a queue that is out of order, each command waits for the one before. Events cost time. */
cl_int cln_commands_enqueue(const cln_commands *commands, cl_command_queue queue,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    if (commands->count == 0 && (event || wait_count))
        return cln_enqueue_marker(commands->programs->device, queue, wait_count, wait_list, event);
    bool chained = commands->count > 1 && !is_in_order(queue);
    cl_event previous = NULL;
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < commands->count && code == CL_SUCCESS; i++) {
        cl_event done = NULL;
        make_room(commands->submission, commands->at[i].work, queue);
        code = enqueue(&commands->at[i], queue, i ? chained : wait_count,
                       i == 0    ? wait_list
                       : chained ? &previous
                                 : NULL,
                       i + 1 == commands->count ? event
                       : chained                ? &done
                                                : NULL);
        if (previous)
            clReleaseEvent(previous);
        previous = done;
    }
    return code;
}
