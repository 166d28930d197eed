/* A list of launches and copies with their arguments set, ready to be enqueued any number of times.
 * It knows nothing of what the kernels do. */
#ifndef CLN_COMMANDS_H
#define CLN_COMMANDS_H

#include "device/builders.h"

#include <stdatomic.h>

/* Every kernel takes some buffers, any of which may be NULL, and then one struct. */
typedef struct cln_arguments {
    cl_mem buffers[CLN_MAX_BUFFERS];
    const void *values;
    uint64_t work; /* that they ask for, in multiply-adds */
} cln_arguments;

/* A watchdog times all that a driver submits together, which may be all since the last flush. */
typedef struct cln_submission {
    uint64_t most_work;
    _Alignas(8) _Atomic uint64_t work;
} cln_submission;

typedef struct cln_command cln_command;

typedef struct cln_commands {
    cln_programs *programs;
    cln_submission *submission; /* may be NULL if no command has work */
    cln_wish *
        *wishes; /* NULL, or where to list programs that are missing. Their launches are left out */
    /* These start at zero. */
    cln_command *at;
    size_t count, capacity;
} cln_commands;

/* These retain the buffers. `groups` is the grid, in work-groups. */
clinear_status cln_commands_add_launch(cln_commands *commands, const cln_source *source,
                                       const cln_arguments *arguments, const size_t groups[3],
                                       clinear_error *error);
/* The bytes go to the start of `to`. */
clinear_status cln_commands_add_copy(cln_commands *commands, cl_mem from, size_t offset,
                                     size_t bytes, cl_mem to, clinear_error *error);

/* Frees all that the list holds. */
void cln_commands_clear(cln_commands *commands);

size_t cln_commands_launches(const cln_commands *commands);

/* They run in order on any queue, and `event` speaks for all. */
cl_int cln_commands_enqueue(const cln_commands *commands, cl_command_queue queue,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event);

#endif
