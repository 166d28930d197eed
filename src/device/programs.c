#include "device/programs.h"

#include "device/build.h"
#include "device/driver.h"

#include <stdlib.h>
#include <string.h>

struct cln_program {
    cln_program *next;
    cl_program cl;
    clinear_error failure; /* CLINEAR_OK if it was built */
    cln_loan *idle, *newest;
    size_t group_size, values_size;
    cl_uint buffer_count, telling_parts;
    char identity[]; /* the entry and the telling parts, each with its NUL */
};

void cln_programs_init(cln_programs *programs, const cln_device *device)
{
    /* Some drivers print a compiler's warnings, and the library must not print. */
    *programs = (cln_programs){.device = device,
                               .options = "-w",
                               .build_lock = PTHREAD_MUTEX_INITIALIZER,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
}

void cln_programs_free(cln_programs *programs)
{
    for (cln_program *program; (program = programs->built);) {
        /* PoCL searches for each kernel from the newest on, so any other order is quadratic. */
        for (cln_loan *loan; (loan = program->newest);) {
            program->newest = loan->older;
            clReleaseKernel(loan->kernel);
            free(loan);
        }
        if (program->failure.status == CLINEAR_OK)
            clReleaseProgram(program->cl);
        programs->built = program->next;
        free(program);
    }
    free(programs->folder);
    free(programs->notes_folder);
    pthread_mutex_destroy(&programs->build_lock);
    pthread_mutex_destroy(&programs->lock);
}

static const char *identity_part(const cln_source *source, cl_uint index)
{
    return index ? source->parts[index - 1] : source->entry;
}

static bool is_from(const cln_program *program, const cln_source *source)
{
    if (program->group_size != source->group_size || program->values_size != source->values_size ||
        program->buffer_count != source->buffer_count ||
        program->telling_parts != source->telling_parts)
        return false;
    const char *known = program->identity;
    for (cl_uint i = 0; i <= source->telling_parts; i++, known += strlen(known) + 1)
        if (strcmp(known, identity_part(source, i)) != 0)
            return false;
    return true;
}

static cln_program *new_program(const cln_source *source)
{
    size_t identity_size = 0;
    for (cl_uint i = 0; i <= source->telling_parts; i++)
        identity_size += strlen(identity_part(source, i)) + 1;
    cln_program *program = calloc(1, sizeof *program + identity_size);
    if (!program)
        return NULL;
    program->group_size = source->group_size;
    program->values_size = source->values_size;
    program->buffer_count = source->buffer_count;
    program->telling_parts = source->telling_parts;
    char *end = program->identity;
    for (cl_uint i = 0; i <= source->telling_parts; i++)
        end = stpcpy(end, identity_part(source, i)) + 1;
    return program;
}

static cln_program *find_program(cln_programs *programs, const cln_source *source)
{
    pthread_mutex_lock(&programs->lock);
    cln_program *program = programs->built;
    while (program && !is_from(program, source))
        program = program->next;
    pthread_mutex_unlock(&programs->lock);
    return program;
}

static clinear_status add_program(cln_programs *programs, const cln_source *source,
                                  cln_program **added, clinear_error *error)
{
    cln_program *program = new_program(source);
    if (!program)
        return CLN_NO_MEMORY(error);
    clinear_error failure;
    clinear_status status = cln_build(programs, source, &program->cl, &failure);
    if (status == CLINEAR_BUILD_FAILED || status == CLINEAR_DRIVER_ERROR)
        cln_log(&programs->device->logger,
                source->may_fail ? CLINEAR_LOG_INFO : CLINEAR_LOG_WARNING, "passing over %s: %s",
                source->title, failure.message);
    if (status == CLINEAR_BUILD_FAILED) {
        program->failure = failure;
    } else if (status != CLINEAR_OK) {
        free(program);
        return CLN_FAIL(error, status, "%s", failure.message);
    }
    pthread_mutex_lock(&programs->lock);
    program->next = programs->built;
    *added = programs->built = program;
    pthread_mutex_unlock(&programs->lock);
    return CLINEAR_OK;
}

static clinear_status get_program(cln_programs *programs, const cln_source *source,
                                  cln_program **program, clinear_error *error)
{
    if ((*program = find_program(programs, source)))
        return CLINEAR_OK;
    pthread_mutex_lock(&programs->build_lock);
    *program = find_program(programs, source); /* another thread may have been building it */
    clinear_status status = *program ? CLINEAR_OK : add_program(programs, source, program, error);
    pthread_mutex_unlock(&programs->build_lock);
    return status;
}

static clinear_status lend(cln_program *program, const char *entry, cln_loan **loan,
                           clinear_error *error)
{
    if (program->idle) {
        *loan = program->idle;
        program->idle = program->idle->next_idle;
        return CLINEAR_OK;
    }

    cl_int code;
    cl_kernel kernel = clCreateKernel(program->cl, entry, &code);
    CLN_TRY(cln_driver(code, "create a kernel", error));
    if (!(*loan = malloc(sizeof **loan))) {
        clReleaseKernel(kernel);
        return CLN_NO_MEMORY(error);
    }
    **loan = (cln_loan){.kernel = kernel, .program = program, .older = program->newest};
    program->newest = *loan;
    return CLINEAR_OK;
}

clinear_status cln_programs_borrow(cln_programs *programs, const cln_source *source,
                                   cln_loan **loan, clinear_error *error)
{
    cln_program *program;
    CLN_TRY(get_program(programs, source, &program, error));
    if (program->failure.status != CLINEAR_OK)
        return CLN_FAIL(error, CLINEAR_BUILD_FAILED, "%s", program->failure.message);
    pthread_mutex_lock(&programs->lock);
    clinear_status status = lend(program, source->entry, loan, error);
    pthread_mutex_unlock(&programs->lock);
    return status;
}

void cln_programs_return(cln_programs *programs, cln_loan *loan)
{
    pthread_mutex_lock(&programs->lock);
    loan->next_idle = loan->program->idle;
    loan->program->idle = loan;
    pthread_mutex_unlock(&programs->lock);
}
